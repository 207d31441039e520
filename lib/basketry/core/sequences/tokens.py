"""Sequences and customers' histories, both as flat runs of tokens.

A token is twice an item's id, plus 1 if the item opens a step. The items of a step ascend. So with a, b
and c as 0, 1 and 2, the sequence a + c → b has the tokens 1, 4, 3.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from basketry.core.jit import kernel
from basketry.core.sets import NO_ITEM, Sets, narrowed, widened

OPENS = 1
NO_TIMES = np.empty(0, np.int64)


class Histories(NamedTuple):
    """Each customer's tokens. `times` has the time of each token, and is empty where only order matters."""

    tokens: Sets
    times: np.ndarray = NO_TIMES  # int64

    @staticmethod
    def join(parts: Iterable["Histories"]) -> "Histories":
        parts = list(parts)
        times = np.concatenate([NO_TIMES, *(part.times for part in parts)])
        return Histories(Sets.join(part.tokens for part in parts), times)

    def take(self, mask: np.ndarray) -> "Histories":
        times = self.times[np.repeat(mask, self.tokens.lengths)] if len(self.times) else NO_TIMES
        return Histories(self.tokens.take(mask), times)

    def recode(self, codes: np.ndarray) -> "Histories":
        """Replace each item by its code, and drop it where that is NO_ITEM. Codes must keep their order."""
        offsets, tokens = np.zeros_like(self.tokens.offsets), np.empty_like(self.tokens.items)
        recoded = Histories(Sets(offsets, tokens), np.empty(len(self.times), np.int64))
        _recode(self, codes.astype(np.int32), recoded)
        return Histories(Sets(offsets, tokens[: offsets[-1]]), recoded.times[: offsets[-1]])


class Sequences(NamedTuple):
    tokens: Sets
    freq: np.ndarray  # int64
    # The freq of each sequence without its last step.
    earlier_freq: np.ndarray

    @staticmethod
    def join(parts: Iterable["Sequences"]) -> "Sequences":
        parts, none = list(parts), [np.empty(0, np.int64)]
        counts = (np.concatenate(none + [part[at] for part in parts]) for at in (1, 2))
        return Sequences(Sets.join(part.tokens for part in parts), *counts)

    def __reduce__(self) -> tuple[Any, ...]:
        return widened, (Sequences, self.tokens, narrowed(self.freq), narrowed(self.earlier_freq))

    @property
    def size(self) -> int:
        return self.tokens.size

    @property
    def nbytes(self) -> int:
        return self.tokens.nbytes + 2 * self.freq.nbytes

    def take(self, rows: np.ndarray) -> "Sequences":
        return Sequences(self.tokens.take(rows), self.freq[rows], self.earlier_freq[rows])


def steps_of(tokens: Sets) -> tuple[np.ndarray, Sets]:
    """The offsets of each row's steps, and the items of all those steps."""
    offsets = np.zeros(tokens.size + 1, np.int64)
    steps = Sets(np.empty(len(tokens.items) + 1, np.int64), np.empty_like(tokens.items))
    _cut_into_steps(tokens, offsets, steps)
    return offsets, Sets(steps.offsets[: offsets[-1] + 1], steps.items)


@kernel
def _recode(source: Histories, codes: np.ndarray, target: Histories) -> None:
    end = 0
    for customer in range(len(source.tokens.offsets) - 1):
        opens = 0
        for at in range(source.tokens.offsets[customer], source.tokens.offsets[customer + 1]):
            token = source.tokens.items[np.uint64(at)]
            code = codes[np.uint64(token >> 1)]
            # If a step's first item is dropped, the next one that stays opens the step.
            opens |= token & OPENS
            target.tokens.items[np.uint64(end)] = 2 * code + opens
            if len(source.times):
                target.times[np.uint64(end)] = source.times[np.uint64(at)]
            end += code != NO_ITEM
            opens &= code == NO_ITEM
        target.tokens.offsets[customer + 1] = end


@kernel
def _cut_into_steps(tokens: Sets, offsets: np.ndarray, steps: Sets) -> None:
    count = 0
    for row in range(len(offsets) - 1):
        for at in range(tokens.offsets[row], tokens.offsets[row + 1]):
            token = tokens.items[np.uint64(at)]
            steps.items[np.uint64(at)] = token >> 1
            steps.offsets[np.uint64(count)] = at
            count += token & OPENS
        offsets[row + 1] = count
    steps.offsets[count] = len(tokens.items)
