"""--where. Spark would compare a column of text with 0 as an integer, and with a date as text.

So each mention of such a column is read in its context, and replaced by a number or a time where the
condition means one. The columns themselves stay text.
"""

import re
from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from basketry.engine.base import Stream
from basketry.engine.spark.complaints import explained
from basketry.engine.spark.failures import refuse
from basketry.engine.spark.stream import Partitions
from basketry.errors import InputError
from basketry.input.columns import has_column, listed
from basketry.input.table import Table
from basketry.input.values import FALSE, MISSING, TRUE, kind_of

_TOKEN = re.compile(
    r"""[rR]?'(?:[^'\\]|\\.)*'|[rR]?"(?:[^"\\]|\\.)*"|`(?:[^`]|``)*`"""
    r"|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\w+|<=>|[<>!=]=|<>|\|\||\S"
)
_KEYWORDS = {"and", "or", "not", "in", "is", "null", "like", "between", "true", "false", "case", "when"}
_KEYWORDS |= {"then", "else", "end", "as", "interval"}
_EQUALITY = {"=", "==", "!=", "<>", "<=>", "in"}
_ORDER = {"<", "<=", ">", ">=", "between"}
_TEXT_OPERATORS = {"like", "ilike", "rlike", "regexp", "||", "is", ":"}
_NUMBER_FUNCTIONS = {"abs", "round", "floor", "ceil", "sign", "sqrt"}
_TIME_FUNCTIONS = {"year", "quarter", "month", "day", "dayofmonth", "dayofweek", "weekday", "weekofyear"}
_TIME_FUNCTIONS |= {"hour", "minute", "date", "datediff", "date_format", "date_trunc", "date_add", "date_sub"}
# Functions whose arguments have whatever type they are given. All others take text.
_OPEN_FUNCTIONS = {"", "coalesce", "nvl", "ifnull", "greatest", "least", "if", *_KEYWORDS}
_ISO_DATE = re.compile(r"['\"]\d{4}-\d\d?-\d\d?([ T].*)?['\"]")
_LOCAL_DATE = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"


def filtered(table: Table, columns: Sequence[int], where: str | None, every: bool = False) -> Stream:
    """The `columns` of the rows that pass."""
    if where is None:
        return table.read(columns, every)
    tokens = list(_TOKEN.finditer(where))
    words = [token[0] for token in tokens]
    mentions = {at: table.find(name) for at in range(len(words)) if (name := _column_at(words, at, table))}
    read = [*columns, *mentions.values()]
    rows = table.read(read, every).to_frame(table.schema(read))
    condition, typed, faults = where, [], []
    for index, (at, column) in reversed(list(enumerate(mentions.items(), len(columns)))):
        is_text = isinstance(table.type_of(column), StringType)
        meaning = _meaning(words, at, table, column) if is_text else "text"
        # The name is one that reads well in Spark's messages.
        alias = f"{table.names[column].replace('`', '')} ({index})"
        value, fault = _converted(f"c{index}", meaning, table, column)
        typed.append(value.alias(alias))
        faults.append(fault)
        condition = f"{condition[: tokens[at].start()]}`{alias}`{condition[tokens[at].end() :]}"
    kept = [f"c{at}" for at in range(len(columns))]
    advice = f"The columns are: {listed(table.names)}. Write text in 'quotes' and odd names in `backticks`."
    with explained(f"--where {where}", advice):
        rows = rows.select(*kept, *typed, F.coalesce(*faults, F.lit(None)).alias("fault"))
        passes = F.expr(f"({condition}\n)")
        # First alone, so that Spark's message is about the user's own condition.
        _analyse(rows.where(passes))
        # A value that cannot be read matters only in a row whose fate hangs on it.
        undecided = passes.isNull() & F.col("fault").isNotNull()
        rows = rows.where(F.when(undecided, refuse(F.col("fault"))).otherwise(passes))
        return Partitions(rows.select(*kept))


def _analyse(frame: DataFrame) -> None:
    # Spark Connect finds a mistake only when it is asked about the result.
    _ = frame.schema


def _column_at(words: list[str], at: int, table: Table) -> str | None:
    word, before, after = words[at], _word(words, at - 1), _word(words, at + 1)
    if word.startswith("`"):
        return None if before == "." else word[1:-1].replace("``", "`")
    if word.startswith('"'):
        # Spark takes "Unit Price" > 0 for a comparison of two constants.
        is_subject = after in _EQUALITY | _ORDER | _TEXT_OPERATORS | {"not"} and not _is_string(before)
        return word[1:-1] if is_subject and has_column(table.names, word[1:-1]) else None
    is_syntax = word.lower() in _KEYWORDS or before in (".", "as") or after == "(" or _is_string(after)
    is_unit = _word(words, at - 2) == "interval"
    return word if not (is_syntax or is_unit or _is_number(word)) and has_column(table.names, word) else None


