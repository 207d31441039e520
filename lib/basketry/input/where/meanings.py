"""What text means in its context. Spark would compare it with 0 as an integer, and with a date as text.

Wherever a number, a time or a switch is meant, the text is replaced by a column that holds its reading.
"""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa
from sqlglot import exp

from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.values import kind_of
from basketry.input.where.kinds import CHOOSING, SIGNATURES, Kind, branches, kind_of_node, kind_of_type
from basketry.input.where.parsing import Parsed, call, column_name
from basketry.input.where.readings import Compared, Numbers, Reading, Switches
from basketry.input.where.times import YEAR_LAST, Times

Node = exp.Expression
_ORDERS = {exp.LT: "lt", exp.LTE: "le", exp.GT: "gt", exp.GTE: "ge"}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq"}
_CASTS = {"int", "bigint", "double", "float", "decimal", "date", "timestamp", "boolean", "string"}
_PARSING = {"to_date": "date", "try_to_date": "date", "to_timestamp": None, "try_to_timestamp": None}
_YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d?)?")


class Read(NamedTuple):
    """The column `name` is to hold the reading of `text`."""

    name: str
    text: Node
    reading: Reading
    # How a message names the text. None where the user asked for null in place of a refusal.
    column: str | None
    # Whether a null would be swallowed on its way to the answer, and so must be looked for in every row.
    is_hidden: bool


