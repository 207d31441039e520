"""The one warm SparkSession that both sides share, tuned as MLlib likes it."""

import functools
import os
import sys
from pathlib import Path
from typing import Any

import psutil
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import basketry
from basketry.engine.machine import usable_cores
from basketry.engine.spark.starting import session
from basketry.options import EngineOptions
from bench.workloads import FOLDER, Workload

CORES = usable_cores()
WRITTEN, SAVED = str(FOLDER / "written"), str(FOLDER / "saved")


_cluster: dict[str, str] = {}


def use_cluster(master: str, state: Path) -> None:
    """Have `spark` connect to the cluster of scripts/cluster, with its secret."""
    os.environ["PYSPARK_PYTHON"] = sys.executable
    properties = (state / "spark-defaults.conf").read_text()
    _cluster.update(line.split(None, 1) for line in properties.splitlines())
    _cluster.update(
        {"spark.master": master, "spark.executor.memory": "2g", "spark.sql.shuffle.partitions": "2"}
    )
    _cluster["spark.executor.extraJavaOptions"] = "-XX:+UseParallelGC"


@functools.cache
def spark() -> SparkSession:
    # Basketry's local session has the parallel collector already.
    settings = {
        "spark.master": f"local[{CORES}]",
        "spark.driver.memory": f"{psutil.virtual_memory().total // 2 // 2**20}m",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    }
    return session.start(
        EngineOptions(conf=tuple(f"{key}={value}" for key, value in (settings | _cluster).items()))
    )


def write(frame: DataFrame) -> None:
    frame.write.mode("overwrite").parquet(WRITTEN)


def mine(workload: Workload, by_spark: bool = False, **options: Any) -> dict[str, Any]:
    """From the source to Parquet, which Basketry saves or Spark writes. Returns the manifest."""
    layout = {"basket": "order", "item": "sku"} if workload.long else {}
    result = basketry.mine(
        spark().read.parquet(workload.parquet()), min_support=workload.support, **layout, **options
    )
    write(result.itemsets) if by_spark else result.save(SAVED, overwrite=True)
    result.unpersist()
    return result.manifest


def saved_fingerprint() -> tuple[int, ...]:
    return _fingerprint(basketry.load(spark(), SAVED).itemsets, "items", "freq")


def written_fingerprint(*columns: str) -> tuple[int, ...]:
    return _fingerprint(spark().read.parquet(WRITTEN), *columns)


def _fingerprint(frame: DataFrame, *columns: str) -> tuple[int, ...]:
    """The same whatever the order of the rows and of the items."""
    cells = [F.array_sort(name) if dict(frame.dtypes)[name].startswith("array") else name for name in columns]
    return tuple(frame.agg(F.count("*"), F.sum(F.hash(*cells).cast("long"))).collect()[0])
