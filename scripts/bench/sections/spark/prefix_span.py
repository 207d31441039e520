"""`basketry.ml.PrefixSpan` against MLlib's, from a DataFrame to Spark's Parquet writer."""

from functools import partial
from typing import Any

from pyspark.ml import fpm
from pyspark.sql import functions as F

from basketry import ml
from bench.against_mllib import TIMEOUT, within_timeout
from bench.histories import PUBLIC_HISTORIES, Histories, shop
from bench.measuring import Table, agree, median_time, timed
from bench.session import WRITTEN, spark, write


def _find(kind: Any, workload: Histories, customers: int) -> None:
    # Half a customer less makes MLlib's floating-point threshold the exact one.
    miner = kind(minSupport=(workload.min_count - 0.5) / customers, maxPatternLength=100)
    write(miner.findFrequentSequentialPatterns(spark().read.parquet(workload.parquet())))


def _written() -> tuple[int, ...]:
    """The same whatever the order of the rows, and of the items in a step."""
    cells = F.hash(F.to_json(F.transform("sequence", lambda step: F.array_sort(step))), "freq").cast("long")
    return tuple(spark().read.parquet(WRITTEN).agg(F.count("*"), F.sum(cells)).collect()[0])


def against_mllib(workloads: list[Histories]) -> None:
    table = Table("PrefixSpan, times faster than MLlib's on local Spark")
    for kind in (ml.PrefixSpan, fpm.PrefixSpan) * 2:
        _find(kind, Histories("Warm-up", 20, shop(2_000).steps), 2_000)
    for workload in workloads:
        customers = spark().read.parquet(workload.parquet()).count()
        ours, answer = median_time(partial(_find, ml.PrefixSpan, workload, customers)), _written()
        run = within_timeout(partial(timed, partial(_find, fpm.PrefixSpan, workload, customers)))
        if run:
            agree(answer, _written(), workload.name)
        theirs = run[0] if run else TIMEOUT
        row = {"Workload": workload.title + ("" if run else "; MLlib timed out"), "Sequences": answer[0]}
        table.add(row | {"MLlib, s": theirs, "Basketry, s": ours, "Times faster": theirs / ours}, bool(run))
    table.summarise("Times faster")


def run() -> None:
    against_mllib([*PUBLIC_HISTORIES, shop(1_000_000)])
