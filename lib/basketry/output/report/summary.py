"""The result in plain words. Everything here is text, which the template escapes."""

import posixpath
import shlex
from typing import Any

from basketry.options import as_flags
from basketry.output.report.contents import Contents, Row
from basketry.output.report.payload import item_names, segment_name

Manifest = dict[str, Any]

MAX_NAMED = 5


def title(manifest: Manifest) -> str:
    paths = (manifest.get("input") or {}).get("paths") or []
    if not paths:
        return str((manifest.get("request") or {}).get("from_table") or "these baskets")
    more = f" and {counted(len(paths) - 1, 'other file')}" if len(paths) > 1 else ""
    folder, name = posixpath.split(paths[0].rstrip("/"))
    return (f"{posixpath.basename(folder)}/{name}" if folder and "*" in name else name) + more


def findings(manifest: Manifest, contents: Contents) -> list[str]:
    sentences = [_threshold(manifest, contents)]
    if contents.items:
        top = contents.items[0]
        sentences.append(
            f"The most common item is {_listed(top['items'], contents)}, "
            f"in {percent(top['freq'] / contents.baskets)} of the baskets."
        )
    if contents.rules:
        sentences.append(_rule(max(contents.rules, key=_baskets_beyond_chance), contents))
    elif "rules" in contents.totals:
        sentences.append("No rule passes the thresholds. Lower them to see some.")
    else:
        sentences.append("No rules were asked for. The command “basketry rules” makes them from this result.")
    skipped = manifest.get("skipped") or {}
    if large := skipped.get("large_baskets"):
        sentences.append(f"Left out for having too many items: {counted(large, 'basket')}.")
    if rows := skipped.get("rows"):
        sentences.append(f"Skipped for holding no basket: {counted(rows, 'row')} of the input.")
    return sentences


def left_out(contents: Contents, table: str) -> str:
    """Says how many rows of a table are not on the page, if any."""
    shown, total = len(getattr(contents, table)), contents.totals.get(table, 0)
    if shown == total:
        return ""
    best = "most confident" if table == "rules" else "most frequent"
    return (
        f"This page holds the {shown:,} {best} of {total:,} {table} and leaves out {total - shown:,}. "
        "The command “basketry export” gives them all."
    )


def options(manifest: Manifest) -> str:
    return shlex.join(
        as_flags({name: _tupled(value) for name, value in (manifest.get("request") or {}).items()})
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{share * 100:.2g}%"


def figure(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:,.4g}"


def _tupled(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _threshold(manifest: Manifest, contents: Contents) -> str:
    found, baskets = contents.totals["itemsets"], counted(contents.baskets, "basket")
    if contents.by:
        segments = counted(len(manifest["segments"]), "segment")
        return (
            f"The {baskets} were split by {contents.by} into {segments}, each mined at its own threshold. "
            f"That gave {counted(found, 'frequent itemset')}, counted once per segment."
        )
    least = f"at least {manifest['min_count']:,} of the {baskets}"
    if not found:
        return f"No itemset of the kind asked for is in {least}. Mine again with a lower support."
    kind = (manifest.get("request") or {}).get("kind", "all")
    noun = {"all": "itemset", "generators": "generator itemset"}.get(kind, f"{kind} itemset")
    return (
        f"The run found {counted(found, noun)}: single items or combinations that are in {least} "
        f"({percent(manifest['min_count'] / contents.baskets)})."
    )


def _baskets_beyond_chance(rule: Row) -> float:
    """A better guide to what matters than confidence, which is highest for rare rules."""
    return rule["freq"] * (1 - 1 / rule["lift"])


def _rule(rule: Row, contents: Contents) -> str:
    where = f" in {segment_name(rule[contents.by])}" if contents.by else ""
    return (
        f"One rule that stands out{where}: of the {counted(rule['antecedent_freq'], 'basket')} with "
        f"{_listed(rule['antecedent'], contents)}, {percent(rule['confidence'])} also have "
        f"{_listed(rule['consequent'], contents)}. That is {rule['lift']:.1f} times the usual rate."
    )


def _listed(items: list[Any], contents: Contents) -> str:
    names = [f"“{name}”" for name in item_names(items[:MAX_NAMED], contents)]
    *others, last = names + ([f"{len(items) - MAX_NAMED:,} more"] if len(items) > MAX_NAMED else [])
    return f"{', '.join(others)} and {last}" if others else last
