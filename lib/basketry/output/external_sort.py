"""Sorting more rows than memory holds, by any order that can sort a table."""

import itertools
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

_LEAST_CHUNK_ROWS = 16
# It must leave the other columns alone, and take no notice of a first column that it does not know.
Order = Callable[[pa.Table], pa.Table]


def sorted_tables(
    batches: Iterable[pa.RecordBatch], rows: int, order: Order, scratch: Path, run_bytes: int
) -> Iterator[pa.Table]:
    """The batches, which have at most `rows` rows, in order. They spill to a nameless file in `scratch`.

    Runs of `run_bytes` are sorted at once. Merging holds two, and a sort a few copies of what it is given.
    Sorted runs are cut into chunks, which are then read in the order of their first rows. Of the rows read
    so far, only those of each run's latest chunk can belong after a row that is still to come.
    """
    runs = map(order, _gathered(batches, run_bytes))
    opening = list(itertools.islice(runs, 2))
    if len(opening) < 2:
        yield from opening
        return
    chunk_rows = max(len(opening[0]) // math.ceil(rows / len(opening[0])), _LEAST_CHUNK_ROWS)
    with tempfile.TemporaryFile(dir=scratch) as file:
        spill = _Spill(file, opening[0].schema, chunk_rows)
        firsts = (batch for run in itertools.chain(opening, runs) for batch in spill.add(run))
        ordered_firsts = sorted_tables(firsts, rows // chunk_rows + 1, order, scratch, run_bytes)
        turns = [table[0].to_numpy() for table in ordered_firsts]
        unsure = spill.runs * chunk_rows
        held: list[pa.Table] = []
        for table in _gathered(spill.chunks(np.concatenate(turns)), run_bytes):
            table = order(pa.concat_tables([*held, table]))
            sure = max(len(table) - unsure, 0)
            held = [table[sure:]]
            yield table[:sure]
        yield from held


class _Spill:
    """Sorted runs in a file, as chunks that can be read in any order."""

    def __init__(self, file: object, schema: pa.Schema, chunk_rows: int) -> None:
        self._file, self._chunk_rows = file, chunk_rows
        self._writer = pa.ipc.new_file(file, schema)
        self.runs = self._chunks = 0

    def add(self, run: pa.Table) -> list[pa.RecordBatch]:
        """Returns the first row of each chunk, after the chunk's number."""
        run = run.combine_chunks()
        self._writer.write_table(run, self._chunk_rows)
        firsts = run.take(np.arange(0, len(run), self._chunk_rows))
        numbers = pa.array(np.arange(len(firsts)) + self._chunks)
        self.runs, self._chunks = self.runs + 1, self._chunks + len(firsts)
        return firsts.add_column(0, f"\0chunk {run.num_columns}", numbers).to_batches()

    def chunks(self, numbers: np.ndarray) -> Iterator[pa.RecordBatch]:
        self._writer.close()
        return map(pa.ipc.open_file(self._file).get_batch, numbers)


def _gathered(batches: Iterable[pa.RecordBatch], run_bytes: int) -> Iterator[pa.Table]:
    """Tables of a run's size. However wide the rows are, each has enough to have fewer chunks than rows."""
    held: list[pa.RecordBatch] = []
    weight = rows = 0
    for batch in filter(len, batches):
        held.append(batch)
        weight, rows = weight + batch.nbytes, rows + len(batch)
        if weight >= run_bytes and rows >= _LEAST_CHUNK_ROWS:
            yield pa.Table.from_batches(held)
            held, weight, rows = [], 0, 0
    if held:
        yield pa.Table.from_batches(held)
