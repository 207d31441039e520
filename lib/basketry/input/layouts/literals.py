"""Lists as programs print them: ['milk', 'bread'], {milk,bread}, c("milk", "bread") or {"milk": 2}."""

import ast
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import InputError
from basketry.input.readers.text.records import NO_SEPARATOR
from basketry.input.steps.repairs import matching

# A list as JSON, SQL, Python, R or Scala prints it.
_CALL = "frozenset|set|array|list|c|WrappedArray|ArraySeq|List"
BRACKETED = re.compile(rf"""\[.*\]|\{{.*\}}|\(['"].*\)|(?:{_CALL})\(.*\)""", re.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Lists whose items need a closer look: missing values, NumPy's scalars, and numbers between spaces.
_ODD = r"\b(?:None|null|nan)\b|np\.|^.[\d\s]*\s[\d\s]*.$"
_NUMPY_SCALAR = re.compile(rf"\bnp\.\w+\(({_QUOTED}|[^()]*)\)")
_COUNTED = re.compile(rf"\s*({_QUOTED}|\d+)\s*:\s*(-?\d+(?:\.\d+)?|true|false)\s*(?:,|$)", re.IGNORECASE)
_STRUCTURE = re.compile(rf"\s*(?:[\[{{]|(?:{_QUOTED})\s*:)")


def literal_lists(origin: str, cells: pa.StringArray, separator: str, is_from_r: bool) -> pa.ListArray:
    """Arrow splits the lists of bare and plainly quoted names, and Python reads each of the others."""
    mark = re.escape(separator)
    is_plain = ~matching(cells, _ODD)
    # Where no name holds the separator, it is enough to split there and take the quotes off.
    is_simple = is_plain & matching(cells, _list_of(_item(mark, mark), mark))
    is_plain[is_plain & ~is_simple] = matching(
        cells.filter(is_plain & ~is_simple), _list_of(_item(mark), mark)
    )
    simple, quoted = (
        pc.utf8_slice_codeunits(cells.filter(each), 1, -1) for each in (is_simple, is_plain & ~is_simple)
    )
    simple = pc.split_pattern(simple, separator)
    ended = pc.replace_substring_regex(quoted, rf"{_item(mark)}{mark}?", rf"\1\2\3{NO_SEPARATOR}")
    odd = cells.filter(~is_plain).dictionary_encode()
    read = [_items(origin, cell.strip(), separator, is_from_r) for cell in odd.dictionary.to_pylist()]
    parts = [
        pa.ListArray.from_arrays(simple.offsets, pc.ascii_trim(simple.values, " '\"")),
        pc.split_pattern(pc.ascii_rtrim(ended, NO_SEPARATOR), NO_SEPARATOR),
        pa.array(read, pa.list_(pa.string())).take(odd.indices),
    ]
    if is_simple.all():
        return parts[0]
    return pa.concat_arrays(parts).take(
        np.argsort(np.argsort(2 - is_plain.astype(int) - is_simple, kind="stable"))
    )


def _item(mark: str, barred: str = "") -> str:
    """A bare or plainly quoted name. With `barred`, it holds neither those characters nor any quote."""
    barred += "'\"" * bool(barred)
    return rf"""(?: ?'([^'\\{barred}]*)'| ?"([^"\\{barred}]*)"|([^'"\[\]{{}}:{mark}]+))"""


def _list_of(item: str, mark: str) -> str:
    return rf"^[\[{{]{item}(?:{mark}{item})*[\]}}]$"


def _items(origin: str, cell: str, separator: str, is_from_r: bool) -> list[str] | None:
    if not cell:
        return None
    if not BRACKETED.fullmatch(cell):
        # R prints a list of one item as that item alone.
        if is_from_r:
            return [] if cell == "character(0)" else [cell]
        raise InputError(f"{origin} holds lists in brackets, but also {cell[:120]!r}.")
    inside = _NUMPY_SCALAR.sub(r"\1", _unwrapped(cell))
    # NumPy puts no commas between quoted items, or between numbers.
    if re.fullmatch(r"[\d\s]*", inside):
        return inside.split()
    if cell.startswith("{") and not _COUNTED.sub("", inside):
        found = [item for item, count in _COUNTED.findall(inside) if _is_bought(count)]
    elif _STRUCTURE.match(inside):
        raise InputError(
            f"{origin} holds objects or lists of lists, such as {cell[:120]!r}. Save the table as "
            "JSON or Parquet, where --items can name the field that identifies the item."
        )
    else:
        found = re.findall(rf"\s*({_QUOTED}|[^{re.escape(separator)}]+)", inside)
    try:
        return [_unquoted(item) for item in found if item.strip() not in ("None", "null", "nan")]
    except (SyntaxError, ValueError):
        raise InputError(f"{origin} holds a list that cannot be read: {cell[:120]!r}.") from None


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
