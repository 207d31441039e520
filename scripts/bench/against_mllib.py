"""Basketry against tuned MLlib FPGrowth, and `auto` against the named algorithms."""

import functools
import os
import statistics
import threading
from collections.abc import Callable
from typing import Any

from pyspark.ml import fpm
from pyspark.sql import functions as F

from basketry import LimitError, ml
from bench.measuring import MIB, Table, in_turn, median_time, peak_memory, timed
from bench.session import CORES, SAVED, agree, mine, saved_fingerprint, spark, write, written_fingerprint
from bench.workloads import RETAIL, T10, WORKLOADS, Quest, Workload

TIMEOUT = float(os.environ.get("BENCHMARK_TIMEOUT", 300))
NAMED = ("son", "apriori", "pcy", "toivonen", "projection")
_WARM_UP = Workload("Quest warm-up", "", "0.2%", Quest(40_000, seed=2).parts)


def mllib(workload: Workload, baskets: int, partitions: int) -> None:
    frame = spark().read.parquet(workload.parquet())
    frame = frame.groupBy("order").agg(F.collect_set("sku").alias("items")) if workload.long else frame
    # Half a basket less makes MLlib's floating-point threshold the exact one.
    support = (workload.min_count(baskets) - 0.5) / baskets
    write(fpm.FPGrowth(minSupport=support, numPartitions=partitions).fit(frame).freqItemsets)


@functools.cache
def best_partitions() -> int:
    """MLlib's best `numPartitions`. Finding it also warms both sides up."""
    for _ in range(3):
        baskets = mine(_WARM_UP)["baskets"]
    times = in_turn(
        {str(n): functools.partial(mllib, _WARM_UP, baskets, n) for n in (CORES, 2 * CORES, 8 * CORES)}, 1
    )
    print(f"\nMLlib's seconds by numPartitions: { {n: round(seconds, 1) for n, seconds in times.items()} }")
    return int(min(times, key=times.__getitem__))


def with_memory(work: Callable[[], Any], pause: float) -> tuple[Any, int, int]:
    """The work's result, the peak MiB of the JVM's old generation, and that of a Python process."""
    java = spark().sparkContext._jvm.java.lang
    java.System.gc()
    (old,) = [
        pool for pool in java.management.ManagementFactory.getMemoryPoolMXBeans() if "Old" in pool.getName()
    ]
    old.resetPeakUsage()
    with peak_memory(pause=pause) as peaks:
        result = work()
    return result, old.getPeakUsage().getUsed() // MIB, peaks["python"]


def until_timeout(work: Callable[[], None]) -> float | None:
    timer = threading.Timer(TIMEOUT, spark().sparkContext.cancelAllJobs)
    timer.start()
    try:
        return timed(work)[0]
    except Exception as error:
        if "cancelled" not in str(error):
            raise
        return None
    finally:
        timer.cancel()


def itemsets() -> None:
    partitions, table, named = best_partitions(), Table("Against MLlib"), {}
    for workload in WORKLOADS:
        manifest, our_heap, our_python = with_memory(functools.partial(mine, workload), 0.01)
        ours, answer = median_time(functools.partial(mine, workload)), saved_fingerprint()
        by_spark = median_time(functools.partial(mine, workload, by_spark=True))
        on_executors = median_time(functools.partial(mine, workload, algorithm="projection"))
        if workload in T10 + RETAIL:
            named[workload] = _named_times(workload, answer)
        run = functools.partial(mllib, workload, manifest["baskets"], partitions)
        theirs, their_heap, _ = with_memory(functools.partial(until_timeout, run), 1)
        if theirs:
            agree(answer, written_fingerprint("items", "freq"), workload.name)
        if workload in named:
            named[workload] = {
                name: (theirs or TIMEOUT) / seconds for name, seconds in named[workload].items()
            }
        table.add(
            {
                "Workload": workload.title + ("" if theirs else ", MLlib timed out: a lower bound"),
                "Itemsets": manifest["itemsets"],
                "MLlib, s": theirs or TIMEOUT,
                "Basketry, s": ours,
                "Times faster": (theirs or TIMEOUT) / ours,
                "With Spark's writer": (theirs or TIMEOUT) / by_spark,
                "On executors": (theirs or TIMEOUT) / on_executors,
                "MLlib heap, MiB": their_heap,
                "Basketry heap + Python, MiB": f"{our_heap:,} + {our_python:,}",
            }
        )
    for column in ("Times faster", "With Spark's writer", "On executors"):
        table.summarise(column)
    each = Table("Each algorithm, times faster than MLlib")
    for workload, ratios in named.items():
        each.add({"Workload": workload.name, **ratios})


