"""The keys and items of a long table in text, which other programs write in more than one way."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import text_bytes
from basketry.errors import InputError
from basketry.input.columns import in_sql
from basketry.input.layouts.long.filling import basket_starts
from basketry.input.layouts.selection import Wanted
from basketry.input.table import Cells
from basketry.input.values import MISSING

_WHOLE = re.compile(r"\d+(\.0)?")
_SERIAL = re.compile(r"\D{0,12}\d[\d\W]*")
# Such as a ditto mark, or the line under a header that a database has drawn.
_PUNCTUATION = r"[!-/:-@\[-`{-~]+"
_DATABASE_NULL = r"NULL|\\N"
_NO_VALUE = rf"(?i){_PUNCTUATION}|{'|'.join(map(re.escape, sorted(MISSING)))}"


class Key(NamedTuple):
    """A column of the key. Read as it stands, a word for "unknown" would make one basket of strangers."""

    name: str
    # A pattern for the cells that stand for no key.
    absent: str
    # Whether any other cell without a digit is in doubt.
    is_serial: bool

    @staticmethod
    def like(name: str, sample: Sequence[str], is_settled: bool) -> "Key":
        keys = {key for key in sample if not re.fullmatch(_NO_VALUE, key)}
        absent = _NO_VALUE if _nearly_all(keys, re.compile(r".*\d.*")) else _DATABASE_NULL
        return Key(name, f"^(?:{absent})$", not is_settled and len(keys) > 2 and _nearly_all(keys, _SERIAL))


class Ids(NamedTuple):
    """Gives each column the spelling of its first rows, and empties the keys that stand for none."""

    origin: str
    item: int
    keys: dict[int, Key]
    # For each column of whole numbers, what follows them. pandas writes 7 as 7.0 in a file that has gaps.
    endings: dict[int, str]
    has_filter: bool

    @staticmethod
    def of(wanted: Wanted) -> "Ids":
        table, options = wanted.table, wanted.options
        items = wanted.columns(options.item, "--item")
        keys = {
            at: Key.like(table.names[at], table.sample(at), at in wanted.tested or options.footer_rows == 0)
            for at in wanted.basket
        }
        endings = {at: _ending(set(table.sample(at))) for at in (*items, *keys)}
        known = {at: ending for at, ending in endings.items() if ending is not None}
        return Ids(table.name, items[0], keys, known, bool(options.where))

    def mended(self, cells: Cells) -> Cells:
        cells = cells | {at: _ended(cells[at], self.endings[at]) for at in self.endings if at in cells}
        return cells | {at: self._known(at, cells) for at in self.keys if at in cells}

    def _known(self, column: int, cells: Cells) -> pa.Array:
        key, keys = self.keys[column], cells[column]
        text = text_bytes(keys)
        if ord("0") <= text.min(initial=ord("0")) and text.max(initial=0) <= ord("9"):
            return keys
        # A basket's rows usually stand together, so few differ from the row above.
        heads = keys.filter(basket_starts([keys], len(keys)))
        words = heads.filter(pc.invert(pc.match_substring_regex(heads, r"\d"))).unique()
        is_absent = pc.match_substring_regex(words, key.absent)
        if key.is_serial and self.item in cells and is_absent.false_count:
            in_use = pc.and_(pc.is_in(keys, words.filter(pc.invert(is_absent))), cells[self.item].is_valid())
            if in_use.true_count:
                raise self._doubt(key.name, keys.filter(in_use)[0].as_py())
        absent = words.filter(is_absent)
        return pc.if_else(pc.is_in(keys, absent), None, keys) if len(absent) else keys

    def _doubt(self, name: str, word: str) -> InputError:
        conditions = [f"{in_sql(name)} {test}" for test in ("RLIKE '[0-9]'", "IS NOT NULL")]
        return InputError(
            f"{self.origin}: the column {name!r} holds numbers, but also {word!r}. That may be a second "
            "header, a note or a word for no key, and all its rows would make one basket. In --where, "
            f"{conditions[0]} leaves such rows out, and {conditions[1]} keeps them.",
            *({"where": condition} for condition in conditions if not self.has_filter),
        )


def _nearly_all(keys: Collection[str], pattern: re.Pattern[str]) -> bool:
    others = sum(not pattern.fullmatch(key) for key in keys)
    return others < len(keys) and others <= max(1, len(keys) // 50)


def _ending(values: Collection[str]) -> str | None:
    """None unless most of the values are whole numbers, and no other has a point."""
    endings = [whole[1] or "" for value in values if (whole := _WHOLE.fullmatch(value))]
    if 2 * len(endings) <= len(values) or sum("." in value for value in values) > endings.count(".0"):
        return None
    return min(endings)


def _ended(cells: pa.Array, ending: str) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return pa.DictionaryArray.from_arrays(cells.indices, _ended(cells.dictionary, ending), safe=False)
    if ending:
        is_plain = pc.ascii_is_decimal(cells)
        return pc.if_else(is_plain, pc.binary_join_element_wise(cells, ending, ""), cells)
    if text_bytes(cells).min(initial=ord("0")) > ord(".") or not pc.ends_with(cells, ".0").true_count:
        return cells
    return pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1")
