"""Summaries and top rows. They go to stdout, and are the same on every run."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
from rich import box
from rich.console import Console
from rich.table import Table

from basketry.cli.progress import plain
from basketry.input.plan import ReadPlan
from basketry.output.about import joined
from basketry.output.display import shown_columns
from basketry.redact import redact
from basketry.results import KINDS
from basketry.run_log import money, plural
from basketry.store.manifest import Manifest, json_ready


def _stdout() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else 160)


def say(text: str, style: str = "") -> None:
    _stdout().print(plain(redact(text), style), soft_wrap=True)


def show_facts(facts: dict[str, Any]) -> None:
    width = max(map(len, facts))
    for name, value in facts.items():
        say(f"{name:{width}}  {value:,}" if isinstance(value, int) else f"{name:{width}}  {value}")


def show_table(title: str, columns: Mapping[str, Iterable[str]], numeric: Iterable[str]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns:
        table.add_column(plain(name), justify="right" if name in numeric else "left", overflow="fold")
    for row in zip(*columns.values(), strict=True):
        table.add_row(*map(plain, row))
    say(f"\n{title}", "bold")
    console = _stdout()
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def show_json(summary: Mapping[str, Any]) -> None:
    is_unicode = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    print(json.dumps(json_ready(summary), ensure_ascii=not is_unicode))


def skipped(rows: int, large_baskets: int) -> str:
    parts = [plural(rows, "blank or incomplete row")] * (rows > 0)
    parts += [f"{plural(large_baskets, 'basket')} over --max-basket-size"] * (large_baskets > 0)
    return f" (skipped {' and '.join(parts)})" if parts else ""


def show_result(
    manifest: Manifest, tops: dict[str, pa.Table], labels: pa.Table | None, output: str | None
) -> None:
    share = manifest["min_count"] / manifest.get("customers", manifest["baskets"])
    plan = manifest["input"].get("plan")
    facts = {"Read as": ReadPlan.from_json(plan).in_words} if plan else {}
    facts |= {"Customers": f"{manifest['customers']:,}"} if "customers" in manifest else {}
    counted = "Steps" if "customers" in manifest else "Baskets"
    facts |= {
        counted: f"{manifest['baskets']:,}{skipped(**manifest['skipped'])}",
        "Items": f"{manifest['items']:,}, of which {manifest['frequent_items']:,} are frequent",
        "Minimum count": f"{manifest['min_count']:,} ({100 * share:.3g}%)",
    }
    if by := manifest["by"]:
        facts["Minimum count"] = (
            f"{manifest['min_count']:,} to {max(s['min_count'] for s in manifest['segments']):,}"
        )
        compared = "; each set and rule has a row in each" if "itemsets" in tops else ""
        facts["Segments"] = f"{len(manifest['segments']):,} by {by}{compared}"
    facts |= {f"Join {at}": joined(each) for at, each in enumerate(manifest["input"].get("joins", ()), 1)}
    if "min_value" in manifest:
        facts["Minimum value"] = money(manifest["min_value"])
    for key, what in (
        ("unmatched", "items have no category"),
        ("unlabelled", "frequent items have no label"),
    ):
        if count := manifest.get(key):
            facts[key.capitalize()] = f"{count:,} {what}, and keep their id"
    details = [f"{name.replace('_', ' ')} {_number(value)}" for name, value in manifest["details"].items()]
    if "engine" in manifest:
        facts["Engine"] = manifest["engine"]
    facts["Algorithm"] = manifest["algorithm"] + (f" ({', '.join(details)})" if details else "")
    approximate = "" if manifest["exact"] else " (approximate)"
    facts |= {name.capitalize(): f"{manifest.get(name):,}{approximate}" for name in tops}
    show_facts(facts | {"Stored in": output or "nothing; -o FOLDER stores the result"})
    for name, rows in tops.items():
        if len(rows):
            kind = KINDS[name]
            show_table(f"Top {name}{approximate}", shown_columns(rows, labels, kind, manifest), kind.figures)


def _number(value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)
