import math

import pyarrow as pa
import pytest

from basketry.errors import InputError
from basketry.input.readers.memory import memory_table


def test_one_hot_takes_words_and_quantities_and_an_all_false_row_is_a_basket(read, write, engine):
    path = write("id,a,b,c\n1,TRUE,no,2.5\n2,false,,0\n,,,\n3,0,Yes,-1\nGrand Total,1,1,1.5\n")
    result = read(path, engine=engine, layout="one-hot", basket="id")
    assert (result.baskets, result.skipped) == ([[], ["a", "c"], ["b"]], 2)


@pytest.mark.parametrize(("no", "baskets"), [("0", 3), ("FALSE", 3)])
def test_a_footer_is_no_basket_in_a_one_hot_file_that_writes_its_zeros(read, write, no, baskets):
    path = write(f"id,a,b\n1,1,{no}\n2,{no},{no}\n3,1,1\nSource: the tills,,\n")
    assert len(read(path, layout="one-hot", basket="id").baskets) == baskets


@pytest.mark.parametrize("content", ["id,a\n1,1\n2,0\n3,1\n", "shop,a\nNorth,1\n", "a,Grand Total\n1,1\n"])
def test_one_hot_refuses_a_column_that_is_not_an_item(read, write, content):
    with pytest.raises(InputError, match="--basket"):
        read(write(content), layout="one-hot")


def test_one_hot_refuses_a_later_file_with_more_items(read, write):
    paths = [write("a,b\n1,0\n", "1.csv"), write("b,a,c\n1,0,1\n", "2.csv")]
    with pytest.raises(InputError, match=r"2.csv has columns that the first file lacks: c"):
        read(paths, layout="one-hot")


@pytest.mark.parametrize("footer", ["Source: the tills,,", "All,2,1"])
def test_a_footer_that_could_be_a_basket_is_refused(advised, write, footer):
    path = write(f"id,a,b\n1,1,\n2,,\n3,1,1\n{footer}\n")
    assert advised(path, layout="one-hot", basket="id") == [[], ["a"], ["a", "b"]]


@pytest.mark.parametrize("other", [str, lambda n: str(n * n + 7), lambda n: f"{20 + n % 13}.5"])
def test_a_column_of_row_numbers_ids_or_amounts_is_refused(advised, write, other):
    path = write("Nr. des Bons,a,b\n" + "".join(f"{other(n)},1,{n % 2}\n" for n in range(1, 31)))
    assert advised(path, layout="one-hot") == [["a"]] * 15 + [["a", "b"]] * 15


@pytest.mark.parametrize(
    "content",
    ["a,b,n\n1,1,2\n1,0,1\n0,0,0\n1,1,2\n", "a,b\n1,1\n1,0\n0,0\n1,1\n3,2\n"],
    ids=["column", "row"],
)
def test_sums_without_a_telling_name_are_refused(advised, write, content):
    assert advised(write(content), layout="one-hot") == [[], ["a"], ["a", "b"], ["a", "b"]]


def test_a_segment_named_total_is_no_row_of_totals(read, write):
    path = write("brand,a,b\nTotal,1,1\nTotal,1,0\n")
    assert read(path, layout="one-hot", by="brand").by("segment") == [("Total", ["a", "b"]), ("Total", ["a"])]


def test_marks_without_a_header_are_refused(advised, write):
    path = write("1,0,1\n1,1,0\n0,0,1\n1,0,1\n")
    expected = [["column_1", "column_2"], ["column_1", "column_3"], ["column_1", "column_3"], ["column_3"]]
    assert advised(path) == advised(path, layout="one-hot") == expected


def test_nan_and_negative_numbers_are_absent(read):
    table = memory_table(pa.table({"a": [1.0, math.nan, -1.0], "b": [None, 2, -1]}))
    assert read(table, layout="one-hot").baskets == [[], ["a"], ["b"]]


def test_a_table_of_thousands_of_columns_is_read(read, write):
    rows = [
        [f"i{at}" for at in range(5000)],
        *([str(int(at % 2500 == row)) for at in range(5000)] for row in range(9)),
    ]
    path = write("".join(",".join(row) + "\n" for row in rows))
    assert read(path, layout="one-hot").baskets == [sorted([f"i{n}", f"i{2500 + n}"]) for n in range(9)]


def test_a_row_with_no_key_and_no_mark_is_no_basket(read, write):
    assert read(write("id,a,b\n,-,-\n1,1,0\n2,0,0\n"), layout="one-hot", basket="id").baskets == [[], ["a"]]


def test_one_bad_cell_is_refused_without_advice_to_drop_its_item(read, write):
    with pytest.raises(InputError, match="holds '#REF!'") as refusal:
        read(write("a,b\n1,0\n0,#REF!\n1,1\n"), layout="one-hot")
    assert not refusal.value.tries


def test_the_margins_of_a_crosstab_are_no_item(advised, write):
    path = write("order,jam,rye,tea,All\nA,1,0,1,2\nB,0,0,1,1\nC,1,1,1,3\nAll,2,1,3,6\n")
    found = advised(path, layout="one-hot", basket="order", footer_rows=1)
    assert found == [["jam", "rye", "tea"], ["jam", "tea"], ["tea"]]
