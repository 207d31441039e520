"""The file formats for programs. Each writer takes a schema, and any number of batches that have it."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from basketry.output.json_text import concatenated, joined, json_text
from basketry.output.labels import as_text
from basketry.store.parquet import groups, parquet_writer

Writer = Callable[[pa.Schema, Iterable[pa.RecordBatch], Path], None]
# What a spreadsheet would run at the start of a cell, after any spaces and quotes.
_FORMULA = r'(?:[^\S\t\r\n]|")*[=+\-@]'


def write_csv(schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: Path) -> None:
    names = _defused(pa.array(schema.names)).to_pylist()
    with path.open("wb") as file:
        pyarrow.csv.write_csv(pa.table([pa.array([], pa.string())] * len(names), names), file)
        for batch in batches:
            cells = pa.record_batch([_csv_cells(column) for column in batch.columns], names)
            pyarrow.csv.write_csv(cells, file, pyarrow.csv.WriteOptions(include_header=False))


def write_jsonl(schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: Path) -> None:
    keys = [
        f"{', ' if at else '{'}{json.dumps(name, ensure_ascii=False)}: "
        for at, name in enumerate(schema.names)
    ]
    with path.open("wb") as file:
        for batch in filter(len, batches):
            parts: list[Any] = []
            for key, column in zip(keys, batch.columns, strict=True):
                parts += [key, json_text(column)]
            file.write(concatenated(joined(*parts, "}\n")))


def write_parquet(schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with path.open("wb") as file, parquet_writer(file, schema) as writer:
        for table in groups(batches):
            writer.write_table(table.cast(schema))


WRITERS: dict[str, Writer] = {".csv": write_csv, ".jsonl": write_jsonl, ".parquet": write_parquet}


def _csv_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        # JSON has no tabs or line ends, and can spell a semicolon so that no spreadsheet splits there.
        return pc.replace_substring_regex(json_text(column), f";({_FORMULA})", r"\\u003b\1")
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if (
        pa.types.is_integer(column.type)
        or pa.types.is_decimal(column.type)
        or pa.types.is_boolean(column.type)
    ):
        return column
    return _defused(as_text(column))


def _defused(text: pa.Array) -> pa.Array:
    """An apostrophe before what a spreadsheet would run, and before an apostrophe, so it can be undone.

    One that expects semicolons or tabs disregards our quotes, and starts a cell inside the text too.
    """
    text = pc.replace_substring_regex(text, rf"([;\t\r\n])({_FORMULA}|')", r"\1'\2")
    return pc.replace_substring_regex(text, rf"^({_FORMULA}|['\t\r])", r"'\1", max_replacements=1)
