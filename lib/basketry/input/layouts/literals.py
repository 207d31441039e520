"""Lists as programs print them: ['milk', 'bread'], {milk,bread}, c("milk", "bread") or {"milk": 2}."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import InputError
from basketry.input.detect.shape.dialect import BRACKETED
from basketry.input.readers.text.records import NO_SEPARATOR

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PLAIN = r"""(?:'([^'\\]*)'|"([^"\\]*)")"""
_PLAIN_LIST = rf"^\[{_PLAIN}(?:, ?{_PLAIN})*\]$"
_NUMPY_SCALAR = re.compile(rf"\bnp\.\w+\(({_QUOTED}|[^()]*)\)")
_COUNTED = re.compile(rf"\s*({_QUOTED}|\d+)\s*:\s*(-?\d+(?:\.\d+)?|true|false)\s*(?:,|$)", re.IGNORECASE)
_STRUCTURE = re.compile(rf"\s*(?:[\[{{]|(?:{_QUOTED})\s*:)")


class Literals(NamedTuple):
    origin: str
    separator: str
    # R prints a list of one item as that item alone.
    is_from_r: bool

    @staticmethod
    def like(origin: str, sample: Sequence[str], separator: str) -> "Literals | None":
        is_from_r = any(cell.startswith("c(") and BRACKETED.fullmatch(cell) for cell in sample)
        fits = is_from_r or (sample and all(map(BRACKETED.fullmatch, sample)))
        return Literals(origin, separator, is_from_r) if fits else None

    def lists(self, cells: pa.StringArray) -> pa.ListArray:
        """Arrow splits the lists of plainly quoted names, and Python reads each of the others."""
        distinct = cells.dictionary_encode()
        is_odd = pc.invert(pc.match_substring_regex(distinct.dictionary, _PLAIN_LIST))
        names = pc.utf8_slice_codeunits(distinct.dictionary.filter(pc.invert(is_odd)), 1, -1)
        ended = pc.replace_substring_regex(names, rf"{_PLAIN}(?:, ?)?", rf"\1\2{NO_SEPARATOR}")
        plain = pc.split_pattern(pc.ascii_rtrim(ended, NO_SEPARATOR), NO_SEPARATOR)
        odd = [self._items(cell.strip()) for cell in distinct.dictionary.filter(is_odd).to_pylist()]
        places = pc.sort_indices(pc.sort_indices(is_odd))
        return pa.concat_arrays([plain, pa.array(odd, plain.type)]).take(places.take(distinct.indices))

    def _items(self, cell: str) -> list[str] | None:
        if not cell:
            return None
        if not BRACKETED.fullmatch(cell):
            if self.is_from_r:
                return [] if cell == "character(0)" else [cell]
            raise InputError(f"{self.origin} holds lists in brackets, but also {cell[:120]!r}.")
        inside = _NUMPY_SCALAR.sub(r"\1", _unwrapped(cell))
        # NumPy puts no commas between quoted items, or between numbers.
        if re.fullmatch(r"[\d\s]*", inside):
            return inside.split()
        if cell.startswith("{") and not _COUNTED.sub("", inside):
            found = [item for item, count in _COUNTED.findall(inside) if _is_bought(count)]
        elif _STRUCTURE.match(inside):
            raise InputError(
                f"{self.origin} holds objects or lists of lists, such as {cell[:120]!r}. Save the table as "
                "JSON or Parquet, where --items can name the field that identifies the item."
            )
        else:
            found = re.findall(rf"\s*({_QUOTED}|[^{re.escape(self.separator)}]+)", inside)
        try:
            return [_unquoted(item) for item in found if item.strip() not in ("None", "null", "nan")]
        except (SyntaxError, ValueError):
            raise InputError(f"{self.origin} holds a list that cannot be read: {cell[:120]!r}.") from None


def _unwrapped(cell: str) -> str:
    """What is inside the brackets, and inside the call around them."""
    if cell[0] in "[{(":
        return cell[1:-1]
    inside = cell[cell.index("(") + 1 : -1]
    brackets = re.fullmatch(r"[\[{](.*)[\]}](?:,\s*dtype=.*)?", inside, re.DOTALL)
    return brackets[1] if brackets else inside


def _is_bought(count: str) -> bool:
    return count.lower() == "true" or (count.lower() != "false" and float(count) > 0)


def _unquoted(item: str) -> str:
    if not re.fullmatch(_QUOTED, item):
        return item
    if "\\" not in item:
        return item[1:-1]
    # JSON writes a character past U+FFFF as two escapes, which Python leaves apart.
    text: str = ast.literal_eval(item.replace("\\/", "/"))
    return text.encode("utf-16", "surrogatepass").decode("utf-16")
