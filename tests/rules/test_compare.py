import csv
import datetime
import itertools
import json
import math
import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import basketry
import oracle
from basketry import InputError, local
from basketry.core.rules.differences import q_values
from basketry.core.rules.fisher import two_sided_p_values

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


def expected_rows(shares):
    """From each row's (freq, base) in A and in B, its numbers in the order of the columns."""
    tests = [
        stats.fisher_exact([[a[0], a[1] - a[0]], [b[0], b[1] - b[0]]]).pvalue for a, b in shares.values()
    ]
    return {
        key: pytest.approx([*a, a[0] / a[1], *b, b[0] / b[1], b[0] / b[1] - a[0] / a[1], *newcombe(a, b), q])
        for (key, (a, b)), q in zip(shares.items(), stats.false_discovery_control(tests), strict=True)
    }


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
        assert numbers_of(rows, 2) == expected_rows(shares)
        chances = [row["q_value"] for row in oracle.rows_of(rows)]
        assert chances == sorted(chances)
        assert chances[0] < 1e-6


def test_without_rules_the_support_of_itemsets_is_compared():
    rows = local.compare(local.mine(table_of(STORES), by="store", min_count=3), "kiosk")
    groups = STORES["kiosk"], STORES["north"] + STORES["south"]
    shares = {
        (itemset,): [(oracle.all_counts(baskets)[itemset], len(baskets)) for baskets in groups]
        for each in STORES.values()
        for itemset in oracle.frequent(each, 3)
    }
    assert rows.column_names[:4] == ["items", "freq_a", "baskets_a", "support_a"]
    assert numbers_of(rows, 1) == expected_rows(shares)


def test_the_two_sided_test_agrees_with_scipy_on_every_small_table_and_on_large_ones():
    random = np.random.default_rng(0)
    mirrored = [[n, m, m, n] for n, m in random.integers(50_000, 50_400, (10, 2))]
    tables = np.vstack(
        [list(itertools.product(range(5), repeat=4)), mirrored, random.integers(0, 400, (100, 4))]
    )
    both, left_only, right_only, _ = tables.T
    assert two_sided_p_values(both, both + left_only, both + right_only, tables.sum(axis=1)) == pytest.approx(
        [stats.fisher_exact(cells.reshape(2, 2)).pvalue for cells in tables], rel=1e-7, abs=1e-290
    )


@given(st.lists(st.floats(0, 1) | st.just(0.01), min_size=1))
def test_the_correction_agrees_with_scipy(p_values):
    assert q_values(np.array(p_values)) == pytest.approx(stats.false_discovery_control(p_values))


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
    assert (len(rows), rows.column_names[-1]) == (0, "q_value")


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
    local.mine(table_of(STORES), **options).save(tmp_path / "result")
    return tmp_path / "result"


def test_the_command_prints_the_clearest_by_name_and_writes_every_row(stored, cli, tmp_path):
    rows = local.compare(stored, "north", "south")
    differing = sum(q <= 0.05 for q in rows["q_value"].to_pylist())
    status, out, _ = cli("compare", stored, "north", "south", "--to", tmp_path / "rows.csv")
    assert status == 0
    assert f"Differing   {differing}, at" in out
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
