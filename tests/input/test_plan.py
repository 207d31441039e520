"""The read plan: its repairs, its stored form, and that the order of the rows cannot change it."""

import itertools
import json
import re
import sqlite3
import tempfile
from dataclasses import fields
from pathlib import Path
from unittest.mock import patch

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basketry import local
from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError
from basketry.input.plan import ReadPlan
from basketry.input.readers.text import delimited, splits, text
from basketry.input.replay import replaying

TIMES = "\N{MULTIPLICATION SIGN}"
LONG = {"basket": "order", "item": "sku"}
# Each pool has rows that call for a repair or a separator, that speak against it, and that do neither.
POOLS = {
    "quantities": (
        "",
        {},
        [f"1{TIMES} Mug,2{TIMES} Tea", f"1{TIMES} Tea", f"3{TIMES} Mug", "Jam,Rye", "Print 8 x 10"],
    ),
    "padding": ("", {}, ["tea,NA,NA", "tea,jam,NA", "tea,jam,rye", "NA,jam,rye", "jam,rye,tea"]),
    "points": ("", {}, ["7,8", "7.0,8", "8.0,7.0", "7.5,8", "8,9"]),
    "separators": ("", {}, ["tea", "jam", "Matrix, The", "tea\tjam", "tea,jam", "jam\tMatrix, The"]),
    "comments": ("", {}, ["# March", "tea,jam", "jam,rye", "tea"]),
    "affixes": (
        "id,items\n",
        {"items": "items"},
        ["1,tea|jam.", "2,jam.", "3,jam.|tea.", "4,tea|jam", "5,jam|7.50"],
    ),
    "lists": (
        "id,items\n",
        {"items": "items"},
        ["1,[tea|jam]", "2,tea", "3,tea|jam", f"4,1{TIMES} tea|1{TIMES} jam"],
    ),
    "items": ("order,sku\n", LONG, ["1,250", "1,250.0", "2,250.0", "2,401", "3,250.1"]),
    "keys": ("order,sku\n", LONG, ["1,tea", "1.0,jam", "2,tea", "NA,rye", "NULL,oil", "guest,jam", "DE,tea"]),
}


@pytest.mark.parametrize("pool", POOLS)
@settings(max_examples=25)
@given(st.data())
def test_shuffling_rows_or_recutting_files_never_changes_the_baskets_of_a_run_that_succeeds(read, pool, data):
    header, options, kinds = POOLS[pool]
    counts = data.draw(st.dictionaries(st.sampled_from(kinds), st.integers(1, 5), min_size=1))
    rows, found = [row for row, count in counts.items() for _ in range(count)], []
    # A sample of four lines stands for the first thousand of a large file.
    with (
        patch.object(splits, "HEAD_LINES", 4),
        patch.object(text, "HEAD_LINES", 4),
        patch.object(delimited, "SAMPLE_ROWS", 4),
    ):
        for order in (rows, rows[::-1], data.draw(st.permutations(rows))):
            cuts = sorted(data.draw(st.sets(st.integers(1, len(rows)), max_size=2)) | {0, len(rows)})
            with tempfile.TemporaryDirectory() as folder:
                for start, end in itertools.pairwise(cuts):
                    content = header + "".join(row + "\n" for row in order[start:end])
                    Path(folder, f"{start:02}.csv").write_text(content, encoding="utf-8")
                try:
                    found.append(read(folder, **options).baskets)
                except InputError:
                    continue
    assert all(baskets == found[0] for baskets in found)


@pytest.mark.parametrize(
    ("content", "options", "said", "flag", "kept"),
    [
        (
            f"1{TIMES} Mug,2{TIMES} Tea\n1{TIMES} Tea\n",
            {},
            "quantities: 3 of the first 3 items",
            "quantities",
            f"2{TIMES} Tea",
        ),
        ("a,b,c\nb,NA,NA\nc,a,NA\n", {}, "padding: 3 of the first 9 items, such as 'NA'", "padding", "NA"),
        ("order,sku\n1,7\n2,7.0\n", LONG, "'7.0', which is read as '7'", "whole_numbers", "7.0"),
        (
            "items\na|b.\nb.\nc|a.\n",
            {"items": "items"},
            "full stops: 3 of the first 3 lists",
            "affixes",
            "b.",
        ),
        ("items\na|b|2.50\nb|1.00\nc|3.10\n", {"items": "items"}, "totals", "affixes", "2.50"),
        ("# 2 pencil,a\na,b\nb,a\n", {}, "comments: 1 of the first 3 lines", "comments", "# 2 pencil"),
    ],
)
def test_a_repair_is_told_with_a_count_and_an_example_and_has_a_flag(
    write, content, options, said, flag, kept
):
    def mined(**more):
        result = local.mine(write(content), min_count=1, max_length=1, **options, **more)
        notes = [note for note in result.manifest["notes"] if note.startswith("Removed")]
        return notes, {row["items"][0] for row in result.itemsets.to_pylist()}

    (note,), items = mined()
    assert said in note
    assert f"--no-{flag.replace('_', '-')} " in note
    assert kept not in items
    notes, items = mined(**{flag: False})
    assert not notes
    assert kept in items


