import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError, OutgrownError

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
        ('101 "C103" 1.50', ["1.50", "101", "C103"]),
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


def test_an_array_that_would_not_fit_in_memory_is_not_parsed(baskets, put):
    with pytest.raises(OutgrownError):
        baskets(put("a.json", json.dumps(ROWS * 9000)), EmbeddedEngine(memory=2**20))
