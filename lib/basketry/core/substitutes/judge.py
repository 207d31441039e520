"""From the members of a result to the rows of the table `substitutes`."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.chance.binomial import evidence_of_fewer, p_values
from basketry.core.companions.judge import ranks
from basketry.core.companions.members import Members
from basketry.core.sets import groups
from basketry.core.substitutes.counter import PARTS, Pairs
from basketry.core.substitutes.strata import Strata
from basketry.options.commands.substitutes import SubstituteOptions

COLUMNS = (
    *("item", "substitute", "rank", "freq", "expected_freq", "adjusted_lift"),
    *("item_freq", "substitute_freq", "customers", "evidence", "p_value"),
)
# The allowance for crowding is an approximation, whose error enough baskets would make significant.
# So the test asks whether a pair has fewer than this share of the expected baskets.
_MARGIN = 0.9


class Judge(NamedTuple):
    """Its ids go by segment and category, and then from the item that can expect the most company."""

    members: Members
    wanted: SubstituteOptions
    has_customers: bool
    member_of: np.ndarray
    category_of: np.ndarray
    chosen: np.ndarray
    # Without customers, no pair can expect more baskets than the product of its two weights.
    weights: np.ndarray

    @staticmethod
    def of(
        members: Members,
        wanted: SubstituteOptions,
        has_customers: bool,
        categories: np.ndarray,
        chosen: np.ndarray,
    ) -> "Judge":
        """`categories` and `chosen` go by the members' ids."""
        strata, counts, baskets = members.profiles
        weights = np.sqrt(np.bincount(strata.owners, counts**2 / baskets[strata.items], members.size))
        _, categories = np.unique(members.segments << 32 | categories, return_inverse=True)
        order = np.lexsort([-weights, categories])
        category_of = categories[order].astype(np.int32)
        return Judge(members, wanted, has_customers, order, category_of, chosen[order], weights[order])

    @property
    def tests(self) -> int:
        """Each chosen item is tried with every other of its category."""
        return int((np.bincount(self.category_of) - 1)[self.category_of[self.chosen]].sum())

    def reach(self) -> np.ndarray:
        """For each id, the first one of its category with which too few baskets can be expected."""
        reach = np.full(len(self.weights), len(self.weights))
        if not self.has_customers:
            for _, ids in groups(self.category_of):
                needed = self.wanted.min_count * (1 - 1e-9) / self.weights[ids]
                reach[ids] = ids[0] + np.searchsorted(-self.weights[ids], -needed, "right")
        return reach

    def size_strata(self, sizes: np.ndarray) -> Strata:
        """Without customers, the strata are the baseline's bands, whose least `sizes` are given."""
        strata, counts, baskets = self.members.profiles
        keys = strata.items.astype(np.int64) << 32 | np.argsort(self.member_of)[strata.owners]
        known = np.bincount(strata.items, counts, len(baskets)) / np.maximum(baskets, 1)
        rare, order = np.maximum(np.resize(sizes, len(baskets)) - known, 0), np.argsort(keys)
        return Strata.of(keys[order], counts[order], baskets, np.zeros(len(baskets)), rare).within(
            self.category_of
        )

    @property
    def schema(self) -> pa.Schema:
        return self.rows(Pairs(*np.empty((6, 0), np.int64))).schema

    def rows(self, pairs: Pairs) -> pa.RecordBatch:
        members, wanted, freq = self.members, self.wanted, pairs.freq
        item, other, expected = (
            self.member_of[pairs.item],
            self.member_of[pairs.other],
            pairs.expected_parts / PARTS,
        )
        # What could not have been otherwise is no evidence either way.
        trials = np.minimum(members.counts[item], members.counts[other]) - pairs.forced
        evidence = evidence_of_fewer(
            freq - pairs.forced, trials, _MARGIN * (expected - pairs.forced), math.log(max(self.tests, 2))
        )
        chances, order = p_values(evidence), np.lexsort([other, -evidence, item])
        passes = (chances <= float(wanted.max_p_value or 1)) & (
            pairs.customers >= (wanted.min_customers or 0)
        )
        rank = ranks(item[order], passes[order])
        is_listed = passes[order] & (rank <= wanted.limit)
        kept = order[is_listed]
        columns = {
            "item": members.coding.items.take(members.codes[item[kept]]),
            "substitute": members.coding.items.take(members.codes[other[kept]]),
            "rank": rank[is_listed],
            "freq": freq[kept],
            "expected_freq": expected[kept],
            "adjusted_lift": freq[kept] / expected[kept],
            "item_freq": members.counts[item[kept]],
            "substitute_freq": members.counts[other[kept]],
            **({"customers": pairs.customers[kept]} if self.has_customers else {}),
            "evidence": evidence[kept],
            "p_value": chances[kept],
        }
        return pa.record_batch(columns | members.segment_columns(item[kept]))
