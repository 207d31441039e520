"""The one warm SparkSession that both sides share, tuned as MLlib likes it."""

import functools
from typing import Any

import psutil
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import basketry
from basketry.engine.threads import usable_cores
from basketry.options import Connection
from basketry.engine.spark import session
from bench.workloads import FOLDER, Workload

CORES = usable_cores()
WRITTEN, SAVED = str(FOLDER / "written"), str(FOLDER / "saved")


@functools.cache
def spark() -> SparkSession:
    # Basketry's local session has the parallel collector already.
    heap = psutil.virtual_memory().total // 2 // 2**20
    conf = (f"spark.driver.memory={heap}m", "spark.serializer=org.apache.spark.serializer.KryoSerializer")
    return session.start(Connection(master=f"local[{CORES}]", conf=conf))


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


def agree(ours: Any, theirs: Any, what: str) -> None:
    if ours != theirs:
        raise SystemExit(f"The answers differ on {what}: {ours} and {theirs}")
