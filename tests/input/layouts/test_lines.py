import bz2
import gzip

import pytest

from basketry.errors import InputError, LimitError
from basketry.input.readers.text.file_splits import LONGEST_LINE

CLEAN = "whole milk,café\ntea\nwhole milk,tea,café\n"
BASKETS = [["café", "tea", "whole milk"], ["café", "whole milk"], ["tea"]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN + "\x1a",
        CLEAN.replace("\n", "\n\0", 1),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(" ", "\u00a0", 1),
        CLEAN.replace("é", "e\u0301"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        "# exported on Monday\n" + CLEAN,
        '"whole milk", "café"\n"tea"\n"whole milk","tea","café"\n',
        "whole milk,café,\ntea,,\nwhole milk,tea,café\n",
        "Item 1,Item 2,Item 3\nwhole milk,café,\ntea,,\nwhole milk,tea,café\n",
    ],
)
def test_ordinary_ways_of_saving_give_the_clean_answer(read, write, content):
    assert read(write(content)).baskets == BASKETS


def test_numbers_are_parted_by_any_blanks_and_stay_text(read, write):
    assert read(write(" 007 7  8 \n1\t2 3\n", "a.dat")).baskets == [["007", "7", "8"], ["1", "2", "3"]]


def test_a_csv_file_of_one_item_baskets_keeps_its_spaces(read, write):
    assert read(write("whole milk\nrye bread\n")).baskets == [["rye bread"], ["whole milk"]]


def test_items_that_are_named_like_numbered_columns_are_not_a_header(read, write):
    assert read(write("item1,item2\nitem3,item4\n")).baskets == [["item1", "item2"], ["item3", "item4"]]
    assert read(write("A1,A2\nB1,B2\n")).baskets == [["A1", "A2"], ["B1", "B2"]]


def test_blank_lines_and_bare_separators_are_skipped_and_counted(read, write):
    result = read(write('a,b\n\n,,\n  \n"",""\nNA\n'))
    assert (result.baskets, result.skipped) == ([["NA"], ["a", "b"]], 4)


def test_spmf_items_become_their_names(read, write):
    path = write("@CONVERTED_FROM_TEXT\n@ITEM=1=rye, sliced\n@ITEM=2=a=b\n1 2\n2 3\n", "a.txt")
    assert read(path).baskets == [["3", "a=b"], ["a=b", "rye, sliced"]]


def test_a_cart_is_traced_by_its_line(read, write):
    assert read(write("a,b,\nc,,\n"), keys=True).by("key_0") == [("a,b", ["a", "b"]), ("c", ["c"])]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_stated(read, advised, write, encoding):
    path = write(CLEAN.encode(encoding))
    with pytest.raises(InputError, match=r"input.csv is not utf-8 text.*--encoding"):
        read(path)
    assert read(path, encoding=encoding).baskets == advised(path) == BASKETS


@pytest.mark.parametrize(("suffix", "compress"), [("gz", gzip.compress), ("bz2", bz2.compress)])
def test_a_compressed_file_is_read_unless_it_is_cut_short(read, write, suffix, compress):
    data = compress(CLEAN.encode())
    assert read(write(data, f"a.csv.{suffix}")).baskets == BASKETS
    with pytest.raises(InputError, match="cut short"):
        read(write(data[:-12], f"b.csv.{suffix}"))


def test_folders_globs_brackets_and_underscores_find_the_data_and_only_that(read, write):
    folder = write("a,b\n", "in [1]/_one.csv").parent
    write("c,d\n", "in [1]/more/two.csv")
    for name in ("_SUCCESS", ".one.csv.crc", "_temporary/three.csv"):
        write("junk", f"in [1]/{name}")
    assert read(folder).baskets == [["a", "b"], ["c", "d"]]
    assert read([folder / "_one.csv", folder.parent / "*" / "_*.csv"]).baskets == [["a", "b"]]


def test_lines_with_a_key_column_take_the_other_columns_as_items(read, write):
    path = write("id,Item 1,Item 2\n1,a,b\n2,c\n")
    assert read(path, layout="lines", basket="id").baskets == [["a", "b"], ["c"]]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_a_line_past_the_limit_is_refused(read, write, name):
    content = b"ab " * (LONGEST_LINE // 2)
    with pytest.raises(LimitError, match="line of over 32 MiB"):
        read(write(gzip.compress(content, 1) if name.endswith("gz") else content, name))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("1 2 -1 3 -1 -2\n2 -1 -2\n", "sequences"),
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=a\n1 -1 2 -1 -2\n", "sequences"),
        ("1(0.5) 2(0.4)\n2(0.5)\n", "probabilities"),
        ("1 2|1001\n2 3|1002\n", "times"),
        ("1 2 #SUP: 3\n", "found"),
        ("+1 3:1 5:0.5\n-1 2:1\n", "LIBSVM"),
    ],
)
def test_lines_of_other_miners_that_are_no_baskets_are_refused_by_name(read, write, content, kind):
    with pytest.raises(InputError, match=kind):
        read(write(content, "a.txt"))


def test_zeros_that_pad_rows_to_one_length_are_no_item(read, write):
    baskets = [["jam", "oil", "rye", "tea"], ["tea"], ["jam", "rye"], ["oil", "tea"], ["jam"]] * 20
    path = write("".join(",".join([*basket, *"000"][:4]) + "\n" for basket in baskets))
    assert read(path, layout="lines").baskets == sorted(baskets)


def test_a_separator_that_changes_far_down_is_refused(read, write, engine):
    path = write("jam,tea\nrye,tea,oil\n" * 1000 + "jam;tea\nrye;oil\ntea;oil;jam\n" + "jam,tea\n" * 9)
    with pytest.raises(InputError, match="another separator"):
        read(path, engine=engine)
    assert ["jam;tea"] in read(path, separator=",").baskets


@pytest.mark.parametrize("separator", [",", " "])
def test_comments_further_down_are_passed_over_where_the_file_starts_with_one(read, write, separator):
    month = f"1{separator}2\n2{separator}3\n" * 30
    assert (
        read(write(f"# March\n{month}# April, revised\n{month}")).baskets
        == [["1", "2"]] * 60 + [["2", "3"]] * 60
    )
