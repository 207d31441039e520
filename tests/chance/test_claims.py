"""Sales in which nothing is real, or one thing is, and what is claimed about them."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from basketry import local
from chance.made_up import LONG, habits, long_table, significant, uneven


@pytest.fixture(params=[101, 102, 103])
def random(request):
    return np.random.default_rng(request.param)


def sets_of(rules):
    return {frozenset(rule["antecedent"] + rule["consequent"]) for rule in rules}


def by_shop(marks, shop, command=local.mine, min_support=0.005, **columns):
    table = long_table(marks, shop=np.where(shop, "A", "B"), **columns)
    search = (
        {"min_support": min_support, "max_length": 2, "min_confidence": 0.05} if command is local.mine else {}
    )
    return command(table, **LONG, by="shop", min_count=10, **search, **{name: name for name in columns})


def test_rules_that_are_frequent_by_luck_do_not_pass(random):
    result = local.mine(random.random((5000, 600)) < 0.022, min_count=10)
    assert len(result.rules()) > 20
    assert not len(result.rules(max_p_value=0.05))


@pytest.mark.parametrize("max_consequent", [1, 2])
def test_basket_size_alone_makes_lift_but_no_rule_that_passes(random, max_consequent):
    rules = local.mine(uneven(random), min_count=20, max_length=3).rules(max_consequent=max_consequent)
    assert np.median(rules["lift"]) > 1.5
    assert not significant(rules, "p_value")


def test_a_real_pair_on_the_right_does_not_make_a_link_to_it(random):
    marks = uneven(random)
    marks[:, 1] = marks[:, 0]
    rules = local.mine(marks, min_count=10, max_length=3).rules(max_consequent=2, consequent=[0, 1])
    assert not [rule for rule in significant(rules, "p_value") if min(rule["antecedent"]) > 1]


def test_habits_of_customers_are_no_links(random):
    marks, customer = habits(random)
    table = long_table(marks, customer=customer)
    assert len(local.mine(table, **LONG, min_count=20, max_length=2, max_p_value=0.05).rules())
    result = local.mine(table, **LONG, customer="customer", min_count=20, max_length=2, max_p_value=0.05)
    assert (len(result.rules()), result.manifest["rules"]) == (0, 0)
    assert not len(local.companions(table, **LONG, customer="customer", max_p_value=0.05).companions)


def test_a_planted_pair_alone_passes_and_is_read_first(random):
    marks = uneven(random)
    marks[:250, :2] = True
    result = local.mine(marks, min_count=20, max_length=2).with_rules(min_confidence=0)
    assert sets_of(significant(result.rules(), "p_value")) == {frozenset((0, 1))}
    assert sets_of(result.outcome.top("rules", 1).to_pylist()) == {frozenset((0, 1))}


def test_a_pair_has_the_same_figures_as_a_rule_and_as_companions(random):
    marks = uneven(random)
    marks[:100, :2] = True
    table, options = long_table(marks, customer=np.arange(len(marks)) // 2), LONG | {"customer": "customer"}
    rules = local.mine(table, **options, min_count=30, max_length=2).rules().to_pylist()
    rules = {(*rule["antecedent"], *rule["consequent"]): rule for rule in rules}
    names = ["expected_freq", "adjusted_lift", "evidence", "p_value", "effective_customers"]
    rows = local.companions(table, **options, min_count=30).companions.to_pylist()
    assert rows
    for row in rows:
        rule = rules[row["item"], row["companion"]]
        assert [row[name] for name in names] == pytest.approx([rule[name] for name in names])


def test_one_huge_order_without_the_pair_adds_nothing_to_its_value(random):
    marks = uneven(random, 2000)
    marks[:100, :2], marks[100, :2] = True, (False, True)
    table = long_table(marks)
    is_huge = (table["order"].to_numpy() == 100) & (table["sku"].to_numpy() == 1)
    table = table.append_column("paid", pa.array(np.where(is_huge, 40_000, 2.0)))
    found = local.companions(table, **LONG, value="paid", for_=[0]).companions
    assert found["excess_value"].to_pylist() == pytest.approx(pc.multiply(found["excess"], 2).to_pylist())
    assert 1 in found["companion"].to_pylist()


def test_what_is_frequent_by_luck_in_a_small_shop_does_not_differ(random):
    result = by_shop(random.random((10_000, 100)) < 0.07, random.random(10_000) < 0.08, min_support=0.015)
    assert not significant(local.compare(result, "A", "B"), "q_value")


@pytest.mark.parametrize("command", [local.mine, local.companions])
def test_two_halves_of_the_customers_do_not_differ(random, command):
    marks, customer = habits(random)
    result = by_shop(marks, customer % 2, command, customer=customer)
    for table, column in ((None, "q_value"), (None, "link_q_value"), ("items", "q_value")):
        assert not significant(local.compare(result, "A", "B", table=table), column)


@pytest.mark.parametrize("command", [local.mine, local.companions])
def test_an_item_that_sells_less_has_moved_and_no_link_has_changed(random, command):
    marks, shop = random.random((20_000, 30)) < 0.15, np.arange(20_000) % 2
    marks[:, 0] &= (shop == 0) | (random.random(20_000) < 0.5)
    result = by_shop(marks, shop, command)
    assert significant(local.compare(result, "A", "B", table="items"), "q_value")[0]["item"] == 0
    assert not significant(local.compare(result, "A", "B"), "link_q_value")


def test_a_link_in_one_shop_alone_has_changed(random):
    marks, shop = random.random((20_000, 30)) < 0.08, np.arange(20_000) % 2
    marks[1:1200:2, :2] = True
    links = significant(local.compare(by_shop(marks, shop), "A", "B"), "link_q_value")
    assert sets_of(links[:2]) == {frozenset((0, 1))}
    links = significant(local.compare(by_shop(marks, shop, local.companions), "A", "B"), "link_q_value")
    assert {links[0]["item"], links[0]["companion"]} == {0, 1}


@pytest.mark.slow
def test_a_wholesalers_huge_baskets_on_one_side_change_no_link(public_data):
    lines = f"read_csv('{public_data}/online_retail/*.csv.gz', all_varchar = true)"
    sales = pa.table(
        duckdb.sql(f"SELECT InvoiceNo, StockCode, CustomerID FROM {lines} WHERE CustomerID > ''")
    )
    customer = sales["CustomerID"].cast(pa.float64()).to_numpy().astype(int)
    options = {"basket": "InvoiceNo", "item": "StockCode", "customer": "CustomerID", "by": "half"}
    for seed in range(3):
        halves = sales.append_column(
            "half", pa.array(np.random.default_rng(seed).integers(2, size=10**5)[customer])
        )
        result = local.mine(halves, **options, min_support=0.004, max_length=2, min_confidence=0.1)
        assert not significant(local.compare(result, 0, 1), "link_q_value")


@pytest.mark.slow
def test_the_groceries_have_real_links_and_popular_pairs_that_are_none(public_data):
    rules = local.mine(public_data / "groceries.csv", min_count=20, max_length=2).rules(max_p_value=0.05)
    passing = sets_of(rules.to_pylist())
    assert {frozenset(("flour", "sugar")), frozenset(("liquor", "bottled beer"))} <= passing
    assert frozenset(("yogurt", "whole milk")) not in passing
