from itertools import combinations

import numpy as np
from hypothesis import given

import oracle
from basketry.core.index import MISSING, SetIndex, set_hashes
from basketry.core.sets import Sets


@given(oracle.small_baskets(4), oracle.small_baskets(4))
def test_the_index_finds_the_first_equal_set(known, sought):
    rows = SetIndex(oracle.to_sets(known)).find(oracle.to_sets(sought))
    assert rows.tolist() == [known.index(each) if each in known else MISSING for each in sought]


def test_long_sets_of_few_items_hash_apart():
    # Signed overflow in a compiled hash is undefined, and can leave these with a few dozen values.
    sets = Sets.of_rows(np.array(list(combinations(range(16), 9))))
    assert len(np.unique(set_hashes(sets))) >= sets.size - 1
