import pyarrow as pa

from basketry.output.labels import item_names, joined_names, labelled

LABELS = pa.table({"item": pa.array([1, 2, 3], pa.int32()), "label": ["milk", "tea", None]})


def test_an_item_without_a_label_keeps_its_id():
    assert labelled(pa.array([2, 3, 4]), LABELS).to_pylist() == ["tea", "3", "4"]


def test_lists_keep_their_shape_when_sliced_or_chunked():
    lists = pa.array([[9], [1, 2], [], None, [4]])
    assert labelled(pa.chunked_array([lists[1:3], lists[3:]]), LABELS).to_pylist() == [
        ["milk", "tea"],
        [],
        None,
        ["4"],
    ]
    assert labelled(lists[1:2], LABELS).to_pylist() == [["milk", "tea"]]


def test_without_labels_items_become_text():
    assert labelled(pa.array([[1, 2]]), None).to_pylist() == [["1", "2"]]
    assert labelled(pa.array([[1, 2]]), LABELS.schema.empty_table()).to_pylist() == [["1", "2"]]


def test_binary_items_are_shown_in_hexadecimal():
    assert labelled(pa.array([b"a", b"\xff", b""]), None).to_pylist() == ["61", "ff", ""]


def test_items_that_would_look_alike_show_their_ids_even_when_alone():
    labels = pa.table({"item": [1, 2, 3, 4, 5], "label": ["green tea", "green  tea ", "milk", "9", None]})
    assert item_names(pa.array([1]), labels).to_pylist() == ["green tea (1)"]
    assert item_names(pa.chunked_array([[[2, 3]], [[4, 9, 5], None]]), labels).to_pylist() == [
        ["green  tea  (2)", "milk"],
        ["9 (4)", "9", "5"],
        None,
    ]


def test_items_are_named_without_labels_and_without_rows():
    assert item_names(pa.array([7]), None).to_pylist() == ["7"]
    assert item_names(pa.array([7]), LABELS.schema.empty_table()).to_pylist() == ["7"]
    assert item_names(pa.array([], pa.int64()), LABELS.schema.empty_table()).to_pylist() == []


def test_joined_names_can_be_told_apart():
    names = pa.array([["gin", "limes"], ["gin + limes"], ["a+b", "678"], [], None])
    assert joined_names(names).to_pylist() == ["gin + limes", '"gin + limes"', "a+b + 678", "", None]
