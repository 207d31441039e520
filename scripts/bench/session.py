"""The one warm SparkSession that both sides share, tuned as MLlib likes it."""

import functools
import os
from typing import Any

import psutil
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import basketry
from basketry.request import Connection
from basketry.spark import session
from bench.workloads import FOLDER, Workload

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
OUTPUT = str(FOLDER / "output")


@functools.cache
def spark() -> SparkSession:
    # Basketry's local session has the parallel collector already.
    heap = psutil.virtual_memory().total // 2 // 2**20
    conf = (f"spark.driver.memory={heap}m", "spark.serializer=org.apache.spark.serializer.KryoSerializer")
    return session.start(Connection(master=f"local[{CORES}]", conf=conf))


def write(frame: DataFrame) -> None:
    frame.write.mode("overwrite").parquet(OUTPUT)


def mine(workload: Workload, **options: Any) -> dict[str, Any]:
    """From the source to written Parquet. Returns the manifest."""
    layout = {"basket": "order", "item": "sku"} if workload.long else {}
    result = basketry.mine(
        spark().read.parquet(workload.parquet()), min_support=workload.support, **layout, **options
    )
    write(result.itemsets)
    result.unpersist()
    return result.manifest


def fingerprint(*columns: str) -> tuple[int, ...]:
    """Of what was written last, whatever the order of the rows and of the items."""
    frame = spark().read.parquet(OUTPUT)
    cells = [F.array_sort(name) if dict(frame.dtypes)[name].startswith("array") else name for name in columns]
    return tuple(frame.agg(F.count("*"), F.sum(F.hash(*cells).cast("long"))).collect()[0])


def agree(ours: Any, theirs: Any, what: str) -> None:
    if ours != theirs:
        raise SystemExit(f"The answers differ on {what}: {ours} and {theirs}")