@pytest.mark.parametrize(
    ("separator", "baskets"),
    [
        ("\t", [["205/55 R16", "5W-30 1L"], ["205/55 R16", "H7 55W"], ["5W-30 1L"]]),
        ("\t", [["22423", "85123A"]] * 30 + [["22423", "BANK CHARGES"]]),
        (",", [["Bolt M6 x 20", "Bolt M6 x 30"], ["Bolt M6 x 20", "Washer"]]),
        (" ", [[str(n % 11), str(n % 13 + 20), str(n % 17 + 40)] for n in range(60)]),
    ],
)
def test_names_that_only_look_like_something_else_stay_whole(read, write, separator, baskets):
    path = write("".join(separator.join(basket) + "\n" for basket in baskets), "a.txt")
    assert read(path).baskets == sorted(map(sorted, baskets))


def test_sizes_and_years_on_every_row_stay(read, advised, write):
    assert advised(write("Print 8 x 10,Frame 8 x 10\nPrint 8 x 12\n"))[1] == ["Print 8 x 12"]
    path = write("tags\nWar|Drama|1999\nDrama|1995\nWar|1995\n")
    assert ["1995", "Drama"] in read(path, items="tags").baskets
    assert ["Drama"] in read(path, items="tags", affixes=True).baskets


def test_a_row_far_down_that_speaks_against_a_repair_is_refused(advised, write, engine):
    path = write("order,sku\n" + "".join(f"{n},250\n{n},250.0\n" for n in range(600)) + "600,250.1\n")
    assert advised(path, engine=engine, **LONG) == [["250", "250.0"]] * 600 + [["250.1"]]


def test_codes_keep_their_digits_and_lose_their_quantities(read, advised, write):
    assert read(write("items\n1x 12|2x 34\n1x 34\n"), items="items").baskets == [["12", "34"], ["34"]]
    assert advised(write("1 x 4,2 x 4\n1 x 6\n")) == [["1 x 4", "2 x 4"], ["1 x 6"]]


def test_a_table_is_not_taken_for_lines_because_the_baskets_were(write):
    mined = local.mine(write("tea,jam\njam\n" * 9), min_count=2, min_confidence=1)
    with pytest.raises(InputError, match="is a table"):
        local.recommend(mined, write("order,sku\n1,tea\n2,tea\n", "carts.csv"))


def test_gaps_far_down_in_a_table_that_writes_its_zeros_leave_bare_keys_in_doubt(read, write):
    path = write("id,a,b\n" + "".join(f"r{n},1,0\n" for n in range(1100)) + "s1,1,\ns2,,\ns3,1,1\n")
    with pytest.raises(InputError, match="a basket or a note"):
        read(path, layout="one-hot", basket="id")


def test_a_refunded_item_is_not_bought(read, write):
    path = write(f'items\n"1{TIMES} Tea, 2{TIMES} Cake"\n"1{TIMES} Tea, -1{TIMES} Jam"\n')
    assert read(path, items="items").baskets == [["Cake", "Tea"], ["Tea"]]


@pytest.mark.parametrize(
    ("word", "encoding"), [("Käse", "cp1252"), ("牛奶", "gb18030"), ("우유", "cp949"), ("Чай", "cp1251")]
)
def test_undecodable_text_is_shown_in_several_encodings_and_inspect_stops_there(read, write, word, encoding):
    path = write(f"tea,jam\n{word},tea\n".encode(encoding))
    with pytest.raises(InputError, match=rf"{encoding} .*'{word}'") as refusal:
        local.inspect(path)
    assert refusal.value.tries[0] == {"encoding": "cp1252"}
    assert {"encoding": encoding} in refusal.value.tries
    assert sorted([word, "tea"]) in read(path, encoding=encoding).baskets


