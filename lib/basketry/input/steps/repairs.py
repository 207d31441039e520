"""The repairs that drop, merge or respell items.

A repair is applied unasked only if it is true of every row. Detection looks for its signs in the sample, and
the stream looks for the same signs in all the other rows, and refuses if they would have led to another plan.
So the order of the rows cannot decide whether a repair is made.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import text_bytes
from basketry.core.items.labels import without_point_zero
from basketry.errors import InputError
from basketry.input.values import MISSING
from basketry.options.declaring import Options, flag, option
from basketry.options.parsers import one_of, text, whole

_TIMES = "\N{MULTIPLICATION SIGN}"
# These patterns serve Python and Arrow alike. The x needs its space, or 2x4 would be two of 4.
LEADING_QUANTITY = rf"-?\d+(?:[.,]\d+)? ?(?:{_TIMES} ?|[xX] )"
QUANTITY = rf"^{LEADING_QUANTITY}|(?: ?{_TIMES} ?| [xX] ?)-?\d+$| ?\((?:[x{_TIMES}] ?\d+|\d+ ?[x{_TIMES}])\)$"
_NONE = r"(?:0+|-\d+(?:[.,]\d+)?)"
_NONE_BOUGHT = rf"^{_NONE} ?(?:{_TIMES}|[xX] ).*|.*(?:{_TIMES}| [xX]) ?{_NONE}$"
MARK = r" *[,;|\t] *"
_HAS_NUMBER = rf"(?:^|{MARK})[$€£]?\d+(?:\.\d+)?(?:{MARK}|$)"
_COUNTER = r"\[?[A-Za-z#]{0,12} ?\d+[.:)\]] +"


class Texts(NamedTuple):
    """Trimmed items or cells, and if they stand in rows, each row's places among them."""

    names: pa.StringArray
    rows: pa.ListArray | None = None

    @staticmethod
    def of(rows: pa.ListArray) -> "Texts":
        distinct = rows.values.dictionary_encode()
        places = pa.ListArray.from_arrays(rows.offsets, distinct.indices)
        return Texts(pc.utf8_trim_whitespace(distinct.dictionary), places)


# Which names call for a repair, and which speak against it.
Signs = tuple[np.ndarray, np.ndarray]


def matching(names: pa.StringArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(names, pattern).fill_null(False))


@dataclass(frozen=True)
class Kind:
    """Takes a pattern out of every name."""

    flag: str
    noun: str
    pattern: str = ""
    # If what is left matches this, the pattern was a part of the name.
    unless: str = r"^\d*$"
    # The names that go altogether.
    drops: str = ""

    def word(self, texts: Texts) -> str:
        """What the sample shows that the other rows are held to."""
        return ""

    def signs(self, texts: Texts, word: str) -> Signs:
        rest = pc.replace_substring_regex(texts.names, self.pattern, "")
        fits = matching(texts.names, self.pattern) & ~matching(rest, self.unless)
        return fits, ~fits & matching(texts.names, ".")

    def applied(self, names: pa.StringArray, word: str) -> pa.StringArray:
        return pc.replace_substring_regex(names, "|".join(filter(None, [self.drops, self.pattern])), "")


class _WholeNumbers(Kind):
    """pandas writes 7 as 7.0 in a column that has gaps. The word is the ending of the first item."""

    def word(self, texts: Texts) -> str:
        return ".0" * matching(texts.names[:1], r"\.0$").any().item()

    def signs(self, texts: Texts, word: str) -> Signs:
        is_whole = matching(texts.names.fill_null(""), r"^(\d+(\.0)?)?$")
        return matching(texts.names, r"^\d+$" if word else r"^\d+\.0$"), ~is_whole

    def applied(self, names: pa.StringArray, word: str) -> pa.StringArray:
        return without_point_zero(names)


class _Padding(Kind):
    """NA or 0, as R and pandas fill short rows with it: several times over, and never before an item."""

    def word(self, texts: Texts) -> str:
        assert texts.rows is not None
        places, offsets = texts.rows.values.to_numpy(), texts.rows.offsets.to_numpy()
        lengths = np.diff(offsets)
        ends = offsets[1:][lengths > 2]
        doubled = texts.names.take(np.unique(places[ends - 1][places[ends - 1] == places[ends - 2]]))
        fillers = MISSING | ({"0", "0.0"} if len(doubled) and np.ptp(lengths[lengths > 1]) == 0 else set())
        return min((word for word in doubled.to_pylist() if word and word.casefold() in fillers), default="")

    def signs(self, texts: Texts, word: str) -> Signs:
        assert texts.rows is not None
        if not (word := word or self.word(texts)):
            return np.zeros(len(texts.names), bool), np.zeros(len(texts.names), bool)
        is_word, places = np.asarray(pc.equal(texts.names, word)), texts.rows.values.to_numpy()
        follows = np.append(False, is_word[places])
        follows[texts.rows.offsets.to_numpy()] = False
        is_late = np.bincount(places[follows[:-1]], minlength=len(is_word)) > 0
        return is_word, is_late & ~is_word & matching(texts.names, ".")

    def applied(self, names: pa.StringArray, word: str) -> pa.StringArray:
        is_padding = pc.equal(names, word) if word else pc.is_in(pc.utf8_lower(names), pa.array(MISSING))
        return pc.if_else(is_padding, "", names)