def _meaning(words: list[str], at: int, table: Table, column: int) -> str:
    """How the mention at `at` is meant: text, number, maybe-number, date or switch."""
    function = _enclosing_function(words, at)
    if function in _NUMBER_FUNCTIONS:
        return "number"
    if function in _TIME_FUNCTIONS:
        return "date"
    operator, other = _comparison(words, at)
    if function not in _OPEN_FUNCTIONS and operator not in _EQUALITY | _ORDER:
        return "text"
    if operator in _TEXT_OPERATORS:
        return "text"
    if _is_number(other) and operator in _EQUALITY | _ORDER:
        return "number" if operator in _ORDER else "maybe-number"
    if other in ("date", "timestamp", "current_date", "current_timestamp"):
        return "date"
    if other in ("true", "false"):
        return "switch"
    if not _is_string(other):
        kind = kind_of(table.sample(column))
        return "number" if kind == "text" and operator in tuple("+-*/%") else kind
    if _ISO_DATE.fullmatch(other):
        is_date = operator in _ORDER or (table.from_text and kind_of(table.sample(column)) == "date")
        return "date" if is_date else "text"
    if operator in _ORDER and re.match(_LOCAL_DATE, other[1:]):
        raise InputError(f"--where: write the date {other} with the year first, as in '2024-12-31'.")
    return "text"


def _comparison(words: list[str], at: int) -> tuple[str, str]:
    """The operator next to a mention, and the first word on its other side."""
    after = [word for word in (_word(words, at + step) for step in range(1, 6)) if word != "not"]
    if after[0] in _EQUALITY | _ORDER | _TEXT_OPERATORS | set("+-*/%"):
        return after[0], next((word for word in after[1:] if word not in ("(", "-", "+")), "")
    before = _word(words, at - 1)
    if before in _EQUALITY | _ORDER | _TEXT_OPERATORS | set("+-*/%"):
        return before, _word(words, at - 2)
    return "", ""


def _enclosing_function(words: list[str], at: int) -> str:
    depth = 0
    for index in range(at - 1, -1, -1):
        depth += {")": 1, "(": -1}.get(words[index], 0)
        if depth < 0:
            return name if (name := _word(words, index - 1)).isidentifier() else ""
    return ""


def _converted(source: str, meaning: str, table: Table, column: int) -> tuple[Column, Column]:
    """The value as it is meant, and a message in the rows where it cannot be read so."""
    if meaning == "text":
        return F.col(source), F.lit(None).cast("string")
    name, text = table.names[column], F.trim(source)
    if meaning == "switch":
        value = F.when(F.lower(text).isin(*TRUE, "1"), True).when(F.lower(text).isin(*FALSE, "0"), False)
        advice = "true or false"
    elif meaning == "date":
        value = _time(source, table.sample(column) if table.from_text else [])
        advice = f"a date in a form that is certain. Give the form, as in to_date(`{name}`, 'd/M/y')"
    else:
        # 2,55 has a decimal comma. 1,234 may not, and so is refused.
        point = rf"regexp_replace(trim({source}), '^([-+]?\\d+),(\\d\\d?|\\d{{4,}})$', '$1.$2')"
        value = F.expr(f"try_cast({point} AS double)")
        advice = "a plain number. Correct it, or compare with text in 'quotes'"
    message = F.concat(F.lit(f"--where: in {table.name}, {name} holds '"), text, F.lit(f"', not {advice}."))
    if meaning == "maybe-number":
        # In a test for equality, a code such as 85123A is simply another value.
        value = F.coalesce(value, F.lit(float("nan")))
    present = ~F.lower(text).isin(*MISSING)
    return F.when(present, value), F.when(present & value.isNull(), message)


def _time(source: str, sample: list[str]) -> Column:
    """Year first is always clear. Day or month first is clear once the sample has a day past 12."""
    dates = [found for value in sample if (found := re.match(_LOCAL_DATE, value))]
    day_first, month_first = (any(int(date[part]) > 12 for date in dates) for part in (1, 2))
    iso = rf"regexp_replace(trim({source}), '^(\\d{{4}})[/.](\\d\\d?)[/.]', '$1-$2-')"
    if day_first != month_first:
        pattern = _LOCAL_DATE.replace("\\", "\\\\")
        iso = f"regexp_replace({iso}, '{pattern}', '{'$3-$2-$1' if day_first else '$3-$1-$2'}')"
    return F.when(F.expr(iso).rlike(r"^\d{4}-"), F.expr(f"try_cast({iso} AS timestamp)"))


def _word(words: list[str], at: int) -> str:
    word = words[at] if 0 <= at < len(words) else ""
    return word if _is_string(word) else word.lower()


def _is_string(word: str) -> bool:
    return word.endswith(("'", '"'))


def _is_number(word: str) -> bool:
    return re.fullmatch(r"[\d.]*\d[\d.]*(e[-+]?\d+)?", word) is not None
