"""--join, and the columns of joins and catalogs in every flag."""

from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
from basketry import InputError, local
from basketry.engine.embedded import EmbeddedEngine
from basketry.input import Input
from basketry.input.readers.memory import memory_table
from basketry.input.steps import joining
from basketry.options import InputOptions, TimedOptions, split_options

LONG = {"basket": "order", "item": "sku", "min_count": 1}
SALES = "order,card,sku\n1,a,tea\n1,a,gas\n2,b,jam\n3,,tea\n3,,jam\n4,z,gas\n"
CARDS = "card,income,region\na,30,north\nb,90,south\nb,90,south\n"
PRODUCTS = "sku,name,department,price\ntea,Tea,food,2\njam,Jam,food,3\ngas,Petrol,fuel,50\n"


def counts(result):
    return oracle.itemsets_of(result.itemsets)


def joined(ours, theirs, engine=None, **flags):
    """Each row's `found`, by its `row`."""
    ours = memory_table(pa.table(ours | {"row": range(len(next(iter(ours.values()))))}), None)
    flags = {"basket": "row", "item": "found", "join": memory_table(pa.table(theirs), None), **flags}
    input = Input(engine or EmbeddedEngine(), ours, *split_options(flags, InputOptions, TimedOptions))
    table = input._others.added_to(ours)
    rows = table.read(input.engine, [table.names.index("row"), table.names.index("found")])
    # Later passes merge tasks, and a large join must survive that.
    rows = rows.coalesce(2).collect()
    return [found for _, found in sorted(tuple(row.values()) for batch in rows for row in batch.to_pylist())]


def test_a_row_with_no_match_stays_with_nulls_and_is_counted(api, write):
    cards = write(CARDS, "cards.csv")
    result = api.mine(write(SALES), **LONG, join=cards, where="income IS NULL OR income < 50")
    assert counts(result) == oracle.frequent([["tea", "gas"], ["tea", "jam"], ["gas"]], 1)
    assert result.manifest["input"]["joins"] == [{"table": "cards.csv", "on": ["card"], "unmatched": 3}]


@pytest.mark.parametrize("flag", ["join", "catalog"])
def test_the_other_tables_columns_work_in_every_flag(write, flag):
    sales, flags = write(SALES), {**LONG, flag: write(PRODUCTS, "products.csv")}
    food = local.mine(sales, **flags, where="department != 'fuel'")
    assert counts(food) == oracle.frequent([["tea"], ["jam"], ["tea", "jam"]], 1)
    assert counts(local.mine(sales, **flags, level="department"))["food", "fuel"] == 1
    segments = local.mine(sales, **flags, by="department").manifest["segments"]
    assert [each["baskets"] for each in segments] == [3, 2]
    money = {
        tuple(row["items"]): row["value"]
        for row in local.mine(sales, **flags, value="price").itemsets.to_pylist()
    }
    assert (money["gas", "tea"], money[("jam",)]) == (52, 6)
    for label in ("concat(name, ', ', department)", "name || ', ' || department"):
        assert local.mine(sales, **flags, label=label).labels["label"][0].as_py() == "Petrol, fuel"
    assert local.mine(sales, **flags, label="concat(sku, price)").labels["label"][0].as_py() == "gas50"


def test_customers_and_times_come_from_a_chain_of_joins(engine, write):
    orders = memory_table(pa.table({"order": [1, 2], "id": [7, 8], "day": [date(2024, 1, 5), None]}), None)
    people = write("number,household\n7,H1\n8,H2\n", "people.csv")
    catalog = TimedOptions(join=(orders, people), on="id=number", customer="household", time="day")
    source = Input(engine, [write(SALES)], InputOptions(basket="order", item="sku"), catalog).source
    rows = [row for batch in source.batches.collect() for row in batch.to_pylist()]
    assert {(row["customer"], row["time"], *sorted(row["items"])) for row in rows} == {
        ("H1", date(2024, 1, 5), "gas", "tea"),
        ("H2", None, "jam"),
        (None, None, "jam", "tea"),
        (None, None, "gas"),
    }


def test_a_label_may_be_an_expression_in_any_layout(write):
    catalog = write(PRODUCTS, "products.csv")
    result = local.mine([["tea", "oil"]], min_count=1, catalog=catalog, label="upper(name)")
    assert result.labels.to_pylist() == [{"item": "tea", "label": "TEA"}]
    with pytest.raises(InputError, match=r"--label upper\(title\): there is no column 'title'"):
        local.mine([["tea"]], min_count=1, catalog=catalog, label="upper(title)")


def test_a_name_that_both_tables_have_takes_the_files_name(write):
    cards = write("card,sku\na,gold\n", "cards.csv")
    result = local.mine(write(SALES), **LONG, join=cards, on="card", where="cards.sku = 'gold'")
    assert counts(result) == oracle.frequent([["tea", "gas"]], 1)


def test_two_tables_with_an_id_take_their_on_in_turn(write):
    joins = [write("id,income\na,30\n", "cards.csv"), write("id,price\ngas,50\n", "products.csv")]
    result = local.mine(write(SALES), **LONG, join=joins, on=["card=id", "sku=id"], where="price > income")
    assert counts(result) == {("gas",): 1}


def test_joined_columns_are_items_only_as_attributes(write):
    cards, flags = write(CARDS, "cards.csv"), {"basket": "card", "min_count": 1}
    marks = local.mine(
        write("card,tea\na,1\nb,1\n"), **flags, layout="one-hot", join=cards, where="income > 50"
    )
    assert counts(marks) == {("tea",): 1}
    people = local.mine(write("card,pet\na,cat\n"), **flags, layout="attributes", join=cards)
    assert counts(people)["income=30", "pet=cat", "region=north"] == 1


