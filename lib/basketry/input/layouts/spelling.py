"""What is written beside the items and is no part of them: quantities, padding, the point of a float."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import InputError
from basketry.input.text.splits import Rows
from basketry.input.values import MISSING, refuse_rounded
from basketry.options import InputOptions

_TIMES = "\N{MULTIPLICATION SIGN}"
# For Python's patterns and Arrow's alike. The x needs its space, or 2x4 would be two of 4.
LEADING_QUANTITY = rf"\d+(?:[.,]\d+)? ?(?:{_TIMES} ?|[xX] )"
_QUANTITY = (
    rf"^\s*{LEADING_QUANTITY}|(?: ?{_TIMES} ?| [xX] ?)\d+\s*$| ?\((?:[x{_TIMES}] ?\d+|\d+ ?[x{_TIMES}])\)\s*$"
)
_NONE_BOUGHT = rf"^\s*0+ ?(?:{_TIMES}|[xX] ).*|.*(?:{_TIMES}| [xX]) ?0+\s*$"
# Without a sign for times, a number may as well be a size.
_BARE_NUMBERS = (r" ?\(\d+\)\s*$", r" ?: ?\d+\s*$", r"^\s*\d+ ")


@dataclass(frozen=True)
class Spelling:
    origin: str
    # A pattern for what to take out of each item.
    noise: str = ""

    @classmethod
    def counted(cls, origin: str) -> "Spelling":
        return cls(origin, f"{_NONE_BOUGHT}|{_QUANTITY}")

    @classmethod
    def like(cls, origin: str, rows: Rows, options: InputOptions) -> "Spelling":
        padding = _padding(rows)
        items = {item.strip() for item in set().union(*rows)} - {"", *padding}
        noise = [rf"^\s*{re.escape(word)}\s*$" for word in padding]
        # pandas writes 7 as 7.0 in a column that has gaps.
        floats = {item[:-2] for item in items if item.endswith(".0")}
        if not floats.isdisjoint(items) and all(item.removesuffix(".0").isdigit() for item in items):
            noise.append(r"\.0\s*$")
        if options.quantities is not False:
            noise += _quantities(origin, items, stated=bool(options.quantities))
        return cls(origin, "|".join(noise))

    def __call__(self, lists: pa.ListArray) -> pa.ListArray:
        refuse_rounded(lists.values, self.origin)
        if not self.noise:
            return lists
        distinct = lists.values.dictionary_encode()
        names = pc.replace_substring_regex(distinct.dictionary, self.noise, "")
        return pa.ListArray.from_arrays(lists.offsets, names.take(distinct.indices), mask=lists.is_null())


def _padding(rows: Rows) -> list[str]:
    """NA as R fills short rows with it: several times over, and never before an item."""
    for word in {row[-1] for row in rows if len(row) > 2 and row[-1] == row[-2]} - {""}:
        if word.casefold() in MISSING and all(
            set(row[row.index(word) :]) == {word} for row in rows if word in row
        ):
            return [word]
    return []


def _quantities(origin: str, items: Collection[str], stated: bool) -> list[str]:
    for pattern in (_QUANTITY, *_BARE_NUMBERS):
        counted = {
            item: name for item in items if (name := re.sub(pattern, "", item)) != item and not name.isdigit()
        }
        is_everywhere = len(counted) == len(items) > 0
        # Packs such as 6 x eggs have one name each. A quantity gives one name several spellings.
        names = [*counted.values(), *set(items).intersection(counted.values())]
        is_respelled = len(set(names)) < len(names)
        if pattern == _QUANTITY:
            if is_everywhere or (stated and counted):
                return [_NONE_BOUGHT, _QUANTITY]
            is_doubtful = is_respelled or 3 * len(counted) > len(items)
        elif is_everywhere and stated:
            return [pattern]
        else:
            is_doubtful = is_everywhere and is_respelled
        if is_doubtful:
            raise InputError(
                f"{origin} has items such as {min(counted)!r}, whose number may be a quantity or part of "
                "the name.",
                {"quantities": True},
                {"quantities": False},
            )
    return [_NONE_BOUGHT, _QUANTITY] if stated else []
