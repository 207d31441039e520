from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import association_rules, fpgrowth
from scipy import stats

import oracle
from basketry import local
from basketry.core.rules import measures
from basketry.core.rules.fisher import p_values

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


@given(st.lists(st.integers(0, 30) | st.integers(0, 100_000), min_size=4, max_size=4))
def test_the_fisher_test_agrees_with_scipy(cells):
    both, left_only, right_only, neither = cells
    counts = (np.array([n]) for n in (both, both + left_only, both + right_only, sum(cells)))
    expected = stats.fisher_exact([[both, left_only], [right_only, neither]], "greater").pvalue
    assert p_values(*counts)[0] == pytest.approx(expected, rel=1e-7, abs=1e-290)


def test_p_values_are_corrected_for_all_the_rules_before_any_filter():
    result = local.mine(oracle.letters("ab*12 c*12 ac bc"), min_count=1)
    rules = result.rules(max_p_value=0.05, consequent="b")
    assert oracle.rules_of(rules).keys() == {(("a",), ("b",))}
    assert rules["p_value"][0].as_py() == pytest.approx(
        6 * stats.fisher_exact([[12, 1], [1, 12]], "greater").pvalue
    )


def test_thresholds_stay_exact_among_billions_of_baskets():
    n = 6 * 10**9
    counts = measures.Counts(
        *(np.array(c) for c in ([n // 3, n // 3 - 1], [n // 2] * 2, [n // 2] * 2, [n] * 2))
    )
    assert measures.at_least(measures.lift, counts, Fraction(4, 3)).tolist() == [True, False]
    assert measures.at_least(measures.confidence, counts, Fraction(2, 3)).tolist() == [True, False]