def _best_time(work: Callable[[], Any]) -> float:
    """The better of two runs, or one if it is long."""
    first = timed(work)[0]
    return first if first > 4 else min(first, timed(work)[0])


def _named_times(workload: Workload, answer: tuple[int, ...]) -> dict[str, float]:
    times = {}
    for name in NAMED:
        try:
            times[name] = _best_time(functools.partial(mine, workload, algorithm=name))
            agree(answer, saved_fingerprint(), f"{workload.name} with {name}")
        except LimitError:
            times[name] = float("inf")
    return times


def algorithms() -> None:
    table = Table("Seconds for each algorithm")
    for workload in WORKLOADS:
        chosen, answer = mine(workload)["algorithm"], saved_fingerprint()
        times = _named_times(workload, answer)
        auto = _best_time(functools.partial(mine, workload))
        table.add(
            {
                "Workload": workload.name,
                **times,
                "auto": auto,
                "Chose": chosen,
                "auto / best": auto / min(times.values()),
            }
        )


def rules() -> None:
    """Rules and `transform`, each through the same MLlib-style calls."""
    workload, table = [*T10, _WARM_UP][0], Table("Rules and transform")
    baskets = spark().read.parquet(workload.parquet())
    count = baskets.count()
    asked = {
        "minSupport": (workload.min_count(count) - 0.5) / count,
        "minConfidence": 0.5,
        "numPartitions": CORES,
    }
    theirs, ours = fpm.FPGrowth(**asked).fit(baskets), ml.FPGrowth(**asked).fit(baskets)
    # Both sides start from itemsets that are already computed.
    theirs.freqItemsets.cache().count()
    answers, times = [], []
    for model in (theirs, ours):

        def make(confidence: float, model: Any = model) -> float:
            return timed(lambda: write(model.setMinConfidence(confidence).associationRules))[0]

        # Changing the confidence makes each side compute its rules anew.
        times.append(statistics.median(make(confidence) for confidence in (0.5001, 0.5002, 0.5001, 0.5)))
        answers.append(written_fingerprint("antecedent", "consequent"))
    agree(*answers, "rules")
    table.add(
        {
            "Work": f"Rules of {workload.name}, s",
            "MLlib": times[0],
            "Basketry": times[1],
            "Times faster": times[0] / times[1],
        }
    )

    saved = median_time(lambda: ours.result.with_rules(min_confidence=0.5).save(SAVED, overwrite=True))
    work = "The same, with every measure and the itemsets, through `save`, s"
    table.add({"Work": work, "MLlib": times[0], "Basketry": saved, "Times faster": times[0] / saved})

    few, answers = baskets.limit(2000).repartition(CORES).cache(), []
    for model in (ours, theirs):
        write(model.transform(few))
        answers.append(written_fingerprint("items", "prediction"))
    agree(*answers, "predictions")
    slow = timed(lambda: write(theirs.transform(few)))[0] / 2000 * 1e6
    quick = median_time(lambda: write(ours.transform(baskets))) / count * 1e6
    work = f"transform, µs a basket (MLlib on 2,000, Basketry on {count:,})"
    table.add({"Work": work, "MLlib": slow, "Basketry": quick, "Times faster": slow / quick})
