"""The one-sided Fisher test of a rule."""

import math

import numpy as np

from basketry.core.jit import kernel, step


def p_values(
    freq: np.ndarray, antecedent: np.ndarray, consequent: np.ndarray, baskets: np.ndarray
) -> np.ndarray:
    """The chance of `freq` or more baskets with both sides, if the sides were independent."""
    chances = np.empty(len(freq))
    _upper_tails(np.column_stack([freq, antecedent, consequent, baskets]).astype(float), chances)
    return chances


@kernel
def _upper_tails(counts: np.ndarray, chances: np.ndarray) -> None:
    for row in range(len(chances)):
        both, left, right, total = counts[row, 0], counts[row, 1], counts[row, 2], counts[row, 3]
        # Terms fall away from the mean, so the sum on that side ends soon.
        if both * total > left * right:
            chances[row] = _tail(both, left, right, total)
        else:
            chances[row] = 1 - _tail(left - both + 1, left, total - right, total)


@step
def _tail(both: float, left: float, right: float, total: float) -> float:
    """The hypergeometric distribution's sum from `both` up."""
    if both > min(left, right):
        return 0.0
    term = math.exp(
        _log_choose(right, both) + _log_choose(total - right, left - both) - _log_choose(total, left)
    )
    tail = term
    while term > tail * 1e-17:
        term *= (left - both) * (right - both) / ((both + 1) * (total - left - right + both + 1))
        tail += term
        both += 1
    return tail


@step
def _log_choose(items: float, chosen: float) -> float:
    return math.lgamma(items + 1) - math.lgamma(chosen + 1) - math.lgamma(items - chosen + 1)
