import csv
import json
import math
import os
import re
import stat
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basketry import local
from basketry.errors import InputError, LimitError
from basketry.output import external_sort, formats
from basketry.output.export import export, write_table
from basketry.results.comparison import ComparisonKind
from basketry.store.result import open_result
from store.stored import ROWS, store

FORMATS = [".csv", ".jsonl", ".parquet"]
AWKWARD = ["a,b", "007", "7", "it's", "=1+1", "b;=1+1;", "café", 'say "hi"', "back\\slash", "two\nlines"]
SHOP = (
    [["yogurt", "granola", "milk"]] * 6
    + [["yogurt", "berries"]] * 4
    + [["bread", "butter", "milk", "jam"]] * 8
    + [["bread", "jam"]] * 2
)


def mined(path, baskets, **options):
    """`baskets` is a list, or a dict of lists by store."""
    if isinstance(baskets, dict):
        rows = [{"store": name, "items": basket} for name, own in baskets.items() for basket in own]
        baskets, options = pa.Table.from_pylist(rows), options | {"by": "store"}
    local.mine(baskets, min_count=1, min_confidence=0.01, **options).save(path)
    return open_result(path)


def exported(stored, table, to, **options):
    """The rows that come back from the file, with item lists parsed."""
    count = export(stored, table, to, **options)
    if to.suffix == ".parquet":
        rows = pq.read_table(to).to_pylist()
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
    risky, plain = ["=1+1", "+1", "-1", "@A1", " =1", "'quoted"], ["007", "<r>x</r>", "{=1}", "a=b", "a;b"]
    stored = mined(tmp_path / "r", {name: [["a"]] for name in risky + plain})
    found = {row["store"] for row in exported(stored, "itemsets", tmp_path / f"out{extension}")}
    assert found == {*plain, *(f"'{name}" if extension == ".csv" else name for name in risky)}


@settings(max_examples=300)
@given(st.text(";=+-@'\" \t\r\na\\", max_size=6))
def test_no_separator_that_a_spreadsheet_expects_lets_a_formula_out_of_a_csv(tmp_path, text):
    rows = pa.record_batch({"n": [1], "items": [["x", text]], "store": [text]})
    formats.write_csv(rows.schema, [rows], to := tmp_path / "out.csv")
    with to.open(newline="") as file:
        assert not re.search(r'[;\t\r\n][ "]*[=+\-@]', file.read())
        file.seek(0)
        (row,) = csv.DictReader(file)
    assert not re.match(r"\s*[=+\-@]", row["store"])
    assert json.loads(row["items"]) == ["x", text]
    assert re.sub(r"(^|[;\t\r\n])'", r"\1", row["store"]) == text


@pytest.mark.parametrize(
    ("extension", "infinite", "undefined"), [(".csv", "inf", ""), (".jsonl", None, None)]
)
def test_infinite_and_undefined_measures_stay_valid(tmp_path, extension, infinite, undefined):
    stored = mined(tmp_path / "r", {"north": [["a", "b"], ["c"]], "south": [["c"]]})
    rows = exported(stored, "rules", tmp_path / f"out{extension}")
    assert [row["conviction"] for row in rows] == [infinite] * 2 + [undefined] * 2


@pytest.mark.parametrize("extension", FORMATS)
def test_labels_stand_beside_the_ids(tmp_path, extension):
    sales = pa.table({"order": [1, 1], "sku": [1, 2], "name": ["=milk", None]})
    stored = mined(tmp_path / "r", sales, basket="order", item="sku", label="name")
    where = "array_contains(antecedent_labels, '=milk')"
    (row,) = exported(stored, "rules", tmp_path / f"out{extension}", where=where)
    assert list(row)[:4] == ["antecedent", "antecedent_labels", "consequent", "consequent_labels"]
    assert (row["antecedent"], row["antecedent_labels"], row["consequent_labels"]) == ([1], ["=milk"], ["2"])


@pytest.mark.parametrize("extension", FORMATS)
def test_an_empty_table_gives_a_valid_file(tmp_path, extension):
    to = tmp_path / f"out{extension}"
    assert exported(mined(tmp_path / "r", [["a"]]), "rules", to) == []
    assert extension == ".jsonl" or b"confidence" in to.read_bytes()


@pytest.mark.parametrize("extension", FORMATS)
def test_sort_and_limit_keep_the_best_rows_across_batches(tmp_path, monkeypatch, extension):
    monkeypatch.setattr("basketry.output.export.BATCH_ROWS", 3)
    stored = mined(tmp_path / "r", SHOP)
    rows = exported(stored, "rules", tmp_path / f"out{extension}", sort="lift", limit=7)
    best = sorted(stored.table("rules")["lift"].to_pylist(), reverse=True)[:7]
    assert [float(row["lift"]) for row in rows] == pytest.approx(best)


