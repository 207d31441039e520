import pytest

from basketry.errors import InputError
from basketry.input.text.delimited import TextTable
from basketry.engine.spark.stream import Partitions

SALES = """id;Code;Unit Price;Qty;Back;Date;Paid
a;007;0.42;10;9;21-07-2015;yes
b;7;0;2;10;05-01-2016;no
c;C7;2,55;NA;1;01-12-2014 08:26;yes
"""


@pytest.fixture
def passing(spark, read, write, monkeypatch):
    # The cells are parsed here, so that a case costs no Python worker.
    def parsed(table, columns, every=False):
        cells = ", ".join(f"({str([row[at] for at in columns])[1:-1]})" for row in table.header.rows)
        names = ", ".join(f"c{at}" for at in range(len(columns)))
        return Partitions(spark.sql(f"SELECT * FROM VALUES {cells} AS t({names})"))

    monkeypatch.setattr(TextTable, "read", parsed)
    return lambda where, text=SALES: "".join(b[0] for b in read(write(text), items="id", where=where).baskets)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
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
    ],
)
def test_a_column_compares_as_what_the_condition_means(passing, where, kept):
    assert passing(where) == kept


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("Code > 5", "Code holds 'C7', not a plain number"),
        ("Price > 0", "The columns are: id, Code, Unit Price"),
        ("Qty > 0 Paid", "Syntax error"),
        ("Qty", "data type mismatch"),
        ("Date > '01-02-2015'", "year first"),
    ],
)
def test_a_condition_that_cannot_be_judged_is_refused(passing, where, cause):
    with pytest.raises(InputError, match=cause):
        passing(where)


def test_dates_that_could_be_read_both_ways_are_refused_until_their_form_is_given(passing):
    text = "id,Date\na,01/02/2024\nb,03/01/2024\n"
    with pytest.raises(InputError, match="to_date"):
        passing("Date > '2024-01-15'", text)
    assert passing("to_date(Date, 'd/M/y') > '2024-01-15'", text) == "a"


def test_items_and_keys_stay_text_when_they_are_compared_as_numbers(read, write):
    path = write("order,item\n01,007\n1,7\n1,9\n")
    assert read(path, basket="order", item="item", where="item < 8 AND order > 0").baskets == [["007"], ["7"]]
