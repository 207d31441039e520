"""What a result counted and how, in the words that the report and the workbook share."""

import posixpath
import shlex
from collections.abc import Mapping
from typing import Any

from basketry.options import as_flags
from basketry.redact import redact
from basketry.results.kind import TableKind
from basketry.run_log import money, plural

_LISTED_PATHS = 20


def source_name(manifest: Mapping[str, Any]) -> str:
    paths = (manifest.get("input") or {}).get("paths") or []
    if not paths:
        return str((manifest.get("request") or {}).get("from_table") or "these baskets")
    more = f" and {plural(len(paths) - 1, 'other file')}" if len(paths) > 1 else ""
    folder, name = posixpath.split(redact(paths[0]).rstrip("/"))
    return (f"{posixpath.basename(folder)}/{name}" if folder and "*" in name else name) + more


def segment_name(segment: Any) -> str:
    return "(none)" if segment is None else str(segment) or "(empty)"


def threshold(min_count: int, kind: TableKind) -> str:
    return f"The search left out {kind.under_threshold.format(min_count)}." if min_count > 1 else ""


def least_value(manifest: Mapping[str, Any]) -> str:
    least = manifest.get("min_value")
    return "" if least is None else f"Combinations worth less than {money(least)} were left out."


def gaps(manifest: Mapping[str, Any]) -> str:
    """How far apart the steps of a sequence may be, or nothing."""
    words = {"min_gap": "at least {} apart", "max_gap": "at most {} apart", "max_span": "within {} in all"}
    asked = manifest.get("request") or {}
    limits = [text.format(asked[name]) for name, text in words.items() if name in asked]
    return f"The steps of a sequence are {' and '.join(limits)}." if limits else ""


def approximation(manifest: Mapping[str, Any]) -> str:
    """The warning that an approximate result needs, or nothing."""
    if manifest.get("exact", True):
        return ""
    estimated = (manifest.get("request") or {}).get("no_verify")
    return "This result is approximate: some combinations may be missing" + (
        ", and the counts are estimates from a sample." if estimated else "."
    )


def joined(join: Mapping[str, Any]) -> str:
    """One of the manifest's joins, and how well it went."""
    count = join["unmatched"]
    rows = (
        f"{plural(count, 'row')} {'has' if count == 1 else 'have'} no match"
        if count
        else "every row has a match"
    )
    return f"{posixpath.basename(redact(join['table']).rstrip('/'))} on {' and '.join(join['on'])}; {rows}"


def omissions(manifest: Mapping[str, Any]) -> list[str]:
    skipped = manifest.get("skipped") or {}
    sentences = []
    if large := skipped.get("large_baskets"):
        sentences.append(f"Left out for having too many items: {plural(large, 'basket')}.")
    if rows := skipped.get("rows"):
        sentences.append(f"Skipped as blank or incomplete: {plural(rows, 'row')} of the input.")
    joins = (manifest.get("input") or {}).get("joins") or []
    return sentences + [f"Joined {joined(each)}." for each in joins if each["unmatched"]]


def run_facts(manifest: Mapping[str, Any]) -> dict[str, str]:
    """What somebody needs to repeat the run, without its secrets."""
    facts = {
        "Input": ", ".join(((manifest.get("input") or {}).get("paths") or [])[:_LISTED_PATHS]),
        "Options": shlex.join(as_flags(manifest.get("request") or {})),
        "Engine": manifest.get("engine"),
        "Algorithm": manifest.get("algorithm"),
        "Made": manifest.get("created"),
        "Basketry version": manifest.get("version"),
    }
    return {name: redact(str(value)) for name, value in facts.items() if value}
