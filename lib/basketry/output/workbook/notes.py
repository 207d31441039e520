"""The tab that says what was counted and how to read a row."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from basketry.output import about
from basketry.output.workbook.columns import Column
from basketry.run_log import plural

# Pairs of a name and what is said of it, under a heading.
Notes = dict[str, list[tuple[str, str]]]

_ORDERS = {
    "itemsets": "The most common come first.",
    "rules": "The strongest evidence comes first. Rules with the same items as a better one come last.",
    "companions": "The pairs with the most extra value, or else the most extra baskets, come first.",
    "recommendations": "Each basket's suggestions stand together, the best first.",
    "comparison": "The clearest differences come first.",
}


def counted(manifest: Mapping[str, Any], rows: int, total: int) -> list[tuple[str, str]]:
    request, by = manifest.get("request") or {}, manifest.get("by")
    segments = manifest.get("segments") or []
    least = manifest.get("min_count")
    facts = {
        "Warning": about.approximation(manifest),
        "Baskets": f"{manifest['baskets']:,}"
        + (f", from {about.source_name(manifest)}" if (manifest.get("input") or {}).get("paths") else ""),
        "Only sales where": request.get("where"),
        "Left out": " ".join(about.omissions(manifest)),
        "Segments": segments and f"{len(segments):,}, by {by}. A row's figures are those of its own segment.",
        "Threshold": least and not by and about.threshold(least),
        "Rows": f"{rows:,} of the result's {total:,}" if rows < total else f"{rows:,}",
    }
    return [(name, str(text)) for name, text in facts.items() if text]


def reading(
    table: str, first: Mapping[str, Any] | None, sorted_by: Column | None, segments: tuple[str, str]
) -> list[tuple[str, str]]:
    order = f"The highest “{sorted_by.heading}” comes first." if sorted_by else _ORDERS[table]
    # A side that never occurs in a segment has no rate to put into words.
    has_rates = first and not any(isinstance(value, float) and math.isnan(value) for value in first.values())
    example = [("The first row", _in_words(table, first, segments))] if first and has_rates else []
    return [*example, ("Order", order)]


def meanings(columns: Iterable[Column], are_main: bool) -> list[tuple[str, str]]:
    return [(each.heading, each.meaning) for each in columns if each.is_main == are_main and each.meaning]


def _in_words(table: str, row: Mapping[str, Any], segments: tuple[str, str]) -> str:
    if table == "itemsets":
        return (
            f"{row['items']} is in {plural(row['freq'], 'basket')}, which is {about.percent(row['support'])}."
        )
    if table == "rules":
        return (
            f"Of the {plural(row['antecedent_freq'], 'basket')} with {row['antecedent']}, "
            f"{row['freq']:,} also have {row['consequent']}. That is {about.percent(row['confidence'])}, "
            f"or {row['lift']:.1f} times the usual rate."
        )
    if table == "companions":
        return (
            f"{row['item']} and {row['companion']} are together in {plural(row['freq'], 'basket')}. "
            f"With no link between them, baskets of the same sizes would give {row['expected_freq']:,.1f}."
        )
    if table == "recommendations":
        reason = f", because it has {row['antecedent']}" if row.get("antecedent") else ""
        return f"Suggest {row['item']} to this basket{reason}."
    share = "support" if "items" in row else "confidence"
    a, b = (
        f"{about.percent(row[f'{share}_{side}'])} in {name}"
        for side, name in zip("ab", segments, strict=True)
    )
    if "items" in row:
        return f"The share of baskets with {row['items']} is {a}, and {b}."
    return f"Of the baskets with {row['antecedent']}, the share with {row['consequent']} is {a}, and {b}."
