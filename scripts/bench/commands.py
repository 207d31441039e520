"""Whole commands, from the shell: how long they take to start, and how much memory they need."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np
import psutil
import pyarrow as pa

from bench.measuring import Table, in_turn, peak_memory, timed
from bench.workloads import FOLDER, PUBLIC, Workload, quest

_RESULT = FOLDER / "result"
_TRIVIAL = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate()
spark.range(10).mapInArrow(lambda batches: batches, "id long").collect()
spark.stop()
"""


def run(*command: Any, status: int = 0, **variables: str) -> dict[str, int]:
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable} | variables
    child = subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    with peak_memory(psutil.Process(child.pid), 0.2) as peaks:
        said = child.communicate()[1].decode()
    if child.returncode != status:
        raise SystemExit(f"{command} ended with status {child.returncode}:\n{said}")
    return peaks


def _mine(*arguments: Any, **how: Any) -> dict[str, int]:
    return run("basketry", "mine", *arguments, "-o", _RESULT, "--overwrite", **how)


def startup() -> None:
    groceries = (
        PUBLIC / "groceries.csv" if PUBLIC.exists() else FOLDER.parents[1] / "docs/example/groceries.csv"
    )
    ours = functools.partial(_mine, groceries, "--min-support", "0.1%")
    times = in_turn({"ours": ours, "trivial": functools.partial(run, sys.executable, "-c", _TRIVIAL)})
    with tempfile.TemporaryDirectory() as empty_cache:
        first = timed(functools.partial(ours, NUMBA_CACHE_DIR=empty_cache))[0]
    Table("The whole command").add(
        {
            "`basketry mine groceries.csv`, s": times["ours"],
            "A trivial `mapInArrow` script, s": times["trivial"],
            "Ratio": times["ours"] / times["trivial"],
            "The first run adds, s": first - times["ours"],
        }
    )


def _own_ids() -> Any:
    for start in range(0, 20_000_000, 1_000_000):
        ids = np.arange(start, start + 1_000_000)
        yield pa.FixedSizeListArray.from_arrays(np.column_stack([-1 - ids % 10, ids]).ravel(), 2).cast(
            pa.list_(pa.int64())
        )


def _dense() -> Any:
    marks = np.random.default_rng(0).random((2000, 36)) < 0.7
    yield pa.array([np.flatnonzero(row) for row in marks])


def memory() -> None:
    table, small_heap = Table("Memory, with a 2 GiB heap"), ("--conf", "spark.driver.memory=2g")
    ids = Workload("20M distinct items", "strings", "1%", _own_ids, strings=True)
    dense = Workload("Random dense", "36 items", "5.9%", _dense)
    runs = {
        each.title: (0, each.parquet(), "--min-support", each.support, *small_heap)
        for each in (quest(2), quest(20), ids, dense)
    }
    if (bms := PUBLIC / "BMS-WebView-1.dat").exists():
        runs["BMS-WebView-1 at count 5, with the default heap: exits 3"] = (3, bms, "--min-count", 5)
    for title, (status, *arguments) in runs.items():
        seconds, peaks = timed(functools.partial(_mine, *arguments, status=status))
        manifest = {} if status else json.loads((_RESULT / "manifest.json").read_text())
        table.add(
            {
                "Input": title,
                "Itemsets": manifest.get("itemsets", ""),
                "Whole command, s": seconds,
                "Of that mining, s": sum(each["seconds"] for each in manifest.get("passes", [])) or "",
                "JVM, MiB": peaks["java"],
                "Largest Python, MiB": peaks["python"],
            }
        )
