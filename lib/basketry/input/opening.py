"""Opening an input: which files it stands for, and which reader takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.files import FOLDER, FORMATS, TEXT, WORKBOOK, Files
from basketry.input.listing import list_files, located, name_of
from basketry.input.plan import ReadPlan, Replay
from basketry.input.readers.logged import DELTA_LOG, has_log
from basketry.input.readers.memory import MemoryTable
from basketry.input.readers.nested import with_fields
from basketry.options import InputOptions

if TYPE_CHECKING:
    from basketry.input.readers.text.text import Text

Data = Sequence[str] | Table


@dataclass(frozen=True)
class Opened:
    """An input, the plan by which it is read, and the options with the plan's layout."""

    data: "Table | Text"
    options: InputOptions
    plan: ReadPlan
    files: int | None = None


def open_input(engine: Engine, data: Data, options: InputOptions, replay: Replay | None = None) -> Opened:
    """For a table, the plan does not say yet how its rows become baskets, unless it is a stored one."""
    found, format = _found(engine, data, options)
    if isinstance(found, Files) and options.where and found.folder_columns:
        from basketry.input.where.folders import without_skipped

        remaining, deciding = without_skipped(engine, found, options.where)
        opened = _opened(engine, remaining, format, options, replay)
        fields = opened.data.schema if isinstance(opened.data, Table) else ()
        # The files may turn out to have a column with a folder's name, and then theirs counts.
        if deciding <= {field.name for field in fields if field.metadata == FOLDER}:
            return opened
    return _opened(engine, found, format, options, replay)


def _opened(
    engine: Engine, found: Table | Files, format: str, options: InputOptions, replay: Replay | None
) -> Opened:
    stored = replay and replay.plan
    count, keys = len(found) if isinstance(found, Files) else None, [*options.basket, *options.item]
    if isinstance(found, Files) and format in (TEXT, WORKBOOK):
        from basketry.input.detect.text.shape import text_plan
        from basketry.input.readers.text.delimited import TextTable
        from basketry.input.readers.text.text import Text

        text = Text(engine, found, plan := stored or ReadPlan.asked(format, options))
        plan = stored or text_plan(text, plan, options, replay and replay.separator)
        return Opened(TextTable(text, plan) if plan.columns else text, options, plan, count)
    if isinstance(found, Files):
        found = _file_table(engine, found, keys)
    elif isinstance(found, MemoryTable):
        found, options = found.with_layout(options)
    return Opened(with_fields(engine, found, keys), options, stored or ReadPlan.asked(format, options), count)


def open_table(engine: Engine, data: str | Data, encoding: str | None = None) -> Table:
    """A table that holds no baskets, such as a catalog."""
    options = InputOptions(layout="list", header=True, footer_rows=0, encoding=encoding)
    table = open_input(engine, [data] if isinstance(data, str) else data, options).data
    assert isinstance(table, Table)
    return table


def _found(engine: Engine, data: Data, options: InputOptions) -> tuple[Table | Files, str]:
    if (isinstance(data, Table) or bool(data)) == bool(options.from_table):
        both = ", not both" if options.from_table else ""
        raise InputError(f"Give the input's files, or a table with --from-table{both}.")
    if isinstance(data, Table):
        return data, "memory" if isinstance(data, MemoryTable) else "DataFrame"
    if options.from_table:
        return engine.readers.catalog_table(options.from_table), "table"
    format = options.format and FORMATS.get(options.format.lower(), options.format)
    if len(data) == 1 and (format or "delta").lower() == "delta":
        folder = located(engine, data[0])
        if format or has_log(folder, DELTA_LOG, {}):
            from basketry.input.readers.delta import delta_table

            return delta_table(engine, folder), "delta"
    if format and format not in FORMATS.values():
        return engine.readers.source_table(name_of(data), format, data), format
    files = list_files(engine, data, format)
    return files, files.format


def _file_table(engine: Engine, files: Files, keys: list[str]) -> Table:
    # Each reader imports its own part of Arrow, which other runs need not wait for.
    if files.format == "json":
        from basketry.input.readers.json_table import JsonTable

        return JsonTable(engine, files, keys)
    from basketry.input.readers.columnar import OrcTable, ParquetTable, SparkFileTable

    if files.format == "avro" or not files.open_in_tasks:
        return SparkFileTable(engine, files, keys)
    return ParquetTable(files, keys) if files.format == "parquet" else OrcTable(files, keys)
