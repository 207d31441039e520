import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
from basketry import InputError, LimitError, local
from basketry.options import KINDS
from value.tills import COLUMNS, Line, baskets_of, random_lines, table_of, values_of, worth


def valuable(lines, min_cents=None, top_k=None, **counted):
    cents, frequent = worth(lines), oracle.frequent(baskets_of(lines), **counted)
    kept = [itemset for itemset in frequent if min_cents is None or cents[itemset] >= min_cents]
    if top_k and len(kept) > top_k:
        least = sorted(cents[itemset] for itemset in kept)[-top_k]
        kept = [itemset for itemset in kept if cents[itemset] >= least]
    return {itemset: (frequent[itemset], cents[itemset] / 100) for itemset in kept}


def check(mine, lines, min_cents, top_k, tuning, **counted):
    asked = {"min_value": None if min_cents is None else min_cents / 100}
    asked |= {"top_k": top_k, "rank_by": "value"} if top_k else {}
    result = mine(table_of(lines), **COLUMNS, **asked, **counted, **tuning)
    assert values_of(result.itemsets) == valuable(lines, min_cents, top_k, **counted)
    return result


@settings(max_examples=100)
@given(
    st.tuples(st.integers(0, 9999), st.booleans()),
    st.one_of(
        st.tuples(st.integers(-20_000, 150_000), st.none()),
        st.tuples(st.none() | st.integers(0, 50_000), st.integers(1, 60)),
    ),
    st.integers(1, 3),
    st.tuples(st.integers(1, 4), st.integers(1, 7)).map(sorted),
    st.sampled_from(["all"] * 6 + list(KINDS)),
    st.sampled_from([(1, None), (3, None), (2, "5k")]),
)
def test_the_search_by_value_agrees_with_brute_force(shop, wanted, min_count, lengths, kind, machine):
    lines = random_lines(shop[0], losses=shop[1])
    tuning = {"threads": machine[0], "task_memory": machine[1] if kind == "all" else None}
    counted = {"min_count": min_count, "min_length": lengths[0], "max_length": lengths[1], "kind": kind}
    check(local.mine, lines, *wanted, tuning, **counted)


@pytest.mark.parametrize(("min_cents", "top_k"), [(600_000, None), (None, 25)])
def test_a_search_that_exceeds_a_task_is_split_on_both_engines(api, min_cents, top_k):
    tuning = {"algorithm": "projection", "task_memory": "24k"}
    result = check(api.mine, random_lines(5, 400, 6, 5), min_cents, top_k, tuning, min_count=1)
    assert result.manifest["details"]["split_prefixes"] > 0


def test_an_exact_tie_with_the_minimum_passes():
    lines = [Line(receipt, sku, 10) for receipt in range(3) for sku in (1, 2)]
    assert values_of(local.mine(table_of(lines), **COLUMNS, min_count=1, min_value=0.6).itemsets) == {
        (1, 2): (3, 0.6)
    }
    assert not len(local.mine(table_of(lines), **COLUMNS, min_count=1, min_value="0.601").itemsets)


def test_the_top_sets_are_found_over_many_batches():
    lines = random_lines(7, baskets=40, items=16, longest=13)
    check(local.mine, lines, None, 3000, {"threads": 2}, min_count=1)


def test_each_segment_has_its_own_valuable_sets():
    lines = random_lines(4, baskets=60)
    rows = local.mine(table_of(lines), **COLUMNS, min_count=2, min_value=500, by="store").itemsets.to_pylist()
    for store in "ns":
        own = [row for row in rows if row["store"] == store and row["frequent"]]
        expected = valuable([line for line in lines if line.store == store], 50_000, min_count=2)
        assert {tuple(row["items"]): (row["freq"], row["value"]) for row in own} == expected != {}


