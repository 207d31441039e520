"""A few rows as people read them, in a terminal or a notebook."""

import html
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from basketry.output.labels import with_names

_LISTED_ITEMS = 12
# The columns that are shown, in their order.
_ITEMS = ("item", "companion", "items", "antecedent", "consequent")
_SHOWN_INSTEAD = {"support": "confidence", "lift": "adjusted_lift"}
FORMATS = {
    "confidence": ".1%",
    "lift": ".2f",
    "freq": ",",
    "expected_freq": ",.1f",
    "adjusted_lift": ".2f",
    "excess": ",.1f",
    "excess_value": ",.2f",
    "g_score": ",.1f",
    "customers": ",",
    "support": ".2%",
    "p_value": ".1e",
}


def shown_columns(
    rows: pa.Table, labels: pa.Table | None, manifest: Mapping[str, Any] | None = None
) -> dict[str, list[str]]:
    """The main columns of a result's rows as text, with names in place of ids."""
    rows, by = with_names(rows, labels, manifest or {}), manifest and manifest["by"]
    names = [name for name in rows.column_names if _SHOWN_INSTEAD.get(name) not in rows.column_names]
    columns = {by: [str(value) for value in rows[by].to_pylist()]} if by else {}
    for name in filter(names.__contains__, _ITEMS):
        named = rows[name].to_pylist()
        columns[name] = [listed(value) if isinstance(value, list) else str(value) for value in named]
    for name in filter(names.__contains__, FORMATS):
        columns[name] = [format(value, FORMATS[name]) for value in rows[name].to_pylist()]
    return columns


def listed(items: list[Any], length: int | None = None) -> str:
    """Items with commas between them. One that has a comma of its own is quoted."""
    shown = [f'"{item}"' if "," in str(item) else str(item) for item in items[:_LISTED_ITEMS]]
    more = (length or len(items)) - len(shown)
    return ", ".join(shown + [f"and {more:,} more"] * (more > 0))


def html_table(columns: Mapping[str, list[str]]) -> str:
    def row(tag: str, cells: Any) -> str:
        sides = ("right" if name in FORMATS else "left" for name in columns)
        pairs = zip(sides, map(html.escape, cells), strict=True)
        return "".join(f'<{tag} style="text-align: {side}">{cell}</{tag}>' for side, cell in pairs)

    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in zip(*columns.values(), strict=True))
    return f"<table><thead><tr>{row('th', columns)}</tr></thead><tbody>{body}</tbody></table>"
