import pytest

import basketry
import oracle
from basketry import InputError

LONG = {"basket": "id", "item": "sku", "min_count": 1}


@pytest.fixture
def lines(spark):
    rows = (
        "(1, 10, 'tea'), (1, 20, 'milk'), (2, 10, 'tea'), (2, 11, 'coffee'), (3, 10, 'TEA?'), (3, 99, null)"
    )
    return spark.sql(f"SELECT * FROM VALUES {rows} AS t(id, sku, name)")


@pytest.fixture
def catalogs(tmp_path):
    (tmp_path / "products.csv").write_text("sku,aisle_id\n10,1\n11,1\n20,2\n20,2\n")
    (tmp_path / "aisles.csv").write_text("aisle_id,aisle\n1,hot drinks\n2,dairy\n")
    return [str(tmp_path / "products.csv"), str(tmp_path / "aisles.csv")]


@pytest.mark.portable
def test_items_are_counted_by_id_and_shown_by_their_most_common_name(lines, spark):
    result = basketry.mine(lines, **LONG, label="name", min_confidence=1)
    assert oracle.itemsets_of(result.itemsets)[(10,)] == 3
    assert dict(result.labels.collect()) == {10: "tea", 11: "coffee", 20: "milk"}
    assert result.manifest["unlabelled"] == 1
    (row,) = basketry.recommend(result, spark.sql("SELECT 5 AS cart, array(20) AS items")).collect()
    assert (row["cart"], row["item"], row["label"], row["antecedent_labels"]) == (5, 10, "tea", ["milk"])


def test_a_level_from_chained_catalogs_replaces_the_items(lines, catalogs):
    result = basketry.mine(lines, **LONG, catalog=catalogs, level="aisle")
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(
        [["hot drinks", "dairy"], ["hot drinks"], ["hot drinks", "99"]], 1
    )
    assert result.manifest["unmatched"] == 1


def test_categories_take_labels_too(lines, catalogs):
    result = basketry.mine(lines, **LONG, catalog=catalogs, level="aisle_id", label="aisle")
    assert dict(result.labels.collect()) == {"1": "hot drinks", "2": "dairy"}


def test_a_level_in_the_input_is_each_rows_own_value(lines):
    assert oracle.itemsets_of(basketry.mine(lines, **LONG, level="name").itemsets)[("TEA?",)] == 1


def test_across_keeps_only_rules_between_categories(lines, catalogs, spark, tmp_path):
    result = basketry.mine(lines, **LONG, catalog=catalogs)
    result.save(tmp_path / "result")
    for each in (result, basketry.load(spark, tmp_path / "result")):
        pairs = {(left[0], right[0]) for left, right in oracle.rules_of(each.rules(across="aisle"))}
        assert pairs == {(10, 20), (20, 10), (10, 99), (99, 10)}


def test_a_catalog_key_with_two_values_is_refused(lines, tmp_path):
    (tmp_path / "twice.csv").write_text("sku,aisle\n10,tea\n10,coffee\n")
    with pytest.raises(InputError, match="more than once"):
        basketry.mine(lines, **LONG, catalog=tmp_path / "twice.csv", level="aisle")
