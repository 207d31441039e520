"""Choosing the rows that fit on the page, from a stream of any length."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SIDES = ("items", "antecedent", "consequent")
# This share of the room goes to the highest scores, whatever their items.
_LEADERS = 0.2


class Shortlist:
    """Holds a few times `room` rows at most. Each has a `scope`, and lists of items in some of SIDES.

    The leaders of each scope come first. Then the items take turns: every item's best row, every
    item's second best, and so on. One strong pattern therefore cannot crowd out the other items.
    """

    def __init__(self, score: str, room: int, scopes: int) -> None:
        self.score, self.room = score, room
        self.leaders = _LEADERS * room / scopes
        self.offered: Counter[int] = Counter()
        self._held: list[pa.Table] = []

    def add(self, rows: pa.Table) -> None:
        self.offered.update(dict(enumerate(np.bincount(rows["scope"].to_numpy()).tolist())))
        self._held += [rows] if len(rows) else []
        if sum(map(len, self._held)) > 4 * self.room:
            self._held = [self.rows()]

    def rows(self) -> pa.Table:
        """The chosen rows, those with the best claim to a place first."""
        if not self._held:
            return pa.table({})
        rows = pa.concat_tables(self._held)
        by_score = np.argsort(-rows[self.score].to_numpy(), kind="stable")
        ranked = rows.select([name for name in ("scope", *SIDES) if name in rows.column_names]).take(by_score)
        turns = _turns(ranked)
        turns[_places(ranked["scope"].to_numpy()) < self.leaders] = -1
        return rows.take(by_score[np.argsort(turns, kind="stable")[: self.room]])


def _turns(ranked: pa.Table) -> np.ndarray:
    """Each row's best place among the rows of any of its items."""
    sides = [ranked[name].combine_chunks() for name in SIDES if name in ranked.column_names]
    lengths = [pc.list_value_length(side).to_numpy() for side in sides]
    # Pairs queue apart, because the longer rules of a pattern outscore them and are harder to act on.
    kinds = 2 * ranked["scope"].to_numpy() + (sum(lengths) == 2)
    turns = np.full(len(ranked), len(ranked))
    for side, length in zip(sides, lengths, strict=True):
        items = side.flatten().dictionary_encode()
        places = _places(np.repeat(kinds, length) * len(items.dictionary) + items.indices.to_numpy())
        turns = np.minimum(turns, np.minimum.reduceat(places, np.cumsum(length) - length))
    return turns


def _places(queues: np.ndarray) -> np.ndarray:
    """For each entry, how many before it are in the same queue."""
    # NumPy sorts keys of up to 16 bits by radix.
    order = np.argsort(queues.astype(np.min_scalar_type(queues.max())), kind="stable")
    sizes = np.diff(np.flatnonzero(np.diff(queues[order], prepend=-1, append=-1)))
    places = np.empty(len(queues), np.int64)
    places[order] = np.arange(len(queues)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places
