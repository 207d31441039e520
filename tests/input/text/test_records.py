import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basketry.errors import InputError
from basketry.input.files import InputFile
from basketry.input.readers.text.file_splits import file_splits, line_blocks
from basketry.input.readers.text.records import whole_rows
from basketry.input.readers.text.splits import Preview, TextSplit
from basketry.locations.locate import locate

tables = st.lists(st.lists(st.text('aé,;"\n', max_size=4), min_size=1, max_size=4), min_size=1, max_size=6)


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def split_rows(text, separator):
    records, rest = whole_rows(text.encode(), separator)
    assert not rest
    return records.rows()


def rows_of(chunks, encoding="utf-8"):
    split = TextSplit(Preview("f"), {}, line_blocks("f", chunks, encoding))
    return [row for piece in split.pieces(",", 0, lambda _: 0) for row in piece.rows().to_pylist()]


@given(tables, st.sampled_from(",;\t|§"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_whatever_a_csv_writer_writes_is_read_back(rows, separator, quoting):
    assert split_rows(written(rows, delimiter=separator, quoting=quoting), separator).to_pylist() == rows


@given(tables, st.integers(1, 5), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_rows_do_not_depend_on_where_blocks_end(rows, size, encoding):
    data = written(rows, lineterminator="\r\n").encode(encoding)
    blocks = [data[at : at + size] for at in range(0, len(data), size)]
    assert rows_of(blocks, encoding) == rows


@given(st.lists(st.lists(st.text('a é,"\\\n', max_size=4), min_size=2, max_size=2), min_size=1, max_size=5))
def test_arrows_reader_and_the_splitter_agree_on_any_text(rows):
    records, _ = whole_rows("".join(",".join(row) + "\n" for row in rows).encode(), ",")
    if records.data and (columns := records.columns(2, [0, 1])):
        by_arrow = [list(row) for row in zip(*(column.to_pylist() for column in columns), strict=True)]
        assert by_arrow == [["", ""] if row == [""] else row for row in records.rows().to_pylist()]


@given(tables)
def test_a_text_cut_anywhere_keeps_its_open_row_for_later(rows):
    lines, found, held = written(rows).encode().splitlines(keepends=True), [], b""
    for line in lines:
        records, held = whole_rows(held + line, ",")
        found += records.rows().to_pylist()
    assert (found, held) == (rows, b"")


def test_a_quote_inside_a_cell_is_part_of_it():
    assert split_rows('12" pizza,"a,b"\n7" tin\n', ",").to_pylist() == [['12" pizza', "a,b"], ['7" tin']]


def test_quotes_escaped_as_spark_writes_them_are_read():
    assert split_rows('1,"12\\" pizza"\n', ",").to_pylist() == [["1", '12" pizza']]


@pytest.mark.parametrize("rest", ["c\nd\n", 'c\n"d,e"\n'])
def test_an_unclosed_quote_is_refused_with_its_line(rest):
    with pytest.raises(InputError, match=r"f, line 2: a quote opens .*milk"):
        rows_of([('a\nb,"milk\n' + rest).encode()])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("tasks", [2, 7, 31])
def test_a_file_cut_into_pieces_gives_each_row_once_even_with_quoted_newlines(write, line_end, tasks):
    rows = [[str(n), f"one\ntwo,{n}\n" if n % 3 else 'say "hi"', "x"] for n in range(3000)]
    path = write(written(rows).replace("\n", line_end))
    splits = file_splits([InputFile(locate(path), locate(path).entry())], tasks, splittable=True)
    assert len(splits) == tasks
    assert [row for piece in splits for row in rows_of(piece.chunks())] == rows
