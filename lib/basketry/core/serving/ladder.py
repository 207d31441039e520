"""The thresholds of a result, and stricter ones that keep a part of its rules."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.options import UNLIMITED

# With the stored thresholds these make at most 5 x 4 x 3 settings, which fit in the bits of one word.
_COUNT_FACTORS = (2, 4, 8, 16)
_CONFIDENCES, _STRICTER_CONFIDENCES = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9), 3
_LENGTHS = (3, 2)


class Setting(NamedTuple):
    min_count: int = 0
    min_confidence: float = 0.0
    max_length: int = UNLIMITED

    def ladder(self) -> list["Setting"]:
        """This setting and stricter ones, each after those that are looser."""
        counts = [self.min_count * factor for factor in _COUNT_FACTORS]
        confidences = [each for each in _CONFIDENCES if each > self.min_confidence][:_STRICTER_CONFIDENCES]
        lengths = [each for each in _LENGTHS if each < self.max_length]
        steps = [self.min_count, *counts], [self.min_confidence, *confidences], [self.max_length, *lengths]
        return list(itertools.starmap(Setting, itertools.product(*steps)))

    def is_within(self, looser: "Setting") -> bool:
        return (
            self.min_count >= looser.min_count
            and self.min_confidence >= looser.min_confidence
            and self.max_length <= looser.max_length
        )


def setting_bits(rules: pa.Table, settings: Sequence[Setting]) -> np.ndarray:
    """For each rule, a bit for each of the settings that keep it."""
    freq, confidence, lengths = rules["freq"].to_numpy(), rules["confidence"].to_numpy(), rule_lengths(rules)
    bits = np.zeros(len(rules), np.int64)
    for at, each in enumerate(settings):
        bits |= (
            (freq >= each.min_count) & (confidence >= each.min_confidence) & (lengths <= each.max_length)
        ) << at
    return bits


def rule_lengths(rules: pa.Table) -> np.ndarray:
    left, right = (pc.list_value_length(rules[side]).to_numpy() for side in ("antecedent", "consequent"))
    return np.asarray(left + right)


def bit_counts(words: np.ndarray, bits: int) -> np.ndarray:
    """How many of the words have each of the lowest bits."""
    different, counts = np.unique(words, return_counts=True)
    return np.asarray(counts @ (different[:, np.newaxis] >> np.arange(bits) & 1))
