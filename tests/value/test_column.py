import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
from basketry import InputError, LimitError, local
from basketry.options import KINDS
from value.tills import COLUMNS, Line, baskets_of, random_lines, table_of, values_of, worth


def check(result, lines):
    """Every row has the value of its items in its segment, to the last bit."""
    cents = {store: worth([line for line in lines if line.store == store]) for store in "ns"}
    cents[None] = worth(lines)
    rows = oracle.rows_of(result.itemsets) + oracle.rows_of(result.rules())
    assert rows
    for row in rows:
        items = sorted(item for side in ("items", "antecedent", "consequent") for item in row.get(side, []))
        assert row["value"] == cents[row.get("store")][tuple(items)] / 100


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.sampled_from(KINDS),
    st.sampled_from([None, "store"]),
    st.sampled_from(["auto", "son", "apriori", "pcy", "toivonen"]),
    st.sampled_from([None, "256k"]),
)
def test_a_value_is_what_was_paid_for_the_items_in_the_baskets_with_all(seed, kind, by, algorithm, memory):
    lines = random_lines(seed)
    asked = {"kind": kind, "by": by, "algorithm": algorithm, "task_memory": memory, "threads": 2}
    check(local.mine(table_of(lines), **COLUMNS, **asked, min_count=2, min_confidence=0.3), lines)


def test_both_engines_sum_the_values_in_segments(api):
    lines, asked = random_lines(1), {"min_count": 2, "min_confidence": 0.3, "algorithm": "projection"}
    check(api.mine(table_of(lines), **COLUMNS, **asked, by="store"), lines)


def test_thousands_of_baskets_with_one_item_take_several_tiles():
    lines = random_lines(2, baskets=5000, items=120, longest=4)
    lines += [Line(receipt, sku, receipt) for receipt in range(6000) for sku in (-1, -2)]
    cents, counts = worth(lines), oracle.frequent(baskets_of(lines), 3)
    found = values_of(local.mine(table_of(lines), **COLUMNS, min_count=3).itemsets)
    assert found == {itemset: (freq, cents[itemset] / 100) for itemset, freq in counts.items()}


def test_rules_of_a_stored_result_have_values(tmp_path):
    lines = random_lines(3)
    local.mine(table_of(lines), **COLUMNS, min_count=2).save(tmp_path / "result")
    cents, rules = worth(lines), local.load(tmp_path / "result").rules(min_confidence=0.2).to_pylist()
    assert rules
    for rule in rules:
        assert rule["value"] == cents[tuple(sorted(rule["antecedent"] + rule["consequent"]))] / 100


def total(amounts, **options):
    table = pa.table({"receipt": range(len(amounts)), "sku": ["a"] * len(amounts), "amount": amounts})
    (row,) = local.mine(table, **COLUMNS | options, min_count=1).itemsets.to_pylist()
    return row["value"]


@pytest.mark.parametrize(
    ("amounts", "expected"),
    [
        ([0.1] * 30, 3),
        ([3 * 0.1, 0.001, 0.000001], 0.301001),
        ([1 / 3] * 3, 0.999999),
        ([2e16, 0.01, -2e16], 0.01),
        ([12_345_678_901.23, 0.000001, -12_345_678_901.0], 0.230001),
        ([None, 2.5], 2.5),
        ([0.0, 0.0], 0),
    ],
)
@pytest.mark.parametrize("memory", [None, "1k"])
def test_money_adds_up_exactly_however_it_is_cut_into_blocks(amounts, expected, memory):
    assert total(amounts, task_memory=memory) == total(amounts[::-1], task_memory=memory) == expected


@pytest.mark.parametrize("amounts", [[1e300], [5e16, 0.01], [4e18, 4e18]])
def test_more_money_than_adds_up_exactly_is_refused(amounts):
    with pytest.raises(LimitError, match="adds up exactly"):
        total(amounts)


@pytest.mark.parametrize("amount", [float("nan"), float("inf"), -float("inf")])
def test_an_amount_that_is_not_finite_is_refused_with_its_row(amount):
    with pytest.raises(InputError, match=f"is {amount} in the row where sku is a and receipt is 1"):
        total([1.0, amount])


@pytest.mark.parametrize("cell", ["free", "NaN", "inf", "-Infinity", "1e999"])
def test_text_that_is_no_amount_is_refused_with_its_row(tmp_path, cell):
    (path := tmp_path / "sales.csv").write_text(f"receipt,sku,amount\n7,a,1.5\n7,b,\n8,b,{cell}\n8,a,2\n")
    with pytest.raises(InputError, match="in the row where sku is b and receipt is 8"):
        local.mine(path, **COLUMNS, min_count=1)
    kept = local.mine(path, **COLUMNS, min_count=1, where="receipt = 7")
    assert values_of(kept.itemsets) == {("a",): (1, 1.5), ("b",): (1, 0), ("a", "b"): (1, 1.5)}


def test_an_empty_cell_of_pandas_adds_nothing():
    sales = pd.DataFrame({"receipt": [1, 2], "sku": ["a", "a"], "amount": [None, 2.5]})
    assert values_of(local.mine(sales, **COLUMNS, min_count=1).itemsets) == {("a",): (2, 2.5)}
