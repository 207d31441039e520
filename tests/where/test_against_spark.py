"""Whatever Arrow evaluates has the value that Spark gives it. One Spark job answers many expressions."""

import math
import re
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from basketry.engine.sql.compiling import compiled
from basketry.engine.sql.functions import functions
from basketry.engine.sql.steps import evaluated
from basketry.input.readers.memory import memory_table
from basketry.input.where.meanings import Meanings
from basketry.input.where.parsing import column_name, parsed
from basketry.input.where.rows import common_type

ZONE, ROWS = "America/New_York", 150
GRAMMAR = Path(__file__).with_name("forms.txt")
TEXTS = [
    "",
    " tea ",
    "Straße_1",
    "İI ΟΔΟΣ",
    "ﬁn",
    "a\n",
    "a\r\n",
    "a\rb",
    "٣7",
    "é-é--x",
    "😀b",
    "a\x0bb",
    "50%",
]
DOUBLES = [2.675, 0.5, -0.5, 1.005, -0.0, 0.49999999999999994, 1e15 + 0.5, 123456789012.34567, 1e300, 2.0**63]
DOUBLES += [math.nan, math.inf, -math.inf]
# Around both changes of the clocks, in a year that Arrow's tables cover and in one that they do not.
MOMENTS = [
    datetime(year, month, day + more, hour, 30)
    for year, month, day in [(2024, 3, 9), (2024, 11, 2), (2052, 3, 9), (2052, 11, 2)]
    for more, hour in [(0, 5), (0, 7), (1, 1), (1, 5), (1, 6), (1, 7), (2, 6)]
]
MOMENTS += [datetime(2024, 1, 31, 23, 59, 59, 999999), datetime(1969, 12, 31, 12), datetime(9000, 7, 1)]
_ANY_MOMENT = st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1))
# Each column's type, its hard values, and a strategy for more.
COLUMNS = {
    "n": (pa.int32(), [0, 1, -1, 2, 7, -7], st.integers(-20, 20)),
    "big": (pa.int64(), [2**53 + 1, -(2**53) - 1, 0], st.integers(-(2**55), 2**55)),
    "x": (pa.float64(), DOUBLES, st.floats()),
    "price": (pa.float64(), [0.0, 0.42, 0.125, 2.5], st.integers(-(10**6), 10**6).map(lambda n: n / 1000)),
    "single": (pa.float32(), [0.1, 0.5, math.nan], st.floats(width=32)),
    "money": (pa.decimal128(10, 2), [Decimal("2.50"), Decimal("-0.05"), 0], st.decimals(-99, 99, places=2)),
    "wide": (pa.decimal128(38, 18), [Decimal("0.0000005"), Decimal("1.5")], st.decimals(-9, 9, places=18)),
    "name": (pa.string(), TEXTS, st.text("abAB1 _-.é\n", max_size=6)),
    "code": (pa.string(), ["a", "-", "é", "1"], st.text("ab1-", min_size=1, max_size=2)),
    "day": (
        pa.date32(),
        [date(2024, 1, 31), date(2024, 2, 29), date(2023, 1, 1)],
        _ANY_MOMENT.map(datetime.date),
    ),
    "clock": (pa.timestamp("us"), MOMENTS, _ANY_MOMENT),
    "instant": (pa.timestamp("us", "UTC"), MOMENTS, _ANY_MOMENT),
    "tags": (
        pa.list_(pa.string()),
        [[], ["a", None], [None], ["b"]],
        st.lists(st.sampled_from("ab"), max_size=2),
    ),
}
# What may stand for each word in braces.
FORMS = {
    kind: re.split(r"; |\n", forms.strip())
    for kind, forms in re.findall(r"\[(\w+)\]\n(.*?)(?=\n\n|\Z)", GRAMMAR.read_text("utf-8"), re.DOTALL)
}
OTHER_NAMES = "power ceiling nvl ifnull lcase ucase len char_length cardinality array_size dayofmonth regexp"
# Spark 3.5 lacks the last two.
NOT_COMPARED = {*OTHER_NAMES.split(), "regexp_like", "mod", "dayname", "monthname"}


def filled(form, random, depth):
    def part(kind):
        forms = [each for each in FORMS[kind[1]] if depth > 0 or re.fullmatch(r"[^{]*|\{\w+\}", each)]
        return f"({filled(random.choice(forms), random, depth - 1)})"

    return re.sub(r"\{([a-z]+)\}", part, form)


def comparable(values):
    kind = common_type(values.type)
    if pa.types.is_timestamp(values.type):
        return values.cast(pa.int64()).to_pylist()
    values = values.cast(kind) if kind == pa.int64() else values
    return ["NaN" if value != value else value for value in values.to_pylist()]


def test_every_function_is_compared():
    words = set(re.findall(r"\w+", str(FORMS).lower()))
    assert set(functions(ZONE)) - words <= NOT_COMPARED


@pytest.fixture
def lenient(spark):
    """Without ANSI mode, a row that overflows does not end the job."""
    changed = {"spark.sql.session.timeZone": ZONE, "spark.sql.ansi.enabled": "false"}
    changed |= {"spark.sql.codegen.wholeStage": "false", "spark.sql.codegen.factoryMode": "NO_CODEGEN"}
    own = {name: spark.conf.get(name) for name in changed}
    for name, value in changed.items():
        spark.conf.set(name, value)
    yield spark
    for name, value in own.items():
        spark.conf.set(name, value)


@settings(max_examples=2, phases=[Phase.generate])
@given(
    st.fixed_dictionaries({name: st.lists(more, max_size=8) for name, (*_, more) in COLUMNS.items()}),
    st.randoms(use_true_random=True),
)
def test_arrow_gives_what_spark_gives(lenient, tmp_path, drawn, random):
    from basketry.engine.spark.sql import spark_text

    columns = {
        name: pa.array(random.choices([*hard, *drawn[name], None], k=ROWS), kind)
        for name, (kind, hard, _) in COLUMNS.items()
    }
    table = memory_table(pa.table(columns))
    rows = pa.record_batch(list(columns.values()), [column_name(table, at) for at in range(len(columns))])
    ours, for_spark = {}, []
    for expression in dict.fromkeys(filled(form, random, 1) for forms in FORMS.values() for form in forms):
        tree = Meanings(table, parsed(table, "--by", expression), None, ZONE).tree
        found = compiled(tree, rows.schema, ZONE)
        assert found, expression
        ours[expression] = evaluated(found[0], rows)
        for_spark.append(f"{spark_text(tree)} AS v{len(for_spark)}")
    pq.write_table(pa.table(columns), tmp_path / "rows.parquet")
    frame = lenient.read.parquet(str(tmp_path / "rows.parquet")).toDF(*rows.schema.names)
    theirs = frame.selectExpr(*for_spark).toArrow().columns
    differing = {
        expression: (one, other, {name: columns[name][at] for name in COLUMNS if name in expression})
        for (expression, values), expected in zip(ours.items(), theirs, strict=True)
        for at, (one, other) in enumerate(zip(comparable(values), comparable(expected), strict=True))
        if one != other
    }
    assert differing == {}
