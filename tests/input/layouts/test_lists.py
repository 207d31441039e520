import pyarrow as pa
import pytest

from basketry.errors import InputError
from basketry.input.readers.memory import memory_table


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ('id,items\n1,"a b,c"\n2,\n3,c\n', {}),
        ("id;items\n1;a b, c\n2;\n3;c\n", {}),
        ("id,items\n1,a b|c\n2,\n3,c\n", {}),
        ("id,items\n1,a b+c\n2,\n3,c\n", {"separator": "+"}),
        ("items\na b,c\n\nc\n", {}),
        ("id,items\n1,\"['a b', 'c']\"\n2,\n3,['c']\n", {}),
        ('id\titems\n1\t["a b","\\u0063"]\n2\t\n3\t["c"]\n', {}),
    ],
)
def test_a_cell_is_split_at_its_own_separator(read, write, content, flags):
    result = read(write(content), items="Items", **flags)
    assert (result.baskets, result.skipped) == ([["a b", "c"], ["c"]], 1)


def test_a_list_without_a_key_is_traced_by_the_other_columns(read, write):
    assert read(write("id,items\n9,a|b\n"), items="items", keys=True).by("key_0") == [("9", ["a", "b"])]


@pytest.mark.parametrize("other", ["tea", '"Best" beans', '"open', 'shut"'])
def test_quotes_in_a_cell_mean_the_same_whatever_the_other_cells_hold(read, other):
    table = memory_table(pa.table({"items": ['"salt, fine",tea', f"{other},tea", 'end",tea']}))
    assert read(table, items="items").baskets == sorted(
        [["salt, fine", "tea"], sorted({other, "tea"}), ['end"', "tea"]]
    )


@pytest.mark.parametrize("times", ["\u00d7 ", " \u00d7 ", "x ", " x "])
def test_a_quantity_before_every_name_is_no_part_of_it(read, write, times):
    cells = ["2*Mug, 1*Tea", "1*Scarf, red, 10*Mug", "0*Mug, 1*2x4 plank"]
    path = write(
        "id,items\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells)).replace("*", times)
    )
    assert read(path, items="items").baskets == [["2x4 plank"], ["Mug", "Scarf, red"], ["Mug", "Tea"]]


@pytest.mark.parametrize("two", ["2x Mug", "Mug x2", "Mug \u00d7 2", "Mug (x2)"])
def test_a_number_beside_only_some_names_is_refused(read, advised, write, two):
    path = write(f"id,items\n1,{two}|Tea\n2,Mug|Jam\n")
    assert advised(path, items="items") == [["Jam", "Mug"], ["Mug", "Tea"]]
    assert read(path, items="items", quantities=False).baskets == sorted([["Jam", "Mug"], [two, "Tea"]])


@pytest.mark.parametrize("two", ["2x Mug", "Mug \u00d7 2"])
@pytest.mark.parametrize(("header", "options"), [("", {}), ("items\n", {"items": "items"})])
def test_a_quantity_that_shows_only_far_down_is_refused(advised, write, engine, two, header, options):
    path = write(header + "Mug|Tea\nJam|Tea\n" * 1000 + f"{two}|Jam\n" + "Mug|Tea\n" * 9)
    baskets = advised(path, engine=engine, **options)
    assert {tuple(basket) for basket in baskets} == {("Mug", "Tea"), ("Jam", "Tea"), ("Jam", "Mug")}


def test_a_pack_far_down_keeps_its_name(read, write):
    assert ["6 x Eggs", "Jam"] in read(write("Mug|Tea\n" * 2000 + "6 x Eggs|Jam\nMug|Jam\n")).baskets


@pytest.mark.parametrize("form", ["{} ({})", "{}:{}", "{1} {0}"])
def test_a_bare_number_beside_every_name_is_refused(advised, write, form):
    path = write(f"id,items\n1,{form.format('Mug', 2)}|{form.format('Tea', 1)}\n2,{form.format('Mug', 1)}\n")
    assert advised(path, items="items") == [["Mug"], ["Mug", "Tea"]]


@pytest.mark.parametrize("mark", [" + ", "/", " "])
def test_cells_that_seem_to_have_an_unusual_separator_are_refused(advised, write, mark):
    path = write("id,items\n1,jam*rye*tea\n2,rye*tea\n3,tea\n".replace("*", mark))
    assert advised(path, items="items") == [["jam", "rye", "tea"], ["rye", "tea"], ["tea"]]


