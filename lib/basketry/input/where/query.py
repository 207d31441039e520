"""Reading a table's rows through a condition, and adding expressions to them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from sqlglot import exp

from basketry.engine import Engine, Stream
from basketry.engine.sql import Expression
from basketry.engine.sql.compiling import compiled
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.where import rows
from basketry.input.where.kinds import Kind
from basketry.input.where.meanings import Meanings
from basketry.input.where.parsing import Parsed, column_name, conjuncts, parsed
from basketry.input.where.texts import TextColumns

_CALCULATING = ("add", "sub", "mul", "div", "round", "date_format", "date_trunc")


class _Column(NamedTuple):
    at: int
    type: pa.DataType


class _Wanted(NamedTuple):
    """An expression, the kind as which text is read for it, and the function that gives its final type."""

    source: Parsed
    kind: Kind | None
    final_type: Callable[[pa.DataType], pa.DataType]


def _money_type(kind: pa.DataType) -> pa.DataType:
    return pa.float64()


def _time_type(kind: pa.DataType) -> pa.DataType:
    # Whole numbers that a double would round, such as nanoseconds, are read as decimals.
    return pa.int64() if pa.types.is_decimal(kind) and not kind.scale else rows.common_type(kind)


class Query:
    """The columns of its batches go by position. `_schema` has the names by which the trees know them."""

    _batches: Stream[pa.RecordBatch]
    _schema: pa.Schema

    def __init__(self, engine: Engine, table: Table, columns: Sequence[int], every: bool) -> None:
        self._engine, self._sql, self._table = engine, engine.sql, table
        self._columns, self._every = list(columns), every

    def run(
        self,
        where: str | Parsed | None,
        expressions: Sequence[str] = (),
        numbers: Sequence[str] = (),
        time: str | None = None,
        flag: str = "--by",
    ) -> tuple[Stream[pa.RecordBatch], pa.Schema]:
        table = self._table
        conditions = [parsed(table, "--where", where)] if isinstance(where, str) else [*filter(None, [where])]
        wanted = [_Wanted(parsed(table, flag, each), None, rows.common_type) for each in expressions]
        wanted += [_Wanted(parsed(table, "--value", each), "number", _money_type) for each in numbers]
        wanted += [self._wanted_time(parsed(table, "--time", time))] if time else []
        later = [column for each in wanted for column in each.source.columns]
        kept = list(dict.fromkeys([*self._columns, *later]))
        read = list(dict.fromkeys([*kept, *(column for each in conditions for column in each.columns)]))
        self._batches = table.read(self._engine, read, self._every)
        self._schema = pa.schema([(column_name(table, at), table.type_of(at)) for at in read])
        for condition in conditions:
            self._filter(condition, len(kept))
        places, schema = [kept.index(column) for column in self._columns], table.schema_of(self._columns)
        for each, kind, final_type in wanted:
            meanings = Meanings(table, each, kind, self._sql.zone)
            money_row = self._row_names(dict.fromkeys(self._columns)) if final_type is _money_type else ()
            at, own_type = self._evaluate(each, meanings, meanings.tree, money_row)
            if pa.types.is_nested(own_type):
                raise InputError(f"{each.what}: this gives {own_type}, not plain values.")
            places.append(at)
            schema = schema.append(pa.field(each.name, final_type(own_type)))
        batches = self._batches.map(
            partial(rows.arranged, places, schema, len(self._columns), self._sql.zone)
        )
        for at in range(len(numbers)):
            place, money = f"--value: in {table.name}", len(self._columns) + len(expressions) + at
            batches = batches.map(partial(rows.finite, place, self._row_names(self._columns), money))
        return batches, schema

    def _row_names(self, columns: Iterable[int]) -> list[str]:
        return [self._table.names[column] for column in columns]

    def _wanted_time(self, time: Parsed) -> _Wanted:
        """Text is read as numbers if its first rows hold numbers, and otherwise as dates and timestamps."""
        texts = TextColumns(self._table, time, self._sql.zone)
        is_number = "number" in (texts.kind(time.tree), texts.likely(time.tree))
        return _Wanted(time, "number" if is_number else "time", _time_type)

    def _filter(self, condition: Parsed, kept: int) -> None:
        """Keep the rows that pass, and their first columns."""
        meanings = Meanings(self._table, condition, "switch", self._sql.zone)
        parts = conjuncts(meanings.tree)
        early = [part for part in parts if self._may_go_first(part)]
        pushed = early and self._sql.pushed_down(
            self._batches, Expression(condition.what, exp.and_(*early), self._schema)
        )
        if pushed:
            self._batches = pushed
            parts = [part for part in parts if not any(part is each for each in early)]
        at, kind = self._evaluate(condition, meanings, exp.and_(*parts) if parts else exp.true())
        if kind not in (pa.bool_(), pa.null()):
            raise InputError(f"{condition.what}: data type mismatch. This gives {kind}, not true or false.")
        self._batches = self._batches.map(partial(rows.filtered, at, kept))
        self._schema = pa.schema(list(self._schema)[:kept])

    def _may_go_first(self, part: exp.Expr) -> bool:
        """Whether Spark may apply it to rows that it still has, and so skip whole files.

        Not if it reads text as something else, or if Spark would calculate it with fewer bits than Arrow.
        """
        if not {column.name for column in part.find_all(exp.Column)} <= set(self._schema.names):
            return False
        calculations = (node for node in part.walk() if node.key in _CALCULATING or node.name in _CALCULATING)
        is_calculated = any(node.find(exp.Column) for node in calculations)
        return not (is_calculated and compiled(part, self._schema, self._sql.zone))

    def _evaluate(
        self, source: Parsed, meanings: Meanings, tree: exp.Expr, money_row: Sequence[str] = ()
    ) -> _Column:
        """Add a column with the tree's values, and refuse unreadable text on which one of them depends."""
        read_columns = []
        for read in meanings.reads:
            text = self._add(source, read.text).at
            kind = read.reading(pa.array([], pa.string())).type
            value = self._append(
                read.name, kind, self._batches.map(partial(rows.with_reading, read.reading, text))
            )
            if read.column is not None:
                read_columns.append(
                    rows.ReadColumn(read.column, read.reading, text, value.at, read.is_hidden)
                )
        answer = self._add(source, tree)
        if read_columns:
            place = f"{source.what.split()[0]}: in {self._table.name}"
            self._batches = self._batches.map(
                partial(rows.checked, place, read_columns, answer.at, not self._every, money_row)
            )
        return answer

    def _add(self, source: Parsed, tree: exp.Expr) -> _Column:
        name = f"value {len(self._schema)}"
        if not (found := compiled(tree, self._schema, self._sql.zone)):
            batches, kind = self._sql.appended(self._batches, Expression(source.what, tree, self._schema))
            return self._append(name, kind, batches)
        step, kind = found
        if isinstance(step, int):
            return _Column(step, kind)
        return self._append(name, kind, self._batches.map(partial(rows.with_values, source.what, step)))

    def _append(self, name: str, kind: pa.DataType, batches: Stream[pa.RecordBatch]) -> _Column:
        # An earlier expression may have had a reading of this name.
        earlier = [
            field.with_name(f"spent {at}") if field.name == name else field
            for at, field in enumerate(self._schema)
        ]
        self._batches, self._schema = batches, pa.schema([*earlier, pa.field(name, kind)])
        return _Column(len(earlier), kind)
