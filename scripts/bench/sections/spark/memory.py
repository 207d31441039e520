"""The memory of each process in whole commands on Spark, from two million baskets to a hundred million."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from bench import shell
from bench.measuring import Table
from bench.workloads import FOLDER, Workload, quest


def _own_ids() -> Iterator[pa.Array]:
    for start in range(0, 20_000_000, 1_000_000):
        ids = np.arange(start, start + 1_000_000)
        pairs = pa.FixedSizeListArray.from_arrays(np.column_stack([-1 - ids % 10, ids]).ravel(), 2)
        yield pairs.cast(pa.list_(pa.int64()))


def _dense() -> Iterator[pa.Array]:
    yield pa.array([np.flatnonzero(row) for row in np.random.default_rng(0).random((2000, 36)) < 0.7])


def _ten_times(workload: Workload) -> Path:
    """Links to the same files, since generating so many baskets takes longer than mining them."""
    (folder := FOLDER / "inputs" / "repeated").mkdir(parents=True, exist_ok=True)
    for file in Path(workload.parquet()).glob("*.parquet"):
        for copy in (folder / f"{turn}-{file.name}" for turn in range(10)):
            if not copy.exists():
                os.link(file, copy)
    return folder


def run() -> None:
    table = Table("Memory on Spark, with a 2 GiB heap")
    ids = Workload("20M distinct items", "strings", "1%", _own_ids, strings=True)
    dense = Workload("Random dense", "36 items", "5.9%", _dense)
    inputs = {each.title: (each.parquet(), each.support) for each in (quest(10), ids, dense)}
    inputs["Quest 10M ten times over: 100 million baskets"] = (str(_ten_times(quest(10))), quest(10).support)
    for title, (path, support) in inputs.items():
        ran = shell.mine(path, "--min-support", support, "--conf", "spark.driver.memory=2g")
        manifest = shell.manifest()
        table.add(
            {
                "Input": title,
                "Itemsets": manifest["itemsets"],
                "Algorithm": manifest["algorithm"],
                "Whole command, s": ran.seconds,
                "Of that mining, s": sum(each["seconds"] for each in manifest["passes"]),
                "JVM, MiB": ran.peaks["java"],
                "Largest Python, MiB": ran.peaks["python"],
            }
        )
