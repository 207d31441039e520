"""What the first rows of a column show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from basketry.input import values


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Sequence[str]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.cells))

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
        """A weight above 1 if one of the nouns is in the name, and the higher the earlier that stands."""
        words = values.words(self.name)
        exact = [2 - at / 50 for at, noun in enumerate(nouns) if values.names_one_of(self.name, [noun])]
        return max(exact, default=1.4 if any(noun in word for noun in nouns for word in words) else 1)
