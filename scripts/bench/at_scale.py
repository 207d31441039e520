"""Large inputs, segments and many files, each against the least that Spark itself needs."""

import functools
import os
import subprocess
import sys
from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import functions as F

import basketry
from bench.measuring import Table, in_turn
from bench.session import SAVED, mine, spark
from bench.workloads import PUBLIC, quest


def _count_rows(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    yield pa.RecordBatch.from_pydict({"rows": [sum(map(len, batches))]})


def _compare(table: Table, work: str, against: str, times: dict[str, float]) -> None:
    ours, base = times.values()
    table.add({"Work": work, "s": ours, "Against": against, "Its s": base, "Ratio": ours / base})


def _mined(data: object, **options: object) -> int:
    result = basketry.mine(data, spark=spark(), **options)
    result.save(SAVED, overwrite=True)
    result.unpersist()
    return result.manifest["itemsets"]


def scale() -> None:
    table, large = Table("At scale"), quest(10)
    source = spark().read.parquet(large.parquet())
    works = {
        "ours": functools.partial(mine, large),
        "bare": lambda: source.mapInArrow(_count_rows, "rows long").collect(),
    }
    _compare(table, large.title, "a bare read into Python", in_turn(works))

    stores = (
        spark().read.parquet(quest(1).parquet()).withColumn("store", F.monotonically_increasing_id() % 1000)
    )
    works = {
        "by": functools.partial(_mined, stores, items="items", by="store", min_support="2.2%"),
        "whole": functools.partial(_mined, stores, items="items", min_support="0.05%"),
    }
    rows = {name: f"{work():,} rows" for name, work in works.items()}
    _compare(
        table, f"Quest 1M by 1,000 segments, {rows['by']}", f"unsegmented, {rows['whole']}", in_turn(works)
    )

    if (files := PUBLIC / "online_retail").exists():
        columns = "InvoiceNo string, StockCode string"

        def read_and_group() -> None:
            lines = spark().read.csv(str(files), schema=columns, header=True, escape='"')
            lines.groupBy("InvoiceNo").agg(F.collect_set("StockCode")).write.format("noop").mode(
                "overwrite"
            ).save()

        spark().conf.set("spark.sql.files.openCostInBytes", "65536")
        spark().conf.set("spark.sql.sources.parallelPartitionDiscovery.threshold", "10000")
        ours = functools.partial(_mined, str(files), basket="InvoiceNo", item="StockCode", min_support="1%")
        _compare(
            table,
            "Online Retail, 305 files, at 1%",
            "Spark's tuned read and group",
            in_turn({"ours": ours, "bare": read_and_group}),
        )


def cores() -> None:
    """Each run is pinned to its cores, or the JVM and a Python worker would share out one task's work."""
    program = "from bench import measuring, session, workloads\n"
    program += "print(measuring.in_turn({0: lambda: session.mine(workloads.quest(10))})[0])"
    times, available = [], sorted(os.sched_getaffinity(0))
    for count in (1, 2):
        pinned = [
            "taskset",
            "-c",
            ",".join(map(str, available[:count])),
            sys.executable,
            "-W",
            "ignore",
            "-c",
            program,
        ]
        times.append(float(subprocess.run(pinned, check=True, capture_output=True, text=True).stdout))
    Table("Cores").add(
        {
            "Work": quest(10).title,
            "One core, s": times[0],
            "Two, s": times[1],
            "Speed-up": times[0] / times[1],
        }
    )
