import sys

import pyarrow as pa
import pytest

from basketry.errors import InputError, NeedsSparkError

deltalake = pytest.importorskip("deltalake")


@pytest.fixture
def table(tmp_path):
    """A partitioned table that has lost a row and gained a column."""
    path = tmp_path / "lake" / "sales"
    rows = pa.table({"id": [1, 2, 3], "Shop": ["007", "007", "7"], "items": [["tea"], ["deleted"], ["jam"]]})
    deltalake.write_deltalake(path, rows, partition_by="Shop")
    deltalake.DeltaTable(path).delete("id = 2")
    later = pa.table({"id": [4], "Shop": ["a b"], "items": [["oil"]], "paid": [True]})
    deltalake.write_deltalake(path, later, mode="append", schema_mode="merge")
    return path


def test_a_delta_table_is_read_through_its_log(baskets, engine, table):
    assert baskets(table, engine, by="shop") == [("007", ["tea"]), ("7", ["jam"]), ("a b", ["oil"])]


def test_a_uri_a_format_and_a_filter_change_nothing(baskets, table):
    assert baskets(table.as_uri(), format="delta", where="paid IS NULL") == [["jam"], ["tea"]]


def test_a_damaged_table_is_refused(baskets, table):
    for file in (table / "Shop=7").iterdir():
        file.unlink()
    with pytest.raises(InputError, match="cannot be read as a Delta table"):
        baskets(table)


def test_without_the_package_it_is_named_and_spark_may_try(baskets, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(NeedsSparkError, match="pip install deltalake"):
        baskets(table)
