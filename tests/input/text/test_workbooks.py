import zipfile

import pytest

from basketry.errors import InputError

LONG = {"basket": "order", "item": "item"}
MARKS = [["tea", "jam"], [1, 1], [1, 0], [0, 1], [1, 0]]


def test_every_sheet_with_the_columns_is_read_and_whole_numbers_have_no_point(read, workbook, engine):
    path = workbook(
        Notes=[["Read me"]],
        May=[["Sales"], [], ["Order", "Item"], [1, "a,b"], [1, 7]],
        June=[["Item", "Order"], ["007", 2]],
    )
    assert read(path, keys=True, engine=engine, **LONG).by("key_0") == [("1", ["7", "a,b"]), ("2", ["007"])]


def test_a_sheet_without_a_header_has_a_basket_on_each_row(read, workbook):
    assert read(workbook(Only=[["a b", "c"], ["c"]])).baskets == [["a b", "c"], ["c"]]
    with pytest.raises(InputError, match="several sheets"):
        read(workbook(One=[["a", "b"]], Two=[["c", "d"]]))


def test_a_hidden_sheet_is_read_only_if_it_is_named(read, workbook):
    path = workbook(Sales=[["order", "item"], [1, "tea"]], Hidden=[["order", "item"], [2, "old"]])
    assert read(path, **LONG).baskets == [["tea"]]
    assert read(path, sheet="Hidden", **LONG).baskets == [["old"]]


def test_of_several_sheets_without_a_header_the_largest_is_advised(advised, workbook):
    assert advised(workbook(Notes=[["Read me"]], Sales=[["a", "b"], ["b"]])) == [["a", "b"], ["b"]]


def test_newlines_part_the_items_of_a_cell(read, advised, workbook):
    rows, baskets = (
        [["salt, fine\ntea"], ["tea\njam"], ["tea"]],
        [["jam", "tea"], ["salt, fine", "tea"], ["tea"]],
    )
    assert read(workbook(Sales=[["items"], *rows]), items="items").baskets == baskets
    assert advised(workbook(Sales=rows)) == baskets


def test_delimited_text_in_one_column_keeps_its_separator(read, workbook):
    assert read(workbook(Only=[["order;item"], ["1;a b"], ["1;c"]]), **LONG).baskets == [["a b", "c"]]


@pytest.mark.parametrize("notes", [{"D3": ["Orders", 4]}, {"E1": ["Orders"], "E2": [4]}])
def test_notes_beside_a_table_are_no_items(read, workbook, notes):
    path = workbook(Sales={f"A{at}": row for at, row in enumerate(MARKS, 1)} | notes)
    try:
        found = read(path, layout="one-hot")
    except InputError as refusal:
        found = read(path, layout="one-hot", **refusal.tries[0])
    assert found.baskets == [["jam"], ["jam", "tea"], ["tea"], ["tea"]]


def test_notes_beside_a_sheet_of_baskets_are_no_items(read, workbook):
    path = workbook(Sales=[["a", "b", None, "Checked"], ["b"], ["a"]])
    assert read(path).baskets == [["a"], ["a", "b"], ["b"]]


@pytest.mark.parametrize("own", [True, False])
def test_a_stray_cell_in_the_far_corner_costs_nothing(read, workbook, own):
    # Filled in, this sheet would take 500 GB.
    sales, stray = {"A1": ["order", "item"], "A2": [1, "tea"], "A3": [1, "jam"]}, {"XFD1048576": ["x"]}
    path = workbook(Sales=sales | stray) if own else workbook(Sales=sales, Notes={"A1": ["Read me"]} | stray)
    assert read(path, **LONG).baskets == [["jam", "tea"]]


def test_a_stray_cell_in_an_open_document_sheet_costs_nothing(read, tmp_path):
    def row(*cells, gap=""):
        filled = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{gap}{''.join(map(filled.format, cells))}</table:table-row>"

    gap = '<table:table-cell table:number-columns-repeated="16000"/>'
    empty = f'<table:table-row table:number-rows-repeated="1048000">{gap}</table:table-row>'
    rows = row("order", "item") + row(1, "tea") + empty + row(1, "jam") + row("x", gap=gap)
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", f'<office:body><table:table table:name="S">{rows}</table:table></office:body>'
        )
    assert read(tmp_path / "book.ods", **LONG).baskets == [["jam", "tea"]]


def test_an_id_that_is_too_long_for_excel_is_refused(read, workbook):
    with pytest.raises(InputError, match="rounded"):
        read(workbook(Sales=[["order", "item"], [1, 1234567890123456789]]), **LONG)
