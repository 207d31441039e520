"""--where on text, which is read as what the condition means."""

import operator
import subprocess
import sys
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry.errors import InputError, NeedsSparkError
from basketry.input import where as where_module

SALES = """id;Code;Unit Price;Qty;Back;Date;Paid
a;007;0.42;10;9;21-07-2015;yes
b;7;0;2;10;05-01-2016;no
c;C7;2,55;NA;1;01-12-2014 08:26;yes
"""
CONDITIONS = [
    ("`unit price` > 0", "ac"),
    ('"Unit Price" BETWEEN 1 AND 3', "c"),
    ("qty > back", "a"),
    ("Qty * `Unit Price` > 4 OR Qty IS NULL", "a"),
    ("Code = '7'", "b"),
    ("Code != 7", "c"),
    ("Code NOT LIKE 'C%' AND Code > 5", "ab"),
    ("length(Code) = 3 AND id <> 'Code'", "a"),
    ("Date >= '2015-07-21'", "ab"),
    ("Date < DATE '2015-01-01' OR year(Date) = 2016", "bc"),
    ("Paid AND NOT Back IN (1, 2)", "a"),
    ("5 < Qty", "a"),
    ("Code IN (7, 'C7')", "abc"),
    ("Code IN ('C7', 7)", "abc"),
    ("Code NOT IN ('007', 8)", "bc"),
    ("Date >= '2015-08'", "b"),
    ("Date = '2016-01-05'", "b"),
    ("date(Date) = '1 Dec 2014'", "c"),
    ("Date + INTERVAL 1 YEAR > '2016-01-01'", "ab"),
    ("coalesce(Qty, 0) < 5", "bc"),
    ("CASE WHEN Code LIKE 'C%' THEN false ELSE Code > 5 END", "ab"),
    ("substr(Code, -1) = 7 AND right(Code, 2) != 'C7'", "ab"),
    ("try_cast(Code AS int) IS NULL", "c"),
    ("CAST(Back AS int) % 2 = 1", "ac"),
    ("Paid = true AND Back / (Qty - 10) IS NULL", "ac"),
    ("CASE WHEN Back > 9 THEN true ELSE IF(Paid, Back = 1, NULL) END", "bc"),
    ("Date > '20150101' AND Back NOT BETWEEN -1 AND 9.5", "b"),
    ("Back::decimal(5, 2) = 9 OR id LIKE ('c%') OR id RLIKE ('^x')", "ac"),
    ("nullif(`Unit Price`, 0) IS NOT NULL", "ac"),
    ("Back / nullif(`Unit Price`, 0) > 20", "a"),
    ("left(Code, length(Code) - 1) = 'C' OR date_add(Date, Back) = '2016-01-15'", "bc"),
    ("Back DIV 4 = 2 AND round(`Unit Price`, 1) = 0.4", "a"),
    ("Qty <=> 2 OR id = 'it''s'", "b"),
]


@pytest.mark.parametrize(("where", "kept"), CONDITIONS)
def test_a_column_compares_as_what_the_condition_means(passing, where, kept):
    assert passing(where, SALES) == kept


@pytest.mark.slow
@pytest.mark.parametrize(("where", "kept"), CONDITIONS)
def test_spark_keeps_the_same_rows(passing, spark, where, kept):
    from basketry.engine.spark.engine import SparkEngine

    assert passing(where, SALES, SparkEngine(spark)) == kept


