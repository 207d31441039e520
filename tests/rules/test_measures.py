from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import association_rules, fpgrowth
from scipy import stats

import oracle
from basketry import local
from basketry.core.rules import measures

SHARED = [
    "support",
    "confidence",
    "lift",
    "leverage",
    "conviction",
    "certainty",
    "jaccard",
    "kulczynski",
    "zhangs_metric",
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_shared_measure_has_the_value_that_mlxtend_gives():
    # 64 baskets keep mlxtend's floats exact. An item in every basket makes the edge cases.
    baskets = [[*basket, 9] for basket in oracle.random_baskets(2, 54, 7, 5)]
    marks = pd.DataFrame([{str(item): item in basket for item in range(10)} for basket in baskets])
    theirs = association_rules(
        fpgrowth(marks, 2.5 / len(baskets), use_colnames=True), len(baskets), min_threshold=0
    )
    ours = local.mine(marks, min_count=3).rules(max_consequent="all").to_pylist()
    expected = {
        (r["antecedents"], r["consequents"]): [r[name] for name in SHARED] for r in theirs.to_dict("records")
    }
    assert len(ours) == len(expected) > 500
    for row in ours:
        key = frozenset(row["antecedent"]), frozenset(row["consequent"])
        assert [row[name] for name in SHARED] == pytest.approx(expected[key], abs=1e-12)


def g_statistic(freq, left, right, baskets):
    cells = [[freq, left - freq], [right - freq, baskets - left - right + freq]]
    if not (0 < left < baskets and 0 < right < baskets):
        return 0
    g = stats.chi2_contingency(cells, correction=False, lambda_="log-likelihood").statistic
    return g if freq * baskets >= left * right else -g


def test_g_score_is_the_signed_g_statistic_of_scipy(api):
    baskets = [[*basket, 9] for basket in oracle.random_baskets(2, 40, 5, 4)] + [[6, 7, 9]]
    rows = oracle.rows_of(api.mine(baskets, min_count=1, max_length=3).rules())
    expected = [
        g_statistic(r["freq"], r["antecedent_freq"], r["consequent_freq"], len(baskets)) for r in rows
    ]
    assert [row["g_score"] for row in rows] == pytest.approx(expected, abs=1e-9)
    assert min(expected) < 0 < max(expected)


@given(st.lists(st.integers(0, 3) | st.integers(0, 10**9), min_size=4, max_size=4).filter(any))
def test_rules_that_were_stored_without_g_score_get_it_from_their_own_row(cells):
    both, left_only, right_only, _ = cells
    counts = measures.Counts(
        *(np.array([n]) for n in (both, both + left_only, both + right_only, sum(cells)))
    )
    rules = pa.RecordBatch.from_pydict(measures.measure_columns(counts))
    completed = measures.with_g_score(rules.select(rules.schema.names[:-1]))
    assert completed.schema == rules.schema
    assert completed["g_score"] == rules["g_score"]


def test_thresholds_stay_exact_among_billions_of_baskets():
    n = 6 * 10**9
    counts = measures.Counts(
        *(np.array(c) for c in ([n // 3, n // 3 - 1], [n // 2] * 2, [n // 2] * 2, [n] * 2))
    )
    assert measures.at_least(measures.lift, counts, Fraction(4, 3)).tolist() == [True, False]
    assert measures.at_least(measures.confidence, counts, Fraction(2, 3)).tolist() == [True, False]
