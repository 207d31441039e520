import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError, OutgrownError
from basketry.input.opening import open_table
from basketry.input.readers import json_blocks

ROWS = [{"items": ["a", "b"]}, {"items": ["c"]}]


@pytest.mark.parametrize(
    "content",
    [
        '\ufeff{"items": ["a", "b"]}\r\n\r\n{"items": ["c"]}\r\n',
        '[\n {"items": ["a", "b"]},\n {"items": ["c"]}\n]\n',
        '["a", "b"]\n["c"]\n',
        '["a", "b"]\n\nnull\n["c"]',
        '[["a", "b"], ["c"]]',
        json.dumps(ROWS),
        "".join(map(json.dumps, ROWS)),
        "\n".join(json.dumps(row, indent=1) for row in ROWS),
        "\n".join(json.dumps([row], indent=1) for row in ROWS),
        "[]\n" + "\n".join(json.dumps([row]) for row in ROWS),
    ],
)
def test_every_way_to_lay_out_the_values_is_read_whole(baskets, put, content):
    assert baskets(put("a.json", content)) == [["a", "b"], ["c"]]
    assert baskets(put("a.json.gz", gzip.compress(content.encode()))) == [["a", "b"], ["c"]]


def test_each_file_has_its_own_form(baskets, engine, put, tmp_path):
    put("a.json", json.dumps(ROWS, indent=1))
    put("2024/b.json", '{"items": ["d"], "late": 1}\n')
    put("c.json", "[]")
    assert baskets(tmp_path, engine) == [["a", "b"], ["c"], ["d"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"items": ["a"]}\n{"items": ["b"\n', "not valid JSON"),
        ('["a"]\n["b"\n', "not valid JSON"),
        ('[{"items": ["a"]}] and so on', "not valid JSON"),
        ('["a"], "x": ["b"]', "not valid JSON"),
        ('{"items": ["a"]}\n\0{"items": ["b"]}\n', "not valid JSON"),
        ('{"items": ["a"], "items": ["b"]}', "twice"),
        ('{"x": 1}\n{"items": ["a"], "items": ["b"]}', "twice"),
        ('[{"items": ["a"]}, {"items": ["b"]}', "stops inside"),
        ("[" * 9999, "too deep"),
        ('{"items": ["a"]}\n["b"]\n', "only objects"),
        ('"a"\n"b"\n', "only objects"),
        (b'{"items": ["caf\xe9"]}', "only as UTF-8"),
        ('{"items": ["a"]}'.encode("utf-16"), "only as UTF-8"),
        (" \n", "empty"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(baskets, put, content, cause):
    with pytest.raises(InputError, match=rf"a\.jsonl.*{cause}"):
        baskets(put("a.jsonl", content))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("written", "items"),
    [
        ("9007199254740993 9007199254740992", [9007199254740992, 9007199254740993]),
        ("18446744073709551617 18446744073709551616", ["18446744073709551616", "18446744073709551617"]),
        ("9007199254740993 0.5", ["0.5", "9007199254740993"]),
        ("1 0.5 NaN", [0.5, 1.0]),
        ("1 2 NaN", [1, 2]),
        ('101 "C103" 1.50 NaN', ["1.5", "101", "C103"]),
        ('"2024-01-01" "2024-01-01 00:00:00"', ["2024-01-01", "2024-01-01 00:00:00"]),
    ],
)
def test_no_value_is_rounded_or_retyped(baskets, embedded, put, threads, written, items):
    embedded.cores = threads
    values = written.replace("01 00", "01_00").split()
    lines = "".join(f'{{"order": 1, "sku": {value.replace("_", " ")}}}\n' for value in values)
    assert baskets(put("a.jsonl", lines), basket="order", item="sku") == [items]


@given(
    st.lists(st.lists(st.text('é"\\[{],\n', min_size=1).map("a{}z".format), max_size=3), min_size=1),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.booleans(),
    st.integers(1, 9),
)
def test_lines_are_read_once_wherever_the_file_is_cut(baskets, embedded, put, some, end, bare, threads):
    embedded.cores = threads
    text = end.join(json.dumps(each if bare else {"items": each}, ensure_ascii=False) for each in some)
    assert baskets(put("a.jsonl", text)) == sorted((sorted(set(each)) for each in some), key=repr)


_VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | st.text('"\\[]{},N a', max_size=4) | st.just("NaN"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "n"]), inner),
    max_leaves=5,
)


@settings(max_examples=40)
@given(
    st.lists(_VALUES, min_size=1, max_size=9),
    st.sampled_from([None, 0, 1]),
    st.booleans(),
    st.integers(1, 40),
)
def test_rows_are_found_wherever_blocks_and_splits_end(baskets, put, monkeypatch, notes, indent, array, size):
    monkeypatch.setattr(json_blocks, "BLOCK_BYTES", size)
    rows = [
        {"id": at, "note": [{"id": 0}, {"id": note}], "items": [f"}},{{{at}"]}
        for at, note in enumerate(notes)
    ]
    text = "\n".join(json.dumps(value, indent=indent) for value in ([rows] if array else rows))
    assert baskets(put("a.json", text), items="items") == [row["items"] for row in rows]


@pytest.mark.parametrize("name", ["a.json", "a.json.gz"])
def test_an_array_is_read_in_blocks_and_within_the_memory(embedded, put, monkeypatch, name):
    monkeypatch.setattr(json_blocks, "BLOCK_BYTES", 2**14)
    text = json.dumps(ROWS * 9000).encode()
    path = put(name, gzip.compress(text) if name.endswith("gz") else text)
    engine = EmbeddedEngine(memory=2**20, threads=2)
    sizes = open_table(engine, str(path)).read(engine, [0]).map(len).collect()
    assert sum(sizes) == 18000
    assert max(sizes) < 2000


def test_an_array_is_shared_among_the_tasks(embedded, put):
    table = open_table(embedded, str(put("a.json", json.dumps(ROWS * 50))))
    rows = table.read(embedded, [0]).pipe(lambda batches: [sum(map(len, batches))]).collect()
    assert (len(rows), sum(rows)) == (3, 100)


def test_one_value_that_would_not_fit_in_memory_is_not_parsed(baskets, put, monkeypatch):
    monkeypatch.setattr(json_blocks, "BLOCK_BYTES", 2**14)
    path = put("a.json", json.dumps({"orders": [{"id": n, "sku": "a"} for n in range(20_000)]}))
    with pytest.raises(OutgrownError):
        baskets(path, EmbeddedEngine(memory=2**20), basket="orders.id", item="orders.sku")


def test_a_field_that_is_not_used_may_hold_anything(baskets, put):
    rows = [
        {"items": ["a"], "x": {}, "": 1, "n": 1},
        {"items": ["b"], "x": [1], "N": 2},
        {"items": ["c"], "x": "y"},
    ]
    assert baskets(put("a.json", json.dumps(rows)), items="items") == [["a"], ["b"], ["c"]]


def test_a_field_that_is_empty_in_one_file_keeps_the_fields_of_another(baskets, put, tmp_path):
    put("a.json", '{"items": ["a"], "shop": {}}')
    put("b.json", '{"items": ["b"], "shop": {"city": "N"}}')
    assert baskets(tmp_path, where="shop.city = 'N'") == [["b"]]


def test_a_field_in_two_spellings_is_not_half_read(baskets, put):
    with pytest.raises(InputError, match="both the fields sku and SKU"):
        baskets(put("a.jsonl", '{"o": 1, "sku": "a"}\n{"o": 1, "SKU": "b"}'), basket="o", item="sku")
