"""Counting given itemsets in baskets.

Candidates are sorted as a trie whose first level is their rarest item. For each such item, only
the baskets that hold it are turned into one bitset for each other item. A candidate then costs an
AND with its parent's bitset and a popcount. Its value costs one addition for each bit that is left.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.counting.tiles import WORDS, Workspace, count_paths, lay_out_values
from basketry.core.customers import Purchases, customer_of_cells
from basketry.core.occurrences import Occurrences, cell_counts, lay_out
from basketry.core.sets import Sets, narrowed, numbering, spans
from basketry.core.value.money import ValuedBaskets
from basketry.interrupts import checkpoint

_NO_END = 2**62
# The kernel returns after about so much work, so that it can be stopped.
_WORK_PER_CALL = 2**27
# A tile is made shorter where the values of its needed items would be more than this.
_TILE_VALUES = 2**17


class Trie(NamedTuple):
    """Candidates with their items renumbered from the rarest, in lexical order."""

    paths: Sets
    codes: np.ndarray  # the new number of each item
    rows: np.ndarray  # the candidate that each path came from

    @staticmethod
    def of(candidates: Sets, item_counts: np.ndarray) -> "Trie":
        used = np.flatnonzero(np.bincount(candidates.items, minlength=len(item_counts)))
        codes = numbering(used[np.argsort(item_counts[used], kind="stable")], len(item_counts))
        paths = candidates.recode(codes).sorted()
        rows = paths.lexical_order()
        return Trie(paths.take(rows), codes, rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Trie, (self.paths, self.codes, narrowed(self.rows))

    def freq_in(self, baskets: Sets) -> np.ndarray:
        """How many baskets hold each candidate, in the candidates' own order."""
        return self._counts(Purchases(baskets), np.array([_NO_END]))[0]

    def customers_in(self, purchases: Purchases) -> np.ndarray:
        """Two rows: the customers with such a basket, and the sum of the squares of how many each has."""
        return self._counts(purchases, np.array([_NO_END] * 2))

    def value_in(self, valued: ValuedBaskets) -> np.ndarray:
        """The ticks that were paid for each candidate's items, in the baskets that hold all of them."""
        return self._counts(Purchases(valued.baskets), np.array([_NO_END]), valued.values)[0]

    def freq_in_segments(self, baskets: Sets, segments: np.ndarray) -> np.ndarray:
        """A row of freqs for each segment. `segments` numbers each basket's from 0, with no gap."""
        ordered = baskets.take(np.argsort(narrowed(segments), kind="stable"))
        ends = offsets_of(cell_counts(ordered, self.codes))[np.bincount(segments).cumsum()]
        return self._counts(Purchases(ordered), ends)

    def _counts(
        self, purchases: Purchases, segment_ends: np.ndarray, values: np.ndarray | None = None
    ) -> np.ndarray:
        baskets, customer_at = purchases.baskets, customer_of_cells(purchases, self.codes)
        size = int(self.codes.max(initial=-1)) + 1
        layout, longest = lay_out(baskets, self.codes, size), self.paths.lengths.max(initial=0)
        value_at = np.zeros(0 if values is None else len(layout.cells) + 1, np.int64)
        if values is not None:
            lay_out_values(ValuedBaskets(baskets, values), self.codes, value_at)
        work = Workspace(
            needed=np.empty(size, np.int64),
            slots=np.full(size, -1, np.int64),
            column=np.empty(size, np.uint64),
            bitsets=np.empty((size, WORDS), np.uint64),
            stack=np.empty((longest, WORDS), np.uint64),
            customer_at=customer_at,
            lasts=np.empty(WORDS, np.uint64),
            pending=np.zeros(self.paths.size if len(customer_at) else 0, np.int32),
            value_at=value_at,
            values=np.zeros(0 if values is None else max(_TILE_VALUES, 64 * (size + 1)), np.int64),
            sums=np.zeros((0 if values is None else longest + 1, 64 * WORDS), np.int64),
        )
        counts = np.zeros((len(segment_ends), self.paths.size), np.int64)
        for start, stop in spans(self._costs(layout, baskets, values is not None), _WORK_PER_CALL):
            checkpoint()
            count_paths(layout, segment_ends, self.paths, (start, stop), work, counts)
        ordered = np.empty_like(counts)
        ordered[:, self.rows] = counts
        return ordered

    def _costs(self, layout: Occurrences, baskets: Sets, with_values: bool) -> np.ndarray:
        """About how many words and cells each path visits. An item's first path also reads its baskets."""
        firsts, lengths = self.paths.firsts, baskets.lengths.astype(float)
        visited = np.diff(layout.starts)[firsts] / (4 if with_values else 64)
        reading = 64 * (lengths @ lengths) / max(len(baskets.items), 1)
        return np.asarray(visited * (1 + reading * (np.diff(firsts, prepend=-1) != 0)))
