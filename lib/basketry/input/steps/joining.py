"""A table with the columns of another one beside its own."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import cleaned_text, is_blank
from basketry.engine import Engine, Stream
from basketry.engine.arrow_types import conformed_batch
from basketry.engine.table import Table
from basketry.input.columns import has_column
from basketry.input.steps.matching import Index, KeyReader, keyed
from basketry.input.table import INNER, is_flat, own_columns

# Sorting an index holds its rows a few times over.
_INDEX_COPIES = 3
_MOST_FETCHING_TASKS = 8
# Some of our rows, the index in which they were looked up, and each one's row there or null.
Matched = tuple[pa.RecordBatch, Index, pa.Array]


@dataclass(frozen=True)
class Link:
    """Another table, and how the columns `ours` match its columns `theirs`."""

    table: Table
    ours: list[int]
    theirs: list[int]
    our_keys: KeyReader
    their_keys: KeyReader
    is_catalog: bool
    # By the columns that it holds: the whole table's index, or else how many bytes it would have.
    indexes: dict[tuple[int, ...], Index | int] = field(default_factory=dict)


@dataclass
class Misses:
    """Counts the rows with no match, apart from those that are empty in all the `columns`."""

    columns: list[int]
    counts: list[int] = field(default_factory=list)
    is_complete: bool = False

    def count(self, matched: Matched) -> int:
        batch, _, rows = matched
        if not rows.null_count:
            return 0
        is_empty = reduce(pc.and_, map(pc.is_null, batch.columns[: len(self.columns)]))
        return int(pc.and_not(rows.is_null(), is_empty).true_count)

    def see(self, matched: Matched) -> Matched:
        if not self.is_complete:
            self.counts.append(self.count(matched))
        return matched


class JoinedTable(Table):
    """Every row stays, with nulls where it has no match. Reading only its own columns joins nothing."""

    misses: Misses | None = None

    def __init__(self, table: Table, link: Link, may_be_items: bool = False) -> None:
        self.inner, self.link, self.name, self.from_text = table, link, table.name, table.from_text
        self._count, stem = len(table.schema), PurePosixPath(link.table.name).name.partition(".")[0]
        items = set(own_columns(link.table)) - set(link.theirs) if may_be_items else set()
        added = [
            pa.field(
                f"{stem}.{each.name}" if has_column(table.names, each.name) else each.name,
                each.type,
                metadata=None if at in items else INNER,
            )
            for at, each in enumerate(link.table.schema)
        ]
        self.schema = pa.schema([*table.schema, *added])

    @property
    def input_files(self) -> list[str]:
        return self.inner.input_files

    def sample(self, column: int) -> list[str]:
        is_own = column < self._count
        return self.inner.sample(column) if is_own else self.link.table.sample(column - self._count)

    def origins(self, columns: Sequence[int]) -> list[int]:
        behind = ([at] if at < self._count else self.link.ours for at in columns)
        return self.inner.origins([at for some in behind for at in some])

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        encoded = [columns[at] for at in self.encoded_among(columns)]
        added = tuple(sorted({at - self._count for at in columns if at >= self._count}))
        if not added and not self.misses:
            return self.inner.encoded(encoded).read(engine, columns, every)
        # Those that `Misses` looks at come first.
        first = self.misses.columns if self.misses else self.link.ours
        own = list(dict.fromkeys([*first, *(at for at in columns if at < self._count)]))
        rows = self.inner.encoded([at for at in encoded if at not in self.link.ours]).read(engine, own, every)
        places = [
            own.index(at) if at < self._count else len(own) + added.index(at - self._count) for at in columns
        ]
        matched = self._matched(engine, rows, own, added)
        return (matched.map(self.misses.see) if self.misses else matched).map(partial(_assembled, places))

    def counting(self, items: Sequence[int]) -> "JoinedTable":
        """A copy whose joins count their rows with no match. `items` are the columns of the items."""
        table = copy.copy(self)
        table.inner = self.inner.counting(items) if isinstance(self.inner, JoinedTable) else self.inner
        table.misses = (
            None if self.link.is_catalog else Misses(list(dict.fromkeys([*self.link.ours, *items])))
        )
        return table

    def unmatched(self, engine: Engine) -> int:
        """For a table that is `counting`. Unless this process has seen every row, they are read again."""
        assert self.misses is not None
        if self.misses.is_complete:
            return sum(self.misses.counts)
        own, count = self.misses.columns, self.misses.count
        # Any index that is at hand will do.
        matched = self._matched(engine, self.inner.read(engine, own), own, next(iter(self.link.indexes), ()))
        return sum(matched.pipe(lambda found: [sum(map(count, found))]).collect())

    def _matched(
        self, engine: Engine, rows: Stream[pa.RecordBatch], own: list[int], added: tuple[int, ...]
    ) -> Stream[Matched]:
        """A small table goes to every task. A large one is dealt out by its keys, and our rows after it."""
        link, theirs = self.link, _TheirRows.of(self.link, added, self.from_text)
        ours, parts = (
            _OurRows(link.our_keys, list(map(own.index, link.ours))),
            theirs.read(engine, link.table),
        )
        if added not in link.indexes:
            found = _fetched(engine, parts)
            link.indexes[added] = found if isinstance(found, int) else theirs.index(found)
        if isinstance(index := link.indexes[added], Index):
            return rows.map(partial(ours.matched, index))
        tasks = max(engine.cores, math.ceil(_INDEX_COPIES * index / engine.task_memory))
        dealt = [
            parts.flat_map(lambda part: _dealt(part, part["hash"].to_numpy(), tasks)),
            rows.flat_map(lambda batch: _dealt(batch, ours.hashes(batch), tasks)),
        ]
        return engine.shuffle(dealt, tasks).pipe(partial(_match_dealt, ours, theirs))


@dataclass(frozen=True)
class _OurRows:
    keys: KeyReader
    key_places: list[int]

    def hashes(self, batch: pa.RecordBatch) -> np.ndarray:
        keys, places = self.keys([batch[at] for at in self.key_places])
        return keys.hashes[places]

    def matched(self, index: Index, batch: pa.RecordBatch) -> Matched:
        keys, places = self.keys([batch[at] for at in self.key_places])
        return batch, index, index.rows_of(keys).take(places)


@dataclass(frozen=True)
class _TheirRows:
    """Makes the other table's rows ready for an index. `columns` are its key, those to hold, and the rest."""

    keys: KeyReader
    columns: list[int]
    schema: pa.Schema
    key_count: int
    held_count: int
    is_catalog: bool
    # Whether typed text is about to stand among cells of text, which come trimmed and never empty.
    trims: bool
    origin: str
    names: list[str]

    @staticmethod
    def of(link: Link, held: Sequence[int], among_text: bool) -> "_TheirRows":
        """Two rows of a catalog's key must agree in the columns in use, and those of a join in all."""
        table, columns = link.table, [*link.theirs, *held]
        if not link.is_catalog:
            columns += [at for at in own_columns(table) if at not in columns and is_flat(table.type_of(at))]
        return _TheirRows(
            link.their_keys,
            columns,
            table.schema_of(columns),
            len(link.theirs),
            len(held),
            link.is_catalog,
            among_text and not table.from_text,
            table.name,
            [table.names[at] for at in columns],
        )

    def read(self, engine: Engine, table: Table) -> Stream[pa.Table]:
        return table.read(engine, self.columns).map(self._keyed)

    def index(self, parts: list[pa.Table]) -> Index:
        rows = pa.concat_tables(parts or [self._keyed(pa.RecordBatch.from_pylist([], self.schema))])
        key, held = self.names[: self.key_count], self.names[self.key_count :][: self.held_count]
        return Index(rows, self.origin, " and ".join(key), held)

    def _keyed(self, batch: pa.RecordBatch) -> pa.Table:
        batch = conformed_batch(batch.columns, self.schema)
        if self.is_catalog:
            # A row that says nothing about an item does not contradict one that does.
            batch = batch.filter(pc.invert(reduce(pc.and_, map(is_blank, batch.columns[self.key_count :]))))
        key, others = batch.columns[: self.key_count], batch.columns[self.key_count :]
        held = [_trimmed(each) if self.trims else each for each in others[: self.held_count]]
        return keyed(*self.keys(key), held, [each for each in others if is_flat(each.type)])


