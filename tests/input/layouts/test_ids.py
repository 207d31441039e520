"""Keys and items of a long table, as databases, R and pandas write them."""

import pytest

from basketry.errors import InputError

LONG = {"basket": "order", "item": "sku"}
HEADER = "order,sku\n"
BASKETS = [["jam", "tea"]] * 6


def rows(key="{}".format, items=("jam", "tea")):
    return "".join(f"{key(n)},{item}\n" for n in range(6) for item in items)


@pytest.mark.parametrize("key", ["{}".format, "C{}".format, "{}f-9a".format])
@pytest.mark.parametrize("word", ["NULL", "\\N", "NA", "nan", "-"])
def test_rows_with_a_word_for_no_key_make_no_basket(read, write, key, word):
    found = read(write(f"{HEADER}{word},oil\n{rows(key)}{word},rye\n{key(0)},tea\n"), **LONG)
    assert (found.baskets, found.skipped) == (BASKETS, 2)


def test_among_names_only_a_database_s_null_is_no_key(read, write, engine):
    path = write(HEADER + "NA,tea\nDE,jam\nNULL,rye\nFR,oil\n")
    assert read(path, engine=engine, **LONG).baskets == [["jam"], ["oil"], ["tea"]]


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "-----,---\n" + rows(),
        "| order | sku |\n|---|:-:|\n" + "".join(f"| {n} | jam |\n| {n} | tea |\n" for n in range(6)),
    ],
)
def test_a_line_under_the_header_is_no_basket(read, write, content):
    assert read(write(content), **LONG).baskets == BASKETS


@pytest.mark.parametrize("odd", ["int,string\n", "Order number,Product\n", "guest,oil\nguest,rye\n"])
def test_a_word_among_serial_numbers_is_refused(read, advised, write, engine, odd):
    path = write(HEADER + odd + rows())
    assert advised(path, engine=engine, **LONG) == BASKETS
    assert len(read(path, where="`order` IS NOT NULL", **LONG).baskets) == len(BASKETS) + 1


def test_a_filter_of_one_s_own_is_not_replaced_by_the_advice(read, write):
    with pytest.raises(InputError, match="RLIKE") as refusal:
        read(write(HEADER + "guest,oil\n" + rows()), where="sku <> 'rye'", **LONG)
    assert not refusal.value.tries


def test_keys_that_mix_letters_and_digits_may_have_no_digit(read, write):
    keys = ["3fa9", "c07e", "9b2d", "beef", "e41a", "7c7c"]
    assert read(write(HEADER + rows(keys.__getitem__)), **LONG).baskets == BASKETS


def test_ditto_marks_are_filled_down(advised, write):
    assert advised(write(HEADER + "".join(f'{n},jam\n"""",tea\n' for n in range(6))), **LONG) == BASKETS


@pytest.mark.parametrize(("first", "second"), [("", ".0"), (".0", "")])
def test_whole_numbers_are_the_same_with_or_without_a_point(read, write, engine, first, second):
    paths = [
        write(HEADER + rows(f"{{}}{first}".format, [f"7{first}"]), "1.csv"),
        write(HEADER + rows(f"{{}}{second}".format, [f"7{second}", f"8{second}"]), "2.csv"),
    ]
    assert read(paths, engine=engine, **LONG).baskets == [["7", "8"]] * 6


def test_items_with_other_decimals_stay_as_they_are(read, write):
    items = ["1", "1.5", "2.0", "3"]
    assert read(write(HEADER + rows(items=items)), **LONG).baskets == [items] * 6
