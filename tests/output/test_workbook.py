import errno
import math
import os
import tempfile

import openpyxl
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from basketry import local
from basketry.errors import BasketryError, InputError
from basketry.output.workbook import write_workbook
from basketry.results import ITEMSETS, RECOMMENDATIONS
from report import shops
from store.stored import FORMAT_1


class Book:
    def __init__(self, path):
        book = openpyxl.load_workbook(path)
        assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
        self.sheet, about = book.worksheets
        # Unlike openpyxl, Calamine undoes Excel's escapes.
        header, *lines = CalamineWorkbook.from_path(str(path)).get_sheet_by_index(0).to_python()
        self.rows = [dict(zip(header, line, strict=True)) for line in lines]
        folded = [each.min for each in self.sheet.column_dimensions.values() if each.hidden]
        self.shown = header[: min(folded, default=len(header) + 1) - 1]
        self.about = dict(about.values)

    def column(self, heading):
        return [row[heading] for row in self.rows]


@pytest.fixture
def exported(tmp_path):
    def book(result, table=None, **options):
        result.export(tmp_path / "out.xlsx", table, overwrite=True, **options)
        return Book(tmp_path / "out.xlsx")

    return book


def test_rules_have_plain_headings_and_formats_and_the_best_come_first(exported):
    book, baskets = exported(shops.plain()), shops.shop()
    both, gin = shops.count(baskets, "gin", "limes"), shops.count(baskets, "gin")
    assert book.shown[:6] == ["Baskets with", "Also have", "How often", "Lift", "Baskets", "Expected"]
    assert book.shown[6:] == ["Share of baskets", "Risk of chance", "Could be chance"]
    assert book.column("Could be chance") == [
        "Yes" if p > 0.05 else "No" for p in book.column("Risk of chance")
    ]
    assert set(book.column("Could be chance")) == {"Yes", "No"}
    assert [cell.number_format for cell in book.sheet[2][2:6]] == ["0.0%", "#,##0.00", "#,##0", "#,##0.0"]
    assert list(book.rows[1].values())[:3] == ["gin", "limes", pytest.approx(both / gin)]
    assert {book.rows[0]["Baskets with"], book.rows[0]["Also have"]} == {"678", "960"}
    assert "curd + milk" in book.column("Baskets with")
    assert book.about["The first row"].startswith(
        f"Of the {shops.count(baskets, '960')} baskets with 960, {shops.count(baskets, '960', '678')} also"
    )
    assert set(book.rows[0]) <= set(book.about)


def test_rules_of_format_1_show_their_plain_lift_and_clear_no_row(tmp_path):
    local.export(FORMAT_1 / "result", tmp_path / "out.xlsx")
    book = Book(tmp_path / "out.xlsx")
    assert "Plain lift" in book.shown
    assert not {"Lift", "Could be chance"} & set(book.rows[0])


def test_sequences_are_counted_in_customers(exported):
    book = exported(shops.sequences())
    assert book.rows[0]["Sequence"] == "cot → mattress"
    assert book.about["Threshold"].endswith("fewer than 10 customers.")
    assert book.about["Steps"] == "The steps of a sequence are at most 3 apart."


@pytest.mark.parametrize(
    ("result", "heading"), [(shops.bundles, "Bundle"), (shops.substitutes, "Substitute")]
)
def test_bundles_and_substitutes_lead_with_what_is_beyond_chance(exported, result, heading):
    book = exported(result())
    assert book.rows[0]["Could be chance"] == "No"
    assert book.rows[0][heading] in book.about["The first row"]


def test_sort_and_limit_hold_and_the_sorted_column_is_shown(exported):
    book = exported(shops.plain(), sort="jaccard", limit=7)
    every = shops.plain().rules()["jaccard"].to_pylist()
    assert book.column("Jaccard") == pytest.approx(sorted(every, reverse=True)[:7])
    assert "Jaccard" in book.shown
    assert book.about["Rows"] == f"7 of the result's {len(every):,}"


def test_any_text_stays_as_it_is(tmp_path):
    names = [
        *shops.AWKWARD,
        "+1",
        "@A1",
        "{=1}",
        "http://a.example",
        "bell\x07",
        "_x000D_",
        " padded ",
        "<r>&</r>",
        "_x0041\x07_x005F_",
        "a\rb\ufffe",
    ]
    rows = pa.table({"<r>key</r>": names, "items": [[name] for name in names]})
    rows = rows.append_column("freq", [[1] * len(names)]).append_column("support", [[0.5] * len(names)])
    write_workbook(rows, ITEMSETS, tmp_path / "out.xlsx", shops.plain().outcome)
    book = Book(tmp_path / "out.xlsx")
    assert book.column("<r>key</r>") == book.column("Items")
    # Older releases of Calamine leave this escape of Excel's as it stands.
    assert [name.replace("_xFFFE_", "\ufffe") for name in book.column("Items")] == names


