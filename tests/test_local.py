import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import oracle
from basketry import InputError, LimitError, local
from basketry.options import KINDS

BASKETS = [["a", "b"], ["a"], ["b", "c", "a"], []]
MARKS = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1], [0, 0, 0]])
ONE_HOT = pd.DataFrame(MARKS, columns=list("abc"))


@given(
    oracle.small_baskets(), st.sampled_from(KINDS), st.integers(1, 4), st.integers(1, 3), st.integers(3, 8)
)
def test_every_kind_and_its_rules_agree_with_brute_force(baskets, kind, min_count, least, most):
    result = local.mine(baskets, min_count=min_count, kind=kind, min_length=least, max_length=most, threads=3)
    expected = oracle.frequent(baskets, min_count, kind, least, most)
    assert oracle.itemsets_of(result.itemsets) == expected
    rules = result.rules(min_confidence=0.4, max_consequent="all")
    assert oracle.rules_of(rules) == oracle.rules(baskets, expected, 0.4, "all")


@given(
    oracle.small_baskets(),
    st.sampled_from(["all", "closed", "generators"]),
    st.integers(1, 60),
    st.booleans(),
)
def test_top_k_is_the_highest_count_that_gives_k_rows(baskets, kind, k, with_rules):
    counted = sorted(oracle.frequent(baskets, 1, kind, 1 + with_rules).values(), reverse=True)
    min_count = counted[k - 1] if len(counted) >= k else 1
    result = local.mine(baskets, top_k=k, kind=kind, **({"min_confidence": 0} if with_rules else {}))
    assert result.min_count == min_count
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(baskets, min_count, kind)


def test_top_k_steps_back_from_thresholds_that_explode():
    result = local.mine([list(range(60))] * 2 + [[0, 1, 2, 3, 4, 5]] * 9, top_k=62)
    assert (result.min_count, len(result.itemsets)) == (11, 63)


