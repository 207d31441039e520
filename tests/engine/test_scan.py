"""Arrow must give the very rows that Spark would, or leave the reading to Spark."""

import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import basketry
import basketry.local
import oracle
from basketry.errors import InputError
from basketry.engine.spark import session
from basketry.engine import embedded as tasks
from basketry.engine.spark.scan import batches_of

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


def read_like_spark(frame):
    """Checks the rows, and returns whether Arrow read them."""
    stream = batches_of(frame)
    rows = [row for batch in stream.on_driver(2**20).collect() for row in batch.to_pylist()]
    assert sorted(rows, key=repr) == sorted((row.asDict() for row in frame.collect()), key=repr)
    return not stream.in_jvm


@pytest.mark.parametrize(
    ("columns", "by_arrow"),
    [
        (["store", "items", "id"], True),
        (["id AS store", "store AS id", "id AS again"], True),
        (["id + 1 AS id"], False),
        (["id", "part"], False),
        (["small"], False),
        (["day"], False),
    ],
)
def test_only_plain_columns_are_read_by_arrow(spark, folder, monkeypatch, columns, by_arrow):
    monkeypatch.setattr(tasks, "LEAST_TASK_BYTES", 10)
    frame = spark.read.parquet(str(folder)).selectExpr(*columns)
    assert read_like_spark(frame) == (by_arrow and session.is_classic(spark))


def test_filters_limits_and_missing_columns_are_left_to_spark(spark, folder):
    frame = spark.read.parquet(str(folder))
    assert not read_like_spark(frame.where("id > 2").select("id"))
    assert not read_like_spark(frame.where("part = 2").select("id"))
    assert not read_like_spark(frame.select("id").limit(0))
    assert not read_like_spark(spark.read.schema("id long, other long").parquet(str(folder)))


def test_a_file_that_is_named_twice_counts_as_often_as_in_spark(spark, folder):
    file = str(folder / "part=0" / "rows.parquet")
    read_like_spark(spark.read.parquet(file, file).select("id"))


def test_a_damaged_page_is_refused(spark, tmp_path):
    path, lists = tmp_path / "baskets.parquet", pa.table({"items": [["milk", "bread"]] * 9})
    pq.write_table(lists, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"milk", b"silk", 1))
    if session.is_classic(spark):
        with pytest.raises(InputError, match="damaged"):
            basketry.mine(path, spark=spark, min_count=1)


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
