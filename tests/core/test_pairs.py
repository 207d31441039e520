from collections import Counter
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry.core.counting.pairs import Triangle, Triples, buckets_of
from basketry.core.hashing import mixed


def test_the_triangle_numbers_pairs_as_the_textbook_does():
    pairs, n = list(combinations(range(6), 2)), 6
    (keys,) = Triangle(n).keys(oracle.to_sets(pairs))
    assert (keys + 1).tolist() == [i * (n - (i + 1) / 2) + j - i for i, j in pairs]
    assert oracle.to_tuples(Triangle(n).pairs(keys)) == pairs


@given(oracle.small_baskets(), st.sampled_from([1, 10**6]))
def test_triples_count_every_pair_even_when_the_table_fills(baskets, memory):
    counted, triples = Counter(), Triples(memory)
    for keys, counts in [*triples.add(Triangle(8).keys(oracle.to_sets(baskets))), triples.tally()]:
        counted += dict(zip(oracle.to_tuples(Triangle(8).pairs(keys)), counts.tolist(), strict=True))
    assert counted == oracle.frequent(baskets, 1, min_length=2, max_length=2)


def test_a_pair_has_one_bucket_whatever_its_ids_and_order():
    hashes = mixed(np.arange(4))
    (forward,) = buckets_of(oracle.to_sets([[0, 3], [1, 2]]), hashes, 1000)
    (backward,) = buckets_of(oracle.to_sets([[3, 0], [1, 2]]), hashes[::-1].copy(), 1000)
    assert forward.tolist() == backward.tolist()
    assert forward[0] != forward[1]
