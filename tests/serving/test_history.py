"""Suggestions that know what the customer bought before."""

import json
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hidden_items
import oracle
import serving_oracle as plain
from basketry import InputError, Recommender, local

ASKED = {"min_count": 2, "min_confidence": 0.3}
WHO = {"customer": "who", "time": "day"}
BASKETS = st.lists(st.lists(st.integers(0, 7), max_size=5), max_size=6)
STORES = {"north": oracle.random_baskets(1, 40, 9, 4), "south": oracle.random_baskets(2, 30, 9, 4)}
MINED = pa.Table.from_pylist([{"store": name, "items": each} for name in STORES for each in STORES[name]])


def visits(seed, count):
    """Some share a day, and some have no customer or no day."""
    random = np.random.default_rng(seed)
    return pa.Table.from_pylist(
        [
            {
                "order": at,
                "who": ["ann", "bob", "cy", f"new {at}", None][random.integers(5)],
                "day": int(random.integers(12)) or None,
                "store": ["north", "south", "east"][random.integers(3)],
                "items": basket,
            }
            for at, basket in enumerate(oracle.random_baskets(seed, count, 11, 4))
        ]
    )


def before(row, table):
    return [
        (other["day"], other["items"])
        for other in table.to_pylist()
        if row["who"]
        and row["day"]
        and other["who"] == row["who"]
        and other["day"]
        and other["day"] < row["day"]
    ]


def rounded(suggestions):
    return [
        (item, round(c, 9), round(lift, 9), tuple(left), source)
        for item, c, lift, left, source in suggestions
    ]


@settings(max_examples=60)
@given(oracle.small_baskets(6).filter(any), BASKETS, BASKETS, st.integers(1, 6), st.booleans(), st.booleans())
def test_one_cart_agrees_with_a_plain_loop(tmp_path_factory, baskets, carts, history, limit, fill, new_only):
    local.mine(baskets, **ASKED).save(path := tmp_path_factory.mktemp("served") / "result")
    shop, sources = Recommender.load(path), plain.sources({None: baskets}, None, **ASKED)
    options = {"fill": fill, "new_only": new_only}
    for cart in carts:
        found = shop.suggest(cart, limit, history=history, **options)
        expected = plain.suggest_with_history(sources, cart, list(enumerate(history)), limit, **options)
        assert rounded((each.item, *each[2:]) for each in found) == rounded(expected)


@pytest.mark.parametrize(
    ("engine", "cases"),
    [
        (
            "embedded",
            [{"limit": 4, "fill": True}, {}, {"limit": 3, "fill": True, "new_only": True, "rank_by": "lift"}],
        ),
        pytest.param("spark", [{"limit": 4, "fill": True}], marks=pytest.mark.spark),
    ],
    indirect=["engine"],
)
def test_each_cart_of_a_batch_sees_only_its_customers_earlier_baskets(api, tmp_path, monkeypatch, cases):
    local.mine(MINED, by="store", **ASKED).save(tmp_path / "result")
    monkeypatch.setattr(type(api.engine), "task_count", lambda *_: 3)
    table = visits(3, 90)
    for options in cases:
        rows = oracle.rows_of(
            api.recommend(tmp_path / "result", table, history=api.data(table), **WHO, **options)
        )
        for cart in table.to_pylist():
            own = sorted((row for row in rows if row["order"] == cart["order"]), key=lambda row: row["rank"])
            found = [
                [row[name] for name in ("item", "confidence", "lift", "antecedent", "source")] for row in own
            ]
            sources = plain.sources(STORES, cart["store"], **ASKED)
            assert rounded(found) == rounded(
                plain.suggest_with_history(sources, cart["items"], before(cart, table), **options)
            )


@pytest.mark.parametrize(
    ("engine", "new_only"),
    [("embedded", False), ("embedded", True), pytest.param("spark", False, marks=pytest.mark.spark)],
    indirect=["engine"],
)
def test_an_evaluation_agrees_with_a_plain_loop(api, tmp_path, new_only):
    local.mine(MINED, by="store", **ASKED).save(tmp_path / "result")
    table = visits(4, 60)
    found = api.evaluate(
        tmp_path / "result", table, history=api.data(table), **WHO, limit=2, new_only=new_only
    )
    carts = [(*each, before(each[0], table)) for each in hidden_items.hiding(table, 0, "store")]

    def hits(thresholds, blind=False, **options):
        sources = {name: plain.sources(STORES, name, **thresholds) for name in ("north", "south", "east")}
        repeated = [
            item in plain.shares(history)
            for row, cart, item, history in carts
            for listed in [
                plain.suggest_with_history(
                    sources[row["store"]], cart, history * (not blind), 2, new_only=new_only, **options
                )
            ]
            if item in [each[0] for each in listed]
        ]
        return tuple(count / len(carts) for count in (len(repeated), sum(repeated), repeated.count(False)))

    settings = [dict(zip(each._fields[:3], each, strict=False)) for each in found.settings]
    for tried, thresholds in zip(found.settings, settings, strict=True):
        assert tried.hit_rate == hits(thresholds, rank_by=tried.rank_by)[0]
        assert tried.hit_rate_filled == hits(thresholds, rank_by=tried.rank_by, fill=True)[0]
    assert found.with_history == hits(settings[0], rank_by=found.best.rank_by, fill=True)
    assert found.buy_again == hits({"min_count": 999})
    if not new_only:
        assert found.rules_alone.hit_rate == max(hits(each, blind=True, fill=True)[0] for each in settings)


