"""Brute-force answers, straight from the definitions, and the ways to state small inputs."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from basketry.core.sets import Sets


def subsets(items, least=1, most=None):
    items = sorted(set(items))
    return [
        s for size in range(least, min(most or len(items), len(items)) + 1) for s in combinations(items, size)
    ]


def all_counts(baskets):
    return Counter(itemset for basket in baskets for itemset in subsets(basket))


def frequent(baskets, min_count, kind="all", min_length=1, max_length=None):
    found = {itemset: freq for itemset, freq in all_counts(baskets).items() if freq >= min_count}
    bad = set()
    for itemset, freq in found.items():
        for subset in combinations(itemset, len(itemset) - 1):
            same = found.get(subset, len(baskets)) == freq
            if kind == "maximal" or (kind == "closed" and same):
                bad.add(subset)
            if kind == "generators" and same:
                bad.add(itemset)
    return {
        s: freq
        for s, freq in found.items()
        if s not in bad and min_length <= len(s) <= (max_length or len(s))
    }


def rules(baskets, itemsets, min_confidence=0, max_consequent=1):
    """(antecedent, consequent) -> (freq, antecedent_freq, consequent_freq)"""
    counts, found = all_counts(baskets), {}
    for itemset in itemsets:
        for right in subsets(itemset, most=None if max_consequent == "all" else max_consequent):
            left = tuple(item for item in itemset if item not in right)
            if left and Fraction(counts[itemset], counts[left]) >= Fraction(str(min_confidence)):
                found[left, right] = (counts[itemset], counts[left], counts[right])
    return found


def rows_of(table):
    # A Spark Connect DataFrame claims to have every attribute, so ask its class.
    return table.to_pylist() if hasattr(type(table), "to_pylist") else [r.asDict() for r in table.collect()]


def unique(pairs):
    pairs = list(pairs)
    assert len(dict(pairs)) == len(pairs), "a row came twice"
    return dict(pairs)


def itemsets_of(table):
    return unique((tuple(row["items"]), row["freq"]) for row in rows_of(table))


def rules_of(table):
    return unique(
        (
            (tuple(r["antecedent"]), tuple(r["consequent"])),
            (r["freq"], r["antecedent_freq"], r["consequent_freq"]),
        )
        for r in rows_of(table)
    )


def to_sets(lists):
    return Sets.of_lengths(
        np.array([len(x) for x in lists], int), np.array([i for x in lists for i in x], int)
    )


def to_tuples(sets):
    return [tuple(sets.items[a:b].tolist()) for a, b in zip(sets.offsets[:-1], sets.offsets[1:], strict=True)]


def letters(written):
    """`ab*2 c` is the baskets {a, b}, {a, b}, {c}."""
    parts = [(word + "*1").split("*") for word in written.split()]
    return [list(part[0]) for part in parts for _ in range(int(part[1]))]


def random_baskets(seed, count, items, longest):
    """Skewed baskets, some of them repeated or empty."""
    random = np.random.default_rng(seed)
    weights = 1 / np.arange(1, items + 1) ** 0.6
    weights = random.permutation(weights / weights.sum())
    made = [random.choice(items, random.integers(longest + 1), False, weights).tolist() for _ in range(count)]
    return made + made[: count // 5]


def small_baskets(items=8):
    return st.lists(st.lists(st.integers(0, items - 1), unique=True), min_size=1, max_size=25)
