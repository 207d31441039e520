"""From a tree to the steps that evaluate it with Arrow."""

import re
from datetime import datetime, timezone
from decimal import Decimal
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from basketry.engine.sql import dates, numbers, operators, text
from basketry.engine.sql.functions import Function, functions
from basketry.engine.sql.steps import Compiled, Step, Values, evaluated
from basketry.engine.sql.zones import INSTANT, TIME
from basketry.errors import InputError

_COMPARISONS: dict[type, str] = {
    exp.EQ: "equal",
    exp.NEQ: "not_equal",
    exp.LT: "less",
    exp.LTE: "less_equal",
    exp.GT: "greater",
    exp.GTE: "greater_equal",
}
_INTEGERS = {"TINYINT": pa.int8(), "SMALLINT": pa.int16(), "INT": pa.int32(), "BIGINT": pa.int64()}
# Whether Arrow can follow the later arguments of these is known only if they are constants.
_WITH_CONSTANTS = re.compile(r"rlike|regexp.*|date_format|trunc|round")


def compiled(tree: exp.Expr, schema: pa.Schema, zone: str) -> tuple[Compiled, pa.DataType] | None:
    """The steps and the type that they give, or None if it takes Spark."""
    try:
        step = _Compiler(schema.names, zone).step(tree)
        nulls = pa.record_batch([pa.nulls(1, kind) for kind in schema.types], schema.names)
        return step, evaluated(step, nulls).type
    except InputError:
        raise
    except (TypeError, ValueError, AttributeError, OverflowError, pa.ArrowException):
        return None


class _Compiler:
    def __init__(self, names: list[str], zone: str) -> None:
        self._names, self._zone, self._functions = names, zone, functions(zone)
        self._operators: dict[type, Function] = {
            **{kind: partial(operators.compared, name, zone) for kind, name in _COMPARISONS.items()},
            exp.NullSafeEQ: partial(operators.same, zone),
            exp.NullSafeNEQ: lambda *sides: pc.invert(operators.same(zone, *sides)),
            exp.Not: pc.invert,
            exp.Add: partial(_added, 1, zone),
            exp.Sub: partial(_added, -1, zone),
            exp.Mul: partial(numbers.calculated, "multiply_checked"),
            exp.Neg: partial(numbers.calculated, "negate_checked"),
            exp.Div: numbers.divided,
            exp.Like: self._functions["like"],
            exp.ILike: self._functions["ilike"],
        }

    def step(self, node: exp.Expr) -> Compiled:
        zone = self._zone
        match node := node.unnest():
            case _ if node.args.get("negate"):
                return self._call(pc.invert, type(node)(**node.args | {"negate": None}))
            case exp.Column():
                return self._names.index(node.name)
            case exp.And() | exp.Or():
                return self._call(partial(operators.joined, f"{node.key}_kleene"), *node.flatten())
            case exp.Is(expression=exp.Null()):
                return self._call(pc.is_null, node.this)
            case exp.Is():
                return self._call(self._operators[exp.NullSafeEQ], node.this, node.expression)
            case exp.In() if node.expressions:
                return self._among(node)
            case exp.Case():
                ifs, default = node.args["ifs"], node.args.get("default") or exp.Null()
                parts = [*(each.this for each in ifs), *(each.args["true"] for each in ifs), default]
                return self._call(partial(operators.chosen, zone), *parts)
            case exp.Cast() if node.this.is_string and node.to.is_type("timestampntz"):
                return pa.scalar(datetime.fromisoformat(node.this.name), TIME)
            case exp.Cast():
                return self._call(self._cast(node), node.this)
            case exp.Add() | exp.Sub() if isinstance(span := node.expression.unnest(), exp.Interval):
                count = int(span.this.name) * (1 if isinstance(node, exp.Add) else -1)
                unit = span.text("unit").lower().removesuffix("s")
                return self._call(partial(dates.shifted, zone, unit, count), node.this)
            case exp.Anonymous() if node.name in ("now", "current_timestamp", "current_date"):
                now = pa.scalar(datetime.now(timezone.utc), INSTANT)
                return dates.date(zone, now) if node.name == "current_date" else now
            case exp.Anonymous() if node.name in self._functions:
                varies = any(each.find(exp.Column) for each in node.expressions[1:])
                if varies and _WITH_CONSTANTS.fullmatch(node.name):
                    raise TypeError
                return self._call(self._functions[node.name], *node.expressions)
            case _ if type(node) in self._operators:
                return self._call(self._operators[type(node)], *node.iter_expressions())
        return _constant(node)

    def _call(self, function: Function, *parts: exp.Expr) -> Compiled:
        """A function of constants is evaluated here, so that in the tasks some argument is a column."""
        arguments = tuple(map(self.step, parts))
        if not all(isinstance(each, pa.Scalar) for each in arguments):
            return Step(function, arguments)
        *first, last = arguments
        return function(*first, pa.repeat(last, 1))[0]

    def _among(self, node: exp.In) -> Compiled:
        values = [self.step(each) for each in node.expressions]
        if not all(isinstance(each, pa.Scalar) for each in values):
            equals = (exp.EQ(this=node.this.copy(), expression=each.copy()) for each in node.expressions)
            return self._call(partial(operators.joined, "or_kleene"), *equals)
        constants = pa.array([each.as_py() for each in operators.alike(self._zone, *values)])
        return self._call(partial(operators.among, self._zone, constants), node.this)

    def _cast(self, node: exp.Cast) -> Function:
        to, may_fail = node.to.this.name, isinstance(node, exp.TryCast)
        if to in _INTEGERS:
            return partial(numbers.whole, _INTEGERS[to], may_fail)
        if to == "DECIMAL" and not may_fail:
            size = [int(each.name) for each in node.to.expressions] or [10]
            return partial(numbers.to_decimal, pa.decimal128(*size))
        casts: dict[str, Function] = {
            "TEXT": text.as_text,
            "VARCHAR": text.as_text,
            "DOUBLE": numbers.double,
            "BOOLEAN": lambda values: pc.not_equal(numbers.double(values), 0),
            "DATE": partial(dates.date, self._zone),
            "TIMESTAMPNTZ": partial(dates.clock, self._zone),
            "TIMESTAMPTZ": partial(dates.timestamp, self._zone),
        }
        if to not in casts:
            raise TypeError
        return casts[to]


def _added(sign: int, zone: str, left: Values, right: Values) -> Values:
    if pa.types.is_date(left.type):
        return dates.date_add(sign, zone, left, right)
    return numbers.calculated("add_checked" if sign > 0 else "subtract_checked", left, right)


def _constant(node: exp.Expr) -> pa.Scalar:
    match node:
        case exp.Null():
            return pa.scalar(None)
        case exp.Boolean() | exp.Literal(is_string=True):
            return pa.scalar(node.this)
        case exp.Literal() if "e" in node.name.lower():
            return pa.scalar(float(node.name))
        case exp.Literal():
            number = Decimal(node.name)
            return pa.scalar(int(number) if "." not in node.name and abs(number) < 2**63 else number)
    raise TypeError
