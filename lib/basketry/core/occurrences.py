"""Baskets laid out so that those which hold an item can be visited quickly."""

from typing import NamedTuple

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.sets import Sets
from basketry.errors import LimitError


class Layout(NamedTuple):
    """`cells` holds each basket as minus its weight followed by its items, and ends with a negative cell.

    The baskets with item i begin at the cells `occurrences[starts[i]:starts[i + 1]]`.
    """

    cells: np.ndarray  # int32
    starts: np.ndarray  # int32
    occurrences: np.ndarray  # int32


def lay_out(baskets: Sets, codes: np.ndarray, size: int, weights: np.ndarray | None = None) -> Layout:
    """Lay out baskets with their items recoded to 0 .. size - 1. Empty ones are left out."""
    capacity = len(baskets.items) + baskets.size + 1
    if capacity >= 2**31:
        raise LimitError("One process can mine at most two billion items. Use basketry.mine on Spark.")
    weights = np.ones(baskets.size, np.int32) if weights is None else weights.astype(np.int32)
    layout = Layout(*(np.empty(length, np.int32) for length in (capacity, size + 2, len(baskets.items))))
    end = _lay_out(baskets, codes.astype(np.int32), weights, layout)
    return layout._replace(cells=layout.cells[:end])


@kernel
def _lay_out(baskets: Sets, codes: np.ndarray, weights: np.ndarray, layout: Layout) -> int:
    cells, end = layout.cells, 0
    for row in range(len(weights)):
        start = end
        cells[end] = -weights[row]
        end += 1
        for position in range(baskets.offsets[row], baskets.offsets[row + 1]):
            code = codes[baskets.items[position]]
            cells[end] = code
            end += code >= 0
        end = end if end - start > 1 else start
    cells[end] = -1
    list_occurrences(cells[:end], layout.starts, layout.occurrences)
    return end + 1


@step
def list_occurrences(cells: np.ndarray, starts: np.ndarray, occurrences: np.ndarray) -> None:
    """A counting sort of the baskets by item. `starts` has two entries more than there are items."""
    for item in range(len(starts)):
        starts[item] = 0
    for at in range(len(cells)):
        # Weights land in starts[1], which saves a branch that the processor could not predict.
        starts[max(cells[at], -1) + 2] += 1
    starts[1] = 0
    for item in range(2, len(starts)):
        starts[item] += starts[item - 1]
    basket = 0
    for at in range(len(cells)):
        item = cells[at]
        if item < 0:
            basket = at
        else:
            occurrences[starts[item + 1]] = basket
            starts[item + 1] += 1
