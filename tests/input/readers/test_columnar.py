import datetime

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from basketry import local
from basketry.engine.embedded import EmbeddedEngine
from basketry.engine.sql import Sql
from basketry.errors import InputError, NeedsSparkError

LISTS = {"id": [1, 2, 3], " Items": [[1, 2], None, []]}
LONG = {"basket": "order", "item": "sku"}


@pytest.mark.parametrize(
    ("name", "save"),
    [("a [1].parquet", pq.write_table), ("_a.parquet", pq.write_table), ("a.orc", pa.orc.write_table)],
)
def test_the_one_array_column_is_the_default_and_keeps_its_type(api, tmp_path, name, save):
    save(pa.table(LISTS), str(tmp_path / name))
    manifest = api.mine(tmp_path / name, min_count=1).manifest
    assert (manifest["baskets"], manifest["itemsets"], manifest["skipped"]["rows"]) == (2, 3, 1)


@pytest.mark.parametrize("places", [("", "2024"), ("shop=N", "shop=S")])
def test_parquet_files_in_subfolders_are_all_read(baskets, put, tmp_path, places):
    for place in places:
        put(f"_продажи 100%/{place}/a.parquet", **LISTS)
    assert baskets(tmp_path / "_продажи 100%") == [[1, 2], [1, 2], [], []]


