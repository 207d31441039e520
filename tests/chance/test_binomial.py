"""The test and the intervals, against SciPy and against plain counting."""

import itertools
import math

import numpy as np
import pytest
from scipy import special, stats

from basketry.core.chance import binomial
from basketry.core.chance.differences import Shares, difference_interval, mcnemar, q_values, wilson_interval
from basketry.core.chance.searched import Searched


def counts(seed, rows=4000):
    random = np.random.default_rng(seed)
    trials = np.ceil(10 ** random.uniform(0, 8, rows))
    expected = trials * np.where(
        random.random(rows) < 0.5, random.random(rows), 10 ** random.uniform(-7, 0, rows)
    )
    freq = np.rint(expected + random.uniform(-3, 30, rows) * np.sqrt(expected + 1)).clip(0, trials)
    return random, freq, trials, expected


@pytest.mark.parametrize("log_tests", [math.log(2), 12.0, 60.0])
@pytest.mark.parametrize("has_repeats", [False, True])
def test_p_values_are_the_binomial_tail_times_the_tests(log_tests, has_repeats):
    random, freq, trials, expected = counts(1)
    repeats = np.maximum(freq, 1) ** (random.random(len(freq)) * has_repeats)
    tail = special.betainc(freq / repeats, (trials - freq) / repeats + 1, expected / trials)
    wanted = np.minimum(np.where(freq > 0, tail, 1) * math.exp(log_tests), 1)
    found = binomial.p_values(binomial.evidence(freq, trials, expected, log_tests, repeats))
    np.testing.assert_allclose(found, wanted, rtol=1e-6, atol=1e-250)


def test_the_lower_tail():
    _, freq, trials, expected = counts(2)
    freq = np.rint(2 * expected - freq).clip(0, trials)
    wanted = np.minimum(stats.binom.cdf(freq, trials, expected / trials) * 100, 1)
    found = binomial.p_values(binomial.evidence_of_fewer(freq, trials, expected, math.log(100)))
    np.testing.assert_allclose(found, wanted, rtol=1e-6, atol=1e-250)


def test_evidence_keeps_growing_where_p_values_are_0_or_1():
    freq = np.arange(0, 5001, 25.0)
    found = binomial.evidence(freq, np.full(len(freq), 5000), np.full(len(freq), 500.0), 30.0)
    assert (np.diff(found) > 0).all()
    assert binomial.p_values(found)[[0, -1]].tolist() == [1, 0]


def test_counts_that_could_not_be_otherwise_are_no_evidence():
    same = np.array([0.0, 7.0])
    assert binomial.p_values(binomial.evidence(same, same, same, 1.0)).tolist() == [1, 1]


@pytest.mark.parametrize(("a", "b"), [(0, 0), (3, 3), (0, 6), (12, 3), (4, 5), (5000, 5300)])
def test_mcnemar(a, b):
    assert mcnemar(a, b) == pytest.approx(stats.binomtest(a, a + b).pvalue if a + b else 1)


@pytest.mark.parametrize(("hits", "trials"), [(0, 9), (9, 9), (3, 10), (400, 100_000)])
def test_wilson(hits, trials):
    assert wilson_interval(hits, trials) == pytest.approx(
        stats.binomtest(hits, trials).proportion_ci(method="wilson")
    )


def test_newcombes_own_example_and_a_wider_interval_for_repeat_buyers():
    a, b = Shares(np.array([48]), np.array([80])), Shares(np.array([56]), np.array([70]))
    assert np.ravel(difference_interval(a, b)) == pytest.approx([0.0524, 0.3339], abs=1e-4)
    assert difference_interval(a, b, 4.0)[0] < 0


def test_q_values_count_the_rows_that_were_not_reported():
    random = np.random.default_rng(3)
    a, b = random.poisson(50, 300), random.poisson(random.choice([100, 200], 300))
    tails = np.minimum(stats.binom.cdf(a, a + b, 1 / 3), stats.binom.sf(a - 1, a + b, 1 / 3))
    wanted = stats.false_discovery_control(np.append(np.minimum(2 * tails, 1), np.ones(700)))[:300]
    found = q_values(Shares(a, np.full(300, 1000)), Shares(b, np.full(300, 2000)), math.log(1000))
    np.testing.assert_allclose(found, wanted, rtol=1e-8)


@pytest.mark.parametrize(
    ("longest", "left", "right"), [(1, None, None), (9, None, None), (1, 2, None), (2, None, 3), (2, 1, 2)]
)
def test_the_tests_are_the_rules_that_could_be_made(longest, left, right):
    items = range(7)
    lefts, rights = set(items[: left or 7]), set(items[-(right or 7) :])
    for length in (2, 3, 4):
        rules = sum(
            bool(lefts & (set(itemset) - set(consequent))) and set(consequent) <= rights
            for itemset in itertools.combinations(items, length)
            for size in range(1, min(longest, length - 1) + 1)
            for consequent in itertools.combinations(itemset, size)
        )
        tests = math.exp(Searched(7, 3, longest, left, right).log_rules(np.array([length]))[0])
        wanted = rules * 3 * 2 ** (length - 1)
        assert tests >= wanted * (1 - 1e-9) if left and not right else tests == pytest.approx(wanted)
