"""What the search by value works on. All of it lives in arrays, so that the search can stop and resume."""

from typing import NamedTuple

import numpy as np

from basketry.core.jit import records
from basketry.core.miner.state import grown
from basketry.core.sets import Sets
from basketry.core.value.itemsets import ValuedItemsets

# An item that can be added to a frame's itemset. Its `freq` and `value` are those of the set with it.
MEMBER = (
    *("item_id", "freq", "value"),
    "bound",  # no set under this branch is worth more
    *("followed", "cells"),  # the baskets in which items follow it, and the cells that their rows have left
    *("start", "stop"),  # where its occurrences are
)
# One projection on the stack: where its members start, how many there are, and how many were visited.
_FRAME = ("members", "width", "next", "cells_end")
# What a projection has of one of its parent's members. `place` is where that stands among its own, or -1.
_TALLY = ("freq", "value", "bound", "place")
_CURSOR = ("depth", "min_count", "found", "cells_needed", "members_needed", "slots_needed")


class Cells(NamedTuple):
    """Rows of baskets. A row has its items, the rarest first, as places among its frame's members.

    It ends in a cell whose item is minus the number of baskets that it stands for, and whose value is what
    they paid for the frame's itemset. `occurrences` lists, for each member, the cells that hold it.
    """

    items: np.ndarray  # int32
    values: np.ndarray  # int64
    occurrences: np.ndarray  # int32

    @staticmethod
    def empty(size: int) -> "Cells":
        return Cells(np.empty(size, np.int32), np.empty(size, np.int64), np.empty(size, np.int32))


class Root(NamedTuple):
    cells: Cells
    members: np.recarray
    # The items that every basket had, and that every set begins with.
    prefix: np.ndarray
    longest: int


class Goal(NamedTuple):
    roots: np.ndarray  # places among the root's members
    min_counts: np.ndarray  # for each of those members
    min_value: np.ndarray  # one number, which may rise while the search is paused
    min_length: int
    max_length: int
    stops_at_flood: bool


class Workspace(NamedTuple):
    cursor: np.recarray
    frames: np.recarray
    itemset: np.ndarray
    # These two are stacks, shared by all frames but the root. They grow on demand, and so does `slots`.
    members: np.recarray
    cells: Cells
    slots: np.ndarray  # the hash table for merging rows
    # For each place in a frame. Their freq is zero between steps.
    tallies: np.recarray
    # The places that occur in the projection being made.
    seen: np.ndarray


class Found(NamedTuple):
    """The search's output buffer."""

    sets: Sets
    freq: np.ndarray
    ticks: np.ndarray

    @staticmethod
    def empty(rows: int, longest: int) -> "Found":
        sets = Sets(np.zeros(rows + 1, np.int64), np.empty(16 * rows + longest, np.int32))
        return Found(sets, np.empty(rows, np.int64), np.empty(rows, np.int64))

    def drained(self, work: Workspace) -> ValuedItemsets:
        """A copy of the filled part."""
        count, work.cursor[0].found = work.cursor[0].found, 0
        offsets, items = self.sets.slice(0, count)
        return ValuedItemsets.made(
            Sets(offsets, items.copy()), self.freq[:count].copy(), self.ticks[:count].copy()
        )


def workspace(root: Root) -> Workspace:
    size = len(root.members)
    return Workspace(
        cursor=records(1, *_CURSOR),
        frames=records(root.longest + 2, *_FRAME),
        itemset=np.resize(root.prefix, root.longest + 1),
        members=records(0, *MEMBER),
        cells=Cells.empty(0),
        slots=np.empty(0, np.int32),
        tallies=records(size, *_TALLY),
        seen=np.empty(size + 1, np.int32),
    )


def bytes_needed(work: Workspace) -> int:
    cursor = work.cursor[0]
    return int(16 * cursor.cells_needed + work.members.itemsize * cursor.members_needed)


def enlarged(work: Workspace) -> Workspace:
    """The workspace with the room that the search asked for."""
    cursor, frame = work.cursor[0], work.frames[work.cursor[0].depth]
    return work._replace(
        members=grown(work.members, frame.members + frame.width, cursor.members_needed).view(np.recarray),
        cells=Cells(*(grown(stack, frame.cells_end, cursor.cells_needed) for stack in work.cells)),
        slots=grown(work.slots, 0, cursor.slots_needed),
    )
