"""Whether a share differs between two groups of baskets: by how much, and how surely."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from basketry.core.rules.fisher import two_sided_p_values

# The level of the interval is 95%, and that of the test 5%.
LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - LEVEL / 2)


class Shares(NamedTuple):
    """In one group, `freq` out of `base` baskets, for each row. No base is 0."""

    freq: np.ndarray
    base: np.ndarray

    @property
    def share(self) -> np.ndarray:
        return np.asarray(self.freq / self.base)

    def margins(self) -> tuple[np.ndarray, np.ndarray]:
        """How far Wilson's score interval reaches below and above the share."""
        share, base = self.share, self.base
        middle = (self.freq + _Z**2 / 2) / (base + _Z**2)
        reach = _Z * np.sqrt(base * share * (1 - share) + _Z**2 / 4) / (base + _Z**2)
        return share - (middle - reach), middle + reach - share


def difference_columns(a: Shares, b: Shares) -> dict[str, np.ndarray]:
    """B's share less A's, Newcombe's interval for that, and Fisher's test corrected for all the rows."""
    difference, (below_a, above_a), (below_b, above_b) = b.share - a.share, a.margins(), b.margins()
    chances = two_sided_p_values(a.freq, a.base, a.freq + b.freq, a.base + b.base)
    return {
        "difference": difference,
        "difference_low": difference - np.hypot(below_b, above_a),
        "difference_high": difference + np.hypot(above_b, below_a),
        "q_value": q_values(chances),
    }


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's correction: the least false discovery rate at which each test counts."""
    falling, corrected = np.argsort(-p_values), np.empty(len(p_values))
    scaled = p_values[falling] * len(falling) / np.arange(len(falling), 0, -1)
    corrected[falling] = np.minimum.accumulate(scaled)
    return corrected