@pytest.mark.parametrize("options", [{}, {"sort": "lift"}, {"limit": 31}, {"where": "freq > 4"}])
def test_rows_that_are_sorted_on_disk_come_in_the_same_order(tmp_path, monkeypatch, options):
    shops = mined(tmp_path / "r", {"north": SHOP, "south": SHOP[3:], "west": SHOP[:12]})
    batches = shops.table("rules").to_batches(5)
    monkeypatch.setattr(type(shops), "batches", lambda *_: iter(batches))
    expected = exported(shops, "rules", tmp_path / "in memory.jsonl", **options)
    monkeypatch.setattr("basketry.output.export._RUN_BYTES", 1500)
    monkeypatch.setattr(external_sort, "_LEAST_CHUNK_ROWS", 4)
    assert exported(shops, "rules", tmp_path / "on disk.jsonl", **options) == expected
    assert len(expected) > 20


@given(st.lists(st.lists(st.integers(0, 30), max_size=40), max_size=20), st.integers(1, 600), st.booleans())
def test_the_external_sort_agrees_with_a_plain_one(tmp_path, monkeypatch, parts, run_bytes, in_order):
    monkeypatch.setattr(external_sort, "_LEAST_CHUNK_ROWS", 3)
    batches = [
        pa.record_batch({"n": pa.array(part, pa.int64())}) for part in (sorted(parts) if in_order else parts)
    ]
    expected = sorted(n for part in parts for n in part)
    tables = external_sort.sorted_tables(
        batches, len(expected), lambda rows: rows.sort_by("n"), tmp_path, run_bytes
    )
    assert [n for table in tables for n in table["n"].to_pylist()] == expected
    assert os.listdir(tmp_path) == []


def test_where_chooses_rows_before_the_limit(cli, tmp_path):
    stored, to = mined(tmp_path / "r", SHOP), tmp_path / "out.parquet"
    where = "array_contains(consequent, 'milk') AND confidence < 1"
    ended = cli("export", tmp_path / "r", "--to", to, "--where", where, "--limit", 2, "--json")
    assert json.loads(ended.out) == {"table": "rules", "rows": 2, "exact": True, "to": str(to)}
    rules = stored.table("rules").to_pylist()
    fitting = [
        each["confidence"] for each in rules if each["consequent"] == ["milk"] and each["confidence"] < 1
    ]
    assert pq.read_table(to)["confidence"].to_pylist() == sorted(fitting, reverse=True)[:2]


@pytest.mark.parametrize("where", ["lift > 1", "lift <> 7", "NOT lift <= 1", "lift * 2 + abs(lift) >= 3"])
def test_a_measure_that_is_no_number_passes_no_comparison(tmp_path, where):
    stored = mined(tmp_path / "r", {"north": [["a", "b"], ["c"]], "south": [["c"]]})
    rows = exported(stored, "rules", tmp_path / "some.parquet", where=where)
    assert [row["store"] for row in rows] == ["north"] * 2
    rows = exported(stored, "rules", tmp_path / "others.parquet", where="lift IS NULL")
    assert [math.isnan(row["lift"]) for row in rows] == [True] * 2


@pytest.mark.parametrize("limit", [None, 3, 10**6])
def test_sorted_companions_list_each_pair_once(tmp_path, limit):
    local.companions(SHOP * 5, min_count=1).save(tmp_path / "r")
    stored, best = open_result(tmp_path / "r"), {}
    for row in stored.table("companions").to_pylist():
        pair = frozenset([row["item"], row["companion"]])
        best[pair] = max(row["confidence"], best.get(pair, 0))
    rows = exported(stored, None, tmp_path / "out.parquet", sort="confidence", limit=limit)
    assert [row["confidence"] for row in rows] == sorted(best.values(), reverse=True)[:limit]
    assert len({frozenset([row["item"], row["companion"]]) for row in rows}) == len(rows)
    assert len(best) < export(stored, None, tmp_path / "all.csv")


@pytest.mark.parametrize("extension", [*FORMATS, ".xlsx"])
def test_suggestions_for_carts_with_no_key_are_exported(cli, tmp_path, extension):
    mined(tmp_path / "r", SHOP)
    pq.write_table(pa.table({"items": [["bread"], ["yogurt", "milk"]]}), carts := tmp_path / "carts.parquet")
    assert cli("recommend", tmp_path / "r", carts, "--limit", 2, "-o", tmp_path / "offers").status == 0
    assert export(open_result(tmp_path / "offers"), None, to := tmp_path / f"out{extension}") == 4
    assert extension != ".parquet" or pq.read_table(to)["rank"].to_pylist() == [1, 2, 1, 2]


