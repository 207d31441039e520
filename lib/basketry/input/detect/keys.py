"""What a long table's keys look like, and the signs that its rows would not group as they should.

Shops' exports and merged cells have some values only on a basket's first row. Read as they stand, such
columns would cut the baskets to one item, or in two.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import is_blank
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import in_sql
from basketry.input.detect.sample import first_cells
from basketry.input.layouts.selection import Wanted
from basketry.input.plan import ReadPlan
from basketry.input.steps.own_rows import NO_KEY, Cells, basket_starts, from_above, keys_without_digits
from basketry.input.steps.repairs import matching
from basketry.input.table import is_flat
from basketry.options import InputOptions

_SERIAL = re.compile(r"\D{0,12}\d[\d\W]*")
# A random id may happen to have no digit.
_RANDOM_ID = r"^(?:[a-f-]{4,}|[A-F-]{4,}|\S{16,})$"
# A sparse column has so many values in a row on first rows only once in a billion times, or less.
_STREAK = 30


def are_coded(sample: Sequence[str]) -> bool:
    """Whether the keys are numbers or codes, so that a word among them is no key."""
    keys = {key for key in sample if not re.match(NO_KEY, key)}
    words = [key for key in keys if not re.search(r"\d", key)]
    if 2 * len(words) <= len(keys) and all(re.match(_RANDOM_ID, word) for word in words):
        return True
    serials = sum(bool(_SERIAL.fullmatch(key)) for key in keys)
    return serials > 1 and len(keys) - serials <= max(1, len(keys) // 50)


@dataclass(frozen=True)
class KeyChecks:
    """Refusals for the rows of a long table. The sample goes through them first, and then every batch."""

    origin: str
    names: list[str]
    options: InputOptions
    item: int
    key: list[int]
    # The columns of the key that may hold no word.
    coded: list[int]
    # The columns whose gaps would change the baskets.
    suspects: list[int]

    @staticmethod
    def of(table: Table, wanted: Wanted, plan: ReadPlan) -> "KeyChecks":
        """`wanted` also has the joined columns, which stand or fall with the table's own that they match."""
        origins, names = wanted.table.origins, table.names
        key, tested = origins(wanted.basket), wanted.tested
        item = origins(wanted.columns(plan.item, "--item"))[0]
        said = [
            *wanted.columns(plan.fill_down, "--fill-down"),
            *wanted.columns(plan.sparse, "--sparse"),
            item,
        ]
        # A filter may drop the very row that names the customer or the time, and a customer's rows are
        # told apart by their times. A filter on the key itself says what its gaps mean.
        about_basket = [*wanted.customer, *wanted.time_columns]
        needed = about_basket if tested or key == wanted.customer else []
        used = origins([*tested, *wanted.by_columns, *needed])
        suspects = [at for at in key if at not in tested] + [at for at in used if at not in key]
        coded = [at for at in key if names[at] in plan.coded_keys and at not in tested and table.from_text]
        suspects = [at for at in suspects if at not in said and is_flat(table.type_of(at))]
        return KeyChecks(table.name, names, wanted.options, item, key, coded, suspects)

    def __call__(self, batches: Iterator[Cells]) -> Iterator[Cells]:
        for cells in batches:
            if cells.keys() >= {self.item, *self.key}:
                self._refuse_words(cells)
            if cells.keys() >= set(self.key) and any(
                _has_gaps(cells[at]) for at in self.suspects if at in cells
            ):
                self._refuse_first_rows(cells, ())
            yield cells

    def on_sample(self, engine: Engine, table: Table) -> None:
        """The sample has all the columns, and its rows can be grouped in any order."""
        rows = len(table.sample(self.item))
        if not (gapped := [at for at in self.suspects if len(table.sample(at)) < rows]):
            return
        flat = [at for at, kind in enumerate(table.schema.types) if is_flat(kind)]
        found = first_cells(engine, table, flat if set(gapped) - set(self.key) else [self.item, *self.key])
        cells = {at: pa.array([cell or None for cell in own], pa.string()) for at, own in found.items()}
        self._refuse_first_rows(cells, [at for at in cells if at not in (self.item, *self.key)])
        used = np.logical_and.reduce([np.asarray(cells[at].is_valid()) for at in (self.item, *self.key)])
        baskets = pc.binary_join_element_wise(*(cells[at] for at in self.key), " ").filter(used)
        places = np.asarray(baskets.dictionary_encode().indices)
        for at in set(gapped) - set(self.key) if (np.bincount(places) > 1).sum() > 1 else ():
            if (np.bincount(places, np.asarray(cells[at].is_valid())[used]) == 1).all():
                raise InputError(
                    f"{self.origin}: the column {self.names[at]!r} is filled on only one row of each basket, "
                    "so the basket's other rows would be taken for having no value. Fill it in on every row, "
                    "or name it with --sparse if they have none."
                )

    def _refuse_words(self, cells: Cells) -> None:
        for at in self.coded:
            words = keys_without_digits(cells[at])
            if not len(words := words.filter(~matching(words, _RANDOM_ID))):
                continue
            if len(
                words := cells[at].filter(pc.and_(pc.is_in(cells[at], words), cells[self.item].is_valid()))
            ):
                tests = [f"{in_sql(self.names[at])} {test}" for test in ("RLIKE '[0-9]'", "IS NOT NULL")]
                raise InputError(
                    f"{self.origin}: the column {self.names[at]!r} holds numbers, but also "
                    f"{words[0].as_py()!r}. That may be a second header, a note or a word for no key, and "
                    f"all its rows would make one basket. In --where, {tests[0]} leaves such rows out, and "
                    f"{tests[1]} keeps them.",
                    *({"where": test} for test in tests if not self.options.where),
                )

    def _refuse_first_rows(self, cells: Cells, witnesses: Sequence[int]) -> None:
        """Where one of the `witnesses` is on the first row of every basket, that is the table's habit."""
        suspects = [at for at in self.suspects if at in cells]
        if self.item in cells and cells[self.item].null_count:
            cells = {at: column.filter(cells[self.item].is_valid()) for at, column in cells.items()}
        key = [from_above(cells[at]) if at in suspects else cells[at] for at in self.key]
        starts = basket_starts(key, len(key[0]))
        filled = {at: ~np.asarray(is_blank(cells[at])) for at in (*suspects, *witnesses)}
        is_habit = any(np.array_equal(filled[at], starts) for at in witnesses) and not starts.all()
        found = [at for at in suspects if _is_on_first_rows(filled[at], starts, is_habit)]
        if set(self.key) <= set(found):
            # Among rows in any order, each unknown key also follows a known one, but the known ones recur.
            known = filled[self.key[0]]
            is_merged = known.mean() < 2 / 3 or len(cells[self.key[0]].unique()) > known.sum()
            found = found if is_merged else [at for at in found if at not in self.key]
        if names := [self.names[at] for at in found]:
            raise InputError(
                f"{self.origin}: the column {names[0]!r} is filled only on the first row of each basket. Say "
                "whether the other rows have that value too, or none.",
                {"fill_down": (*self.options.fill_down, *names)},
                {"sparse": (*self.options.sparse, *names)},
            )


def _is_on_first_rows(filled: np.ndarray, starts: np.ndarray, is_habit: bool) -> bool:
    # The first rows of the baskets that have several.
    shown = filled & starts & np.append(~starts[1:], False)
    if (later := filled & ~starts).any():
        return bool(np.bincount(np.cumsum(later)[shown], minlength=1).max() >= _STREAK)
    return bool(shown.sum() >= (1 if is_habit else 2 if np.array_equal(filled, starts) else _STREAK))


def _has_gaps(column: pa.Array) -> bool:
    return bool(
        column.null_count or (is_text(column.type) and not np.asarray(pc.binary_length(column)).all())
    )
