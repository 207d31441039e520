import csv
import datetime
import itertools
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from scipy import special, stats

import basketry
import chance_oracle
import oracle
from basketry import InputError, local
from companions.shops import KEYS, busy_shop, customers, receipts, skus_of

STORES = {
    "north": oracle.random_baskets(1, 90, 5, 3) + [[0, 1]] * 40,
    "south": oracle.random_baskets(1, 70, 5, 3) + [[0, 2]] * 40,
    "kiosk": [[0, 7], [0, 7], [7, 0], [1]],
}


def table_of(stores):
    return pa.Table.from_pylist(
        [{"store": name, "items": basket} for name, each in stores.items() for basket in each]
    )


def newcombe(a, b):
    (low_a, high_a), (low_b, high_b) = (
        stats.binomtest(*each).proportion_ci(method="wilson") for each in (a, b)
    )
    share_a, share_b = a[0] / a[1], b[0] / b[1]
    return (
        share_b - share_a - math.hypot(share_b - low_b, high_a - share_a),
        share_b - share_a + math.hypot(high_b - share_b, share_a - low_a),
    )


def q_values(cases):
    """From each row's (freq, weight) in A and in B, the number of its tests and its baskets to a witness."""

    def tail(own, other, share):
        return special.betainc(own, other + 1, share) if own > (own + other) * share * (1 + 1e-12) else 1

    chances = {
        key: 2 * tests * min(tail(a / d, b / d, x / (x + y)), tail(b / d, a / d, y / (x + y)))
        if (a + b) * x * y and abs(a / (a + b) - x / (x + y)) > 1e-12
        else math.inf
        for key, ((a, x), (b, y), tests, d) in cases.items()
    }
    scaled = [(chance, chance / rank) for rank, chance in enumerate(sorted(chances.values()), 1)]
    return {key: min(1, *(q for chance, q in scaled if chance >= own)) for key, own in chances.items()}


def nearest(a, b, sized, plain):
    """The two freqs, with the weights between both expectations that fit them best."""
    if not all(sized):
        return (a, 0), (b, 0)
    share = sorted([a / max(a + b, 1), sized[0] / sum(sized), plain[0] / sum(plain)])[1]
    return (a, share), (b, 1 - share)


def expected_rows(shares, tests, expected=None):
    """From each row's (freq, base) in A and in B, its numbers in the order of the columns."""
    chances = q_values({key: (a, b, tests(key), 1) for key, (a, b) in shares.items()})
    rows = {
        key: [*a, a[0] / a[1], *b, b[0] / b[1], b[0] / b[1] - a[0] / a[1], *newcombe(a, b), chances[key]]
        for key, (a, b) in shares.items()
    }
    if expected:
        both = {key: expected(key) for key in rows}
        sides = {key: nearest(a[0], b[0], *both[key]) for key, (a, b) in shares.items()}
        for key, chance in q_values({key: (*sides[key], tests(key), 1) for key in rows}).items():
            lifts = zip(shares[key], both[key][0], strict=True)
            rows[key] += [*(side[0] / each if each else None for side, each in lifts), chance]
    return {key: pytest.approx(row) for key, row in rows.items()}


def expected_in(*groups):
    """Gives the expected freq of a rule, or of a pair, in each group of stores, with sizes and without."""

    def expected(key):
        sides = key if len(key) == 2 else [[item] for item in key[0]]
        if len(sides) != 2:
            return [0, 0], [0, 0]
        return [
            [
                sum(chance_oracle.expected_freq(STORES[name], *sides, sizes(STORES[name])) for name in names)
                for names in groups
            ]
            for sizes in (lambda _: None, lambda baskets: [1] * len(baskets))
        ]

    return expected


def numbers_of(table, sides):
    rows = (list(row.values()) for row in oracle.rows_of(table))
    return oracle.unique((tuple(map(tuple, row[:sides])), row[sides:]) for row in rows)


def test_rules_that_pass_in_either_segment_are_tested_as_scipy_tests_them(api, tmp_path):
    result = api.mine(table_of(STORES), by="store", min_count=3, min_confidence=0.3)
    result.save(tmp_path / "result")
    for source, b, others in ((result, "south", ["south"]), (tmp_path / "result", None, ["south", "kiosk"])):
        groups = [
            oracle.all_counts(basket for name in names for basket in STORES[name])
            for names in (["north"], others)
        ]
        passing = (
            oracle.rules(STORES[name], oracle.frequent(STORES[name], 3), 0.3) for name in ["north", *others]
        )
        shares = {
            (left, right): [(counts[tuple(sorted(left + right))], counts[left]) for counts in groups]
            for left, right in itertools.chain(*passing)
            if all(counts[left] for counts in groups)
        }
        rows = (local if api.engine.name == "embedded" else basketry).compare(source, "north", b)
        items = result.manifest["frequent_items"]
        assert numbers_of(rows, 2) == expected_rows(
            shares,
            lambda key, items=items: chance_oracle.rule_tests(items, len(key[0]) + 1),
            expected_in(["north"], others),
        )
        chances = [row["q_value"] for row in oracle.rows_of(rows)]
        assert chances == sorted(chances)
        assert chances[0] < 0.05