KINDS = {
    "quantities": Kind("quantities", "quantities", QUANTITY, "^$", drops=_NONE_BOUGHT),
    # Without a sign for times, a number may as well be a size.
    "numbers in brackets": Kind("quantities", "quantities", r" ?\(\d+\)$"),
    "numbers after colons": Kind("quantities", "quantities", r" ?: ?\d+$"),
    "numbers before names": Kind("quantities", "quantities", r"^\d+ "),
    "padding": _Padding("padding", "padding"),
    "whole numbers": _WholeNumbers("whole_numbers", "the .0 of whole numbers"),
    "numbering": Kind("affixes", "the lists' numbering", rf"^{_COUNTER}", MARK + _COUNTER),
    "bullets": Kind("affixes", "the lists' bullets", r"^[-*•] +", rf"{MARK}[-*•] "),
    "stops": Kind("affixes", "the lists' full stops", r"\.$", rf"\.{MARK}"),
    "semicolons": Kind("affixes", "the lists' closing semicolons", r";+$", ";"),
    "totals": Kind("affixes", "the lists' totals", rf"{MARK}(?:[$€£]\d+|[$€£]?\d+\.\d+)$", _HAS_NUMBER),
    # A whole number may as well be a year or a code, so only the flag takes it for a total.
    "whole totals": Kind("affixes", "the lists' totals", rf"{MARK}\d+$", _HAS_NUMBER),
    # The layout of lines passes over these itself, since they are whole rows.
    "comments": Kind("comments", "comments"),
}
AFFIXES = tuple(name for name, kind in KINDS.items() if kind.flag == "affixes")
UNASKED_AFFIXES = tuple(name for name in AFFIXES if name != "whole totals")


@dataclass(frozen=True)
class Repair(Options):
    """What the plan says of one kind of repair. A kind that the sample rules out is not in the plan.

    `applied`: true of the whole sample, and checked on every other row. `forced`: a flag asked for it.
    `watched`: nothing in the sample called for it or spoke against it. `kept`: only some names look like it.
    `off`: a flag forbade it.
    """

    name: str = option("", one_of(*KINDS), "", "")
    state: str = option("", one_of("applied", "forced", "watched", "kept", "off"), "", "")
    # In a long table, the column of the items.
    column: str = option("", text, "", "")
    word: str = option("", text, "", "")
    # How many of the sample's items, cells or lines it changed, and one of them.
    changed: int = option(0, whole(0), "", "")
    sampled: int = option(0, whole(0), "", "")
    before: str = option("", text, "", "")
    after: str = option("", text, "", "")

    def check(self) -> None:
        if not (self.name and self.state) or (self.column and self.name != "whole numbers"):
            raise InputError("A repair lacks its name or its state, or does not fit its column.")

    @property
    def is_on(self) -> bool:
        return self.state in ("applied", "forced")

    @property
    def in_words(self) -> str:
        kind = KINDS[self.name]
        unit = {"affixes": "lists", "comments": "lines"}.get(kind.flag, "items")
        example = f", such as {self.before!r}" + f", which is read as {self.after!r}" * bool(self.after)
        return (
            f"Removed {kind.noun}: {self.changed:,} of the first {self.sampled:,} {unit}"
            f"{example}. {flag(f'no_{kind.flag}')} turns this off."
        )


def repaired(repairs: Iterable[Repair], origin: str, texts: Texts) -> pa.StringArray:
    """The names after the plan's repairs, unless these rows show that the plan does not hold."""
    for repair in repairs:
        kind = KINDS[repair.name]
        if repair.state == "applied" or (repair.state == "watched" and _may_show(repair, texts.names)):
            calls, against = kind.signs(texts, repair.word)
            if repair.is_on and against.any():
                raise doubt(origin, kind, texts.names.filter(against)[0].as_py(), False, repair.before)
            if not repair.is_on and calls.any() and not against.any():
                raise doubt(origin, kind, texts.names.filter(calls)[0].as_py(), True)
        if repair.is_on:
            texts = texts._replace(names=kind.applied(texts.names, repair.word))
    return texts.names


def _may_show(repair: Repair, names: pa.StringArray) -> bool:
    """Most items are plain numbers, and a look at their bytes for a point is far quicker than a pattern."""
    return repair.name != "whole numbers" or bool(repair.word or (text_bytes(names) == ord(".")).any())


def doubt(origin: str, kind: Kind, example: str, is_likely: bool, unlike: str = "") -> InputError:
    noun = re.sub("^the lists' ", "", kind.noun)
    found = f"{unlike[:60]!r}, but also {example[:60]!r}" if unlike else repr(example[:60])
    return InputError(
        f"{origin} has {found}, so it is not clear whether to remove {noun} or to take the items as they "
        "stand.",
        {kind.flag: is_likely},
        {kind.flag: not is_likely},
    )
