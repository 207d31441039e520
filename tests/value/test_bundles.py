import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chance_oracle
from basketry import InputError, LimitError, local
from chance.made_up import LONG, habits, long_table, significant, uneven
from companions.shops import KEYS, busy_shop, customers, receipts, rows_of, shops, skus_of

EXAMPLE = Path(__file__).parents[2] / "docs/example"


def wanted_rows(sales, min_count, by=None, customer=None, min_length=3, max_length=4):
    stores = (
        {sale.store: [s for s in sales if s.store == sale.store] for sale in sales} if by else {None: sales}
    )

    def holding(own, items):
        return [sale for sale in own if set(items) <= skus_of(sale)]

    frequent = sorted(
        {sku for own in stores.values() for sku in "abcdefghijkl" if len(holding(own, sku)) >= min_count}
    )
    rows = {}
    for store, own in stores.items():
        baskets = list(map(skus_of, own))
        for items in (each for n in range(min_length, max_length + 1) for each in combinations(frequent, n)):
            if (freq := len(held := holding(own, items))) < min_count:
                continue
            rights = [
                right
                for n in range(1, min(max_length // 2, len(items) - 1) + 1)
                for right in combinations(items, n)
            ]
            expected = {
                right: chance_oracle.expected_freq(baskets, set(items) - set(right), right)
                for right in rights
            }
            tests = chance_oracle.rule_tests(len(frequent), len(items), max_length // 2) * len(stores)
            repeats = (
                chance_oracle.repeats([()] * freq, [sale.customer for sale in held], ()) if customer else 1
            )
            best = max(expected[(sku,)] for sku in items)
            value = sum(money or 0 for sale in held for sku, money in sale.lines if sku in items)
            if freq > best * (1 + 1e-9):
                rows[store, items] = {
                    "freq": freq,
                    "expected_freq": best,
                    "value": value,
                    "excess_value": value * (1 - best / freq),
                    "p_value": max(
                        chance_oracle.p_value(
                            freq, len(holding(own, set(items) - set(right))), each, tests, repeats
                        )
                        for right, each in expected.items()
                    ),
                } | ({"customers": customers(held)} if customer else {})
    return rows


def check(result, sales, **options):
    wanted, found = wanted_rows(sales, **options), rows_of(result, "bundles")
    assert sorted((row.get("store"), tuple(row["items"])) for row in found) == sorted(wanted)
    assert result.manifest["bundles"] == len(wanted)
    for row in found:
        figures = wanted[row.get("store"), tuple(row["items"])]
        assert {name: row[name] for name in figures} == pytest.approx(figures, abs=1e-9)
    return found


OPTIONS = st.fixed_dictionaries(
    {"min_count": st.integers(2, 3)},
    optional={
        "customer": st.just("customer"),
        "by": st.just("store"),
        "min_length": st.integers(2, 3),
        "max_length": st.integers(3, 5),
    },
)


@settings(max_examples=25)
@given(shops, OPTIONS)
def test_every_column_is_as_defined(sales, options):
    table = receipts(sales)
    parts = pa.Table.from_batches(table.to_batches(len(table) // 3 + 1))
    check(local.bundles(parts, **KEYS, value="money", **options, threads=2), sales, **options)


def test_every_column_is_as_defined_on_each_engine_with_losses(api):
    planted = [("d", 2.5), ("e", -7.25), ("l", 0.5)]
    sales = [
        sale._replace(lines=planted, customer=None) if at % 4 == 0 else sale
        for at, sale in enumerate(busy_shop(400))
    ]
    sales += [sale._replace(lines=[line, ("b", 1.0), ("c", 1.0)]) for sale in sales[:40] for line in planted]
    options = {"min_count": 20, "customer": "customer", "by": "store"}
    found = check(api.bundles(receipts(sales), **KEYS, value="money", **options), sales, **options)
    assert any(row["excess_value"] < 0 for row in found)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_among_unrelated_items_every_bundle_could_be_chance(seed):
    random = np.random.default_rng(seed)
    marks, customer = habits(random)
    for result in (
        local.bundles(uneven(random), min_count=10),
        local.bundles(long_table(marks, customer=customer), **LONG, customer="customer", min_count=10),
    ):
        assert len(result.bundles)
        assert not significant(result.bundles, "p_value")


@pytest.mark.parametrize("seed", [1, 2])
def test_a_planted_set_is_found_but_not_a_pair_with_a_best_seller_or_with_another_pair(seed):
    random = np.random.default_rng(seed)
    marks = uneven(random, 20_000)
    marks[:, 9] = random.random(len(marks)) < 0.5
    for items, share in (([0, 1, 2], 0.03), ([3, 4], 0.15), ([5, 6], 0.15)):
        marks[np.ix_(random.random(len(marks)) < share, items)] = True
    result = local.bundles(marks, max_p_value=0.05)
    assert result.bundles["items"].to_pylist() == [[0, 1, 2]]
    assert result.manifest["request"] == {"max_p_value": 0.05}


def test_the_command_leads_with_the_most_extra_money_by_name(cli, tmp_path):
    flags = [EXAMPLE / "receipts.csv", "--basket", "receipt", "--item", "sku", "--value", "quantity * price"]
    flags += ["--catalog", EXAMPLE / "products.csv"]
    out = cli("bundles", *flags, "--label", "name", "-o", tmp_path / "result").out
    assert "limes + gin + tonic water sold together in 89 baskets" in out
    assert cli("export", tmp_path / "result", "--to", tmp_path / "rows.xlsx").status == 0
    assert cli("export", tmp_path / "result", "--to", tmp_path / "rows.jsonl").status == 0
    values = [json.loads(line)["excess_value"] for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert values == sorted(values, reverse=True)
    assert "is of `bundles`" in cli("rules", tmp_path / "result", "--min-confidence", 0.1).err
    best = json.loads(cli("bundles", *flags, "--level", "aisle", "--json").out)["top_bundles"][0]
    assert "Alcohol" in best["items"] or "Jars" in best["items"]


def test_with_nothing_frequent_the_table_is_empty(api):
    result = api.bundles(receipts(busy_shop(9)), **KEYS, value="money")
    assert {"items", "freq", "expected_freq", "value", "excess_value", "p_value"} <= {
        *result.outcome.schema("bundles").names
    }
    assert len(result.outcome.top("bundles")) == 0


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"min_length": 1}, InputError, "--min-length"),
        ({"max_length": 2}, InputError, "above --max-length"),
        ({"min_results": 999}, LimitError, "bundles, fewer than"),
    ],
)
def test_a_refusal_names_its_cause(options, error, message):
    with pytest.raises(error, match=message):
        local.bundles(receipts(busy_shop(200)), **KEYS, **options)
