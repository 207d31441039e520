"""Spark's SQL in DuckDB's words. Only what is listed here is known to give the same answer on both."""

import re

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from basketry.engine.sql import Expression

Node = exp.Expr
_OPERATORS: dict[type, str] = {
    exp.EQ: "{} = {}",
    exp.NEQ: "{} <> {}",
    exp.LT: "{} < {}",
    exp.LTE: "{} <= {}",
    exp.GT: "{} > {}",
    exp.GTE: "{} >= {}",
    exp.NullSafeEQ: "{} IS NOT DISTINCT FROM {}",
    exp.NullSafeNEQ: "{} IS DISTINCT FROM {}",
    exp.Is: "{} IS NOT DISTINCT FROM {}",
    exp.Like: "{} LIKE {} ESCAPE '\\'",
    exp.ILike: "{} ILIKE {} ESCAPE '\\'",
    exp.Not: "NOT {}",
    exp.Paren: "{}",
    exp.Neg: "-{}",
    exp.Add: "{} + {}",
    exp.Sub: "{} - {}",
    exp.Mul: "{} * {}",
    exp.Div: "{} / nullif({}, 0)",
    exp.Null: "NULL",
}
# These have one name and one meaning on both.
_ALIKE = (
    "abs pow power nullif coalesce greatest least lower lcase length len instr contains year quarter month "
    "day dayofmonth dayofyear weekofyear hour minute second"
)
# By Spark's names, and the number of arguments.
_FUNCTIONS = {
    "sign/1": "sign({})::DOUBLE",
    "floor/1": "floor({})::BIGINT",
    "ceil/1 ceiling/1": "ceil({})::BIGINT",
    "sqrt/1": "IF({0} < 0, 'NaN'::DOUBLE, sqrt({0}))",
    "mod/2": "{} % nullif({}, 0)",
    "pmod/2": "IF({0} % nullif({1}, 0) < 0, ({0} % {1} + {1}) % {1}, {0} % nullif({1}, 0))",
    "div/2": "trunc({} // nullif({}, 0))::BIGINT",
    "isnan/1": "coalesce(isnan({}), false)",
    "isnull/1": "{} IS NULL",
    "isnotnull/1": "{} IS NOT NULL",
    "nvl/2 ifnull/2": "coalesce({}, {})",
    "upper/1 ucase/1": "upper(replace({}, 'ß', 'SS'))",
    **{f"{name}/1": name + "({}, ' ')" for name in ("trim", "ltrim", "rtrim")},
    **{f"{name}/2": name + "({0}, IF({1} < 0, 0, {1}))" for name in ("left", "right")},
    **{f"{name}/3": name + "({}, {}::INTEGER, {})" for name in ("lpad", "rpad")},
    "substring/2 substr/2": "substring({0}, IF({1} = 0, 1, {1}))",
    "substring/3 substr/3": "substring({0}, IF({1} = 0, 1, {1}), IF({2} < 0, 0, {2}))",
    "replace/2": "replace({}, {}, '')",
    "replace/3": "replace({}, {}, {})",
    "startswith/2": "starts_with({}, {})",
    "endswith/2": "ends_with({}, {})",
    "split_part/3": "IF({0} IS NULL, NULL, split_part({0}, {1}, {2}))",
    "rlike/2 regexp/2 regexp_like/2": "regexp_matches({}, {})",
    "regexp_extract/2": "regexp_extract({}, {}, 1)",
    "regexp_extract/3": "regexp_extract({}, {}, {})",
    "regexp_replace/3": "regexp_replace({}, {}, {}, 'g')",
    "size/1 cardinality/1 array_size/1": "array_length({})",
    # A null in the array might have been the value.
    "array_contains/2": "list_contains({0}, {1}) OR IF(list_count({0}) = len({0}), false, NULL)",
    "current_date/0": "current_date",
    "now/0 current_timestamp/0": "now()",
    "dayofweek/1": "dayofweek({}) + 1",
    "weekday/1": "isodow({}) - 1",
    "datediff/2": "{}::DATE - {}::DATE",
    "date_add/2": "{}::DATE + {}::INTEGER",
    "date_sub/2": "{}::DATE - {}::INTEGER",
    "add_months/2": "({}::DATE + to_months({}::INTEGER))::DATE",
    "last_day/1": "last_day({}::DATE)",
    "dayname/1": "strftime({}, '%a')",
    "monthname/1": "strftime({}, '%b')",
}
_TEMPLATES = {name: sql for names, sql in _FUNCTIONS.items() for name in names.split()}
_UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
_UNIT_NAMES = {unit: unit for unit in _UNITS} | {"yyyy": "year", "yy": "year", "mm": "month", "mon": "month"}
_STRFTIME = {"y": "%Y", "yyyy": "%Y", "yy": "%y", "M": "%-m", "MM": "%m", "MMM": "%b", "MMMM": "%B"}
_STRFTIME |= {"d": "%-d", "dd": "%d", "E": "%a", "EE": "%a", "EEE": "%a", "EEEE": "%A", "a": "%p"}
_STRFTIME |= {"H": "%-H", "HH": "%H", "h": "%-I", "hh": "%I", "m": "%-M", "mm": "%M", "s": "%-S", "ss": "%S"}
_INTEGERS = {"TINYINT", "SMALLINT", "INT", "INTEGER", "BIGINT"}
# Java gives these a meaning that RE2 does not, and RE2 does not complain.
_JAVA_ONLY = re.compile(r"&&|\[[^\]]*\[|\\[vhHR]")


