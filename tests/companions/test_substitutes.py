import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from basketry import InputError, LimitError, local
from chance.made_up import LONG, habits, long_table, significant, uneven
from companions.shops import AISLES, KEYS, SKUS, busy_shop, receipts, rows_of, shops, skus_of

DAIRY = Path(__file__).parents[2] / "docs/example/dairy.csv"


def expected_together(strata, a, b):
    """From each stratum's baskets of frequent items and its size, if that is fixed. Also gives the forced."""
    expected = forced = 0
    for baskets, size in strata:
        counts, n = Counter(sku for basket in baskets for sku in basket), len(baskets)
        spreads = [count / n * (1 - count / n) for count in counts.values()]
        total = sum(spreads) + (0 if size is None else max(size - counts.total() / n, 0))
        variance = np.var(list(map(len, baskets))) if size is None else 0
        pairs = total**2 - sum(spread**2 for spread in spreads)
        crowding = min(variance - total, 0) / pairs if pairs > 1e-9 else 0
        factor, least = (
            1 + crowding * (1 - counts[a] / n) * (1 - counts[b] / n),
            max(counts[a] + counts[b] - n, 0),
        )
        expected, forced = expected + max(counts[a] * counts[b] / n * factor, least), forced + least
    return expected, forced


def wanted_rows(sales, min_count, customer=None, within=None, by=None, for_=None):
    """Every pair that is tried, by (store, item, substitute)."""
    rows = {}
    for store in {sale.store for sale in sales} if by else [None]:
        own = [sale for sale in sales if store in (None, sale.store)]
        counts = Counter(sku for sale in own for sku in skus_of(sale))
        frequent = {sku for sku in counts if counts[sku] >= min_count}
        strata, bought = defaultdict(list), defaultdict(set)
        for at, sale in enumerate(own):
            who, basket = sale.customer or ("nobody", at), skus_of(sale) & frequent
            bought[who] |= basket
            strata[((who, len(basket).bit_length()), None) if customer else (0, len(skus_of(sale)))].append(
                basket
            )
        for a in frequent & set(for_ or SKUS):
            for b in frequent - {a}:
                if not within or AISLES.get(a, 1) == AISLES.get(b, 2):
                    expected, forced = expected_together(
                        [(each, key[1]) for key, each in strata.items()], a, b
                    )
                    rows[store, a, b] = {
                        "freq": sum({a, b} <= skus_of(sale) for sale in own),
                        "expected_freq": expected,
                        "item_freq": counts[a],
                        "substitute_freq": counts[b],
                        "forced": forced,
                    } | ({"customers": sum({a, b} <= each for each in bought.values())} if customer else {})
    return rows


def check(result, sales, **options):
    wanted, found = wanted_rows(sales, **options), rows_of(result, "substitutes", "store", "item", "rank")
    listed = {(row.get("store"), row["item"], row["substitute"]): row for row in found}
    assert len(listed) == len(found) == result.manifest["substitutes"]
    assert listed.keys() <= wanted.keys()
    for key, row in wanted.items():
        forced, expected = row.pop("forced"), row["expected_freq"]
        slack = min(expected - options["min_count"], expected - row["freq"])
        assert (key in listed) == (slack > 0) or abs(slack) < 1e-6
        if key in listed:
            trials, mean = min(row["item_freq"], row["substitute_freq"]) - forced, 0.9 * (expected - forced)
            freq = row["freq"] - forced
            tail = special.betainc(trials - freq, freq + 1, 1 - mean / trials) if freq < mean else 1
            row["p_value"] = min(tail * max(len(wanted), 2), 1)
            assert {name: listed[key][name] for name in row} == pytest.approx(row, rel=1e-5)
    for earlier, row in zip([None, *found], found, strict=False):
        assert row["rank"] == 1 or (
            row["rank"] == earlier["rank"] + 1 and row["evidence"] <= earlier["evidence"]
        )
    return found


OPTIONS = st.fixed_dictionaries(
    {"min_count": st.integers(1, 3)},
    optional={"customer": st.just("customer"), "within": st.just("aisle"), "by": st.just("store")},
)


