import zlib

import pytest

from basketry.errors import InputError
from basketry.input.readers.text import text

LONG = {"basket": "order", "item": "item"}
CLEAN = "order,item,price\n1,milk,2\n1,007,3\n2,milk,2\n"
BASKETS = [["007", "milk"], ["milk"]]


def test_each_file_of_a_folder_may_be_saved_in_its_own_way(read, write, engine):
    forms = [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "Sales, by order\nExported:,Monday\n\n" + CLEAN,
        CLEAN.replace("order,item", " ORDER , Item"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN + CLEAN,
        CLEAN.replace(",3", ',"3,\n""4"""'),
        CLEAN.replace(",3", ""),
        "price,item,order\n2,milk, 1\n3, 007 ,1\n2,milk,2\n",
    ]
    for at, form in enumerate(forms):
        path = write(form, f"in/copy={at}/sales.csv")
    found = read(path.parent.parent, by="copy", engine=engine, **LONG).by("segment")
    assert sorted(found) == sorted((str(at), basket) for at in range(len(forms)) for basket in BASKETS)


@pytest.mark.parametrize("row", ["2,milk, whole,2", "2,milk, whole,"])
def test_a_row_with_too_many_fields_is_refused_with_its_line(read, write, row):
    with pytest.raises(InputError, match=r"input.csv, line 5: a row has 4 fields and the header has 3"):
        read(write(f"{CLEAN}{row}\n"), items="item")


def test_a_later_file_that_lacks_a_column_is_refused_from_its_task(read, write, engine):
    write(CLEAN, "in/a.csv")
    path = write("order,sku\n1,2\n", "in/b.csv")
    with pytest.raises(InputError, match=r"b.csv has no column 'item'. Its columns are: order, sku"):
        read(path.parent, engine=engine, **LONG)


def test_a_large_file_is_split_among_tasks(read, write, engine):
    engine.least_task_bytes = 100
    path = write("Title\nid,items\n" + "".join(f'{n},"a,\n{n}"\n' for n in range(500)))
    result = read(path, engine=engine, items="items")
    assert len(result.source.batches.pipe(lambda _: [1]).collect()) > 1
    assert result.baskets == sorted([str(n), "a"] for n in range(500))


@pytest.mark.parametrize("other", ["1,tea,2", "1,tea", '1,"tea",2', '1,7" tea,2', "1,th\u00e9,2"])
def test_a_cell_is_spelled_the_same_whatever_its_neighbours(read, write, other):
    rows = ["2,AC\\DC,1", '2,"12\\" pizza",1', '2,"Best" beans,1', '2, "a, b" ,1', "2, cafe\u0301\u00a0,1"]
    found = read(write("\n".join(["order,item,price", other, *rows])), keys=True, **LONG).by("key_0")
    assert found[1] == ("2", ['"Best" beans', '12" pizza', "AC\\DC", "a, b", "café"])


def test_files_that_were_joined_with_their_columns_in_another_order_are_refused(read, write):
    with pytest.raises(InputError, match="header comes again"):
        read(write(CLEAN + "item,order,price\nmilk,3,2\n"), **LONG)


def test_bytes_that_are_no_utf8_are_found_far_below_the_first_lines(advised, write):
    path = write(("order,item\n" + "1,tea\n" * 2000 + "2,café\n").encode("cp1252"))
    assert advised(path, **LONG) == [["café"], ["tea"]]


def test_a_table_without_a_header_has_numbered_columns(read, advised, write):
    path, columns = write("1,milk\n1,007\n2,milk\n"), {"basket": "column_1", "item": "column_2"}
    assert read(path, header=False, **columns).baskets == advised(path, **columns) == BASKETS


@pytest.mark.parametrize("footer", ["Total,3", "Exported by Ann,today", "\nRows,3\nPage,1"])
def test_a_footer_that_would_be_a_basket_is_refused(advised, write, footer):
    assert advised(write(f"order,item\n1,milk\n1,007\n2,milk\n{footer}\n"), **LONG) == BASKETS


def test_a_footer_with_no_item_is_skipped(read, write):
    assert read(write(CLEAN + "Total,,7\n"), **LONG).baskets == BASKETS


def test_a_last_key_of_another_series_is_no_footer(read, write):
    assert read(write(CLEAN + "RET-7,tea,1\n"), **LONG).baskets == [*BASKETS, ["tea"]]


@pytest.mark.parametrize("row", ["3,5.41234E+12,1", "5.41234E+12,tea,1", '3,"5,4E+12",1'])
def test_ids_that_a_spreadsheet_has_rounded_are_refused(read, write, row):
    with pytest.raises(InputError, match=r"E\+12, a long number"):
        read(write(f"{CLEAN}{row}\n"), **LONG)


@pytest.mark.spark
@pytest.mark.parametrize("most_whole", [0, 2**20], ids=["by lines", "whole"])
def test_files_that_only_hadoop_decompresses_give_the_same_baskets(
    read, write, spark, monkeypatch, most_whole
):
    from basketry.engine.spark.engine import SparkEngine

    monkeypatch.setattr(text, "_MOST_WHOLE_BYTES", most_whole)
    path = write(zlib.compress(CLEAN.encode()), "a.csv.deflate")
    assert read(path, engine=SparkEngine(spark), **LONG).baskets == BASKETS


def test_a_rare_item_on_the_last_row_is_no_footer(read, write):
    assert read(write('item,order\ntea,1\ntea,2\n"Salt, fine",2\n'), **LONG).baskets == [
        ["Salt, fine", "tea"],
        ["tea"],
    ]