@given(
    oracle.small_baskets(6),
    st.fractions(0, 2, max_denominator=6),
    st.fractions(0, 1, max_denominator=12),
    st.sets(st.integers(0, 5), max_size=2),
    st.sets(st.integers(0, 5), max_size=4),
    st.sampled_from([1, 2, "all"]),
    st.booleans(),
)
def test_rule_filters_agree_with_their_definitions(baskets, lift, interest, left, right, most, drop):
    total = len(baskets)
    passing = {
        (a, c): (freq, base, other)
        for (a, c), (freq, base, other) in oracle.rules(baskets, oracle.frequent(baskets, 1), 0, most).items()
        if Fraction(freq * total, base * other) >= lift
        and abs(Fraction(freq, base) - Fraction(other, total)) >= interest / 3
        and (not left or left & set(a))
        and (not right or right >= set(c))
    }
    confidence = {rule: Fraction(freq, base) for rule, (freq, base, _) in passing.items()}
    expected = {
        (a, c): counts
        for (a, c), counts in passing.items()
        if not drop or all(confidence.get((s, c), -1) < confidence[a, c] for s in oracle.subsets(a) if s != a)
    }
    asked = {"min_lift": lift, "min_interest": interest / 3, "antecedent": left, "consequent": right}
    rules = local.mine(baskets, min_count=1).rules(**asked, max_consequent=most, drop_redundant=drop)
    assert oracle.rules_of(rules) == expected


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (map(frozenset, BASKETS), {}),
        ([np.array(basket, str) for basket in BASKETS], {}),
        ([[*basket, float("nan"), ""] for basket in BASKETS], {}),
        (pd.Series(BASKETS), {}),
        (pd.DataFrame({"id": range(4), "bought": BASKETS}), {}),
        (pl.DataFrame({"bought": BASKETS}), {}),
        (pl.Series(BASKETS).cast(pl.List(pl.Categorical)), {}),
        (pa.chunked_array([BASKETS[:1], [None], BASKETS[1:]]), {}),
        (pa.table({"x": BASKETS, "y": [[1]] * 4}), {"items": " X"}),
        (ONE_HOT > 0, {}),
        ((ONE_HOT > 0).astype(pd.SparseDtype(bool)), {}),
        (ONE_HOT.assign(id=range(4)), {"layout": "one-hot", "basket": "id"}),
        (ONE_HOT.map({0: "No", 1: "Yes"}.get), {"layout": "one-hot"}),
        (MARKS > 0, {"columns": list("abc")}),
        (sparse.csc_matrix(MARKS), {"columns": list("abc")}),
        (
            sparse.csr_array(([1, 1, 0, 1, 1, 1, 1], [0, 1, 2, 0, 0, 1, 2], [0, 3, 4, 7, 7])),
            {"columns": list("abc")},
        ),
    ],
)
def test_every_container_gives_the_same_itemsets(data, options):
    result = local.mine(data, min_count=1, **options)
    assert (result.baskets, oracle.itemsets_of(result.itemsets)) == (4, oracle.frequent(BASKETS, 1))


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_long_rows_and_delimited_cells_are_baskets_too(table):
    rows = {"day": [1, 1, 1, 2, 2, 2, None, 3], "till": [*"xxyxxxx", "x"], "sku": [*"ababcaz", None]}
    long = local.mine(table(rows), basket=["day", "till"], item="sku", min_count=1)
    cells = local.mine(
        table({"all": ["a; b", "a", "b;c;a", " ", None]}), items="all", separator=";", min_count=1
    )
    for result in (long, cells):
        assert (result.baskets, oracle.itemsets_of(result.itemsets)) == (3, oracle.frequent(BASKETS, 1))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (["ab", "abc"], "list of items"),
        ([["a"], "bc"], "list of items"),
        (pd.Series(["a,b"]), "list of items"),
        ("baskets.csv", "no such file"),
        ([["a", 1]], "one type"),
        ([], "no baskets"),
        (pd.DataFrame({"order": [1], "sku": ["a"]}), "order, sku"),
    ],
)
def test_what_is_not_baskets_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        local.mine(data, min_count=1)


def test_many_blocks_on_several_threads_agree_with_brute_force():
    baskets = oracle.random_baskets(3, 400, 200, 5) * 100
    expected = {items: 100 * freq for items, freq in oracle.frequent(baskets[:480], 2).items()}
    assert oracle.itemsets_of(local.mine(baskets, min_count=200, threads=4).itemsets) == expected


def test_items_are_folded_and_excluded_while_their_baskets_still_count():
    result = local.mine([["Tea", "tea", "bag"], ["BAG"]], min_count=1, fold_case=True, exclude="Bag")
    assert result.itemsets.to_pylist() == [{"items": ["tea"], "freq": 1, "support": 0.5}]


def test_a_basket_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="100,001 items"):
        local.mine([range(100_001)], min_count=1)


def test_the_interpreted_kernels_give_the_same_answers_without_importing_spark():
    program = """
import sys, oracle
from basketry import local
from basketry.core import jit
from basketry.options import KINDS
baskets = [basket + [90] * (at % 9 > 0) for at, basket in enumerate(oracle.random_baskets(5, 80, 90, 4))]
for kind in KINDS:
    result, expected = local.mine(baskets, min_count=1, kind=kind), oracle.frequent(baskets, 1, kind)
    assert oracle.itemsets_of(result.itemsets) == expected
    assert oracle.rules_of(result.rules(max_consequent=2)) == oracle.rules(baskets, expected, 0, 2)
print(jit.COMPILED, "pyspark" in sys.modules)
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    ran = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", program],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert ran.stdout == "False False\n", ran.stderr


@pytest.mark.parametrize("other", [1.5, np.float32(1.5), 2**62, None])
def test_an_item_after_an_integer_is_never_rounded(other):
    found = local.mine([[1], [other]], min_count=1).itemsets["items"].to_pylist()
    assert sorted(found) == sorted([item] for item in (1, other) if item)
