"""Printing what `inspect` found."""

import shlex
from typing import Any

import numpy as np

from basketry.cli.printing import listed, say, show_facts, show_table, skipped
from basketry.core.miner.itemset_count import SupportEstimate
from basketry.options import as_flags
from basketry.pipeline.inspect import Basket, Inspection

_NUMERIC = ("length", "baskets", "share", "support", "count", "itemsets")
_BAR = 30


def show_inspection(found: Inspection, paths: list[str], options: dict[str, Any]) -> None:
    stats, top = found.stats, found.totals.top
    show_facts(
        {
            "Read as": ", ".join(f"{name} {value!r}" for name, value in found.description.items()),
            "Baskets": f"{shape.baskets:,}{skipped(shape.skipped_rows, shape.large_baskets)}",
            "Items": found.totals.distinct,
            "Basket length": f"{shape.items / shape.baskets:.1f} on average, {shape.longest:,} at most",
        }
    )
    for clash in found.totals.clashes[:3]:
        say(f"{' and '.join(map(repr, clash))} differ only in letter case. --fold-case counts them as one.")
    _show_baskets("First baskets", found.first)
    _show_lengths(stats.lengths)
    items = {"item": map(str, top.labels.to_pylist()), "baskets": (f"{count:,}" for count in top.counts)}
    show_table(
        "Top items", items | {"share": (f"{count / shape.baskets:.1%}" for count in top.counts)}, _NUMERIC
    )
    _show_baskets("Longest baskets", found.longest)
    supports = [
        support for support, estimate in found.ladder.items() if estimate.itemsets or not estimate.complete
    ]
    ladder = {
        "support": supports,
        "count": [f"{found.ladder[support].min_count:,}" for support in supports],
        "itemsets": [_itemsets(found.ladder[support], found.exact) for support in supports],
    }
    show_table(
        "Itemsets at each support" + ("" if found.exact else " (estimates, from a sample)"), ladder, _NUMERIC
    )
    flags = as_flags(options | {"min_support": found.suggested_support, "min_confidence": 0.5})
    say("\nTo mine it (add -o FOLDER to store the result):", "bold")
    say(shlex.join(["basketry", "mine", *paths, *flags]))


def _itemsets(estimate: SupportEstimate, exact: bool) -> str:
    if not estimate.complete:
        return f"explodes: over {10 ** min(len(str(rung.itemsets)) - 1, 12):,}"
    return f"{rung.itemsets:,}" if exact else f"about {float(f'{rung.itemsets:.2g}'):,.0f}"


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
