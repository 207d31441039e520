"""Finding the row of another table that has the same key, by value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import cleaned_text, is_blank, without_point_zero, written
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.layouts.cells import compound
from basketry.input.where.times import Times, wall_clock

Spelling = Callable[[pa.Array], pa.Array]
_NO_KEY = ["NULL", "\\N"]


class Keys(NamedTuple):
    """Keys as text. The `loose` form has no spaces around it and no `.0`, and `hashes` are of that form."""

    exact: pa.Array
    loose: pa.Array
    hashes: np.ndarray


@dataclass(frozen=True)
class KeyReader:
    """Turns one side's key columns into text that the other side's equals."""

    spellings: tuple[Spelling, ...]
    # A catalog's key is an item, whose several columns make one value.
    is_item: bool
    fold_case: bool

    def __call__(self, columns: Sequence[pa.Array]) -> tuple[Keys, np.ndarray]:
        """Some keys, and the place of each row's among them."""
        from basketry.core.hashing import label_hashes

        parts = [pc.dictionary_encode(each, "encode") for each in self._parts(columns)]
        exact = [spell(part.dictionary) for spell, part in zip(self.spellings, parts, strict=True)]
        if not self.is_item:
            exact = [pc.if_else(pc.is_in(each, pa.array(_NO_KEY)), None, each) for each in exact]
        forms = [[pc.if_else(is_blank(each), None, each) for each in exact]]
        forms.append([self._loosened(each) for each in forms[0]])
        if len(parts) == 1:
            (exact, loose), places = (form[0] for form in forms), np.asarray(parts[0].indices)
        else:
            spread = (
                [each.take(part.indices) for each, part in zip(form, parts, strict=True)] for form in forms
            )
            exact, loose = (pc.binary_join_element_wise(*form, "\x1f") for form in spread)
            places = np.arange(len(exact))
        return Keys(exact, loose, label_hashes(loose)), places

    def _parts(self, columns: Sequence[pa.Array]) -> Sequence[pa.Array]:
        return [compound(columns)] if self.is_item else columns

    def _loosened(self, keys: pa.Array) -> pa.Array:
        keys = without_point_zero(cleaned_text(keys))
        return pc.utf8_lower(keys) if self.fold_case else keys


def spelling_for(engine: Engine, table: Table, column: int, other: pa.DataType) -> Spelling:
    """Text is read as a number or a time if the column that it is matched with holds those."""
    kinds = (table.type_of(column), other)
    if any(pa.types.is_timestamp(kind) or pa.types.is_date(kind) for kind in kinds):
        return partial(_as_time, Times.fitting(table.sample(column), engine.sql.zone))
    is_number = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return _as_number if any(test(kind) for kind in kinds for test in is_number) else written


def _as_number(keys: pa.Array) -> pa.Array:
    if pa.types.is_integer(keys.type):
        return written(keys)
    without_zeros = r"^\s*\+?(-?)0*(\d+?)(?:\.0*|(\.\d*?[1-9])0*)?\s*$"
    return pc.replace_substring_regex(
        written(pc.if_else(is_blank(keys), None, keys)), without_zeros, r"\1\2\3"
    )


def _as_time(times: Times, keys: pa.Array) -> pa.Array:
    is_typed = pa.types.is_timestamp(keys.type) or pa.types.is_date(keys.type)
    return written(wall_clock(keys, times.zone) if is_typed else times(cleaned_text(written(keys))))


def keyed(keys: Keys, places: np.ndarray, held: Sequence[pa.Array], compared: Sequence[pa.Array]) -> pa.Table:
    """Rows for an Index: their keys, a digest of the `compared` columns, and the columns that are `held`."""
    from basketry.core.hashing import label_hashes, mixed

    digests = np.zeros(len(places), np.int64)
    for column in compared:
        text = cleaned_text(column) if is_text(column.type) else column
        digests = mixed(digests + label_hashes(text))
    own = {"hash": keys.hashes[places], "exact": keys.exact.take(places), "loose": keys.loose.take(places)}
    rows = pa.table(own | {"digest": digests} | {f"c{at}": column for at, column in enumerate(held)})
    return rows.filter(rows["exact"].is_valid())


class Index:
    """Rows in the order of their keys' hashes. Arrow would build its hash table again for every batch."""

    def __init__(self, rows: pa.Table, origin: str, key: str, names: Sequence[str]) -> None:
        """`origin`, `key` and the `names` of the held columns are for the refusal of a key with two rows."""
        rows = rows.sort_by([(name, "ascending") for name in ("hash", "exact", "digest")])
        rows = rows.filter(~(_as_above(rows["exact"]) & _as_above(rows["digest"])))
        # A key's second row shows that it has several, and further ones would only lengthen the search.
        is_further = _as_above(rows["exact"])
        rows = rows.filter(~(is_further & np.roll(is_further, 1)))
        self._is_repeated = np.roll(_as_above(rows["exact"]), -1)
        self._hashes = rows["hash"].to_numpy()
        self._exact, self._loose, _, *self.columns = (each.combine_chunks() for each in rows.columns[1:])
        self._origin, self._key, self._names = origin, key, names

    def rows_of(self, keys: Keys) -> pa.Array:
        """Each key's row, or null. The very same spelling counts before a looser match."""
        found, is_exact = np.full(len(keys.hashes), -1), np.zeros(len(keys.hashes), bool)
        asked, tried = np.arange(len(keys.hashes)), np.searchsorted(self._hashes, keys.hashes)
        while len(asked):
            goes_on = (tried < len(self._hashes)) & ~is_exact[asked]
            goes_on[goes_on] = self._hashes[tried[goes_on]] == keys.hashes[asked[goes_on]]
            asked, tried = asked[goes_on], tried[goes_on]
            is_exact[asked] = _equal(self._exact.take(tried), keys.exact.take(asked))
            is_loose = (found[asked] < 0) & _equal(self._loose.take(tried), keys.loose.take(asked))
            is_better = is_exact[asked] | is_loose
            found[asked[is_better]] = tried[is_better]
            tried = tried + 1
        matched = found[found >= 0]
        for row in matched[self._is_repeated[matched]][:1].tolist():
            raise self._repeated(row)
        return pa.array(found, mask=found < 0)

    def _repeated(self, row: int) -> InputError:
        pairs = zip(self._names, (column[row : row + 2].to_pylist() for column in self.columns), strict=True)
        differing = (
            "{} {!r} and {!r}".format(name, *sorted(cells, key=str))
            for name, cells in pairs
            if cells[0] != cells[1]
        )
        value = self._exact[row].as_py().replace("\x1f", " / ")
        return InputError(
            f"{self._origin}: {self._key} {value!r} is there more than once, with "
            f"{next(differing, 'two different rows')}. Keep one row for each {self._key}, not several."
        )


def _equal(one: pa.Array | pa.ChunkedArray, other: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.equal(one, other).fill_null(False), bool)


def _as_above(column: pa.ChunkedArray) -> np.ndarray:
    return np.append(False, _equal(column[1:], column[:-1]))[: len(column)]
