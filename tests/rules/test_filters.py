import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
from basketry import local
from basketry.core.rules.maker import RuleMaker, Rules
from basketry.core.rules.redundancy import needed
from basketry.engine.embedded import EmbeddedEngine
from basketry.passes.rules import redundancy
from rules import wanted_rules

SEARCHES = st.fixed_dictionaries(
    {"min_count": st.integers(1, 3)},
    optional={
        "kind": st.sampled_from(["closed", "maximal", "generators"]),
        "min_length": st.integers(2, 5),
        "max_length": st.just(5),
    },
)
BASKETS = st.builds(oracle.random_baskets, st.integers(0, 999), st.integers(3, 25), st.just(6), st.just(6))
BASKETS = BASKETS.filter(any)


@settings(max_examples=300)
@given(BASKETS, SEARCHES, wanted_rules.FILTERS, st.booleans())
def test_filters_agree_with_brute_force_when_given_at_once_or_later(baskets, search, filters, at_once):
    rules = (
        local.mine(baskets, **search, **filters, threads=2).rules()
        if at_once
        else local.mine(baskets, **search, threads=2).rules(**filters)
    )
    assert oracle.rules_of(rules) == wanted_rules.passing(
        baskets, oracle.frequent(baskets, **search), **filters
    )


@settings(max_examples=30)
@given(BASKETS, SEARCHES, wanted_rules.FILTERS)
def test_p_values_allow_for_basket_size_and_for_all_that_was_asked(baskets, search, filters):
    baskets = baskets[:12] * 25
    search = search | {"min_count": 25 * search["min_count"] + 1}
    items = wanted_rules.frequent_items(baskets, search["min_count"])
    rules = local.mine(baskets, **search, **filters, max_p_value=0.37).rules()
    expected = wanted_rules.passing(
        baskets, oracle.frequent(baskets, **search), None, items, **filters, max_p_value=0.37
    )
    assert oracle.rules_of(rules) == expected
    assert rules["p_value"].to_pylist() == pytest.approx(
        [wanted_rules.p_value(baskets, *sides, items, **filters) for sides in oracle.rules_of(rules)]
    )


def test_all_filters_together_on_each_engine(api):
    baskets = oracle.random_baskets(4, 12, 6, 6) * 150
    catalog = pa.table({"item": range(6), "aisle": [item // 2 for item in range(6)]})
    filters = {"max_consequent": 2, "min_lift": 1.1, "antecedent": [0, 1, 2], "drop_redundant": True}
    filters |= {"max_p_value": 0.05}
    result = api.mine(baskets, min_count=9, catalog=api.data(catalog), across="aisle", **filters)
    itemsets, items = oracle.frequent(baskets, 9), wanted_rules.frequent_items(baskets, 9)
    expected = wanted_rules.passing(baskets, itemsets, lambda item: item // 2, items, **filters)
    assert oracle.rules_of(result.rules()) == expected
    assert len(expected) > 2


def as_batch(rules):
    sides = (oracle.to_sets(side) for side in zip(*rules, strict=True))
    return Rules(*sides, *np.array(list(rules.values())).T.copy())


def test_a_consequent_with_too_many_rules_for_one_task_is_weeded_in_parts(engine, monkeypatch):
    baskets = oracle.random_baskets(5, 40, 8, 8)
    rules = wanted_rules.asked(baskets, oracle.frequent(baskets, 2), consequent=[3])
    every = as_batch(rules)
    batches = [every.take(np.arange(start, every.size, 9)) for start in range(9)]
    monkeypatch.setattr(engine, "task_memory", 4 * every.nbytes)
    kept = redundancy.without_redundant(engine.over([batches[:4], batches[4:]]), every.size)
    parts = kept.batches.collect()
    assert len(parts) > 1
    assert sorted(oracle.to_tuples(Rules.join(parts).antecedents)) == sorted(
        left for left, _ in wanted_rules.without_redundant(rules)
    )


@pytest.mark.parametrize(("better", "kept"), [(1, True), (0, False), (-1, False)])
def test_confidences_that_floats_cannot_tell_apart_are_compared_in_integers(better, kept):
    n = 6 * 10**9
    rules = {((0,), (2,)): (n - 1, n, n), ((0, 1), (2,)): (n - 1 + better, n + better, n)}
    assert needed(as_batch(rules)).tolist() == [True, kept]


@pytest.mark.parametrize(("room", "times"), [(2**20, 1), (1, 3)])
def test_rules_are_made_only_once_if_there_is_room_to_keep_them(monkeypatch, room, times):
    baskets, started, start = oracle.random_baskets(1, 20, 6, 4), [], RuleMaker.start
    result = local.mine(baskets, min_count=2, threads=1)
    monkeypatch.setattr(EmbeddedEngine, "budget", room)
    monkeypatch.setattr(RuleMaker, "start", lambda *arguments: started.append(1) or start(*arguments))
    with_rules = result.with_rules()
    for _ in range(2):
        assert oracle.rules_of(with_rules.rules()) == oracle.rules(baskets, oracle.frequent(baskets, 2))
    assert len(started) == times


def test_sides_that_are_too_many_to_ship_are_joined(monkeypatch):
    baskets = oracle.random_baskets(1, 30, 7, 6)
    result = local.mine(baskets, min_count=2, threads=2)
    monkeypatch.setattr(EmbeddedEngine, "shares_memory", False)
    monkeypatch.setattr(EmbeddedEngine, "budget", 500)
    rules = result.rules(max_consequent=3, min_confidence=0.4)
    assert oracle.rules_of(rules) == oracle.rules(baskets, oracle.frequent(baskets, 2), 0.4, 3)
