"""Frequent sequences as a tree, with a level for each length. What follows one level is the next."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.counting.pairs import Tally
from basketry.core.index import SetIndex
from basketry.core.sequences.miner.state import PASSED_OVER, Guide
from basketry.core.sequences.order import united
from basketry.core.sequences.tokens import OPENS, Sequences
from basketry.core.sets import Sets

# Counts under a guide's keys, of which there are so many, and gives those that are frequent.
Counter = Callable[[Guide, int], Tally]


class Level(NamedTuple):
    """Each row is its parent in the level before, plus a token. The rows go by their parents."""

    parents: np.ndarray
    tokens: np.ndarray
    freq: np.ndarray

    @staticmethod
    def of_items(freq: np.ndarray, min_count: int = 0) -> "Level":
        items = np.flatnonzero(freq >= min_count)
        return Level(0 * items, 2 * items + OPENS, freq[items])

    @staticmethod
    def join(parts: Sequence["Level"]) -> "Level":
        return Level(*np.hstack([np.empty((3, 0), np.int64), *parts]))

    @property
    def size(self) -> int:
        return len(self.tokens)

    def take(self, rows: np.ndarray) -> "Level":
        return Level(*(column[rows] for column in self))


def extend_freely(levels: Sequence[Level], rows: np.ndarray, items: int, count: Counter) -> Level:
    """What follows these rows of the last level. They must ascend."""
    tally = _in_order(count(_guide(levels, rows, Level.join([])), 2 * items * len(rows)))
    return Level(rows[tally.keys // (2 * items)], tally.keys % (2 * items), tally.counts)


def extend_by(levels: Sequence[Level], candidates: Level, count: Counter) -> Level:
    """Those candidates for the next level that are frequent."""
    if not candidates.size:
        return candidates
    guide = _guide(levels, united(candidates.parents), candidates)
    tally = _in_order(count(guide, len(guide.tokens)))
    return candidates.take(tally.keys - (len(guide.tokens) - candidates.size))._replace(freq=tally.counts)


def siblings(level: Level, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the rows with the same parent as each of these start, and how many they are."""
    starts, stops = (np.searchsorted(level.parents, level.parents[rows], side) for side in ("left", "right"))
    return starts, stops - starts


def from_siblings(level: Level, rows: np.ndarray) -> Level:
    """Candidates that follow these rows. Without --max-gap, a sequence is frequent less any item."""
    starts, sizes = siblings(level, rows)
    parents = np.repeat(rows, sizes)
    own = level.tokens[parents]
    other = level.tokens[np.arange(len(parents)) + np.repeat(starts - offsets_of(sizes)[:-1], sizes)]
    # A sibling's item may be a new step, or join the last one.
    possible = np.stack([other & OPENS > 0, (other > own) & (other & OPENS == own & OPENS)], axis=1).ravel()
    tokens = np.stack([other, other & ~OPENS], axis=1).ravel()[possible]
    return Level(np.repeat(parents, 2)[possible], tokens, 0 * tokens)


def listed(levels: Sequence[Level], customers: int) -> Iterator[Sequences]:
    """The sequences of each level."""
    tokens, freq, earlier_freq = np.empty((1, 0), np.int32), np.array([customers]), np.array([customers])
    for level in levels:
        tokens = np.column_stack([tokens[level.parents], level.tokens.astype(np.int32)])
        earlier_freq = np.where(level.tokens & OPENS, freq[level.parents], earlier_freq[level.parents])
        yield Sequences(Sets.of_rows(tokens), freq := level.freq, earlier_freq)


def closed_among(shorter: Sequences, longer: Sequences) -> Sequences:
    """Those of one level that no sequence of the next holds with the same freq."""
    index, is_closed = SetIndex(shorter.tokens), np.ones(shorter.size, bool)
    tokens = longer.tokens.items.reshape(longer.size, -1) if longer.size else np.empty((0, 0), np.int32)
    for place in range(tokens.shape[1]):
        rest = np.delete(tokens, place, axis=1)
        rest[:, place : place + 1] |= tokens[:, place : place + 1] & OPENS
        rows = index.find(Sets.of_rows(rest))
        is_closed[rows[shorter.freq[rows] == longer.freq]] = False
    return shorter.take(is_closed)


def _guide(levels: Sequence[Level], rows: np.ndarray, candidates: Level) -> Guide:
    """The way to these rows. Siblings along it stay in, since the search tries only those further down."""
    tiers, numbers, counts = [candidates.tokens], [0 * candidates.tokens], [0 * candidates.tokens]
    parents = candidates.parents
    for level in reversed(levels):
        above = united(level.parents[rows])
        kept = np.flatnonzero(np.isin(level.parents, above, kind="table"))
        tiers.append(level.tokens[kept])
        numbers.append(np.full(len(kept), PASSED_OVER))
        numbers[-1][np.searchsorted(kept, rows)] = np.arange(len(rows))
        counts.append(np.bincount(np.searchsorted(kept, parents), minlength=len(kept)))
        rows, parents = above, level.parents[kept]
    children = 1 + offsets_of(np.concatenate([[len(parents)], *reversed(counts)]))
    tokens, numbered = (np.concatenate([[0], *reversed(each)]) for each in (tiers, numbers))
    return Guide(children, tokens, numbered, len(levels))


def _in_order(tally: Tally) -> Tally:
    order = np.argsort(tally.keys)
    return Tally(tally.keys[order].astype(np.int64), tally.counts[order].astype(np.int64))