@pytest.mark.slow
@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("Code LIKE ANY ('C%', '0%')", "ac"),
        ("timestampdiff(DAY, Date, '2016-01-06') < 2", "b"),
        ("Code IN (SELECT col1 FROM VALUES ('7'))", "b"),
        ("exists(split(Code, ''), digit -> digit = '0')", "a"),
    ],
)
def test_spark_takes_the_rest_of_its_sql(passing, spark, where, kept):
    from basketry.engine.spark.engine import SparkEngine

    assert passing(where, SALES, SparkEngine(spark)) == kept


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("Code > 5", "Code holds 'C7', not a plain number"),
        ("coalesce(Code, 0) * 1 > 5", "Code holds 'C7'"),
        ("CAST(Code AS int) > 5", "Code holds 'C7'"),
        ("lower(Code) > 5", "holds 'c7'"),
        ("Price > 0", "The columns are: id, Code, Unit Price"),
        ("Qty > 0 Paid", "Syntax error"),
        ("Qty >", "Syntax error"),
        ("id = 'a", "Syntax error"),
        ("Qty > 0; DROP TABLE sales", "Syntax error"),
        ("SELECT 1", "Syntax error"),
        ("Qty", "data type mismatch"),
        ("Qty + 1", "data type mismatch"),
        ("Date > '01-02-2015'", "year first"),
    ],
)
def test_a_condition_that_cannot_be_judged_is_refused(passing, where, cause):
    with pytest.raises(InputError, match=cause):
        passing(where, SALES)


@pytest.mark.parametrize(
    "where",
    [
        "soundex(id) = 'A000'",
        "id RLIKE '(?!b).'",
        "id IN (SELECT id FROM read_csv('sales.csv'))",
        "read_text('sales.csv') = 'a'",
        "getenv('HOME') = id",
        "date_format(Date, 'QQQ') = 'Q3'",
        "id RLIKE '(?i)É'",
        r"id RLIKE '\\bé'",
        "id RLIKE Code",
        "regexp_replace(id, 'x*', '-') = '-a-'",
        "round(Qty, -1) = 10",
    ],
)
def test_what_arrow_cannot_evaluate_as_spark_does_is_left_to_spark(passing, where):
    with pytest.raises(NeedsSparkError, match="Only Spark can evaluate"):
        passing(where, SALES)


def test_dates_that_could_be_read_both_ways_are_refused_until_their_form_is_given(passing):
    text = "id,Date\na,01/02/2024\nb,03/01/2024 10:00\n"
    with pytest.raises(InputError, match="to_date"):
        passing("Date > '2024-01-15'", text)
    assert passing("to_date(Date, 'd/M/y') > '2024-01-15'", text) == "a"
    assert passing("to_date(Date, 'M/d/yyyy') > '2024-01-15'", text) == "b"


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M",
        "%Y/%m/%dT%H:%M:%S.%f",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d %b %Y %H:%M",
        "%d-%B-%Y %I:%M%p",
        '"%a, %b %d, %Y %H:%M"',
    ],
)
def test_a_time_is_the_same_in_every_certain_form(passing, form):
    times = {"a": (2016, 10, 30, 0, 5), "b": (2016, 10, 30, 12, 5), "c": (2016, 11, 2, 9, 0)}
    text = "id,at\n" + "".join(f"{id},{datetime(*time).strftime(form)}\n" for id, time in times.items())
    assert passing("at > '2016-10-30 12:00' AND at <= '2016-11-02 09:00:00'", text) == "bc"


def test_the_form_that_a_refusal_offers_fits_the_dates(passing):
    text = "id,Date\na,1.2.24 8:26\nb,3.1.24\n"
    with pytest.raises(InputError, match=r"to_date\(`Date`, 'd.M.yy'\)"):
        passing("Date > '2024-01-15'", text)
    assert passing("to_date(Date, 'd.M.yy') > '2024-01-15'", text) == "a"


def test_times_of_day_compare_by_the_clock(passing):
    assert passing("at BETWEEN '9:30' AND '13:00'", "id,at\na,9:58\nb,12:00:01\nc,1:05 PM\nd,09:00\n") == "ab"


def test_long_lists_and_chains_are_evaluated(passing):
    assert passing(f"Back IN ({', '.join(map(str, range(2, 5000)))})", SALES) == "ab"
    assert passing(f"Code IN ({', '.join(repr(f'C{n}') for n in range(5000))})", SALES) == "c"
    assert passing(" OR ".join(f"Code = 'C{n}'" for n in range(1500)), SALES) == "c"


def test_a_day_that_no_month_has_is_refused(passing):
    with pytest.raises(InputError, match="holds '2024-02-30'"):
        passing("at > '2024-01-01'", "id,at\na,2024-02-29\nb,2024-02-30\n")


