from itertools import combinations

import numpy as np
import pytest

from basketry.core.counting.counter import Trie
from basketry.core.customers import Purchases
from basketry.core.sets import Sets


@pytest.mark.parametrize("customers", [1, 7, 400, 5000])
def test_a_customer_counts_once_across_words_and_tiles_of_baskets(customers):
    random = np.random.default_rng(customers)
    held = random.random((4500, 4)) < [0.98, 0.97, 0.02, 0.3]
    buyers = np.sort(random.integers(customers, size=len(held)))
    wanted = [each for length in (1, 2, 3) for each in combinations(range(4), length)]
    candidates = Sets.of_lengths(np.array(list(map(len, wanted))), np.concatenate(wanted))
    purchases = Purchases(Sets.of_lengths(held.sum(axis=1), np.nonzero(held)[1]), buyers)
    counted, squares = Trie.of(candidates, np.arange(4)).customers_in(purchases)
    assert counted.tolist() == [len(set(buyers[held[:, each].all(axis=1)])) for each in wanted]
    assert squares.tolist() == [sum(np.bincount(buyers[held[:, each].all(axis=1)]) ** 2) for each in wanted]
