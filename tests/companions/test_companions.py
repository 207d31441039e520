from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basketry import InputError, LimitError, local
from basketry.core.companions.counter import PairCounter
from basketry.core.customers import Purchases
from basketry.core.sets import Sets
from companions.shops import KEYS, busy_shop, check_companions, receipts, rows_of, shops

_OPTIONS = st.fixed_dictionaries(
    {"min_count": st.integers(1, 3)},
    optional={
        "limit": st.sampled_from([1, 2, "all"]),
        "value": st.just("money"),
        "companion_level": st.just("aisle"),
        "across": st.just("brand"),
        "customer": st.just("customer"),
        "by": st.just("store"),
    },
)
_EVERY_OPTION = {
    "limit": 2,
    "value": "money",
    "companion_level": "aisle",
    "across": "brand",
    "customer": "customer",
    "min_customers": 6,
    "by": "store",
}


@settings(max_examples=60)
@given(shops, _OPTIONS, st.integers(1, 3), st.lists(st.sampled_from("abcde"), max_size=2))
def test_every_column_is_as_defined(sales, options, min_customers, named):
    options |= {"min_customers": min_customers} if "customer" in options else {}
    options |= {"for_": named} if options["min_count"] == 1 else {}
    table = receipts(sales)
    parts = pa.Table.from_batches(table.to_batches(len(table) // 3 + 1))
    check_companions(local.companions(parts, **KEYS, **options, threads=2), sales, **options)


@pytest.mark.slow
@settings(max_examples=6)
@given(sales=shops, options=_OPTIONS)
def test_every_column_is_as_defined_when_the_baskets_exceed_a_task(api, sales, options):
    sales *= 1500 // len(sales)
    result = api.companions(receipts(sales), **KEYS, **options, task_memory="48k")
    assert "mined_on" not in result.manifest["details"]
    check_companions(result, sales, **options)


@pytest.mark.parametrize(
    "options",
    [_EVERY_OPTION, pytest.param({"for_": ["a", "l"], "customer": "customer"}, marks=pytest.mark.slow)],
    ids=["every option", "named"],
)
def test_baskets_that_exceed_a_task_go_to_groups_and_a_best_seller_is_counted_in_place(api, options):
    sales = busy_shop(1200)
    result = api.companions(receipts(sales), **KEYS, **options, task_memory="32k")
    assert result.manifest["details"]["groups"] > 1
    assert check_companions(result, sales, **options)


@pytest.mark.parametrize("options", [{"max_p_value": 0.05, "limit": 1}, {"for_": ["c"], "max_p_value": 0.5}])
def test_the_p_value_is_scipys_and_filters_before_the_limit(options):
    sales = busy_shop(1200, seed=1)
    assert check_companions(local.companions(receipts(sales), **KEYS, **options), sales, **options)


def test_the_pairs_of_many_items_come_in_bounded_batches_and_none_is_lost():
    counter = PairCounter(Purchases(Sets.of_rows(np.arange(280)[np.newaxis])), 280)
    batches = list(counter.count([np.arange(280)], 1))
    assert len(batches) > 1
    found = [pair for each in batches for pair in zip(each.item_of_pairs, each.companions.items, strict=True)]
    assert found == list(permutations(range(280), 2))


def test_an_item_in_every_basket_has_no_companion():
    baskets = [["bag", *sale] for sale in ["ab", "ab", "cd", "abc", "abd", "cde", "e", "a"] * 7]
    rows = local.companions(baskets, min_count=1).companions.to_pylist()
    assert rows
    assert not [row for row in rows if "bag" in (row["item"], row["companion"])]


def test_basket_size_alone_makes_lift_but_hardly_any_significant_pair():
    random = np.random.default_rng(0)
    sizes = np.minimum(random.geometric(0.3, 3000), 20)
    weights = 1 / np.arange(3, 43)
    items = random.choice(40, sizes.sum(), p=weights / weights.sum())
    baskets = [part.tolist() for part in np.split(items, np.cumsum(sizes)[:-1])]
    everything = local.companions(baskets, limit="all")
    assert np.median(everything.companions["lift"]) > 1.4
    significant = local.companions(baskets, limit="all", max_p_value=0.05)
    assert significant.manifest["pairs_tried"] == 40 * 39 // 2
    assert len(significant.companions) / 2 < 0.01 * significant.manifest["pairs_tried"]


def test_items_are_named_by_label_or_pattern_and_an_unknown_one_gets_the_nearest():
    catalog = pa.table({"sku": list("abc"), "name": ["green tea", "black tea", "milk"]})
    table, naming = receipts(busy_shop(300)), KEYS | {"catalog": catalog, "label": "name"}
    for name, items in {"milk": {"c"}, "*tea": {"a", "b"}, "d": {"d"}}.items():
        assert set(local.companions(table, **naming, for_=name).companions["item"].to_pylist()) == items
    with pytest.raises(InputError, match=r"--for: no item of 5 or more baskets .* 'mlik'.* 'milk'"):
        local.companions(table, **naming, for_="mlik")


def test_a_value_may_be_an_expression():
    table = receipts(busy_shop(300))
    plain, doubled = (local.companions(table, **KEYS, value=value) for value in ("money", "2 * money"))
    money = [
        [row["excess_value"] for row in rows_of(each, "companions", "item", "rank")]
        for each in (plain, doubled)
    ]
    assert money[1] == pytest.approx([2 * value for value in money[0]])


def test_no_item_in_enough_baskets_gives_an_empty_table_with_its_columns(api):
    result = api.companions([["a", "b"], ["b"]])
    assert result.outcome.table("companions").to_pylist() == []
    assert result.outcome.schema("companions").names[:3] == ["item", "companion", "rank"]
    assert "b is in 2 of the 2 baskets" in result.manifest["notes"][0]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"min_customers": 2}, InputError, "--min-customers needs --customer"),
        ({"min_support": 0.1}, InputError, "Unknown option min_support"),
        ({"by": "store AS excess"}, InputError, "has a column of that name"),
        ({"companion_level": "shelf"}, InputError, "no column 'shelf'"),
        ({"max_results": 3}, LimitError, "more than 3 companions"),
        ({"min_results": 10**6}, LimitError, "companions, fewer than --min-results"),
    ],
)
def test_a_refusal_names_its_cause(options, error, message):
    with pytest.raises(error, match=message):
        local.companions(receipts(busy_shop(200)), **KEYS, **options)


@pytest.mark.slow
def test_the_largest_excesses_of_the_groceries(api, public_data):
    best = api.companions(public_data / "groceries.csv").outcome.top("companions", 3)
    assert [(*sorted([row["item"], row["companion"]]), row["freq"]) for row in best.to_pylist()] == [
        ("other vegetables", "root vegetables", 466),
        ("rolls/buns", "sausage", 301),
        ("beef", "root vegetables", 171),
    ]


@pytest.mark.slow
def test_the_groceries_dealt_at_random_have_hardly_any_significant_pair(public_data):
    lines = (public_data / "groceries.csv").read_text().splitlines()
    baskets, random = [line.split(",") for line in lines], np.random.default_rng(0)
    # Swaps keep every basket's size and every item's count.
    for one, other, *places in random.integers(len(baskets), size=(400_000, 4)).tolist():
        left, right = baskets[one], baskets[other]
        at, to = places[0] % len(left), places[1] % len(right)
        if left[at] not in right and right[to] not in left:
            left[at], right[to] = right[to], left[at]
    result = local.companions(baskets, limit="all", max_p_value=0.05)
    assert len(result.companions) / 2 < 0.01 * result.manifest["pairs_tried"]
