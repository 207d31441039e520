from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError
from basketry.input.readers.memory import memory_table

LONG = {"basket": "order", "item": "sku"}
SHOP = "order,status,store,sku\n#1,paid,web,mug\n#1,,,tea\n#2,refunded,till,jam\n#2,,,tea\n#3,paid,till,rye\n"
KEYS = [
    st.integers(-3, 5),
    st.sampled_from([-(2**63), 0, 2**63 - 1]),
    st.sampled_from(["0", "7", "10", "9" * 18]),
    st.sampled_from(["7", "07", "007", "0x7", "9" * 19, " "]),
    st.sampled_from([0.0, -0.0, 1.5]),
]


def test_a_long_basket_is_its_keys_and_segment_and_unusable_rows_are_counted(read, write):
    path = write("who,day,item,shop\n1,a,x, N\n1,a,y,N \n1,a,z,\n1,b,x,N\n,b,x,N\n2,b, ,N\n")
    result = read(path, keys=True, basket=["WHO", "day"], item="item", by="Shop")
    assert result.by("key_0", "key_1", "segment") == [
        ("1", "a", "N", ["x", "y"]),
        ("1", "a", None, ["z"]),
        ("1", "b", "N", ["x"]),
    ]
    assert result.skipped == 2
    assert [field.name for field in result.source.key_fields] == ["who", "day"]
    assert result.source.segment_field.name == "shop"


def test_a_long_table_is_grouped_by_key_and_segment(read, write, engine):
    path = write("order,store,sku\n1,n,a\n1,n,b\n2,,a\n1,s,c\n,n,d\n3,n,\n1,n,e\n2,,b\n")
    result = read(path, keys=True, engine=engine, by="store", **LONG)
    expected = [("1", "n", ["a", "b", "e"]), ("1", "s", ["c"]), ("2", None, ["a", "b"])]
    assert (result.by("key_0", "segment"), result.skipped) == (expected, 2)


@given(st.data(), st.sampled_from(KEYS))
def test_rows_in_any_order_are_grouped_as_a_dictionary_would_group_them(read, data, keys):
    row = st.tuples(keys | st.none(), st.integers(0, 1), st.sampled_from(["a", "b", "c", None]))
    rows = [*[(data.draw(keys), 0, "a")] * 2, *data.draw(st.lists(row, max_size=25))]
    expected = defaultdict(set)
    for order, day, sku in rows:
        if order not in (None, " ") and sku:
            expected[order, day].add(sku)
    table = memory_table(pa.table(list(zip(*rows, strict=True)), ["order", "day", "sku"]))
    found = read(table, keys=True, basket=["order", "day"], item="sku")
    assert {(row["key_0"], row["key_1"]): set(row["items"]) for row in found.rows} == expected
    assert len(found.rows) == len(expected)


def test_a_compound_item_and_segment_are_spelled_with_a_slash(read, write):
    path = write("order,sku,act,store,till\n1,7,view,n,2\n1,8,,n,2\n2,7,buy,s,1\n2,,,s,1\n")
    result = read(path, basket="order", item=["sku", "act"], by=["store", "till"])
    assert result.by("segment") == [("n / 2", ["7 / view", "8 /"]), ("s / 1", ["7 / buy"])]
    assert result.source.segment_field.name == "store / till"


def test_a_customer_and_the_values_go_with_their_basket(read, write, engine):
    path = write("order,sku,who,n\n1,a,,1\n2,a,,5\n1,b,ann,2\n1,a,ann,3\n")
    found = read(path, engine=engine, value="n * 2", customer="who", **LONG).rows
    values = {row["customer"]: sorted(zip(row["entries"], row["values"], strict=True)) for row in found}
    assert values == {"ann": [("a", 2), ("a", 6), ("b", 4)], None: [("a", 10)]}


def test_a_basket_with_two_customers_is_refused(advised, write):
    assert advised(write("order,sku,who\n1,a,ann\n1,b,bob\n"), customer="who", **LONG) == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("options", "baskets"),
    [
        ({"where": "status = 'paid'"}, [["mug", "tea"], ["rye"]]),
        ({"by": "store"}, [["jam", "tea"], ["mug", "tea"], ["rye"]]),
        ({"by": "upper(store) AS shop"}, [["jam", "tea"], ["mug", "tea"], ["rye"]]),
    ],
)
def test_a_column_that_is_filled_only_on_first_rows_is_refused_where_it_is_used(
    advised, write, options, baskets
):
    assert advised(write(SHOP), **LONG, **options) == baskets


