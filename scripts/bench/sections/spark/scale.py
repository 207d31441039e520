"""Large inputs, segments and many files, each against the least that Spark itself needs."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
from pyspark.sql import functions as F

import basketry
from bench.measuring import Table, agree, in_turn
from bench.session import SAVED, mine, spark, written_fingerprint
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


def run() -> None:
    table = Table("At scale, on local Spark")
    for large in (
        quest(10),
        replace(quest(10), name="Quest 10M as text", about="sparse, strings", strings=True),
    ):
        source = spark().read.parquet(large.parquet())
        works = {
            "auto": functools.partial(mine, large, by_spark=True),
            "spark": functools.partial(mine, large, by_spark=True, engine="spark"),
            "bare": lambda source=source: source.mapInArrow(_count_rows, "rows long").collect(),
        }
        answers = []
        for name in ("auto", "spark"):
            answers.append((works[name]()["engine"], written_fingerprint("items", "freq")))
        agree(answers[0][1], answers[1][1], large.name)
        times = in_turn(works, 2, warm=False)
        for name, (engine, _) in zip(("auto", "spark"), answers, strict=True):
            where = "the executors" if engine == "spark" else "the driver's threads"
            both = {"ours": times[name], "bare": times["bare"]}
            _compare(table, f"{large.title}, `engine={name!r}`: on {where}", "a bare read into Python", both)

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
