"""Whether a share differs between two groups: by how much, and how surely."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from basketry.core.chance import LEVEL
from basketry.core.chance.binomial import Numbers, evidence_of_imbalance, p_values

_Z = NormalDist().inv_cdf(1 - LEVEL / 2)


class Shares(NamedTuple):
    """In one group, `freq` out of `base`, for each row. No base is 0."""

    freq: np.ndarray
    base: np.ndarray

    @property
    def share(self) -> np.ndarray:
        return np.asarray(self.freq / self.base)

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's score interval."""
        freq, base = self
        middle, reach = freq + _Z**2 / 2, _Z * np.sqrt(freq * (1 - self.share) + _Z**2 / 4)
        low, high = ((middle + side * reach) / (base + _Z**2) for side in (-1, 1))
        # Rounding must not leave a share of 0 or 1 outside its own interval.
        return np.where(freq > 0, low, 0.0), np.where(freq < base, high, 1.0)


def wilson_interval(hits: int, trials: int) -> tuple[float, float]:
    low, high = Shares(np.array(hits), np.array(trials)).interval()
    return float(low), float(high)


def difference_interval(a: Shares, b: Shares, repeats: Numbers = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """Newcombe's interval for B's share less A's, where `repeats` baskets count as one."""
    (low_a, high_a), (low_b, high_b) = (
        Shares(side.freq / repeats, side.base / repeats).interval() for side in (a, b)
    )
    difference = b.share - a.share
    return (
        difference - np.hypot(b.share - low_b, high_a - a.share),
        difference + np.hypot(high_b - b.share, a.share - low_a),
    )


def mcnemar(only_a: int, only_b: int) -> float:
    """McNemar's exact two-sided p-value, from the cases in which only one of two methods succeeded."""
    return float(p_values(evidence_of_imbalance(np.array([only_a]), np.array([only_b]), 0.5, 0.0))[0])


def q_values(a: Shares, b: Shares, log_tests: Numbers, repeats: Numbers = 1.0) -> np.ndarray:
    """The least false discovery rate at which each row's freqs are out of proportion to their bases.

    This is Benjamini and Hochberg's correction, over all that the search could have reported.
    """
    rows = len(a.freq)
    # No rank is above the number of rows, so only what could count at that rank has to be exact.
    lenient = log_tests - math.log(max(rows, 1))
    found = evidence_of_imbalance(a.freq, b.freq, a.base / (a.base + b.base), lenient, repeats)
    weakest_first, corrected = np.argsort(found), np.empty(rows)
    scaled = p_values(found[weakest_first]) * rows / np.arange(rows, 0, -1)
    corrected[weakest_first] = np.minimum.accumulate(np.minimum(scaled, 1))
    return corrected
