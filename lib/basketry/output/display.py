"""A few rows as people read them, in a terminal or a notebook."""

import html
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pyarrow as pa

from basketry.core.chance import LEVEL
from basketry.output.labels import joined_names, named_rows
from basketry.results.kind import Facts, TableKind

_LISTED_ITEMS = 12
_DOUBT = "could be chance"


def shown_columns(
    rows: pa.Table, labels: pa.Table | None, kind: TableKind, manifest: Facts, names: Sequence[str] = ()
) -> dict[str, list[str]]:
    """The named columns as text, or else the segment and the kind's brief ones. Items are shown by name."""
    rows, by = named_rows(rows, labels, kind, manifest), None if names else manifest.get("by")
    columns = {by: [str(value) for value in rows[by].to_pylist()]} if by else {}
    for name in filter(rows.column_names.__contains__, names or kind.brief):
        style = kind.columns[name].style.text
        columns[name] = [_text(value, style) for value in rows[name].to_pylist()]
    # The p-values of format 1, which has no evidence, are too small to clear a row.
    if "p_value" in columns and "evidence" in rows.column_names:
        doubted = [(chance or 0) > LEVEL for chance in rows["p_value"].to_pylist()]
        columns |= {"note": [_DOUBT * each for each in doubted]} if any(doubted) else {}
    return columns


def _text(value: Any, style: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, list):
        return format(value, style)
    is_sequence = bool(value) and isinstance(value[0], list)
    return str(joined_names(pa.array([value]))[0]) if is_sequence else listed(value)


def listed(items: list[Any], length: int | None = None) -> str:
    """Items with commas between them. One that has a comma of its own is quoted."""
    shown = [f'"{item}"' if "," in str(item) else str(item) for item in items[:_LISTED_ITEMS]]
    more = (length or len(items)) - len(shown)
    return ", ".join(shown + [f"and {more:,} more"] * (more > 0))


def html_table(columns: Mapping[str, list[str]], figures: Collection[str]) -> str:
    def row(tag: str, cells: Any) -> str:
        sides = ("right" if name in figures else "left" for name in columns)
        pairs = zip(sides, map(html.escape, cells), strict=True)
        return "".join(f'<{tag} style="text-align: {side}">{cell}</{tag}>' for side, cell in pairs)

    lines = zip(*columns.values(), strict=True)
    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in lines)
    return f"<table><thead><tr>{row('th', columns)}</tr></thead><tbody>{body}</tbody></table>"
