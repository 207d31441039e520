"""Naming items by id, label or pattern."""

import numpy as np
import pyarrow as pa
import pytest

import oracle
from basketry import InputError, local
from basketry.core.items.labels import Cleaning
from basketry.core.items.names import ItemNames

LABELS = pa.table({"item": ["1", "2", "3", "4"], "label": ["Green tea", "Green tea", "2", "jam (a+b)"]})
NAMES = ItemNames(
    pa.array(["1", "2", "3", "4", "a*", "ab"]), LABELS, Cleaning(), np.array([4, 9, 1, 1, 1, 1])
)
SALES = "id,sku,name,aisle\n1,B1,bag,till\n1,T,tea,drinks\n2,G,gum,till\n3,B2,bag,till\n"
LONG = {"basket": "id", "item": "sku", "min_count": 1}


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("2", [1]),
        (2, [1]),
        ("Green tea", [0, 1]),
        ("Green tea (2)", [1]),
        ("*TEA", [0, 1]),
        ("*(a+b)", [3]),
        ("a*", [4]),
        ("a**", [4, 5]),
        ("tea", []),
        ("green TEA", [0, 1]),
        ("green tea (2)", [1]),
        ("AB", [5]),
    ],
)
def test_an_id_counts_before_a_label_and_both_before_a_pattern(name, places):
    assert NAMES.places(name).tolist() == places


def test_a_name_matches_in_any_letter_case_unless_that_is_ambiguous(write):
    names = ItemNames(pa.array(["Tea", "TEA", "Jam"]), None, Cleaning())
    assert [names.places(name).tolist() for name in ("tea", "TEA", "jam")] == [[], [1], [2]]
    assert counts(local.mine([["Bag", "tea"]], exclude="BAG", min_count=1)) == (1, {("tea",): 1})
    sales = write("id,sku,aisle\n1,tea,hot\n2,chai,Tea\n")
    assert counts(local.mine(sales, **LONG, level="aisle", exclude="Tea")) == (2, {("hot",): 1})


def test_a_name_that_matches_nothing_gets_the_nearest():
    with pytest.raises(InputError, match=r"--for: no item is named 'gren tea'\. The nearest: 'Green tea'"):
        NAMES.chosen(["1", "gren tea"], "--for", required=True)


def test_a_cart_takes_no_pattern_and_no_shared_label():
    assert (NAMES.one("jam (a+b)"), NAMES.one("jam*")) == (3, None)
    with pytest.raises(InputError, match=r"2 \(9 baskets\), 1 \(4 baskets\)"):
        NAMES.one("Green tea")


def counts(result):
    return result.manifest["baskets"], oracle.itemsets_of(result.itemsets)


@pytest.mark.parametrize("exclude", [["B1", "B2"], "bag", "b*", "*AG"])
def test_exclude_takes_ids_labels_and_patterns(write, exclude):
    result = local.mine(write(SALES), **LONG, label="name", exclude=exclude)
    assert counts(result) == (3, {("G",): 1, ("T",): 1})


def test_exclude_takes_patterns_and_typed_ids_in_every_layout():
    assert counts(local.mine([["age=1", "a"], ["age=2"]], exclude="age=*", min_count=1)) == (2, {("a",): 1})
    assert counts(local.mine([[1, 2, 31]], exclude=["2", "3*"], min_count=1)) == (1, {(1,): 1})


def test_an_excluded_name_that_matches_nothing_draws_a_warning(write, caplog):
    assert counts(local.mine(write(SALES), **LONG, label="name", exclude="bags"))[1][("B1",)] == 1
    assert "--exclude: no item is named 'bags'. The nearest: 'bag'" in caplog.text


@pytest.mark.parametrize("in_input", [False, True])
def test_exclude_under_a_level_takes_products_and_categories(api, write, in_input):
    catalog = write(SALES, "products.csv")
    sales = catalog if in_input else write("id,sku\n1,B1\n1,T\n2,G\n3,B2\n")
    flags = {**LONG, "catalog": catalog, "level": "aisle"}
    assert counts(api.mine(sales, **flags, exclude="B*")) == (3, {("drinks",): 1, ("till",): 1})
    assert counts(local.mine(sales, **flags, exclude="B1")) == (3, {("drinks",): 1, ("till",): 2})
    assert counts(local.mine(sales, **flags, exclude="till")) == (3, {("drinks",): 1})


@pytest.mark.parametrize("in_input", [False, True])
def test_a_number_that_is_both_a_product_and_a_category_must_say_which(write, in_input):
    rows = pa.table({"id": [1, 1, 2], "sku": [1, 2, 3], "aisle": [2, 1, 2]})
    sales = rows if in_input else rows.drop_columns("aisle")
    flags = {**LONG, "catalog": write("sku,aisle\n1,2\n2,1\n3,2\n"), "level": "aisle"}
    with pytest.raises(InputError, match="Write sku=1 or aisle=1"):
        local.mine(sales, **flags, exclude=1)
    assert counts(local.mine(sales, **flags, exclude="sku=1")) == (2, {("1",): 1, ("2",): 1})
    assert list(counts(local.mine(sales, **flags, exclude="aisle=1"))[1].values()) == [2]
