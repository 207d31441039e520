"""The items of a row that is one basket: from a delimited cell, one-hot columns or a column for each."""

import ast
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import InputError
from basketry.input.text.dialect import are_spaced_codes, bare_lines, commonest_separator
from basketry.input.text.records import ROWS, QuoteError, is_blank, split_rows, without
from basketry.input.values import FALSE, MISSING, TRUE

Columns = Sequence[pa.Array]
_BRACKETED = re.compile(r"\[.*\]|\{.*\}", re.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""


@dataclass(frozen=True)
class Cell:
    """Splits `milk,bread`, or `['milk', 'bread']` as pandas saves a list."""

    origin: str
    separator: str
    bracketed: bool = False

    @classmethod
    def like(cls, origin: str, sample: Sequence[str], separator: str | None) -> "Cell":
        sample = [value for value in sample if value]
        if sample and all(_BRACKETED.fullmatch(value) for value in sample):
            return cls(origin, separator or ",", bracketed=True)
        lines = bare_lines("\n".join(value.replace("\n", " ") for value in sample))
        usual = "\n" if any("\n" in value for value in sample) else " " if are_spaced_codes(lines) else ","
        return cls(origin, separator or commonest_separator(lines) or usual)

    def __call__(self, columns: Columns) -> pa.ListArray:
        cells = columns[0].cast(pa.string())
        if self.bracketed:
            distinct = cells.dictionary_encode()
            lists = pa.array([self._literal(cell) for cell in distinct.dictionary.to_pylist()], ROWS)
            return lists.take(distinct.indices)
        rows = self._split(cells.fill_null(""))
        return without(rows, is_blank(rows))

    def _split(self, cells: pa.StringArray) -> pa.ListArray:
        if self.separator != "\n" and pc.any(pc.match_substring(cells, '"')).as_py():
            # Quotes that do not pair up within their cells are part of the names.
            with suppress(QuoteError):
                lines = pc.replace_substring(cells, "\n", " ").to_pylist()
                if len(rows := split_rows("\n".join(lines) + "\n", self.separator)) == len(cells):
                    return rows
        return pc.split_pattern(cells, self.separator)

    def _literal(self, cell: str) -> list[str] | None:
        if not (cell := cell.strip()):
            return None
        if not _BRACKETED.fullmatch(cell):
            raise InputError(f"{self.origin} holds lists in brackets, but also {cell[:120]!r}.")
        # NumPy puts no commas between quoted items, or between numbers.
        if re.fullmatch(r"[\d\s]*", cell[1:-1]):
            return cell[1:-1].split()
        found = re.findall(rf"\s*({_QUOTED})|([^{re.escape(self.separator)}]+)", cell[1:-1])
        try:
            return [
                _unescaped(quoted) if quoted else bare
                for quoted, bare in found
                if bare.strip() not in ("None", "null", "nan")
            ]
        except (SyntaxError, ValueError):
            raise InputError(f"{self.origin} holds a list that cannot be read: {cell[:120]!r}.") from None


@dataclass(frozen=True)
class OneHot:
    origin: str
    names: tuple[str, ...]

    def __call__(self, columns: Columns) -> pa.ListArray:
        present = np.stack([self._present(*each) for each in zip(self.names, columns, strict=True)], axis=1)
        offsets = np.concatenate([[0], np.cumsum(present.sum(axis=1))]).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, pa.array(self.names).take(np.nonzero(present)[1]))

    def _present(self, name: str, column: pa.Array) -> np.ndarray:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            distinct = column.dictionary_encode()
            truths = [self._truth(name, value) for value in distinct.dictionary.to_pylist()]
            column = pa.array(truths, pa.bool_()).take(distinct.indices)
        elif not pa.types.is_boolean(column.type):
            column = pc.greater(column.cast(pa.float64(), safe=False), 0)
        return column.fill_null(False).to_numpy(zero_copy_only=False)

    def _truth(self, name: str, value: str) -> bool:
        word = value.strip().casefold()
        if word in TRUE or word in FALSE or word in MISSING:
            return word in TRUE
        with suppress(ValueError):
            if math.isfinite(quantity := float(word.replace(",", "."))):
                return quantity > 0
        raise InputError(
            f"{self.origin}: the column {name!r} holds {value[:60]!r}, which is not 0/1, true/false, yes/no "
            f"or a quantity. If the column is not an item, name it with --basket."
        )


def one_in_each(columns: Columns) -> pa.ListArray:
    """Columns such as Item 1, Item 2 and Item 3."""
    rows, width = len(columns[0]), len(columns)
    if len({column.type for column in columns}) > 1:
        columns = [column.cast(pa.string()) for column in columns]
    by_row = np.arange(rows * width).reshape(width, rows).T.ravel()
    offsets = np.arange(rows + 1, dtype=np.int32) * width
    return without(
        pa.ListArray.from_arrays(offsets, pa.concat_arrays(columns).take(by_row)), all_null(columns)
    )


def all_null(columns: Columns) -> pa.BooleanArray:
    missing = columns[0].is_null()
    for column in columns[1:]:
        if not missing.true_count:
            break
        missing = pc.and_(missing, column.is_null())
    return missing


def _unescaped(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    # JSON writes a character past U+FFFF as two escapes, which Python leaves apart.
    text: str = ast.literal_eval(quoted.replace("\\/", "/"))
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def compound(parts: Sequence[pa.Array]) -> pa.Array:
    """One value from several columns, spelled `7 / view`. It is null only where all of them are."""
    if len(parts) == 1:
        return parts[0]
    parts = [pc.if_else(pc.is_null(part, nan_is_null=True), None, part.cast(pa.string())) for part in parts]
    joined = pc.binary_join_element_wise(*parts, " / ", null_handling="replace")
    return pc.if_else(reduce(pc.and_, map(pc.is_null, parts)), None, pc.utf8_trim(joined, " "))
