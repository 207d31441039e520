"""What the page's script reads, as JSON holds it: tables by column, and items by their positions."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from basketry.output.report.listings import Listing
from basketry.output.report.names import Names
from basketry.results.columns import Column

if TYPE_CHECKING:
    from basketry.output.report.item_map.groups import ItemMap


def packed_listing(listing: Listing, rows: pa.Table, scopes: int) -> dict[str, Any]:
    needed = ("scope", *listing.columns, *listing.unseen, "could_be_chance")
    return {
        "id": listing.id,
        "noun": listing.noun,
        "columns": [
            {
                "key": name,
                "title": column.heading,
                "style": column.style.text,
                "isItems": column.style.is_items,
            }
            for name, column in listing.columns.items()
        ],
        "cells": {
            name: _cells(rows[name], listing.columns.get(name))
            for name in needed
            if name in rows.column_names
        },
        "totals": [listing.totals[at] for at in range(scopes)],
        **listing.facts,
    }


def packed_map(found: "ItemMap", names: Names) -> dict[str, Any]:
    """A group's `name` and `members` also serve the list of groups in words."""
    positions = [names.position_of[item] for item in found.ids]
    shown: Mapping[str, str] = {item: names.shown[at] for item, at in zip(found.ids, positions, strict=True)}
    places = found.group_layout()
    groups = [
        dict(zip("xy", places.get(at, (0, 0)), strict=True))
        | {
            "name": found.group_name(at, shown),
            "members": [positions[node] for node in nodes],
            "items": [(positions[node], *place) for node, place in found.item_layout(at).items()],
        }
        for at, nodes in enumerate(found.groups)
    ]
    return {
        "groups": groups,
        "links": [
            (positions[a], positions[b], round(weight, 2))
            for a, b, weight in found.graph.edges(data="weight")
        ],
        "bridges": [(a, b, round(weight, 2)) for a, b, weight in found.bridges().edges(data="weight")],
    }


def _cells(column: pa.ChunkedArray, shown: Column | None) -> list[Any]:
    values: list[Any] = (column.cast(pa.int8()) if pa.types.is_boolean(column.type) else column).to_pylist()
    if not (shown and pa.types.is_floating(column.type)):
        return values
    style = shown.style.text
    digits = int(style.partition(".")[2][:1] or 0) + 2 * style.endswith("%")
    return [_rounded(value, digits) for value in values]


def _rounded(value: float | None, digits: int) -> float | None:
    """As the page shows it, since rounding twice can change the last digit. A small share keeps two."""
    if value is None or not math.isfinite(value):
        return None
    return float(f"{value:.2g}") if abs(value) < 10**-digits else round(value, digits)
