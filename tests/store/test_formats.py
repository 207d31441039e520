"""Results and models that earlier releases wrote. Every later release must open them whole."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import basketry
import oracle
from basketry import local
from basketry.store.result import open_result
from store.stored import FORMAT_1

FIXTURES = FORMAT_1.parent
BASKETS = oracle.letters("ab*2 a c")


def test_a_result_in_format_1_opens_and_gives_new_rules(api):
    result, expected = api.load(FORMAT_1 / "result"), oracle.frequent(BASKETS, 1)
    assert oracle.itemsets_of(result.itemsets) == expected
    assert oracle.rules_of(result.rules()) == oracle.rules(BASKETS, expected, 0.5)
    assert oracle.rules_of(result.rules(min_confidence=1)) == oracle.rules(BASKETS, expected, 1)
    assert dict(zip(*result.outcome.labels.to_pydict().values(), strict=True)) == {
        "a": "apples",
        "b": "bread",
        "c": "café",
    }


@pytest.mark.parametrize("format", ["format-1", "format-2"])
def test_a_stored_model_opens_and_predicts(frame, format):
    from basketry.ml import FPGrowthModel

    carts, model = frame([[1]], 1), FPGrowthModel.load(str(FIXTURES / format / "model"))
    assert oracle.itemsets_of(model.freqItemsets) == {(1,): 3, (2,): 2, (1, 2): 2}
    assert (model.getMinConfidence(), model.transform(carts).first()["next"]) == (0.6, [2])


def test_a_model_in_a_newer_format_is_refused(spark, tmp_path):
    from basketry.ml import FPGrowthModel

    manifest = Path(shutil.copytree(FORMAT_1 / "model", tmp_path / "model"), "manifest.json")
    manifest.write_text(json.dumps(open_result(FORMAT_1 / "model").manifest | {"format_version": 3}))
    with pytest.raises(basketry.InputError, match="Upgrade Basketry"):
        FPGrowthModel.load(str(tmp_path / "model"))


@pytest.mark.parametrize(
    "folder", sorted(FIXTURES.glob("format-*/*")), ids=lambda folder: f"{folder.parent.name}/{folder.name}"
)
def test_every_kind_of_stored_result_keeps_its_figures(folder, tmp_path):
    stored = open_result(folder)
    assert f"format-{stored.manifest['format_version']}" == folder.parent.name
    for table in stored.manifest["tables"]:
        written = pq.read_table(folder / table)
        assert len(written) > 0
        # As text, so that NaN equals NaN.
        assert str(stored.table(table).select(written.column_names).to_pylist()) == str(written.to_pylist())
    assert local.export(folder, tmp_path / "rows.xlsx") > 0
    if not stored.has("recommendations"):
        local.report(folder, tmp_path / "report.html")


@pytest.mark.parametrize("format", ["format-1", "format-2"])
def test_a_stored_result_still_reads_its_input_and_serves(format, monkeypatch):
    monkeypatch.chdir(FIXTURES)
    stored = local.load(f"{format}/customers")
    freq = oracle.itemsets_of(stored.itemsets)
    assert len(local.baskets(stored, with_=["gin", "tonic"])) == freq["gin", "tonic"]
    assert basketry.Recommender.load(f"{format}/customers").suggest(["gin"], limit=1)[0].item == "tonic"
