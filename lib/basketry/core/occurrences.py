"""Baskets laid out so that those which hold an item can be visited quickly."""

from typing import NamedTuple

import numpy as np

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


def lay_out(baskets: Sets, codes: np.ndarray, size: int) -> Occurrences:
    """Lay out baskets with their items recoded to 0 .. size - 1. Empty ones are left out."""
    capacity = len(baskets.items) + baskets.size + 1
    if capacity >= 2**31:
        raise LimitError("One process can mine at most two billion items. Use basketry.mine on Spark.")
    layout = Occurrences(*(np.empty(length, np.int32) for length in (capacity, size + 2, len(baskets.items))))
    end = _lay_out(baskets, codes.astype(np.int32), layout)
    return layout._replace(cells=layout.cells[:end])


@kernel
def _lay_out(baskets: Sets, codes: np.ndarray, layout: Occurrences) -> int:
    cells, end = layout.cells, 0
    for row in range(len(baskets.offsets) - 1):
        start = end
        for position in range(baskets.offsets[row], baskets.offsets[row + 1]):
            code = codes[np.uint64(baskets.items[np.uint64(position)])]
            cells[np.uint64(end)] = code
            end += code >= 0
        cells[end] = END
        end += end > start
    list_occurrences(cells[:end], layout.starts, layout.occurrences)
    return end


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
    basket = 0
    for at in range(len(cells)):
        if cells[at] == END:
            basket = at + 1
        else:
            place = np.uint64(cells[at] + 1)
            occurrences[np.uint64(starts[place])] = basket
            starts[place] += 1
