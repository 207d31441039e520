"""The tab that says what was counted and how to read a row."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from basketry.output import about
from basketry.results.columns import Column
from basketry.results.kind import TableKind

# Pairs of a name and what is said of it, under a heading.
Notes = dict[str, list[tuple[str, str]]]


def counted(manifest: Mapping[str, Any], kind: TableKind, rows: int, total: int) -> list[tuple[str, str]]:
    request, by = manifest.get("request") or {}, manifest.get("by")
    segments = manifest.get("segments") or []
    least = manifest.get("min_count")
    facts = {
        "Warning": about.approximation(manifest),
        kind.unit.capitalize(): f"{manifest[kind.unit]:,}"
        + (f", from {about.source_name(manifest)}" if (manifest.get("input") or {}).get("paths") else ""),
        "Only sales where": request.get("where"),
        "Left out": " ".join(about.omissions(manifest)),
        "Segments": segments and f"{len(segments):,}, by {by}. A row's figures are those of its own segment.",
        "Threshold": least and not by and about.threshold(least, kind),
        "Least value": about.least_value(manifest),
        "Steps": about.gaps(manifest),
        "Rows": f"{rows:,} of the result's {total:,}" if rows < total else f"{rows:,}",
    }
    return [(name, str(text)) for name, text in facts.items() if text]


def reading(
    kind: TableKind, first: Mapping[str, Any] | None, sorted_by: Column | None
) -> list[tuple[str, str]]:
    order = f"The highest “{sorted_by.heading}” comes first." if sorted_by else kind.order
    # A side that never occurs in a segment has no rate to put into words.
    has_rates = first and not any(isinstance(value, float) and math.isnan(value) for value in first.values())
    example = [("The first row", kind.in_words(first))] if first and has_rates else []
    return [*example, ("Order", order)]


def meanings(columns: Iterable[Column], are_main: bool) -> list[tuple[str, str]]:
    return [(each.heading, each.meaning) for each in columns if each.is_main == are_main and each.meaning]
