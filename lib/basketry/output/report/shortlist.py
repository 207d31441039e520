"""Choosing the rows that fit on the page, from a stream of any length."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.output.labels import as_text

# It puts the rows of one scope in reading order, and may drop those that repeat others.
Order = Callable[[pa.Table], pa.Table]
# This share of the room goes to the first rows of each scope, whatever their items.
_LEADERS = 0.2


class Shortlist:
    """Holds a few times `room` rows at most. Each has a `scope`, and items in the columns `sides`.

    The leaders of each scope come first. Then the items take turns: every item's best row, every
    item's second best, and so on. One strong pattern therefore cannot crowd out the other items.
    """

    def __init__(self, sides: Sequence[str], order: Order, room: int, scopes: int) -> None:
        self._sides, self._order, self._room = sides, order, room
        self._leaders = _LEADERS * room / scopes
        self._held: list[pa.Table] = []
        self._tallies: list[pa.Table] = []
        self.offered: Counter[int] = Counter()

    def add(self, rows: pa.Table) -> None:
        if not len(rows):
            return
        self.offered.update(dict(enumerate(np.bincount(rows["scope"].to_numpy()).tolist())))
        self._held.append(rows)
        self._tallies += [_tally(rows, side) for side in self._sides]
        if sum(map(len, self._held)) > 4 * self._room:
            self._held, self._tallies = [self.rows().drop_columns("place")], [self.offered_by_item()]

    def offered_by_item(self) -> pa.Table:
        """For each `scope` and `item`, as text, how many `rows` had it."""
        return _summed(pa.concat_tables(self._tallies))

    def rows(self) -> pa.Table:
        """The chosen rows, with their `place` in their scope. The first have the best claim to stay."""
        if not self._held:
            return pa.table({"scope": np.empty(0, int), "place": np.empty(0, int)})
        rows = pa.concat_tables(self._held, promote_options="permissive").sort_by("scope")
        sizes = np.unique(rows["scope"].to_numpy(), return_counts=True)[1]
        starts = np.cumsum(sizes) - sizes
        ordered = [
            start + self._ordered(rows.slice(start, size)) for start, size in zip(starts, sizes, strict=True)
        ]
        rows, places = rows.take(np.concatenate(ordered)), np.arange(len(rows)) - np.repeat(starts, sizes)
        turns = np.where(places < self._leaders, -1, _turns(rows, self._sides))
        return rows.append_column("place", [places]).take(np.lexsort([places, turns])[: self._room])

    def _ordered(self, rows: pa.Table) -> np.ndarray:
        """The rows' numbers in reading order. Those that the order drops follow the others."""
        rows = rows.append_column("number", [np.arange(len(rows))])
        kept = self._order(rows)["number"].to_numpy()
        dropped = np.setdiff1d(np.arange(len(rows)), kept)
        if len(kept) and len(dropped):
            dropped = dropped[self._ordered(rows.take(dropped).drop_columns("number"))]
        return np.concatenate([kept, dropped])


def items_in(column: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The items of a column, however deep in lists they stand, and the row of each."""
    items = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    rows = np.arange(len(items))
    while pa.types.is_list(items.type):
        items, rows = items.flatten(), np.repeat(rows, pc.list_value_length(items).to_numpy())
    return items, rows


def _tally(rows: pa.Table, side: str) -> pa.Table:
    items, row = items_in(rows[side])
    items = items.dictionary_encode()
    width = len(items.dictionary)
    # A sequence may hold an item twice.
    row, item = np.divmod(pc.unique(row * width + items.indices.to_numpy()).to_numpy(), width)
    keys, counts = pc.value_counts(rows["scope"].to_numpy()[row] * width + item).flatten()
    scope, item = np.divmod(keys.to_numpy(), width)
    return pa.table({"scope": scope, "item": as_text(items.dictionary).take(item), "rows": counts})


def _summed(tallies: pa.Table) -> pa.Table:
    sums = tallies.group_by(["scope", "item"]).aggregate([("rows", "sum")])
    return pa.table({"scope": sums["scope"], "item": sums["item"], "rows": sums["rows_sum"]})


def _turns(ranked: pa.Table, sides: Sequence[str]) -> np.ndarray:
    """Each row's best place among the rows of any of its items."""
    listed = [items_in(ranked[side]) for side in sides]
    lengths = sum(np.bincount(rows, minlength=len(ranked)) for _, rows in listed)
    # Pairs queue apart, because the longer rules of a pattern outscore them and are harder to act on.
    queues = 2 * ranked["scope"].to_numpy() + (lengths == 2)
    turns = np.full(len(ranked), len(ranked))
    for items, rows in listed:
        codes = items.dictionary_encode()
        np.minimum.at(
            turns, rows, places_in_queues(queues[rows] * len(codes.dictionary) + codes.indices.to_numpy())
        )
    return turns


def places_in_queues(queues: np.ndarray) -> np.ndarray:
    """For each entry, how many before it are in the same queue."""
    # NumPy sorts keys of up to 16 bits by radix.
    order = np.argsort(queues.astype(np.min_scalar_type(queues.max())), kind="stable")
    sizes = np.diff(np.flatnonzero(np.diff(queues[order], prepend=-1, append=-1)))
    places = np.empty(len(queues), np.int64)
    places[order] = np.arange(len(queues)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places
