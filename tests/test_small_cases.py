"""Tiny inputs on which miners go wrong. Each runs on both engines."""

import math

import pytest

import basketry
from basketry import InputError, LimitError, local
from oracle import itemsets_of, letters, rows_of, rules_of


@pytest.fixture
def mine(api):
    def run(baskets, **options):
        options = options if {"min_support", "top_k"} & options.keys() else {"min_count": 1} | options
        return api.mine(letters(baskets) if isinstance(baskets, str) else baskets, **options)

    return run


def freqs(result):
    return {"".join(items): freq for items, freq in itemsets_of(result.itemsets).items()}


def confidences(rules):
    return {
        f"{''.join(left)}>{''.join(right)}": freq / base
        for (left, right), (freq, base, _) in rules_of(rules).items()
    }


def size(table):
    return len(table) if hasattr(table, "to_pylist") else table.count()


@pytest.mark.parametrize(
    ("baskets", "options", "expected"),
    [
        ("ab*7 c*18", {"min_support": 0.28}, {"a": 7, "b": 7, "ab": 7, "c": 18}),
        ("a b", {"min_support": 0.5}, {"a": 1, "b": 1}),
        ([["a", None]] * 2, {"min_count": 2}, {"a": 2}),
        ("ab*2 b", {"min_count": 2}, {"a": 2, "b": 3, "ab": 2}),
        ("ab ac c", {"kind": "maximal"}, {"ab": 1, "ac": 1}),
        ("a b c", {"top_k": 2}, {"a": 1, "b": 1, "c": 1}),
        ("ab*2 ac*2", {"min_count": 4, "kind": "closed"}, {"a": 4}),
        ([["a"], [], None], {"min_support": 0.5}, {"a": 1}),
    ],
)
def test_itemsets(mine, baskets, options, expected):
    assert freqs(mine(baskets, **options)) == expected


@pytest.mark.parametrize(
    ("baskets", "mined", "asked", "expected"),
    [
        ("abb a", {}, {}, {"a>b": 1 / 2, "b>a": 1}),
        ("ab*2 a", {"min_count": 2, "kind": "maximal"}, {}, {"a>b": 2 / 3, "b>a": 1}),
        ("ab*3 a c", {}, {"min_confidence": 0.75}, {"a>b": 0.75, "b>a": 1}),
        ("ab ac", {}, {"min_confidence": 0.5}, {"a>b": 0.5, "a>c": 0.5, "b>a": 1, "c>a": 1}),
        ("abc*2", {}, {"consequent": "c"}, {"a>c": 1, "b>c": 1, "ab>c": 1}),
        ("abc*2 d", {}, {"drop_redundant": True, "consequent": "c"}, {"a>c": 1, "b>c": 1}),
        ("ab*5 a", {}, {"min_confidence": 5 / 6}, {"a>b": 5 / 6, "b>a": 1}),
    ],
)
def test_rules(mine, baskets, mined, asked, expected):
    assert confidences(mine(baskets, **mined).rules(**asked)) == expected


@pytest.mark.parametrize(("support", "advice"), [(0, "above 0"), (1.5, "1.5%"), (5, "5%.*--min-count 5")])
def test_an_impossible_support_is_refused(support, advice):
    with pytest.raises(InputError, match=advice):
        local.mine(letters("a b"), min_support=support)


def test_nothing_frequent_gives_empty_tables_with_all_their_columns(mine):
    result = mine("a b", min_support=0.9)
    rules = result.rules()
    assert (size(result.itemsets), size(rules)) == (0, 0)
    assert list(result.itemsets.schema.names) == ["items", "freq", "support"]
    assert len(rules.schema.names) == 20


def test_one_basket_has_all_its_subsets_and_their_rules(mine):
    assert size(mine([list(range(11))]).itemsets) == 2047
    twelve = mine([list(range(12))])
    assert size(twelve.rules(min_confidence=1)) == 24_564
    assert size(twelve.rules(min_confidence=1, max_consequent="all")) == 523_250


def test_an_explosion_names_its_cause_and_the_ways_out(mine):
    with pytest.raises(LimitError) as refusal:
        mine([list(range(40))] * 2, min_count=2)
    for words in (
        "40 items",
        "--max-basket-size",
        "--max-length",
        "--kind closed",
        "--min-count 3 would work",
    ):
        assert words in str(refusal.value)


def test_each_way_out_of_an_explosion_works(mine):
    baskets = [list(range(40))] * 2
    assert size(mine(baskets, min_count=2, max_length=2).itemsets) == 820
    assert itemsets_of(mine(baskets, min_count=2, kind="closed").itemsets) == {tuple(range(40)): 2}
    assert itemsets_of(mine([*baskets, [1]], max_basket_size=39).itemsets) == {(1,): 1}


def test_an_explosion_of_rules_is_refused(mine):
    with pytest.raises(LimitError, match="more than 5,000 rules"):
        mine([list(range(10))], max_results=5000).rules(max_consequent="all")


def test_a_very_long_basket_is_one_maximal_set(mine):
    assert itemsets_of(mine([list(range(3000))] * 2, min_count=2, kind="maximal").itemsets) == {
        tuple(range(3000)): 2
    }


def test_items_that_occur_once_cost_no_pair_table(spark):
    baskets = [["x", str(own)] for own in range(100_000)]
    assert freqs(local.mine(baskets, min_support=0.5)) == {"x": 100_000}
    on_spark = spark.range(100_000).selectExpr("array('x', string(id)) AS items")
    assert freqs(basketry.mine(on_spark, min_support=0.5, algorithm="apriori")) == {"x": 100_000}


def test_a_certain_rule_has_infinite_conviction(mine):
    assert [row["conviction"] for row in rows_of(mine("ab*2 c").rules())] == [math.inf] * 2


def test_the_worked_examples(mine):
    shop = "bread coke milk/beer bread/beer coke diaper milk/beer bread diaper milk/coke diaper milk"
    result = mine([basket.split() for basket in shop.split("/")])
    assert freqs(result)["beerbread"] == 2
    assert (confidences(result.rules())["milk>coke"], confidences(result.rules())["diapermilk>beer"]) == (
        3 / 4,
        2 / 3,
    )

    result = mine("mcb mpj mb cj mpb mcbj cbj bc")
    assert (freqs(result)["bm"], freqs(result)["bcm"]) == (4, 2)
    (rule,) = [row for row in rows_of(result.rules(consequent="c")) if row["antecedent"] == ["b", "m"]]
    assert (rule["confidence"], rule["interest"]) == (1 / 2, -1 / 8)

    phones = (
        "phone case/protector phone case watch shoes/earphones protector mount/phone case earphones protector"
    )
    result = mine(
        [basket.split() for basket in f"{phones}/phone case protector mount".split("/")],
        min_length=3,
        min_count=3,
    )
    assert rows_of(result.itemsets) == [
        {"items": ["case", "phone", "protector"], "freq": 3, "support": 3 / 5}
    ]

    (rule,) = rows_of(
        mine([["friends", "office"], ["office", "parks"], ["friends", "office"]]).rules(antecedent="friends")
    )
    assert (rule["consequent"], rule["support"], rule["confidence"]) == (["office"], 2 / 3, 1)
