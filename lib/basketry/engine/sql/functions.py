"""The functions that need no Spark. tests/where/test_against_spark.py holds each to Spark's answers."""

from collections.abc import Callable
from functools import partial

import pyarrow.compute as pc

from basketry.engine.sql import dates, numbers, operators, text
from basketry.engine.sql.steps import Values, by_settings

Function = Callable[..., Values]


def functions(zone: str) -> dict[str, Function]:
    """By Spark's names."""

    def of_clock(field: Function, **options: object) -> Function:
        return lambda times: field(dates.clock(zone, times), **options)

    def of_doubles(function: Function) -> Function:
        return lambda *values: function(*map(numbers.double, values))

    def padded(pad: Function) -> Function:
        return lambda values, width, mark=" ": text.substring(pad(values, max(width, 0), mark), 1, width)

    of_columns: dict[str, Function] = {
        "abs": partial(numbers.calculated, "abs_checked"),
        "sign": of_doubles(pc.sign),
        "sqrt": of_doubles(pc.sqrt),
        "pow power": of_doubles(pc.power),
        "isnan": lambda values: pc.is_nan(numbers.double(values)).fill_null(False),
        "floor": partial(numbers.to_integer, "floor"),
        "ceil ceiling": partial(numbers.to_integer, "ceil"),
        "mod": numbers.remainder,
        "pmod": numbers.positive_remainder,
        "div": numbers.quotient,
        "isnull": lambda values: pc.is_null(values),
        "isnotnull": pc.is_valid,
        "coalesce nvl ifnull": partial(operators.first_present, zone),
        "greatest": partial(operators.furthest, "greater", zone),
        "least": partial(operators.furthest, "less", zone),
        "lower lcase": text.lower,
        "upper ucase": text.upper,
        "length len char_length": pc.utf8_length,
        "trim": lambda values: pc.utf8_trim(values, " "),
        "ltrim": lambda values: pc.utf8_ltrim(values, " "),
        "rtrim": lambda values: pc.utf8_rtrim(values, " "),
        "concat": text.concat,
        "concat_ws": text.concat_ws,
        "size cardinality array_size": pc.list_value_length,
        **{name: of_clock(getattr(pc, name)) for name in ("year", "quarter", "month", "hour", "minute")},
        "second": of_clock(pc.second),
        "day dayofmonth": of_clock(pc.day),
        "dayofweek": of_clock(pc.day_of_week, count_from_zero=False, week_start=7),
        "weekday": of_clock(pc.day_of_week),
        "dayofyear": of_clock(pc.day_of_year),
        "weekofyear": of_clock(pc.iso_week),
        "dayname": lambda times: dates.date_format(zone, times, "E"),
        "monthname": lambda times: dates.date_format(zone, times, "MMM"),
        "datediff": partial(dates.datediff, zone),
        "date_add": partial(dates.date_add, 1, zone),
        "date_sub": partial(dates.date_add, -1, zone),
        "last_day": partial(dates.last_day, zone),
        "date_trunc": lambda unit, times: by_settings(partial(dates.date_trunc, zone), times, unit),
    }
    # After their first argument, these take single values.
    with_settings: dict[str, Function] = {
        "round": numbers.rounded,
        "substring substr": text.substring,
        "left": lambda values, count: text.substring(values, 1, count),
        "right": lambda values, count: text.substring(values, -count, count),
        "lpad": padded(pc.utf8_lpad),
        "rpad": padded(pc.utf8_rpad),
        "replace": text.replace,
        "instr": text.instr,
        "contains": lambda values, part: pc.match_substring(values, part),
        "startswith": lambda values, part: pc.starts_with(values, part),
        "endswith": lambda values, part: pc.ends_with(values, part),
        "split_part": text.split_part,
        "like": text.like,
        "ilike": lambda values, pattern: text.like(text.lower(values), pattern.lower()),
        "rlike regexp regexp_like": text.rlike,
        "regexp_extract": text.regexp_extract,
        "regexp_replace": text.regexp_replace,
        "array_contains": operators.array_contains,
        "add_months": partial(dates.add_months, zone),
        "trunc": partial(dates.trunc, zone),
        "date_format": partial(dates.date_format, zone),
    }
    every = of_columns | {names: partial(by_settings, each) for names, each in with_settings.items()}
    return {name: function for names, function in every.items() for name in names.split()}
