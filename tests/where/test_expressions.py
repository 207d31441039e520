"""Expressions on typed columns have Spark's meaning on both engines."""

import math
import shutil
import time
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import oracle
from basketry import local
from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError
from basketry.input.readers.memory import memory_table
from basketry.input.where import selected

ZONE = "America/New_York"
ROWS = pa.table(
    {
        "id": ["a", "b", "c"],
        "n": pa.array([7, -7, None], pa.int32()),
        "zero": [0, 2, 0],
        "x": [2.675, math.nan, -0.5],
        "single": pa.array([0.1, 0.5, None], pa.float32()),
        "money": [Decimal("0.10"), Decimal("2.50"), None],
        "name": ["Straße_1", " tea ", None],
        "day": [date(2024, 1, 31), date(2023, 1, 1), None],
        "clock": [datetime(2024, 3, 3, 14, 5), datetime(2023, 1, 1), None],
        "instant": [
            datetime(2024, 1, 1, 2, tzinfo=timezone.utc),
            datetime(2024, 7, 1, 12, tzinfo=timezone.utc),
            None,
        ],
        "stamp": ["2024-01-01T02:00:00Z", "2024-01-01 02:00:00 -0500", None],
        "tags": [["a", "b"], ["b", None], None],
    }
)
T, F = True, False
MEANINGS = {
    "n / 2": [3.5, -3.5, None],
    "n / zero": [None, -3.5, None],
    "abs(n) / zero": [None, 3.5, None],
    "n DIV 2": [3, -3, None],
    "n % zero": [None, -1, None],
    "pmod(n, 3)": [1, 2, None],
    "n * 0.1 = 0.7": [T, F, None],
    "-n + 1": [-6, 8, None],
    "CAST(money AS int)": [0, 2, None],
    "CAST(n / 2 AS int)": [3, -3, None],
    "floor(n / 2)": [3, -4, None],
    "round(IF(isnan(x), NULL, x), 2)": [2.68, None, -0.5],
    "round(money)": [0, 3, None],
    "x > 100": [F, T, F],
    "abs(x) > 100": [F, T, F],
    "single = 0.1": [F, F, None],
    "abs(single) > 0.1": [T, T, None],
    "money = 0.1": [T, F, None],
    "money IN (0.1, 3)": [T, F, None],
    "money * n": [0.7, -17.5, None],
    "n IN (7, NULL)": [T, None, None],
    "n NOT IN (7, 8.5)": [F, T, None],
    "n = '7'": [T, F, None],
    "n <=> NULL": [F, F, T],
    "n > 0 OR id = 'c'": [T, F, T],
    "n LIKE '-%'": [F, T, None],
    "IF(n > 0, 'up', 'down')": ["up", "down", "down"],
    "CASE zero WHEN 0 THEN 1 END": [1, None, 1],
    "coalesce(n, zero)": [7, -7, 0],
    "greatest(n, 0)": [7, 0, 0],
    r"name LIKE '%\_1'": [T, F, None],
    r"lower(name) LIKE 's%\_1'": [T, F, None],
    "name ILIKE '_TEA%'": [F, T, None],
    r"name RLIKE '\\d'": [T, F, None],
    "upper(name)": ["STRASSE_1", " TEA ", None],
    "length(trim(name))": [8, 3, None],
    "substring(name, 0, 2) || n": ["St7", " t-7", None],
    "substr(name, -2) || left(name, -1)": ["_1", "a ", None],
    "concat_ws('-', id, name)": ["a-Straße_1", "b- tea ", "c"],
    "regexp_replace(name, '[ae]', '')": ["Strß_1", " t ", None],
    "regexp_extract(name, '_(.)')": ["1", "", None],
    "split_part(name, '_', 2)": ["1", "", None],
    "lpad(zero, 2, '0')": ["00", "02", "00"],
    "size(tags)": [2, 2, None],
    "array_contains(tags, 'a')": [T, None, None],
    "dayofweek(day)": [4, 1, None],
    "weekday(clock)": [6, 6, None],
    "weekofyear(day)": [5, 52, None],
    "extract(MONTH FROM clock)": [3, 1, None],
    "datediff(clock, day)": [32, 0, None],
    "add_months(day, 1)": [date(2024, 2, 29), date(2023, 2, 1), None],
    "date_sub(day, 31)": [date(2023, 12, 31), date(2022, 12, 1), None],
    "trunc(day, 'MM')": [date(2024, 1, 1), date(2023, 1, 1), None],
    "date_trunc('week', clock)": [datetime(2024, 2, 26), datetime(2022, 12, 26), None],
    "date_format(clock, 'yyyy-MM E h a')": ["2024-03 Sun 2 PM", "2023-01 Sun 12 AM", None],
    "day = clock": [F, T, None],
    "day >= '2024-01-31'": [T, F, None],
    "day IN ('2023-01-01', '2023-01-02')": [F, T, None],
    "day < current_date - INTERVAL 30 DAYS": [T, T, None],
    "hour(instant)": [21, 8, None],
    "date(instant)": [date(2023, 12, 31), date(2024, 7, 1), None],
    "instant >= '2024-01-01'": [F, T, None],
    "instant >= '2024-01-01T00:00:00Z' AND year(instant) > 0": [T, T, None],
    "date_format(instant, 'd HH')": ["31 21", "1 08", None],
    "sign(n) * sqrt(pow(zero, 2)) + ceil(money)": [1.0, 1.0, None],
    "nvl(n, least(zero, 1)) + instr(id, 'b')": [7, -6, 0],
    "isnull(n) OR startswith(name, 'St') AND endswith(name, '1') AND contains(name, '_')": [T, F, T],
    "rpad(ltrim(name), 4, '.') || replace(right(name, 2), '_')": ["Stra1", "tea a ", None],
    "regexp_extract(name, '(t)(.)', 2)": ["r", "e", None],
    "quarter(day) + dayofyear(clock) + minute(clock) + second(clock)": [69, 2, None],
    "last_day(date_add(day, 1))": [date(2024, 2, 29), date(2023, 1, 31), None],
    "dayname(day) || monthname(day)": ["WedJan", "SunJan", None],
    "hour(stamp)": [21, 2, None],
}


