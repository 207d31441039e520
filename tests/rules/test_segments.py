import math

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry
import chance_oracle
import oracle
from basketry import LimitError, local
from rules import wanted_rules

STORES = {
    "big": oracle.random_baskets(1, 150, 7, 4),
    "small": oracle.random_baskets(2, 15, 9, 4),
    "tiny": [[0, 1]],
    None: oracle.random_baskets(3, 10, 5, 3),
}
SEARCH = {"by": "store", "min_support": 0.1, "min_count": 2}
FILTERS = {"min_confidence": 0.5, "max_consequent": 2}
BASKETS = pa.Table.from_pylist([{"store": store, "items": b} for store, each in STORES.items() for b in each])


def by_store(table, key):
    return oracle.unique(
        ((row["store"], key(row)), (row["freq"], row["frequent"])) for row in oracle.rows_of(table)
    )


def reported(kind):
    return {
        store: oracle.frequent(each, max(2, math.ceil(len(each) / 10)), kind)
        for store, each in STORES.items()
    }


def everywhere(passing, items_of):
    counts, union = (
        {store: oracle.all_counts(each) for store, each in STORES.items()},
        set().union(*passing.values()),
    )
    return {
        (store, key): (counts[store][items_of(key)], key in passing[store])
        for store in STORES
        for key in union
    }


def check_rules(rules, kind, min_length=1, **filters):
    passing = {
        store: wanted_rules.passing(STORES[store], [s for s in sets if len(s) >= min_length], **filters)
        for store, sets in reported(kind).items()
    }
    expected = everywhere(passing, lambda rule: tuple(sorted(rule[0] + rule[1])))
    assert by_store(rules, lambda row: (tuple(row["antecedent"]), tuple(row["consequent"]))) == expected


def check_exact(mine, algorithm, kind):
    result = mine(BASKETS, **SEARCH, algorithm=algorithm, kind=kind, chunks=2)
    assert by_store(result.itemsets, lambda row: tuple(row["items"])) == everywhere(reported(kind), tuple)
    check_rules(result.rules(**FILTERS), kind, **FILTERS)


@pytest.mark.portable
def test_each_segment_is_exact_and_every_set_and_rule_is_counted_in_all(api):
    check_exact(api.mine, "auto", "closed")


@pytest.mark.parametrize(
    ("algorithm", "kind"), [("son", "generators"), ("pcy", "maximal"), ("toivonen", "all")]
)
@pytest.mark.parametrize(
    "engine", ["embedded", pytest.param("spark", marks=[pytest.mark.spark, pytest.mark.slow])], indirect=True
)
def test_segments_are_exact_under_the_named_algorithms(api, algorithm, kind):
    check_exact(api.mine, algorithm, kind)


@settings(max_examples=40)
@given(wanted_rules.FILTERS, st.sampled_from(["all", "closed"]), st.integers(1, 3))
def test_each_segment_has_the_rules_that_it_would_have_alone(filters, kind, min_length):
    result = local.mine(BASKETS, **SEARCH, kind=kind, min_length=min_length, **filters)
    check_rules(result.rules(), kind, min_length, **filters)


@pytest.mark.parametrize("most", [1, 0.05])
def test_a_rule_is_judged_in_its_own_segment_and_corrected_for_all_of_them(most, tmp_path):
    stores = {name: each[:10] * 60 for name, each in STORES.items()}
    table = pa.Table.from_pylist([{"store": name, "items": b} for name, each in stores.items() for b in each])
    local.mine(table, **SEARCH).save(tmp_path / "result")
    rows = local.load(tmp_path / "result").rules(consequent=[0, 1], max_p_value=most).to_pylist()
    items = set().union(*(wanted_rules.frequent_items(each, len(each) // 10) for each in stores.values()))
    assert any(0 < row["p_value"] < 0.05 for row in rows)
    for row in rows:
        rule = stores[row["store"]], row["antecedent"], row["consequent"]
        assert row["expected_freq"] == pytest.approx(chance_oracle.expected_freq(*rule))
        assert row["p_value"] == pytest.approx(
            wanted_rules.p_value(*rule, items, len(stores), consequent=[0, 1])
        )
        assert row["p_value"] <= most or not row["frequent"]


def test_a_stored_result_gives_rules_and_suggestions_by_segment(api, tmp_path):
    api.mine(BASKETS, **SEARCH).save(tmp_path / "result")
    rules = api.load(tmp_path / "result").rules(**FILTERS)
    check_rules(rules, "all", **FILTERS)
    left, right = next(iter(oracle.rules(STORES["small"], reported("all")["small"], 0.5)))
    carts = pa.table({"store": ["small", "tiny"], "items": [left, left]})
    suggestions = (local if api.engine.name == "embedded" else basketry).recommend(rules, api.data(carts))
    suggested = {(row["store"], row["item"]) for row in oracle.rows_of(suggestions)}
    assert ("small", right[0]) in suggested
    assert {store for store, _ in suggested} == {"small"}


def test_headline_counts_are_the_rows_that_pass():
    result = local.mine(BASKETS, **SEARCH, **FILTERS)
    itemsets, rules = (table["frequent"].to_pylist() for table in (result.itemsets, result.rules()))
    assert (result.manifest["itemsets"], result.manifest["rules"]) == (sum(itemsets), sum(rules))
    assert f"{sum(itemsets)} itemsets, {sum(rules)} rules" in repr(result)
    with pytest.raises(LimitError, match=f"There are {sum(rules)} rules, fewer"):
        local.mine(BASKETS, **SEARCH, **FILTERS, min_results=len(rules))


def test_a_tiny_segment_that_explodes_is_named_with_the_limit_and_the_floor_that_helps(api):
    baskets = pa.table({"store": ["kiosk"] + ["mall"] * 200, "items": [list(range(50))] + [[1, 2]] * 200})
    with pytest.raises(
        LimitError, match=r"(?s)50,000,000 rows.*--max-results.*kiosk.*--min-count sets a floor"
    ):
        api.mine(baskets, by="store", min_support=0.05)
    manifest = api.mine(baskets, by="store", min_support=0.05, min_count=10).manifest
    assert manifest["itemsets"] == 3


def test_other_refusals_of_segments_name_their_limits():
    baskets = pa.table({"store": ["kiosk", "mall", "web"], "items": [list(range(10)), [1], [1]]})
    with pytest.raises(LimitError, match="fit in the 16,384 bytes that --task-memory"):
        local.mine(baskets, by="store", min_count=1, task_memory=2**16, threads=1)
    with pytest.raises(
        LimitError, match=r"6,000 rows of rules, one in each of the 3 segments \(--max-results"
    ):
        local.mine(baskets, by="store", min_count=1, min_confidence=1, max_results=6000)
