from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry import local
from basketry.core.ordering import top_rows


@given(oracle.small_baskets(5).filter(lambda baskets: max(map(len, baskets)) > 1), st.integers(1, 20))
def test_top_rows_are_the_first_of_a_full_sort(baskets, limit):
    rules = local.mine(baskets, min_count=1).rules(max_consequent=2)
    ordered = sorted(
        rules.to_pylist(),
        key=lambda r: (-r["confidence"], -r["lift"], -r["freq"], r["antecedent"], r["consequent"]),
    )
    assert top_rows(rules.to_batches(7), limit).to_pylist() == ordered[:limit]
