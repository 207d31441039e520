"""How the total work grows with the cluster: plans for 2, 16 and 128 cores, all run on this machine."""

import psutil

from basketry.engine.spark.engine import SparkEngine
from basketry.options import Request
from basketry.pipeline.mine import mine
from bench.measuring import MIB, Table, agree
from bench.session import spark
from bench.workloads import quest


def _totals() -> tuple[float, int]:
    """The CPU seconds of this process and all that it started, and the bytes that Spark has shuffled."""
    context, process = spark().sparkContext._jsc.sc(), psutil.Process()
    context.listenerBus().waitUntilEmpty()
    seconds = sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))
    return seconds, context.statusStore().executorList(True).apply(0).totalShuffleWrite()


def run() -> None:
    table = Table("Total work, by the cores that are planned for")
    for workload, algorithm in ((quest(1), "projection"), (quest(10), "auto")):
        runs = []
        # The first run warms up.
        for cores in (2, 2, 16, 128):
            engine, (seconds, shuffled) = SparkEngine(spark()), _totals()
            engine.cores = cores
            request = Request.of(min_support=workload.support, algorithm=algorithm)
            outcome = mine(engine, [workload.parquet()], request)
            outcome.release()
            after = _totals()
            runs.append((cores, outcome.manifest, after[0] - seconds, after[1] - shuffled))
        for cores, manifest, seconds, shuffled in runs[1:]:
            agree(manifest["itemsets"], runs[0][1]["itemsets"], workload.name)
            shares = {
                name: manifest["details"][name]
                for name in ("groups", "chunks")
                if name in manifest["details"]
            }
            table.add(
                {
                    "Workload": f"{workload.name}, {manifest['algorithm']}",
                    "Cores": cores,
                    "Groups or chunks": max(shares.values()),
                    "CPU, s": seconds,
                    "Shuffled, MiB": shuffled // MIB,
                    "CPU against 2 cores": seconds / runs[1][2],
                }
            )
