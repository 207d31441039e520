import datetime
import gzip
import os

import pytest

from basketry.errors import InputError
from basketry.input.listing import list_files

TREE = [
    "a.csv",
    "_b.csv",
    "2024/c.csv",
    "2024/x [1]/d.csv",
    "_day=1/e.csv",
    *("_SUCCESS", ".a.csv.crc", "~$a.csv", "_metadata", "_temporary/0/f.csv", ".staging/g.csv"),
]


@pytest.fixture
def names(embedded, put, tmp_path):
    for name in TREE:
        put(f"shop [2] 100%/{name}", "tea\n")
    put("shop [2] 100%/empty.csv", "")
    return lambda *paths: "".join(sorted(file.location.name[-5] for file in list_files(embedded, paths)))


@pytest.mark.parametrize("spelled", [str, "file://{}".format, "file:{}".format, lambda path: path.as_uri()])
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("", "abcde"),
        ("/", "abcde"),
        ("/**/*.csv", "abcde"),
        ("/**", "abcde"),
        ("/*", "abcde"),
        ("/*.csv", "ab"),
        ("/2024/x [1]/*.csv", "d"),
        ("/20[0-9]?/c.csv", "c"),
        ("/{a,_b}.csv", "ab"),
        ("/_temporary/*/*.csv", "f"),
    ],
)
def test_paths_globs_and_uris_find_the_same_files(names, tmp_path, spelled, pattern, expected):
    assert names(spelled(tmp_path / "shop [2] 100%") + pattern) == expected


def test_a_file_that_is_given_twice_is_read_once(names, tmp_path):
    folder = tmp_path / "shop [2] 100%"
    assert names(f"{folder}/a.csv", f"{folder}/*.csv", folder.as_uri()) == "abcde"


def test_a_link_is_read_in_the_format_of_its_own_name(baskets, put, tmp_path):
    (tmp_path / "sales.parquet").symlink_to(put("blobs/0a1b", items=[["tea"]]))
    assert baskets(tmp_path / "sales.parquet") == [["tea"]]


@pytest.mark.parametrize(
    ("files", "given", "cause"),
    [
        ([], "absent.csv", "no such file"),
        (["a.csv"], "*.tsv", "no such file"),
        (["_SUCCESS"], "", "is empty"),
        (["a.zip"], "a.zip", "archive"),
        (["a.1.csv", "b.2.csv", "README.md"], "", r"several kinds.*\*\.csv'"),
        (["a.csv", "b.parquet"], "*", "mixes formats"),
    ],
)
def test_what_cannot_be_listed_is_refused(embedded, put, tmp_path, files, given, cause):
    for name in files:
        put(name, "tea\n")
    with pytest.raises(InputError, match=cause):
        list_files(embedded, [f"{tmp_path}/{given}"])


def test_a_pipe_or_a_broken_link_is_refused(embedded, put, tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    put("in/a.csv", "tea\n").with_name("b.csv").symlink_to(tmp_path / "gone")
    for name in ("pipe.csv", "in"):
        with pytest.raises(InputError, match="not a readable file"):
            list_files(embedded, [str(tmp_path / name)])


@pytest.mark.parametrize(
    ("folders", "values"),
    [
        (["007", "7", "12D"], ["007", "7", "12D"]),
        (["10%3A30", "a%2Fb", "__HIVE_DEFAULT_PARTITION__"], ["10:30", "a/b", None]),
        (["7", "-12"], [7, -12]),
        (["2024-02-29"], [datetime.date(2024, 2, 29)]),
        (["2024-02-30"], ["2024-02-30"]),
    ],
)
def test_folder_values_are_decoded_and_lose_nothing(baskets, put, tmp_path, folders, values):
    for folder in folders:
        put(f"run=5/shop={folder}/a.parquet", items=[["tea"]])
    assert baskets(tmp_path / "run=5", by="shop") == sorted(((value, ["tea"]) for value in values), key=repr)
    with pytest.raises(InputError, match="no column 'run'"):
        baskets(tmp_path / "run=5", by="run")


def test_a_file_beside_partition_folders_has_no_value_there(baskets, put, tmp_path):
    put("day=1/a.parquet", items=[["tea"]])
    put("old.parquet", items=[["jam"]])
    assert baskets(tmp_path, by="day") == [(1, ["tea"]), (None, ["jam"])]


def test_a_folder_that_is_named_like_a_table_s_log_is_not_one(baskets, put, tmp_path):
    put("metadata/a.parquet", items=[["tea"]])
    assert baskets(tmp_path) == [["tea"]]


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "streaming sink"),
    ],
)
@pytest.mark.parametrize(
    "given", ["", "/t", "/t/day=1", "/t/*/*.parquet", "/**/*.parquet", "/t/day=1/a.parquet"]
)
def test_a_log_is_never_bypassed(baskets, put, tmp_path, log, name, given):
    put(f"t/{log}", "{}")
    put("t/day=1/a.parquet", items=[["deleted"]])
    for path in (f"{tmp_path}{given}", f"{tmp_path.as_uri()}{given}"):
        with pytest.raises(InputError, match=name):
            baskets(path, format="parquet")


def test_a_file_beside_its_compressed_copy_is_refused(read, write, tmp_path):
    write("jam,tea\n", "sales.csv")
    write(gzip.compress(b"jam,tea\n"), "sales.csv.gz")
    with pytest.raises(InputError, match="compressed copy"):
        read(tmp_path)


def test_the_advised_glob_takes_the_kind_with_the_most_bytes(read, write, tmp_path):
    write("Sales\n", "README.md")
    write("jam,tea\n" * 9, "sales.csv")
    with pytest.raises(InputError, match=r"\*\.csv'"):
        read(tmp_path)
