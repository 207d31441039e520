"""The report's tables in reading order and as JSON holds them: by column, with each name written once."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.ordering import leading_rows, top_rows
from basketry.output.labels import with_values
from basketry.output.report.contents import Contents
from basketry.output.report.shortlist import SIDES

MAX_NAME = 300
_NAME_END = 40


def packed(contents: Contents) -> tuple[list[str], dict[str, pa.Table]]:
    """The names, and the tables with positions among those in place of their items."""
    tables = {name: _ordered(name, rows, contents.scores[name]) for name, rows in contents.tables.items()}
    sides = [(name, side) for name, rows in tables.items() for side in SIDES if side in rows.column_names]
    used = [chunk for name, side in sides for chunk in pc.list_flatten(tables[name][side]).chunks]
    names = pc.unique(pa.chunked_array(used, pa.string()))
    for name, side in sides:
        lists = tables[name][side].combine_chunks()
        positions = with_values(lists, pc.index_in(lists.flatten(), names))
        tables[name] = tables[name].drop_columns(side).append_column(side, positions)
    return [cut(name) for name in names.to_pylist()], tables


def columns(rows: pa.Table) -> dict[str, list[Any]]:
    return {name: _rounded(rows[name]) for name in rows.column_names if name != "clarity"}


def cut(name: str) -> str:
    """The end stays, because that is where an id tells two names apart."""
    return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME - _NAME_END - 1]}…{name[-_NAME_END:]}"


def _ordered(name: str, rows: pa.Table, score: str) -> pa.Table:
    if name != "rules":
        return top_rows(rows.to_batches(), None, score)
    confidence = pc.divide(rows["freq"].cast(pa.float64()), rows["antecedent_freq"])
    rows = rows.append_column("confidence", confidence)
    scopes = (rows.filter(pc.equal(rows["scope"], scope)) for scope in pc.unique(rows["scope"]))
    ordered = pa.concat_tables(leading_rows(each.to_batches(), None) for each in scopes)
    return ordered.drop_columns("confidence")


def _rounded(column: pa.ChunkedArray) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if not pa.types.is_floating(column.type):
        return values
    return [float(f"{value:.5g}") if abs(value) < 1 else round(value, 4) for value in values]
