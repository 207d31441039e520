"""What the search works on. All of it lives in arrays, so that the search can stop and resume."""

from typing import NamedTuple

import numpy as np

from basketry.core.jit import records
from basketry.core.sequences.tokens import Sequences
from basketry.core.sets import Sets

LONGEST_SEQUENCE = 1_000
NO_LIMIT = 2**63 - 1
# In a guide: a node that the search does not enter.
PASSED_OVER = -1
_BATCH_ROWS = 2**15

# One match of a sequence: the cells of its last and first items, and where the customer's cells stop.
END = np.dtype([(name, np.int32) for name in ("cell", "first", "stop")])
# For one token: the customers and the cells that have it, and the last of those customers.
_TALLY = np.dtype([(name, np.int32) for name in ("freq", "cells", "customer", "mark")])
# 64 steps of a bitmap: where a match ends, and which steps follow one. `place` is that in the table.
_WORD = np.dtype([(name, np.uint64) for name in ("place", "ends", "after")])

# A token that makes a frame's sequence longer and keeps it frequent. `node` is its place in the guide.
_MEMBER = ("token", "freq", "node", "ends", "ends_stop")

# One sequence on the stack. Its depth is its number of items.
_FRAME = (
    *("freq", "earlier_freq", "node"),
    "started",  # whether its first step has an item that may start a sequence
    *("members", "width", "next"),  # where the members start, how many there are, how many are still to visit
    "has_bitmap",  # whether its matches are words, and its members' ends are not listed
    *("words", "words_stop", "ends_stop"),
)

_CURSOR = (
    *("depth", "found", "effort", "touched", "round", "fetched"),
    *("columns", "height"),  # the shape of the table
    *("members_needed", "ends_needed", "words_needed", "table_needed", "stops_needed"),
)


class Gaps(NamedTuple):
    """Inclusive bounds on the time between one step and the next, and between the first and the last."""

    min_gap: int = 0
    max_gap: int = NO_LIMIT
    max_span: int = NO_LIMIT


class Root(NamedTuple):
    """The histories, and the matches of each single item."""

    offsets: np.ndarray
    cells: np.ndarray  # tokens
    times: np.ndarray
    ends: np.ndarray  # END, item by item
    starts: np.ndarray  # where each item's ends start
    freq: np.ndarray
    has_baskets: bool  # whether any step has two items


class Guide(NamedTuple):
    """A tree of sequences for the search to follow. It counts the ways to extend those of `depth` items.

    Node 0 is the empty sequence, and node n has the children `children[n]` to `children[n + 1]`. If the
    nodes at `depth` have children, only those are counted, each under its own node as the key. If not, every
    token is, under the key number * tokens + token.
    """

    children: np.ndarray
    tokens: np.ndarray
    numbers: np.ndarray  # of the nodes at `depth`, or PASSED_OVER
    depth: int


UNGUIDED = Guide(np.zeros(2, np.int64), np.zeros(1, np.int64), np.zeros(1, np.int64), depth=0)


class Goal(NamedTuple):
    min_count: int
    max_length: int
    gaps: Gaps
    no_repeats: bool
    closed: bool
    # For each item: whether it may start, and whether it may end, a sequence.
    may_start: np.ndarray
    may_end: np.ndarray

    @staticmethod
    def of_all(items: int, min_count: int, gaps: Gaps) -> "Goal":
        every = np.ones(items, bool)
        return Goal(min_count, NO_LIMIT, gaps, False, False, every, every)


class Workspace(NamedTuple):
    cursor: np.recarray
    frames: np.recarray
    sequence: np.ndarray  # the current tokens
    # These three are stacks, shared by all frames, that grow on demand.
    members: np.recarray
    ends: np.ndarray
    words: np.ndarray
    # For each token. They are zero between steps of the search, which lists those that it has touched.
    tallies: np.ndarray
    touched: np.ndarray
    # The steps of the customers that have the first frame with a bitmap, one bit for each. An item's column
    # has the steps that hold it. A second set of columns has only the last of those for each customer.
    table: np.ndarray
    tops: np.ndarray  # the last step of each customer
    columns: np.ndarray  # of each item
    # For closed sequences: where the cells stop of each step's customer, and of each that has the sequence.
    stops: np.ndarray
    holders: np.ndarray
    rounds: np.ndarray  # for each item, the last round of an intersection that it survived

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self)


def workspace(root: Root, goal: Goal) -> Workspace:
    items = len(root.freq)
    work = Workspace(
        cursor=records(1, *_CURSOR),
        frames=records(LONGEST_SEQUENCE + 2, *_FRAME),
        sequence=np.empty(LONGEST_SEQUENCE + 1, np.int32),
        members=records(items, *_MEMBER),
        ends=np.empty(0, END).view(np.recarray),
        words=np.empty(0, _WORD).view(np.recarray),
        tallies=np.zeros(2 * items, _TALLY).view(np.recarray),
        touched=np.empty(2 * items + 1, np.int32),
        table=np.empty(0, np.uint64),
        tops=np.empty(0, np.uint64),
        columns=np.empty(items, np.int64),
        stops=np.empty(0, np.int32),
        holders=np.empty(root.freq.max(initial=0) if goal.closed else 0, np.int32),
        rounds=np.zeros(items, np.int64),
    )
    work.frames[0].freq = len(root.offsets) - 1
    return work


def start_from(items: np.ndarray, nodes: np.ndarray, root: Root, work: Workspace) -> None:
    """Make these items the members of the empty sequence."""
    members, frame = work.members[: len(items)], work.frames[0]
    members["token"], members["freq"], members["node"] = 2 * items + 1, root.freq[items], nodes
    members["ends"], members["ends_stop"] = root.starts[items], root.starts[items + 1]
    frame.width = frame.next = len(items)


def enlarged(work: Workspace) -> Workspace:
    """The workspace with the room that the search asked for."""
    cursor = work.cursor[0]

    def grown(stack: np.ndarray, needed: int, is_in_use: bool = True) -> np.ndarray:
        if len(stack) >= needed:
            return stack
        larger = np.empty_like(stack, shape=max(needed + needed // 2, 2**12))
        if is_in_use:
            larger[: len(stack)] = stack
        return larger

    return work._replace(
        members=grown(work.members, cursor.members_needed).view(np.recarray),
        ends=grown(work.ends, cursor.ends_needed),
        words=grown(work.words, cursor.words_needed),
        table=grown(work.table, cursor.table_needed, is_in_use=False),
        tops=grown(work.tops, cursor.words_needed),
        stops=grown(work.stops, cursor.stops_needed, is_in_use=False),
    )


def output(root: Root) -> Sequences:
    """Under a guide there are no tokens, and `earlier_freq` holds the key of each count."""
    rows = _BATCH_ROWS + 2 * len(root.freq)
    tokens = Sets(np.zeros(rows + 1, np.int64), np.empty(8 * _BATCH_ROWS + LONGEST_SEQUENCE, np.int32))
    return Sequences(tokens, np.empty(rows, np.int64), np.empty(rows, np.int64))


def drain(work: Workspace, found: Sequences) -> Sequences:
    """A copy of the filled part of the output, which is then free again."""
    count, work.cursor[0].found = work.cursor[0].found, 0
    offsets = found.tokens.offsets[: count + 1].copy()
    tokens = Sets(offsets, found.tokens.items[: offsets[-1]].copy())
    return Sequences(tokens, found.freq[:count].copy(), found.earlier_freq[:count].copy())
