import json
import shutil
from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import oracle
import serving_oracle as plain
from basketry import InputError, LimitError, local
from basketry.core.items.matching import places_by_value
from basketry.pipeline.serving import rules as gathering

STORES = {"north": oracle.random_baskets(1, 30, 7, 4), "south": oracle.random_baskets(2, 20, 7, 4)}
BASKETS = pa.Table.from_pylist([{"store": name, "items": each} for name in STORES for each in STORES[name]])
ASKED = {"min_count": 3, "min_confidence": 0.4}
SALES = pa.table({"order": [1, 1, 2, 2, 3], "sku": [10, 20, 10, 20, 30], "till": [7, 7, 8, 8, 8]})
LONG = {"basket": "order", "item": "sku"}
NOON = datetime(2024, 3, 1, 12, tzinfo=timezone.utc)


def picked(table, *columns):
    return sorted(tuple(row[name] for name in columns) for row in oracle.rows_of(table))


def test_a_batch_gets_what_a_plain_loop_gives_each_cart(api):
    carts = [
        (store, cart) for store in ("north", "south", "new") for cart in oracle.random_baskets(3, 8, 9, 4)
    ]
    table = pa.Table.from_pylist([{"cart": at, "store": s, "items": c} for at, (s, c) in enumerate(carts)])
    rows = api.recommend(api.mine(BASKETS, by="store", **ASKED), table, limit=4, fill=True, rank_by="lift")
    assert picked(rows, "cart", "rank", "store", "item", "lift", "antecedent", "source") == [
        (at, rank, store, item, lift, list(left), source)
        for at, (store, cart) in enumerate(carts)
        for rank, (item, _, lift, left, source) in enumerate(
            plain.suggest(plain.sources(STORES, store, **ASKED), cart, 4, "lift", True), 1
        )
    ]


@pytest.mark.parametrize(
    ("baskets", "max_length"),
    [
        pytest.param(oracle.random_baskets(4, 40, 9, 5), None, id="few offers"),
        pytest.param([[0, item, item + 1] for item in range(1, 400)], 2, id="many items"),
        pytest.param([range(13), range(12), range(1, 13), range(0, 13, 2)], None, id="many offers"),
    ],
)
def test_a_list_with_no_limit_has_all_that_the_cart_fires(baskets, max_length):
    baskets, carts = list(map(list, baskets)), [[0], [2, 3], list(range(11)), [5], [0, 7]]
    asked = {"min_count": 1, "min_confidence": 0, **({"max_length": max_length} if max_length else {})}
    table = pa.table({"cart": range(len(carts)), "items": carts})
    rows = local.recommend(local.mine(baskets, **asked), table, limit=1000)
    sources = plain.sources({None: baskets}, None, **asked)
    assert picked(rows, "cart", "rank", "item", "confidence", "antecedent") == [
        (at, rank, item, confidence, list(left))
        for at, cart in enumerate(carts)
        for rank, (item, confidence, _, left, _) in enumerate(plain.suggest(sources, cart), 1)
    ]


def test_carts_are_read_as_the_baskets_were_and_a_table_of_categories_is_kept(api):
    catalog = api.data(pa.table({"sku": [10, 11, 20], "aisle": ["hot", "hot", "dairy"]}))
    result = api.mine(SALES, **LONG, catalog=catalog, level="aisle", min_count=2, min_confidence=1)
    carts = pa.table({"order": [5, 6], "sku": [11, 30], "till": [1, 1]})
    assert picked(api.recommend(result, carts), "order", "item") == [(5, "dairy")]


def test_flags_that_do_not_fit_the_carts_are_left_out(tmp_path):
    (tmp_path / "sales.csv").write_bytes("id|sku\n1|thé\n1|milk\n2|thé\n2|milk\n".encode("cp1252"))
    flags = {"basket": "id", "item": "sku", "separator": "|", "encoding": "cp1252"}
    result = local.mine(tmp_path / "sales.csv", **flags, where="id < 3", min_count=2, min_confidence=1)
    (tmp_path / "carts.csv").write_bytes("id|sku\n7|thé\n".encode("cp1252"))
    (tmp_path / "carts.txt").write_text("thé,sugar\n")
    pq.write_table(pa.table({"items": [["thé"]]}), tmp_path / "carts.parquet")
    for carts in (*tmp_path.glob("carts.*"), [["thé"]]):
        assert local.recommend(result, carts)["item"].to_pylist() == ["milk"], carts
    own = pa.table({"cart": [1], "product": ["thé"]})
    assert picked(local.recommend(result, own, basket="cart", item="product"), "cart", "item") == [
        (1, "milk")
    ]