def grocer(seed, households=150, weeks=30):
    """Each household keeps buying its own few staples, and some products go in pairs."""
    random, rows = np.random.default_rng(seed), []
    for household in range(households):
        staples, rates = random.choice(600, 12, replace=False), random.uniform(0.1, 0.6, 12)
        for week in range(weeks):
            pair = 600 + 2 * random.integers(40)
            items = [*staples[random.random(12) < rates], *random.integers(600, size=2), pair, pair + 1]
            rows += [
                (household * weeks + week, household, week, int(item))
                for item in items[: -1 if random.random() < 0.4 else None]
            ]
    return pa.table(list(zip(*rows, strict=True)), ["order", "who", "day", "sku"])


def test_the_default_blend_beats_the_rules_and_buying_again_at_a_grocer(cli, tmp_path):
    pyarrow.csv.write_csv(grocer(0), sales := tmp_path / "sales.csv")
    result = local.mine(
        sales, basket="order", item="sku", where="day < 24", min_count=10, min_confidence=0.05
    )
    result.save(tmp_path / "result")
    flags = [tmp_path / "result", sales, "--history", sales, "--customer", "who", "--time", "day"]
    summary = json.loads(cli("evaluate", *flags, "--json").out)
    blend, rules, again = (summary[name] for name in ("with_history", "rules_alone", "buy_again"))
    assert blend["hit_rate"] > 1.1 * max(rules["hit_rate"], again["hit_rate"])
    assert (again["new"], set(summary["against"].values())) == (0, {"beats"})
    assert "beats best sellers, beats buying again and beats the rules alone" in cli("evaluate", *flags).out
    assert cli("recommend", *flags, "--limit", 2, "-o", tmp_path / "out").status == 0
    assert set(local.load(tmp_path / "out").table("recommendations")["source"].to_pylist()) == {
        "history",
        "all_baskets",
    }


@pytest.fixture(scope="module")
def shop():
    sales = pa.table({"order": [1, 1, 2, 2, 3, 4], "sku": ["tea", "milk", "tea", "milk", "jam", "soap"]})
    return local.mine(sales, basket="order", item="sku", **ASKED)


def suggested(shop, carts, history, **options):
    rows = local.recommend(shop, pa.table(carts), history=pa.table(history), **WHO | options)
    return list(zip(rows["item"].to_pylist(), rows["source"].to_pylist(), strict=True))


def test_a_cart_never_sees_its_own_basket_though_a_condition_took_its_first_row(shop):
    sales = {"order": [8, 9, 9], "sku": ["soap", "jam", "tea"], "who": [1] * 3, "day": [1, 2, 3]}
    assert sorted(suggested(shop, sales, sales, where="day = 3")) == [
        ("milk", "all_baskets"),
        ("soap", "history"),
    ]
    assert suggested(shop, sales, sales, where="day = 3", history_where="sku <> 'soap'") == [
        ("milk", "all_baskets")
    ]


def test_customers_match_by_value_and_a_date_does_not_precede_a_time_of_its_day(shop):
    cart = {"order": [9], "sku": ["x"], "who": [17], "day": [datetime(2024, 3, 2, 12)]}
    history = {"order": [9, 8], "sku": ["jam", "soap"], "day": [date(2024, 3, 1), date(2024, 3, 2)]}
    cart["sku"] = ["milk"]
    for who in (17.0, "17", "17.0"):
        assert ("jam", "history") in (found := suggested(shop, cart, history | {"who": [who] * 2}))
        assert len(found) == 2
    assert suggested(shop, cart, history | {"who": [18] * 2}) == [("tea", "all_baskets")]


def test_what_cannot_be_a_history_is_refused_by_name(shop, tmp_path):
    cart = {"order": [9], "sku": ["tea"], "who": [1], "day": [5]}
    for history, options, message in [
        ({name: cart[name] for name in cart if name != "who"}, {}, "(?s)--history.*who"),
        ({name: cart[name] for name in cart if name != "day"}, {}, "(?s)--history.*day"),
        (cart | {"day": [date(2024, 1, 1)]}, {}, "plain numbers for the carts"),
        (cart, {"time": None}, "needs --customer COLUMN and --time"),
        (cart, {"cart": ["tea"]}, "Recommender.suggest"),
    ]:
        with pytest.raises(InputError, match=message):
            suggested(shop, cart, history, **options)
    with pytest.raises(InputError, match="--new-only needs"):
        local.recommend(shop, [["tea"]], new_only=True)
    shop.save(tmp_path / "result")
    with pytest.raises(InputError, match="basket of a history is a list"):
        Recommender.load(tmp_path / "result").suggest(["tea"], history=["jam"])
