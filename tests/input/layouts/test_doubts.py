"""Files that look like one basket on each line, and may be something else."""

import pytest

from basketry.errors import InputError

FOUR = [["jam", "milk", "tea"], ["milk", "tea"], ["tea"], ["jam", "milk"]]
MANY = FOUR * 8
RAGGED = [",".join(basket) for basket in MANY]
PADDED = [",".join(basket + [""] * (3 - len(basket))) for basket in MANY]
NUMBERED = [f"{n},{row}" for n, row in enumerate(RAGGED, 1)]
LONG = [(n, item) for n, basket in enumerate(MANY, 100) for item in basket]
CODES = {"jam": "7", "milk": "8", "tea": "9"}


def text(*lines):
    return "\n".join(lines) + "\n"


def coded(content):
    for name, code in CODES.items():
        content = content.replace(name, code)
    return content


FORMS = {
    "pandas": text("0,1,2", *PADDED),
    "pandas with its index": text(",0,1,2", *(f"{n},{row}" for n, row in enumerate(PADDED))),
    "R": text('"V1","V2","V3"', *PADDED),
    "R with its row numbers": text('"","itemList"', *NUMBERED),
    "one word": text("itemList,,", *PADDED),
    "one word over ragged lines": text("items", *RAGGED),
    "a named column of row numbers": text("Nr,Waren", *NUMBERED),
    "a title": text("Sales export March", *RAGGED),
    "a title with a comma": text("Sales, March", *RAGGED),
    "titles and a blank line": text("Shop report,,", "Exported:,Monday,", ",,", *PADDED),
    "a title over row numbers": text("Sales export March", *NUMBERED),
    "numbering": text(*(f"{n}. {row}" for n, row in enumerate(RAGGED, 1))),
    "names before a colon": text(*(f"T{n}: {row}" for n, row in enumerate(RAGGED))),
    "R's numbered sets": text(*(f"[{n}] {{{row}}}" for n, row in enumerate(RAGGED, 1))),
    "bullets and stops": text(*(f"- {row}." for row in RAGGED)),
    "tuples": text(*(repr(tuple(basket)) for basket in MANY)),
    "an empty column from Excel": text(*(f"{row};" for row in RAGGED)),
    "a total on each line": text(*(f"{row},{n}.50" for n, row in enumerate(RAGGED))),
    "a footer": text(*RAGGED, "Total: 32"),
    "footers after a blank line": text(*RAGGED, "", "Rows,32", "Exported by the till"),
    "a date at the end": text(*RAGGED, "2024-03-01"),
    "a date on each line": text(*(f"2024-01-0{1 + n // 4},{row}" for n, row in enumerate(RAGGED))),
    "plus signs": text(*map(" + ".join, MANY)),
    "row numbers": text(*NUMBERED),
    "ids": text(*(f"T{n * n}x,{row}" for n, row in enumerate(RAGGED))),
    "long": text(*(f"{n},{item}" for n, item in LONG)),
    "long with the item first": text(*(f"{item};{n}" for n, item in LONG)),
    "long in any order": text(*(f"{n}\t{item}" for n, item in sorted(LONG, key=lambda row: row[1]))),
    "long with a date": text(*(f"{n},2024-01-01,{item}" for n, item in LONG)),
    "a key and a cell": text(*(f'{n},"{row}"' for n, row in enumerate(RAGGED))),
    "quoted": text(*(f'"{row}"' for row in RAGGED)),
    "Python's lists": text(*map(str, MANY)),
    "arules' sets": text(*(f"{{{row}}}" for row in RAGGED)),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_first_advice_gives_the_baskets(advised, write, form):
    assert advised(write(FORMS[form])) == sorted(MANY)


@pytest.mark.parametrize("form", ["pandas", "R", "one word", "a title", "a footer", "row numbers", "long"])
def test_so_it_does_when_the_items_are_numbers(advised, write, form):
    assert advised(write(coded(FORMS[form]))) == sorted([CODES[item] for item in basket] for basket in MANY)


@pytest.mark.parametrize("header", ["", '"V1","V2","V3"\n'])
def test_padding_with_na_is_no_item(read, advised, write, header):
    path = write(header + text(*(",".join(basket + ["NA"] * (3 - len(basket))) for basket in MANY)))
    assert (advised(path) if header else read(path).baskets) == sorted(MANY)


def test_floats_that_pandas_made_of_padded_numbers_are_those_numbers(advised, write):
    assert advised(write(text("0,1", "7,8.0", "8,", "7,"))) == [["7"], ["7", "8"], ["8"]]


@pytest.mark.parametrize("margin", ["Sales, March\n{}", "{}Total, 3\n"])
def test_a_mark_in_a_title_or_footer_is_not_the_separator(advised, write, margin):
    assert advised(write(margin.format("1 2\n1 2 3\n3\n2 3\n"), "a.dat")) == [
        ["1", "2"],
        ["1", "2", "3"],
        ["2", "3"],
        ["3"],
    ]


def test_words_between_spaces_in_a_csv_file_are_refused(advised, write):
    assert advised(write(text(*map(" ".join, MANY)))) == sorted(MANY)


def test_a_title_over_a_later_file_is_refused(read, write):
    with pytest.raises(InputError, match=r"2\.csv starts with 'Sales export March'"):
        read([write(text(*RAGGED), "1.csv"), write(FORMS["a title"], "2.csv")])


def test_a_stated_header_is_passed_over_in_every_file_and_where_files_were_joined(read, write):
    paths = [write(FORMS["pandas"] * 2, "1.csv"), write(FORMS["pandas"], "2.csv")]
    assert read(paths, header=True).baskets == sorted(MANY * 3)


@pytest.mark.parametrize("lines", [["saffron,tea", *RAGGED], [*RAGGED, "saffron"], ["saffron", *RAGGED[:4]]])
def test_a_rare_item_at_either_end_is_no_reason_to_refuse(read, write, lines):
    assert read(write(text(*lines))).baskets == sorted(sorted(line.split(",")) for line in lines)


@pytest.mark.parametrize("form", ["a title", "a footer", "row numbers", "long", "quoted"])
def test_the_last_advice_takes_every_line_as_it_stands(read, write, form):
    with pytest.raises(InputError) as refusal:
        read(path := write(FORMS[form]))
    assert len(read(path, **refusal.value.tries[-1]).baskets) == FORMS[form].count("\n")


def test_a_row_of_names_is_a_basket_once_the_layout_is_given(read, write):
    assert read(write("order,item\n1,tea\n2,jam\n"), layout="lines").baskets[-1] == ["item", "order"]


def test_two_plausible_separators_are_refused(advised, write):
    assert advised(write("milk|1L,rye|500g\n" * 3)) == [["milk|1L", "rye|500g"]] * 3


def test_commas_within_names_and_numbers_leave_no_doubt(read, write):
    path = write("Brot, grob;Milch 1,5%\nMilch 1,5%;Tee\nTee;Brot, grob\n")
    assert read(path).baskets == [["Brot, grob", "Milch 1,5%"], ["Brot, grob", "Tee"], ["Milch 1,5%", "Tee"]]


def test_a_blank_line_shows_a_title_over_few_baskets(advised, write):
    assert advised(write("Shop report\n\nOlive oil,tea\ntea\njam\n")) == [
        ["Olive oil", "tea"],
        ["jam"],
        ["tea"],
    ]


def test_lines_with_affixes_or_quotes_can_be_taken_as_they_stand(read, write):
    as_lines = {"layout": "lines", "header": False}
    assert ["jam", "milk."] in read(write(text(*(f"{row}." for row in RAGGED))), **as_lines).baskets
    assert ["jam,milk"] in read(write(text(*(f'"{row}"' for row in RAGGED))), **as_lines).baskets
