from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry.core.miner import Miner
from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.options import UNLIMITED

KINDS = ["all", "closed", "maximal"]


def mine(baskets, size, min_count, kind="all", max_length=UNLIMITED, order=None):
    miner = Miner(oracle.to_sets(baskets), np.arange(size) if order is None else np.array(order), size)
    return oracle.unique(
        pair
        for families in miner.mine(np.full(size, min_count), kind, max_length)
        for found in families.itemsets(Lengths(1, max_length))
        for pair in zip(oracle.to_tuples(found.sets), found.freq.tolist(), strict=True)
    )


@pytest.mark.parametrize("kind", KINDS)
@given(oracle.small_baskets(), st.integers(1, 5), st.integers(1, 8), st.permutations(range(8)))
def test_the_miner_agrees_with_brute_force_in_any_item_order(kind, baskets, min_count, max_length, order):
    expected = oracle.frequent(baskets, min_count, kind, max_length=max_length)
    assert mine(baskets, 8, min_count, kind, max_length, order) == expected


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("size", "min_count"), [(64, 1), (66, 1), (67, 2), (150, 1), (150, 2)])
def test_projections_too_wide_for_masks_agree_with_brute_force(kind, size, min_count):
    # Two items that are in most baskets, and last in the order, make wide projections two levels deep.
    baskets = oracle.random_baskets(size, 250, size - 2, 4)
    baskets = [
        basket + [size - 2] * (at % 7 > 0) + [size - 1] * (at % 5 > 0) for at, basket in enumerate(baskets)
    ]
    assert mine(baskets, size, min_count, kind) == oracle.frequent(baskets, min_count, kind)


def test_maximal_sets_are_found_without_visiting_every_closed_set():
    baskets = list(combinations(range(30), 29))
    assert mine(baskets, 30, 1, "maximal") == dict.fromkeys(baskets, 1)


def test_a_huge_family_lists_only_the_lengths_that_were_asked():
    family = CompactItemsets(oracle.to_sets([range(40)]), np.array([1]), np.array([2]))
    listed = [s for batch in family.itemsets(Lengths(39)) for s in oracle.to_tuples(batch.sets)]
    assert sorted(listed) == sorted(
        (0, *rest) for size in (38, 39) for rest in combinations(range(1, 40), size)
    )
    assert family.tally(Lengths(39))[0].tolist() == [40]
    assert family.tally(Lengths())[0].tolist() == [2**39]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rare_items", [0, 70])
def test_sheets_that_are_merged_and_remade_agree_with_brute_force(kind, rare_items):
    # Thousands of dense baskets, many of them equal. Rare items make the search start from lists.
    random = np.random.default_rng(rare_items)
    marks = random.random((1500, 14)) < np.linspace(0.97, 0.6, 14)
    marks[:, 5], marks[:, 12] = marks[:, 5] | marks[:, 9], marks[:, 12] | marks[:, 3] & marks[:, 7]
    marks = np.repeat(marks, random.geometric(0.3, len(marks)), axis=0)
    baskets = [np.flatnonzero(row).tolist() for row in marks] + [[14 + item] for item in range(rare_items)]
    freq = np.bincount(marks @ 2 ** np.arange(14), minlength=2**14).reshape([2] * 14)
    for axis in range(14):
        freq = np.flip(np.flip(freq, axis).cumsum(axis), axis)
    freq, expected = freq.ravel().tolist(), {}
    for mask in filter(lambda mask: freq[mask] >= 300, range(1, 2**14)):
        larger = max([0, *(freq[mask | 1 << item] for item in range(14) if not mask >> item & 1)])
        if {"all": True, "closed": larger < freq[mask], "maximal": larger < 300}[kind]:
            expected[tuple(item for item in range(14) if mask >> item & 1)] = freq[mask]
    assert mine(baskets, 14 + rare_items, 300, kind) == expected
