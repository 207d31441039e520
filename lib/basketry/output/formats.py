"""The file formats of an export. Each writer takes batches that share a schema."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from basketry.output.json_text import concatenated, joined, json_text
from basketry.output.labels import as_text
from basketry.output.xlsx import write_xlsx

Writer = Callable[[Iterable[pa.RecordBatch], Path], None]


def write_csv(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with path.open("wb") as file:
        for number, batch in enumerate(batches):
            names = _defused(pa.array(batch.schema.names)).to_pylist()
            cells = pa.record_batch([_csv_cells(column) for column in batch.columns], names)
            pyarrow.csv.write_csv(cells, file, pyarrow.csv.WriteOptions(include_header=number == 0))


def write_jsonl(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with path.open("wb") as file:
        for batch in filter(len, batches):
            parts: list[Any] = []
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                parts += [
                    f"{', ' if parts else '{'}{json.dumps(name, ensure_ascii=False)}: ",
                    json_text(column),
                ]
            file.write(concatenated(joined(*parts, "}\n")))


WRITERS: dict[str, Writer] = {".csv": write_csv, ".jsonl": write_jsonl, ".xlsx": write_xlsx}


def _csv_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        return json_text(column)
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
    """An apostrophe before what a spreadsheet would run, and before an apostrophe, so it can be undone."""
    return pc.replace_substring_regex(text, r"^(\s*[=+\-@]|['\t\r])", r"'\1", max_replacements=1)
