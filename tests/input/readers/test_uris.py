"""Files that only Spark reaches. Hadoop's viewfs, mounted on a local folder, stands in for HDFS."""

import json

import pytest

from basketry.engine.spark.engine import SparkEngine
from basketry.engine.spark.reading.readers import SparkReaders
from basketry.engine.spark.reading.server_files import ServerFiles
from basketry.errors import InputError, NeedsSparkError
from basketry.locations.location import Location


@pytest.fixture
def remote(baskets, spark, tmp_path):
    """Reads a path below `tmp_path` through Hadoop, in small splits."""
    mount = tmp_path.name.replace("_", "").lower()
    settings = {
        f"fs.viewfs.mounttable.{mount}.link./data": tmp_path.as_uri(),
        "fs.viewfs.impl.disable.cache": "true",
        "spark.sql.files.maxPartitionBytes": "1500",
    }
    for name, value in settings.items():
        spark.conf.set(name, value)
    yield lambda path, **options: baskets(f"viewfs://{mount}/data/{path}", SparkEngine(spark), **options)
    for name in settings:
        spark.conf.unset(name)


@pytest.mark.portable
def test_parquet_has_the_same_files_and_folder_values(remote, put):
    put("in 100%/slot=10%3A30/2024/a.parquet", items=[["tea"]])
    put("in 100%/slot=007/b [1].parquet", items=[["jam"]])
    put("in 100%/_temporary/c.parquet", items=[["uncommitted"]])
    assert remote("in 100%", by="slot") == [("007", ["jam"]), ("10:30", ["tea"])]


@pytest.mark.portable
def test_a_log_is_not_bypassed(remote, put):
    put("lake/t/a.parquet", items=[["deleted"]])
    put("lake/t/_delta_log/0.json", "{}")
    for path in ("lake", "lake/t/*.parquet"):
        with pytest.raises(InputError, match="Delta"):
            remote(path)


def test_files_that_spark_would_misread_are_refused(remote, put):
    put("in/a.parquet", items=[["tea"]])
    put("in/b.parquet", goods=[["jam"]])
    put("_c.parquet", items=[["oil"]])
    with pytest.raises(InputError, match=r"missing in .*b\.parquet"):
        remote("in", items="items")
    with pytest.raises(InputError, match="Rename it"):
        remote("_c.parquet")


def test_json_is_parsed_as_anywhere_else(remote, put):
    rows = [{"items": [2**53 + n]} for n in range(100)]
    put("lines.jsonl", "\n".join(map(json.dumps, rows)))
    put("array.json", json.dumps(rows, indent=1))
    assert remote("lines.jsonl") == remote("array.json") == [row["items"] for row in rows]


def test_each_split_of_a_file_is_read_with_that_file_s_header(remote, put):
    put("in/a.csv", "Title\nid,items\n" + "".join(f"{n},é|{n}\n" for n in range(200)))
    put("in/b.csv", "items;id\r\n" + "".join(f"é|{n};{n}\r\n" for n in range(200, 400)))
    assert remote("in", items="items") == sorted(([str(n), "é"] for n in range(400)), key=repr)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_stated_encoding_applies(remote, put, encoding):
    put("a.csv", 'café,"a\nb"\ntea\n'.encode(encoding))
    assert remote("a.csv", encoding=encoding, layout="lines") == [["a\nb", "café"], ["tea"]]


def test_bytes_that_are_not_utf_8_are_refused(remote, put):
    put("a.csv", b"caf\xe9,tea\n")
    with pytest.raises(InputError, match=r"(?i)not utf-8"):
        remote("a.csv")


def test_an_unknown_scheme_is_a_short_refusal_without_its_credentials(baskets, engine):
    with pytest.raises(NeedsSparkError if engine.name == "embedded" else InputError) as refusal:
        baskets("nowhere://me:hunter2@bucket/sales.csv", engine)
    assert "hunter2" not in str(refusal.value)
    assert len(str(refusal.value)) < 300


def test_a_connect_server_leaves_out_no_file_and_no_column(baskets, spark, put, tmp_path, monkeypatch):
    """Its client lists and reads through Spark alone, as any session can."""
    engine = SparkEngine(spark)
    monkeypatch.setattr(SparkReaders, "on_server", lambda _, path: Location(ServerFiles(spark, ""), path))
    put("in/x=1/a.parquet", items=[["tea"]])
    put("in/x=2/b.parquet", goods=[["jam"]])
    put("in/x=2/_extra.parquet", items=[["oil"]])
    with pytest.raises(InputError, match=r"x=2/_\*\.parquet.*Rename it"):
        baskets(tmp_path / "in", engine, items="items")
    (tmp_path / "in/x=2/_extra.parquet").unlink()
    with pytest.raises(InputError, match=r"missing in .*b\.parquet"):
        baskets(tmp_path / "in", engine, items="items")
    put("text/a.csv", "order,sku\n1,tea\n")
    assert baskets(tmp_path / "text", engine, basket="order", item="sku") == [["tea"]]
    put("text/_extra.csv", "order,sku\n2,jam\n")
    with pytest.raises(InputError, match="Rename it"):
        baskets(tmp_path / "text", engine, basket="order", item="sku")