@pytest.fixture
def in_new_york(engine, monkeypatch):
    if engine.name == "embedded":
        monkeypatch.setenv("TZ", ZONE)
        yield engine
        return
    own = engine.spark.conf.get("spark.sql.session.timeZone")
    engine.spark.conf.set("spark.sql.session.timeZone", ZONE)
    yield engine
    engine.spark.conf.set("spark.sql.session.timeZone", own)


def values(engine, *expressions):
    batches, schema = selected(engine, memory_table(ROWS, None), [0], expressions)
    rows = pa.Table.from_batches(batches.collect(), schema).sort_by("c0")
    return [column.to_pylist() for column in rows.columns[1:]]


@pytest.mark.parametrize("expression", MEANINGS)
def test_the_embedded_engine_gives_sparks_meaning(expression, monkeypatch):
    monkeypatch.setenv("TZ", ZONE)
    assert values(EmbeddedEngine(), expression) == [MEANINGS[expression]]


@pytest.mark.slow
@pytest.mark.parametrize("expression", MEANINGS)
def test_those_are_the_meanings_on_both_engines(in_new_york, expression):
    assert values(in_new_york, expression) == [MEANINGS[expression]]


def test_instants_are_read_in_the_sessions_zone(in_new_york):
    expressions = ["hour(instant)", "instant >= '2024-01-01'", "abs(n) / zero"]
    assert values(in_new_york, *expressions) == [MEANINGS[each] for each in expressions]