def test_a_pack_size_is_part_of_its_name(read, write):
    assert read(write("items\n6 x eggs,tea\njam,rye\n"), items="items").baskets == [
        ["6 x eggs", "tea"],
        ["jam", "rye"],
    ]


def test_a_cell_with_two_plausible_separators_is_refused(advised, write):
    path = write("id;items\n1;milk|1L,rye|500g\n2;rye|500g,milk|1L\n3;milk|1L\n")
    assert advised(path, items="items") == [["milk|1L"], *[["milk|1L", "rye|500g"]] * 2]


def test_cells_in_memory_are_read_as_those_of_a_file(read):
    def baskets(*cells, **options):
        return read(memory_table(pa.table({"items": cells})), items="items", **options).baskets

    assert baskets("['milk', 'bread']") == [["bread", "milk"]]
    assert baskets("oat bar\tcafe\u0301", separator="tab") == [["café", "oat bar"]]


def test_a_blank_item_is_dropped_from_an_array_as_from_a_long_table(read):
    listed = memory_table(pa.table({"items": [["a", " ", ""]]}))
    long = memory_table(pa.table({"id": [1, 1, 1], "item": ["a", " ", ""]}))
    assert read(listed).baskets == read(long, basket="id", item="item").baskets == [["a"]]


def test_a_key_cannot_be_named_for_plain_lists(read):
    with pytest.raises(InputError, match="no column 'id'"):
        read(memory_table([["a"], ["b"]]), basket="id")


@pytest.mark.parametrize(
    ("cells", "baskets"),
    [
        (["jam, tea.", "tea.", "rye, jam."], [["jam", "rye"], ["jam", "tea"], ["tea"]]),
        (
            ["jam 8 oz., tea 2 oz.", "tea 2 oz.", "rye 1 lb."],
            [["jam 8 oz.", "tea 2 oz."], ["rye 1 lb."], ["tea 2 oz."]],
        ),
        (["jam;tea;", "tea;", "rye;jam;"], [["jam", "rye"], ["jam", "tea"], ["tea"]]),
    ],
)
def test_a_stop_ends_the_list_unless_it_ends_other_items_too(read, cells, baskets):
    assert read(memory_table(pa.table({"items": cells})), items="items").baskets == baskets


@pytest.mark.parametrize(
    "cells",
    [
        ["""['tea', "Bob's, jam"]""", "['tea']", "[]"],
        ["""["tea","Bob\\u0027s, jam"]""", '["tea"]', "[]"],
        ["""[np.str_('tea'), np.str_("Bob's, jam")]""", "[np.str_('tea')]", "[]"],
        ["""frozenset({'tea', "Bob's, jam"})""", "frozenset({'tea'})", "frozenset()"],
        ["""array(['tea', "Bob's, jam"], dtype=object)""", "array(['tea'], dtype=object)", "array([])"],
        ["""c("tea", "Bob's, jam")""", "tea", "character(0)"],
        ["""{"tea": 2, "Bob's, jam": 1.5}""", '{"tea": true, "rye": 0}', "{}"],
    ],
)
def test_a_list_is_read_however_a_program_printed_it(read, cells):
    found = read(memory_table(pa.table({"items": [*cells, None, cells[1]]})), items="items")
    assert found.baskets == [[], ["Bob's, jam", "tea"], ["tea"], ["tea"]]


@pytest.mark.parametrize("cell", ['[{"sku": "tea", "n": 1}]', '{"sku": "tea"}', "[['tea', 1]]"])
def test_objects_in_a_cell_are_refused(read, cell):
    with pytest.raises(InputError, match="objects or lists of lists"):
        read(memory_table(pa.table({"items": [cell]})), items="items")


@pytest.mark.parametrize(("header", "options"), [("", {}), ("items\n", {"items": "items"})])
def test_a_separator_that_the_first_rows_do_not_show_is_asked_for(advised, write, header, options):
    path = write(header + "tea\njam\n" * 600 + "tea|rye\njam|oil\njam|tea|rye\n" * 9)
    assert {tuple(basket) for basket in advised(path, **options) if len(basket) > 1} == {
        ("rye", "tea"),
        ("jam", "oil"),
        ("jam", "rye", "tea"),
    }
