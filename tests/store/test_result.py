import datetime
import json
import os

import pyarrow as pa
import pyarrow.dataset as ds
import pytest

from basketry.engine import Rows
from basketry.errors import InputError, LimitError, NeedsSparkError
from basketry.store.draft import writing
from basketry.store.result import open_result
from basketry.store.target import check_target
from store.stored import EMBEDDED, FACTS, ROWS, store


def rewrite_from_itself(engine, path):
    shares = [[pa.record_batch({"items": [[str(n)]], "freq": [n]})] for n in range(4)]
    four, none = engine.over(shares), engine.over([[], []])
    tables = {"itemsets": Rows(four, ROWS.schema, 4), "companions": Rows(none, ROWS.schema, 0)}
    earlier = store(path, tables, engine)
    assert (earlier.rows("itemsets"), earlier.rows("companions")) == (4, 0)
    assert earlier.read(engine, "companions").schema == earlier.schema("companions") == ROWS.schema
    some = earlier.read(engine, "itemsets").batches.map(lambda rows: rows.filter(rows["freq"].to_numpy() > 1))
    later = store(path, {"itemsets": Rows(some, ROWS.schema, 2)}, engine)
    assert sorted(later.table("itemsets")["freq"].to_pylist()) == [2, 3]
    assert sum(later.read(engine, "itemsets").batches.map(len).collect()) == later.rows("itemsets") == 2
    assert not later.has("companions")


@pytest.mark.portable
def test_a_result_is_rewritten_from_itself_on_an_awkward_path(engine, tmp_path):
    path = tmp_path / "sales [1] 100%" / "r {é}"
    rewrite_from_itself(engine, path)
    assert ds.dataset(path / "itemsets").count_rows() == 2
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.slow
@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("renames", [False, True])
def test_results_live_on_hadoop_file_systems_too(spark, tmp_path, monkeypatch, bare, renames):
    from basketry.engine.spark.engine import SparkEngine

    if not renames:
        monkeypatch.setattr("basketry.engine.spark.hadoop._RENAMING_SCHEMES", ())
    session, view = spark.newSession(), f"table{bare:d}{renames:d}"
    session.conf.set(f"fs.viewfs.mounttable.{view}.link./mount", f"file://{tmp_path}")
    if bare:
        session.conf.set("fs.defaultFS", f"viewfs://{view}")
    rewrite_from_itself(SparkEngine(session), ("" if bare else f"viewfs://{view}") + "/mount/r [1]")
    assert os.listdir(tmp_path) == ["r [1]"]


def test_the_manifest_is_strict_json_without_credentials(tmp_path):
    facts = {
        "input": {"paths": ["s3a://key:hunter2@bucket/a"], "text": True},
        "day": datetime.date(2024, 1, 2),
        "x": float("nan"),
    }
    store(tmp_path / "r", {"itemsets": ROWS}, format_version=0, **facts)
    manifest = json.loads((tmp_path / "r" / "manifest.json").read_text(), parse_constant=pytest.fail)
    assert manifest["input"]["paths"] == ["s3a://***@bucket/a"]
    assert (manifest["format_version"], manifest["day"]) == (2, "2024-01-02")
    assert manifest["tables"]["itemsets"]["rows"] == 2


@pytest.mark.parametrize("failure", [LimitError, KeyboardInterrupt])
def test_a_failed_run_leaves_the_earlier_result_and_nothing_else(result, failure):
    def run():
        with writing(EMBEDDED, result, overwrite=True) as draft:
            draft.write("itemsets", ROWS[:1])
            raise failure

    with pytest.raises(failure):
        run()
    assert open_result(result).table("itemsets").to_pylist() == ROWS.to_pylist()
    assert os.listdir(result.parent) == ["result"]


def test_a_result_is_replaced_only_with_overwrite(result):
    with pytest.raises(InputError, match="--overwrite"):
        check_target(EMBEDDED, result, overwrite=False)


def test_an_empty_folder_needs_no_overwrite(tmp_path):
    with writing(EMBEDDED, tmp_path, overwrite=False) as draft:
        draft.write("itemsets", ROWS)
        draft.manifest = FACTS
    assert open_result(f"file://{tmp_path}").rows("itemsets") == 2


def test_a_broken_link_beside_the_result_is_no_obstacle(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert store(tmp_path / "result", {"itemsets": ROWS}).rows("itemsets") == 2


def test_a_link_to_a_result_stays_a_link(result):
    (link := result.with_name("latest")).symlink_to(result)
    store(link, {"itemsets": ROWS[:1]})
    assert link.is_symlink()
    assert open_result(result).rows("itemsets") == 1


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_another_folder_is_neither_replaced_nor_opened(tmp_path, name):
    (tmp_path / name).write_text('{"format_version": 1}')
    with pytest.raises(InputError, match="not a Basketry result"):
        check_target(EMBEDDED, tmp_path, overwrite=True)
    with pytest.raises(InputError, match="not a Basketry result"):
        open_result(tmp_path)


@pytest.mark.parametrize(
    "source", ["result", "result/itemsets", "res*/itemsets/*.parquet", "x/../result/a.csv"]
)
def test_a_result_that_contains_the_input_is_not_replaced(result, source):
    with pytest.raises(InputError, match="contains the input"):
        check_target(EMBEDDED, result, overwrite=True, inputs=[f"{result.parent}/{source}"])


def test_an_input_beside_the_result_is_no_obstacle(result):
    with writing(
        EMBEDDED, result, overwrite=True, inputs=[f"{result}.csv", f"{result.parent}/*.csv"]
    ) as draft:
        draft.write("itemsets", ROWS[:1])
        draft.manifest = FACTS
    assert open_result(result).rows("itemsets") == 1


def test_places_that_cannot_hold_a_result_are_refused(result, monkeypatch):
    with pytest.raises(InputError, match="is a file"):
        check_target(EMBEDDED, result / "manifest.json", overwrite=True)
    with pytest.raises(InputError, match="is a file"):
        check_target(EMBEDDED, result / "manifest.json" / "below", overwrite=True)
    with pytest.raises(InputError, match="Cannot reach"):
        open_result("unheard-of://place/result")
    with pytest.raises(NeedsSparkError, match="Only Spark reaches viewfs"):
        check_target(EMBEDDED, "viewfs://place/result", overwrite=True)
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(InputError, match="no permission"):
        check_target(EMBEDDED, result.parent / "new" / "result", overwrite=True)
    monkeypatch.chdir(result)
    with pytest.raises(InputError, match="working folder"):
        check_target(EMBEDDED, ".", overwrite=True)