@settings(max_examples=50)
@given(shops, OPTIONS, st.booleans())
def test_every_column_is_as_defined(sales, options, named):
    sales, options = sales * 3, options | ({"for_": ["a", "c"]} if named else {})
    table = receipts(sales)
    parts = pa.Table.from_batches(table.to_batches(len(table) // 3 + 1))
    check(local.substitutes(parts, **KEYS, **options, limit="all", threads=2), sales, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"customer": "customer", "within": "aisle", "by": "store"},
        pytest.param({"within": "aisle"}, marks=pytest.mark.slow),
    ],
)
def test_every_column_is_as_defined_when_the_categories_need_several_tasks(api, options):
    sales = [
        sale._replace(lines=[line for line in sale.lines if line[0] != "b"]) if "a" in skus_of(sale) else sale
        for sale in busy_shop(1500)
    ]
    result = api.substitutes(receipts(sales), **KEYS, **options, min_count=2, limit="all", task_memory="96k")
    assert any(row["p_value"] < 0.05 for row in check(result, sales, min_count=2, **options))


def shuffled(random, marks):
    """Every basket keeps its size and every item its sales, less those that meet in one basket."""
    order, sku = np.nonzero(marks)
    dealt = np.zeros_like(marks)
    dealt[order, random.permutation(sku)] = True
    return dealt


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("customers", [None, 5, 2000])
@pytest.mark.parametrize("sizes", ["uneven", "two or three"])
def test_on_shuffled_sales_every_row_could_be_chance(seed, customers, sizes):
    random = np.random.default_rng(seed)
    if sizes == "uneven":
        marks = shuffled(random, uneven(random, 60_000, 30))
    else:
        order, popularity = np.repeat(np.arange(60_000), random.integers(2, 4, 60_000)), 1 / np.arange(1, 16)
        marks = np.zeros((60_000, 15), bool)
        marks[order, random.choice(15, len(order), p=popularity / popularity.sum())] = True
    table = long_table(marks, customer=random.integers(customers or 1, size=len(marks)))
    found = local.substitutes(table, **LONG, customer=customers and "customer").substitutes
    assert len(found)
    assert not significant(found, "p_value")


def test_items_that_different_customers_buy_avoid_each_other_and_are_no_substitutes(caplog):
    random = np.random.default_rng(3)
    marks, customer = habits(random)
    wants, coin = random.random((2, 2, len(marks))) < [[[0.4]], [[0.5]]]
    marks[:, 0], marks[:, 1] = wants[0] & coin[0], wants[0] & ~coin[0]
    marks[:, 2], marks[:, 3] = wants[1] & (customer % 2 == 0), wants[1] & (customer % 2 == 1)
    table = long_table(marks, customer=customer)
    result = local.substitutes(table, **LONG, customer="customer", max_p_value=0.05)
    assert [
        (row["item"], row["substitute"], row["customers"]) for row in rows_of(result, "substitutes", "item")
    ] == [
        (0, 1, 200),
        (1, 0, 200),
    ]
    assert "different shoppers" not in caplog.text
    result = local.substitutes(table, **LONG, for_=[2], limit=1)
    assert [(row["substitute"], row["p_value"] < 0.05) for row in result.substitutes.to_pylist()] == [
        (3, True)
    ]
    assert "different shoppers" in result.manifest["notes"][-1]


def test_the_command_stores_a_result_that_exports_by_name(cli, tmp_path):
    dairy = [DAIRY, "--basket", "receipt", "--item", "product", "--customer", "customer"]
    flags = ["--within", "aisle", "--label", "upper(product)", "-o", tmp_path / "result"]
    out = cli("substitutes", *dairy, *flags).out
    assert "30 customers bought both LARGE EGGS and MEDIUM EGGS." in out
    assert "could be chance" in out
    assert cli("export", tmp_path / "result", "--to", tmp_path / "rows.xlsx").status == 0
    assert "is of `substitutes`" in cli("rules", tmp_path / "result", "--min-confidence", 0.1).err
    (best,) = json.loads(cli("substitutes", *dairy, "--for", "large*", "--limit", 1, "--json").out)[
        "top_substitutes"
    ]
    assert (best["substitute"], best["freq"]) == ("medium eggs", 0)


def test_with_no_item_in_enough_baskets_the_table_is_empty(api):
    result = api.substitutes(
        receipts(busy_shop(9)), **KEYS, customer="customer", within="aisle", min_count=99
    )
    assert result.outcome.table("substitutes").column_names[:3] == ["item", "substitute", "rank"]
    assert result.manifest["substitutes"] == 0


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"min_customers": 2}, InputError, "needs --customer"),
        ({"within": "shelf"}, InputError, "shelf"),
        ({"for_": "zz"}, InputError, "zz"),
        ({"max_results": 1, "min_count": 1}, LimitError, "more than 1 substitutes"),
        ({"task_memory": "64k", "threads": 1}, LimitError, "smaller categories"),
    ],
)
def test_a_refusal_names_its_cause(options, error, message):
    with pytest.raises(error, match=message):
        local.substitutes(receipts(busy_shop(900)), **KEYS, **options)
