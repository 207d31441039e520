"""Attribute tables: suggesting values for their columns, and predicting one column."""

import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hidden_items
import oracle
import serving_oracle as plain
from basketry import InputError, Recommender, local
from basketry.pipeline.serving import predict

ASKED = {"min_count": 2, "min_confidence": 0.2}
ROWS = st.lists(st.tuples(*[st.sampled_from(["x", "y", "z", None])] * 3).filter(any), min_size=1, max_size=12)


def table_of(rows, first=0):
    columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    return pa.table([range(first, first + len(rows)), *columns], ["id", *"abc"])


def items_of(row):
    return [f"{name}={value}" for name, value in row.items() if name != "id" and value is not None]


def people(seed, count, first=0, noise=0.1):
    """Those in first class, and the women in second, mostly live."""
    random = np.random.default_rng(seed)
    deck, sex, hat = (
        random.integers(1, 4, count),
        random.choice(["f", "m"], count),
        random.integers(0, 5, count),
    )
    lives = ((deck == 1) & (hat < 4) | (deck == 2) & (sex == "f")) ^ (random.random(count) < noise)
    columns = {"deck": deck, "sex": sex, "hat": hat, "fate": np.where(lives, "lived", "died")}
    return pa.table({"id": range(first, first + count), **columns})


@settings(max_examples=25)
@given(ROWS, ROWS, st.integers(1, 3), st.booleans())
def test_a_row_gets_one_value_for_each_column_that_it_lacks(tmp_path_factory, mined, later, limit, fill):
    mined, later = table_of(mined), table_of([*later, ("new", "x", None)], 100)
    result = local.mine(mined, layout="attributes", basket="id", **ASKED)
    result.save(path := tmp_path_factory.mktemp("served") / "result")
    sources = plain.sources({None: list(map(items_of, mined.to_pylist()))}, None, **ASKED)
    shop, batch = Recommender.load(path), local.recommend(result, later, limit=limit, fill=fill).to_pylist()
    for row in later.to_pylist():
        expected = [each[0] for each in plain.suggest_values(sources, items_of(row), limit, fill=fill)]
        assert [each.item for each in shop.suggest(items_of(row), limit, fill=fill)] == expected
        assert [each["item"] for each in batch if each["id"] == row["id"]] == expected
    assert local.recommend(result, cart=items_of(row), limit=limit, fill=fill)["item"].to_pylist() == expected
    carts = hidden_items.hiding(later, 0, layout="attributes", basket="id")
    loosest = max(local.evaluate(result, later, limit=limit).settings, key=lambda each: each.rules)
    lists = [plain.suggest_values(sources, cart, limit, loosest.rank_by, True) for _, cart, _ in carts]
    hits = [item in [each[0] for each in got] for got, (*_, item) in zip(lists, carts, strict=True)]
    assert loosest.hit_rate_filled == sum(hits) / len(hits)


def test_bins_and_names_with_signs_belong_to_their_columns():
    table = pa.table({"age": [5, 30, 70] * 4, "pay>=9": ["no", "a=b", "no"] * 4, "pay": ["low"] * 12})
    asked = {"layout": "attributes", "bins": "age=18,65", "min_count": 1, "min_confidence": 0}
    found = local.recommend(local.mine(table, **asked), cart=["pay=low"])["item"].to_pylist()
    assert found == ["pay>=9=no", "18<=age<65"]


def test_each_row_gets_the_value_of_its_most_confident_rule_or_else_the_commonest(api, tmp_path, monkeypatch):
    mined, later = people(0, 900), people(1, 200, 900)
    monkeypatch.setattr(predict, "CHOOSING_ROWS", 500)
    whole = local.mine(mined, basket="id", predict="fate", threads=1).rules().to_pylist()
    monkeypatch.setattr(type(api.engine), "task_count", lambda *_: 3)
    result = api.mine(mined, basket="id", predict="fate", algorithm="projection")
    rules = [row | {"antecedent": tuple(row["antecedent"])} for row in oracle.rows_of(result.rules())]
    assert [rule["antecedent"] for rule in rules] == [tuple(rule["antecedent"]) for rule in whole]
    assert 2 <= len(rules) <= 6
    expected = {row["id"]: plain.predict(rules, "fate=died", items_of(row)) for row in later.to_pylist()}
    rows = oracle.rows_of(api.recommend(result, later.drop_columns("fate")))
    assert oracle.unique((row["id"], (row["item"], tuple(row["antecedent"]))) for row in rows) == expected
    assert {(row["source"], bool(row["antecedent"])) for row in rows} == {
        ("rule", True),
        ("commonest", False),
    }

    found = api.evaluate(result, pa.concat_tables([mined.slice(800), later]))
    cells = Counter((f"fate={row['fate']}", expected[row["id"]][0]) for row in later.to_pylist())
    assert {(a, p): n for a, row in found.confusion.items() for p, n in row.items()} == cells
    assert (found.rows, found.mined) == (200, 100)
    assert found.accuracy == sum(count for (a, p), count in cells.items() if a == p) / 200 > 0.85
    assert found.commonest == ("fate=died", later["fate"].to_pylist().count("died") / 200)


@pytest.mark.parametrize("seed", range(5))
def test_a_column_that_nothing_predicts_gets_no_rule(seed):
    result = local.mine(people(seed, 800, noise=0.5), basket="id", predict="fate")
    assert result.rules().num_rows == 0
    found = local.evaluate(result, people(99, 200, 800, noise=0.5))
    assert (found.accuracy, found.is_worth_serving) == (found.commonest.accuracy, False)


def test_the_commands_show_the_list_the_confusion_table_and_one_answer(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = people(0, 600, noise=0)
    unknown = pa.array(np.arange(600) >= 590)
    pyarrow.csv.write_csv(
        table.set_column(4, "Fate", pa.compute.if_else(unknown, None, table["fate"])), "ship.csv"
    )
    flags = ["--basket", "id", "--predict", "fate", "--where", "id < 400", "--fold-case", "-o", "list"]
    assert "With none, it gets fate=died." in cli("mine", "ship.csv", *flags).out
    summary = json.loads(cli("evaluate", "list", "ship.csv", "--json").out)
    assert [summary[name] for name in ("rows", "mined", "without_value", "accuracy")] == [190, 400, 10, 1]
    assert summary["commonest"]["accuracy"] < 0.7
    assert "--where" not in summary["command"]
    assert "beats the commonest value" in cli("evaluate", "list", "ship.csv").out
    for row in (["deck=2", "sex=f"], ["deck=2", "sex=f", "fate=died"]):
        assert [each.item for each in Recommender.load("list").suggest(row)] == ["fate=lived"]
    assert "commonest" in cli("recommend", "list", "--cart", "hat=9").out


def test_a_column_in_bins_is_predicted_for_rows_that_lack_it():
    table = pa.table({"kind": ["cub", "bear"] * 40, "weight": [5, 300] * 40})
    result = local.mine(table, predict="weight", bins="weight=100,")
    assert local.recommend(result, table.select(["kind"])[:2])["item"].to_pylist() == [
        "weight<100",
        "weight>=100",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predict": "faet"}, "(?s)--predict faet.*fate"),
        ({"predict": "id"}, "no value among the attributes"),
        ({"where": "fate = 'died'"}, "only the value fate=died"),
        ({"min_count": 500}, "no value is in 500 rows"),
        ({"by": "sex"}, "Drop --by"),
        ({"layout": "one-hot"}, "--layout attributes"),
    ],
)
def test_what_cannot_be_predicted_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        local.mine(people(0, 100), **{"basket": "id", "predict": "fate"} | options)