@pytest.mark.parametrize(("kind", "connect"), [("SQLite", sqlite3.connect), ("DuckDB", duckdb.connect)])
def test_a_database_is_named_for_what_it_is(read, tmp_path, kind, connect):
    database = connect(str(tmp_path / "shop.db"))
    database.execute("CREATE TABLE sales (sku TEXT)")
    database.close()
    with pytest.raises(InputError, match=f"is a {kind} database"):
        read(tmp_path / "shop.db")


def test_inspect_suggests_one_hot_for_an_arff_file_of_zeros_and_ones(write):
    rows = "1,0\n1,1\n0,1\n" * 10
    path = write("@relation r\n@attribute tea {0,1}\n@attribute jam {0,1}\n@data\n" + rows, "a.arff")
    assert local.inspect(path).options["layout"] == "one-hot"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("# March\ntea;NA;NA\njam;tea;rye\n", {}),
        ("Item 1,Item 2\ntea,jam\ntea\n", {}),
        ("Title\norder;sku\n1;7\n;8.0\n2;7\n", LONG | {"fill_down": "order"}),
        (f"id,items\n1,1{TIMES} Mug|2{TIMES} Tea\n2,1{TIMES} Tea\n", {"items": "items"}),
        ("id,a,b\n1,1,0\n2,0,0\n3,1,1\nNote,,\n", {"layout": "one-hot", "basket": "id"}),
        ("age,car\n20,no\n30,no\n60,yes\n70,yes\n", {"layout": "attributes", "bins": "age=2"}),
    ],
)
def test_a_stored_plan_gives_the_same_baskets_with_no_detection(read, write, content, options):
    manifest = json.loads(json.dumps(local.mine(path := write(content), min_count=1, **options).manifest))
    expected = read(path, **options).rows
    with patch("basketry.input.detect.text.shape.text_plan"), patch("basketry.input.baskets.table_plan"):
        input = replaying(EmbeddedEngine(), manifest)
        found = [row for batch in input.source.batches.collect() for row in batch["items"].to_pylist()]
    assert input.plan.to_json() == manifest["input"]["plan"]
    assert [sorted(set(row) - {""}) for row in found if row is not None] == [row["items"] for row in expected]


def test_a_flag_overrides_the_stored_plan(write):
    manifest = local.mine(write("a,b,c\nb,NA,NA\n"), min_count=1).manifest
    (batch,) = replaying(EmbeddedEngine(), manifest, given={"padding": False}).source.batches.collect()
    assert batch["items"][1].as_py() == ["b", "NA", "NA"]


@pytest.mark.parametrize(
    ("baskets", "cart", "item"),
    [
        ("Print 8 x 1;Hook\nWire;Nail\n", "Print 8 x 1", "Hook"),
        ("Salt, fine;Hook\nWire;Nail\n", "Salt, fine", "Hook"),
        (f"1{TIMES} Mug;1{TIMES} Tea\n1{TIMES} Jam\n", f"5{TIMES} Mug", "Tea"),
        ("Mug;Tea\nJam;Rye\n", "Mug,Oil", "Tea"),
    ],
)
def test_carts_are_spelled_and_split_as_the_baskets_were(write, baskets, cart, item):
    mined = local.mine(write(baskets * 10), min_count=2, min_confidence=1)
    assert local.recommend(mined, write(cart + "\n", "carts.csv"))["item"].to_pylist()[0] == item


@pytest.mark.parametrize(
    "damage",
    [
        {"layout": "long"},
        {"layout": None},
        {"item_separator": "(.*)+"},
        {"item_separator": None},
        {"title_rows": -1},
        {"where": "reflect('x')"},
        {"repairs": [{"name": "(a+)+", "state": "applied"}]},
        {"repairs": [{"name": "padding"}]},
        {"repairs": [7]},
    ],
)
def test_a_plan_from_a_stranger_is_checked(write, damage):
    manifest = local.mine(write("a,b\nb\n"), min_count=1).manifest
    manifest["input"]["plan"] |= damage
    with pytest.raises(InputError, match="read plan is damaged"):
        replaying(EmbeddedEngine(), manifest)


def test_the_reference_has_every_field():
    page = (Path(__file__).parents[2] / "docs/reading/plan.md").read_text(encoding="utf-8")
    assert {each.name for each in fields(ReadPlan)} <= set(re.findall(r"`(\w+)`", page))