def test_a_category_in_the_carts_own_rows_serves_products_that_are_new():
    sales = SALES.append_column("aisle", [["hot", "dairy", "hot", "dairy", "soap"]])
    result = local.mine(sales, **LONG, level="aisle", min_count=2, min_confidence=1)
    for carts in ({"order": [1], "sku": [99], "aisle": ["hot"]}, {"order": [1], "sku": [10]}):
        assert local.recommend(result, pa.table(carts))["item"].to_pylist() == ["dairy"]


def test_carts_may_hold_categories_unless_a_product_has_the_name():
    sales = pa.table({"order": [1, 1, 2, 2], "sku": ["a", "b", "dairy", "c"]})
    catalog = pa.table({"sku": ["a", "b", "c"], "aisle": ["hot", "dairy", "soap"]})
    result = local.mine(sales, **LONG, catalog=catalog, level="aisle", min_count=1, min_confidence=1)
    for cart, item in (("hot", "dairy"), ("dairy", "soap")):
        assert local.recommend(result, [[cart]])["item"].to_pylist() == [item]
        assert local.recommend(result, cart=[cart])["item"].to_pylist() == [item]


def test_an_excluded_product_does_not_stand_for_its_category():
    sales = pa.table({"order": [1, 1, 2], "sku": ["tea", "milk", "bag"], "aisle": ["hot", "dairy", "hot"]})
    result = local.mine(sales, **LONG, level="aisle", exclude="bag", min_count=1, min_confidence=1)
    assert picked(local.recommend(result, sales.slice(1)), "order", "item") == [(1, "hot")]
    assert len(local.recommend(result, cart=["bag"])) == 0


@pytest.mark.parametrize(
    ("stores", "typed"),
    [
        ([NOON, None], "2024-03-01T13:00+01:00"),
        ([None, "a"], "None"),
        (["Spain", "b"], "spain"),
        ([7, 8], "7"),
    ],
)
def test_a_segment_is_found_as_it_is_typed(stores, typed):
    baskets = pa.table({"store": stores, "items": [["a", "b"], ["a", "c"]]})
    result = local.mine(baskets, by="store", min_count=1, min_confidence=1)
    assert local.recommend(result, cart=["a"], segment=typed)["item"].to_pylist() == ["b"]
    assert len(local.recommend(result, cart=["c"], segment=typed)) == 0


def test_a_result_without_the_tables_items_and_levels_falls_back_on_its_catalog(cli, tmp_path):
    (tmp_path / "products.csv").write_text("sku,aisle\n10,hot\n20,dairy\n")
    path = tmp_path / "result"
    local.mine(SALES, **LONG, catalog=tmp_path / "products.csv", level="aisle", min_count=2, min_lift=1).save(
        path
    )
    manifest = json.loads((path / "manifest.json").read_text())
    for table in ("items", "levels"):
        del manifest["tables"][table]
        shutil.rmtree(path / table)
    (path / "manifest.json").write_text(json.dumps(manifest))
    assert picked(local.recommend(path, SALES.slice(0, 1)), "item") == [("dairy",)]
    assert picked(local.recommend(path, cart=["10"]), "item") == [("dairy",)]
    assert "may be too rare" in cli("recommend", path, "--cart", "30").err


def test_rules_that_lost_their_segment_column_serve_every_cart(api):
    one_store = BASKETS.slice(0, len(STORES["north"]))
    rules = api.mine(one_store, by="store", **ASKED).rules()
    rules = rules.drop_columns("store") if isinstance(rules, pa.Table) else rules.drop("store")
    expected = plain.suggest({"all_baskets": plain.rules(STORES["north"], **ASKED)}, [0, 1, 2])
    assert (
        picked(api.recommend(rules, [[0, 1, 2]]), "rank", "item")
        == [(rank, each[0]) for rank, each in enumerate(expected, 1)]
        != []
    )


def test_segments_and_items_are_matched_by_value(api, tmp_path):
    mined = {"at": pa.array([NOON], pa.timestamp("us", "Asia/Tokyo")), "items": [[10**15, 2]]}
    local.mine(pa.table(mined), by="at", min_count=1, min_confidence=1).save(tmp_path / "result")
    at = pa.array([NOON] * 2, pa.timestamp("us", "Etc/UTC"))
    carts = pa.table({"cart": [1, 2], "at": at, "items": [[1e15], [2.5]]})
    assert picked(api.recommend(api.load(tmp_path / "result"), carts), "cart", "item") == [(1, 2)]


