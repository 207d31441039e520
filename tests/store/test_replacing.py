"""What --overwrite keeps: the user's files, and who may read the result."""

import json
import os
import shutil
import stat

import pytest

from basketry.errors import InputError
from basketry.store.draft import writing
from basketry.store.result import open_result
from store.stored import EMBEDDED, FACTS, FORMAT_1, ROWS, store


def files_in(folder):
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if not file.is_dir())


def test_files_folders_and_links_that_the_manifest_does_not_list_are_kept(result):
    (result / "rules.csv").write_text("an export")
    (result / "empty").mkdir()
    (result / "up").symlink_to(result.parent)
    assert store(result, {"companions": ROWS}).rows("companions") == 2
    assert sorted(os.listdir(result)) == ["companions", "empty", "manifest.json", "rules.csv", "up"]
    assert (result / "rules.csv").read_text() == "an export"
    assert os.listdir(result.parent) == ["result"]


@pytest.mark.parametrize("name", ["itemsets/notes.txt", "labels/notes.txt", "labels"])
def test_a_file_that_would_spoil_a_table_is_refused_and_kept(result, name):
    (result / name).parent.mkdir(exist_ok=True)
    (result / name).write_text("mine")
    before = files_in(result)
    with pytest.raises(InputError, match="in the way"):
        store(result, {"itemsets": ROWS, "labels": ROWS})
    assert files_in(result) == before


def test_a_manifest_cannot_have_files_outside_the_result_deleted(result):
    (outside := result.with_name("sales.csv")).write_text("a,b")
    manifest = open_result(result).manifest
    manifest["tables"][".."] = {"rows": 1, "files": {"sales.csv": 3}}
    manifest["tables"]["itemsets"]["files"]["../../sales.csv"] = 3
    (result / "manifest.json").write_text(json.dumps(manifest))
    (result / "notes.txt").touch()
    store(result, {"itemsets": ROWS})
    assert outside.read_text() == "a,b"


@pytest.mark.parametrize("name", ["result", "model"])
def test_spark_s_markers_and_a_model_s_metadata_go_with_the_result(tmp_path, name):
    folder = shutil.copytree(FORMAT_1 / name, tmp_path / name)
    stored = store(folder, {"itemsets": ROWS})
    (part,) = stored.manifest["tables"]["itemsets"]["files"]
    assert files_in(folder) == [f"itemsets/{part}", "manifest.json"]


def test_only_a_model_replaces_one_that_mllib_saved(tmp_path):
    for name in ("data/part-0.parquet", "data/_SUCCESS", "metadata/part-00000", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text('{"class":"org.apache.spark.ml.fpm.FPGrowthModel"}')
    with pytest.raises(InputError, match="not a Basketry result"):
        store(tmp_path, {"itemsets": ROWS})
    with writing(EMBEDDED, tmp_path, overwrite=True, model=True) as draft:
        draft.write("itemsets", ROWS)
        draft.manifest = FACTS
    assert sorted(os.listdir(tmp_path)) == ["itemsets", "manifest.json", "notes.txt"]


@pytest.mark.parametrize("theirs", [[], ["notes.txt"]])
@pytest.mark.parametrize(("folders", "files"), [(0o700, 0o600), (0o2770, 0o660)])
def test_replacing_keeps_the_permissions(result, theirs, folders, files):
    def modes():
        return {(each.is_dir(), stat.S_IMODE(each.stat().st_mode)) for each in [result, *result.rglob("*")]}

    for name in theirs:
        (result / name).touch()
    for each in [result, *result.rglob("*")]:
        each.chmod(folders if each.is_dir() else files)
    with writing(EMBEDDED, result, overwrite=True) as draft:
        assert stat.S_IMODE(os.stat(draft.folder.path).st_mode) == folders
        draft.write("itemsets", ROWS)
        draft.write("labels", ROWS)
    assert modes() == {(True, folders), (False, files)}
