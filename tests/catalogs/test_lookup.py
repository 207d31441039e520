"""Where an item's name comes from, and how its spelling is cleaned."""

from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry import local
from basketry.core.items.labels import Cleaning
from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError
from basketry.input import Input
from basketry.input.readers.memory import memory_table
from basketry.options import CatalogOptions, InputOptions, split_options

LONG = {"basket": "o", "item": "sku"}


def values(data, column, items, engine=None, **flags):
    data = memory_table(data, None) if isinstance(data, pa.Table) else [data]
    input = Input(
        engine or EmbeddedEngine(threads=2), data, *split_options(flags, InputOptions, CatalogOptions)
    )
    found = input.values(column, pa.array(items), input.cleaning)
    return list(zip(*found.to_pydict().values(), strict=True))


def test_an_item_takes_its_commonest_name_among_the_rows_that_pass(engine, write):
    path = write("o,sku,Name,qty\n1,a,Y,1\n2, a ,Y,1\n3,a,X,1\n4,a,X,-1\n1,b,Z,1\n2,b,W,1\n1,c,,1\n")
    assert values(path, " name", list("abc"), engine, **LONG, where="qty > 0") == [("a", "Y"), ("b", "W")]


@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.sampled_from("aAb"), st.sampled_from(["x", "y", " x", "", None])),
        min_size=1,
    )
)
def test_labels_counted_beside_the_baskets_are_those_of_a_second_read(rows):
    table = pa.Table.from_pylist([dict(zip(["o", "sku", "name"], row, strict=True)) for row in rows])
    table = pa.Table.from_batches(table.to_batches(3))
    votes = Counter((sku.lower(), name.strip()) for _, sku, name in rows if name)
    ranked = sorted(votes, key=lambda pair: (-votes[pair], pair[1]))
    expected = sorted(dict(reversed(ranked)).items())
    mined = local.mine(table, **LONG, label="name", fold_case=True, min_count=1).labels
    assert sorted(zip(*mined.to_pydict().values(), strict=True)) == expected
    assert values(table, "name", ["a", "b"], **LONG, fold_case=True) == expected


def test_a_label_in_the_input_costs_no_second_read():
    reads = []
    table = memory_table(pa.table({"o": [1, 1], "sku": [5, 6], "name": ["tea", "jam"]}), None)

    class Counted(type(table)):
        def read(self, *arguments):
            return super().read(*arguments).map(lambda batch: reads.append(len(batch)) or batch)

    table.__class__ = Counted
    input = Input(EmbeddedEngine(), table, InputOptions(**LONG), CatalogOptions(label="name"))
    input.source.batches.collect()
    assert input.values("name", pa.array([5]), input.cleaning)["value"].to_pylist() == ["tea"]
    assert sum(reads) == 2


def test_catalogs_chain_on_a_shared_column_and_keys_take_the_items_type(engine, write):
    products = write("name,sku,aisle_id\nMilk,1,7\nMilk,1,7\nTea,02,8\nOdd,x,7\n", "products.csv")
    aisles = memory_table(pa.table({"aisle_id": [7.0, 8.0], "aisle": ["dairy", "drinks"]}), None)
    sales = pa.table({"o": [1], "sku": [1]})
    found = values(sales, "aisle", [1, 2, 3], engine, **LONG, catalog=[products, aisles])
    assert found == [(1, "dairy"), (2, "drinks")]


def test_a_compound_item_is_joined_on_all_its_columns(write):
    catalog = write("size,sku,name\nS,7,small tea\nL,7,large tea\n", "products.csv")
    flags = {"basket": "o", "item": ["sku", "size"], "catalog": catalog}
    assert values(write("o,sku,size\n1,7,L\n"), "name", ["7 / L"], **flags) == [("7 / L", "large tea")]


def test_the_encoding_applies_to_catalogs(write):
    catalog = write("id,name\na,café\n", "products.csv", "cp1252")
    assert values(write("a,b\n"), "name", ["a"], catalog=catalog, encoding="cp1252") == [("a", "café")]


def test_a_key_with_two_values_is_refused(write):
    catalog = write("name,id\nMilk,a\nTea,a\n", "products.csv")
    with pytest.raises(InputError, match=r"products.csv: id 'a' is there more than once.*'Milk' and 'Tea'"):
        values(write("a,b\n"), "name", ["a"], catalog=catalog)


def test_a_missing_column_lists_those_present(write):
    catalog = write("sku,name\na,Milk\n", "products.csv")
    with pytest.raises(InputError, match=r"'aisle'.*has: o, sku.*products.csv has: sku, name"):
        values(write("o,sku\n1,a\n"), "aisle", ["a"], **LONG, catalog=catalog)


def test_text_is_cleaned_and_typed_items_keep_their_spelling():
    cells = pa.array([" tea\0", "\ufefftea\x1a", "cafe\u0301", "green\u00a0tea", "\u00a0", " ", "", None])
    assert Cleaning(from_text=True)(cells).to_pylist() == ["tea", "tea", "café", "green tea", *[None] * 4]
    assert Cleaning()(cells).to_pylist() == [*cells[:4].to_pylist(), *[None] * 4]
    assert oracle.itemsets_of(local.mine([[" ", "a"]], min_count=1).itemsets) == {("a",): 1}
