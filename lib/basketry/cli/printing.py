"""Summaries and top rows. They go to stdout, and are the same on every run."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
from rich import box
from rich.console import Console
from rich.table import Table

from basketry.cli.progress import plain
from basketry.output.labels import labelled
from basketry.redact import redact
from basketry.run_log import plural

TOP_ROWS = 10
_LISTED_ITEMS = 12
_SHOWN = {
    "itemsets": ["items", "freq", "support"],
    "rules": ["antecedent", "consequent", "confidence", "lift", "freq", "p_value"],
}
_FORMATS = {"freq": ",", "support": ".2%", "confidence": ".1%", "lift": ".2f", "p_value": ".1e", "rank": "d"}


def _stdout() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else 160)


def say(text: str, style: str = "") -> None:
    _stdout().print(plain(redact(text), style), soft_wrap=True)


def show_facts(facts: dict[str, Any]) -> None:
    width = max(map(len, facts))
    for name, value in facts.items():
        say(f"{name:{width}}  {value:,}" if isinstance(value, int) else f"{name:{width}}  {value}")


def show_table(title: str, columns: Mapping[str, Iterable[str]], numeric: Iterable[str] = _FORMATS) -> None:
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


def show_rows(title: str, rows: pa.Table, names: Iterable[str], labels: pa.Table | None) -> None:
    def cells(name: str) -> list[str]:
        if name in _FORMATS:
            return [format(value, _FORMATS[name]) for value in rows[name].to_pylist()]
        named = labelled(
            rows[name], labels if name in ("item", "items", "antecedent", "consequent") else None
        )
        return [listed(value) if isinstance(value, list) else str(value) for value in named.to_pylist()]

    show_table(title, {name: cells(name) for name in names if name in rows.column_names})


def listed(items: list[Any], length: int | None = None) -> str:
    """Items with commas between them. One that has a comma of its own is quoted."""
    shown = [f'"{item}"' if "," in str(item) else str(item) for item in items[:_LISTED_ITEMS]]
    more = (length or len(items)) - len(shown)
    return ", ".join(shown + [f"and {more:,} more"] * (more > 0))


def skipped(rows: int, large_baskets: int) -> str:
    parts = [plural(rows, "blank or incomplete row")] * (rows > 0)
    parts += [f"{plural(large_baskets, 'basket')} over --max-basket-size"] * (large_baskets > 0)
    return f" (skipped {' and '.join(parts)})" if parts else ""


def show_result(
    manifest: dict[str, Any], tops: dict[str, pa.Table], labels: pa.Table | None, output: str | None
) -> None:
    share = manifest["min_count"] / manifest["baskets"]
    facts = {
        "Baskets": f"{manifest['baskets']:,}{skipped(**manifest['skipped'])}",
        "Items": f"{manifest['items']:,}, of which {manifest['frequent_items']:,} are frequent",
        "Minimum count": f"{manifest['min_count']:,} ({100 * share:.3g}%)",
    }
    if by := manifest["by"]:
        facts["Minimum count"] = (
            f"{manifest['min_count']:,} to {max(s['min_count'] for s in manifest['segments']):,}"
        )
        facts["Segments"] = f"{len(manifest['segments']):,} by {by}; each set and rule has a row in each"
    for key, what in (
        ("unmatched", "items have no category"),
        ("unlabelled", "frequent items have no label"),
    ):
        if manifest.get(key):
            facts[key.capitalize()] = f"{manifest[key]:,} {what}, and keep their id"
    details = [f"{name.replace('_', ' ')} {_number(value)}" for name, value in manifest["details"].items()]
    facts["Algorithm"] = manifest["algorithm"] + (f" ({', '.join(details)})" if details else "")
    approximate = "" if manifest["exact"] else " (approximate)"
    facts |= {name.capitalize(): f"{manifest[name]:,}{approximate}" for name in tops}
    show_facts(facts | {"Stored in": output or "nothing; -o FOLDER stores the result"})
    for name, rows in tops.items():
        if len(rows):
            show_rows(f"Top {name}{approximate}", rows, [*filter(None, [by]), *_SHOWN[name]], labels)


def show_recommended(manifest: dict[str, Any], output: str) -> None:
    approximate = "" if manifest["exact"] else " (from approximate rules)"
    show_facts(
        {
            "Carts": manifest["baskets"],
            "Carts with no suggestion": manifest["carts_without_suggestions"],
            "Suggestions": f"{manifest['recommendations']:,}{approximate}",
            "Stored in": output,
        }
    )


def _number(value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)
