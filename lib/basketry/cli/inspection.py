"""Printing what `inspect` found."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from basketry.cli.printing import say, show_facts, show_table, skipped
from basketry.core.miner.supports import SupportEstimate
from basketry.input.plan import ReadPlan
from basketry.options import as_flags
from basketry.output.display import listed
from basketry.pipeline.inspect import Inspection
from basketry.pipeline.inspect.examples import Basket
from basketry.pipeline.inspect.thresholds import Ladder

_NUMERIC = ("length", "baskets", "share", "support", "count", "itemsets")
_BAR = 30


def show_inspection(found: Inspection) -> None:
    stats, top = found.stats, found.totals.top
    plan = ReadPlan.from_json(found.description["plan"])
    show_facts(
        {
            "Read as": plan.in_words,
            "Baskets": f"{stats.baskets:,}{skipped(stats.skipped_rows, stats.large_baskets)}",
            "Items": found.totals.distinct,
            "Basket length": f"{stats.items / stats.baskets:.1f} on average, {stats.longest:,} at most",
        }
    )
    for sentence in plan.changes:
        say(sentence)
    if found.guessed:
        say(f"Guessed {_flags(found.guessed)}. Check that the baskets below are the ones that you mean.")
    for reading in found.other_readings:
        say(f"Also plausible: {_flags(reading)}")
    _show_baskets("First baskets", found.first)
    _show_lengths(stats.lengths)
    items = {"item": map(str, top.labels.to_pylist()), "baskets": (f"{count:,}" for count in top.counts)}
    show_table(
        "Top items", items | {"share": (f"{count / stats.baskets:.1%}" for count in top.counts)}, _NUMERIC
    )
    _show_baskets("Longest baskets", found.longest)
    _show_ladder("Itemsets at each support", found.ladder)
    if found.findings:
        say("\nNoticed, and dealt with in the command below", "bold")
    for finding in found.findings:
        say(f"{finding.text}.\n  {_flags(finding.options)}")
    if found.advised:
        _show_ladder(f"Itemsets with those flags, in {found.advised.baskets:,} baskets", found.advised)
    if found.doubt:
        say(f"\n{found.doubt}.")
    if found.sequences_command:
        say("\nIt has customers and times. To see what they buy in order:", "bold")
        say(found.sequences_command)
    say("\nTo mine it (add -o FOLDER to store the result):", "bold")
    say(found.command)


def _flags(options: Mapping[str, Any]) -> str:
    return shlex.join(as_flags(dict(options)))


def _show_ladder(title: str, ladder: Ladder) -> None:
    rungs = {support: each for support, each in ladder.rungs.items() if each.itemsets or not each.complete}
    columns: dict[str, Iterable[str]] = {
        "support": rungs,
        "count": [f"{each.min_count:,}" for each in rungs.values()],
        "itemsets": [_itemsets(each, ladder.exact) for each in rungs.values()],
    }
    show_table(title + ("" if ladder.exact else " (estimates, from a sample)"), columns, _NUMERIC)


def _itemsets(estimate: SupportEstimate, exact: bool) -> str:
    if not estimate.complete:
        return f"explodes: over {10 ** min(len(str(estimate.itemsets)) - 1, 12):,}"
    return f"{estimate.itemsets:,}" if exact else f"about {float(f'{estimate.itemsets:.2g}'):,.0f}"


def _show_baskets(title: str, baskets: list[Basket]) -> None:
    keys = {"key": [listed(list(basket.key)) for basket in baskets]} if any(b.key for b in baskets) else {}
    lengths, items = [f"{b.length:,}" for b in baskets], [listed(b.first_items, b.length) for b in baskets]
    show_table(title, {**keys, "length": lengths, "items": items}, _NUMERIC)


def _show_lengths(lengths: np.ndarray) -> None:
    starts = [
        start for start in (0, 1, 2, 3, 4, 6, 11, 21, 51, 101, 501, 1001, 10_001) if start < len(lengths)
    ]
    bins = zip(starts, [*starts[1:], len(lengths)], np.add.reduceat(lengths, starts).tolist(), strict=True)
    counts = {f"{a:,}" if b == a + 1 else f"{a:,} to {b - 1:,}": count for a, b, count in bins if count}
    bars = ["#" * max(1, round(_BAR * count / max(counts.values()))) for count in counts.values()]
    show_table(
        "Basket lengths",
        {"length": counts, "baskets": [f"{n:,}" for n in counts.values()], "": bars},
        _NUMERIC,
    )
