"""Exporting a table of a result to one file, in bounded memory."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.ordering import streamed
from basketry.engine import Rows
from basketry.errors import InputError, LimitError
from basketry.options import EngineOptions
from basketry.output.external_sort import sorted_tables
from basketry.output.formats import WRITERS
from basketry.output.labels import Annotator
from basketry.output.whole_file import whole_file
from basketry.results import KINDS
from basketry.results.kind import TableKind
from basketry.store.readable import Readable

BATCH_ROWS = 16_384
_WORKBOOK, _GRAPH = ".xlsx", ".graphml"
_ROW = "_row"
# The most that is sorted at once, and how many times as much memory sorting and writing it then take.
_RUN_BYTES, _COPIES = 2**25, 24
# With so many bytes of a run for each row of the limit, the best are picked as the rows stream by.
_BYTES_OF_FEW = 320
# How many times the memory of its rows a table takes if it is sorted and written all at once.
_COPIES_AT_ONCE = 6


def export(
    result: Readable,
    table: str | None,
    to: str | os.PathLike[str],
    sort: str | None = None,
    limit: int | None = None,
    overwrite: bool = False,
    where: str | None = None,
    memory: Any = None,
) -> int:
    """Write the table's best rows in the format that the name `to` ends in. Returns how many."""
    if is_graph(to):
        return _export_graph(result, to, overwrite, table=table, sort=sort, limit=limit, where=where)
    extension, table = extension_of(to, _GRAPH), table or result.kind.name
    _check(result, table, sort, limit)
    kind, most = KINDS[table], EngineOptions(memory=memory).memory
    with whole_file(to, overwrite, result) as path:
        batches = _chosen(result, kind, where)
        if extension == _WORKBOOK:
            rows = _workbook_rows(result, kind, _within(batches, limit, most), sort, limit, where)
            return _write_workbook(rows, kind, path, result, sort)
        tables = _ordered(result, kind, batches, sort, limit, path.parent, most)
        return _write(tables, result.schema(table), kind, path, extension, result)


def write_table(
    rows: pa.Table, kind: TableKind, to: str | os.PathLike[str], overwrite: bool, result: Readable
) -> int:
    """Write rows about `result` as they stand, with its labels."""
    extension = extension_of(to)
    with whole_file(to, overwrite, result) as path:
        if extension == _WORKBOOK:
            return _write_workbook(rows, kind, path, result)
        return _write([rows], rows.schema, kind, path, extension, result)


def write_rows(
    rows: Rows, kind: TableKind, to: str | os.PathLike[str], overwrite: bool, result: Readable
) -> int:
    """The same for rows of any number, which are first put in their kind's order."""
    extension, batches = extension_of(to), rows.batches.iterate()
    order = partial(kind.for_programs, manifest=result.manifest)
    if extension == _WORKBOOK:
        from basketry.output.workbook import check_rows

        check_rows(rows.size)
        return write_table(order(pa.Table.from_batches(batches, rows.schema)), kind, to, overwrite, result)
    with whole_file(to, overwrite, result) as path:
        tables = sorted_tables(batches, rows.size, order, path.parent, _RUN_BYTES)
        return _write(tables, rows.schema, kind, path, extension, result)


def is_graph(to: str | os.PathLike[str]) -> bool:
    return Path(to).suffix.lower() == _GRAPH


def _export_graph(result: Readable, to: str | os.PathLike[str], overwrite: bool, **for_tables: object) -> int:
    from basketry.output.report.item_map.graphml import write_graphml

    if given := [f"--{name}" for name, value in for_tables.items() if value is not None]:
        raise InputError(
            f"A {_GRAPH} file holds the whole map and no table, so leave out {' and '.join(given)}."
        )
    with whole_file(to, overwrite, result) as path:
        return write_graphml(result, path)


def extension_of(to: str | os.PathLike[str], *others: str) -> str:
    if (extension := Path(to).suffix.lower()) not in (known := (*WRITERS, _WORKBOOK, *others)):
        raise InputError(f"--to needs a file name that ends in one of {', '.join(sorted(known))}.")
    return extension


def _check(result: Readable, table: str, sort: str | None, limit: int | None) -> None:
    if table not in KINDS:
        raise InputError(f"--table {table}: choose from {', '.join(KINDS)}.")
    if limit is not None and not (isinstance(limit, int) and limit >= 1):
        raise InputError(f"--limit {limit}: expected a whole number, 1 or more.")
    measures = [
        f.name for f in result.schema(table) if pa.types.is_integer(f.type) or pa.types.is_floating(f.type)
    ]
    if sort is not None and sort not in measures:
        raise InputError(f"--sort {sort}: choose from {', '.join(measures)}.")


