"""Labels and categories in a result."""

import pyarrow as pa
import pytest

import oracle
from basketry import InputError, Recommender, local

LONG = {"basket": "id", "item": "sku", "min_count": 1}
LINES = pa.table(
    {
        "id": [1, 1, 2, 2, 3, 3],
        "sku": [10, 20, 10, 11, 10, 99],
        "name": ["tea", "milk", "tea", "coffee", "TEA?", None],
    }
)
SHELVES = (
    "sku,kind,sub\n1,ice cream,PREMIUM\n2,bacon,PREMIUM\n3,ice cream,TUBS\n4,bacon,STREAKY\n5,bacon,STREAKY\n"
)


@pytest.fixture
def catalogs(write):
    return [
        write("sku,aisle_id\n10,1\n11,1\n20,2\n20,2\n", "products.csv"),
        write("aisle_id,aisle\n1,hot drinks\n2,dairy\n", "aisles.csv"),
    ]


def labels_of(result):
    return {row["item"]: row["label"] for row in oracle.rows_of(result.labels)}


@pytest.mark.portable
def test_items_are_counted_by_id_and_shown_by_their_most_common_name(api):
    result = api.mine(LINES, **LONG, label="name", min_confidence=1)
    assert oracle.itemsets_of(result.itemsets)[(10,)] == 3
    assert labels_of(result) == {10: "tea", 11: "coffee", 20: "milk"}
    assert result.manifest["unlabelled"] == 1
    named = {
        (*row["antecedent_labels"], *row["consequent_labels"]) for row in oracle.rows_of(result.labelled())
    }
    assert named == {("milk", "tea"), ("coffee", "tea"), ("99", "tea")}
    (row,) = oracle.rows_of(api.recommend(result, pa.table({"cart": [5], "items": [[20]]})))
    assert (row["cart"], row["item"], row["label"], row["antecedent_labels"]) == (5, 10, "tea", ["milk"])


def test_a_level_from_chained_catalogs_replaces_the_items(api, catalogs):
    result = api.mine(LINES, **LONG, catalog=catalogs, level="aisle")
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(
        [["hot drinks", "dairy"], ["hot drinks"], ["hot drinks", "99"]], 1
    )
    assert result.manifest["unmatched"] == 1


def test_categories_take_labels_too(catalogs):
    result = local.mine(LINES, **LONG, catalog=catalogs, level="aisle_id", label="aisle")
    assert labels_of(result) == {"1": "hot drinks", "2": "dairy"}


def test_a_level_in_the_input_is_each_rows_own_value(tmp_path):
    result = local.mine(LINES, **LONG, level="name", min_confidence=1)
    assert oracle.itemsets_of(result.itemsets)[("TEA?",)] == 1
    result.save(tmp_path / "result")
    assert [each.item for each in Recommender.load(tmp_path / "result").suggest([20])] == ["tea"]


def test_an_item_that_the_catalog_lacks_does_not_merge_with_a_category(write):
    sales, catalog = write("id,sku\n1,10\n2,1\n3,1\n3,20\n"), write("sku,aisle\n10,1\n20,2\n", "products.csv")
    result = local.mine(sales, **LONG, catalog=catalog, level="aisle")
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent([["1"], ["sku=1"], ["sku=1", "2"]], 1)


@pytest.mark.parametrize("in_input", [False, True])
def test_a_name_under_several_parents_draws_a_warning_that_offers_the_compound_level(write, caplog, in_input):
    header, *rows = SHELVES.splitlines()
    sales = "\n".join([f"id,{header}", *(f"1,{row}" for row in rows)]) if in_input else "id,sku\n1,1\n1,2\n"
    flags = {**LONG, "catalog": write(SHELVES, "products.csv")}
    local.mine(write(sales), **flags, level="sub")
    assert "'PREMIUM' under 'bacon' and 'ice cream'" in caplog.text
    assert "--level kind --level sub" in caplog.text
    caplog.clear()
    local.mine(write(sales), **flags, level="kind")
    result = local.mine(write(sales), **flags, level=["kind", "sub"])
    assert oracle.itemsets_of(result.itemsets)["bacon / PREMIUM", "ice cream / PREMIUM"] == 1
    assert "--level" not in caplog.text


def test_across_keeps_only_rules_between_categories(api, catalogs, tmp_path):
    result = api.mine(LINES, **LONG, catalog=catalogs)
    result.save(tmp_path / "result")
    for each in (result, api.load(tmp_path / "result")):
        pairs = {(left[0], right[0]) for left, right in oracle.rules_of(each.rules(across="aisle"))}
        assert pairs == {(10, 20), (20, 10), (10, 99), (99, 10)}


def test_a_catalog_key_with_two_values_is_refused(write):
    with pytest.raises(InputError, match="more than once"):
        local.mine(LINES, **LONG, catalog=write("sku,aisle\n10,tea\n10,coffee\n"), level="aisle")
