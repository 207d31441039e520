from collections import Counter

import pyarrow as pa
import pytest

from basketry import local
from basketry.errors import InputError
from basketry.input.readers.memory import memory_table

PEOPLE = "id,age,car\na,17,no\nb,18,\nc,65,yes\nd,NA,yes\ne,,\n"
TABLE = {"layout": "attributes", "basket": "id"}
ARFF = """% a shop
@RELATION shop
@attribute tea {t}
@attribute 'oat milk' {no, yes}
@attribute note string
@data
t, yes, 'it\\'s, fine' % a comment
% another
?,no,?
{0 t, 2 "x y"}
{1 yes}
"""


def test_each_filled_cell_is_an_item_and_numbers_are_cut_where_asked(read, write, engine):
    result = read(write(PEOPLE), engine=engine, bins="Age=18,65", **TABLE)
    assert result.baskets == [["18<=age<65"], ["age<18", "car=no"], ["age>=65", "car=yes"], ["car=yes"]]
    assert result.skipped == 1


def test_equal_bins_are_cut_over_all_the_rows_that_pass(read, write, engine):
    engine.least_task_bytes = 100
    path = write("id,age\n" + "".join(f"{n},{n * 37 % 120}\n" for n in range(120)))
    result = read(path, engine=engine, bins="age=4", where="age < 100", **TABLE)
    assert Counter(item for (item,) in result.baskets) == dict.fromkeys(
        ["age<25", "25<=age<50", "50<=age<75", "age>=75"], 25
    )
    assert result.source.description["bins"] == ["age=25,50,75"]


@pytest.mark.parametrize(
    ("ages", "items"),
    [([0] * 9 + [5], {"age<5", "age>=5"}), ([7, 7], {"age=7"}), ([0.5, 1.5], {"age<1.5", "age>=1.5"})],
)
def test_equal_values_stay_in_one_bin(read, ages, items):
    found = read(memory_table(pa.table({"age": ages})), layout="attributes", bins="age=4").baskets
    assert {item for (item,) in found} == items


def test_typed_values_are_written_as_text_would_have_them(read):
    table = memory_table(pa.table({"kids": [2.0, None], "car": [True, False], "job": ["cook", " "]}))
    assert read(table, layout="attributes").baskets == [["car=false"], ["car=true", "job=cook", "kids=2"]]


def test_a_column_of_many_numbers_needs_bins(read, advised, write):
    path = write("no,age\n" + "".join(f"{n},{n * 7 % 40}\n" for n in range(40)))
    assert {item for (item,) in advised(path, layout="attributes")} == {
        "age<10",
        "10<=age<20",
        "20<=age<30",
        "age>=30",
    }
    assert read(path, layout="attributes", basket="no", bins="age=all").baskets[0] == ["age=0"]


@pytest.mark.parametrize(
    ("bins", "cause"),
    [("age=65,18", "rising"), ("age=1", "one cut"), ("car=2", "holds 'no'"), ("id=2", "not one of")],
)
def test_bins_that_make_no_sense_are_refused(read, write, bins, cause):
    with pytest.raises(InputError, match=cause):
        read(write(PEOPLE), bins=bins, **TABLE)


def test_arff_is_read_dense_and_sparse(read, write):
    assert read(write(ARFF, "a.arff")).baskets == [
        ["note=it's, fine", "oat milk=yes", "tea=t"],
        ["note=x y", "oat milk=no", "tea=t"],
        ["oat milk=no"],
        ["oat milk=yes"],
    ]


@pytest.mark.parametrize("row", ["t,no", "t,no,x,{5}", "{7 t}", "{0 t}, {5}"])
def test_an_instance_that_does_not_fit_its_attributes_is_refused(read, write, row):
    with pytest.raises(InputError, match="does not fit the 3 attributes"):
        read(write(ARFF + row, "a.arff"))


def test_carts_are_cut_where_the_baskets_were(write):
    people = write("age,car\n20,no\n30,no\n60,yes\n70,yes\n")
    mined = local.mine(people, layout="attributes", bins="age=2", min_count=2, min_confidence=1)
    suggested = local.recommend(mined, write("age,car\n80,\n90,\n", "carts.csv"))
    assert suggested["item"].to_pylist() == ["car=yes"] * 2
