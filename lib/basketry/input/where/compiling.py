"""From a tree to the steps that evaluate it with Arrow, where it is plain enough."""

from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from basketry.input.where import steps
from basketry.input.where.steps import Step
from basketry.input.where.times import TIME

_COMPARISONS: dict[type, str] = {
    exp.EQ: "equal",
    exp.NEQ: "not_equal",
    exp.LT: "less",
    exp.LTE: "less_equal",
    exp.GT: "greater",
    exp.GTE: "greater_equal",
}
_ARITHMETIC: dict[type, str] = {
    exp.Add: "add_checked",
    exp.Sub: "subtract_checked",
    exp.Mul: "multiply_checked",
    exp.Div: "divide",
    exp.Neg: "negate_checked",
}
_CASTS = {"DOUBLE": pa.float64(), "DATE": pa.date32(), "TIMESTAMPNTZ": TIME, "TIMESTAMPTZ": TIME}
Compiled: TypeAlias = Step | int | pa.Scalar


def compiled(tree: exp.Expr, schema: pa.Schema, zone: str) -> tuple[Compiled, pa.DataType] | None:
    """The steps and the type that they give, or None if it takes an engine's SQL."""
    try:
        step = _step(tree, schema.names, zone)
        nulls = pa.record_batch([pa.nulls(1, kind) for kind in schema.types], schema.names)
        return step, steps.evaluated(step, nulls).type
    except (TypeError, pa.ArrowException):
        return None


def _step(node: exp.Expr, names: list[str], zone: str) -> Compiled:
    def of(*parts: exp.Expr) -> tuple[Compiled, ...]:
        return tuple(_step(part, names, zone) for part in parts)

    match node := node.unnest():
        case exp.Column():
            return names.index(node.name)
        case exp.And() | exp.Or():
            return Step(partial(steps.joined, f"{node.key}_kleene"), of(*node.flatten()))
        case exp.Not():
            return Step(pc.invert, of(node.this))
        case exp.Is(expression=exp.Null()):
            return Step(pc.is_valid if node.args.get("negate") else pc.is_null, of(node.this))
        case exp.Like() | exp.ILike() if node.expression.is_string:
            like = partial(pc.match_like, pattern=node.expression.name, ignore_case=node.key == "ilike")
            return Step(like, of(node.this))
        case exp.In() if node.expressions:
            constants = pa.array([_constant(each).as_py() for each in node.expressions])
            return Step(partial(steps.among, zone, constants), of(node.this))
        case exp.Case():
            ifs, default = node.args["ifs"], node.args.get("default") or exp.Null()
            parts = [*(each.this for each in ifs), *(each.args["true"] for each in ifs), default]
            return Step(partial(steps.chosen, zone), of(*parts))
        case exp.Cast() if node.to.this.name in _CASTS and not node.this.is_string:
            return Step(partial(steps.converted, _CASTS[node.to.this.name], zone), of(node.this))
        case _ if type(node) in _COMPARISONS:
            return Step(partial(steps.compared, _COMPARISONS[type(node)], zone), of(*node.iter_expressions()))
        case _ if type(node) in _ARITHMETIC:
            return Step(partial(steps.calculated, _ARITHMETIC[type(node)]), of(*node.iter_expressions()))
    return _constant(node)


def _constant(node: exp.Expr) -> pa.Scalar:
    match node := node.unnest():
        case exp.Null():
            return pa.scalar(None)
        case exp.Boolean() | exp.Literal(is_string=True):
            return pa.scalar(node.this)
        case exp.Literal() if "e" in node.name.lower():
            return pa.scalar(float(node.name))
        case exp.Literal():
            number = Decimal(node.name)
            return pa.scalar(int(number) if "." not in node.name and abs(number) < 2**63 else number)
        case exp.Cast() if node.this.is_string and node.to.is_type("timestampntz"):
            return pa.scalar(datetime.fromisoformat(node.this.name), TIME)
    raise TypeError
