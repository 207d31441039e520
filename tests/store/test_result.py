import datetime
import json
import os
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from pyarrow import fs

from basketry.errors import InputError, LimitError
from basketry.store.result import check_target, open_result, writing
from basketry.options import Tuning
from basketry.engine.rows import Rows
from basketry.engine.spark.session import is_classic
from report.made_results import store

ROWS = pa.table({"items": [["a"], ["a", "b"]], "freq": [3, 2]})


@pytest.fixture
def result(tmp_path):
    store(tmp_path / "result", {"itemsets": ROWS})
    return tmp_path / "result"


def rewrite_from_itself(spark, path):
    frame = spark.range(4, numPartitions=2).selectExpr("array(string(id)) as items", "id as freq")
    with writing(spark, path, overwrite=False) as draft:
        draft.write("itemsets", Rows.of(frame, 4, Tuning()))
        draft.write("rules", Rows.of(frame.limit(0), 0, Tuning()))
        assert (draft.tables["itemsets"]["rows"], draft.tables["rules"]["rows"]) == (4, 0)
    earlier = open_result(path, spark)
    assert earlier.frame(spark, "rules").columns == earlier.schema("rules").names == ["items", "freq"]
    with writing(spark, path, overwrite=True) as draft:
        draft.write("itemsets", Rows.of(earlier.frame(spark, "itemsets").where("freq > 1"), 2, Tuning()))
    later = open_result(path, spark)
    assert sorted(later.table("itemsets")["freq"].to_pylist()) == [2, 3]
    assert later.frame(spark, "itemsets").count() == later.rows("itemsets") == 2
    assert not later.has("rules")


def test_spark_rewrites_a_result_from_itself_on_an_awkward_path(spark, tmp_path):
    path = tmp_path / "sales [1] 100%" / "r {é}"
    rewrite_from_itself(spark, path)
    assert ds.dataset(path / "itemsets").count_rows() == 2
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.slow
@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("renames", [False, True])
def test_results_live_on_hadoop_file_systems_too(spark, tmp_path, monkeypatch, bare, renames):
    if not is_classic(spark):
        pytest.skip("a Connect client has no Hadoop")
    if not renames:
        monkeypatch.setattr("basketry.engine.spark.hadoop._RENAMING_SCHEMES", ())
    session, view = spark.newSession(), f"table{bare:d}{renames:d}"
    session.conf.set(f"fs.viewfs.mounttable.{view}.link./mount", f"file://{tmp_path}")
    if bare:
        session.conf.set("fs.defaultFS", f"viewfs://{view}")
    rewrite_from_itself(session, ("" if bare else f"viewfs://{view}") + "/mount/r [1]")
    assert os.listdir(tmp_path) == ["r [1]"]


def test_the_manifest_is_strict_json_without_credentials(tmp_path):
    facts = {
        "input": {"paths": ["s3a://key:hunter2@bucket/a"]},
        "day": datetime.date(2024, 1, 2),
        "x": float("nan"),
    }
    store(tmp_path / "r", {"itemsets": ROWS}, format_version=0, **facts)
    manifest = json.loads((tmp_path / "r" / "manifest.json").read_text(), parse_constant=pytest.fail)
    assert manifest["input"] == {"paths": ["s3a://***@bucket/a"]}
    assert (manifest["format_version"], manifest["day"]) == (1, "2024-01-02")
    assert manifest["tables"]["itemsets"]["rows"] == 2


@pytest.mark.parametrize("failure", [LimitError, KeyboardInterrupt])
def test_a_failed_run_leaves_the_earlier_result_and_nothing_else(result, failure):
    def run():
        with writing(None, result, overwrite=True) as draft:
            draft.write("itemsets", ROWS[:1])
            raise failure

    with pytest.raises(failure):
        run()
    assert open_result(result).table("itemsets").to_pylist() == ROWS.to_pylist()
    assert os.listdir(result.parent) == ["result"]


