import pyarrow as pa

from basketry.output.labels import labelled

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
