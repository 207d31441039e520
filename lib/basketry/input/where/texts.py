"""Turning the text in an expression into numbers, times and switches, as its first rows suggest."""

import functools
import re
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa
from sqlglot import exp

from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.values import kind_of
from basketry.input.where.kinds import Kind, kind_of_node, kind_of_type
from basketry.input.where.parsing import Parsed, column_name
from basketry.input.where.readings import Compared, Numbers, Switches, TextReader
from basketry.input.where.times import YEAR_LAST, Times

Node = exp.Expr
_YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d?)?")


class TextRead(NamedTuple):
    """The column `name` is to hold the reading of `text`."""

    name: str
    text: Node
    reading: TextReader
    # How a message names the text. None where the user asked for null in place of a refusal.
    column: str | None
    # Whether coalesce or its like would hide a null, so that unreadable text must be looked for in every row.
    is_hidden: bool


class TextColumns:
    """`reads` has the columns that stand for text in the tree. A later one may use an earlier one."""

    def __init__(self, table: Table, parsed: Parsed, zone: str) -> None:
        self.reads: list[TextRead] = []
        self.zone, self.is_hidden = zone, False
        self._table, self._what = table, parsed.what
        self._columns = {column_name(table, column): column for column in parsed.columns}
        self._kinds = {name: kind_of_type(table.type_of(at)) for name, at in self._columns.items()}
        self._sample_of, self._likely_of = functools.cache(table.sample), functools.cache(self._likely)

    def kind(self, node: Node) -> Kind | None:
        return kind_of_node(node, self._kinds)

    def likely(self, node: Node) -> Kind:
        """What the first rows of a column of text hold."""
        return self._likely_of(self._column(node))

    def compared_as(self, subject: Node, other: Node, is_order: bool) -> Kind | None:
        """The kind in which two texts are compared, or None for text."""
        if not other.unnest().is_string:
            has_codes = any(
                re.match(r"\d+[a-zA-Z]", each) for node in (subject, other) for each in self._sample(node)
            )
            kinds = {self.likely(subject), self.likely(other)}
            return kinds.pop() if len(kinds) == 1 and (is_order or not has_codes) else None
        constant = other.unnest().name
        is_whole = not constant.isdigit() and not _YEAR_OR_MONTH.fullmatch(constant)
        if not is_order:
            holds_times = is_whole and self._table.from_text and self.likely(subject) == "time"
            return "time" if holds_times and self._time(constant) else None
        if is_whole and (YEAR_LAST.match(constant) or self._time(constant)):
            return "time"
        # As text, only dates with the year first are in order.
        return (
            "time" if self.likely(subject) == "time" and not self._sample(subject)[0][:4].isdigit() else None
        )

    def converted(self, text: Node, want: Kind, cast: exp.Cast | None = None) -> Node:
        constant = text.unnest().name if text.unnest().is_string else None
        if want == "time" and constant is not None:
            if not (time := self._time(constant)):
                raise InputError(f"{self._what}: write '{constant}' with the year first, as in '2024-12-31'.")
            return exp.cast(exp.Literal.string(time), "timestampntz")
        if want == "number" and re.fullmatch(r"-?\d+(\.\d+)?", constant or ""):
            return exp.Literal(this=constant, is_string=False)
        sample = self._sample(text)
        if (
            want == "switch"
            and self.likely(text) == "number"
            and not {"0", "1"} >= set(filter(str.isdigit, sample))
        ):
            raise self.mismatch(text, want)
        numbers = Numbers.fitting(sample)
        readings: dict[Kind, TextReader] = {
            # A cast says that the point is a decimal point.
            "number": Numbers(whole=numbers.whole) if cast else numbers,
            "time": Times.fitting(sample, self.zone),
            "switch": Switches(),
        }
        return self.read(text, readings[want], want, may_fail=isinstance(cast, exp.TryCast))

    def compared(self, text: Node, relation: str, numbers: list[Node]) -> Node:
        constants = tuple(Decimal(number.unnest().name) for number in numbers)
        return self.read(text, Compared(relation, constants, Numbers.fitting(self._sample(text))), "switch")

    def read(self, text: Node, reading: TextReader, kind: Kind, may_fail: bool = False) -> Node:
        own = self._named(text)
        name = f"{own} (reading {len(self.reads) + 1})"
        self.reads.append(TextRead(name, text.copy(), reading, None if may_fail else own, self.is_hidden))
        self._kinds[name] = kind
        return exp.column(name, quoted=True)

    def mismatch(self, node: Node, want: Kind) -> InputError:
        wanted = "true or false" if want == "switch" else f"a {want}"
        return InputError(f"{self._what}: data type mismatch. {self._named(node)} is not {wanted}.")

    def _time(self, constant: str) -> str | None:
        """A constant in ISO form, if it is a time."""
        if _YEAR_OR_MONTH.fullmatch(constant):
            constant += "-1" * (2 - constant.count("-"))
        return Times.fitting([], self.zone)(pa.array([constant.strip()])).cast(pa.string())[0].as_py()

    def _column(self, node: Node) -> int | None:
        is_text_column = isinstance(node := node.unnest(), exp.Column) and self.kind(node) == "text"
        return self._columns[node.name] if is_text_column else None

    def _sample(self, node: Node) -> list[str]:
        return [] if (column := self._column(node)) is None else self._sample_of(column)

    def _likely(self, column: int | None) -> Kind:
        sample = [] if column is None else self._sample_of(column)
        if (kind := kind_of(sample)) == "number":
            return "number"
        times = Times.fitting(sample, self.zone)(pa.array(sample, pa.string()))
        return "time" if kind == "date" or times.null_count < len(times) / 10 else "text"

    def _named(self, node: Node) -> str:
        """As the user wrote it."""

        def own(part: Node) -> Node:
            is_own = isinstance(part, exp.Column) and part.name in self._columns
            return exp.Var(this=self._table.names[self._columns[part.name]]) if is_own else part

        return node.transform(own).sql("spark")
