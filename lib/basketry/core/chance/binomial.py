"""The one test: how unlikely a count is in a binomial, given all the counts that were looked at.

Counts need not be whole, since those of repeat buyers are scaled down first.
"""

import math

import numpy as np

Numbers = np.ndarray | float

_LOG_10 = math.log(10)
# The logarithm of the least float, turned around. Past it every p-value is 0.
_CERTAIN = 746.0
_TINY = 1e-300
_PRECISION = 1e-12
# A continued fraction is done when a step changes it by less than this share.
_SETTLED = 1e-9
# From here on, four terms of Stirling's series are exact to that precision.
_LARGE = 10
# So many rows are worked on together, so that they stay in the processor's cache.
_TOGETHER = 2**13


def evidence(
    freq: np.ndarray, trials: np.ndarray, expected: np.ndarray, log_tests: Numbers, repeats: Numbers = 1.0
) -> np.ndarray:
    """-log10 of (the chance of `freq` or more in `trials`, times the number of tests), for each row.

    `repeats` is how many baskets count as one witness. The result is exact wherever its p-value is neither
    0 nor 1. Elsewhere it only orders the rows, and so comes from Chernoff's bound, which is far quicker.
    """
    columns = np.broadcast_arrays(freq, trials, expected, log_tests, repeats)
    found = np.empty(len(freq))
    for start in range(0, len(found), _TOGETHER):
        rows = slice(start, start + _TOGETHER)
        found[rows] = _evidence(*(column[rows].astype(float, copy=False) for column in columns))
    return found


def evidence_of_fewer(
    freq: np.ndarray, trials: np.ndarray, expected: np.ndarray, log_tests: Numbers
) -> np.ndarray:
    """The same for `freq` or fewer."""
    return evidence(trials - freq, trials, trials - expected, log_tests)


def evidence_of_imbalance(
    a: np.ndarray, b: np.ndarray, share_a: Numbers, log_tests: Numbers, repeats: Numbers = 1.0
) -> np.ndarray:
    """The same, two-sided, for counts on two sides, of which the first should get `share_a`."""
    total = a + b
    is_a = a > total * share_a
    expected = total * np.where(is_a, share_a, 1 - share_a)
    return evidence(np.where(is_a, a, b), total, expected, log_tests + math.log(2), repeats)


def p_values(evidence: np.ndarray) -> np.ndarray:
    chances, telling = np.ones(len(evidence)), np.flatnonzero(evidence > 0)
    with np.errstate(under="ignore"):
        chances[telling] = np.exp(-_LOG_10 * evidence[telling])
    return chances


def repeats_of(freq: np.ndarray, effective_customers: np.ndarray) -> np.ndarray:
    """Kish's design effect: the baskets that count as one witness. It is 1 where there is no basket."""
    return np.divide(freq, effective_customers, out=np.ones(len(freq)), where=effective_customers > 0)


def effective_customers(freq: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Kish's effective size, from the sum of each customer's baskets and the sum of their squares."""
    return np.asarray(freq.astype(float) ** 2 / np.maximum(squares, 1))


def _evidence(
    freq: np.ndarray, trials: np.ndarray, expected: np.ndarray, log_tests: np.ndarray, repeats: np.ndarray
) -> np.ndarray:
    # Rounding must not turn a count that was certain into a surprise.
    is_above = freq > expected * (1 + _PRECISION)
    deviance = _deviance(freq, trials, expected) / repeats
    found = np.where(is_above, deviance, -deviance) - log_tests
    # The tail is at least the bound divided by the root of 8 * freq, so below that the p-value is 1.
    rows = np.flatnonzero(is_above & (found < _CERTAIN) & (found > -math.log(8 * freq.max() + 1) / 2))
    doubtful = np.flatnonzero(found[rows] < 0)
    rows = np.delete(rows, doubtful[found[rows[doubtful]] <= -np.log(8 * freq[rows[doubtful]] + 1) / 2])
    if len(rows):
        hits, misses = freq[rows] / repeats[rows], (trials[rows] - freq[rows]) / repeats[rows]
        chance = np.maximum(expected[rows] / trials[rows], _TINY)
        found[rows] = -_log_incomplete_beta(hits, misses + 1, chance) - log_tests[rows]
    return np.asarray(found / _LOG_10)


def _deviance(freq: np.ndarray, trials: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The logarithm of how much likelier `freq` is at its own rate than at the expected one."""

    def term(seen: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.asarray(seen * np.log(np.maximum(seen, 1e-100) / np.maximum(mean, 1e-100)))

    return np.asarray(term(freq, expected) + term(trials - freq, trials - expected))


def _log_incomplete_beta(a: np.ndarray, b: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The regularized one. Its continued fraction is quick below the mean, so the rest is mirrored."""
    total = a + b
    log_density = _stirling_error(total) - _stirling_error(a) - _stirling_error(b)
    log_density -= _deviance(a, total, total * x)
    root = np.sqrt(a * b / (math.tau * total))
    mirrored = np.flatnonzero(x * (total + 2) > a + 1)
    a, x = a.copy(), x.copy()
    a[mirrored], x[mirrored] = b[mirrored], 1 - x[mirrored]
    found = log_density + np.log(_continued_fraction(a, total, x) * root / a)
    found[mirrored] = np.log1p(-np.exp(found[mirrored]))
    return np.asarray(found)


def _continued_fraction(a: np.ndarray, total: np.ndarray, x: np.ndarray) -> np.ndarray:
    """1 / (1 + d1 / (1 + d2 / ...)) of DLMF 8.17.22, two terms at a time, until each row has settled."""
    found, rows = np.empty(len(a)), np.arange(len(a))
    # The last two convergents, scaled so that the later one is `value` / 1.
    value = 1 / (1 - total * x / (a + 1))
    top, bottom, step = value, value, 0
    while len(rows):
        for _ in range(2):
            step += 1
            middle, earlier = a + 2 * step, value
            even = step * (total - a - step) * x / ((middle - 1) * middle)
            odd = (a + step) * (total + step) * x / (middle * (middle + 1))
            top, bottom = value + even * top, 1 + even * bottom
            scale = 1 / (bottom - odd)
            top, bottom, value = top * scale, bottom * scale, (top - odd * value) * scale
        found[rows] = value
        open_ = np.flatnonzero(np.abs(value - earlier) > _SETTLED * value)
        if len(open_) < len(rows):
            rows, a, total, x, top, bottom, value = (
                each[open_] for each in (rows, a, total, x, top, bottom, value)
            )
    return found


def _stirling_error(x: np.ndarray) -> np.ndarray:
    """What Stirling's formula lacks of log Γ(x). A small x is first raised by Γ(x + 1) = x Γ(x)."""
    small = np.flatnonzero(x < _LARGE)
    low, raised = x[small], x.copy()
    raised[small] = high = low + _LARGE
    inverse = 1 / (raised * raised)
    error = (1 / 12 - (1 / 360 - (1 / 1260 - inverse / 1680) * inverse) * inverse) / raised
    steps = math.prod((low + step for step in range(1, _LARGE)), start=low)
    error[small] += (high - 0.5) * np.log(high) - (low - 0.5) * np.log(low) - _LARGE - np.log(steps)
    return np.asarray(error)
