"""Opening an input: which files it stands for, and which reader takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.files import FORMATS, TEXT, WORKBOOK, Files
from basketry.input.listing import list_files, located, name_of
from basketry.input.readers.logged import DELTA_LOG, has_log
from basketry.input.readers.memory import MemoryTable
from basketry.input.readers.nested import with_fields
from basketry.options import InputOptions

if TYPE_CHECKING:
    from basketry.input.readers.text.text import Text

Data = Sequence[str] | Table


@dataclass(frozen=True)
class Opened:
    """An input. `options` have what opening it has settled, and `description` is for the manifest."""

    data: "Table | Text"
    options: InputOptions
    description: dict[str, Any]


def open_input(engine: Engine, data: Data, options: InputOptions) -> Opened:
    found, description = _found(engine, data, options)
    if isinstance(found, Files) and found.format in (TEXT, WORKBOOK):
        from basketry.input.readers.text.opening import open_text

        text, options, described = open_text(engine, found, options)
        return Opened(text, options, description | described)
    keys = [*options.basket, *options.item]
    if isinstance(found, Files):
        found = _file_table(engine, found, keys)
    elif isinstance(found, MemoryTable):
        found, options = found.with_layout(options)
    return Opened(with_fields(engine, found, keys), options, description)


def open_table(engine: Engine, data: str | Data, encoding: str | None = None) -> Table:
    """A table that holds no baskets, such as a catalog."""
    options = InputOptions(layout="list", header=True, encoding=encoding)
    table = open_input(engine, [data] if isinstance(data, str) else data, options).data
    assert isinstance(table, Table)
    return table


def _found(engine: Engine, data: Data, options: InputOptions) -> tuple[Table | Files, dict[str, Any]]:
    if (isinstance(data, Table) or bool(data)) == bool(options.from_table):
        both = ", not both" if options.from_table else ""
        raise InputError(f"Give the input's files, or a table with --from-table{both}.")
    if isinstance(data, Table):
        return data, {"format": "memory" if isinstance(data, MemoryTable) else "DataFrame"}
    if options.from_table:
        return engine.readers.catalog_table(options.from_table), {"format": "table"}
    format = options.format and FORMATS.get(options.format.lower(), options.format)
    if len(data) == 1 and (format or "delta").lower() == "delta":
        folder = located(engine, data[0])
        if format or has_log(folder, DELTA_LOG, {}):
            from basketry.input.readers.delta import delta_table

            return delta_table(engine, folder), {"format": "delta"}
    if format and format not in FORMATS.values():
        return engine.readers.source_table(name_of(data), format, data), {"format": format}
    files = list_files(engine, data, format)
    return files, {"format": files.format, "files": len(files)}


def _file_table(engine: Engine, files: Files, keys: list[str]) -> Table:
    # Each reader imports its own part of Arrow, which other runs need not wait for.
    if files.format == "json":
        from basketry.input.readers.json_table import JsonTable

        return JsonTable(engine, files, keys)
    from basketry.input.readers.columnar import OrcTable, ParquetTable, SparkFileTable

    if files.format == "avro" or not files.open_in_tasks:
        return SparkFileTable(engine, files, keys)
    return ParquetTable(files, keys) if files.format == "parquet" else OrcTable(files, keys)
