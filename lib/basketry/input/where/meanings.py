"""What text means in its context. Spark itself would cut 0.42 down to compare it with 0.

Wherever a number, a time or a switch is meant, the text is replaced by a column that holds its reading.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlglot import exp

from basketry.engine.table import Table
from basketry.input.where.kinds import CHOOSING, SIGNATURES, Kind, branches
from basketry.input.where.parsing import Parsed, call
from basketry.input.where.texts import TextColumns
from basketry.input.where.times import Times

Node = exp.Expr
_ORDERS: dict[type, str] = {exp.LT: "lt", exp.LTE: "le", exp.GT: "gt", exp.GTE: "ge"}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq"}
_CASTS = {"int", "bigint", "double", "float", "decimal", "date", "timestamp", "boolean", "string"}
_PARSING = {"to_date", "try_to_date", "to_timestamp", "try_to_timestamp"}
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?")


class Meanings:
    """`tree` is the expression with its text read, and `reads` has the columns that this takes."""

    def __init__(self, table: Table, parsed: Parsed, want: Kind | None, zone: str) -> None:
        self._texts = TextColumns(table, parsed, zone)
        self._kind, self.reads = self._texts.kind, self._texts.reads
        self.tree = self._as(parsed.tree, want)

    def _as(self, node: Node, want: Kind | None) -> Node:
        """The node, with all that is in it read, as the kind that is wanted."""
        if isinstance(node, exp.Paren):
            return self._each(node, [want])
        if branches(node):
            return self._choice(node, want if want not in (None, "text") else self._kind(node))
        node = self._inside(node)
        have = self._kind(node)
        if want is None or have in (None, want):
            return node
        if want == "text":
            return exp.cast(node, "text")
        if have == "text":
            return self._texts.converted(node, want)
        if want == "switch" and node.is_number and node.name in ("0", "1"):
            return exp.Boolean(this=node.name == "1")
        raise self._texts.mismatch(node, want)

    def _inside(self, node: Node) -> Node:
        match node:
            case exp.And() | exp.Or():
                # A long chain would be too deep to recurse into.
                parts = [self._as(part, "switch") for part in list(node.flatten(unnest=False))]
                return (exp.and_ if isinstance(node, exp.And) else exp.or_)(*parts, copy=False)
            case exp.In() if node.expressions:
                return self._among(node.this, node.expressions)
            case exp.EQ() | exp.NEQ() | exp.LT() | exp.LTE() | exp.GT() | exp.GTE():
                return self._comparison(node)
            case exp.NullSafeEQ() | exp.NullSafeNEQ():
                with self._hiding_nulls():
                    return self._comparison(node)
            case exp.Cast():
                return self._cast(node)
            case exp.Anonymous() if node.name in _CASTS and len(node.expressions) == 1:
                return self._cast(exp.cast(node.expressions[0], node.name, dialect="spark"))
            case exp.Anonymous() if node.name in _PARSING and (time := self._parsing(node)):
                return exp.cast(time, "date") if node.name.endswith("date") else time
            case exp.Anonymous() if node.name in SIGNATURES:
                return self._each(node, SIGNATURES[node.name][0])
            case exp.Not():
                return self._each(node, ["switch"])
            case exp.Is(expression=exp.Boolean()):
                with self._hiding_nulls():
                    return self._each(node, ["switch"])
            case exp.Like() | exp.ILike():
                return self._each(node, ["text"])
            case exp.Add() | exp.Sub() | exp.Mul() | exp.Div() | exp.Neg():
                return self._arithmetic(node)
        return node if isinstance(node, exp.Query) else self._each(node, [None])

    def _each(self, node: Node, kinds: Sequence[Kind | None]) -> Node:
        """The last kind stands for all further arguments."""
        wants = itertools.chain(kinds, itertools.repeat(kinds[-1]))
        for key, held in list(node.args.items()):
            if isinstance(held, Node):
                node.set(key, self._as(held, next(wants)))
            elif isinstance(held, list):
                node.set(key, [self._as(each, next(wants)) for each in held])
        return node

    @contextmanager
    def _hiding_nulls(self) -> Iterator[None]:
        was, self._texts.is_hidden = self._texts.is_hidden, True
        yield
        self._texts.is_hidden = was

    def _choice(self, node: Node, want: Kind | None) -> Node:
        """CASE, coalesce and their like give one of their branches, which are all of one kind."""
        if node.name in CHOOSING:
            with self._hiding_nulls():
                return self._each(node, [want])
        for branch in node.args["ifs"]:
            with self._hiding_nulls():
                branch.set("this", self._as(branch.this, "switch"))
            branch.set("true", self._as(branch.args["true"], want))
        if default := node.args.get("default"):
            node.set("default", self._as(default, want))
        return node

    def _arithmetic(self, node: Node) -> Node:
        parts = list(node.iter_expressions())
        has_interval = any(isinstance(part.unnest(), exp.Interval) for part in parts)

        def kind_of_text(text: Node) -> Kind:
            return "time" if has_interval or self._texts.likely(text) == "time" else "number"

        self._each(node, [kind_of_text(part) if self._kind(part) == "text" else None for part in parts])
        if isinstance(node, exp.Div) and self._kind(node.this) == "number":
            # Each engine rounds a quotient of decimals in its own way.
            node.set("this", exp.cast(node.this, "double"))
        return node

    def _comparison(self, node: Node) -> Node:
        subject, other, relation = node.this, node.expression, _ORDERS.get(type(node), "eq")
        if isinstance(subject.unnest(), exp.Literal):
            subject, other, relation = other, subject, _MIRRORED[relation]
        if self._is_text_and_number(subject, other):
            holds = self._texts.compared(self._as(subject, None), relation, [other])
            if isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ):
                holds = call("coalesce", holds, exp.false())
            return exp.paren(exp.Not(this=holds)) if isinstance(node, exp.NEQ | exp.NullSafeNEQ) else holds
        if relation != "eq" and self._kind(subject) == "text" and _TIME_OF_DAY.fullmatch(other.name):
            clock = Times.of_day(self._texts.zone)
            for side in ("this", "expression"):
                node.set(side, self._texts.read(self._as(node.args[side], None), clock, "time"))
            return node
        return self._each(node, [self._common(subject, other, relation != "eq")])

    def _among(self, subject: Node, values: list[Node]) -> Node:
        """Each value is compared as it would be alone, so their order does not matter."""
        numbers = [value for value in values if self._is_text_and_number(subject, value)]
        tests = [self._texts.compared(self._as(subject.copy(), None), "eq", numbers)] if numbers else []
        groups: dict[Kind | None, list[Node]] = {}
        for value in values:
            if not self._is_text_and_number(subject, value):
                groups.setdefault(self._common(subject, value, False), []).append(value)
        tests += [
            self._each(exp.In(this=subject.copy(), expressions=own), [want]) for want, own in groups.items()
        ]
        return exp.paren(exp.or_(*tests, copy=False), copy=False)

    def _is_text_and_number(self, subject: Node, other: Node) -> bool:
        return (
            isinstance(other := other.unnest(), exp.Literal)
            and other.is_number
            and self._kind(subject) == "text"
        )

    def _common(self, subject: Node, other: Node, is_order: bool) -> Kind | None:
        """The kind in which two things are compared."""
        kinds = self._kind(subject), self._kind(other)
        if kinds == ("text", "text"):
            return self._texts.compared_as(subject, other, is_order)
        by_rank: tuple[Kind, ...] = ("switch", "time", "number")
        return next((kind for kind in by_rank if kind in kinds), None)

    def _cast(self, node: exp.Cast) -> Node:
        node.set("this", self._as(node.this, None))
        if self._kind(node.this) == "text" and (want := self._kind(node)) and want != "text":
            node.set("this", self._texts.converted(node.this, want, node))
        return node

    def _parsing(self, node: Node) -> Node | None:
        """What to_date and its like read, if Arrow can."""
        match node.expressions:
            case [text]:
                return self._as(text, "time")
            case [text, exp.Literal()] if times := Times.in_pattern(
                node.expressions[1].name, self._texts.zone
            ):
                return self._texts.read(self._as(text, "text"), times, "time", node.name.startswith("try_"))
        return None
