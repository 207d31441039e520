"""Reading text as numbers and switches. A reading gives null for what it cannot read."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.input.values import FALSE, MISSING, TRUE

_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?$"
# 2,55 has a decimal comma. 1,234 may not, and so is not read.
_DECIMAL_COMMA = r"^([-+]?\d+),(\d\d?|\d{4,})$"
_MAYBE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_FORMATTED = r"^[-+(]?[$€£]? ?\d[\d.,' ]*[$€£%)]?$"
# A double holds any number of so many digits exactly.
_EXACT_DIGITS = 15
_PLAIN_NUMBER = "a plain number. Correct it, or compare with text in 'quotes'"


class TextReader(Protocol):
    def __call__(self, text: pa.Array) -> pa.Array: ...

    def wanted(self, value: str, column: str) -> str:
        """What a value that cannot be read should have been, and the way out."""


def read_as(reading: TextReader, text: pa.Array) -> pa.Array:
    """Each different text is read once."""
    encoded = text if pa.types.is_dictionary(text.type) else text.dictionary_encode()
    distinct = pc.utf8_trim_whitespace(encoded.dictionary)
    values = reading(distinct)
    return pc.if_else(is_missing(distinct), pa.scalar(None, values.type), values).take(encoded.indices)


def is_missing(text: pa.Array) -> pa.Array:
    words = pa.array([None, *MISSING], pa.string())
    return pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(text)), words)


@dataclass(frozen=True)
class Switches:
    def __call__(self, text: pa.Array) -> pa.Array:
        on, off = (pc.is_in(pc.utf8_lower(text), pa.array(words)) for words in ([*TRUE, "1"], [*FALSE, "0"]))
        return pc.if_else(pc.or_(on, off), on, None)

    def wanted(self, value: str, column: str) -> str:
        return "true or false"


@dataclass(frozen=True)
class Numbers:
    """Doubles, or with `whole` the long ids that a double would round."""

    # Whether 1.200 is surely not twelve hundred.
    point_is_decimal: bool = True
    whole: bool = False

    @staticmethod
    def fitting(sample: Sequence[str]) -> "Numbers":
        numbers = [value for value in sample if re.match(_PLAIN, value)]
        pointed = [value for value in numbers if "." in value]
        has_commas = any(re.match(r"[-+]?[\d.]+,\d+$|\d+\.\d{3}\.\d{3}", value) for value in sample)
        is_shown = len(pointed) == len(numbers) or any(not re.match(_MAYBE_THOUSANDS, v) for v in pointed)
        whole = not pointed and any(len(value) > _EXACT_DIGITS for value in numbers)
        return Numbers(is_shown and not has_commas, whole)

    def __call__(self, text: pa.Array) -> pa.Array:
        if self.whole:
            return _only(text, r"^-?\d{1,38}$").cast(pa.decimal128(38, 0))
        numbers = plain_numbers(text).cast(pa.float64())
        rounded = pc.and_(pc.match_substring_regex(text, r"^[-+]?\d+$"), pc.greater(pc.abs(numbers), 2.0**53))
        return pc.if_else(pc.or_(rounded, self.is_doubtful(text)), None, numbers)

    def is_doubtful(self, text: pa.Array) -> pa.Array:
        return pc.and_(pc.match_substring_regex(text, _MAYBE_THOUSANDS), not self.point_is_decimal)

    def wanted(self, value: str, column: str) -> str:
        if re.match(_MAYBE_THOUSANDS, value):
            return (
                f"a number that is certain. If its point is a decimal point, write double(`{column}`), and "
                f"if it marks thousands, replace(`{column}`, '.', '')"
            )
        return _PLAIN_NUMBER


@dataclass(frozen=True)
class Compared:
    """Whether the text, as an exact number, is `lt`, `le`, `gt` or `ge` the constant, or `eq` to any."""

    relation: str
    constants: tuple[Decimal, ...]
    numbers: Numbers

    def __call__(self, text: pa.Array) -> pa.Array:
        holds = self._holds(plain_numbers(text))
        if (doubtful := self.numbers.is_doubtful(text)).true_count:
            as_thousands = self._holds(plain_numbers(pc.replace_substring(text, ".", "")))
            holds = pc.if_else(pc.and_(doubtful, pc.not_equal(holds, as_thousands)), None, holds)
        if self.relation != "eq":
            return holds
        # A code such as 85123A is simply another value. But $5 may be the 5 that is asked for.
        digits = _significant(pa.array([f"{each:f}" for each in self.constants]))
        may_be = pc.and_(pc.match_substring_regex(text, _FORMATTED), pc.is_in(_significant(text), digits))
        return pc.coalesce(holds, pc.if_else(may_be, None, False))

    def wanted(self, value: str, column: str) -> str:
        return self.numbers.wanted(value, column)

    def _holds(self, plain: pa.Array) -> pa.Array:
        doubles = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
        near, exact = np.array(self.constants, float), set(self.constants)
        relation = getattr(operator, self.relation)
        holds = np.zeros(len(plain), bool) if self.relation == "eq" else relation(doubles, near[0])
        # Only a number that rounds to a constant needs a closer look.
        ties = np.flatnonzero(np.isin(doubles, near))
        holds[ties] = [
            number in exact if self.relation == "eq" else relation(number, self.constants[0])
            for number in map(Decimal, plain.take(ties).to_pylist())
        ]
        return pa.array(holds, mask=np.isnan(doubles))


def plain_numbers(text: pa.Array) -> pa.Array:
    """The numbers among the text, with a point for a decimal comma."""
    return _only(pc.replace_substring_regex(text, _DECIMAL_COMMA, r"\1.\2"), _PLAIN)


def _only(text: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(text, pattern), text, None)


def _significant(text: pa.Array) -> pa.Array:
    return pc.utf8_trim(pc.replace_substring_regex(text, r"\D", ""), "0")
