from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry.core.counting.candidates import negative_border


def border(frequent, max_length):
    return sorted(
        s for sets in negative_border(oracle.to_sets(frequent), max_length, 2) for s in oracle.to_tuples(sets)
    )


@given(oracle.small_baskets(), st.integers(1, 4), st.integers(2, 8))
def test_the_negative_border_equals_its_definition(baskets, min_count, max_length):
    frequent = oracle.frequent(baskets, min_count, max_length=max_length)
    assert border(list(frequent), max_length) == sorted(
        itemset
        for itemset in oracle.subsets(range(8), 2, max_length)
        if itemset not in frequent and all(s in frequent for s in combinations(itemset, len(itemset) - 1))
    )


def test_the_textbook_border():
    # Of a to e, the single item e is in the border too. Exact item counts settle that one.
    a, b, c, d = range(4)
    assert border([[a], [b], [c], [d], [b, c], [c, d]], 5) == [(a, b), (a, c), (a, d), (b, d)]
