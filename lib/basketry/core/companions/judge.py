"""From the counts of pairs to the rows of the table `companions`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.companions.counter import PairCounts
from basketry.core.companions.members import Members
from basketry.core.companions.ranking import Criteria, ranked
from basketry.core.rules import measures
from basketry.core.sets import Sets
from basketry.options.companions import CompanionOptions

COLUMNS = (
    *("item", "companion", "rank", "freq", "item_freq", "companion_freq", "confidence", "lift"),
    *("expected_freq", "adjusted_lift", "excess", "excess_value", "p_value", "customers"),
)


class Judge(NamedTuple):
    """Chooses each item's companions. Its arrays go by the members' ids."""

    members: Members
    wanted: CompanionOptions
    criteria: Criteria
    # A number for each value of --across.
    families: np.ndarray | None
    has_customers: bool

    @property
    def schema(self) -> pa.Schema:
        none = np.empty(0, np.int64)
        return self.rows(PairCounts(none, Sets.join([]), none, none)).schema

    def rows(self, pairs: PairCounts) -> pa.RecordBatch:
        members, pairs = self.members, self._allowed(pairs)
        best = ranked(pairs, members.profiles, self.criteria)
        item = pairs.items[np.searchsorted(pairs.companions.offsets, best.pairs, "right") - 1]
        companion, freq = pairs.companions.items[best.pairs], pairs.freq[best.pairs]
        baskets = members.baskets[members.segments[item]]
        counts = measures.Counts(freq, members.counts[item], members.counts[companion], baskets)
        columns = {
            "item": members.coding.items.take(members.codes[item]),
            "companion": self._companion_labels(members.codes[companion]),
            "rank": best.rank,
            "freq": freq,
            "item_freq": counts.antecedent,
            "companion_freq": counts.consequent,
            "confidence": np.divide(*measures.confidence(counts)),
            "lift": np.divide(*measures.lift(counts.cast(float))),
            "expected_freq": best.expected,
            "adjusted_lift": freq / best.expected,
            "excess": best.excess,
            "excess_value": best.excess * self.criteria.worth[companion] if self.wanted.value else None,
            "p_value": best.p_value,
            "customers": pairs.customers[best.pairs] if self.has_customers else None,
        }
        present = {name: column for name, column in columns.items() if column is not None}
        return pa.record_batch(present | members.segment_columns(item))

    def _allowed(self, pairs: PairCounts) -> PairCounts:
        members, wanted = self.members, self.wanted
        if not (wanted.companion_level or wanted.across or wanted.min_customers):
            return pairs
        item, companion = pairs.item_of_pairs, pairs.companions.items
        allowed = members.is_companion[companion] & (pairs.customers >= (wanted.min_customers or 0))
        allowed &= members.codes[companion] != members.coding.as_companions(members.codes[item])
        if self.families is not None:
            allowed &= self.families[companion] != self.families[item]
        return pairs.filter(allowed)

    def _companion_labels(self, codes: np.ndarray) -> pa.Array:
        items, categories, *_ = self.members.coding
        return items.take(codes) if categories is None else categories.labels.take(codes - len(items))