def test_the_next_export_removes_what_a_killed_one_left(tmp_path):
    stored = mined(tmp_path / "r", SHOP)
    code = (
        "import os, pathlib; from basketry.output.whole_file import whole_file\n"
        "with whole_file('out.csv', False) as path: path.write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    assert len(os.listdir(tmp_path)) > 1
    export(stored, "rules", tmp_path / "out.csv")
    assert sorted(os.listdir(tmp_path)) == ["out.csv", "r"]


def test_a_workbook_that_outgrows_the_memory_is_refused_unless_limited(tmp_path):
    stored = mined(tmp_path / "r", SHOP)
    with pytest.raises(LimitError, match=r"--memory.*--limit"):
        export(stored, "rules", tmp_path / "out.xlsx", memory="8k")
    assert export(stored, "rules", tmp_path / "out.xlsx", memory="8k", limit=2) == 2


def test_an_approximate_result_says_so_in_each_row(tmp_path):
    stored = store(tmp_path / "r", {"itemsets": ROWS}, exact=False)
    assert [row["approximate"] for row in exported(stored, None, tmp_path / "out.jsonl")] == [True, True]


def test_recommendations_go_by_basket_and_rank_and_long_ids_keep_their_digits(tmp_path):
    table = pa.table(
        {"order": [2, 1, 1], "rank": [1, 2, 1], "item": [10**17 + 1, 5, 6], "lift": [math.pi] * 3}
    )
    rows = exported(store(tmp_path / "r", {"recommendations": table}), None, tmp_path / "out.jsonl")
    assert [row["item"] for row in rows] == [6, 5, 10**17 + 1]


@pytest.mark.parametrize(("level", "names"), [(None, ["milk", "tea", "tea"]), ("aisle", [None] * 3)])
def test_companions_go_by_item_and_rank_and_only_items_have_labels(tmp_path, level, names):
    tables = {
        "companions": pa.table({"item": ["3", "1", "2"], "companion": ["1", "2", "1"], "rank": [1, 1, 1]}),
        "labels": pa.table({"item": ["1", "2"], "label": ["tea", "milk"]}),
    }
    rows = exported(store(tmp_path / "r", tables, companion_level=level), None, tmp_path / "out.jsonl")
    assert [row["item_label"] for row in rows] == ["tea", "milk", "3"]
    assert [row.get("companion_label") for row in rows] == names


def test_any_table_is_written_as_it_stands(tmp_path):
    stored = store(tmp_path / "r", {"itemsets": ROWS, "labels": pa.table({"item": ["a"], "label": ["tea"]})})
    assert (
        write_table(ROWS.take([1, 0]), ComparisonKind("A", "B"), tmp_path / "out.parquet", False, stored) == 2
    )
    assert pq.read_table(tmp_path / "out.parquet")["items_labels"].to_pylist() == [["tea", "b"], ["tea"]]


def test_a_failed_export_keeps_the_earlier_file_and_a_good_one_its_permissions(tmp_path):
    stored = mined(tmp_path / "r", SHOP)
    (to := tmp_path / "out.csv").write_text("earlier")
    to.chmod(0o640)
    with pytest.raises(InputError, match="--overwrite"):
        export(stored, "itemsets", to)
    with pytest.raises(InputError, match="colour"):
        export(stored, "itemsets", to, overwrite=True, where="colour = 'red'")
    assert to.read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["out.csv", "r"]
    assert len(exported(stored, "itemsets", to, limit=1, overwrite=True)) == 1
    assert stat.S_IMODE(to.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("to", "sort", "message"),
    [
        ("out.txt", None, r"\.csv, \.graphml, \.jsonl, \.parquet, \.xlsx"),
        ("out.csv", "lift", "choose from freq, support"),
        ("r/itemsets/out.csv", None, "among the result's"),
        ("file/out.csv", None, "Cannot write"),
        ("somewhere://else/out.csv", None, "on this machine"),
    ],
)
def test_a_mistake_names_the_way_out(tmp_path, monkeypatch, to, sort, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        export(mined("r", [["a"]]), "itemsets", to, sort)


def test_the_command_loads_no_library_that_is_slow_to_start(tmp_path):
    mined(tmp_path / "r", SHOP)
    code = (
        "import sys, basketry.cli; basketry.cli.run(['export', 'r', '--to', 'out.csv']);"
        "print({'duckdb', 'numba', 'psutil', 'pyspark', 'sqlglot'} & set(sys.modules))"
    )
    said = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    assert re.fullmatch(r"Wrote \d+ rules to out.csv\nset\(\)\n", said)
