"""Baskets laid out so that those which hold an item can be visited quickly."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.jit import kernel, step
from basketry.core.sets import Sets
from basketry.errors import LimitError

END = -1


class Occurrences(NamedTuple):
    """`cells` holds each basket's items, followed by END.

    The baskets with item i begin at the cells `occurrences[starts[i]:starts[i + 1]]`.
    """

    cells: np.ndarray  # int32
    starts: np.ndarray  # int32
    occurrences: np.ndarray  # int32


# Applies a function to each of some values, one after another or on several threads.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


def lay_out(baskets: Sets, codes: np.ndarray, size: int) -> Occurrences:
    """Lay out baskets with their items recoded to 0 .. size - 1. Empty ones are left out."""
    return lay_out_parts([baskets], codes, size, map)


def cell_counts(baskets: Sets, codes: np.ndarray) -> np.ndarray:
    """How many cells `lay_out` makes of each basket."""
    lengths = baskets.sums((codes >= 0)[baskets.items])
    return lengths + (lengths > 0)


def lay_out_parts(parts: Sequence[Sets], codes: np.ndarray, size: int, each: Mapper) -> Occurrences:
    """The same for parts of the baskets, which are worked on side by side. Unused cells lie between them."""
    if len(parts) * size > sum(len(part.items) for part in parts):
        # Each part has a count for every item, which must not outweigh the baskets.
        parts = [Sets.join(parts)]
    firsts = offsets_of(np.array([len(part.items) + part.size + 1 for part in parts]))
    if firsts[-1] >= 2**31:
        raise LimitError("One process can mine at most two billion items. Use --engine spark.")
    cells, codes = np.empty(firsts[-1], np.int32), codes.astype(np.int32)
    # For each part, after one spare entry: how many baskets hold each item, and then where the next one goes.
    places, numbers = np.zeros((len(parts), size + 1), np.int32), range(len(parts))
    ends = list(each(lambda at: _fill_cells(parts[at], codes, firsts[at], cells, places[at]), numbers))
    counts = places[:, 1:].copy()
    starts = offsets_of(np.append(counts.sum(axis=0), 0)).astype(np.int32)
    places[:, 1:] = starts[:size] + counts.cumsum(axis=0) - counts
    occurrences = np.empty(starts[-1], np.int32)
    list(each(lambda at: _scatter(cells, firsts[at], ends[at], places[at], occurrences), numbers))
    return Occurrences(cells[: ends[-1]], starts, occurrences)


@kernel
def _fill_cells(baskets: Sets, codes: np.ndarray, first: int, cells: np.ndarray, counts: np.ndarray) -> int:
    end = first
    for row in range(len(baskets.offsets) - 1):
        start = end
        for position in range(baskets.offsets[row], baskets.offsets[row + 1]):
            code = codes[np.uint64(baskets.items[np.uint64(position)])]
            cells[np.uint64(end)] = code
            counts[np.uint64(code + 1)] += 1
            end += code >= 0
        cells[end] = END
        end += end > start
    return end


def _scattered(cells: np.ndarray, first: int, end: int, places: np.ndarray, occurrences: np.ndarray) -> None:
    """Write where each basket begins under each of its items. Item i's next place is `places[i + 1]`."""
    basket = first
    for at in range(first, end):
        cell = cells[np.uint64(at)]
        if cell == END:
            basket = at + 1
        else:
            place = np.uint64(cell + 1)
            occurrences[np.uint64(places[place])] = basket
            places[place] += 1


_scatter, _scatter_step = kernel(_scattered), step(_scattered)


@step
def list_occurrences(cells: np.ndarray, starts: np.ndarray, occurrences: np.ndarray) -> None:
    """A counting sort of the baskets by item. `starts` has two entries more than there are items."""
    for item in range(len(starts)):
        starts[item] = 0
    for at in range(len(cells)):
        # END lands in starts[1], which saves a branch that the processor could not predict.
        starts[np.uint64(cells[at] + 2)] += 1
    starts[1] = 0
    for item in range(2, len(starts)):
        starts[item] += starts[item - 1]
    _scatter_step(cells, 0, len(cells), starts, occurrences)
