import datetime
from enum import IntEnum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import oracle
from basketry import InputError, local
from basketry.input.readers.memory import memory_table
from basketry.input.readers.python_lists import arrow_lists

BASKETS = [["a", "b"], ["a"], ["b", "c", "a"], []]
MARKS = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1], [0, 0, 0]])
ONE_HOT = pd.DataFrame(MARKS, columns=list("abc"))
ABC = {"columns": list("abc")}
DAY, NOON = datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 1, 12)


class Stream:
    """Offers nothing but Arrow's stream interface."""

    def __init__(self, data):
        self.__arrow_c_stream__ = data.__arrow_c_stream__


def mined(data, **options):
    result = local.mine(data, min_count=1, **options)
    return result.baskets, oracle.itemsets_of(result.itemsets)


def expected(baskets):
    return len(baskets), oracle.frequent(baskets, 1)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (map(frozenset, BASKETS), {}),
        ([np.array(basket, str) for basket in BASKETS], {}),
        ([[*basket, float("nan"), "", " "] for basket in BASKETS], {}),
        (np.array([[*basket, "", "", ""][:3] for basket in BASKETS]), {}),
        (pd.Series(BASKETS), {}),
        (pd.Series([np.nan, *map(set, BASKETS)]), {}),
        (pd.DataFrame({"id": range(4), "bought": BASKETS, "note": [1, "x", {}, object()]}), {}),
        (pa.table({"bought": BASKETS}).to_pandas(), {}),
        (pa.table({"bought": BASKETS}).to_pandas(types_mapper=pd.ArrowDtype), {}),
        (pl.DataFrame({"bought": BASKETS}), {}),
        (pl.LazyFrame({"bought": BASKETS}), {}),
        (pl.Series(BASKETS).cast(pl.List(pl.Categorical)), {}),
        (pa.chunked_array([BASKETS[:1], [None], BASKETS[1:]]), {}),
        (pa.array([["z"], *BASKETS], pa.large_list(pa.large_string()))[1:], {}),
        (pa.table({"x": BASKETS, "y": [[1]] * 4}), {"items": " X"}),
        (pa.RecordBatch.from_pydict({"x": BASKETS}), {}),
        (pa.table({"x": BASKETS}).to_reader(1), {}),
        (Stream(pl.DataFrame({"bought": BASKETS})), {}),
        (Stream(pl.Series(BASKETS)), {}),
        (ONE_HOT > 0, {}),
        ((ONE_HOT > 0).astype(pd.SparseDtype(bool)), {}),
        (ONE_HOT.assign(id=range(4)), {"layout": "one-hot", "basket": "id"}),
        (ONE_HOT.set_axis(pd.Index([5, 6, 7, 8], name="till")), {"layout": "one-hot"}),
        (pd.DataFrame(np.where(MARKS, "Yes", "No"), columns=list("abc")), {"layout": "one-hot"}),
        (MARKS > 0, ABC),
        (MARKS, ABC),
        (np.where(MARKS, 2, [np.nan, -1, 0]), {"layout": "one-hot", **ABC}),
        (np.ma.masked_array(np.ones((4, 3)), MARKS == 0), ABC),
        (sparse.csc_matrix(MARKS), ABC),
        (sparse.csr_array(([1, 1, 0, 1, 1, 1, 1], [0, 1, 2, 0, 0, 1, 2], [0, 3, 4, 7, 7])), ABC),
    ],
)
def test_every_container_gives_the_same_itemsets(data, options):
    assert mined(data, **options) == expected(BASKETS)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_long_rows_and_delimited_cells_are_baskets_too(table):
    rows = {"day": [1, 1, 1, 2, 2, 2, None, 3], "till": [*"xxyxxxx", "x"], "sku": [*"ababcaz", None]}
    assert mined(table(rows), basket=["day", "till"], item="sku") == expected(BASKETS[:3])
    cells = table({"all": ["a; b", "a", "b;c;a", " ", None]})
    assert mined(cells, items="all", separator=";") == expected(BASKETS[:3])


