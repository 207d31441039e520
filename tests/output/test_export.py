import csv
import io
import json
import math
import os

import openpyxl
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from basketry.errors import InputError
from basketry.output.export import export
from report.made_results import AWKWARD, SHOP, mined, store

FORMATS = [".csv", ".jsonl", ".xlsx"]


def exported(stored, table, to, **options):
    """The rows that come back from the file, with item lists parsed."""
    count = export(stored, table, to, **options)
    if to.suffix == ".xlsx":
        sheet = openpyxl.load_workbook(to).active
        assert all(cell.data_type != "f" for row in sheet for cell in row)
        header, *lines = sheet.values
        rows = [dict(zip(header, line, strict=True)) for line in lines]
    else:
        with to.open(encoding="utf-8", newline="") as file:
            strict = (json.loads(line, parse_constant=pytest.fail) for line in file)
            rows = list(strict if to.suffix == ".jsonl" else csv.DictReader(file))
    assert len(rows) == count
    return [
        {k: json.loads(v) if v and isinstance(v, str) and v[0] == "[" else v for k, v in row.items()}
        for row in rows
    ]


@pytest.mark.parametrize("extension", FORMATS)
def test_item_names_come_back_unchanged(tmp_path, extension):
    stored = mined(tmp_path / "r", [[item, "x"] for item in AWKWARD])
    rows = exported(stored, "itemsets", tmp_path / f"out{extension}")
    assert sorted(row["items"] for row in rows) == sorted(stored.table("itemsets")["items"].to_pylist())


@pytest.mark.parametrize("extension", FORMATS)
def test_segments_never_run_as_formulas(tmp_path, extension):
    risky, plain = ["=1+1", "+1", "-1", "@A1", " =1", "'quoted"], ["007", "<r>x</r>", "{=1}", "a=b"]
    stored = mined(tmp_path / "r", {name: [["a"]] for name in risky + plain})
    found = {row["store"] for row in exported(stored, "itemsets", tmp_path / f"out{extension}")}
    assert found == {*plain, *(f"'{name}" if extension == ".csv" else name for name in risky)}


@pytest.mark.parametrize(
    ("extension", "infinite", "undefined"),
    [(".csv", "inf", ""), (".jsonl", None, None), (".xlsx", "inf", None)],
)
def test_infinite_and_undefined_measures_stay_valid(tmp_path, extension, infinite, undefined):
    stored = mined(tmp_path / "r", {"north": [["a", "b"], ["c"]], "south": [["c"]]})
    rows = exported(stored, "rules", tmp_path / f"out{extension}")
    assert [row["conviction"] for row in rows] == [infinite] * 2 + [undefined] * 2


@pytest.mark.parametrize("extension", FORMATS)
def test_labels_stand_beside_the_ids(tmp_path, extension):
    stored = mined(tmp_path / "r", [[1, 2]], labels={1: "=milk"})
    row = exported(stored, "rules", tmp_path / f"out{extension}")[0]
    assert list(row)[:4] == ["antecedent", "antecedent_labels", "consequent", "consequent_labels"]
    assert (row["antecedent"], row["antecedent_labels"], row["consequent_labels"]) == (
        [1],
        ["=milk"],
        ["2"],
    )


@pytest.mark.parametrize("extension", FORMATS)
def test_an_empty_table_gives_a_valid_file(tmp_path, extension):
    stored = mined(tmp_path / "r", [["a"]], labels={"a": "A"}, exact=False)
    assert exported(stored, "rules", tmp_path / f"out{extension}") == []
    assert extension != ".csv" or "confidence" in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("extension", FORMATS)
def test_sort_and_limit_keep_the_best_rows_across_batches(tmp_path, monkeypatch, extension):
    monkeypatch.setattr("basketry.output.export.BATCH_ROWS", 3)
    stored = mined(tmp_path / "r", SHOP)
    rows = exported(stored, "rules", tmp_path / f"out{extension}", sort="lift", limit=7)
    best = sorted(stored.table("rules")["lift"].to_pylist(), reverse=True)[:7]
    assert [float(row["lift"]) for row in rows] == pytest.approx(best)


def test_an_approximate_result_says_so_in_each_row(tmp_path):
    stored = mined(tmp_path / "r", [["a"]], exact=False)
    assert exported(stored, "itemsets", tmp_path / "out.jsonl")[0]["approximate"] is True


def test_recommendations_go_by_basket_and_rank_and_long_ids_keep_their_digits(tmp_path):
    table = pa.table(
        {"order": [2, 1, 1], "rank": [1, 2, 1], "item": [10**17 + 1, 5, 6], "lift": [math.pi] * 3}
    )
    rows = exported(
        store(tmp_path / "r", {"recommendations": table}), "recommendations", tmp_path / "out.xlsx"
    )
    assert [row["item"] for row in rows] == [6, 5, "100000000000000001"]


def test_too_many_rows_for_excel_is_an_error_unless_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("basketry.output.export.EXCEL_ROWS", 5)
    stored = mined(tmp_path / "r", SHOP)
    with pytest.raises(InputError, match="--limit 5"):
        export(stored, "rules", tmp_path / "out.xlsx")
    assert export(stored, "rules", tmp_path / "out.xlsx", limit=5) == 5


def test_a_failed_export_keeps_the_earlier_file(tmp_path):
    stored = mined(tmp_path / "r", [["a"], ["b" * 40_000]])
    (to := tmp_path / "out.xlsx").write_text("earlier")
    with pytest.raises(InputError, match="--overwrite"):
        export(stored, "itemsets", to)
    with pytest.raises(InputError, match="Excel holds 32,767"):
        export(stored, "itemsets", to, overwrite=True)
    assert to.read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["out.xlsx", "r"]
    assert len(exported(stored, "itemsets", to, limit=1, overwrite=True)) == 1


@pytest.mark.parametrize(
    ("to", "sort", "message"),
    [
        ("out.txt", None, r"\.csv, \.jsonl, \.xlsx"),
        ("out.csv", "lift", "choose from freq, support"),
        ("r/itemsets/out.csv", None, "among the result's"),
        ("r/manifest.json/out.csv", None, "Cannot write"),
        ("somewhere://else/out.csv", None, "on this machine"),
    ],
)
def test_a_mistake_names_the_way_out(tmp_path, monkeypatch, to, sort, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        export(mined("r", [["a"]]), "itemsets", to, sort)


def test_a_workbook_holds_any_text_as_excel_reads_it(tmp_path):
    names = ["a & <b>", " padded ", "bell\x07", "_x000D_", "line\r\nend", "=1+1", "<r>x</r>", "\uffff"]
    table = pa.table({"<r>key</r>": names, "rank": range(len(names)), "new": [True, False] * 4})
    to = tmp_path / "out.xlsx"
    export(store(tmp_path / "r", {"recommendations": table}), "recommendations", to)
    header, *rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(to.read_bytes()))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert header == table.column_names
    assert rows == [list(row.values()) for row in table.sort_by(header[0]).to_pylist()]
    assert openpyxl.load_workbook(to, read_only=True).active.max_row == 1 + len(names)