def test_numbers_are_compared_exactly(passing):
    codes = "id,sku\na,84997\nb,84997D\nc,84997f\nd,0x10\ne,Infinity\n"
    assert passing("sku != 84997", codes) == "bcde"
    cards = "id,card,other\n" + "".join(
        f"{id},{9 * 10**18 + n},{9 * 10**18 + 2}\n" for n, id in enumerate("ab", 1)
    )
    assert passing("card = 9000000000000000001", cards) == passing("card < other", cards) == "a"
    assert passing("card % 2 = 1", cards) == passing("card NOT IN (9000000000000000002, 1)", cards) == "a"


_NUMBERS = st.one_of(st.integers(10**24, 10**24 + 3), st.decimals(-2, 2, places=1), st.integers(-2, 2))


@given(st.lists(_NUMBERS, min_size=1, max_size=8), _NUMBERS, st.sampled_from(["lt", "le", "eq", "ne", "ge"]))
def test_any_comparison_with_a_number_agrees_with_python(passing, numbers, constant, relation):
    sign = {"lt": "<", "le": "<=", "eq": "=", "ne": "!=", "ge": ">="}[relation]
    text = "id,n\n" + "".join(f"{at},{number}\n" for at, number in enumerate(numbers))
    holds = [getattr(operator, relation)(Decimal(number), constant) for number in numbers]
    assert passing(f"n {sign} {constant}", text) == "".join(str(at) for at, yes in enumerate(holds) if yes)


def test_a_point_that_may_mark_thousands_is_refused_where_that_matters(passing):
    for text in ("id;qty\na;1.200\nb;2,5\nc;900\n", "id;qty\na;1.200\nb;2\nc;900\n"):
        for where in ("qty > 100", "qty * 2 > 100", "qty = 1200"):
            with pytest.raises(InputError, match=r"holds '1\.200'"):
                passing(where, text)
        assert passing("qty > 0", text) == "abc"
        assert passing("double(qty) > 100", text) == "c"
        assert passing("replace(qty, '.', '') > 100", text) == "ac"
    assert passing("qty > 100", "id,qty\na,1.200\nb,2.5\nc,900\n") == "c"


def test_a_formatted_number_is_not_taken_for_another_value(passing):
    text = 'id,price\na,"$1,234"\nb,0\n'
    assert passing("price != 0", text) == "a"
    with pytest.raises(InputError, match="not a plain number"):
        passing("price = 1234", text)


def test_a_footer_with_no_item_stops_no_run(passing):
    assert passing("qty > 1", "sku,order,qty\na,1,2\nb,1,1\n,Total,3 pieces\n") == "a"


def test_columns_may_have_the_names_of_sql_words(passing):
    text = "id,order,values,Année,from\na,1,2,2020,x\nb,2,1,2021,y\n"
    assert passing("name = 'it''s'", "id,name\na,it's\nb,its\n") == "a"
    assert passing("order < values AND année = 2020 AND from IN ('x')", text) == "a"


def test_items_and_keys_stay_text_when_they_are_compared_as_numbers(api, tmp_path):
    (path := tmp_path / "sales.csv").write_text("order,item\n01,007\n1,7\n1,9\n")
    where = "item < 8 AND order > 0 AND length(item) < 4"
    result = api.mine(str(path), basket="order", item="item", where=where, min_count=1)
    assert oracle.itemsets_of(result.itemsets) == {("007",): 1, ("7",): 1}


def test_rows_of_a_result_pass_batch_by_batch():
    rules = pa.record_batch({"antecedent": [["a"], ["a", "b"], ["c"]], "lift": [1.0, 3.0, 5.0]})
    passing = where_module.passing(rules.schema, "lift > 2 AND array_contains(antecedent, 'a')")
    assert passing(rules).equals(rules.slice(1, 1))
    assert not len(passing(rules.slice(2)))


def test_tasks_need_no_parser():
    script = """
import sys
import basketry.engine.sql.functions, basketry.input.where.rows, basketry.input.where.times
assert "sqlglot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
