"""How far the link between two sides lies beyond chance: the columns that rules and companions share."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance.baseline import Baseline, Side
from basketry.core.chance.binomial import Numbers, evidence, p_values, repeats_of
from basketry.core.chance.searched import Searched

COLUMNS = ("expected_freq", "adjusted_lift", "evidence", "p_value")


class Chance(NamedTuple):
    """What one result's links are judged against."""

    baseline: Baseline
    searched: Searched

    def of_sides(
        self,
        left: Side,
        right: Side,
        freq: np.ndarray,
        segments: np.ndarray | None = None,
        repeats: Numbers = 1.0,
    ) -> dict[str, np.ndarray]:
        expected = self.baseline.expected_freq(left, right, segments)
        log_tests = self.searched.log_rules(left.lengths + right.lengths)
        return link_columns(freq, left.freq, expected, log_tests, repeats)

    def of_rules(self, rules: pa.Table, segments: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """For any rows with the sides and the three counts of rules, and their segments' places."""
        left, right = (
            self.baseline.side(rules[side], np.asarray(rules[f"{side}_freq"]))
            for side in ("antecedent", "consequent")
        )
        return self.of_sides(left, right, np.asarray(rules["freq"]), segments, repeats_in(rules))


def link_columns(
    freq: np.ndarray, trials: np.ndarray, expected: np.ndarray, log_tests: Numbers, repeats: Numbers = 1.0
) -> dict[str, np.ndarray]:
    found = evidence(freq, trials, expected, log_tests, repeats)
    # In a segment, a side may not occur at all.
    with np.errstate(divide="ignore", invalid="ignore"):
        return dict(zip(COLUMNS, (expected, freq / expected, found, p_values(found)), strict=True))


def with_repeats(rules: pa.RecordBatch, searched: Searched) -> pa.RecordBatch:
    """Rules that were judged basket by basket, judged again now that they have their customers."""
    freq, trials, expected = (
        np.asarray(rules[name]) for name in ("freq", "antecedent_freq", "expected_freq")
    )
    lengths = pc.add(*(pc.list_value_length(rules[side]) for side in ("antecedent", "consequent")))
    judged = link_columns(freq, trials, expected, searched.log_rules(np.asarray(lengths)), repeats_in(rules))
    columns = [judged.get(name, rules[name]) for name in rules.schema.names]
    return pa.RecordBatch.from_arrays(columns, schema=rules.schema)


def repeats_in(rows: pa.Table | pa.RecordBatch) -> np.ndarray:
    """How many of each row's baskets count as one. Format 1 has only the plain number of customers."""
    witnesses = next(
        name for name in ("effective_customers", "customers", "freq") if name in rows.schema.names
    )
    return repeats_of(np.asarray(rows["freq"]), np.asarray(rows[witnesses]))
