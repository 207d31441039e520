"""Fisher's exact test, for many 2-by-2 tables at once. It needs no Numba, because the report uses it.

A table is given as a rule's counts are: both, the two margins, and the total.
"""

import math

import numpy as np

_SMALL_LOG_FACTORIALS = np.array([math.lgamma(n + 1) for n in range(256)])
# So many tables go through a long sum together, so that they stay in the processor's cache.
_TOGETHER = 2**13
# Tables whose chances differ by less than rounding does are equally likely.
_TIE = 1e-7


def p_values(both: np.ndarray, left: np.ndarray, right: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The chance of `both` or more baskets with both sides, if the sides were independent."""
    both, left, right, total = np.array([both, left, right, total], float)
    # Terms fall away from the mean, so the sum on that side ends soon.
    above = both * total > left * right
    tail = _tail(np.where(above, both, left - both + 1), left, np.where(above, right, total - right), total)
    return np.where(above, tail, 1 - tail)


def two_sided_p_values(
    both: np.ndarray, left: np.ndarray, right: np.ndarray, total: np.ndarray
) -> np.ndarray:
    """The chance of a table that is no likelier than this one, if the sides were independent."""
    both, left, right, total = np.array([both, left, right, total], float)
    above = both * total > left * right
    both, right = np.where(above, both, left - both), np.where(above, right, total - right)
    # Bisect for the highest count on the other side of the peak that is as unlikely.
    observed = _log_arrangements(both, left, right, total) + _TIE
    peak = np.floor((left + 1) * (right + 1) / (total + 2))
    low, high = np.maximum(left + right - total, 0) - 1, np.minimum(peak + 1, both)
    while len(rows := np.flatnonzero(high - low > 1)):
        middle = (low[rows] + high[rows]) // 2
        unlikely = _log_arrangements(middle, left[rows], right[rows], total[rows]) <= observed[rows]
        low[rows[unlikely]], high[rows[~unlikely]] = middle[unlikely], middle[~unlikely]
    return np.minimum(_tail(both, left, right, total) + _tail(left - low, left, total - right, total), 1)


def _tail(both: np.ndarray, left: np.ndarray, right: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The hypergeometric distribution's sum from `both` up."""
    tails, possible = np.zeros(len(both)), np.flatnonzero(both <= np.minimum(left, right))
    for start in range(0, len(possible), _TOGETHER):
        rows = possible[start : start + _TOGETHER]
        tails[rows] = _summed(both[rows], left[rows], right[rows], total[rows])
    return tails


def _summed(both: np.ndarray, left: np.ndarray, right: np.ndarray, total: np.ndarray) -> np.ndarray:
    margins = sum(map(_log_factorial, (left, total - left, right, total - right))) - _log_factorial(total)
    term = np.exp(margins + _log_arrangements(both, left, right, total))
    tails, rows = term.copy(), np.arange(len(term))
    cells = np.array([left - both, right - both, both + 1, total - left - right + both + 1])
    while len(rows):
        added = np.zeros(len(rows))
        for _ in range(4):
            term *= cells[0] * cells[1] / (cells[2] * cells[3])
            added += term
            cells += [[-1], [-1], [1], [1]]
        tails[rows] += added
        unfinished = term > tails[rows] * 1e-17
        rows, term, cells = rows[unfinished], term[unfinished], cells.compress(unfinished, axis=1)
    return tails


def _log_arrangements(both: np.ndarray, left: np.ndarray, right: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The part of a table's log chance that its margins do not fix. Mirrored tables get equal floats."""
    diagonal = _log_factorial(both) + _log_factorial(total - left - right + both)
    return np.asarray(-diagonal - (_log_factorial(left - both) + _log_factorial(right - both)))


def _log_factorial(counts: np.ndarray) -> np.ndarray:
    """From a table, and past that by Stirling's series, which is exact to a float's last digits there."""
    size = len(_SMALL_LOG_FACTORIALS)
    n = np.maximum(counts, size)
    stirling = (n + 0.5) * np.log(n) - n + math.log(math.tau) / 2 + (1 / 12 - 1 / (360 * n * n)) / n
    return np.where(counts < size, _SMALL_LOG_FACTORIALS.take(counts.astype(np.int64), mode="clip"), stirling)
