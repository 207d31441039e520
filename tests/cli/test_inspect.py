"""`inspect`, and the command that it ends with."""

import json
import random
import shlex

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import oracle
from basketry import local
from basketry.engine.embedded import EmbeddedEngine
from basketry.input.readers.memory import memory_table
from basketry.pipeline.inspect import inspect_input

GOODS = [
    f"{colour} {thing}"
    for colour in ("red", "blue", "green", "white")
    for thing in ("mug", "bag", "tin", "hat")
]
NAMES = {f"{1000 + at}": name for at, name in enumerate(GOODS)}
NAMES |= {f"{2000 + at}A": f"card number {at}" for at in range(60)} | {"3000": "carriage clock"}


def sales(orders=300):
    """A shop with postage, cancelled orders, two very long orders and an id in the wrong case."""
    pick, rows = random.Random(1), []
    for order in range(orders):
        skus = list(NAMES) if order < 2 else [*pick.sample(list(NAMES)[:16], 2), *["3000"] * (order % 9 == 0)]
        rows += [(f"{order}", sku, NAMES[sku], pick.choice([1, 2, 6]), 2.5) for sku in skus]
        rows += [(f"{order}", "P", "Royal Mail", 1, order / 10 + 1)] * (order % 2)
        rows += [(f"C{order}", sku, NAMES[sku], -1, 2.5) for sku in skus[:2] if order % 10 == 5]
    rows += [("7", "2000a", NAMES["2000A"], 1, 2.5)]
    return pa.table(
        dict(zip(["order_id", "sku", "title", "n", "price"], zip(*rows, strict=True), strict=True))
    )


def as_csv(path, table):
    rows = [table.column_names, *zip(*table.to_pydict().values(), strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def test_what_stands_out_is_carried_into_the_options(api):
    found = api.inspect(sales(), basket="order_id", item="sku")
    assert found.stats.baskets == 330
    assert "30 cancelled orders whose keys start with 'C'" in found.findings[0].text
    advised = {
        "where": "n > 0",
        "exclude": ("P",),
        "max_basket_size": 20,
        "fold_case": True,
        "label": "title",
    }
    assert found.options.items() >= advised.items()
    assert local.mine(sales(), **found.options).manifest["baskets"] == found.advised.baskets == 298


def test_the_command_says_what_was_guessed_and_runs(cli, tmp_path):
    path = as_csv(
        tmp_path / "my sales.csv", sales().rename_columns(["order_id", "sku", "name", "quantity", "price"])
    )
    shown = cli("inspect", path).out
    assert "Guessed --basket order_id --item sku" in shown
    summary = json.loads(cli("inspect", path, "--json").out)
    assert (summary["baskets"], summary["command"]) == (330, shown.splitlines()[-1])
    assert summary["guessed"].keys() == {"basket", "item"}
    mined = cli(*shlex.split(summary["command"])[1:])
    assert mined.status == 0
    assert "red mug" in mined.out
    assert "Royal Mail" not in mined.out


def test_clean_sales_draw_no_findings():
    table = sales().filter(~pc.field("sku").isin(["P", "2000a"]) & (pc.field("n") > 0))
    assert local.inspect(table.slice(154), basket="order_id", item="title").findings == []


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("Order Status", ["paid", "Cancelled", None, "paid"]),
        ("is_returned", [False, True, None, False]),
        ("returned", [0, 1, 0, 0]),
        ("Qty", ["2", "-1", "NA", "1"]),
        ("amount", [2.5, -2.5, 0.0, 1.0]),
    ],
)
def test_only_the_rows_that_were_undone_are_left_out(column, cells):
    table = pa.table({"o": [1, 2, 3, 4], "sku": list("abcd"), column: cells})
    options = local.inspect(table, basket="o", item="sku", where="o < 4 OR o = 4").options
    mined = local.mine(table, **options | {"min_support": None, "min_count": 1})
    assert sorted(oracle.itemsets_of(mined.itemsets)) == [("a",), ("c",), ("d",)]


def test_fees_and_placeholders_are_noticed_by_name_in_any_layout():
    baskets = [["tea", "jam", "Express shipping"], ["tea", "postage stamp", "NONE"], ["jam", "coffee"]] * 10
    assert local.inspect(baskets).options["exclude"] == ("Express shipping", "NONE")


def test_names_are_found_in_a_catalog():
    catalog = pa.table({"sku": [1, 2, 3], "aisle": ["hot drinks"] * 3, "name": ["tea", "coffee", "cocoa"]})
    assert local.inspect([[1, 2], [2, 3]], catalog=catalog).options["label"] == "name"


@pytest.mark.parametrize(("companions", "confidence"), [(1, 0.9), (4, 0.2), (12, 0.05)])
def test_the_confidence_is_one_that_the_data_reaches(companions, confidence):
    baskets = [
        [f"{group}a{left}", f"{group}b{right}"]
        for group in range(2)
        for left in range(companions)
        for right in range(companions)
    ]
    assert local.inspect(baskets * 10).options["min_confidence"] == confidence


