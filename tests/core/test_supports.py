import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry.core.miner import Miner
from basketry.core.miner.compact import Lengths
from basketry.core.miner.supports import SupportCounter
from basketry.engine.threads import Threads

MIN_COUNTS = [12, 9, 7, 6, 5, 4, 3, 2, 2, 1]


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@given(oracle.small_baskets(), st.sampled_from([3, 20, 1000]))
def test_each_threshold_gets_its_count_until_one_gives_too_many(kind, baskets, limit):
    order = np.arange(8)
    miner, shares = Miner(oracle.to_sets(baskets), order, 8), [order[::2], order[1::2]]
    estimates = SupportCounter(miner, kind, Lengths(), limit, shares, Threads(2).map).estimates(MIN_COUNTS)
    expected = []
    for min_count in MIN_COUNTS:
        size = len(oracle.frequent(baskets, min_count, kind=kind))
        expected.append((min_count, size if size <= limit else None))
        if size > limit:
            break
    assert [(each.min_count, each.itemsets if each.complete else None) for each in estimates] == expected
