import csv
import json

import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given
from hypothesis import strategies as st

from basketry import InputError, Recommender, local
from basketry.results import COMPANIONS
from companions.shops import KEYS, busy_shop, check_companions, companions, receipts, rows_of

SALES = busy_shop(300)
FLAGS = ["--basket", "receipt", "--item", "sku"]


@pytest.fixture
def sales_file(tmp_path):
    pyarrow.csv.write_csv(receipts(SALES), tmp_path / "sales.csv")
    return tmp_path / "sales.csv"


def test_a_result_is_saved_loaded_exported_and_reported(api, sales_file, tmp_path):
    options = {"value": "money", "customer": "customer"}
    api.companions(sales_file, **KEYS, **options, label="brand").save(tmp_path / "result")
    stored = api.load(tmp_path / "result")
    rows = check_companions(stored, SALES, **options)
    assert (len(stored.companions) if api.engine.name == "embedded" else stored.companions.count()) == len(
        rows
    )
    assert {row["items"][0]: row["freq"] for row in rows_of(stored, "itemsets")}["a"] == rows[0]["item_freq"]
    assert stored.export(tmp_path / "pairs.csv") == len(rows)
    with (tmp_path / "pairs.csv").open(encoding="utf-8-sig") as file:
        assert [(row["item"], int(row["rank"])) for row in csv.DictReader(file)] == [
            (row["item"], row["rank"]) for row in rows
        ]
    stored.report(tmp_path / "report.html")
    assert "companions" in (tmp_path / "report.html").read_text()
    with pytest.raises(InputError, match="this result is of `companions`"):
        stored.rules()


def test_the_summary_leads_with_the_best_pairs_each_once(cli, sales_file):
    best = sorted(companions(SALES), key=lambda row: (-row["excess"], row["item"], row["companion"]))
    expected = list(dict.fromkeys(tuple(sorted((row["item"], row["companion"]))) for row in best))[:10]
    summary = json.loads(cli("companions", sales_file, *FLAGS, "--json").out)
    assert [(row["item"], row["companion"]) for row in summary["top_companions"]] == expected
    assert summary["companions"] == len(best)
    printed = cli("companions", sales_file, *FLAGS).out.splitlines()
    assert [tuple(line.split()[:2]) for line in printed[-len(expected) :]] == expected


def test_recommend_and_evaluate_take_the_result(cli, sales_file, tmp_path):
    assert cli("companions", sales_file, *FLAGS, "--limit", 1, "-o", tmp_path / "result").status == 0
    (best,) = [row["companion"] for row in companions(SALES, limit=1) if row["item"] == "b"]
    assert [each.item for each in Recommender.load(tmp_path / "result").suggest(["b"])] == [best]
    (later := tmp_path / "later.csv").write_text(f"receipt,sku\n0.5,b\n0.5,{best}\n")
    evaluated = json.loads(cli("evaluate", tmp_path / "result", later, "--json").out)
    assert evaluated["settings"][0]["hit_rate"] > 0


def test_for_is_a_flag_and_a_key_of_a_toml_file(cli, sales_file, tmp_path):
    (tmp_path / "job.toml").write_text('for = ["b", "c"]\nlimit = 1\n')
    for flags in (["--for", "b", "--for", "c", "--limit", 1], ["--config", tmp_path / "job.toml"]):
        summary = json.loads(cli("companions", sales_file, *FLAGS, *flags, "--json").out)
        assert summary["request"]["for"] == ["b", "c"]
        assert sorted(row["item"] for row in summary["top_companions"]) == ["b", "c"]


def test_a_category_does_not_take_the_label_of_an_item_with_its_name():
    catalog = pa.table({"id": [1, 2, 3], "name": ["gin", "lime", "salt"], "aisle": ["3", "1", "2"]})
    options = {"catalog": catalog, "label": "name", "companion_level": "aisle", "for_": "gin"}
    result = local.companions([[1, 2]] * 5 + [[3, 4]] * 5, **options)
    assert result.companions.select(["item", "companion"]).to_pylist() == [{"item": 1, "companion": "1"}]
    assert '>gin</td><td style="text-align: left">1<' in result._repr_html_()


@given(
    st.dictionaries(
        st.permutations(range(5)).map(lambda each: tuple(each[:2])), st.integers(1, 4), min_size=1
    ),
    st.integers(1, 6),
    st.integers(1, 8),
)
def test_the_best_pairs_do_not_depend_on_the_batches(excesses, limit, batch_rows):
    rows = [{"item": item, "companion": other, "excess": float(n)} for (item, other), n in excesses.items()]
    rows = [row | {"p_value": row["item"] % 2 / 2, "evidence": 0.0} for row in rows]
    once = {}
    for row in sorted(rows, key=lambda row: (row["p_value"], -row["excess"], row["item"], row["companion"])):
        once.setdefault(frozenset((row["item"], row["companion"])), row)
    batches = pa.Table.from_pylist(rows).to_batches(batch_rows)
    best = COMPANIONS.leading(batches, {"by": None, "companion_level": None}, limit)
    assert best.to_pylist() == list(once.values())[:limit]
