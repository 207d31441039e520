"""Whether a sequence's order matters: whether customers have its items that way round more than the other.

A link is an item of one step with an item of the next. A sequence is as well founded as its weakest link.
"""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance.binomial import evidence
from basketry.core.jit import kernel
from basketry.core.sets import Sets


class Links(NamedTuple):
    """For each key, first * items + second: the customers with the reverse, and the evidence."""

    keys: pa.Array
    reverse_freq: np.ndarray
    evidence: np.ndarray

    @staticmethod
    def judged(keys: np.ndarray, freq: np.ndarray, reverse_freq: np.ndarray, counts: np.ndarray) -> "Links":
        """A sign test on the customers who have only one of the two orders. `counts` has each item's.

        If order meant nothing, each of those would be as likely to have the other. They are not counted,
        and the most that they can be stands in, which errs on the safe side.
        """
        items = len(counts)
        with_both_items = np.minimum(counts[keys // items], counts[keys % items])
        one_way = np.minimum(freq + reverse_freq, 2 * with_both_items - freq - reverse_freq)
        this_way = (one_way + freq - reverse_freq) // 2
        log_tests = math.log(max(items * (items - 1), 1))
        return Links(pa.array(keys), reverse_freq, evidence(this_way, one_way, one_way / 2, log_tests))

    def places(self, keys: np.ndarray) -> np.ndarray:
        return np.asarray(pc.index_in(keys, self.keys))


def united(*keys: np.ndarray) -> np.ndarray:
    """The different keys, ascending. NumPy's own way hashes them, which takes many times as long."""
    ordered = np.sort(np.concatenate([np.empty(0, np.int64), *keys]))
    return np.asarray(ordered[np.diff(ordered, prepend=-1) != 0])


def links_of(offsets: np.ndarray, steps: Sets, items: int) -> tuple[np.ndarray, np.ndarray]:
    """The keys of all the links of sequences that are cut into steps, and the offsets of each one's."""
    starts = np.zeros(len(offsets), np.int64)
    _list_links(offsets, steps, items, starts, np.empty(0, np.int64))
    keys = np.empty(starts[-1], np.int64)
    _list_links(offsets, steps, items, starts, keys)
    return starts, keys


@kernel
def _list_links(offsets: np.ndarray, steps: Sets, items: int, starts: np.ndarray, keys: np.ndarray) -> None:
    """With no room for keys, it only counts them."""
    count = 0
    for row in range(len(offsets) - 1):
        for step in range(offsets[row] + 1, offsets[row + 1]):
            for first in range(steps.offsets[step - 1], steps.offsets[step]):
                for second in range(steps.offsets[step], steps.offsets[step + 1]):
                    if len(keys):
                        keys[count] = steps.items[first] * items + steps.items[second]
                    count += 1
        starts[row + 1] = count
