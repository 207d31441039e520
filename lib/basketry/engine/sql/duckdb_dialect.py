"""Spark's SQL in DuckDB's words. Only what is listed here is known to give the same answer on both."""

import re

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from basketry.engine.sql import Expression

Node = exp.Expression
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
# By Spark's name and the number of arguments.
_FUNCTIONS = {
    ("abs", 1): "abs({})",
    ("sign", 1): "sign({})::DOUBLE",
    ("floor", 1): "floor({})::BIGINT",
    ("ceil ceiling", 1): "ceil({})::BIGINT",
    ("sqrt", 1): "CASE WHEN {0} < 0 THEN 'NaN'::DOUBLE ELSE sqrt({0}) END",
    ("pow power", 2): "pow({}, {})",
    ("mod", 2): "{} % nullif({}, 0)",
    (
        "pmod",
        2,
    ): "CASE WHEN {0} % nullif({1}, 0) < 0 THEN ({0} % {1} + {1}) % {1} ELSE {0} % nullif({1}, 0) END",
    ("div", 2): "trunc({} // nullif({}, 0))::BIGINT",
    ("isnan", 1): "coalesce(isnan({}), false)",
    ("isnull", 1): "{} IS NULL",
    ("isnotnull", 1): "{} IS NOT NULL",
    ("nullif", 2): "nullif({}, {})",
    ("lower lcase", 1): "lower({})",
    ("upper ucase", 1): "upper(replace({}, 'ß', 'SS'))",
    ("trim", 1): "trim({}, ' ')",
    ("ltrim", 1): "ltrim({}, ' ')",
    ("rtrim", 1): "rtrim({}, ' ')",
    ("length len char_length", 1): "length({})",
    ("left", 2): "left({0}, CASE WHEN {1} < 0 THEN 0 ELSE {1} END)",
    ("right", 2): "right({0}, CASE WHEN {1} < 0 THEN 0 ELSE {1} END)",
    ("substring substr", 2): "substring({0}, CASE WHEN {1} = 0 THEN 1 ELSE {1} END)",
    ("substring substr", 3): (
        "substring({0}, CASE WHEN {1} = 0 THEN 1 ELSE {1} END, CASE WHEN {2} < 0 THEN 0 ELSE {2} END)"
    ),
    ("lpad", 3): "lpad({}, {}::INTEGER, {})",
    ("rpad", 3): "rpad({}, {}::INTEGER, {})",
    ("replace", 2): "replace({}, {}, '')",
    ("replace", 3): "replace({}, {}, {})",
    ("instr", 2): "instr({}, {})",
    ("contains", 2): "contains({}, {})",
    ("startswith", 2): "starts_with({}, {})",
    ("endswith", 2): "ends_with({}, {})",
    ("split_part", 3): "split_part({}, {}, {})",
    ("rlike regexp regexp_like", 2): "regexp_matches({}, {})",
    ("regexp_extract", 2): "regexp_extract({}, {}, 1)",
    ("regexp_extract", 3): "regexp_extract({}, {}, {})",
    ("regexp_replace", 3): "regexp_replace({}, {}, {}, 'g')",
    ("size cardinality array_size", 1): "array_length({})",
    ("array_contains", 2): (
        "CASE WHEN list_contains({0}, {1}) THEN true "
        "WHEN list_count({0}) = len({0}) THEN list_contains({0}, {1}) END"
    ),
    ("current_date", 0): "current_date",
    ("now current_timestamp", 0): "now()",
    ("dayofweek", 1): "dayofweek({}) + 1",
    ("weekday", 1): "isodow({}) - 1",
    ("datediff", 2): "{}::DATE - {}::DATE",
    ("date_add", 2): "{}::DATE + {}::INTEGER",
    ("date_sub", 2): "{}::DATE - {}::INTEGER",
    ("add_months", 2): "({}::DATE + to_months({}::INTEGER))::DATE",
    ("last_day", 1): "last_day({}::DATE)",
    ("dayname", 1): "strftime({}, '%a')",
    ("monthname", 1): "strftime({}, '%b')",
}
_TEMPLATES = {(name, count): sql for (names, count), sql in _FUNCTIONS.items() for name in names.split()}
_TEMPLATES |= {
    (name, 1): name + "({})"
    for name in (
        "year",
        "quarter",
        "month",
        "day",
        "dayofmonth",
        "dayofyear",
        "weekofyear",
        "hour",
        "minute",
        "second",
    )
}
_VARIADIC = {
    "coalesce": "coalesce",
    "nvl": "coalesce",
    "ifnull": "coalesce",
    "greatest": "greatest",
    "least": "least",
}
_UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
_UNIT_NAMES = {unit: unit for unit in _UNITS} | {"yyyy": "year", "yy": "year", "mm": "month", "mon": "month"}
_STRFTIME = {
    "y": "%Y",
    "yyyy": "%Y",
    "yy": "%y",
    "M": "%-m",
    "MM": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%-d",
}
_STRFTIME |= {
    "dd": "%d",
    "E": "%a",
    "EE": "%a",
    "EEE": "%a",
    "EEEE": "%A",
    "H": "%-H",
    "HH": "%H",
    "h": "%-I",
}
_STRFTIME |= {"hh": "%I", "m": "%-M", "mm": "%M", "s": "%-S", "ss": "%S", "a": "%p"}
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
            _check_regular(*arguments[1:])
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
        if name in _VARIADIC:
            return f"{_VARIADIC[name]}({', '.join(parts)})"
        if (name, len(parts)) not in _TEMPLATES:
            raise UntranslatableError(f"{name}()")
        return _TEMPLATES[name, len(parts)].format(*parts)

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