def test_a_result_is_replaced_only_with_overwrite(result):
    with pytest.raises(InputError, match="--overwrite"):
        check_target(result, overwrite=False)


def test_an_empty_folder_needs_no_overwrite(tmp_path):
    with writing(None, tmp_path, overwrite=False) as draft:
        draft.write("itemsets", ROWS)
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
        check_target(tmp_path, overwrite=True)
    with pytest.raises(InputError, match="not a Basketry result"):
        open_result(tmp_path)


@pytest.mark.parametrize(
    "source", ["result", "result/itemsets", "res*/itemsets/*.parquet", "x/../result/a.csv"]
)
def test_a_result_that_contains_the_input_is_not_replaced(result, source):
    with pytest.raises(InputError, match="contains the input"):
        check_target(result, overwrite=True, inputs=[f"{result.parent}/{source}"])


def test_an_input_beside_the_result_is_no_obstacle(result):
    with writing(None, result, overwrite=True, inputs=[f"{result}.csv", f"{result.parent}/*.csv"]) as draft:
        draft.write("itemsets", ROWS[:1])
    assert open_result(result).rows("itemsets") == 1


def test_places_that_cannot_hold_a_result_are_refused(result, monkeypatch):
    with pytest.raises(InputError, match="is a file"):
        check_target(result / "manifest.json", overwrite=True)
    with pytest.raises(InputError, match="is a file"):
        check_target(result / "manifest.json" / "below", overwrite=True)
    with pytest.raises(InputError, match="Cannot reach"):
        open_result("unheard-of://place/result")
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(InputError, match="no permission"):
        check_target(result.parent / "new" / "result", overwrite=True)
    monkeypatch.chdir(result)
    with pytest.raises(InputError, match="working folder"):
        check_target(".", overwrite=True)


def test_a_missing_result_or_table_says_how_to_make_it(result):
    with pytest.raises(InputError, match="basketry mine"):
        open_result(result.with_name("other"))
    with pytest.raises(InputError, match="basketry rules"):
        open_result(result).batches("rules")


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda part: part.unlink(), "is missing"),
        (lambda part: part.write_bytes(part.read_bytes()[:-9]), "has changed"),
        (lambda part: part.write_bytes(bytes(part.stat().st_size)), "cannot be read"),
        (lambda part: part.with_name("copy.parquet").write_bytes(part.read_bytes()), "was added"),
        (lambda part: (part.parents[1] / "manifest.json").write_text("{"), "missing or unreadable"),
    ],
)
def test_a_damaged_result_is_refused(result, damage, fault):
    damage(next((result / "itemsets").iterdir()))
    with pytest.raises(InputError, match=f"is damaged: .* {fault}"):
        open_result(result).table("itemsets")


def test_a_newer_format_is_refused(result):
    manifest = open_result(result).manifest | {"format_version": 2}
    del manifest["tables"]
    (result / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="Upgrade Basketry"):
        open_result(result)


@pytest.mark.slow
def test_reading_a_result_starts_no_jvm(result):
    code = (
        "import sys, psutil, basketry.output.report, basketry.output.export as e, basketry.store.result as s;"
        "e.export(s.open_result(sys.argv[1]), 'itemsets', sys.argv[1] + '.csv');"
        "print(psutil.Process().children())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, result], text=True) == "[]\n"


def test_a_uri_is_written_and_read_through_arrow_as_an_object_store(tmp_path, monkeypatch):
    def from_uri(uri):
        return fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem()), unquote(uri.removeprefix("s3://"))

    monkeypatch.setattr(
        "basketry.locations.locate.fs", SimpleNamespace(FileSystem=SimpleNamespace(from_uri=from_uri))
    )
    store("s3a://bucket/sales [1]/", {"itemsets": ROWS})
    stored = store("s3a://bucket/sales [1]", {"itemsets": ROWS[:1]})
    assert stored.table("itemsets").num_rows == 1
    assert stored.folder.uri == "s3a://bucket/sales [1]"
    assert os.listdir(tmp_path / "bucket") == ["sales [1]"]