@pytest.mark.parametrize("options", [{"where": "store = 'web'"}, {"by": "store"}])
@pytest.mark.parametrize("form", ["one file", "two files", "parquet"])
def test_first_row_values_that_start_far_down_are_refused(advised, write, tmp_path, engine, form, options):
    header, early = "order,store,sku\n", "".join(f"a{n},web,mug\na{n},web,tea\n" for n in range(1000))
    late = "".join(f"b{n},web,mug\nb{n},,tea\n" for n in range(6 if form == "two files" else 30))
    if form == "two files":
        data = [write(header + early, "1.csv"), write(header + late, "2.csv")]
    else:
        data = write(header + early + late)
    if form == "parquet":
        pq.write_table(pyarrow.csv.read_csv(data), data := tmp_path / "sales.parquet")
    assert {tuple(basket) for basket in advised(data, engine=engine, **LONG, **options)} == {("mug", "tea")}


def test_merged_keys_in_a_later_file_are_refused(advised, write, engine):
    early = write("order,sku\n" + "".join(f"a{n},mug\na{n},tea\n" for n in range(1000)), "1.csv")
    late = write("order,sku\n" + "".join(f"b{n},mug\n,tea\n" for n in range(30)), "2.csv")
    assert advised([early, late], engine=engine, **LONG) == [["mug", "tea"]] * 1030


@pytest.mark.parametrize("shuffled", [False, True])
def test_chance_gaps_in_a_large_table_are_no_habit(read, shuffled):
    random, rows = np.random.default_rng(0), 60_000
    orders = random.permutation(rows) // 2 if shuffled else np.arange(rows) // 2
    is_keyless, has_note = random.random((2, rows)) < [[0.2], [0.4]]
    is_keyless[:2000] = False
    columns = {
        "order": pa.array(orders, mask=is_keyless),
        "sku": np.arange(rows) % 7,
        "note": pa.array(np.ones(rows), mask=~has_note & (np.arange(rows) >= 2000)),
    }
    found = read(memory_table(pa.table(columns)), engine=EmbeddedEngine(), where="note IS NULL", **LONG)
    assert len(found.baskets) == len(set(orders[2000:][~(is_keyless | has_note)[2000:]]))


def test_such_a_column_cannot_be_filled_down_once_the_rows_are_sorted_otherwise(read, write):
    header, *rows = SHOP.splitlines()
    with pytest.raises(InputError, match="only one row of each basket") as refusal:
        read(write("\n".join([header, *reversed(rows)])), by="store", **LONG)
    assert not refusal.value.tries


def test_a_column_with_few_values_on_any_rows_is_taken_as_it_is(read, write):
    path = write("order,sku,note\n1,a,gift\n1,b,\n2,a,\n2,b,\n3,a,\n3,c,\n")
    assert read(path, where="note IS NULL", **LONG).baskets == [["a", "b"], ["a", "c"], ["b"]]


def test_a_value_is_filled_down_only_within_its_basket(read, write):
    found = read(write(SHOP + "#4,,,oil\n"), by="store", fill_down="store", **LONG).by("segment")
    assert found == [("till", ["jam", "tea"]), ("till", ["rye"]), ("web", ["mug", "tea"]), (None, ["oil"])]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_key_on_first_rows_is_filled_down_across_splits(advised, write, tmp_path, engine, form):
    engine.least_task_bytes = 500
    path = write("order,sku\n" + "".join(f"{n},tea\n,jam\n,{n}\n" for n in range(500)))
    if form == "parquet":
        columns = {
            "order": [None if at % 3 else at for at in range(1500)],
            "sku": path.read_text().split()[1:],
        }
        columns["sku"] = [row.split(",")[1] for row in columns["sku"]]
        pq.write_table(pa.table(columns), path := tmp_path / "a.parquet", row_group_size=70)
    assert advised(path, engine=engine, **LONG) == sorted([str(n), "jam", "tea"] for n in range(500))


def test_nothing_is_filled_down_from_another_file(read, write):
    paths = [write("order,sku\n1,a\n,b\n", "1.csv"), write("order,sku\n,c\n2,d\n", "2.csv")]
    assert read(paths, engine=EmbeddedEngine(threads=1), fill_down="order", **LONG).baskets == [
        ["a", "b"],
        ["d"],
    ]


def test_rows_whose_key_is_simply_unknown_are_skipped(read, write):
    assert read(write("order,sku\n1,a\n1,b\n,c\n2,a\n"), **LONG).baskets == [["a"], ["a", "b"]]