class UntranslatableError(Exception):
    """Its text names the part that only Spark knows."""


class Translation:
    def __init__(self, database: duckdb.DuckDBPyConnection, expression: Expression) -> None:
        self._database, self._schema = database, expression.schema
        used = {column.name for column in expression.tree.find_all(exp.Column)}
        # The first column tells how many rows there are, where the tree uses none.
        self._used = [at for at, name in enumerate(self._schema.names) if name in used] or [0]
        self.no_rows = self.used_of(pa.RecordBatch.from_pylist([], self._schema))

    def used_of(self, batch: pa.RecordBatch) -> pa.Table:
        """The columns that the SQL uses, under its names for them."""
        return pa.table({f"c{at}": batch[at].cast(_widened(self._schema.types[at])) for at in self._used})

    def of(self, node: Node) -> str:
        return f"({self._bare(node)})"

    def _bare(self, node: Node) -> str:
        parts = list(node.iter_expressions())
        match node:
            case exp.Column():
                return f"c{self._schema.names.index(node.name)}"
            case exp.Literal() | exp.Boolean():
                return _quoted(node.name) if node.is_string else str(node.this)
            case exp.And() | exp.Or():
                return f" {node.key} ".join(map(self.of, node.flatten()))
            case exp.In() if node.expressions:
                return f"{self.of(node.this)} IN ({', '.join(map(self.of, node.expressions))})"
            case exp.Case():
                whens = (
                    f"WHEN {self.of(each.this)} THEN {self.of(each.args['true'])}"
                    for each in node.args["ifs"]
                )
                return f"CASE {' '.join(whens)} ELSE {self.of(node.args.get('default') or exp.Null())} END"
            case exp.Interval() if re.fullmatch(r"-?\d+", node.this.name) and node.unit:
                return f"INTERVAL '{node.this.name} {_unit(node.unit.name.removesuffix('S'))}'"
            case exp.Cast():
                return self._cast(node)
            case exp.Sub() if all(self._type(part).startswith(("DATE", "TIMESTAMP")) for part in parts):
                raise UntranslatableError("the difference of two times")
            case exp.Anonymous():
                return self._call(node.name, node.expressions)
            case _ if type(node) in _OPERATORS:
                sql = _OPERATORS[type(node)].format(*map(self.of, parts))
                return f"NOT ({sql})" if node.args.get("negate") else sql
        raise UntranslatableError(node.key.upper())

    def _call(self, name: str, arguments: list[Node]) -> str:
        parts = [self.of(each) for each in arguments]
        if name.startswith(("rlike", "regexp")):
            _check_regular(*(each.unnest() for each in arguments[1:]))
        match name, arguments:
            case "concat", _:
                return " || ".join(map(self._text, arguments))
            case "concat_ws", _:
                return f"concat_ws({', '.join(map(self._text, arguments))})"
            case "round", [number, *_] if self._type(number) == "DOUBLE":
                # Spark rounds the digits that a double is written with, so 2.675 goes up.
                return f"round({', '.join([f'{parts[0]}::VARCHAR::DECIMAL(38, 18)', *parts[1:]])})::DOUBLE"
            case "round", _:
                return f"round({', '.join(parts)})"
            case "date_format", [_, exp.Literal(is_string=True) as pattern]:
                return f"strftime({parts[0]}, {_quoted(_strftime(pattern.name))})"
            case "date_trunc", [exp.Literal() as unit, _]:
                return f"date_trunc('{_unit(unit.name)}', {parts[1]}::TIMESTAMP)::TIMESTAMP"
            case "trunc", [_, exp.Literal() as unit] if _unit(unit.name) in _UNITS[:4]:
                return f"date_trunc('{_unit(unit.name)}', {parts[0]}::DATE)::DATE"
        if name in _ALIKE.split():
            return f"{name}({', '.join(parts)})"
        if template := _TEMPLATES.get(f"{name}/{len(parts)}"):
            return template.format(*parts)
        raise UntranslatableError(f"{name}()")

    def _cast(self, node: exp.Cast) -> str:
        sql, to, source = self.of(node.this), node.to.this.name, self._type(node.this)
        cast = "TRY_CAST" if isinstance(node, exp.TryCast) else "CAST"
        if to in ("TEXT", "VARCHAR"):
            return self._text(node.this)
        if to in _INTEGERS:
            # DuckDB would round.
            return f"{cast}({sql if source == 'BOOLEAN' else f'trunc({sql})'} AS {to})::BIGINT"
        if to == "DECIMAL" and len(node.to.expressions) == 2 and source == "DOUBLE":
            return f"{cast}({sql}::VARCHAR AS {node.to.sql()})"
        if to in ("DOUBLE", "BOOLEAN", "DATE", "TIMESTAMPNTZ", "TIMESTAMPTZ"):
            return f"{cast}({sql} AS {to.replace('NTZ', '')})"
        raise UntranslatableError(f"a cast to {node.to.sql('spark')}")

    def _text(self, node: Node) -> str:
        kind = self._type(node)
        # The engines write other types differently.
        if kind not in {*_INTEGERS, "VARCHAR", "BOOLEAN", "DATE"} and not kind.startswith("DECIMAL"):
            raise UntranslatableError(f"a {kind.lower()} as text")
        return f"{self.of(node)}::VARCHAR"

    def _type(self, node: Node) -> str:
        return str(self._database.from_arrow(self.no_rows).project(self.of(node)).types[0])