def test_orc_is_read_stripe_by_stripe(baskets, tmp_path):
    (tmp_path / "shop=N").mkdir()
    rows = pa.table({"order": [n // 2 for n in range(6000)], "sku": ["tea", "jam"] * 3000})
    pa.orc.write_table(rows, path := str(tmp_path / "shop=N" / "a.orc"), stripe_size=1, batch_size=999)
    assert pa.orc.ORCFile(path).nstripes > 1
    assert baskets(tmp_path, by="shop", **LONG) == [("N", ["jam", "tea"])] * 3000


def test_types_that_spark_lacks_are_read_on_both_engines(baskets, engine, put):
    path = put(
        "a.parquet",
        order=pa.array([10**18, 10**18, 10**17], pa.timestamp("ns", "Asia/Tokyo")),
        sku=pa.array([200, 7, 200], pa.uint8()),
        at=pa.array([10**18 + 1, 10**18 + 2, 3], pa.timestamp("ns")),
        slot=[datetime.time(9)] * 3,
    )
    found = baskets(path, engine, **LONG, by="slot", where="at >= '2000-01-01'")
    assert found == [("09:00:00.000000", [7, 200])]


def test_keys_that_differ_only_in_nanoseconds_are_not_merged(baskets, put):
    path = put("a.parquet", order=pa.array([1, 2], pa.timestamp("ns")), sku=["tea", "jam"])
    with pytest.raises(InputError, match="microsecond"):
        baskets(path, **LONG)


def test_files_may_differ_in_storage_width_order_and_letter_case(baskets, put, tmp_path):
    put("a.parquet", order=pa.array([1], pa.int32()), sku=pa.array(["tea"]).dictionary_encode(), note=[1])
    put("b.parquet", SKU=pa.array(["jam"], pa.large_string()), Order=[1], note=["x"])
    put("c.parquet", order=[2**40], sku=[None])
    put("d.parquet", order=pa.array([], pa.int64()), sku=pa.array([], pa.string()))
    assert baskets(tmp_path, **LONG) == [["jam", "tea"]]


def test_columns_of_one_file_may_differ_only_in_letter_case(baskets, put):
    assert baskets(put("a.parquet", tea=[True, False], Tea=[True, True]), layout="one-hot") == [
        ["Tea", "tea"],
        ["Tea"],
    ]


@pytest.mark.parametrize("other", [{"id": [4]}, {"id": [4], " Items": [["a"]]}])
def test_parquet_files_that_disagree_on_a_needed_column_are_refused(baskets, put, tmp_path, other):
    put("a.parquet", **LISTS)
    put("b.parquet", **other)
    with pytest.raises(InputError, match=r"'items' is list.* in .*a.parquet and .* in .*b.parquet"):
        baskets(tmp_path)


def test_a_long_id_is_not_rounded_to_fit_another_file_s_floats(baskets, put, tmp_path):
    put("a.parquet", order=[1], sku=[2**60 + 1])
    put("b.parquet", order=[1], sku=[1.0])
    with pytest.raises(InputError, match=r"a\.parquet"):
        baskets(tmp_path, **LONG)


def test_items_that_a_dictionary_has_and_no_basket_are_not_counted(put):
    items = pa.DictionaryArray.from_arrays([0, 0, 2], ["tea", "unsold", "jam"])
    for data in (put("a.parquet", order=[1, 2, 2], sku=items), pa.table({"order": [1, 2, 2], "sku": items})):
        assert local.mine(data, min_count=1, **LONG).manifest["items"] == 2
    assert local.mine([[0, 2]] * 50, min_count=1).manifest["items"] == 2


def test_an_unreadable_file_format_or_table_is_a_short_refusal(baskets, engine, put):
    needs_spark = engine.name == "embedded"
    for data, options, cause in [
        (put("a.parquet", "a,b\n"), {}, "cannot be read as Parquet"),
        (put("a.orc", "a,b\n"), {}, "cannot be read as ORC"),
        (put("a.xlsx", "a,b\n"), {}, "cannot be read as a workbook"),
        (put("a.csv", "a,b\n"), {"format": "nonsense"}, "nonsense"),
        (put("a.avro", "a,b\n"), {}, "avro"),
        ([], {"from_table": "absent"}, "Only Spark" if needs_spark else "absent.*cannot be found"),
    ]:
        with pytest.raises(InputError, match=cause) as refusal:
            baskets(data, engine, **options)
        assert len(str(refusal.value)) < 600
        assert isinstance(refusal.value, NeedsSparkError) == (needs_spark and "read as" not in cause)


FAR = {
    "order": [1, 2],
    "sku": ["tea", "jam"],
    "until": [datetime.datetime(9999, 12, 31), datetime.datetime(2024, 1, 1, 2)],
}


def test_sparks_timestamps_are_instants_and_may_be_far(baskets, tmp_path):
    rows = pa.table(FAR | {"sale": [{"at": each} for each in FAR["until"]]})
    pq.write_table(
        rows, path := tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    engine = EmbeddedEngine()
    engine.sql = Sql("America/New_York")
    for column in ("until", "sale.at"):
        found = baskets(path, engine, **LONG, by=f"date_format({column}, 'yyyy-MM-dd')")
        assert found == [("2023-12-31", ["jam"]), ("9999-12-30", ["tea"])]


def test_a_far_time_in_orc_takes_spark_only_if_it_is_used(baskets, engine, tmp_path):
    pa.orc.write_table(pa.table(FAR), path := str(tmp_path / "a.orc"))
    assert baskets(path, engine, **LONG) == [["jam"], ["tea"]]
    by = "date_format(until, 'yyyy-MM-dd H')"
    if engine.name == "embedded":
        with pytest.raises(NeedsSparkError, match="after 2262"):
            baskets(path, engine, **LONG, by=by)
    else:
        assert baskets(path, engine, **LONG, by=by) == [("2024-01-01 2", ["jam"]), ("9999-12-31 0", ["tea"])]


def test_a_nested_field_may_differ_in_case_but_not_be_missing(baskets, put, tmp_path):
    put("a.parquet", order=[1], lines=[[{"sku": "tea", "n": 1}]])
    put("b.parquet", order=[2], lines=[[{"SKU": "jam"}]])
    assert baskets(tmp_path, basket="order", item="lines.sku") == [["jam"], ["tea"]]
    with pytest.raises(InputError, match=r"'lines.n' is int64 in .*a.parquet and missing in .*b.parquet"):
        baskets(tmp_path, basket="order", item="lines.sku", where="lines.n > 0")
