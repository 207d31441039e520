import json

import pyarrow as pa
import pytest

from basketry.errors import InputError
from basketry.input.readers.memory import memory_table

ORDERS = [
    {"order": {"id": 1, "shop": "N", "lines": [{"sku": "tea", "n": 1}, {"sku": "jam", "n": 0}, None]}},
    {"order": {"id": 2, "shop": "S", "lines": [{"sku": "tea", "n": 2}]}},
    {"order": {"id": 3, "shop": "S", "lines": []}},
    {"order": None},
]


@pytest.fixture(params=["json", "parquet", "memory"])
def stored(request, put):
    def stored(rows):
        if request.param == "json":
            return put("a.jsonl", "\n".join(map(json.dumps, rows)))
        table = pa.Table.from_pylist(rows)
        return put("a.parquet", **table.to_pydict()) if request.param == "parquet" else memory_table(table)

    return stored


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"items": "order.lines.sku"}, [["jam", "tea"], ["tea"], []]),
        ({"items": "Order.Lines.SKU", "where": "order.shop = 'S'"}, [["tea"], []]),
        ({"items": "order.lines.sku", "where": "array_contains(order.lines.sku, 'jam')"}, [["jam", "tea"]]),
        (
            {"items": "order.lines.sku", "by": "order.shop"},
            [("N", ["jam", "tea"]), ("S", ["tea"]), ("S", [])],
        ),
        ({"basket": "order.id", "item": "order.shop"}, [["N"], ["S"], ["S"]]),
        ({"basket": "order.shop", "item": "order.lines.sku"}, [["jam", "tea"], ["tea"]]),
        ({"basket": "order.id", "item": "order.lines.sku", "where": "order.lines.n > 0"}, [["tea"], ["tea"]]),
    ],
)
def test_a_field_is_named_by_its_path(baskets, stored, options, expected):
    assert baskets(stored(ORDERS), **options) == expected


def test_orders_inside_an_array_are_baskets_once_their_key_is_named(baskets, stored):
    data = stored([{"page": 1, "all": ORDERS[:1]}, {"page": 2, "all": ORDERS[1:]}])
    key, sku = "all.order.id", "all.order.lines.sku"
    assert baskets(data, basket=key, items=sku) == [["jam", "tea"], ["tea"], []]
    assert baskets(data, basket=key, item=sku, by="page") == [(1, ["jam", "tea"]), (2, ["tea"])]
    with pytest.raises(InputError, match="plain value") as refusal:
        baskets(data, items=sku)
    assert list(refusal.value.tries) == [{"basket": (key,)}]


def test_fields_of_different_arrays_are_not_paired(baskets, stored):
    with pytest.raises(InputError, match="different arrays"):
        baskets(stored([{"a": [{"x": 1}], "b": [{"y": 2}]}]), basket="a.x", item="b.y")


def test_a_column_with_a_dot_in_its_name_is_itself(baskets, stored):
    assert baskets(stored([{"a": {"b": ["inner"]}, "a.b": ["own"]}]), items="a.b") == [["own"]]


def test_fields_are_found_on_both_engines(baskets, engine, put):
    path = put("a.parquet", order=[row["order"] for row in ORDERS])
    options = {"basket": "order.id", "item": "order.lines.sku", "where": "order.lines.n > 1"}
    assert baskets(path, engine, **options) == [["tea"]]