@pytest.mark.parametrize(
    ("ours", "theirs", "found"),
    [
        ([2, 3, None], ["02", "3.0", None], [0, 1, None]),
        (["02", "2.50", "x"], [2.0, 2.5], [0, 1, None]),
        ([Decimal("7.00"), Decimal("70.00")], [70, 7], [1, 0]),
        (["007", "7", "7.0", " 7"], ["7"], [None, 0, 0, 0]),
        (["250", "250.0"], ["250.0", "250"], [1, 0]),
        (["NULL", "", "NA"], ["NULL", "", "NA"], [None, None, 2]),
        (["2024-01-05", "5 Jan 2024", "2024-01-06"], [date(2024, 1, 5)], [0, 0, None]),
    ],
)
def test_keys_match_by_value(ours, theirs, found):
    assert joined({"key": ours}, {"key": theirs, "found": range(len(theirs))}) == found


KEYS = st.tuples(st.sampled_from([None, 1, 2, 3, 11]), st.sampled_from([None, "a", "1a", "b"]))


@settings(max_examples=40)
@given(st.lists(KEYS, min_size=1), st.dictionaries(KEYS, st.integers(0, 9), min_size=1), st.booleans())
def test_a_join_finds_what_a_dictionary_does(ours, theirs, is_large):
    def columns(keys):
        return {
            "n": pa.array([key[0] for key in keys], pa.int32()),
            "t": pa.array([key[1] for key in keys], pa.string()),
        }

    engine = EmbeddedEngine(threads=3, task_memory=1 if is_large else None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(joining, "_INDEX_COPIES", 0.01)
        found = joined(columns(ours), columns([*theirs] * 2) | {"found": [*theirs.values()] * 2}, engine)
    assert found == [None if None in key else theirs.get(key) for key in ours]


def test_no_task_holds_the_whole_of_a_large_table(engine, monkeypatch):
    monkeypatch.setattr(engine, "task_memory", 2**17)
    theirs, ours = {"key": range(5000), "found": range(5000, 10000)}, {"key": range(0, 6000, 7)}
    assert joined(ours, theirs, engine) == [key + 5000 if key < 5000 else None for key in ours["key"]]
    input = Input(engine, [], InputOptions(), TimedOptions(join=memory_table(pa.table(theirs), None)))
    table = input._others.added_to(memory_table(pa.table(ours), None))
    matched = table._matched(engine, table.inner.read(engine, [0]), [0], (1,))
    assert max(matched.map(lambda found: len(found[1].columns[0])).collect()) < 2000


@pytest.mark.parametrize(
    ("cards", "flags", "message"),
    [
        (
            "card,income\na,30\na,90\n",
            {"where": "income < 50"},
            r"cards.csv: card 'a' .*income '30' and '90'",
        ),
        ("card,income,pet\na,30,cat\na,30,dog\n", {"where": "income < 50"}, "two different rows"),
        ("card,income\na,30\na,90\n", {}, "more than once"),
        ("id,income\na,30\n", {}, "shares no column.*--on OURS=THEIRS"),
        ("card,income\na,30\n", {"on": "crad"}, "--on crad: .*has: card, income"),
    ],
)
def test_a_join_that_is_unclear_is_refused(write, cards, flags, message):
    with pytest.raises(InputError, match=message):
        local.mine(write(SALES), **LONG, join=write(cards, "cards.csv"), **flags)


def test_a_join_needs_columns_and_on_needs_a_join(write):
    with pytest.raises(InputError, match="--join needs columns"):
        local.mine(write("tea,jam\ntea\n"), min_count=1, join=write(CARDS, "cards.csv"))
    with pytest.raises(InputError, match="--join FILE"):
        local.mine(write(SALES), **LONG, on="card")


def test_the_summary_counts_the_rows_with_no_match(cli, write):
    flags = ["--basket", "order", "--item", "sku", "--min-count", 1, "--join", write(CARDS, "cards.csv")]
    assert "cards.csv on card; 3 rows have no match" in cli("mine", write(SALES), *flags).out


@pytest.mark.parametrize(("row", "column"), [("{},,jam", "card"), (",a,jam", "order")])
def test_a_key_on_only_the_first_row_of_each_basket_must_be_filled_before_the_join(write, row, column):
    rows = [f"{order},a,tea\n{row.format(order)}\n" for order in range(6)]
    other = CARDS if column == "card" else "order,income\n" + "".join(f"{order},9\n" for order in range(6))
    flags = {**LONG, "join": write(other, "other.csv"), "where": "income < 50"}
    sales = write("order,card,sku\n" + "".join(rows))
    with pytest.raises(InputError, match=f"fill_down=.*{column}"):
        local.mine(sales, **flags)
    assert counts(local.mine(sales, **flags, fill_down=column))["jam", "tea"] == 6


def test_rows_with_no_match_are_counted_without_a_second_read(write):
    table, reads = (
        memory_table(pa.table({"order": [1, 1, 2], "card": list("aaz"), "sku": [5, 6, 5]}), None),
        [],
    )

    class Counted(type(table)):
        def read(self, *arguments):
            return super().read(*arguments).map(lambda batch: reads.append(len(batch)) or batch)

    table.__class__ = Counted
    joins = TimedOptions(join=(write(CARDS, "cards.csv"), write("region,tax\nsouth,2\n", "regions.csv")))
    input = Input(EmbeddedEngine(), table, InputOptions(basket="order", item="sku"), joins)
    for _ in range(2):
        input.source.batches.collect()
    assert ([each["unmatched"] for each in input.joins], sum(reads)) == ([1, 3], 6)
