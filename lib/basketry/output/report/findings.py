"""The few rows that the report opens on."""

from statistics import NormalDist
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.rules.differences import LEVEL
from basketry.output.report.contents import CLEAR_COUNT
from basketry.output.report.shortlist import SIDES

Row = dict[str, Any]

LINKS = 5
DIFFERENCES = 3
_LOOKED_AT = 1_000


class Findings(NamedTuple):
    links: list[Row]
    """Rules or companions, each with whether it `is_clear` of chance."""
    differences: list[Row]


def clear_score(tests: int) -> float:
    """The g_score that chance gives to any of so many tests no more often than LEVEL."""
    return NormalDist().inv_cdf(LEVEL / max(tests, 1)) ** 2


def findings(tables: dict[str, pa.Table], scope: int, is_segment: bool, tests: int) -> Findings:
    """`tables` are in reading order. Without rules, the links are the strongest pairs."""

    def first(name: str, anywhere: bool = False) -> list[Row]:
        if (rows := tables.get(name)) is None:
            return []
        return list(
            (rows if anywhere else rows.filter(pc.equal(rows["scope"], scope)))[:_LOOKED_AT].to_pylist()
        )

    least = clear_score(tests)
    links = [row | {"is_clear": row["p_value"] <= LEVEL} for row in first("companions")] or [
        row | {"is_clear": row["g_score"] >= least and row["freq"] >= CLEAR_COUNT}
        for row in first("rules") or first("pairs")
        if row["g_score"] > 0
    ]
    return Findings(
        _varied([row for row in links if row["is_clear"]] or links, LINKS),
        _varied(first("differences", anywhere=not is_segment), DIFFERENCES),
    )


def _varied(rows: list[Row], limit: int) -> list[Row]:
    """The first rows that say something new: no earlier one has their consequent, or two of their items."""
    chosen: dict[frozenset[int], Row] = {}
    for row in rows:
        items = frozenset(item for side in SIDES for item in row.get(side, ()))
        repeats = any(
            len(items & earlier) >= min(2, len(items)) or row.get("consequent") == other.get("consequent", ())
            for earlier, other in chosen.items()
        )
        if len(chosen) < limit and not repeats:
            chosen[items] = row
    return list(chosen.values())
