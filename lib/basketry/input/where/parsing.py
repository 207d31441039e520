"""From Spark SQL to a tree with few kinds of node, whose columns are a table's."""

from dataclasses import dataclass

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token, TokenType

from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import has_column, listed
from basketry.input.table import find
from basketry.input.where.kinds import unlisted_part
from basketry.input.where.stored import StoredExpression, UntrustedError

_SYNTAX = {"and", "or", "not", "in", "is", "null", "like", "between", "true", "false", "as", "interval"}
_SYNTAX |= {"case", "when", "then", "else", "end"}
_COMPARING = {"=", "==", "!=", "<>", "<=>", "<", "<=", ">", ">=", "+", "-", "*", "/"}
_COMPARING |= {"in", "between", "like", "ilike", "rlike", "regexp", "is", "not"}
_OPERATORS: dict[type, str] = {
    exp.RegexpLike: "rlike",
    exp.DPipe: "concat",
    exp.IntDiv: "div",
    exp.Mod: "mod",
}
_FIELDS = {"year", "quarter", "month", "day", "hour", "minute", "dayofweek"}
# Calls with a syntax of their own, and operators that a bracket may follow.
_SPECIAL = {"cast", "try_cast", "extract", "overlay", "position", "substring", "trim", "if"}
_SPECIAL |= {"any", "all", "div", "from", "for"}
# sqlglot rewrites the functions that it knows. With this prefix they stay as the user wrote them.
_UNKNOWN = "as_written_"


@dataclass(frozen=True)
class Parsed:
    # How a message starts: the flag and the user's text.
    what: str
    tree: exp.Expr
    name: str
    columns: list[int]


def parsed(table: Table, flag: str, text: str) -> Parsed:
    """A column's bare name needs no backticks, whatever is in it."""
    what = f"{flag} {text}"
    tree = exp.column(text, quoted=True) if has_column(table.names, text) else _tree(table, what, text)
    name, columns = tree.alias or text.strip(), []
    root = exp.Paren(this=tree.unalias())
    for node in reversed(list(root.walk(prune=lambda node: isinstance(node, exp.Query)))):
        if _is_unit(node):
            plain: exp.Expr = exp.var(node.name)
        elif isinstance(node, exp.Column):
            column, plain = _resolved(table, what, node)
            columns.append(column)
        else:
            plain = _plainer(node)
        if plain is not node:
            node.replace(plain)
    if isinstance(text, StoredExpression) and (part := unlisted_part(root)):
        raise UntrustedError(
            f"The result was made with the expression {text}, which uses {part}. A stored expression may use "
            "only the input's columns and the functions that the manual lists, since other SQL could read "
            "your files. If you trust it, give its flag again yourself."
        )
    return Parsed(what, root.this.pop(), name, list(dict.fromkeys(reversed(columns))))


def column_name(table: Table, column: int) -> str:
    """Unique, and readable in an engine's messages."""
    return f"{table.names[column]} ({column + 1})"


def conjuncts(tree: exp.Expr) -> list[exp.Expr]:
    """The parts that must all hold."""
    tree = tree.unnest()
    return list(tree.flatten(unnest=False)) if isinstance(tree, exp.And) else [tree]


def call(name: str, *arguments: exp.Expr | None) -> exp.Anonymous:
    return exp.Anonymous(this=name, expressions=[each for each in arguments if each is not None])


def advice_on(table: Table) -> str:
    return f"The columns are: {listed(table.names)}. Write text in 'quotes' and odd names in `backticks`."


def _tree(table: Table, what: str, text: str) -> exp.Expr:
    dialect = Spark()
    try:
        tokens = _marked(table, text, dialect.tokenize(text))
        (tree,) = dialect.parser().parse(tokens, text)
    except (SqlglotError, ValueError, RecursionError) as error:
        near = (
            f" at {error.errors[0]['highlight']!r}" if isinstance(error, ParseError) and error.errors else ""
        )
        raise InputError(f"{what}: Syntax error{near}. {advice_on(table)}") from None
    # A word after an expression is its name, but only with AS is that surely meant.
    is_named = len(tokens) > 2 and tokens[-2].token_type == TokenType.ALIAS
    if tree is None or (isinstance(tree, exp.Alias) and not is_named):
        raise InputError(f"{what}: Syntax error at the end. {advice_on(table)}")
    if not isinstance(tree.unalias(), exp.Condition | exp.Paren | exp.Subquery):
        raise InputError(f"{what}: Syntax error. Give an expression, such as Quantity > 0, and no statement.")
    return tree


