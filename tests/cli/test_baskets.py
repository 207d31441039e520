"""`baskets`: from a result's items back to the baskets that hold them."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
from basketry import InputError, local

LONG = {"basket": "order", "item": "sku", "min_count": 1}
SALES = """order,card,sku,name,aisle
1,ann,G,Gin,spirits
1,ann,T,Tonic,mixers
2,bob,T,Tonic,mixers
2,bob,G,Gin,spirits
2,bob,L,Limes,fruit
3,,T2,Tonic,mixers
3,,G,Gin,spirits
4,ann,L,Limes,fruit
"""


@pytest.fixture
def sales(tmp_path):
    (path := tmp_path / "sales.csv").write_text(SALES)
    return path


@pytest.fixture
def stored(sales):
    local.mine(sales, **LONG, label="name", customer="card").save(path := sales.with_name("result"))
    return path


def orders(rows):
    return sorted(row["order"] for row in oracle.rows_of(rows))


def test_a_row_has_the_key_the_customer_and_the_items(api, stored, caplog):
    rows = sorted(oracle.rows_of(api.baskets(api.load(stored), with_=["gin", "Tonic"])), key=str)
    assert rows == [
        {"order": "1", "card": "ann", "items": ["G", "T"]},
        {"order": "2", "card": "bob", "items": ["G", "L", "T"]},
        {"order": "3", "card": None, "items": ["G", "T2"]},
    ]
    assert "changed" not in caplog.text


@settings(max_examples=30)
@given(
    st.lists(st.lists(st.integers(0, 4), min_size=1), min_size=1),
    st.sets(st.integers(0, 3), min_size=1),
    st.booleans(),
)
def test_the_baskets_are_those_that_were_counted(baskets, wanted, exactly):
    baskets = [[0, 1, 2], [3], *baskets]
    rows = [{"order": at, "sku": item} for at, items in enumerate(baskets) for item in items]
    table = pa.Table.from_batches(pa.Table.from_pylist(rows).to_batches(4))
    result = local.mine(table, **LONG, exclude=4, max_basket_size=3)
    kept = {at: items for at, each in enumerate(baskets) if len(items := set(each) - {4}) <= 3}
    expected = [at for at, items in kept.items() if (items == wanted if exactly else items >= wanted)]
    found = local.baskets(result, with_=wanted, exactly=exactly)
    assert found.to_pylist() == [{"order": at, "items": sorted(kept[at])} for at in expected]


def test_the_command_takes_several_items_and_writes_a_file(cli, stored, tmp_path):
    shown = cli("baskets", stored, "--with", "G", "T", "--exactly").out
    assert "1 of 4" in shown
    assert "Gin, Tonic (T)" in shown
    for kind in ("csv", "xlsx"):
        to = tmp_path / f"gin.{kind}"
        summary = json.loads(cli("baskets", stored, "--to", to, "--with", "G", "--json").out)
        assert (summary["baskets"], summary["input_changed"], to.exists()) == (3, False, True)
    written = pyarrow.csv.read_csv(tmp_path / "gin.csv")
    assert (written.column_names, orders(written)) == (["order", "card", "items", "items_labels"], [1, 2, 3])


def test_it_says_when_the_input_has_changed_and_takes_another(cli, stored, sales):
    shutil.copy(sales, other := sales.with_name("other.csv"))
    sales.write_text(SALES.replace("4,ann,L", "4,ann,G"))
    changed = cli("baskets", stored, "--with", "G", "--json")
    assert "The input has changed" in changed.err
    assert (json.loads(changed.out)["baskets"], json.loads(changed.out)["input_changed"]) == (4, True)
    replaced = cli("baskets", stored, other, "--with", "G")
    assert ("3 of 4" in replaced.out, "changed" in replaced.err) == (True, False)


def test_levels_joins_and_segments_are_replayed(sales):
    cards = pa.table({"card": ["ann", "bob"], "town": ["Ely", "Rye"]})
    result = local.mine(sales, **LONG, level="aisle", join=cards, by="town", where="town IS NOT NULL")
    for name in ("fruit", "L"):
        assert local.baskets(result, with_=name).to_pylist() == [
            {"order": "2", "town": "Rye", "items": ["fruit", "mixers", "spirits"]},
            {"order": "4", "town": "Ely", "items": ["fruit"]},
        ]


def test_a_catalog_that_gave_only_labels_is_not_needed_again(sales, tmp_path):
    catalog = pa.table({"sku": ["L"], "title": ["Key limes"]})
    local.mine(sales, **LONG, catalog=catalog, label="title").save(tmp_path / "result")
    assert orders(local.baskets(tmp_path / "result", with_="key limes")) == ["2", "4"]


def test_baskets_without_a_key_are_their_items(tmp_path):
    (path := tmp_path / "lines.txt").write_text("tea,jam\nmilk,tea\njam\n")
    for data in (path, [["tea", "jam"], ["milk", "tea"], ["jam"]]):
        found = local.baskets(local.companions(data, min_count=1), with_="tea")
        assert found.to_pylist() == [{"items": ["jam", "tea"]}, {"items": ["milk", "tea"]}]


@pytest.mark.parametrize("name", ["customers", "levels", "segments"])
def test_a_result_of_the_first_format_finds_its_input_unchanged(cli, monkeypatch, name):
    monkeypatch.chdir(Path(__file__).parents[1] / "fixtures")
    result = local.load(f"format-1/{name}")
    item, freq = result.table("items").select(["item", "freq"]).to_pylist()[0].values()
    summary = json.loads(cli("baskets", f"format-1/{name}", "--with", item, "--json").out)
    assert (summary["baskets"], summary["input_changed"]) == (freq, False)


def test_what_cannot_be_listed_is_refused(stored, sales, tmp_path):
    with pytest.raises(InputError, match=r"is named 'Limez'\. The nearest: 'Limes'"):
        local.baskets(stored, with_="Limez")
    with pytest.raises(InputError, match="among the files that are read"):
        local.baskets(stored, with_="G", to=sales, overwrite=True)
    local.mine([["a"]], min_count=1).save(tmp_path / "memory")
    with pytest.raises(InputError, match="in memory"):
        local.baskets(tmp_path / "memory", with_="a")


@pytest.mark.parametrize("flag", ["where", "label"])
def test_a_strangers_expression_is_confined(stored, sales, flag):
    manifest = json.loads((path := Path(stored, "manifest.json")).read_text())
    manifest["request"] |= {flag: "sku IN (SELECT 'G')", "exclude": ["Limes"]}
    path.write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="A stored expression may use only"):
        local.baskets(stored, with_="G")
