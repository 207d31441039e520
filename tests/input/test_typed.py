import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from pyspark.sql.types import LongType

from basketry.errors import InputError

LISTS = pa.table({"id": [1, 2, 3], " Items": [[1, 2], None, []]})


@pytest.mark.parametrize(
    ("name", "save"),
    [("a [1].parquet", pq.write_table), ("_a.parquet", pq.write_table), ("a.orc", pa.orc.write_table)],
)
def test_the_one_array_column_is_the_default_and_keeps_its_type(read, tmp_path, name, save):
    save(LISTS, str(tmp_path / name))
    result = read(tmp_path / name)
    assert (result.baskets, result.skipped, result.source.item_type) == ([[], [1, 2]], 1, LongType())


@pytest.mark.parametrize(
    "content",
    [
        '\ufeff{"items": ["a", "b"]}\r\n\r\n{"items": ["c"]}\r\n',
        '[\n {"items": ["a", "b"]},\n {"items": ["c"]}\n]\n',
        '["a", "b"]\n["c"]\n',
    ],
)
def test_json_is_read_as_lines_of_objects_or_arrays_or_as_one_array(read, write, content):
    assert read(write(content, "a.json")).baskets == [["a", "b"], ["c"]]


@pytest.mark.parametrize("content", ['{"items": ["a"]}\n{"items": ["b"\n', '["a"]\n["b"\n'])
def test_a_broken_json_line_is_refused(read, write, content):
    with pytest.raises(InputError, match=r"a\.jsonl"):
        read(write(content, "a.jsonl"))


@pytest.mark.parametrize("places", [("", "2024"), ("shop=N", "shop=S")])
def test_parquet_files_in_subfolders_are_all_read(read, tmp_path, places):
    for place in places:
        (folder := tmp_path / "_продажи 100%" / place).mkdir(parents=True)
        pq.write_table(LISTS, folder / "a.parquet")
    assert read(tmp_path / "_продажи 100%").baskets == [[], [], [1, 2], [1, 2]]


def test_a_nanosecond_timestamp_does_not_hide_the_other_columns(read, tmp_path):
    pq.write_table(LISTS.append_column("at", pa.array([1, 2, 3], pa.timestamp("ns"))), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").baskets == [[], [1, 2]]


@pytest.mark.parametrize("other", [{"id": [4]}, {"id": [4], " Items": [["a"]]}])
def test_parquet_files_that_disagree_on_a_needed_column_are_refused(read, tmp_path, other):
    pq.write_table(LISTS, tmp_path / "a.parquet")
    pq.write_table(pa.table(other), tmp_path / "b.parquet")
    with pytest.raises(InputError, match=r"'items' is list.* in .*a.parquet and .* in .*b.parquet"):
        read(tmp_path)


def test_an_unreadable_file_format_or_table_is_a_short_refusal(read, write):
    for origin, flags, cause in [
        (write("a,b\n", "a.parquet"), {}, "cannot be read as Parquet"),
        (write("a,b\n", "a.xlsx"), {}, "cannot be read as a workbook"),
        (write("a,b\n"), {"format": "nonsense"}, "nonsense"),
        (write("{}", "a.json"), {"encoding": "cp1252"}, "only as UTF-8"),
        ([], {"from_table": "absent"}, "absent.*cannot be found"),
    ]:
        with pytest.raises(InputError, match=cause) as refusal:
            read(origin, **flags)
        assert len(str(refusal.value)) < 600


def test_a_catalog_table_is_read_and_rows_without_a_value_are_skipped(read, spark):
    rows = "(1, 1.5D), (1, double('nan')), (2, NULL), (NULL, 2.5D)"
    spark.sql(f"SELECT * FROM VALUES {rows} AS t(`order.id`, item)").createOrReplaceTempView("sales")
    result = read([], from_table="sales", basket="order.id", item="item")
    spark.catalog.dropTempView("sales")
    assert (result.baskets, result.skipped) == ([[1.5]], 3)


def test_a_dataframe_takes_the_same_layouts(read, spark):
    frame = spark.sql("SELECT * FROM VALUES (true, 2.5, 'N'), (false, NULL, 'S') AS t(a, b, shop)")
    assert read(frame, layout="one-hot", by="shop").by("segment") == [("N", ["a", "b"]), ("S", [])]
    assert read(spark.sql("SELECT 'a; b' AS cell"), items="cell").baskets == [["a", "b"]]


@pytest.mark.parametrize("flags", [{"items": "nested"}, {"basket": "id", "item": "nested"}])
def test_nested_items_are_refused(read, spark, flags):
    with pytest.raises(InputError, match="plain value"):
        read(spark.sql("SELECT 1 AS id, array(array(1)) AS nested"), **flags)
