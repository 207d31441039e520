"""Small inputs against MLlib, on a standalone cluster of two separate executors."""

import os
from pathlib import Path

from bench import session, shell
from bench.against_mllib import Contest, best_partitions
from bench.measuring import Table
from bench.workloads import FOLDER, SMALL_WORKLOADS

_CLUSTER = Path(__file__).parents[3] / "cluster"


def run() -> None:
    os.environ["BASKETRY_CLUSTER"] = str(FOLDER / "cluster")
    session.use_cluster(shell.run(_CLUSTER, "start").out.split()[0], FOLDER / "cluster")
    try:
        partitions, table = best_partitions(), Table("Times faster than MLlib, on two executors")
        for workload in SMALL_WORKLOADS:
            contest = Contest(workload, partitions)
            ours = contest.ours()
            table.add(
                {
                    "Workload": workload.title,
                    "Baskets": contest.manifest["baskets"],
                    "Itemsets": contest.manifest["itemsets"],
                    "MLlib, s": contest.theirs,
                    "Basketry, s": ours,
                    "Times faster": contest.theirs / ours,
                },
                in_means=contest.finished,
            )
        table.summarise("Times faster")
        session.spark().stop()
    finally:
        shell.run(_CLUSTER, "stop")
