"""From the counts of pairs to the rows of the table `companions`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.chance import links
from basketry.core.chance.binomial import effective_customers, repeats_of
from basketry.core.companions.counter import CUSTOMERS, FREQ, SUMS, TICKS, PairCounts
from basketry.core.companions.members import Members
from basketry.core.companions.ranking import ranked
from basketry.core.rules import measures
from basketry.core.sets import Sets
from basketry.core.value.money import Money
from basketry.options.commands.companions import CompanionOptions

COLUMNS = (
    *("item", "companion", "rank", "freq", "item_freq", "companion_freq", "confidence", "lift"),
    *("excess", "excess_value", "customers", "effective_customers", *links.COLUMNS),
)


class Judge(NamedTuple):
    """Chooses each item's companions. Its arrays go by the members' ids."""

    members: Members
    wanted: CompanionOptions
    # The logarithm of the number of tests.
    log_tests: float
    money: Money
    # A number for each value of --across.
    families: np.ndarray | None
    has_customers: bool

    @property
    def schema(self) -> pa.Schema:
        return self.rows(
            PairCounts(np.empty(0, np.int64), Sets.join([]), np.empty((SUMS, 0), np.int64))
        ).schema

    def rows(self, pairs: PairCounts) -> pa.RecordBatch:
        members, wanted, pairs = self.members, self.wanted, self._allowed(pairs)
        # Dividing the ticks first makes equal prices tie.
        worth = (
            self.money.amounts(pairs.sums[TICKS] / pairs.sums[FREQ])
            if wanted.value
            else np.ones(pairs.sums.shape[1])
        )
        best = ranked(pairs, members.profiles, worth, len(worth) if wanted.max_p_value else wanted.limit)
        owner = np.searchsorted(pairs.companions.offsets, best.pairs, "right") - 1
        item, companion = pairs.items[owner], pairs.companions.items[best.pairs]
        freq, customers, squares, _ = pairs.sums[:, best.pairs]
        baskets = members.baskets[members.segments[item]]
        counts = measures.Counts(freq, members.counts[item], members.counts[companion], baskets)
        effective = effective_customers(freq, squares) if self.has_customers else freq
        judged = links.link_columns(
            freq, counts.antecedent, best.expected, self.log_tests, repeats_of(freq, effective)
        )
        passes = judged["p_value"] <= float(wanted.max_p_value or 1)
        rank = ranks(owner, passes)
        columns = {
            "item": members.coding.items.take(members.codes[item]),
            "companion": members.coding.companion_labels(members.codes[companion]),
            "rank": rank,
            "freq": freq,
            "item_freq": counts.antecedent,
            "companion_freq": counts.consequent,
            "confidence": np.divide(*measures.confidence(counts)),
            "lift": np.divide(*measures.lift(counts.cast(float))),
            "expected_freq": best.expected,
            "adjusted_lift": judged["adjusted_lift"],
            "excess": best.excess,
            "excess_value": best.excess * worth[best.pairs] if wanted.value else None,
            "p_value": judged["p_value"],
            "customers": customers if self.has_customers else None,
            "effective_customers": effective if self.has_customers else None,
            "evidence": judged["evidence"],
        }
        present = {name: column for name, column in columns.items() if column is not None}
        rows = pa.record_batch(present | members.segment_columns(item))
        return rows.filter(passes & (rank <= wanted.limit)) if wanted.max_p_value else rows

    def _allowed(self, pairs: PairCounts) -> PairCounts:
        members, wanted = self.members, self.wanted
        if not (wanted.companion_level or wanted.across or wanted.min_customers):
            return pairs
        item, companion = pairs.item_of_pairs, pairs.companions.items
        allowed = members.is_companion[companion] & (pairs.sums[CUSTOMERS] >= (wanted.min_customers or 0))
        allowed &= members.codes[companion] != members.coding.as_companions(members.codes[item])
        if self.families is not None:
            allowed &= self.families[companion] != self.families[item]
        return pairs.filter(allowed)


def ranks(owners: np.ndarray, passes: np.ndarray) -> np.ndarray:
    """Each passing row's place, from 1, among those of its owner. The owners are in order."""
    passed = np.cumsum(passes, dtype=np.int32)
    return np.asarray(passed - (passed - passes)[np.searchsorted(owners, owners)])
