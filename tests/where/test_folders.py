"""A condition on a folder's column skips files unopened, and never changes the answer."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
from basketry import local
from basketry.engine.embedded import EmbeddedEngine
from basketry.input.opening import open_input
from basketry.input.where import selected
from basketry.options import InputOptions


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = pa.table(columns)
    if path.suffix == ".parquet":
        pq.write_table(rows, path)
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, rows.to_pylist())))
    else:
        lines = [rows.column_names, *(row.values() for row in rows.to_pylist())]
        path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))


def items(api, folder, where):
    result = api.mine(str(folder), basket="order", item="sku", where=where, min_count=1, max_length=1)
    return "".join(sorted(item for (item,) in oracle.itemsets_of(result.itemsets)))


@pytest.mark.parametrize(
    ("engine", "ending"),
    [
        ("embedded", "csv"),
        ("embedded", "jsonl"),
        ("embedded", "parquet"),
        pytest.param("spark", "parquet", marks=pytest.mark.spark),
    ],
    indirect=["engine"],
)
def test_a_file_that_cannot_pass_is_not_opened(api, tmp_path, ending):
    write(tmp_path / f"day=2024-02-01/a.{ending}", order=[1, 1], sku=["a", "b"], n=[1, 0])
    (damaged := tmp_path / "day=2024-01-01").mkdir()
    (damaged / f"a.{ending}").write_bytes(b'PAR1"\xff\0\0\0\0')
    where = "n > 0 AND day BETWEEN '2024-01-15' AND current_date AND order < 9"
    assert items(api, tmp_path, where) == "a"


def test_a_column_of_the_files_is_not_judged_by_a_folder_of_its_name(tmp_path):
    write(tmp_path / "shop=1/a.parquet", order=[1], sku=["a"], shop=[2])
    write(tmp_path / "shop=2/a.parquet", order=[2], sku=["b"], shop=[2])
    assert items(local, tmp_path, "shop = 2") == "ab"


def test_a_folders_column_keeps_the_type_that_all_the_files_give_it(tmp_path):
    for shop in ("7", "007"):
        write(tmp_path / f"shop={shop}/a.parquet", order=[1], sku=[shop])
    result = local.mine(tmp_path, basket="order", item="sku", where="shop = '7'", by="shop", min_count=1)
    assert [each["segment"] for each in result.manifest["segments"]] == ["7"]


PARTS = {
    "shop = 1": lambda shop, n: shop == 1,
    "shop != 2": lambda shop, n: shop not in (2, None),
    "shop IS NULL": lambda shop, n: shop is None,
    "n = 1": lambda shop, n: n == 1,
    "(shop = 2 OR n = 0)": lambda shop, n: shop == 2 or n == 0,
    "shop BETWEEN n AND 1": lambda shop, n: shop is not None and n <= shop <= 1,
}


@settings(max_examples=30)
@given(st.lists(st.sampled_from(list(PARTS)), min_size=1, max_size=3, unique=True), st.booleans())
def test_skipping_keeps_the_rows_that_the_condition_keeps(tmp_path, parts, is_either):
    rows = {"a": (1, 0), "b": (1, 1), "c": (2, 0), "d": (2, 1), "e": (None, 0), "f": (None, 1)}
    for sku, (shop, n) in rows.items():
        write(tmp_path / (f"shop={shop}" if shop else "") / f"{sku}.parquet", order=[1], sku=[sku], n=[n])
    engine = EmbeddedEngine()
    where, holds = (" OR " if is_either else " AND ").join(parts), any if is_either else all
    table = open_input(engine, [str(tmp_path)], InputOptions(where=where)).data
    kept = [
        sku
        for batch in selected(engine, table, [1], where=where)[0].collect()
        for sku in batch[0].to_pylist()
    ]
    assert sorted(kept) == [sku for sku, row in rows.items() if holds(PARTS[part](*row) for part in parts)]