@pytest.mark.parametrize(
    ("values", "known", "places"),
    [
        ([1.0, 1.9, float("inf"), None], [5, 1], [1, -1, -1, -1]),
        ([None, 2.5, 2.0], [2, None], [1, -1, 0]),
        (["17", "17.0", "x"], [17], [0, 0, -1]),
        ([7, 8], ["007", "8"], [-1, 1]),
        ([2, 1], [True], [-1, 0]),
        ([Decimal("2.00"), Decimal("2.50")], [2], [0, -1]),
        ([2, 3], [Decimal("2")], [0, -1]),
        ([0.1, 0.5], pa.array([0.1, 0.5], pa.float32()), [-1, 1]),
        (["2024-03-01 13:00:00+01:00", "2024-03-01 12:00:00", "noon"], [NOON], [0, 0, -1]),
        ([NOON], ["x", "2024-03-01 12:00:00"], [1]),
        ([datetime(2024, 3, 1), datetime(2024, 3, 1, 5)], [date(2024, 3, 1)], [0, -1]),
        ([None], ["a"], [-1]),
        ([date(2024, 3, 1)], [1], [-1]),
    ],
)
def test_a_value_finds_only_its_equal_in_another_type(values, known, places):
    assert places_by_value(pa.array(values), pa.array(known)).tolist() == places


def test_one_cart_gets_the_rows_that_it_would_in_a_batch():
    result = local.mine(BASKETS, by="store", **ASKED)
    for cart in ([0], [1, 2, 99], [3, 4, 5, 6]):
        for options in ({"segment": "south"}, {"segment": "north", "limit": 5, "fill": True}):
            batch = local.recommend(result, [cart], **options)
            one = local.recommend(result, cart=cart, **options)
            assert one.to_pylist() == batch.select(one.column_names).to_pylist()


def test_past_the_limit_on_rules_one_cart_is_still_served(monkeypatch):
    monkeypatch.setattr(gathering, "MOST_RULES", 5)
    result = local.mine([list("abcd")], min_count=1)
    with pytest.raises(LimitError, match="at most 5"):
        local.recommend(result, [["a"]])
    assert local.recommend(result, cart=["a"])["item"].to_pylist() == list("bcd")


def test_what_cannot_be_served_is_refused():
    result = local.mine([["a", "b"]], min_count=1)
    for rules, options, message in [
        (result.itemsets, {}, "no column antecedent"),
        (result.rules(), {"limit": 2, "fill": True}, "Give the result"),
        (result, {"by": "store"}, "without --by"),
        (result, {"cart": ["a"]}, "no other carts"),
    ]:
        with pytest.raises(InputError, match=message):
            local.recommend(rules, [["a"]], **options)


def test_the_command_serves_one_cart_and_stores_a_batch(cli, engine, tmp_path):
    (tmp_path / "b.csv").write_text("a,b\na,b\nc\nc\nc,d\n")
    result, out = tmp_path / "result", tmp_path / "out"
    cli("mine", tmp_path / "b.csv", "--min-count", 2, "--min-confidence", 1, "-o", result)
    one = cli("recommend", result, "--cart", "a", "d", "--fill", "--limit", 2)
    assert [line.split() for line in one.out.splitlines()[4:]] == [
        ["1", "b", "100.0%", "2.50", "a", "all", "baskets"],
        ["2", "c", "60.0%", "1.00", "best", "sellers"],
    ]
    assert "Rare item: 'd'" in one.err
    summary = json.loads(cli("recommend", result, "--cart", "c", "b", "--json").out)
    assert ([row["item"] for row in summary["suggestions"]], list(summary["unused"])) == (["a"], ["c"])

    (tmp_path / "carts.csv").write_text("a,x\nc,x\n")
    many = cli("recommend", result, tmp_path / "carts.csv", "-o", out, "--engine", engine.name)
    assert "Carts with no suggestion  1" in many.out
    assert picked(local.load(out).table("recommendations"), "item", "antecedent") == [("b", ["a"])]
    assert cli("recommend", result, tmp_path / "carts.csv", "-o", result, "--overwrite").status == 2
    assert local.load(result).rules().num_rows == 2
