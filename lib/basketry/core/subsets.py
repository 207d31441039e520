"""Finding which of many stored sets lie inside a given set, without looking at the unrelated ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.sets import Sets

_BATCH = 2**20


class Matches(NamedTuple):
    """Query `queries[i]` holds all of the stored set `rows[i]`. A query's matches are together."""

    queries: np.ndarray
    rows: np.ndarray


class SubsetIndex:
    """Non-empty sorted sets in lexical order, which is a trie: a run of rows shares each prefix."""

    def __init__(self, sets: Sets, only: np.ndarray | None = None) -> None:
        """`only` is a mask of the sets to index."""
        order = sets.lexical_order()
        self._rows = order if only is None else order[only[order]]
        self._sets = sets.take(self._rows)
        self._first_rows = np.searchsorted(self._sets.firsts, np.arange(sets.items.max(initial=-1) + 2))

    def inside(self, queries: Sets) -> Iterator[Matches]:
        """Match sorted queries, in bounded batches that do not split a query."""
        capacity = _BATCH + self._sets.size
        stack = np.empty((self._sets.lengths.max(initial=0) + 1, 3), np.int64)
        cursor = np.zeros(1, np.int64)
        while cursor[0] < queries.size:
            found = Matches(np.empty(capacity, np.int64), np.empty(capacity, np.int64))
            count = _match(self._sets, self._first_rows, queries, cursor, stack, found)
            yield Matches(found.queries[:count], self._rows[found.rows[:count]])


@kernel
def _match(
    sets: Sets, first_rows: np.ndarray, queries: Sets, cursor: np.ndarray, stack: np.ndarray, found: Matches
) -> int:
    """`stack[d]` has the rows that share a matched prefix of d items, and the query's next item to try."""
    count = 0
    while cursor[0] < len(queries.offsets) - 1 and count < _BATCH:
        query = cursor[0]
        cursor[0] += 1
        depth = 0
        stack[0, 0], stack[0, 1], stack[0, 2] = 0, len(sets.offsets) - 1, queries.offsets[query]
        while depth >= 0:
            start, stop, position = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            if start == stop or position == queries.offsets[query + 1]:
                depth -= 1
                continue
            item = queries.items[position]
            if depth:
                start = _first_from(sets, start, stop, depth, item)
                stop = _first_from(sets, start, stop, depth, item + 1)
            else:
                last = len(first_rows) - 1
                start, stop = first_rows[min(item, last)], first_rows[min(item + 1, last)]
            stack[depth, 0], stack[depth, 2] = stop, position + 1
            while start < stop and sets.offsets[start + 1] - sets.offsets[start] == depth + 1:
                found.queries[count], found.rows[count] = query, start
                count += 1
                start += 1
            if start < stop:
                depth += 1
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = start, stop, position + 1
    return count


@step
def _first_from(sets: Sets, start: int, stop: int, depth: int, item: int) -> int:
    """The first row whose item at `depth` is `item` or a later one."""
    while start < stop and sets.items[sets.offsets[start] + depth] < item:
        middle = (start + stop) // 2
        if sets.items[sets.offsets[middle] + depth] < item:
            start = middle + 1
        else:
            stop = middle
    return start
