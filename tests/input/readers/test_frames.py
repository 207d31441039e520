"""A DataFrame is mined as the very rows that Spark gives, whether Arrow or Spark reads its files."""

import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import basketry
import oracle
from basketry.engine.spark.engine import SparkEngine
from basketry.engine.spark.reading.frames import FrameTable
from basketry.engine.spark.starting import session
from basketry.errors import InputError, NeedsSparkError

pytestmark = pytest.mark.portable
ROWS = pa.table(
    {
        "id": range(6),
        "items": pa.array(
            [["a", "b"], None, [], ["c", None], ["a"], ["é"]], pa.large_list(pa.large_string())
        ),
        "store": pa.array(["x", "y", None, "x", "y", "x"]).dictionary_encode(),
        "small": pa.array([200] * 6, pa.uint8()),
        "day": [datetime.date(2020, 2, 29)] * 6,
    }
)


@pytest.fixture
def folder(tmp_path):
    for part, rows in enumerate([ROWS[:4], ROWS[:0], ROWS[4:]]):
        (tmp_path / "sales 100%" / f"part={part}").mkdir(parents=True)
        pq.write_table(rows, tmp_path / "sales 100%" / f"part={part}" / "rows.parquet", row_group_size=3)
    return tmp_path / "sales 100%"


@pytest.fixture
def by_arrow(embedded):
    """Whether Arrow reads the frame's files, and if so, checks the rows."""

    def by_arrow(frame):
        try:
            batches = FrameTable(frame).read(embedded, range(len(frame.columns))).collect()
        except NeedsSparkError:
            return False
        rows = [tuple(row.values()) for batch in batches for row in batch.to_pylist()]
        assert sorted(rows, key=repr) == sorted(map(tuple, frame.collect()), key=repr)
        return True

    return by_arrow


def test_only_plain_columns_are_read_by_arrow(spark, folder, by_arrow):
    frame = spark.read.parquet(str(folder))
    for columns in (["store", "items", "id"], ["id AS store", "store AS id", "id AS again"]):
        assert by_arrow(frame.selectExpr(*columns)) == session.is_classic(spark)
    for columns in (["id + 1 AS id"], ["id", "part"], ["small"], ["day"], ["items[0] AS store"]):
        assert not by_arrow(frame.selectExpr(*columns))


def test_filters_limits_and_missing_columns_are_left_to_spark(spark, folder, by_arrow):
    frame = spark.read.parquet(str(folder))
    assert not by_arrow(frame.where("id > 2").select("id"))
    assert not by_arrow(frame.where("part = 2").select("id"))
    assert not by_arrow(frame.select("id").limit(0))
    assert not by_arrow(spark.read.schema("id long, other long").parquet(str(folder)))


def test_a_file_that_is_named_twice_counts_as_often_as_in_spark(spark, folder, by_arrow):
    file = str(folder / "part=0" / "rows.parquet")
    assert by_arrow(spark.read.parquet(file, file).select("id")) == session.is_classic(spark)


def test_files_that_spark_lists_but_does_not_scan_are_not_mined(spark, folder):
    pq.write_table(ROWS, folder / "beside.parquet")
    pq.write_metadata(ROWS.schema, folder / "_common_metadata")
    frame = spark.read.parquet(str(folder)).select("items")
    assert basketry.mine(frame, min_count=1).baskets == frame.dropna().count()


def test_a_plan_whose_methods_have_changed_is_left_to_spark(spark, folder, monkeypatch):
    from py4j.java_gateway import JavaObject

    frame, find = spark.read.parquet(str(folder)).select("items"), JavaObject.__getattr__
    renamed = {"listFiles": "gone", "collectLeaves": "gone"}
    monkeypatch.setattr(JavaObject, "__getattr__", lambda self, name: find(self, renamed.get(name, name)))
    assert basketry.mine(frame, min_count=1).baskets == 5


def test_a_frame_names_the_files_that_it_reads(spark, folder):
    frame = spark.read.parquet(str(folder / "part=0"))
    for each in (frame, frame.where("id > 0")):
        (file,) = FrameTable(each).input_files
        assert SparkEngine(spark).locate(file).path == str(folder / "part=0" / "rows.parquet")


def test_a_damaged_page_is_refused(spark, tmp_path):
    path, lists = tmp_path / "baskets.parquet", pa.table({"items": [["milk", "bread"]] * 9})
    pq.write_table(lists, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"milk", b"silk", 1))
    for data in [path, spark.read.parquet(str(path))][: 1 + session.is_classic(spark)]:
        with pytest.raises(InputError, match="damaged"):
            basketry.mine(data, spark=spark, min_count=1)


def test_a_catalog_table_is_read_and_rows_without_a_value_are_skipped(spark):
    rows = "(1, 1.5D), (1, double('nan')), (2, NULL), (NULL, 2.5D)"
    spark.sql(f"SELECT * FROM VALUES {rows} AS t(`order.id`, item)").createOrReplaceTempView("sales")
    result = basketry.mine([], spark=spark, from_table="sales", basket="order.id", item="item", min_count=1)
    assert (oracle.itemsets_of(result.itemsets), result.manifest["skipped"]["rows"]) == ({(1.5,): 1}, 3)
    spark.catalog.dropTempView("sales")


def test_a_dataframe_takes_the_same_layouts(baskets, spark):
    def read(query, **options):
        return baskets(FrameTable(spark.sql(f"SELECT {query}")), SparkEngine(spark), **options)

    marks = "* FROM VALUES (true, 2.5, 'N'), (false, NULL, 'S') AS t(a, b, shop)"
    assert read(marks, layout="one-hot", by="shop") == [("N", ["a", "b"]), ("S", [])]
    assert read("'a; b' AS cell, INTERVAL 1 MONTH AS odd, NULL AS none", items="cell") == [["a", "b"]]
    assert read("array(named_struct('sku', 7)) AS lines", items="lines.sku") == [[7]]
    for options in ({"items": "nested"}, {"basket": "id", "item": "nested"}):
        with pytest.raises(InputError, match="plain value"):
            read("1 AS id, array(array(1)) AS nested", **options)


@pytest.mark.parametrize(
    "tuning", [{}, {"task_memory": "64k"}, {"algorithm": "son"}], ids=["driver", "outgrown", "executors"]
)
def test_a_long_table_gives_one_answer_wherever_it_is_grouped(spark, tmp_path, tuning):
    baskets = [basket for basket in oracle.random_baskets(3, 700, 10, 5) if basket]
    rows = [(key // 2 * 0.5, key % 2, item) for key, basket in enumerate(baskets) for item in basket]
    # Some baskets come in two runs, and some rows lack a key or an item.
    rows = [*rows[::2], (None, 0, rows[0][2]), (float("nan"), 0, rows[0][2]), (0.0, 0, None), *rows[1::2]]
    rows = [(-0.0 if key == 0 and at % 2 else key, *rest) for at, (key, *rest) in enumerate(rows)]
    table = pa.table(list(zip(*rows, strict=True)), ["order", "till", "sku"])
    pq.write_table(table, tmp_path / "long.parquet", row_group_size=500)
    asked = {"basket": ["order", "till"], "item": "sku", "min_count": 30}
    result = basketry.mine(tmp_path / "long.parquet", spark=spark, **asked, **tuning)
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(baskets, 30)
    assert (result.manifest["baskets"], result.manifest["skipped"]["rows"]) == (len(baskets), 3)
    assert oracle.itemsets_of(basketry.local.mine(table, **asked).itemsets) == oracle.frequent(baskets, 30)
