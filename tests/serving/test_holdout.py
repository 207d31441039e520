"""`evaluate` leaves out the baskets that were mined, and no others."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from basketry import InputError, local

LONG = {"basket": "order", "item": "sku"}
RULES = {"min_count": 3, "min_confidence": 0.02}


def noise(seed, baskets=600, first=0):
    """Items with no link. Every basket has two at least."""
    marks = np.random.default_rng(seed).random((baskets, 80)) < 0.06
    marks[np.arange(baskets), np.arange(baskets) % 40] = marks[
        np.arange(baskets), 40 + np.arange(baskets) % 37
    ] = True
    orders, items = np.nonzero(marks)
    return pa.table({"order": orders + first, "sku": items})


def lines(table):
    grouped = table.group_by("order", use_threads=False).aggregate([("sku", "list")]).sort_by("order")
    return [",".join(f"p{item}" for item in basket) + "\n" for basket in grouped["sku_list"].to_pylist()]


def scored(evaluation):
    return evaluation.carts, evaluation.mined


@pytest.fixture
def mined(tmp_path, monkeypatch):
    """Stores the result of the first 400 of 600 orders."""
    monkeypatch.chdir(tmp_path)
    pq.write_table(noise(0), "sales.parquet")
    local.mine("sales.parquet", **LONG, where="order < 400", **RULES).save("result")


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_conditions_do_not_make_noise_look_good(seed, tmp_path):
    orders, items = np.nonzero(np.random.default_rng(seed).random((5000, 300)) < 0.02)
    pq.write_table(pa.table({"order": orders, "sku": items}), path := tmp_path / "sales.parquet")
    result = local.mine(path, **LONG, where="order < 4500", **RULES)
    evaluation = local.evaluate(result, path, where="order >= 3000")
    assert evaluation.mined == len(set(orders[(orders >= 3000) & (orders < 4500)]))
    assert evaluation.best.hit_rate_filled < 0.05
    assert not evaluation.is_worth_serving


def test_what_is_left_scores_as_if_the_condition_had_been_right(api, mined, tmp_path, monkeypatch):
    apart = local.evaluate("result", "sales.parquet", where="order >= 400")
    monkeypatch.setattr(type(api.engine), "task_count", lambda *_: 3)
    overlapping = api.evaluate(
        tmp_path / "result",
        tmp_path / "sales.parquet",
        where="order >= 300",
        mined=tmp_path / "sales.parquet",
    )
    assert (scored(apart), scored(overlapping)) == ((200, 0), (200, 100))
    assert overlapping.settings == apart.settings


def test_the_command_says_how_many_it_left_out_and_refuses_if_that_is_all(cli, mined):
    assert "400 mined baskets" in cli("evaluate", "result", "sales.parquet").out
    refused = cli("evaluate", "result", "sales.parquet", "--where", "order < 50")
    assert (refused.status, "50 baskets, all mined" in refused.err) == (2, True)


def test_a_copy_in_another_format_and_other_rows_of_the_same_baskets_were_mined_too(mined):
    pyarrow.csv.write_csv(noise(0), "copy.csv")
    assert scored(local.evaluate("result", "copy.csv")) == (200, 400)
    assert scored(local.evaluate("result", noise(0), where="order >= 350")) == (200, 50)
    assert local.evaluate("result", "copy.csv", where="sku > 2").mined == 400
    assert local.evaluate("result", "sales.parquet", where="sku % 2 = 0").carts <= 200


def test_equal_baskets_with_other_keys_and_other_baskets_with_equal_keys_are_new(mined):
    assert scored(local.evaluate("result", noise(0, first=1000))) == (600, 0)
    assert scored(local.evaluate("result", noise(1))) == (600, 0)


def test_an_input_that_has_moved_is_found_or_else_asked_for(mined, caplog):
    shutil.move("sales.parquet", "moved.parquet")
    assert scored(local.evaluate("result", "moved.parquet")) == (200, 400)
    assert not caplog.records or "cannot be read" not in caplog.records[-1].message
    assert local.evaluate("result", noise(0, 450).slice(2000)).mined is None
    assert "--mined INPUT" in caplog.text
    assert local.evaluate("result", noise(0, 450).slice(2000), mined="moved.parquet").carts == 50


def test_baskets_that_were_added_to_the_mined_file_are_new(tmp_path):
    pq.write_table(noise(0), path := tmp_path / "sales.parquet")
    local.mine(path, **LONG, **RULES).save(result := tmp_path / "result")
    pq.write_table(pa.concat_tables([noise(0), noise(1, first=600)]), path)
    assert scored(local.evaluate(result, path, where="order >= 600")) == (600, 0)
    with pytest.raises(InputError, match="has changed since it was mined"):
        local.evaluate(result, path, where="order < 600")


def test_data_in_memory_is_checked_while_its_result_is_at_hand():
    sales = noise(0)
    result = local.mine(sales.filter(np.asarray(sales["order"]) < 400), **LONG, **RULES)
    assert scored(local.evaluate(result, sales, where="order >= 300")) == (200, 100)


def test_baskets_with_no_key_are_told_from_equal_ones_that_came_later(tmp_path):
    common, varied = ["tea,milk\n"] * 200, lines(noise(0))
    files = {
        "train": common + varied[:400],
        "later": common + varied[400:],
        "all": common * 2 + varied,
        "part": varied[300:],
        "copy": (common + varied[:400])[::-1],
    }
    for name, baskets in files.items():
        (tmp_path / f"{name}.txt").write_text("".join(baskets))
    result = local.mine(tmp_path / "train.txt", **RULES)
    found = [scored(local.evaluate(result, tmp_path / f"{name}.txt")) for name in ("later", "all", "part")]
    assert found == [(400, 0), (400, 600), (200, 100)]
    for name in ("train", "copy"):
        with pytest.raises(InputError, match="all mined"):
            local.evaluate(result, tmp_path / f"{name}.txt")


def test_a_stored_condition_that_is_not_trusted_can_be_given_again(cli, mined, tmp_path):
    manifest = json.loads((path := tmp_path / "result" / "manifest.json").read_text())
    manifest["request"]["where"] = "order IN (SELECT 1)"
    path.write_text(json.dumps(manifest))
    refused = cli("evaluate", "result", "sales.parquet")
    assert (refused.status, "--mined-where" in refused.err) == (2, True)
    assert scored(local.evaluate("result", "sales.parquet", mined_where="order < 400")) == (200, 400)
