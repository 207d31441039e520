"""Passing over the files whose folders, such as day=2024-01-01, show that none of their rows passes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import SqlglotError

from basketry.engine import Engine
from basketry.engine.embedded import EmbeddedEngine
from basketry.engine.sql import Sql
from basketry.errors import InputError
from basketry.input.columns import folded
from basketry.input.files import TEXT, WORKBOOK, Files
from basketry.input.readers.memory import MemoryTable
from basketry.input.where.parsing import Parsed, column_name, conjuncts, parsed
from basketry.input.where.query import Query


def without_skipped(engine: Engine, files: Files, where: str) -> tuple[Files, set[str]]:
    """The files that may have a row that passes, and the folders' columns that ruled out the others.

    The rows that remain still go through the whole condition, so a part that fails here is only passed over.
    """
    here = EmbeddedEngine(threads=1)
    here.sql = Sql(engine.sql.zone)
    kept, deciding = np.arange(len(files)), set()
    with suppress(InputError, SqlglotError):
        table = _folder_table(files, where)
        for part in _parts_on_folders(table, where, len(files.folder_columns)):
            with suppress(InputError):
                batches, _ = Query(here, table, [0], every=True).run(part)
                passing = pa.chunked_array([batch[0] for batch in batches.collect()], pa.int64())
                kept = np.intersect1d(kept, passing)
                deciding |= {table.names[column] for column in part.columns}
    # One file stays, to tell the columns.
    numbers = set(kept.tolist()) or {0}
    skipped = [file for at, file in enumerate(files) if at not in numbers]
    remaining = [file for at, file in enumerate(files) if at in numbers]
    return replace(files, files=remaining, skipped=skipped), deciding if skipped else set()


def _folder_table(files: Files, where: str) -> MemoryTable:
    """A row for each file: its number, its folders' values, and nulls for whatever else may be a column."""
    columns = {"\0": pa.array(range(len(files)), pa.int64())}
    for field in files.folder_fields():
        values = pa.array([file.folders.get(field.name) for file in files], pa.string())
        columns[field.name] = values.cast(field.type)
    words = {folded(token.text) for token in Spark().tokenize(where)} - set(map(folded, columns))
    columns |= {word: pa.nulls(len(files)) for word in words if not word.startswith("current_")}
    table = MemoryTable(pa.table(columns))
    table.from_text = files.format in (TEXT, WORKBOOK)
    return table


def _parts_on_folders(table: MemoryTable, where: str, count: int) -> Iterator[Parsed]:
    condition = parsed(table, "--where", where)
    places = {column_name(table, column): column for column in range(1, count + 1)}
    for part in conjuncts(condition.tree):
        names = {column.name for column in part.find_all(exp.Column)}
        if names and names <= places.keys():
            yield replace(condition, tree=part.copy(), columns=[places[name] for name in names])
