"""Exporting a table of a result to one file, in bounded memory."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from basketry.core.ordering import leading_rows, streamed, top_rows
from basketry.errors import InputError
from basketry.output.best_pairs import leading_pairs
from basketry.output.external_sort import sorted_tables
from basketry.output.formats import WRITERS
from basketry.output.labels import labelled
from basketry.output.whole_file import whole_file
from basketry.store.readable import Readable

TABLES = ("itemsets", "rules", "companions", "recommendations")
BATCH_ROWS = 32_768
_WORKBOOK = ".xlsx"
# Up to this limit the best rows are picked as they stream by, which spares sorting the rest.
_FEW_ROWS = 100_000


def export(
    result: Readable,
    table: str | None,
    to: str | os.PathLike[str],
    sort: str | None = None,
    limit: int | None = None,
    overwrite: bool = False,
    where: str | None = None,
) -> int:
    """Write the table's best rows in the format that the name `to` ends in. Returns how many."""
    extension, table = extension_of(to), table or main_table(result)
    _check(result, table, sort, limit)
    with whole_file(to, overwrite, result) as path:
        batches = _chosen(result, table, where)
        if extension == _WORKBOOK:
            rows = _workbook_rows(result, table, batches, sort, limit, where)
            return _write_workbook(rows, table, path, result, sort=sort)
        tables = _ordered(result, table, batches, sort, limit, path.parent)
        return _write(tables, result.schema(table), table, path, extension, result)


def write_table(
    rows: pa.Table, table: str, to: str | os.PathLike[str], overwrite: bool, result: Readable, **workbook: Any
) -> int:
    """Write rows about `result` as they stand, with its labels. `table` says what they are.

    Further keywords go to `write_workbook`.
    """
    extension = extension_of(to)
    with whole_file(to, overwrite, result) as path:
        if extension == _WORKBOOK:
            return _write_workbook(rows, table, path, result, **workbook)
        return _write([rows], rows.schema, table, path, extension, result)


def main_table(result: Readable) -> str:
    return next(filter(result.has, reversed(TABLES)), TABLES[0])


def extension_of(to: str | os.PathLike[str]) -> str:
    if (extension := Path(to).suffix.lower()) not in (known := (*WRITERS, _WORKBOOK)):
        raise InputError(f"--to needs a file name that ends in one of {', '.join(sorted(known))}.")
    return extension


def _check(result: Readable, table: str, sort: str | None, limit: int | None) -> None:
    if table not in TABLES:
        raise InputError(f"--table {table}: choose from {', '.join(TABLES)}.")
    if limit is not None and not (isinstance(limit, int) and limit >= 1):
        raise InputError(f"--limit {limit}: expected a whole number, 1 or more.")
    measures = [
        f.name for f in result.schema(table) if pa.types.is_integer(f.type) or pa.types.is_floating(f.type)
    ]
    if sort is not None and sort not in measures:
        raise InputError(f"--sort {sort}: choose from {', '.join(measures)}.")


def _chosen(result: Readable, table: str, where: str | None) -> Iterator[pa.RecordBatch]:
    if where is None:
        return result.batches(table)
    from basketry.input.where import passing

    # The condition may name the columns of labels, which are costly to make for nothing.
    schema = result.schema(table)
    annotated = _Annotator(result, table) if "label" in where.lower() else lambda batch: batch
    passes = passing(annotated(pa.RecordBatch.from_pylist([], schema)).schema, where)
    return (passes(annotated(batch)).select(schema.names) for batch in result.batches(table))


def _ordered(
    result: Readable,
    table: str,
    batches: Iterable[pa.RecordBatch],
    sort: str | None,
    limit: int | None,
    scratch: Path,
) -> Iterator[pa.Table]:
    best = partial(_best, keys=_ranked_keys(result, table), sort=sort)
    if limit is not None and limit <= _FEW_ROWS:
        few = streamed(batches, limit, partial(best, limit=limit))
        yield from [] if few is None else [few]
        return
    wanted = limit or result.rows(table)
    for rows in sorted_tables(batches, result.rows(table), best, scratch):
        yield rows[:wanted]
        if (wanted := wanted - len(rows)) <= 0:
            return


def _ranked_keys(result: Readable, table: str) -> list[str]:
    """The columns that order a table whose rows have a rank, and none for itemsets and rules."""
    if table == "companions":
        return [*filter(None, [result.manifest["by"]]), "item", "rank"]
    names = result.schema(table).names
    return names[: names.index("rank") + 1] if table == "recommendations" else []


def _best(rows: pa.Table, keys: list[str], sort: str | None, limit: int | None = None) -> pa.Table:
    if not keys:
        return top_rows(rows.combine_chunks().to_batches(), limit, sort)
    first = [(sort, "descending")] if sort else []
    return rows.sort_by(first + [(name, "ascending") for name in keys])[:limit]


def _workbook_rows(
    result: Readable,
    table: str,
    batches: Iterable[pa.RecordBatch],
    sort: str | None,
    limit: int | None,
    where: str | None,
) -> pa.Table:
    """A workbook is for people, so it has their order unless another is asked for."""
    from basketry.output.workbook import check_rows

    count = result.rows(table) if where is None else sum(map(len, _chosen(result, table, where)))
    check_rows(min(count, limit or count))
    if sort or table == "recommendations":
        rows = streamed(
            batches, limit, partial(_best, keys=_ranked_keys(result, table), sort=sort, limit=limit)
        )
    elif table == "companions":
        rows = leading_pairs(batches, result.manifest, limit)
    else:
        rows = leading_rows(batches, limit)
    return result.schema(table).empty_table() if rows is None else rows


def _write_workbook(rows: pa.Table, table: str, path: Path, result: Readable, **options: Any) -> int:
    from basketry.output.workbook import write_workbook

    write_workbook(rows, table, path, result, **options)
    return len(rows)


def _write(
    tables: Iterable[pa.Table], schema: pa.Schema, table: str, path: Path, extension: str, result: Readable
) -> int:
    annotated, count = _Annotator(result, table), 0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal count
        for rows in tables:
            count += len(rows)
            yield from map(annotated, rows.to_batches(BATCH_ROWS))

    WRITERS[extension](annotated(pa.RecordBatch.from_pylist([], schema)).schema, batches(), path)
    return count


class _Annotator:
    """Puts labels beside a batch's items, and a column that says so if the result is approximate."""

    def __init__(self, result: Readable, table: str) -> None:
        # Recommendations are stored with their labels.
        self._labels = result.table("labels") if result.has("labels") and table != "recommendations" else None
        self._exact = result.manifest.get("exact", True)
        self._suffixes = dict.fromkeys(["items", "antecedent", "consequent"], "labels")
        if table == "companions":
            of_items = ["item"] if result.manifest["companion_level"] else ["item", "companion"]
            self._suffixes = dict.fromkeys(of_items, "label")

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = []
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            columns.append((name, column))
            if self._labels is not None and name in self._suffixes:
                columns.append((f"{name}_{self._suffixes[name]}", labelled(column, self._labels)))
        if not self._exact:
            columns.append(("approximate", pa.repeat(True, len(batch))))
        return pa.record_batch([column for _, column in columns], [name for name, _ in columns])
