"""Timing tuned MLlib FPGrowth and Basketry in one session, from a DataFrame to Spark's Parquet writer."""

import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import psutil
from pyspark.ml import fpm
from pyspark.sql import functions as F

from bench.measuring import agree, in_turn, timed
from bench.session import mine, spark, write, written_fingerprint
from bench.workloads import Quest, Workload

T = TypeVar("T")
TIMEOUT = float(os.environ.get("BENCHMARK_TIMEOUT", 150))
_WARM_UP = Workload("Quest warm-up", "", "0.5%", Quest(20_000, seed=2).parts, strings=True)


def mllib(workload: Workload, baskets: int, partitions: int) -> None:
    frame = spark().read.parquet(workload.parquet())
    frame = frame.groupBy("order").agg(F.collect_set("sku").alias("items")) if workload.long else frame
    # Half a basket less makes MLlib's floating-point threshold the exact one.
    support = (workload.min_count(baskets) - 0.5) / baskets
    write(fpm.FPGrowth(minSupport=support, numPartitions=partitions).fit(frame).freqItemsets)


def best_partitions() -> int:
    """MLlib's best `numPartitions`. Finding it also warms both sides up."""
    for algorithm in ("auto", "son", "apriori", "pcy", "toivonen") * 2:
        baskets = mine(_WARM_UP, by_spark=True, algorithm=algorithm)["baskets"]
    times = in_turn({n: partial(mllib, _WARM_UP, baskets, n) for n in (2, 4, 16)}, 2)
    print(f"\nMLlib's seconds by numPartitions: { {n: round(seconds, 2) for n, seconds in times.items()} }")
    return min(times, key=times.__getitem__)


def _await_idle_cores() -> None:
    """Cancelled tasks go on for a while, and would be charged to whatever is timed next."""
    for _ in range(60):
        if psutil.cpu_percent(interval=1) < 20:
            return


def within_timeout(work: Callable[[], T]) -> T | None:
    """What the work gives, or None if its jobs had to be cancelled."""
    timer = threading.Timer(TIMEOUT, spark().sparkContext.cancelAllJobs)
    timer.start()
    try:
        return work()
    except Exception as error:
        if "cancelled" not in str(error):
            raise
        _await_idle_cores()
        return None
    finally:
        timer.cancel()


class Contest:
    """One workload. Every run's written answer must be that of the first."""

    def __init__(self, workload: Workload, partitions: int) -> None:
        self.workload, self.manifest = workload, mine(workload, by_spark=True)
        self._answer = written_fingerprint("items", "freq")
        theirs = partial(mllib, workload, self.manifest["baskets"], partitions)
        seconds = within_timeout(partial(self._best, theirs))
        self.theirs, self.finished = seconds or TIMEOUT, seconds is not None

    def ours(self, **options: Any) -> float:
        return self._best(partial(mine, self.workload, by_spark=True, **options))

    def _best(self, work: Any) -> float:
        """The best of up to three runs, for either side. No run starts after five seconds."""
        times: list[float] = []
        while len(times) < 3 and sum(times) < 5:
            times.append(timed(work)[0])
            agree(self._answer, written_fingerprint("items", "freq"), self.workload.name)
        return min(times)