def test_a_local_driver_reads_instants_in_the_sessions_zone_too(in_new_york, api, tmp_path):
    (path := tmp_path / "sales.csv").write_text("sku,at\na,2024-01-01T02:00Z\nb,2024-01-01T06:00Z\n")
    result = api.mine(str(path), items="sku", where="at >= '2024-01-01'", min_count=1, engine="auto")
    assert oracle.itemsets_of(result.itemsets) == {("b",): 1}


@pytest.fixture
def machine_in(monkeypatch):
    def machine_in(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield machine_in
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("zone", "hours"),
    [("GMT+8", [10, 20]), ("JST-9", [11, 21]), ("<+0530>-5:30", [7, 17]), ("", [2, 12]), (":copy", [21, 8])],
)
def test_a_zone_that_arrow_has_no_name_for_is_not_taken_for_utc(machine_in, tmp_path, zone, hours):
    copy = shutil.copy(Path("/usr/share/zoneinfo", ZONE), tmp_path / "localtime")
    machine_in(zone.replace("copy", str(copy)))
    assert values(EmbeddedEngine(), "hour(instant)") == [[*hours, None]]


def test_an_unknown_zone_with_summer_time_stops_only_what_needs_it(machine_in):
    machine_in("XST5XDT,M3.2.0,M11.1.0")
    assert values(EmbeddedEngine(), "hour(clock)") == [[14, 0, None]]
    with pytest.raises(InputError, match=r"time zone .* is not known"):
        values(EmbeddedEngine(), "hour(instant)")


def test_a_dataframe_is_filtered_before_it_leaves_the_jvm(spark):
    from basketry.engine.spark.engine import SparkEngine
    from basketry.engine.spark.reading.frames import FrameTable

    frame = spark.range(6).selectExpr("id", "CAST(id AS string) AS text")
    where = "id % 2 = 1 AND text > 2 AND exists(array(1, 3), x -> x = id)"
    rows = selected(SparkEngine(spark), FrameTable(frame), [0], where=where)[0]
    assert rows.frame.count() == 2
    assert [id for batch in rows.collect() for id in batch[0].to_pylist()] == [3]


def test_a_segment_may_be_an_expression_with_a_name(api, tmp_path):
    (path := tmp_path / "sales.csv").write_text("o,sku,week\n1,a,3\n1,b,3\n2,a,30\n3,a,100\n")
    by = "IF(week > 26, 'late', 'early') AS half"
    result = api.mine(str(path), basket="o", item="sku", by=by, min_count=1)
    assert result.manifest["by"] == "half"
    assert {each["segment"]: each["baskets"] for each in result.manifest["segments"]} == {
        "early": 1,
        "late": 2,
    }


def test_a_segment_is_never_chosen_by_a_value_that_cannot_be_read(table_of):
    table = table_of("sku,week\na,3\nb,W30\n")
    with pytest.raises(InputError, match="week holds 'W30'"):
        selected(EmbeddedEngine(), table, [0], ["IF(week > 26, 'late', 'early') AS half"])[0].collect()


def test_money_is_read_from_the_rows_that_pass(table_of):
    table = table_of("sku;Qty;Unit Price\na;2;1,25\nb;0;free\nc;3;NA\n")
    numbers = ["Qty * `Unit Price`", "Unit Price"]
    (batch,) = selected(EmbeddedEngine(), table, [0], where="Qty > 0", numbers=numbers)[0].collect()
    assert [column.to_pylist() for column in batch.columns] == [["a", "c"], [2.5, None], [1.25, None]]
    with pytest.raises(InputError, match=r"--value: .* Unit Price holds 'free'"):
        selected(EmbeddedEngine(), table, [0], numbers=numbers)[0].collect()


def test_fields_inside_structs_have_dotted_names():
    rows = pa.table({"items": [["a"], ["b"]], "shop": [{"city": "Oslo"}, {"city": "Rome"}]})
    result = local.mine(rows, items="items", where="shop.city = 'Rome'", min_count=1)
    assert oracle.itemsets_of(result.itemsets) == {("b",): 1}
