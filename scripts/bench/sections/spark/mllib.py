"""`auto` and each named algorithm against MLlib, on local Spark."""

from functools import partial

from bench.against_mllib import Contest, best_partitions
from bench.measuring import Table, agree, median_time
from bench.session import WRITTEN, mine, saved_fingerprint, spark, written_fingerprint
from bench.workloads import FOLDER, WORKLOADS

NAMED = ("son", "apriori", "pcy", "toivonen")


def run() -> None:
    partitions, table = best_partitions(), Table("Times faster than MLlib, on local Spark")
    for workload in WORKLOADS:
        contest = Contest(workload, partitions)
        times = {"auto": contest.ours(), "auto, `save`": median_time(partial(mine, workload))}
        agree(saved_fingerprint(), written_fingerprint("items", "freq"), workload.name)
        times["Spark's writer alone"] = _writer_alone()
        times |= {name: contest.ours(algorithm=name) for name in NAMED}
        table.add(
            {
                "Workload": workload.title + ("" if contest.finished else "; MLlib timed out"),
                "Itemsets": contest.manifest["itemsets"],
                "MLlib, s": contest.theirs,
                **{name: contest.theirs / seconds for name, seconds in times.items()},
            },
            in_means=contest.finished,
        )
    table.summarise(*times)


def _writer_alone() -> float:
    """Writing the answer from Spark's cache: no miner that ends in Spark's writer can be quicker."""
    rows = spark().read.parquet(WRITTEN).repartition(2).localCheckpoint()
    return median_time(lambda: rows.write.mode("overwrite").parquet(str(FOLDER / "rewritten")))