def test_a_matrix_of_numbers_holds_marks_or_items_as_the_layout_says():
    assert mined(np.array([[1, np.nan, -1], [1, 2, 0]]), layout="one-hot") == expected([[0], [0, 1]])
    assert mined(np.array([[7, 8, 9], [7, 1, 0]])) == expected([[7, 8, 9], [7, 1, 0]])
    with pytest.raises(InputError, match="Try: layout='one-hot'\nTry: layout='list'"):
        mined(MARKS)
    assert mined(MARKS, layout="list") == expected(MARKS.tolist())


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["['milk', 'café']", "['café']"], {}),
        (["milk\tcafé", "café"], {"separator": "tab"}),
        (["milk, cafe\u0301", "café"], {}),
    ],
)
def test_cells_are_read_as_in_a_file(cells, options):
    found = mined(pd.DataFrame({"all": cells}), items="all", **options)
    assert found == expected([["milk", "café"], ["café"]])


@pytest.mark.parametrize(
    "keys", [[101, 101.0, "C103"], [DAY, DAY, NOON], [NOON, NOON, NOON.replace(tzinfo=datetime.timezone.utc)]]
)
def test_a_key_column_of_mixed_kinds_keeps_its_baskets_apart(keys):
    rows = pd.DataFrame({"order": pd.Series([*keys, None], dtype=object), "sku": [*"abaz"]})
    assert mined(rows, basket="order", item="sku") == expected(BASKETS[:2])


def test_a_column_of_lists_that_mix_numbers_and_text_is_read_as_text():
    assert mined(pd.Series([{"C3", 1}, [1.0, np.nan], None])) == expected([["C3", "1"], ["1"]])


def test_a_named_index_and_categories_serve_as_columns():
    rows = pd.DataFrame({"order": [1, 1, 2], "sku": [*"aba"]}, dtype="category").set_index("order")
    assert mined(rows, basket="order", item="sku") == expected(BASKETS[:2])


def test_a_blank_item_is_dropped_in_both_layouts():
    long = mined(pa.table({"order": [1, 1], "sku": ["a", " "]}), basket="order", item="sku")
    assert long == mined([["a", " "]]) == expected([["a"]])


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (["ab", "abc"], {}, "list of items"),
        ([["a"], "bc"], {}, "list of items"),
        ([[1], 2], {}, "list of items"),
        (pd.Series(["a,b"]), {}, "list of items"),
        ({"a": [1]}, {}, "list of baskets"),
        ([["a", 1]], {}, "one type"),
        ([[DAY], [NOON]], {}, "one type"),
        ([[1, [2]]], {}, "one type"),
        ([[[1], [2]]], {}, "plain value"),
        (iter([]), {}, "no baskets"),
        (pd.DataFrame({"order": [1], "sku": ["a"]}), {}, "order, sku"),
        (BASKETS, {"basket": "order"}, "no column 'order'"),
        (BASKETS, ABC, "not one"),
        (MARKS, {"columns": ["a"]}, "3 columns"),
    ],
)
def test_what_is_not_baskets_is_refused(data, options, cause):
    with pytest.raises(InputError, match=cause):
        mined(data, **options)


@pytest.mark.parametrize("other", [1.5, np.float32(1.5), 2**62, -3, np.int64(4), IntEnum("N", "a b").b, None])
def test_an_item_after_an_integer_is_never_rounded(other):
    found = local.mine([[1], [other]], min_count=1).itemsets["items"].to_pylist()
    assert sorted(found) == sorted([item] for item in (1, other) if item)


@given(
    st.sampled_from([2, 2**31, 2**62]).flatmap(
        lambda most: st.lists(st.none() | st.lists(st.integers(-most // 4, most)).map(tuple), min_size=1)
    ),
    st.sampled_from([1, 3000]),
)
def test_lists_of_integers_come_through_unchanged(baskets, copies):
    baskets = baskets[:4] * copies
    assert arrow_lists(baskets).to_pylist() == [None if each is None else list(each) for each in baskets]


def test_slices_go_to_all_threads_and_keep_the_items_type(baskets, embedded):
    some = oracle.random_baskets(3, 300, 9, 4)
    table = memory_table(some)
    assert len(table.read(embedded, [0]).pipe(lambda batches: [0]).collect()) == embedded.cores
    assert table.type_of(0) == pa.list_(pa.int64())
    assert baskets(table) == sorted((sorted(set(each)) for each in some), key=repr)
