from unittest.mock import ANY

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chance_oracle
from basketry import InputError, LimitError, local
from companions.shops import KEYS, Sale, about, busy_shop, customers, receipts, rows_of, shops, skus_of

_ORDER = ("items", "antecedent", "consequent", "store")


def expected_rows(plain, table, sales, least):
    """The rows of a run that knows no customers, with theirs counted one by one."""
    rows = rows_of(plain, table, *_ORDER)
    for row in rows:
        items = {item for side in _ORDER[:3] for item in row.get(side, [])}
        own = [
            sale for sale in sales if items <= skus_of(sale) and sale.store == row.get("store", sale.store)
        ]
        repeats = chance_oracle.repeats([()] * len(own), [sale.customer for sale in own], ())
        row["customers"], row["effective_customers"] = customers(own), len(own) / repeats
        if table == "rules":
            segments, counts = (
                len(plain.manifest.get("segments", [None])),
                ("freq", "antecedent_freq", "expected_freq"),
            )
            tests = chance_oracle.rule_tests(plain.manifest["frequent_items"], len(items)) * segments
            row["p_value"] = chance_oracle.p_value(*map(row.get, counts), tests, repeats)
            row["evidence"] = ANY
        if "store" in row:
            row["frequent"] &= row["customers"] >= least

    def sides(row):
        return str([row.get(side) for side in _ORDER[:3]])

    passing = {sides(row) for row in rows if row.get("frequent", row["customers"] >= least)}
    return [row for row in rows if sides(row) in passing]


def check(result, plain, sales, least):
    for table in ("itemsets", "rules"):
        expected = expected_rows(plain, table, sales, least)
        assert rows_of(result, table, *_ORDER) == about(expected)
        assert result.manifest[table] == sum(row.get("frequent", True) for row in expected)


@settings(max_examples=40)
@given(
    shops.map(lambda sales: sales[1:]),
    st.sampled_from(["all", "closed", "maximal", "generators"]),
    st.sampled_from([None, "store"]),
    st.sampled_from([None, 2, 4]),
)
def test_customers_are_the_different_buyers_of_all_the_items(sales, kind, by, least):
    table, options = receipts(sales), KEYS | {"min_count": 2, "min_confidence": 0.3, "kind": kind, "by": by}
    parts = pa.Table.from_batches(table.to_batches(len(table) // 3 + 1))
    result = local.mine(parts, **options, customer="customer", min_customers=least, threads=2)
    check(result, local.mine(table, **options), sales, least or 0)


@pytest.mark.parametrize("by", [pytest.param(None, marks=pytest.mark.slow), "store"])
def test_a_customers_baskets_meet_from_all_tasks(api, by):
    sales, options = busy_shop(1200), KEYS | {"min_count": 60, "min_confidence": 0.3, "by": by}
    table = receipts(sales)
    result = api.mine(table, **options, customer="customer", min_customers=38, task_memory="64k")
    check(result, local.mine(table, **options), sales, 38)
    assert result.manifest["rules"]


@pytest.mark.parametrize("by", [None, "store"])
def test_rules_from_a_stored_result_keep_the_column_and_may_ask_for_more(by, tmp_path, cli):
    sales, options = busy_shop(300), KEYS | {"min_count": 10, "by": by}
    local.mine(receipts(sales), **options, customer="customer", min_customers=12).save(tmp_path / "sets")
    plain = local.mine(receipts(sales), **options, min_confidence=0.2)
    check(local.load(tmp_path / "sets").with_rules(min_confidence=0.2), plain, sales, 12)
    flags = ["--min-confidence", 0.2, "--min-customers", 20, "-o", tmp_path / "rules"]
    assert cli("rules", tmp_path / "sets", *flags).status == 0
    expected = expected_rows(plain, "rules", sales, 20)
    assert expected
    assert rows_of(local.load(tmp_path / "rules"), "rules", *_ORDER) == about(expected)


def test_min_customers_alone_asks_for_no_rules_and_needs_customers():
    table, options = receipts(busy_shop(50)), KEYS | {"min_count": 5}
    assert "rules" not in local.mine(table, **options, customer="customer", min_customers=2).manifest
    with pytest.raises(InputError, match="needs --customer"):
        local.mine(table, **options, min_customers=2)
    with pytest.raises(InputError, match="Mine again with --customer"):
        local.mine(table, **options).rules(min_customers=2)


def test_an_empty_cell_in_a_file_is_a_customer_of_its_own(tmp_path):
    (tmp_path / "sales.csv").write_text("receipt,sku,card\n1,a,007\n2,a,7\n3,a,\n4,a, \n5,a,007\n")
    result = local.mine(tmp_path / "sales.csv", **KEYS, min_count=1, customer="card")
    (row,) = result.itemsets.to_pylist()
    assert (row["freq"], row["customers"], row["effective_customers"]) == (5, 4, 25 / 7)


def test_a_placeholder_whose_baskets_exceed_a_task_is_named():
    table = receipts([Sale([("a", 1.0), ("b", 1.0)], 999, "N")] * 6000)
    with pytest.raises(LimitError, match="the customer 999 do not fit"):
        local.mine(table, **KEYS, min_count=1, customer="customer", task_memory="128k", threads=1)
