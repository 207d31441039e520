import math

import pytest

import basketry
import oracle
from basketry import LimitError

STORES = {
    "big": oracle.random_baskets(1, 150, 7, 4),
    "small": oracle.random_baskets(2, 15, 9, 4),
    "tiny": [[0, 1]],
    None: oracle.random_baskets(3, 10, 5, 3),
}


@pytest.fixture
def baskets(spark):
    rows = ", ".join(
        f"({store and repr(store)}, array({str(b)[1:-1]}))" for store, each in STORES.items() for b in each
    )
    return spark.sql(f"SELECT * FROM VALUES {rows.replace('None', 'null')} AS t(store, items)").repartition(3)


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


def check_rules(rules, kind):
    passing = {store: oracle.rules(STORES[store], sets, 0.5, 2) for store, sets in reported(kind).items()}
    expected = everywhere(passing, lambda rule: tuple(sorted(rule[0] + rule[1])))
    assert by_store(rules, lambda row: (tuple(row["antecedent"]), tuple(row["consequent"]))) == expected


@pytest.mark.parametrize(
    ("algorithm", "kind"),
    [
        pytest.param("auto", "closed", marks=pytest.mark.portable),
        ("son", "generators"),
        ("pcy", "maximal"),
        ("toivonen", "all"),
    ],
)
def test_each_segment_is_exact_and_every_set_and_rule_is_counted_in_all(baskets, algorithm, kind):
    result = basketry.mine(
        baskets, by="store", min_support=0.1, min_count=2, algorithm=algorithm, kind=kind, chunks=2
    )
    assert by_store(result.itemsets, lambda row: tuple(row["items"])) == everywhere(reported(kind), tuple)
    check_rules(result.rules(min_confidence=0.5, max_consequent=2), kind)


def test_a_stored_result_gives_rules_and_suggestions_by_segment(baskets, spark, tmp_path):
    basketry.mine(baskets, by="store", min_support=0.1, min_count=2).save(tmp_path / "result")
    rules = basketry.load(spark, tmp_path / "result").rules(min_confidence=0.5, max_consequent=2)
    check_rules(rules, "all")
    left, right = next(iter(oracle.rules(STORES["small"], reported("all")["small"], 0.5)))
    carts = spark.sql(
        f"SELECT store, array({str(list(left))[1:-1]}) AS items FROM VALUES 'small', 'tiny' AS t(store)"
    )
    suggested = {(row["store"], row["item"]) for row in basketry.recommend(rules, carts).collect()}
    assert ("small", right[0]) in suggested
    assert {store for store, _ in suggested} == {"small"}


def test_a_tiny_segment_that_explodes_is_named_with_the_floor_that_helps(spark):
    baskets = spark.range(201).selectExpr(
        "if(id = 0, 'kiosk', 'mall') AS store", "sequence(1, if(id = 0, 50, 2)) AS items"
    )
    with pytest.raises(LimitError, match=r"(?s)kiosk.*--min-count sets a floor"):
        basketry.mine(baskets, by="store", min_support=0.05)
    assert basketry.mine(baskets, by="store", min_support=0.05, min_count=10).manifest["itemsets"] == 6
