"""What the first rows of a column show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from basketry.input import values

# The options of one way to read a table.
Reading = dict[str, Any]
Scored = Iterator[tuple[float, Reading]]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Sequence[str]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.cells))

    @cached_property
    def codes(self) -> np.ndarray:
        """A number for each row's value, and -1 where it has none."""
        places = {cell: at for at, cell in enumerate(self.counts) if cell.casefold() not in values.MISSING}
        return np.array([places.get(cell, -1) for cell in self.cells], np.int64)

    @cached_property
    def fill(self) -> float:
        return self.counts.total() / max(len(self.cells), 1)

    @cached_property
    def kind(self) -> str:
        kind = values.kind_of(self.cells)
        is_whole = kind == "number" and not any(
            set(".,") & set(cell.removesuffix(".0")) for cell in self.counts
        )
        return "whole" if is_whole else kind

    @property
    def is_id(self) -> bool:
        return len(self.counts) == len(self.cells) > 2 or (
            values.is_key_name(self.name) and len(self.counts) > 1
        )

    @cached_property
    def says_no(self) -> bool:
        return not values.WRITTEN_NO.isdisjoint(map(str.casefold, self.counts))

    def named(self, nouns: Sequence[str]) -> float:
        """Up to 1 if one of the nouns is in the name, and the more the earlier that stands."""
        words = values.words(self.name)
        exact = [1 - at / 100 for at, noun in enumerate(nouns) if values.names_one_of(self.name, [noun])]
        return max(exact, default=0.5 if any(noun in word for noun in nouns for word in words) else 0)