@pytest.mark.slow
def test_online_retail_gets_named_rules_without_postage_or_cancelled_orders(public_data):
    found = local.inspect(public_data / "online_retail")
    assert "3,836 cancelled orders" in found.findings[0].text
    result = local.mine(public_data / "online_retail", **found.options)
    labels = dict(zip(*result.labels.to_pydict().values(), strict=True))
    top = result.outcome.top("rules", 20).to_pylist()
    names = [labels[item] for rule in top for item in rule["antecedent"] + rule["consequent"]]
    assert len(top) == 20
    assert not [name for name in [*names, *labels.values()] if "POSTAGE" in name]
    assert result.manifest["baskets"] + result.manifest["skipped"]["large_baskets"] == 19_960


@pytest.mark.slow
@pytest.mark.parametrize("name", ["groceries.csv", "BreadBasket_DMS.csv", "BMS-WebView-1.dat", "chess.dat"])
def test_the_command_gives_rules_on_public_data(cli, public_data, name):
    command = shlex.split(cli("inspect", public_data / name).out.splitlines()[-1])
    assert 500 < json.loads(cli(*command[1:], "--json").out)["rules"] < 1_000_000


def test_a_word_for_nothing_is_a_product_if_it_has_a_price_or_a_category():
    items = ["curry", "rice", "dal", "lassi", "chai", "nan"]
    rows = {"o": [at // 3 for at in range(120)], "sku": items * 20}
    flags = {"basket": "o", "item": "sku"}
    assert local.inspect(pa.table(rows), **flags).options["exclude"] == ("nan",)
    for column in ({"price": [2.5] * 120}, {"kind": ["food", "food", "food", "drink", "drink", "food"] * 20}):
        assert "exclude" not in local.inspect(pa.table(rows | column), **flags).options
    assert "exclude" not in local.inspect([["NAN", "DAL"], ["DAL", "RICE"]] * 20).options


@pytest.mark.parametrize("mark", ["{} (Voided)", "VOID: {}"])
def test_rows_whose_names_are_marked_as_voided_are_left_out(mark):
    baskets = [["Latte", "Scone"]] * 20 + [["Latte", mark.format("Scone")], [mark.format("Latte")]] * 2
    rows = [{"o": at, "name": name} for at, names in enumerate(baskets) for name in names]
    for data, flags in ((pa.Table.from_pylist(rows), {"basket": "o", "item": "name"}), (baskets, {})):
        found = local.inspect(data, **flags)
        assert [each.kind for each in found.findings] == ["voided"]
        mined = local.mine(data, **found.options)
        assert oracle.itemsets_of(mined.itemsets) == {("Latte",): 22, ("Scone",): 20, ("Latte", "Scone"): 20}
        assert mined.baskets == found.advised.baskets
    assert local.inspect([["York (Return)", "tea"], *[["Leeds (Single)", "tea"]] * 9]).findings == []


@pytest.mark.parametrize(
    ("baskets", "table"),
    [
        # At one support there is nothing, and at the next the itemsets explode.
        ([list(range(30))] * 25 + [[at] for at in range(100, 175)], "rules"),
        # Pairs are rare.
        ([[at // 3, 1000 + at // 3] for at in range(300)], "rules"),
        ([[at, 1000 + at] for at in range(300)], "itemsets"),
        ([[at] for at in range(300)], "itemsets"),
    ],
)
def test_the_command_finds_something(baskets, table):
    found = local.inspect(baskets)
    assert local.mine(baskets, **found.options).manifest[table] > 0
    assert table == "rules" or "only single items" in found.doubt


def test_a_table_with_customers_and_times_is_offered_sequences(cli, tmp_path):
    rows = [(at, f"c{at % 5}", f"2024-01-{1 + at // 5:02}", f"item {at // 5}") for at in range(20)]
    table = pa.table(list(zip(*rows, strict=True)), ["order", "member_id", "paid", "sku"])
    flags = ["--basket", "order", "--item", "sku", "--json"]
    offer = json.loads(cli("inspect", as_csv(tmp_path / "a.csv", table), *flags).out)["sequences_command"]
    assert "--customer member_id --time paid" in offer
    top = json.loads(cli(*shlex.split(offer)[1:], "--json").out)["top_sequences"]
    assert [["item 0"], ["item 1"]] in [row["sequence"] for row in top]
    assert local.inspect(table[:5], basket="order", item="sku").sequences is None


@pytest.mark.parametrize(("sampled_rows", "reads_of_all"), [(10**6, 1), (len(sales()) - 1, 2)])
def test_a_long_table_is_read_once_beside_its_sample(monkeypatch, sampled_rows, reads_of_all):
    monkeypatch.setattr("basketry.pipeline.inspect.sales._ROWS", sampled_rows)
    table, reads = memory_table(sales(), None), []

    class Counted(type(table)):
        def read(self, *arguments):
            return super().read(*arguments).map(lambda batch: reads.append(len(batch)) or batch)

    table.__class__ = Counted
    found = inspect_input(EmbeddedEngine(), table, {"basket": "order_id", "item": "sku"})
    assert found.options.keys() >= {"where", "exclude"}
    assert (found.stats.baskets, found.advised.baskets) == (330, 298)
    assert sum(reads) == reads_of_all * len(sales())