def test_without_rules_the_support_of_itemsets_is_compared():
    rows = local.compare(local.mine(table_of(STORES), by="store", min_count=3), "kiosk")
    groups = STORES["kiosk"], STORES["north"] + STORES["south"]
    shares = {
        (itemset,): [(oracle.all_counts(baskets)[itemset], len(baskets)) for baskets in groups]
        for each in STORES.values()
        for itemset in oracle.frequent(each, 3)
    }
    assert rows.column_names[:4] == ["items", "freq_a", "baskets_a", "support_a"]
    items = sum(len(key[0]) == 1 for key in shares)
    assert numbers_of(rows, 1) == expected_rows(
        shares,
        lambda key: math.comb(items, len(key[0])) * 2 ** len(key[0]),
        expected_in(["kiosk"], ["north", "south"]),
    )


@pytest.mark.parametrize("kind", ["all", "maximal"])
def test_the_items_are_compared_whichever_itemsets_were_kept(kind):
    result = local.mine(table_of(STORES), by="store", min_count=3, kind=kind)
    rows = local.compare(result, "north", "south", table="items").to_pylist()
    counts = [oracle.all_counts(STORES[name]) for name in ("north", "south")]
    shares = {item: [(counts[0][item,], 148), (counts[1][item,], 124)] for item in range(5)}
    assert {row.pop("item"): list(row.values()) for row in rows} == expected_rows(shares, lambda _: 6)
    with pytest.raises(InputError, match="choose from items, itemsets"):
        local.compare(result, "north", table="rules")


@pytest.mark.parametrize("command", ["mine", "companions"])
def test_each_side_has_its_customers_and_a_repeat_buyer_counts_once(command, api):
    sales = [sale._replace(store="N") if {"a", "g"} <= skus_of(sale) else sale for sale in busy_shop(1500)]
    sales = [sale._replace(customer=None) if at % 5 else sale for at, sale in enumerate(sales)]
    options = {"max_length": 2, "min_confidence": 0.2} if command == "mine" else {"limit": 2}
    result = getattr(api, command)(
        receipts(sales), **KEYS, by="store", customer="customer", min_count=9, **options
    )
    for table in (None, "items"):
        rows = oracle.rows_of(
            (local if api.engine.name == "embedded" else basketry).compare(result, "N", "S", table=table)
        )
        cases, base = {}, "baskets" if table else "antecedent_freq" if command == "mine" else "item_freq"
        for at, row in enumerate(rows):
            items = {
                sku for side in ("item", "companion", "antecedent", "consequent") for sku in row.get(side, "")
            }
            own = [
                [sale for sale in sales if sale.store == store and items <= skus_of(sale)] for store in "NS"
            ]
            assert [row["freq_a"], row["freq_b"]] == list(map(len, own))
            assert [row["customers_a"], row["customers_b"]] == list(map(customers, own))
            squares = sum(
                len(each) * chance_oracle.repeats([()] * len(each), [s.customer for s in each], ())
                for each in own
            )
            sides = ((row[f"freq_{side}"], row[f"{base}_{side}"]) for side in "ab")
            cases[at] = *sides, 12 if table else chance_oracle.rule_tests(12, 2), squares / sum(map(len, own))
        assert [row["q_value"] for row in rows] == pytest.approx(list(q_values(cases).values()))
        assert rows[0]["q_value"] < 0.05


def test_companions_that_are_categories_are_compared_too(cli, tmp_path):
    sales = [sale._replace(store="N") if {"a", "g"} <= skus_of(sale) else sale for sale in busy_shop(3000)]
    local.companions(receipts(sales), **KEYS, by="store", companion_level="aisle").save(tmp_path / "result")
    rows = {
        (row["item"], row["companion"]): row for row in local.compare(tmp_path / "result", "N").to_pylist()
    }
    together = sum(
        sale.store == "S" and "g" in skus_of(sale) and bool({"a", "b"} & skus_of(sale)) for sale in sales
    )
    assert rows["g", "x"]["freq_b"] == together
    assert cli("compare", tmp_path / "result", "N", "--to", tmp_path / "rows.xlsx").status == 0


