"""An export's memory does not grow with the table."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from basketry.engine import Rows
from basketry.store.result import open_result
from store.stored import EMBEDDED, FORMAT_1, store

BATCH_ROWS, BATCHES = 100_000, 30
SCHEMA = open_result(FORMAT_1 / "result").schema("rules")
# The child's own peak: the figure from getrusage starts at its parent's.
EXPORT = """
import re, sys, basketry.cli, basketry.output.export, basketry.store.result, pandas
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
assert basketry.cli.run(["export", *sys.argv[1:]]) == 0
print(peak() - before)
"""


def random_rules(seed):
    random, names = np.random.default_rng(seed), pa.array([f"product {n}" for n in range(5000)])

    def column(field):
        if not pa.types.is_list(field.type):
            return pa.array(random.integers(1, 1000, BATCH_ROWS)).cast(field.type)
        length = 3 if field.name == "antecedent" else 1
        items = names.take(random.integers(0, len(names), length * BATCH_ROWS))
        return pa.ListArray.from_arrays(np.arange(0, len(items) + 1, length), items, field.type)

    return pa.record_batch(list(map(column, SCHEMA)), schema=SCHEMA)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_three_million_rules_are_exported_in_order_within_the_memory_given(tmp_path):
    batches = EMBEDDED.over([range(0, BATCHES, 2), range(1, BATCHES, 2)]).map(random_rules)
    store(tmp_path / "r", {"rules": Rows(batches, SCHEMA, BATCHES * BATCH_ROWS)})
    command = [
        sys.executable,
        "-c",
        EXPORT,
        tmp_path / "r",
        "--to",
        tmp_path / "out.parquet",
        "--memory",
        "256m",
    ]
    grown_kib = int(subprocess.check_output(command, text=True).split()[-1])
    assert grown_kib < 256 * 2**10
    rows = pq.read_table(tmp_path / "out.parquet", columns=["confidence", "lift"])
    assert len(rows) == BATCHES * BATCH_ROWS
    assert (np.diff(rows["confidence"].to_numpy() * 1000 + rows["lift"].to_numpy()) <= 0).all()