class Meanings:
    """`tree` is the expression with its text read, and `reads` has the columns that this takes, in order."""

    def __init__(self, table: Table, parsed: Parsed, want: Kind | None, zone: str) -> None:
        self._table, self._what, self._zone = table, parsed.what, zone
        self._columns = {column_name(table, column): column for column in parsed.columns}
        self._kinds = {name: kind_of_type(table.type_of(at)) for name, at in self._columns.items()}
        self._hiding = 0
        self.reads: list[Read] = []
        self.tree = self._as(parsed.tree, want)

    def _kind(self, node: Node) -> Kind | None:
        return kind_of_node(node, self._kinds)

    def _as(self, node: Node, want: Kind | None) -> Node:
        """The node, with all that is in it read, as the kind that is wanted."""
        if isinstance(node, exp.Paren):
            return exp.Paren(this=self._as(node.this, want))
        if choices := branches(node):
            return self._choice(node, choices, want if want not in (None, "text") else self._kind(node))
        node = self._inside(node)
        have = self._kind(node)
        if want is None or have in (None, want):
            return node
        if want == "text":
            return exp.cast(node, "text")
        if have == "text" and (want != "switch" or self._likely(node) != "number" or self._is_binary(node)):
            return self._from_text(node, want)
        if want == "switch" and node.is_number and node.name in ("0", "1"):
            return exp.Boolean(this=node.name == "1")
        raise InputError(f"{self._what}: data type mismatch. {self._named(node)} is no {want}.")

    def _inside(self, node: Node) -> Node:
        match node:
            case exp.In() if node.expressions:
                return self._among(node.this, node.expressions)
            case exp.EQ() | exp.NEQ() | exp.NullSafeEQ() | exp.NullSafeNEQ():
                return self._comparison(node)
            case _ if type(node) in _ORDERS:
                return self._comparison(node)
            case exp.Cast():
                return self._cast(node)
            case exp.Anonymous() if node.name in _CASTS and len(node.expressions) == 1:
                return self._cast(exp.cast(node.expressions[0], node.name, dialect="spark"))
            case exp.Anonymous() if node.name in _PARSING and (read := self._parsing(node)):
                return read
            case exp.Anonymous() if node.name in SIGNATURES:
                return self._each(node, SIGNATURES[node.name][0])
            case exp.And() | exp.Or() | exp.Not():
                return self._each(node, ["switch"])
            case exp.Is(expression=exp.Boolean()):
                return self._hidden(lambda: self._each(node, ["switch"]))
            case exp.Like() | exp.ILike():
                return self._each(node, ["text"])
            case exp.Add() | exp.Sub() | exp.Mul() | exp.Div() | exp.Neg():
                return self._arithmetic(node)
        return node if isinstance(node, exp.Query) else self._each(node, [None])

    def _each(self, node: Node, kinds: Sequence[Kind | None]) -> Node:
        """The last kind stands for all further arguments."""
        for at, child in enumerate(list(node.iter_expressions())):
            _put(child, lambda child, at=at: self._as(child, kinds[min(at, len(kinds) - 1)]))
        return node

    def _hidden(self, read: Callable[[], Node]) -> Node:
        self._hiding += 1
        node = read()
        self._hiding -= 1
        return node

    def _choice(self, node: Node, choices: list[Node], want: Kind | None) -> Node:
        """CASE, coalesce and their like give one of their branches, which are all of one kind."""
        if node.name in CHOOSING:
            return self._hidden(lambda: self._each(node, [want]))
        for branch in node.args["ifs"]:
            _put(branch.this, lambda condition: self._hidden(lambda: self._as(condition, "switch")))
        for choice in choices:
            _put(choice, lambda choice: self._as(choice, want))
        return node

    def _arithmetic(self, node: Node) -> Node:
        parts = list(node.iter_expressions())
        has_interval = any(isinstance(part.unnest(), exp.Interval) for part in parts)
        for part in parts:
            is_time = has_interval or self._likely(part) == "time"
            want: Kind | None = None if self._kind(part) != "text" else "time" if is_time else "number"
            _put(part, lambda part, want=want: self._as(part, want))  # type: ignore[misc]
        if isinstance(node, exp.Div) and self._kind(node.this) == "number":
            # Each engine rounds a quotient of decimals in its own way.
            node.set("this", exp.cast(node.this, "double"))
        return node

    def _comparison(self, node: Node) -> Node:
        left, right, relation = node.this, node.expression, _ORDERS.get(type(node), "eq")
        is_null_safe = isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ)
        if isinstance(left.unnest(), exp.Literal):
            subject, other, relation = right, left, _MIRRORED[relation]
        else:
            subject, other = left, right
        if self._is_text_and_number(subject, other):
            holds = self._compared(subject, relation, [other])
            holds = call("coalesce", holds, exp.false()) if is_null_safe else holds
            return exp.paren(exp.Not(this=holds)) if isinstance(node, exp.NEQ | exp.NullSafeNEQ) else holds
        want = self._common(subject, other, relation != "eq")
        return self._hidden(lambda: self._each(node, [want])) if is_null_safe else self._each(node, [want])

    def _among(self, subject: Node, values: list[Node]) -> Node:
        """Each value is compared as it would be alone, so their order does not matter."""
        groups: dict[str | None, list[Node]] = {}
        for value in values:
            is_exact = self._is_text_and_number(subject, value)
            groups.setdefault("exact" if is_exact else self._common(subject, value, False), []).append(value)
        tests = [
            self._compared(subject.copy(), "eq", group)
            if want == "exact"
            else self._each(exp.In(this=subject.copy(), expressions=group), [want])  # type: ignore[list-item]
            for want, group in groups.items()
        ]
        return exp.paren(exp.or_(*tests, copy=False), copy=False)

    def _is_text_and_number(self, subject: Node, other: Node) -> bool:
        return self._kind(subject) == "text" and other.unnest().is_number

    def _compared(self, text: Node, relation: str, numbers: list[Node]) -> Node:
        constants = tuple(Decimal(number.unnest().name) for number in numbers)
        reading = Compared(relation, constants, Numbers.fitting(self._sample(text)))
        return self._read(self._as(text, None), reading, "switch")

    def _common(self, subject: Node, other: Node, is_order: bool) -> Kind | None:
        """The kind in which two things are compared."""
        kinds = self._kind(subject), self._kind(other)
        if kinds != ("text", "text"):
            return next((kind for kind in ("switch", "time", "number") if kind in kinds), None)
        if not other.unnest().is_string:
            likely = {self._likely(node, wholly=not is_order) for node in (subject, other)}
            return likely.pop() if len(likely) == 1 else None
        constant, holds_times = other.unnest().name, self._likely(subject) == "time"
        if _YEAR_OR_MONTH.fullmatch(constant):
            return "time" if is_order and holds_times and not self._sample(subject)[0][:4].isdigit() else None
        if not constant.isdigit() and self._time(constant):
            return "time" if is_order or (self._table.from_text and holds_times) else None
        return "time" if is_order and YEAR_LAST.match(constant) else None

    def _cast(self, node: exp.Cast) -> Node:
        node.set("this", self._as(node.this, None))
        want = self._kind(node)
        if self._kind(node.this) == "text" and want not in (None, "text"):
            node.set("this", self._from_text(node.this, want, node))
        return node

    def _parsing(self, node: Node) -> Node | None:
        """to_date and its like, if Arrow can read the pattern."""
        text, *pattern = node.expressions or [node]
        if len(pattern) != 1:
            time = None if pattern or text is node else self._as(text, "time")
        elif pattern[0].is_string and (times := Times.in_pattern(pattern[0].name, self._zone)):
            time = self._read(self._as(text, "text"), times, "time", may_fail=node.name.startswith("try_"))
        else:
            time = None
        return exp.cast(time, "date") if time and _PARSING[node.name] else time

    def _from_text(self, node: Node, want: Kind, cast: Node | None = None) -> Node:
        constant, sample = node.unnest().name if node.unnest().is_string else None, self._sample(node)
        if want == "time" and constant is not None:
            if not (time := self._time(constant)):
                raise InputError(f"{self._what}: write '{constant}' with the year first, as in '2024-12-31'.")
            return exp.cast(exp.Literal.string(time), "timestampntz")
        if want == "number" and re.fullmatch(r"-?\d+(\.\d+)?", constant or ""):
            return exp.Literal(this=constant, is_string=False)
        numbers = Numbers.fitting(sample)
        readings: dict[Kind, Reading] = {
            # A cast says that the point is a decimal point.
            "number": Numbers(whole=numbers.whole) if cast else numbers,
            "time": Times.fitting(sample, self._zone),
            "switch": Switches(),
        }
        return self._read(node, readings[want], want, may_fail=isinstance(cast, exp.TryCast))

    def _read(self, text: Node, reading: Reading, kind: Kind, may_fail: bool = False) -> Node:
        name = f"{self._named(text)} (reading {len(self.reads) + 1})"
        self.reads.append(
            Read(name, text.copy(), reading, None if may_fail else self._named(text), self._hiding > 0)
        )
        self._kinds[name] = kind
        return exp.column(name, quoted=True)

    def _time(self, constant: str) -> str | None:
        """A constant in ISO form, if it is a time."""
        if _YEAR_OR_MONTH.fullmatch(constant):
            constant += "-1" * (2 - constant.count("-"))
        return Times.fitting([], self._zone)(pa.array([constant.strip()])).cast(pa.string())[0].as_py()

    def _sample(self, node: Node) -> list[str]:
        node = node.unnest()
        is_text_column = isinstance(node, exp.Column) and node.name in self._columns
        return (
            self._table.sample(self._columns[node.name])
            if is_text_column and self._kind(node) == "text"
            else []
        )

    def _likely(self, node: Node, wholly: bool = False) -> Kind:
        """What the first rows of a column of text hold."""
        sample = self._sample(node)
        kind = kind_of(sample)
        if kind == "number":
            return (
                "text"
                if wholly and any(kind_of([value]) == "text" and value[:1].isdigit() for value in sample)
                else "number"
            )
        times = Times.fitting(sample, self._zone)(pa.array(sample, pa.string()))
        return "time" if kind == "date" or times.null_count < len(times) / 10 else "text"

    def _is_binary(self, node: Node) -> bool:
        return not {value for value in self._sample(node) if kind_of([value]) == "number"} - {"0", "1"}

    def _named(self, node: Node) -> str:
        """As the user wrote it."""

        def own(part: Node) -> Node:
            is_own = isinstance(part, exp.Column) and part.name in self._columns
            return exp.Var(this=self._table.names[self._columns[part.name]]) if is_own else part

        return node.transform(own).sql("spark")


def _put(node: Node, change: Callable[..., Node]) -> None:
    """Replace a node by one that may hold it."""
    hole = node.replace(exp.Null())
    hole.replace(change(node))
