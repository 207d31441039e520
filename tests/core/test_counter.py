import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry.core.counting.counter import Trie


def count(candidates, baskets, item_counts):
    return (
        Trie.of(oracle.to_sets(candidates), np.array(item_counts)).freq_in(oracle.to_sets(baskets)).tolist()
    )


@given(
    oracle.small_baskets(),
    st.lists(st.sets(st.integers(0, 7), min_size=1).map(sorted), max_size=30),
    st.permutations(range(8)),
)
def test_the_counter_agrees_with_brute_force(baskets, candidates, item_counts):
    counts = oracle.all_counts(baskets)
    assert count(candidates, baskets, item_counts) == [counts[tuple(c)] for c in candidates]


def test_counts_add_up_over_several_tiles_of_baskets():
    baskets = oracle.random_baskets(1, 5000, 5, 5)
    counts = oracle.all_counts(baskets)
    assert count(list(counts), baskets, range(5)) == list(counts.values())


@pytest.mark.parametrize("width", [1, 2, 700])
def test_each_segment_gets_its_own_counts(width):
    baskets = [*oracle.random_baskets(2, 9000, 5, 5), [], [5]]
    candidates, segments = list(oracle.all_counts(baskets[:-1])), np.arange(len(baskets)) % width
    trie = Trie.of(oracle.to_sets(candidates), np.arange(6))
    expected = [oracle.all_counts(baskets[segment::width]) for segment in range(width)]
    assert trie.freq_in_segments(oracle.to_sets(baskets), segments).tolist() == [
        [counts[candidate] for candidate in candidates] for counts in expected
    ]