@pytest.mark.parametrize("named", [{}, {"antecedent": 3}])
def test_the_rules_of_valuable_sets_have_the_counts_of_their_cheap_sides(named, tmp_path):
    lines, asked = random_lines(6), {"min_count": 2, "min_value": 300, "min_confidence": 0.3}
    result, sets = (
        local.mine(table_of(lines), **COLUMNS, **asked, **named),
        valuable(lines, 30_000, min_count=2),
    )
    expected = oracle.rules(baskets_of(lines), sets, 0.3)
    expected = {sides: counts for sides, counts in expected.items() if not named or 3 in sides[0]}
    assert oracle.rules_of(result.rules()) == expected != {}
    for rule in result.rules().to_pylist():
        assert rule["value"] == sets[tuple(sorted(rule["antecedent"] + rule["consequent"]))][1]
    result.save(tmp_path / "result")
    with pytest.raises(InputError, match="mined with --min-value 300"):
        local.load(tmp_path / "result").rules(min_confidence=0.9)


def with_a_dear_basket(items):
    prices = np.random.default_rng(0).integers(5_000, 90_000, items).tolist()
    return [*random_lines(8, losses=False), *(Line(-1, 100 + sku, cents) for sku, cents in enumerate(prices))]


def test_one_dear_basket_floods_nothing():
    lines, ordinary = with_a_dear_basket(1000), random_lines(8, losses=False)
    shared = local.mine(table_of(lines), **COLUMNS, min_value=100, min_count=2)
    assert values_of(shared.itemsets) == valuable(ordinary, 10_000, min_count=2)
    # Only a search that lists none of its subsets ends, with so high a limit.
    with pytest.raises(LimitError, match="A --min-count above 1"):
        local.mine(table_of(lines), **COLUMNS, min_value=100, min_count=1, max_results=4 * 10**9)
    prices = sorted(line.cents for line in lines if line.receipt == -1)
    best = local.mine(table_of(lines), **COLUMNS, top_k=3, rank_by="value", min_count=1).itemsets
    assert sorted(best["value"].to_pylist()) == [(sum(prices) - less) / 100 for less in (*prices[1::-1], 0)]


def test_a_basket_whose_projections_exceed_the_memory_is_refused():
    with pytest.raises(LimitError, match="needs more memory for baskets of up to 5,000 items"):
        local.mine(
            table_of(with_a_dear_basket(5000)),
            **COLUMNS,
            top_k=3,
            rank_by="value",
            min_count=1,
            task_memory="8m",
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_value": 5, "min_count": None}, "also needs --min-count or --min-support"),
        ({"top_k": 5, "rank_by": "value", "min_count": None}, "also needs --min-count or --min-support"),
        ({"min_value": 5, "algorithm": "son"}, "worth more than any of its subsets"),
        ({"min_value": 5, "value": None}, "needs the money on each row"),
        ({"min_value": 5, "top_k": 3}, "Add --rank-by value"),
        ({"rank_by": "value"}, "Give --top-k"),
        ({"min_value": "nan"}, "expected an amount"),
        ({"min_value": "5%"}, "expected an amount"),
    ],
)
def test_a_search_by_value_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        local.mine(table_of(random_lines(0)), **COLUMNS | {"min_count": 1} | options)


def test_the_summary_leads_with_the_most_valuable_sets(cli, tmp_path):
    (sales := tmp_path / "sales.csv").write_text(
        "receipt,sku,amount\n1,gum,1\n2,gum,1\n3,oven,1200.5\n3,gum,1\n"
    )
    asked = ["mine", sales, "--basket", "receipt", "--item", "sku", "--value", "amount", "--min-count", 1]
    shown = cli(*asked, "--top-k", 2, "--rank-by", "value").out
    assert "Minimum value  1,200.50" in shown
    assert shown.splitlines()[-2].split()[:4] == ["gum,", "oven", "1", "1,201.50"]
    summary = json.loads(cli(*asked, "--min-value", -5, "--json").out)
    assert (summary["min_value"], [row["value"] for row in summary["top_itemsets"]]) == (
        -5,
        [1201.5, 1200.5, 3],
    )
