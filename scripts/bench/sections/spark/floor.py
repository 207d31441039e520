"""Small inputs on warm local Spark, against Spark only reading them and writing the finished rows."""

from functools import partial

from bench.measuring import Table, in_turn
from bench.session import WRITTEN, mine, spark
from bench.workloads import FOLDER, SMALL_WORKLOADS, Workload


def _read_and_write(workload: Workload, finished) -> None:
    spark().read.parquet(workload.parquet()).write.format("noop").mode("overwrite").save()
    finished.write.mode("overwrite").parquet(str(FOLDER / "rewritten"))


def run() -> None:
    table = Table("Over Spark's own reading and writing")
    for workload in SMALL_WORKLOADS:
        ours = partial(mine, workload, by_spark=True)
        itemsets = ours()["itemsets"]
        finished = spark().read.parquet(WRITTEN).localCheckpoint()
        times = in_turn({"ours": ours, "floor": partial(_read_and_write, workload, finished)}, 9)
        table.add(
            {
                "Workload": workload.title,
                "Itemsets": itemsets,
                "Basketry, s": times["ours"],
                "Spark's read and write, s": times["floor"],
                "Ratio": times["ours"] / times["floor"],
            }
        )
