import pytest
import xlsxwriter

from basketry.errors import InputError
from basketry.engine import embedded as tasks

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

LONG = {"basket": "order", "item": "item"}
CLEAN = "order,item,price\n1,milk,2\n1,007,3\n2,milk,2\n"
BASKETS = [["007", "milk"], ["milk"]]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
        return tmp_path / "book.xlsx"

    return workbook


def test_each_file_of_a_folder_may_be_saved_in_its_own_way(read, write):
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
    found = read(path.parent.parent, by="copy", **LONG).by("segment")
    assert sorted(found) == sorted((str(at), basket) for at in range(len(forms)) for basket in BASKETS)


def test_a_long_basket_is_its_keys_and_segment_and_unusable_rows_are_counted(read, write):
    path = write("who,day,item,shop\n1,a,x, N\n1,a,y,N \n1,a,z,\n1,b,x,N\n,b,x,N\n2,b, ,N\n")
    result = read(path, keys=True, basket=["WHO", "day"], item="item", by="Shop")
    assert result.by("key_0", "key_1", "segment") == [
        ("1", "a", "N", ["x", "y"]),
        ("1", "a", None, ["z"]),
        ("1", "b", "N", ["x"]),
    ]
    assert result.skipped == 2
    assert [field.name for field in result.source.key_fields] == ["who", "day"]
    assert result.source.segment_field.name == "shop"


@pytest.mark.parametrize("row", ["2,milk, whole,2", "2,milk, whole,"])
def test_a_row_with_too_many_fields_is_refused_with_its_line(read, write, row):
    with pytest.raises(InputError, match=r"input.csv, line 5: a row has 4 fields and the header has 3"):
        read(write(f"{CLEAN}{row}\n"), items="item")


def test_a_later_file_that_lacks_a_column_is_refused_from_its_task(read, write):
    write(CLEAN, "in/a.csv")
    path = write("order,sku\n1,2\n", "in/b.csv")
    with pytest.raises(InputError, match=r"b.csv has no column 'item'. Its columns are: order, sku"):
        read(path.parent, **LONG)


def test_a_large_file_is_split_among_tasks(read, write, monkeypatch):
    monkeypatch.setattr(tasks, "LEAST_TASK_BYTES", 100)
    result = read(write("Title\nid,items\n" + "".join(f'{n},"a,{n}"\n' for n in range(500))), items="items")
    assert result.source.batches.spread().frame.count() > 1
    assert result.baskets == sorted([str(n), "a"] for n in range(500))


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


def test_one_hot_takes_words_and_quantities_and_an_all_false_row_is_a_basket(read, write):
    path = write("id,a,b,c\n1,TRUE,no,2.5\n2,false,,0\n,,,\n3,0,Yes,-1\nGrand Total,1,1,1.5\n")
    result = read(path, layout="one-hot", basket="id")
    assert (result.baskets, result.skipped) == ([[], ["a", "c"], ["b"]], 2)


@pytest.mark.parametrize(("no", "baskets"), [("0", 3), ("FALSE", 3), ("", 4)])
def test_a_footer_is_no_basket_in_a_one_hot_file_that_writes_its_zeros(read, write, no, baskets):
    path = write(f"id,a,b\n1,1,{no}\n2,{no},{no}\n3,1,1\nSource: the tills,,\n")
    assert len(read(path, layout="one-hot", basket="id").baskets) == baskets


@pytest.mark.parametrize("content", ["id,a\n1,1\n2,0\n3,1\n", "shop,a\nNorth,1\n", "a,Grand Total\n1,1\n"])
def test_one_hot_refuses_a_column_that_is_not_an_item(read, write, content):
    with pytest.raises(InputError, match="--basket"):
        read(write(content), layout="one-hot")


def test_one_hot_refuses_a_later_file_with_more_items(read, write):
    paths = [write("a,b\n1,0\n", "1.csv"), write("b,a,c\n1,0,1\n", "2.csv")]
    with pytest.raises(InputError, match=r"2.csv has columns that the first file lacks: c"):
        read(paths, layout="one-hot")


def test_lines_with_a_key_column_take_the_other_columns_as_items(read, write):
    path = write("id,Item 1,Item 2\n1,a,b\n2,c\n")
    assert read(path, layout="lines", basket="id").baskets == [["a", "b"], ["c"]]


def test_every_sheet_with_the_columns_is_read_and_whole_numbers_have_no_point(read, workbook):
    path = workbook(
        Notes=[["Read me"]],
        May=[["Sales"], [], ["Order", "Item"], [1, "a,b"], [1, 7]],
        June=[["Item", "Order"], ["007", 2]],
    )
    assert read(path, keys=True, **LONG).by("key_0") == [("1", ["7", "a,b"]), ("2", ["007"])]


def test_a_sheet_without_a_header_has_a_basket_on_each_row(read, workbook):
    assert read(workbook(Only=[["a b", "c"], ["c"]])).baskets == [["a b", "c"], ["c"]]
    with pytest.raises(InputError, match="several sheets"):
        read(workbook(One=[["a", "b"]], Two=[["c", "d"]]))


@pytest.mark.parametrize("driver_memory", [0, 2**30], ids=["by Spark", "by Arrow"])
def test_a_long_table_is_grouped_by_key_and_segment(read, write, driver_memory):
    path = write("order,store,sku\n1,n,a\n1,n,b\n2,,a\n1,s,c\n,n,d\n3,n,\n1,n,e\n2,,b\n")
    result = read(path, True, driver_memory, basket="order", item="sku", by="store")
    expected = [("1", "n", ["a", "b", "e"]), ("1", "s", ["c"]), ("2", None, ["a", "b"])]
    assert (result.by("key_0", "segment"), result.skipped) == (expected, 2)
