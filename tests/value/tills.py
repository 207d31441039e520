"""Small shops with money in them, and what their itemsets are worth by the definition."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

import oracle

COLUMNS = {"basket": "receipt", "item": "sku", "value": "amount"}


class Line(NamedTuple):
    receipt: int
    sku: int
    cents: int | None
    store: str = "north"


def random_lines(seed, baskets=30, items=9, longest=6, losses=True):
    """Shuffled rows. Some repeat an item and some have no amount. An item may gain here and lose there."""
    random, lines = np.random.default_rng(seed), []
    for receipt, basket in enumerate(oracle.random_baskets(seed, baskets, items, longest)):
        for sku in basket + basket[: receipt % 2]:
            cents = int(random.integers(-400 * losses, 600)) * (1, 10, 100)[receipt % 3]
            lines.append(Line(receipt, sku, None if random.random() < 0.05 else cents, "ns"[receipt % 5 < 2]))
    return [lines[at] for at in random.permutation(len(lines))]


def table_of(lines):
    receipt, sku, cents, store = map(list, zip(*lines, strict=True))
    amounts = pa.array([None if each is None else each / 100 for each in cents], pa.float64())
    table = pa.table({"receipt": receipt, "sku": sku, "amount": amounts, "store": store})
    return pa.Table.from_batches(table.to_batches(len(table) // 3 + 1))


def baskets_of(lines):
    baskets = defaultdict(Counter)
    for line in lines:
        baskets[line.receipt][line.sku] += line.cents or 0
    return list(baskets.values())


def worth(lines):
    """Each itemset's value in cents."""
    cents = Counter()
    for basket in baskets_of(lines):
        for itemset in oracle.subsets(basket):
            cents[itemset] += sum(basket[sku] for sku in itemset)
    return cents


def values_of(table):
    """itemset -> (freq, value)"""
    return oracle.unique((tuple(row["items"]), (row["freq"], row["value"])) for row in oracle.rows_of(table))