def test_names_replace_ids_which_are_folded_away(exported):
    table = pa.table({"id": [1] * 3, "sku": [1, 2, 3], "name": ["=tea", "=tea", None]})
    book = exported(local.mine(table, basket="id", item="sku", label="name", min_count=1, min_length=3))
    assert (book.rows[0]["Items"], book.rows[0]["Items: ids"]) == ("=tea (1) + =tea (2) + 3", "1 + 2 + 3")
    assert book.shown == ["Items", "Baskets", "Share of baskets"]


def test_segments_come_first_and_measures_that_are_no_number_stay_valid(exported):
    table = shops.sales({"=north": [["a", "b"], ["c"]], "007": [["c"]]})
    book = exported(
        local.mine(table, basket="receipt", item="sku", by="country", min_count=1, min_confidence=1)
    )
    assert book.shown[0] == "country"
    assert book.column("country") == ["=north"] * 2 + ["007"] * 2
    assert book.column("Passes here") == ["Yes"] * 2 + ["No"] * 2
    assert book.column("Conviction") == ["inf"] * 2 + [""] * 2


def test_companions_show_their_value_and_each_pair_once(exported):
    book = exported(shops.companions())
    pairs = [frozenset([row["Item"], row["Companion"]]) for row in book.rows]
    assert len(set(pairs)) == len(pairs)
    values = book.column("Estimated extra value")
    order = [(risk > 0.05, -value) for risk, value in zip(book.column("Risk of chance"), values, strict=True)]
    assert order == sorted(order)
    assert values == pytest.approx([2 * each for each in book.column("Extra baskets")])
    assert {"Customers", "Expected", "Risk of chance"} <= set(book.shown)


@pytest.mark.parametrize(("confidence", "share"), [(0.3, "How often"), (None, "Share")])
def test_a_comparison_names_its_segments(tmp_path, cli, confidence, share):
    shops.by_country(min_confidence=confidence).save(tmp_path / "r")
    assert cli("compare", tmp_path / "r", "Germany", "Britain", "--to", tmp_path / "out.xlsx").status == 0
    book = Book(tmp_path / "out.xlsx")
    first = book.rows[0]
    assert first["Gap"] == pytest.approx(first[f"{share} in Britain"] - first[f"{share} in Germany"])
    assert 0 < first["Gap, at least"] < first["Gap"] < first["Gap, at most"]
    assert "limes" in book.about["The first row"]


def test_suggestions_use_their_stored_labels_and_long_keys_keep_their_digits(tmp_path):
    rows = {"order": [10**17 + 1], "rank": [1], "item": [5], "lift": [math.pi], "antecedent": [[6, 7]]}
    rows |= {"label": ["tea"], "antecedent_labels": [["milk", "tea"]]}
    write_workbook(pa.table(rows), RECOMMENDATIONS, tmp_path / "out.xlsx", shops.plain().outcome)
    book = Book(tmp_path / "out.xlsx")
    assert [book.rows[0][heading] for heading in book.shown] == [
        "100000000000000001",
        1,
        "tea (5)",
        "milk + tea (7)",
        pytest.approx(math.pi),
    ]


def test_a_row_of_long_names_is_tall_enough_to_read(exported):
    sheet = exported(local.mine([["long name " * 15], ["a"]], min_count=1)).sheet
    assert [sheet.row_dimensions[row].height for row in (2, 3)] == [None, 45]


def test_an_empty_or_approximate_result_says_so(exported):
    result = local.mine([["a"]], min_count=1, min_confidence=0.5)
    result.outcome.manifest["exact"] = False
    book = exported(result, "rules")
    assert (book.rows, book.shown[0], book.about["Rows"]) == ([], "Baskets with", "0")
    assert "approximate" in book.about["Warning"]


def test_too_many_rows_for_excel_is_an_error_unless_limited(exported, monkeypatch):
    monkeypatch.setattr("basketry.output.workbook.writing.EXCEL_ROWS", 5)
    with pytest.raises(InputError, match="--limit 5"):
        exported(shops.plain())
    assert len(exported(shops.plain(), limit=5).rows) == 5


def test_a_failed_workbook_leaves_no_temporary_file(exported, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr("basketry.output.workbook.writing._write_notes", full_disk)
    monkeypatch.setattr("zipfile.ZipFile.write", full_disk)
    with pytest.raises(BasketryError, match="space"):
        exported(shops.plain())
    assert os.listdir(tmp_path) == []


def test_a_reader_that_trusts_the_sheets_stated_size_gets_every_row(exported, tmp_path):
    rows = exported(shops.plain()).rows
    assert len(list(openpyxl.load_workbook(tmp_path / "out.xlsx", read_only=True).active.values)) == 1 + len(
        rows
    )


def test_a_cell_too_long_for_excel_is_refused_and_the_earlier_file_kept(exported, tmp_path):
    (tmp_path / "out.xlsx").write_text("earlier")
    with pytest.raises(InputError, match="Excel holds 32,767"):
        exported(local.mine([["a"], ["b" * 40_000]], min_count=1))
    assert os.listdir(tmp_path) == ["out.xlsx"]
    assert (tmp_path / "out.xlsx").read_text() == "earlier"
