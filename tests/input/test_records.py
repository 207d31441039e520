import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from basketry.errors import InputError
from basketry.input.text.splits import TextSplit, decoded
from basketry.input.text.file_splits import deal, open_piece
from basketry.input.text.records import split_rows

tables = st.lists(st.lists(st.text('aé,;"\n', max_size=4), min_size=1, max_size=4), min_size=1, max_size=6)


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def rows_of(part):
    return [row for _, rows in part.rows(",", 0) for row in rows.to_pylist()]


@given(tables, st.sampled_from(",;\t|§"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_whatever_a_csv_writer_writes_is_read_back(rows, separator, quoting):
    assert split_rows(written(rows, delimiter=separator, quoting=quoting), separator).to_pylist() == rows


@given(tables, st.integers(1, 5), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_rows_do_not_depend_on_where_blocks_end(rows, size, encoding):
    data = written(rows, lineterminator="\r\n").encode(encoding)
    blocks = [data[at : at + size] for at in range(0, len(data), size)]
    assert rows_of(TextSplit.from_start("f", decoded("f", blocks, encoding))) == rows


def test_a_quote_inside_a_cell_is_part_of_it():
    assert split_rows('12" pizza,"a,b"\n7" tin\n', ",").to_pylist() == [['12" pizza', "a,b"], ['7" tin']]


def test_quotes_escaped_as_spark_writes_them_are_read():
    assert split_rows('1,"12\\" pizza"\n', ",").to_pylist() == [["1", '12" pizza']]


@pytest.mark.parametrize("rest", ["c\nd\n", 'c\n"d,e"\n'])
def test_an_unclosed_quote_is_refused_with_its_line(rest):
    with pytest.raises(InputError, match=r"f, line 2: a quote opens .*milk"):
        rows_of(TextSplit.from_start("f", iter(['a\nb,"milk\n' + rest])))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("tasks", [2, 7, 31])
def test_a_file_cut_into_pieces_gives_each_row_once_even_with_quoted_newlines(write, line_end, tasks):
    rows = [[str(n), f"one\ntwo,{n}\n" if n % 3 else 'say "hi"', "x"] for n in range(3000)]
    path = write(written(rows).replace("\n", line_end))
    runs = deal([path], tasks, splittable=True)
    assert len(runs) == tasks
    assert [row for run in runs for piece in run for row in rows_of(open_piece(piece, "utf-8"))] == rows
