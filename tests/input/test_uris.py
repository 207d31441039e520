"""A URI is read through Spark, and `file:` stands in for the other schemes."""

import pytest

from basketry.errors import InputError


@pytest.fixture
def small_splits(spark):
    spark.conf.set("spark.sql.files.maxPartitionBytes", "1500")
    yield
    spark.conf.unset("spark.sql.files.maxPartitionBytes")


@pytest.mark.usefixtures("small_splits")
def test_each_split_of_a_file_is_read_with_that_file_s_header(read, write):
    write("Title\nid,items\n" + "".join(f"{n},é|{n}\n" for n in range(200)), "in/a.csv")
    path = write("items;id\r\n" + "".join(f"é|{n};{n}\r\n" for n in range(200, 400)), "in/b.csv")
    result = read(path.parent.as_uri(), items="items")
    assert any(row.start for row in result.source.batches.frame.collect())
    assert result.baskets == sorted([str(n), "é"] for n in range(400))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_stated_encoding_applies(read, write, encoding):
    uri = write('café,"a\nb"\ntea\n'.encode(encoding)).as_uri()
    assert read(uri, encoding=encoding).baskets == [["a\nb", "café"], ["tea"]]


def test_bytes_that_are_not_utf_8_are_refused(read, write):
    with pytest.raises(InputError, match="not utf-8 text"):
        read(write(b"caf\xe9,tea\n").as_uri())


def test_a_missing_uri_is_a_short_refusal_without_its_credentials(read):
    with pytest.raises(InputError, match="cannot be read") as refusal:
        read("nowhere://me:hunter2@bucket/sales.csv")
    assert "hunter2" not in str(refusal.value)
    assert len(str(refusal.value)) < 300
