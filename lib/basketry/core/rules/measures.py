"""The measures of a rule, and thresholds on them that are decided in integers."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Counts(NamedTuple):
    freq: np.ndarray
    antecedent: np.ndarray
    consequent: np.ndarray
    baskets: np.ndarray

    def cast(self, dtype: type, rows: np.ndarray | slice = slice(None)) -> "Counts":
        return Counts(*(counts[rows].astype(dtype, copy=False) for counts in self))


# A measure as its numerator and denominator.
Ratio = Callable[[Counts], tuple[np.ndarray, np.ndarray]]


def confidence(c: Counts) -> tuple[np.ndarray, np.ndarray]:
    return c.freq, c.antecedent


def lift(c: Counts) -> tuple[np.ndarray, np.ndarray]:
    return c.freq * c.baskets, c.antecedent * c.consequent


def highest_lift(c: Counts) -> tuple[np.ndarray, np.ndarray]:
    """The lift if the consequent never came without the antecedent."""
    return c.baskets, c.antecedent


def absolute_interest(c: Counts) -> tuple[np.ndarray, np.ndarray]:
    return abs(c.freq * c.baskets - c.antecedent * c.consequent), c.antecedent * c.baskets


def at_least(ratio: Ratio, counts: Counts, threshold: Fraction) -> np.ndarray:
    """Which rules reach the threshold. Floats decide the clear cases, and integers the close ones."""
    margin = np.divide(*ratio(counts.cast(float))) - float(threshold)
    passed = margin > 0
    close = np.flatnonzero(np.abs(margin) <= 1e-9 * max(1, float(threshold)))
    largest = int(counts.baskets.max(initial=1)) ** 2 * max(threshold.numerator, threshold.denominator)
    numerator, denominator = ratio(counts.cast(np.int64 if largest < 2**63 else object, close))
    passed[close] = numerator * threshold.denominator >= denominator * threshold.numerator
    return passed


def g_score(counts: Counts) -> np.ndarray:
    """The G statistic of each rule's 2-by-2 table, 2 Σ O ln(O / E), negative when the lift is under 1."""
    freq, left, right, baskets = counts.cast(float)
    not_left, not_right = baskets - left, baskets - right

    def cell(observed: np.ndarray, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        # An empty cell adds 0, whatever its logarithm is taken to be.
        return np.asarray(observed * np.log(np.maximum(observed * baskets, 1) / np.maximum(row * column, 1)))

    # Summed in pairs, so that a rule and its reverse get the very same float.
    agree = cell(freq, left, right) + cell(not_left - right + freq, not_left, not_right)
    differ = cell(left - freq, left, not_right) + cell(right - freq, not_left, right)
    return np.asarray(2 * np.sign(freq * baskets - left * right) * np.abs(agree + differ))


def with_g_score(rules: pa.RecordBatch) -> pa.RecordBatch:
    """Stored rules with the column `g_score`, which format 1 does not require."""
    names = rules.schema.names
    if "g_score" in names:
        return rules
    freq, left, right, support, leverage = (
        rules[name].to_numpy().astype(float)
        for name in ("freq", "antecedent_freq", "consequent_freq", "support", "leverage")
    )
    # A row's measures tell how many baskets its segment has. If a side never occurs, any number gives 0.
    with np.errstate(divide="ignore", invalid="ignore"):
        baskets = np.rint(np.where(freq > 0, freq / support, np.sqrt(left * right / -leverage)))
    scores = g_score(Counts(freq, left, right, np.where(left * right > 0, baskets, left + right)))
    at, columns = names.index("zhangs_metric") + 1, rules.columns
    fields = rules.schema.insert(at, pa.field("g_score", pa.float64()))
    return pa.RecordBatch.from_arrays([*columns[:at], pa.array(scores), *columns[at:]], schema=fields)


def measure_columns(counts: Counts) -> dict[str, np.ndarray]:
    """The columns of a rule after its two sides. Edge cases take the values that mlxtend gives."""
    freq, antecedent, consequent, baskets = floats = counts.cast(float)
    support, left, right = freq / baskets, antecedent / baskets, consequent / baskets
    # From counts, so that independent sides give exactly 0.
    leverage = (freq * baskets - antecedent * consequent) / baskets**2
    zhang_scale = np.maximum(support * (1 - left), left * (right - support))
    # In a segment, a side may not occur at all.
    with np.errstate(divide="ignore", invalid="ignore"):
        conf = np.divide(*confidence(floats))
        return {
            "confidence": conf,
            "lift": np.divide(*lift(floats)),
            "support": support,
            "freq": counts.freq,
            "antecedent_freq": counts.antecedent,
            "consequent_freq": counts.consequent,
            "interest": conf - right,
            "leverage": leverage,
            "conviction": np.where(conf == 1, np.inf, (1 - right) / (1 - conf)),
            "certainty": np.where(right == 1, 0, (conf - right) / (1 - right)),
            "jaccard": freq / (antecedent + consequent - freq),
            "kulczynski": (conf + freq / consequent) / 2,
            "zhangs_metric": np.where(zhang_scale == 0, 0, leverage / zhang_scale),
            "g_score": g_score(floats),
        }


COLUMNS = tuple(measure_columns(Counts(*np.empty((4, 0)))))