def _marked(table: Table, text: str, given: list[Token]) -> list[Token]:
    """The tokens, with columns as identifiers though they be words of SQL, such as order."""
    tokens: list[Token] = []
    for token in given:
        if (
            tokens
            and token.token_type == tokens[-1].token_type == TokenType.STRING
            and token.start == tokens[-1].end + 1
        ):
            # A doubled quote.
            tokens[-1].text, tokens[-1].end = tokens[-1].text + text[token.start] + token.text, token.end
        else:
            tokens.append(token)
    strings = (TokenType.STRING, TokenType.RAW_STRING)
    words = ["", "", *("'" if each.token_type in strings else each.text.lower() for each in tokens), ""]
    subquery_depth = 0
    for token, earlier, before, word, after in zip(
        tokens, words, words[1:], words[2:], words[3:], strict=False
    ):
        if subquery_depth or (word, before) == ("select", "("):
            subquery_depth = max(subquery_depth, 1) + (word == "(") - (word == ")")
            continue
        is_name = word.isidentifier() and word not in _SYNTAX and before not in ("as", "::")
        if word == "'":
            # Spark takes "Unit Price" > 0 for a comparison of two constants.
            is_name = text[token.end] == '"' and after in _COMPARING and before != "'"
        if is_name and after == "(":
            if word not in _SPECIAL | _COMPARING:
                token.token_type, token.text = TokenType.VAR, _UNKNOWN + word
        elif (
            is_name
            and after != "'"
            and earlier not in ("interval", "extract")
            and has_column(table.names, token.text)
        ):
            token.token_type = TokenType.IDENTIFIER
    return tokens


def _is_unit(node: exp.Expr) -> bool:
    """As DAY is in timestampdiff(DAY, a, b)."""
    function = node.parent
    if not isinstance(function, exp.Anonymous) or len(function.expressions) != 3 or node.index != 0:
        return False
    return function.name.removeprefix(_UNKNOWN) in ("timestampadd", "timestampdiff", "dateadd", "datediff")


def _resolved(table: Table, what: str, node: exp.Column) -> tuple[int, exp.Expr]:
    """The longest part of a dotted name that is a column, and its fields."""
    parts = [part.name for part in node.parts]
    for count in range(len(parts), 0, -1):
        if has_column(table.names, name := ".".join(parts[:count])):
            found: exp.Expr = exp.column(column_name(table, column := find(table, name)), quoted=True)
            for field in parts[count:]:
                found = exp.Dot(this=found, expression=exp.to_identifier(field, quoted=True))
            return column, found
    raise InputError(f"{what}: there is no column {'.'.join(parts)!r}. {advice_on(table)}")


def _plainer(node: exp.Expr) -> exp.Expr:
    """The same meaning in the nodes that the other modules know."""
    given = node.args.get
    match node:
        case exp.RawString():
            return exp.Literal.string(node.name)
        case exp.Neg(this=exp.Literal(is_string=False)) if not node.this.name.startswith("-"):
            return exp.Literal(this=f"-{node.this.name}", is_string=False)
        case exp.TryCast() if not given("safe"):
            return exp.Cast(this=node.this, to=node.to)
        case exp.Between():
            low = exp.GTE(this=node.this.copy(), expression=given("low"))
            return exp.paren(exp.and_(low, exp.LTE(this=node.this, expression=given("high"))))
        case exp.If() if node.arg_key != "ifs":
            return exp.Case(ifs=[exp.If(this=node.this, true=given("true"))], default=given("false"))
        case exp.Case() if subject := node.this:
            for branch in node.args["ifs"]:
                branch.set("this", exp.EQ(this=exp.paren(subject), expression=branch.this))
            node.set("this", None)
        case exp.Like() | exp.ILike() if given("negate") and _is_plain_like(node):
            return exp.Not(this=type(node)(this=node.this, expression=node.expression))
        case exp.Substring():
            return call("substring", node.this, given("start"), given("length"))
        case exp.Trim() if not node.expression and not given("position"):
            return call("trim", node.this)
        case exp.Extract() if node.name.lower() in _FIELDS:
            return call(node.name.lower(), node.expression)
        case exp.CurrentDate() | exp.CurrentTimestamp():
            return call("current_date" if isinstance(node, exp.CurrentDate) else "now")
        case exp.Anonymous(expressions=[value, unwanted]) if node.name == _UNKNOWN + "nullif":
            is_unwanted = exp.EQ(this=exp.paren(value), expression=exp.paren(unwanted))
            return exp.Case(ifs=[exp.If(this=is_unwanted, true=exp.Null())], default=value)
        case exp.Anonymous():
            node.set("this", node.name.removeprefix(_UNKNOWN))
        case _ if type(node) in _OPERATORS:
            return call(_OPERATORS[type(node)], node.this, node.expression)
    return node


def _is_plain_like(like: exp.Expr) -> bool:
    return not isinstance(like.parent, exp.Escape) and not isinstance(like.expression, exp.Any | exp.All)