def _fetched(engine: Engine, parts: Stream[pa.Table]) -> list[pa.Table] | int:
    """All the parts if every task may hold them, and otherwise their size in bytes."""
    tasks = min(
        engine.cores, _MOST_FETCHING_TASKS, engine.task_count(parts.size) if parts.size else engine.cores
    )
    room = engine.budget // tasks // 2

    def kept(own: Iterator[pa.Table]) -> Iterator[tuple[list[pa.Table], int]]:
        held, nbytes = [], 0
        for part in own:
            nbytes += part.nbytes
            held.append(part)
            if nbytes > room:
                held.clear()
        yield held, nbytes

    found = parts.coalesce(tasks).pipe(kept).collect()
    if any(nbytes > room for _, nbytes in found):
        return sum(nbytes for _, nbytes in found)
    return [part for held, _ in found for part in held]


def _dealt(
    rows: pa.Table | pa.RecordBatch, hashes: np.ndarray, tasks: int
) -> Iterable[tuple[int, pa.Table | pa.RecordBatch]]:
    owners = hashes % tasks
    shares = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners))[:-1])
    return ((task, rows.take(share)) for task, share in enumerate(shares) if len(share))


def _match_dealt(
    ours: _OurRows, theirs: _TheirRows, received: Iterator[pa.Table | pa.RecordBatch]
) -> Iterator[Matched]:
    """The other table's parts arrive first, as tables, and then our rows as batches."""
    parts, index = [], None
    for each in received:
        if isinstance(each, pa.Table):
            parts.append(each)
        else:
            index, parts = index or theirs.index(parts), []
            yield ours.matched(index, each)


def _assembled(places: list[int], matched: Matched) -> pa.RecordBatch:
    batch, index, rows = matched
    columns = [*batch.columns, *(column.take(rows) for column in index.columns)]
    return pa.record_batch({f"c{at}": columns[place] for at, place in enumerate(places)})


def _trimmed(cells: pa.Array) -> pa.Array:
    return pc.if_else(is_blank(cells), None, cleaned_text(cells)) if is_text(cells.type) else cells