def test_a_result_of_format_1_is_compared_as_if_its_baskets_were_all_alike():
    path = Path(__file__).parents[1] / "fixtures/format-1/segments"
    first = local.load(path).manifest["segments"][0]["segment"]
    rules = {
        str(row["antecedent"] + row["consequent"]): row
        for row in local.load(path).rules().to_pylist()
        if first in row.values()
    }
    rows = local.compare(path, first).to_pylist()
    assert [row["adjusted_lift_a"] for row in rows] == pytest.approx(
        [rules[str(row["antecedent"] + row["consequent"])]["lift"] for row in rows]
    )
    assert len(local.compare(path, first, table="items")) == 6


def test_between_random_halves_nothing_differs_in_nine_splits_of_ten():
    baskets, quiet = oracle.random_baskets(1, 500, 12, 5), 0
    for seed in range(10):
        halves = np.random.default_rng(seed).permutation(len(baskets)) % 2
        table = pa.table({"half": halves, "items": baskets})
        rows = local.compare(local.mine(table, by="half", min_count=5, min_confidence=0.3), 0, 1)
        assert len(rows) > 100
        quiet += rows["q_value"][0].as_py() > 0.05
    assert quiet >= 9


@pytest.mark.parametrize(
    ("values", "typed"),
    [
        (["007", "7"], "007"),
        (["North", "south"], "north"),
        ([1.0, 2.5], "1"),
        ([True, False], "true"),
        ([None, "x"], "null"),
        ([datetime.date(2024, 1, 2), datetime.date(2024, 1, 3)], "2024-01-02"),
        (
            [datetime.datetime(2024, 1, 2, hour, tzinfo=datetime.timezone.utc) for hour in (3, 4)],
            "2024-01-02 03:00Z",
        ),
    ],
)
def test_a_segment_of_any_type_is_named_as_it_is_typed(values, typed, tmp_path):
    result = local.mine(pa.table({"when": values + values[1:], "items": [["a"]] * 3}), by="when", min_count=1)
    result.save(tmp_path / "result")
    for source, name in itertools.product([result, tmp_path / "result"], [typed, values[0]]):
        (row,) = local.compare(source, name).to_pylist()
        assert (row["freq_a"], row["baskets_a"], row["freq_b"], row["baskets_b"]) == (1, 1, 2, 2)


def test_a_result_with_nothing_frequent_compares_as_an_empty_table():
    rows = local.compare(local.mine(table_of(STORES), by="store", min_count=999, min_confidence=0.5), "north")
    assert (len(rows), rows.column_names[-1]) == (0, "link_q_value")


@pytest.mark.parametrize(
    ("by", "stores", "names", "message"),
    [
        (None, STORES, ["north"], "Mine it with --by"),
        ("store", STORES, ["west"], "no segment west in store. The segments are: kiosk, north, south"),
        ("store", STORES, ["north", "north"], "Both segments are north"),
        ("store", {"north": [[1]]}, ["north"], "only one segment"),
    ],
)
def test_what_cannot_be_compared_is_refused(by, stores, names, message):
    with pytest.raises(InputError, match=message):
        local.compare(local.mine(table_of(stores), by=by, min_count=3), *names)


@pytest.fixture
def stored(tmp_path):
    catalog = pa.table({"item": [0, 1, 2], "name": ["gin", "tonic", "limes"]})
    options = {"by": "store", "min_count": 3, "min_confidence": 0.3, "catalog": catalog, "label": "name"}
    local.mine(table_of({name: each * 9 for name, each in STORES.items()}), **options).save(
        tmp_path / "result"
    )
    return tmp_path / "result"


def test_the_command_prints_the_clearest_by_name_and_writes_every_row(stored, cli, tmp_path):
    rows = local.compare(stored, "north", "south")
    differing = sum(q <= 0.05 for q in rows["q_value"].to_pylist())
    status, out, _ = cli("compare", stored, "north", "south", "--to", tmp_path / "rows.csv")
    assert status == 0
    assert f"Differing           {differing} rules in confidence" in out
    assert "every basket was taken as another shopper" in out
    assert out.index("Items that moved\n") < out.index("Links that changed\n")
    assert "gin" in out
    written = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert [float(row["q_value"]) for row in written] == pytest.approx(rows["q_value"].to_pylist())
    assert cli("compare", stored, "north", "--to", tmp_path / "rows.csv").status == 2
    summary = json.loads(
        cli("compare", stored, "north", "south", "--json", "--to", tmp_path / "rows.xlsx").out
    )
    assert (summary["compared"], summary["differing"]) == (len(rows), differing)
    assert summary["clearest"] == rows[:differing].to_pylist()[:10]


def test_the_command_loads_neither_numba_nor_spark(stored):
    code = "import sys, basketry.cli as c; c.run(sys.argv[1:]); print({'numba', 'pyspark'} & {*sys.modules})"
    command = [sys.executable, "-c", code, "compare", os.fspath(stored), "north"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.endswith("set()\n")