def _widened(kind: pa.DataType) -> pa.DataType:
    """As Spark widens a number before it compares or calculates."""
    if pa.types.is_floating(kind):
        return pa.float64()
    return pa.int64() if pa.types.is_integer(kind) else kind


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _unit(name: str) -> str:
    if name.lower() not in _UNIT_NAMES:
        raise UntranslatableError(f"the unit {name}")
    return _UNIT_NAMES[name.lower()]


def _strftime(pattern: str) -> str:
    def one(token: re.Match[str]) -> str:
        if token[2] and token[0] not in _STRFTIME:
            raise UntranslatableError(f"the pattern {pattern}")
        return _STRFTIME[token[0]] if token[2] else (token[1] or token[0]).replace("%", "%%")

    return re.sub(r"'([^']+)'|([a-zA-Z\[\]'])\2*|%", one, pattern)


def _check_regular(pattern: Node | None = None, replacement: Node | None = None, *_: Node) -> None:
    """Refuse a regular expression that RE2 would not read as Java does."""
    refusal = UntranslatableError("the regular expression")
    has_groups = replacement and not (
        isinstance(replacement, exp.Literal) and not {"$", "\\"} & set(replacement.name)
    )
    if pattern is None or not pattern.is_string or _JAVA_ONLY.search(pattern.name) or has_groups:
        raise refusal
    try:
        pc.match_substring_regex(pa.array([""]), pattern.name)
    except pa.ArrowInvalid:
        raise refusal from None
