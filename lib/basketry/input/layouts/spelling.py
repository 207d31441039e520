"""What is written beside an item's name and is no part of it: a quantity, or the point of a float."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import InputError
from basketry.input.values import refuse_rounded
from basketry.options import InputOptions

_TIMES = "\N{MULTIPLICATION SIGN}"
# For Python's patterns and Arrow's alike. The x needs its space, or 2x4 would be two of 4.
LEADING_QUANTITY = rf"\d+(?:[.,]\d+)? ?(?:{_TIMES} ?|[xX] )"
_QUANTITY = (
    rf"^\s*{LEADING_QUANTITY}|(?: ?{_TIMES} ?| [xX] ?)\d+\s*$| ?\((?:[x{_TIMES}] ?\d+|\d+ ?[x{_TIMES}])\)\s*$"
)
_NONE_BOUGHT = rf"^\s*0+ ?(?:{_TIMES}|[xX] ).*|.*(?:{_TIMES}| [xX]) ?0+\s*$"


@dataclass(frozen=True)
class Spelling:
    origin: str
    quantities: bool = False
    # pandas writes 7 as 7.0 in a column that has gaps.
    points: bool = False

    @classmethod
    def like(cls, origin: str, sample: Iterable[str], options: InputOptions) -> "Spelling":
        items = {item.strip() for item in set(sample)} - {""}
        floats = {item[:-2] for item in items if item.endswith(".0")}
        points = not floats.isdisjoint(items) and all(item.removesuffix(".0").isdigit() for item in items)
        if options.quantities is not None:
            return cls(origin, options.quantities, points)
        counted = {item: name for item in items if (name := re.sub(_QUANTITY, "", item)) != item}
        if counted and len(counted) == len(items):
            return cls(origin, quantities=True)
        # Packs such as 6 x eggs have one name each. A quantity gives one name several spellings.
        names = [*counted.values(), *items.intersection(counted.values())]
        if len(set(names)) < len(names) or 3 * len(counted) > len(items):
            raise InputError(
                f"{origin} has items such as {min(counted)!r}, whose number may be a quantity or "
                "part of the name.",
                {"quantities": True},
                {"quantities": False},
            )
        return cls(origin, points=points)

    def __call__(self, lists: pa.ListArray) -> pa.ListArray:
        refuse_rounded(lists.values, self.origin)
        if not (self.quantities or self.points):
            return lists
        distinct = lists.values.dictionary_encode()
        pattern = f"{_NONE_BOUGHT}|{_QUANTITY}" if self.quantities else r"\.0\s*$"
        names = pc.replace_substring_regex(distinct.dictionary, pattern, "")
        return pa.ListArray.from_arrays(lists.offsets, names.take(distinct.indices), mask=lists.is_null())
