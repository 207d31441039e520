"""A table with the columns of another one beside its own."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import groupby
from operator import itemgetter
from pathlib import PurePosixPath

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
# Rows of either table, with the number that their keys' hashes deal them to.
Share = tuple[int, pa.Table | pa.RecordBatch]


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
        link, match = self.link, _Match(self.link, own, added, self.from_text)
        parts = link.table.read(engine, match.columns).map(match.keyed)
        if added not in link.indexes:
            found = _fetched(engine, parts)
            link.indexes[added] = found if isinstance(found, int) else match.index(found)
        if isinstance(index := link.indexes[added], Index):
            return rows.map(partial(match.looked_up, index))
        tasks = max(engine.cores, math.ceil(_INDEX_COPIES * index / engine.task_memory))
        dealt = [each.flat_map(partial(match.dealt, tasks)) for each in (parts, rows)]
        return engine.shuffle(dealt, tasks).pipe(match.of_shares)


class _Match:
    """What the tasks do in one join. The other table's rows are Arrow tables here, and ours are batches."""

    def __init__(self, link: Link, own: list[int], held: Sequence[int], among_text: bool) -> None:
        """`own` are the columns of our rows, and `held` those of the other table that are to be added."""
        table, self.columns = link.table, [*link.theirs, *held]
        # Two rows of a catalog's key must agree in the columns in use, and those of a join in all.
        further = [] if link.is_catalog else own_columns(table)
        self.columns += [at for at in further if at not in self.columns and is_flat(table.type_of(at))]
        self._schema, self._is_catalog = table.schema_of(self.columns), link.is_catalog
        self._our_keys, self._their_keys = link.our_keys, link.their_keys
        self._key_places, self._origin = list(map(own.index, link.ours)), table.name
        self._key, self._held = ([table.names[at] for at in some] for some in (link.theirs, held))
        # Cells of text come trimmed and never empty, and so must typed text that stands among them.
        self._trims = among_text and not table.from_text

    def keyed(self, theirs: pa.RecordBatch) -> pa.Table:
        theirs, count = conformed_batch(theirs.columns, self._schema), len(self._key)
        if self._is_catalog:
            # A row that says nothing about an item does not contradict one that does.
            theirs = theirs.filter(pc.invert(reduce(pc.and_, map(is_blank, theirs.columns[count:]))))
        key, others = theirs.columns[:count], theirs.columns[count:]
        held = [_trimmed(each) if self._trims else each for each in others[: len(self._held)]]
        return keyed(*self._their_keys(key), held, [each for each in others if is_flat(each.type)])

    def index(self, parts: list[pa.Table]) -> Index:
        rows = pa.concat_tables(parts or [self.keyed(pa.RecordBatch.from_pylist([], self._schema))])
        return Index(rows, self._origin, " and ".join(self._key), self._held)

    def looked_up(self, index: Index, ours: pa.RecordBatch) -> Matched:
        keys, places = self._our_keys([ours[at] for at in self._key_places])
        return ours, index, index.rows_of(keys).take(places)

    def dealt(self, tasks: int, rows: pa.Table | pa.RecordBatch) -> Iterable[tuple[int, Share]]:
        from basketry.core.sets import groups

        if isinstance(rows, pa.Table):
            hashes = rows["hash"].to_numpy()
        else:
            keys, places = self._our_keys([rows[at] for at in self._key_places])
            hashes = keys.hashes[places]
        return ((task, (task, rows.take(share))) for task, share in groups(hashes % tasks))

    def of_shares(self, received: Iterator[Share]) -> Iterator[Matched]:
        """In each share the other table's rows come first. A later step may give one task several."""
        for _, share in groupby(received, itemgetter(0)):
            parts, index = [], None
            for _, rows in share:
                if isinstance(rows, pa.Table):
                    parts.append(rows)
                else:
                    index, parts = index or self.index(parts), []
                    yield self.looked_up(index, rows)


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


def _assembled(places: list[int], matched: Matched) -> pa.RecordBatch:
    batch, index, rows = matched
    columns = [*batch.columns, *(column.take(rows) for column in index.columns)]
    return pa.record_batch({f"c{at}": columns[place] for at, place in enumerate(places)})


def _trimmed(cells: pa.Array) -> pa.Array:
    return pc.if_else(is_blank(cells), None, cleaned_text(cells)) if is_text(cells.type) else cells
