"""What kind of value an expression gives, and a function takes."""

from collections.abc import Mapping
from typing import Literal

import pyarrow as pa
from sqlglot import exp

from basketry.core.arrays import is_text
from basketry.engine.sql.numbers import is_number

Kind = Literal["text", "number", "time", "switch"]
# Functions that give one of their arguments.
CHOOSING = {"coalesce", "nvl", "ifnull", "greatest", "least"}
_FUNCTIONS: list[tuple[list[Kind | None], Kind, str]] = [
    (["number"], "number", "abs round floor ceil ceiling sign sqrt pow power ln exp mod pmod div"),
    (["time"], "number", "year quarter month day dayofmonth dayofweek dayofyear weekday weekofyear"),
    (["time"], "number", "hour minute second datediff timestampdiff months_between"),
    (["time", "number"], "time", "date_add date_sub add_months last_day"),
    (["time", "text"], "text", "date_format dayname monthname"),
    (["time", "text"], "time", "trunc"),
    (["text", "time"], "time", "date_trunc"),
    ([None], "time", "current_date current_timestamp now to_date to_timestamp date timestamp make_date"),
    (["text"], "text", "lower lcase upper ucase trim ltrim rtrim replace initcap"),
    (["text", "number"], "text", "substring substr left right"),
    (["text", "number", "text"], "text", "lpad rpad"),
    (["text", "text", "number"], "text", "regexp_extract split_part substring_index"),
    (["text", "text", "text", "number"], "text", "regexp_replace"),
    ([None], "text", "concat concat_ws string"),
    (["text"], "number", "length len char_length instr"),
    (["text"], "switch", "rlike regexp regexp_like startswith endswith contains"),
    ([None], "number", "size cardinality array_size int bigint double float decimal hash"),
    ([None], "switch", "array_contains arrays_overlap isnull isnotnull isnan boolean"),
]
SIGNATURES = {name: (takes, gives) for takes, gives, names in _FUNCTIONS for name in names.split()}
# What these give depends on their arguments and the clock alone.
LISTED = {*SIGNATURES, *CHOOSING, "try_to_date", "try_to_timestamp"}
_OPERATORS = "and or not eq neq lt lte gt gte nullsafeeq nullsafeneq is in like ilike add sub mul div neg"
_PLAIN_NODES = {
    *_OPERATORS.split(),
    *("paren", "case", "if", "cast", "trycast", "datatypeparam", "interval"),
    *("column", "identifier", "literal", "boolean", "null"),
}


def unlisted_part(tree: exp.Expr) -> str | None:
    """The first part of the tree that is not a column, a constant, an operator or a listed function."""
    for node in tree.walk():
        match node:
            case exp.Anonymous():
                if node.name not in LISTED:
                    return f"{node.name}()"
            case exp.Query():
                return "a subquery"
            # A unit such as DAY is written into the SQL without quotes.
            case exp.Var() if node.name.isalpha():
                pass
            case exp.DataType() if _kind_of_cast(node):
                pass
            case _ if node.key not in _PLAIN_NODES:
                return node.sql("spark")
    return None


def kind_of_type(kind: pa.DataType) -> Kind | None:
    if is_number(kind):
        return "number"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "time"
    return "text" if is_text(kind) else "switch" if pa.types.is_boolean(kind) else None


def kind_of_node(node: exp.Expr, columns: Mapping[str, Kind | None]) -> Kind | None:
    """None where it is another kind, or not known."""
    match node := node.unnest():
        case exp.Column():
            return columns.get(node.name)
        case exp.Literal():
            return "text" if node.is_string else "number"
        case exp.Any() | exp.All():
            return None
        case exp.Boolean() | exp.Predicate() | exp.Connector() | exp.Not():
            return "switch"
        case exp.Cast():
            return _kind_of_cast(node.to)
        case exp.Anonymous() if node.name in SIGNATURES:
            return SIGNATURES[node.name][1]
        case exp.Add() | exp.Sub() | exp.Mul() | exp.Div() | exp.Neg():
            parts = [kind_of_node(part, columns) for part in node.iter_expressions()]
            if parts.count("time") == 1 or node.find(exp.Interval):
                return "time" if {"time", "text"} & set(parts) else None
            return "number" if set(parts) <= {"number", "text"} else None
    kinds = [kind_of_node(each, columns) for each in branches(node) if not isinstance(each, exp.Null)]
    return next((kind for kind in kinds if kind != "text"), "text" if kinds else None)


def branches(node: exp.Expr) -> list[exp.Expr]:
    """The values of which the node gives one. Empty for most nodes."""
    if isinstance(node, exp.Case):
        return [*(each.args["true"] for each in node.args["ifs"]), *filter(None, [node.args.get("default")])]
    return node.expressions if isinstance(node, exp.Anonymous) and node.name in CHOOSING else []


def _kind_of_cast(to: exp.DataType) -> Kind | None:
    if to.this in exp.DataType.NUMERIC_TYPES:
        return "number"
    if to.this in exp.DataType.TEMPORAL_TYPES:
        return "time"
    return "text" if to.this in exp.DataType.TEXT_TYPES else "switch" if to.is_type("boolean") else None
