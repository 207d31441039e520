"""The items of a row: from one delimited cell, from a cell for each, or from several cells together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import text_bytes
from basketry.input.detect.shape import dialect
from basketry.input.detect.shape.affixes import affixes
from basketry.input.layouts.literals import Literals
from basketry.input.layouts.spelling import LEADING_QUANTITY, Spelling
from basketry.input.readers.text.records import NO_SEPARATOR, are_blank, lenient_rows, without
from basketry.options import InputOptions

Columns = Sequence[pa.Array]


@dataclass(frozen=True)
class Cell:
    """Splits `milk,bread`, `2x Mug, 1x Tea`, or `['milk', 'bread']` as pandas saves a list."""

    origin: str
    separator: str
    spelling: Spelling
    # A pattern for what stands before or after the whole list.
    affix: str | None
    literals: Literals | None = None
    # Whether every item starts with a quantity, so that a separator without one is part of a name.
    counted: bool = False

    @classmethod
    def like(cls, origin: str, sample: Sequence[str], options: InputOptions) -> "Cell":
        sample, separator = list(filter(None, sample)), options.separator
        if affix := affixes(sample):
            sample = [re.sub(affix, "", cell) for cell in sample]
        if literals := Literals.like(origin, sample, separator or ","):
            return cls(origin, literals.separator, Spelling(origin), affix, literals)
        if (
            sample
            and options.quantities is not False
            and all(re.match(LEADING_QUANTITY, cell) for cell in sample)
        ):
            return cls(origin, separator or ",;|\n", Spelling.counted(origin), affix, counted=True)
        if not separator:
            marks = dialect.plausible_separators(
                list(map(dialect.bare, sample)), ",", ("\n", *dialect.SEPARATORS)
            )
            if marks == [","] and not any("," in cell for cell in sample):
                marks = [*dialect.unusual_separators(sample), ","]
            if len(marks) > 1:
                raise dialect.unclear_separator(origin, marks)
            separator = marks[0]
        items = _split(pa.array(sample, pa.string()), separator).to_pylist()
        return cls(origin, separator, Spelling.like(origin, items, options), affix)

    def __call__(self, columns: Columns) -> pa.ListArray:
        cells, separator = columns[0].cast(pa.string()), self.separator
        if self.affix:
            cells = pc.replace_substring_regex(pc.utf8_trim_whitespace(cells), self.affix, "")
        if self.literals:
            return self.literals.lists(cells)
        if self.counted:
            between = rf"[{re.escape(separator)}]\s*({LEADING_QUANTITY})".replace("\\\n", r"\n")
            cells, separator = pc.replace_substring_regex(cells, between, NO_SEPARATOR + r"\1"), NO_SEPARATOR
        rows = _split(cells.fill_null(""), separator)
        return without(self.spelling(rows), are_blank(rows))


def one_in_each(columns: Columns) -> pa.ListArray:
    """Columns such as Item 1, Item 2 and Item 3."""
    rows, width = len(columns[0]), len(columns)
    if len({column.type for column in columns}) > 1:
        columns = [column.cast(pa.string()) for column in columns]
    by_row = np.arange(rows * width).reshape(width, rows).T.ravel()
    offsets = np.arange(rows + 1, dtype=np.int32) * width
    lists = pa.ListArray.from_arrays(offsets, pa.concat_arrays(columns).take(by_row))
    return without(lists, all_null(columns))


def coded_lists(codes: np.ndarray, names: pa.StringArray) -> pa.ListArray:
    """A list for each row of a matrix of places in `names`, where -1 stands for no item."""
    present = codes >= 0
    offsets = np.append(0, np.cumsum(present.sum(axis=1))).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pa.DictionaryArray.from_arrays(codes[present], names))


def all_null(columns: Columns) -> np.ndarray:
    missing = columns[0].is_null()
    for column in columns[1:]:
        if not missing.true_count:
            break
        missing = pc.and_(missing, column.is_null())
    return np.asarray(missing)


def compound(parts: Sequence[pa.Array]) -> pa.Array:
    """One value from several columns, spelled `7 / view`. It is null only where all of them are."""
    if len(parts) == 1:
        return parts[0]
    parts = [pc.if_else(pc.is_null(part, nan_is_null=True), None, part.cast(pa.string())) for part in parts]
    joined = pc.binary_join_element_wise(*parts, " / ", null_handling="replace")
    return pc.if_else(reduce(pc.and_, map(pc.is_null, parts)), None, pc.utf8_trim(joined, " "))


def _split(cells: pa.StringArray, separator: str) -> pa.ListArray:
    text = text_bytes(cells)
    if separator == "\n":
        return pc.split_pattern(cells, separator)
    if (text < ord(" ")).any():
        cells = pc.replace_substring_regex(cells, r"[\r\n]+" if separator != " " else r"\s", " ")
    if not (text == ord('"')).any():
        return pc.split_pattern(cells, separator)
    return lenient_rows("".join(cell + "\n" for cell in cells.to_pylist()), separator, multiline=False)
