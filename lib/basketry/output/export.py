"""Exporting a table of a stored result to one file, without Spark."""

import os
from pathlib import Path

import pyarrow as pa

from basketry.core.ordering import top_rows
from basketry.errors import InputError
from basketry.output.formats import WRITERS
from basketry.output.labels import labelled
from basketry.output.whole_file import whole_file
from basketry.output.xlsx import EXCEL_ROWS
from basketry.store.result import Stored

TABLES = ("itemsets", "rules", "recommendations")
BATCH_ROWS = 32_768


def export(
    stored: Stored,
    table: str,
    to: str | os.PathLike[str],
    sort: str | None = None,
    limit: int | None = None,
    overwrite: bool = False,
) -> int:
    """Write the table's best rows in the format that the name `to` ends in. Returns how many."""
    extension = Path(to).suffix.lower()
    _check(stored, table, extension, sort, limit)
    with whole_file(to, overwrite, stored) as path:
        rows = _ordered(stored, table, sort, limit)
        # Recommendations are stored with their labels.
        labels = stored.table("labels") if stored.has("labels") and table != "recommendations" else None
        exact = stored.manifest.get("exact", True)
        batches = rows.to_batches(BATCH_ROWS) or [pa.RecordBatch.from_pylist([], rows.schema)]
        WRITERS[extension]((_annotated(batch, labels, exact) for batch in batches), path)
    return rows.num_rows


def _check(stored: Stored, table: str, extension: str, sort: str | None, limit: int | None) -> None:
    if extension not in WRITERS:
        raise InputError(f"--to needs a file name that ends in one of {', '.join(WRITERS)}.")
    if table not in TABLES:
        raise InputError(f"--table {table}: choose from {', '.join(TABLES)}.")
    if limit is not None and limit < 1:
        raise InputError(f"--limit {limit}: expected a whole number, 1 or more.")
    measures = [
        f.name for f in stored.schema(table) if pa.types.is_integer(f.type) or pa.types.is_floating(f.type)
    ]
    if sort is not None and sort not in measures:
        raise InputError(f"--sort {sort}: choose from {', '.join(measures)}.")
    count = min(stored.rows(table), limit or stored.rows(table))
    if extension == ".xlsx" and count > EXCEL_ROWS:
        raise InputError(
            f"Excel holds {EXCEL_ROWS:,} rows, and this export has {count:,}. "
            f"Keep the best with --limit {EXCEL_ROWS}, or export to .csv or .jsonl."
        )


def _ordered(stored: Stored, table: str, sort: str | None, limit: int | None) -> pa.Table:
    if table == "recommendations":
        rows = stored.table(table)
        key = rows.column_names[: rows.column_names.index("rank") + 1]
        first = [(sort, "descending")] if sort else []
        return rows.sort_by(first + [(name, "ascending") for name in key])[:limit]
    best = top_rows(stored.batches(table), limit, sort)
    return stored.schema(table).empty_table() if best is None else best


def _annotated(batch: pa.RecordBatch, labels: pa.Table | None, exact: bool) -> pa.RecordBatch:
    """The batch with labels beside its items, and with a column that says so if it is approximate."""
    columns = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        columns.append((name, column))
        if labels is not None and pa.types.is_list(column.type):
            columns.append((f"{name}_labels", labelled(column, labels)))
    if not exact:
        columns.append(("approximate", pa.repeat(True, len(batch))))
    return pa.record_batch([column for _, column in columns], [name for name, _ in columns])
