import pytest

from basketry.errors import InputError
from basketry.input import item_values
from basketry.options import split_options
from basketry.options import CatalogOptions, InputOptions


@pytest.fixture
def values(spark):
    def values(origin, column, **flags):
        origin = origin if hasattr(origin, "sparkSession") else [str(origin)]
        return sorted(
            map(tuple, item_values(spark, origin, *split_options(flags, InputOptions, CatalogOptions), column).collect())
        )

    return values


def test_an_item_takes_its_commonest_name_among_the_rows_that_pass(values, write):
    path = write("o,sku,Name,qty\n1,a,Y,1\n2, a ,Y,1\n3,a,X,1\n4,a,X,-1\n1,b,Z,1\n2,b,W,1\n1,c,,1\n")
    assert values(path, " name", basket="o", item="sku", where="qty > 0") == [("a", "Y"), ("b", "W")]


def test_catalogs_chain_on_a_shared_column_and_keys_take_the_items_type(values, write, spark):
    products = write("name,sku,aisle_id\nMilk,1,7\nMilk,1,7\nTea,02,8\nOdd,x,7\n", "products.csv")
    aisles = spark.sql("SELECT * FROM VALUES (7.0D, 'dairy'), (8.0D, 'drinks') AS t(aisle_id, aisle)")
    sales = spark.sql("SELECT 1 AS o, 1 AS sku")
    found = values(sales, "aisle", basket="o", item="sku", catalog=[products, aisles])
    assert found == [(1, "dairy"), (2, "drinks")]


def test_a_key_with_two_values_is_refused(values, write):
    catalog = write("name,id\nMilk,a\nTea,a\n", "products.csv")
    with pytest.raises(InputError, match=r"products.csv: id 'a' is there more than once.*'Milk' and 'Tea'"):
        values(write("a,b\n"), "name", catalog=catalog)


def test_a_missing_column_lists_those_present(values, write):
    catalog = write("sku,name\na,Milk\n", "products.csv")
    with pytest.raises(InputError, match=r"'aisle'.*has: o, sku.*products.csv has: sku, name"):
        values(write("o,sku\n1,a\n"), "aisle", basket="o", item="sku", catalog=catalog)
