import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry import local
from basketry.core.items.labels import Cleaning
from basketry.core.serving.recommender import Recommender
from basketry.options import Ranking


@given(
    oracle.small_baskets(6).filter(any),
    st.lists(st.lists(st.integers(0, 7)), min_size=1, max_size=6),
    st.sampled_from(["confidence", "lift"]),
    st.integers(1, 6),
    st.booleans(),
)
def test_each_cart_gets_its_best_rule_for_each_item_that_it_lacks(baskets, carts, rank_by, limit, weeded):
    rules = local.mine(baskets, min_count=1).rules(max_consequent=2)
    recommender = Recommender(rules, Ranking(rank_by, limit), Cleaning())
    if weeded:
        recommender.predictions(pa.chunked_array([[[]] * 2 * len(rules)], pa.list_(pa.int64())))
    ((owners, rows),) = recommender.suggestions(pa.chunked_array([carts], pa.list_(pa.int64())))
    for at, cart in enumerate(carts):
        best = {}
        offers = sorted(
            (-rule[rank_by], -rule["freq"], item, len(rule["antecedent"]), rule["antecedent"])
            for rule in rules.to_pylist()
            for item in rule["consequent"]
            if set(rule["antecedent"]) <= set(cart) and item not in cart
        )
        for score, _, item, _, antecedent in offers:
            best.setdefault(item, (len(best) + 1, item, -score, antecedent))
        given_rows = rows.filter(owners == at).to_pylist()
        assert [(r["rank"], r["item"], r[rank_by], r["antecedent"]) for r in given_rows] == list(
            best.values()
        )[:limit]
