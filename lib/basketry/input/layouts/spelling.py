"""What is written beside the items and is no part of them: quantities, padding, the point of a float."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import text_bytes
from basketry.errors import InputError
from basketry.input.detect.shape.dialect import SEPARATORS, spelled
from basketry.input.readers.text.splits import Rows
from basketry.input.values import padding_of, refuse_rounded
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
    # Whether the first rows showed no quantities, and no flag says that there are none.
    expects_none: bool = False
    # The items of the first rows, unless it is settled what parts them.
    known: tuple[str, ...] = ()
    # Whether any of those rows has several, and so shows a separator.
    is_parted: bool = True

    @classmethod
    def counted(cls, origin: str) -> "Spelling":
        return cls(origin, f"{_NONE_BOUGHT}|{_QUANTITY}")

    @classmethod
    def like(cls, origin: str, rows: Rows, options: InputOptions) -> "Spelling":
        padding = padding_of(rows)
        items = {item.strip() for item in set().union(*rows)} - {"", *padding}
        noise = [rf"^\s*{re.escape(word)}\s*$" for word in padding]
        # pandas writes 7 as 7.0 in a column that has gaps.
        floats = {item[:-2] for item in items if item.endswith(".0")}
        if not floats.isdisjoint(items) and all(item.removesuffix(".0").isdigit() for item in items):
            noise.append(r"\.0\s*$")
        counts = [] if options.quantities is False else _quantities(origin, items, bool(options.quantities))
        expects_none = options.quantities is None and not counts
        is_parted = any(sum(map(bool, row)) > 1 for row in rows)
        # Marks inside the first rows' lone items have been judged already.
        is_settled = options.separator or (not is_parted and not set(SEPARATORS).isdisjoint("".join(items)))
        known = () if is_settled else tuple(items)
        return cls(origin, "|".join(noise + counts), expects_none, known, is_parted)

    def __call__(self, lists: pa.ListArray) -> pa.ListArray:
        distinct = lists.values.dictionary_encode()
        refuse_rounded(names := distinct.dictionary, self.origin)
        if self.expects_none:
            _refuse_late_quantities(self.origin, names)
        if self.known:
            _refuse_second_separator(self.origin, names, self.known, self.is_parted)
        if self.noise:
            names = pc.replace_substring_regex(names, self.noise, "")
        items = pa.DictionaryArray.from_arrays(distinct.indices, names, safe=False)
        return pa.ListArray.from_arrays(lists.offsets, items, mask=lists.is_null())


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
            raise _doubt(origin, min(counted))
    return [_NONE_BOUGHT, _QUANTITY] if stated else []


def _refuse_late_quantities(origin: str, items: pa.StringArray) -> None:
    """Many exports write a quantity only where it is not 1, so the first rows may show none."""
    text = text_bytes(items).tobytes()
    if not any(sign.encode() in text for sign in ("x", "X", _TIMES)):
        return
    items = pc.utf8_trim_whitespace(items).unique()
    names = pc.replace_substring_regex(items, _QUANTITY, "")
    codes = np.asarray(names.dictionary_encode().indices)
    is_counted = pc.and_not(pc.not_equal(names, items), pc.utf8_is_digit(names))
    if len(respelled := items.filter(np.asarray(is_counted) & (np.bincount(codes)[codes] > 1))):
        raise _doubt(origin, pc.min(respelled).as_py())


def _refuse_second_separator(
    origin: str, items: pa.StringArray, known: Collection[str], is_parted: bool
) -> None:
    """Whole baskets pass for items where joined files differ in it, or where the first rows show none."""
    text = text_bytes(items).tobytes()
    for mark in (mark for mark in SEPARATORS if mark.encode() in text):
        lists = pc.split_pattern(glued := items.filter(pc.match_substring(items, mark)), mark)
        is_item = np.asarray(pc.is_in(pc.utf8_trim_whitespace(lists.values), pa.array(known, pa.string())))
        fits = (np.logical_and if is_parted else np.logical_or).reduceat(
            is_item, lists.offsets.to_numpy()[:-1]
        )
        if len(baskets := glued.filter(fits)) > 2:
            cause = f"{origin} has items such as {baskets[0].as_py()[:60]!r}, which seem to be baskets"
            if not is_parted:
                raise InputError(f"{cause}.", {"separator": spelled(mark)})
            raise InputError(
                f"{cause} with another separator. Save all of it with one separator. If those are names, "
                "give --separator."
            )


def _doubt(origin: str, item: str) -> InputError:
    return InputError(
        f"{origin} has items such as {item!r}, whose number may be a quantity or part of the name.",
        {"quantities": True},
        {"quantities": False},
    )
