"""Work that needs the freq of other itemsets, written once whether those are at hand or far away."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from basketry.core.sets import Sets

FreqOf = Callable[[Sets], np.ndarray]


class Step(NamedTuple):
    """One question about each row of a batch, and what to do with the answers.

    Batches have a `take` method, so that their rows can travel to where the answers are.
    """

    # One set for each row, or None to let the batch pass untouched.
    ask: Callable[[Any], Sets | None]
    then: Callable[[Any, np.ndarray], Iterable[Any]]

    def run(self, batches: Iterable[Any], freq_of: FreqOf) -> Iterator[Any]:
        for batch in batches:
            asked = self.ask(batch)
            if asked is None:
                yield batch
            elif asked.size:
                yield from self.then(batch, freq_of(asked))


def run_steps(steps: list[Step], batches: Iterable[Any], freq_of: FreqOf) -> Iterator[Any]:
    for step in steps:
        batches = step.run(batches, freq_of)
    return iter(batches)