def _chosen(result: Readable, kind: TableKind, where: str | None) -> Iterator[pa.RecordBatch]:
    stored = result.batches(kind.name)
    batches = (each.slice(at, BATCH_ROWS) for each in stored for at in range(0, len(each), BATCH_ROWS))
    if where is None:
        return batches
    from basketry.input.where import passing

    # The condition may name the columns of labels, which are costly to make for nothing.
    annotated = Annotator(result, kind) if "label" in where.lower() else lambda batch: batch

    def comparable(batch: pa.RecordBatch) -> pa.RecordBatch:
        batch = annotated(batch)
        columns = [*map(_without_nan, batch.columns), np.arange(len(batch))]
        return pa.record_batch(columns, [*batch.schema.names, _ROW])

    passes = passing(comparable(pa.RecordBatch.from_pylist([], result.schema(kind.name))).schema, where)
    return (batch.take(passes(comparable(batch))[_ROW]) for batch in batches)


def _without_nan(column: pa.Array) -> pa.Array:
    """In SQL, NaN is the highest number. Here it is a measure that a row lacks, so it must be null."""
    return pc.if_else(pc.is_nan(column), None, column) if pa.types.is_floating(column.type) else column


def _ordered(
    result: Readable,
    kind: TableKind,
    batches: Iterable[pa.RecordBatch],
    sort: str | None,
    limit: int | None,
    scratch: Path,
    memory: int | None,
) -> Iterator[pa.Table]:
    best = partial(kind.for_programs, manifest=result.manifest, sort=sort)
    run_bytes = min(_RUN_BYTES, memory // _COPIES) if memory else _RUN_BYTES
    are_few = limit is not None and limit * _BYTES_OF_FEW <= run_bytes
    # A pair's two rows must meet for one of them to be dropped, which they may not do in a sort on disk.
    if are_few or (sort and kind.has_mirrors(result.manifest)):
        rows = streamed(
            batches if are_few else _within(batches, limit, memory), limit, partial(best, limit=limit)
        )
        yield from [] if rows is None else [rows]
        return
    wanted = limit or result.rows(kind.name)
    for rows in sorted_tables(batches, result.rows(kind.name), best, scratch, run_bytes):
        yield rows[:wanted]
        if (wanted := wanted - len(rows)) <= 0:
            return


def _within(
    batches: Iterable[pa.RecordBatch], limit: int | None, memory: int | None
) -> Iterator[pa.RecordBatch]:
    """The batches, unless the rows that are kept of them would outgrow `memory`."""
    rows = size = 0
    for batch in filter(len, batches):
        rows, size = rows + len(batch), size + batch.nbytes
        kept = size * min(1, 2 * (limit or rows) / rows)
        if memory and _COPIES_AT_ONCE * kept > memory:
            raise LimitError(
                "This export is put together in memory, and needs more than --memory allows. "
                "Raise that, or write fewer rows with --limit or --where."
            )
        yield batch


def _workbook_rows(
    result: Readable,
    kind: TableKind,
    batches: Iterable[pa.RecordBatch],
    sort: str | None,
    limit: int | None,
    where: str | None,
) -> pa.Table:
    """A workbook is for people, so it has their order unless another is asked for."""
    from basketry.output.workbook import check_rows

    count = result.rows(kind.name) if where is None else sum(map(len, _chosen(result, kind, where)))
    check_rows(min(count, limit or count))
    if sort:
        rows = streamed(batches, limit, lambda rows: kind.for_programs(rows, result.manifest, sort, limit))
    else:
        rows = kind.leading(batches, result.manifest, limit)
    return result.schema(kind.name).empty_table() if rows is None else rows


def _write_workbook(
    rows: pa.Table, kind: TableKind, path: Path, result: Readable, sort: str | None = None
) -> int:
    from basketry.output.workbook import write_workbook

    write_workbook(rows, kind, path, result, sort)
    return len(rows)


def _write(
    tables: Iterable[pa.Table],
    schema: pa.Schema,
    kind: TableKind,
    path: Path,
    extension: str,
    result: Readable,
) -> int:
    annotated, count = Annotator(result, kind), 0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal count
        for rows in tables:
            count += len(rows)
            yield from map(annotated, rows.to_batches(BATCH_ROWS))

    WRITERS[extension](annotated(pa.RecordBatch.from_pylist([], schema)).schema, batches(), path)
    return count
