"""Counting rules as they are made, and keeping them if they are few."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from basketry.core.rules.maker import Rules
from basketry.engine import Cache, Stream
from basketry.passes.rules.limits import too_many_rules

_RULES, _TOTALS = range(2)
# More bytes of rules are not held, but made again whenever they are read.
_MOST_KEPT = 2**29


class MadeRules(NamedTuple):
    batches: Stream[Rules]
    size: int
    nbytes: int
    cache: Cache | None

    def release(self) -> None:
        if self.cache:
            self.cache.release()


def made(
    rules: Stream[Rules], limit: float = math.inf, thinned: Callable[[Rules], Rules] = lambda batch: batch
) -> MadeRules:
    """Make the rules, of which there may be `limit` before each batch is thinned."""
    room = min(rules.engine.budget, _MOST_KEPT)
    # Threads share this, and so stop sooner. Each of Spark's tasks has a copy.
    together = np.zeros(2, np.int64)

    def counted(batches: Iterator[Rules]) -> Iterator[tuple[int, Any]]:
        seen = size = nbytes = left_out = 0
        for batch in batches:
            seen += batch.size
            together[0] += batch.size
            if together[0] > limit:
                break
            batch = thinned(batch)
            size, nbytes = size + batch.size, nbytes + batch.nbytes
            together[1] += batch.nbytes
            if together[1] <= room:
                yield _RULES, batch
            else:
                left_out += 1
        yield _TOTALS, (seen, size, nbytes, left_out)

    cache = rules.pipe(counted).cache()
    seen, size, nbytes, left_out = np.sum([(0, 0, 0, 0), *cache.collect(_TOTALS)], axis=0).tolist()
    if left_out or seen > limit:
        cache.release()
    if seen > limit:
        raise too_many_rules(int(limit))
    return (
        MadeRules(rules.map(thinned), size, nbytes, None)
        if left_out
        else MadeRules(cache.stream(_RULES), size, nbytes, cache)
    )
