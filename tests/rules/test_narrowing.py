"""Named items, and a least length, spare the search what the answer does not need."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry import InputError, LimitError, local
from rules import wanted_rules

BASKETS = oracle.random_baskets(3, 60, 8, 6)


def holding(itemsets, *items):
    return {itemset: freq for itemset, freq in itemsets.items() if set(itemset) & set(items)}


def test_a_rare_item_gets_rules_at_a_count_where_everything_else_explodes(api):
    baskets = [list(range(1, 41))] * 2 + [[0, 1, 2], [0, 1, 2], [0, 1], [2]]
    with pytest.raises(LimitError):
        local.mine(baskets, min_count=2)
    result = api.mine(baskets, min_count=2, consequent=0, max_results=4)
    assert oracle.itemsets_of(result.itemsets) == {(0,): 3, (0, 1): 3, (0, 2): 2, (0, 1, 2): 2}
    expected = {((1,), (0,)): (3, 5, 3), ((2,), (0,)): (2, 5, 3), ((1, 2), (0,)): (2, 4, 3)}
    assert oracle.rules_of(result.rules()) == expected


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize(
    "how",
    [{"algorithm": name} for name in ("son", "apriori", "pcy", "toivonen", "projection")]
    + [{"algorithm": "son", "chunks": 3}, {"algorithm": "projection", "task_memory": 2000}],
    ids=str,
)
def test_every_algorithm_finds_just_the_itemsets_with_a_named_item(how, kind):
    result = local.mine(BASKETS, min_count=8, kind=kind, antecedent=[2, 5], threads=2, **how)
    assert oracle.itemsets_of(result.itemsets) == holding(oracle.frequent(BASKETS, 8, kind), 2, 5)


def test_the_groups_of_projection_keep_to_the_named_items_and_the_least_length(api):
    filters = {"antecedent": [2, 5], "max_consequent": 2}
    result = api.mine(BASKETS, min_count=2, min_length=4, algorithm="projection", **filters)
    itemsets = oracle.frequent(BASKETS, 2, min_length=4)
    assert oracle.itemsets_of(result.itemsets) == holding(itemsets, 2, 5)
    assert oracle.rules_of(result.rules()) == wanted_rules.passing(BASKETS, itemsets, **filters)


def test_with_both_sides_named_the_rarer_one_narrows():
    result = local.mine(oracle.letters("abc*2 ab*5"), min_count=1, antecedent="a", consequent="c")
    assert result.manifest["narrowed"] == {"consequent": ["c"]}
    assert oracle.itemsets_of(result.itemsets).keys() == {("c",), ("a", "c"), ("b", "c"), ("a", "b", "c")}


def test_top_k_counts_only_the_itemsets_with_a_named_item():
    result = local.mine(oracle.letters("ab*9 ac*3 bc*2 cd"), top_k=2, antecedent="c")
    assert oracle.rules_of(result.rules()) == {(("c",), ("a",)): (3, 6, 12), (("c",), ("b",)): (2, 6, 11)}


def test_later_rules_are_right_for_the_named_items_and_refused_for_others(tmp_path, cli):
    result = local.mine(BASKETS, min_count=3, antecedent=[2, 5])
    for filters in (
        {"antecedent": [5], "min_lift": 1},
        {"consequent": [2]},
        {"antecedent": [2], "max_consequent": 2},
    ):
        expected = wanted_rules.passing(BASKETS, oracle.frequent(BASKETS, 3), **filters)
        assert oracle.rules_of(result.rules(**filters)) == expected
    for filters in ({"min_confidence": 0.5}, {"antecedent": [2, 3]}):
        with pytest.raises(InputError, match="mine without those flags"):
            result.rules(**filters)
    result.save(tmp_path / "result")
    assert oracle.rules_of(local.load(tmp_path / "result").rules()) == oracle.rules_of(result.rules())
    status, _, err = cli("rules", tmp_path / "result", "--consequent", 3)
    assert status == 2
    assert "mined with --antecedent 2 --antecedent 5" in err
    assert "--min-count 3 --consequent 3" in err


@pytest.mark.parametrize(
    ("name", "ids"), [(2, {2}), ("2", {2}), ("tea", {1, 2}), ("*tea*", {1, 2, 3}), ("green tea", {3})]
)
def test_items_are_named_by_id_label_or_pattern(name, ids, tmp_path):
    catalog = pa.table({"item": [1, 2, 3, 4], "name": ["tea", "tea", "green tea", "milk"]})
    options = {"min_count": 1, "max_length": 2, "catalog": catalog, "label": "name"}
    local.mine([[1, 2, 3, 4]], **options).save(tmp_path / "all")
    stored = local.load(tmp_path / "all")
    for rules in (
        local.mine([[1, 2, 3, 4]], **options, consequent=name).rules(),
        stored.rules(consequent=name),
    ):
        assert {right for _, (right,) in oracle.rules_of(rules)} == ids


def test_a_name_that_no_frequent_item_has_gives_no_rules_and_the_nearest_names(caplog):
    result = local.mine([["limes", "gin"]] * 2, min_count=2, antecedent="lime")
    assert result.manifest["itemsets"] == result.manifest["rules"] == len(result.rules()) == 0
    assert caplog.text.count("no frequent item is named 'lime'. The nearest: 'limes'.") == 1


@given(oracle.small_baskets().filter(any), st.integers(4, 7), st.sampled_from(["all", "closed", "maximal"]))
def test_a_least_length_loses_no_itemset(baskets, length, kind):
    result = local.mine(baskets, min_count=1, min_length=length, kind=kind)
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(baskets, 1, kind, length)


def test_the_longest_sets_are_found_without_visiting_the_short_ones():
    baskets = [[item for item in range(30) if item != missing] for missing in range(30)]
    result = local.mine(baskets, top_k=10, min_length=29)
    assert oracle.itemsets_of(result.itemsets) == dict.fromkeys(map(tuple, baskets), 1)
