import json
import shlex
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import oracle
import serving_oracle as plain
from basketry import InputError, local
from basketry.core.items.blocks import pack
from basketry.core.items.labels import Cleaning
from basketry.core.serving.holdout import HeldOut
from basketry.pipeline.serving.rules import RuleRows

WARNING = "were mined for this result"


def table_of(stores):
    rows = [{"store": name, "items": basket} for name in stores for basket in stores[name]]
    return pa.Table.from_pylist(rows).drop_columns(["store"] * (None in stores))


def hiding(result, stores, seed):
    """(store, cart, hidden item) for each basket that can hide one, drawn with all of them in one block."""
    table = table_of({name: [sorted(each) for each in stores[name] if len(each) > 1] for name in stores})
    block = pack(table.rename_columns(["segment", "items"][-table.num_columns :]), Cleaning())
    scorer = RuleRows.of_result(result.outcome).gather().scorer("lift")
    hidden = pa.concat_arrays(table["items"].chunks).flatten().take(HeldOut.of(block, scorer).hidden(seed))
    return [
        (row.get("store"), set(row["items"]) - {item}, item)
        for row, item in zip(table.to_pylist(), hidden.to_pylist(), strict=True)
    ]


def check(evaluation, mined, carts):
    def rate(sources, hit=True, **options):
        lists = [
            [each[0] for each in plain.suggest(sources[s], c, evaluation.limit, **options)]
            for s, c, _ in carts
        ]
        return sum(
            item in got if hit else bool(got) for got, (_, _, item) in zip(lists, carts, strict=True)
        ) / len(carts)

    assert evaluation.carts == len(carts)
    for tried in evaluation.settings:
        thresholds = {name: getattr(tried, name) for name in ("min_count", "min_confidence", "max_length")}
        sources = {store: plain.sources(mined, store, **thresholds) for store in {each[0] for each in carts}}
        assert tried.rules == sum(len(plain.rules(baskets, **thresholds)) for baskets in mined.values())
        assert tried.served == rate(sources, hit=False, rank_by=tried.rank_by)
        assert tried.hit_rate == rate(sources, rank_by=tried.rank_by)
        assert tried.hit_rate_filled == rate(sources, rank_by=tried.rank_by, fill=True)
    assert evaluation.best_sellers == rate({s: {"": each["best_sellers"]} for s, each in sources.items()})


HELD_OUT = oracle.small_baskets(7).filter(lambda baskets: any(len(each) > 1 for each in baskets))


@pytest.mark.parametrize(
    ("engine", "examples"),
    [("embedded", 25), pytest.param("spark", 8, marks=[pytest.mark.spark, pytest.mark.slow])],
    indirect=["engine"],
)
def test_every_setting_agrees_with_a_plain_loop_over_the_carts(api, tmp_path, examples):
    @settings(max_examples=examples)
    @given(
        st.lists(oracle.small_baskets(5).filter(any), min_size=1, max_size=2),
        HELD_OUT,
        st.integers(1, 3),
        st.integers(0, 9),
    )
    def agrees(each, held_out, limit, seed):
        by = {"by": "store"} if len(each) > 1 else {}
        mined = dict(enumerate(each)) if by else {None: each[0]}
        later = {0: held_out, 1: held_out[:3], 7: held_out[:2]} if by else {None: held_out}
        result = local.mine(table_of(mined), min_count=1, min_confidence=0.3, **by)
        result.save(tmp_path / "result", overwrite=True)
        evaluation = api.evaluate(tmp_path / "result", table_of(later), limit=limit, seed=seed)
        check(evaluation, mined, hiding(result, later, seed))

    agrees()


def test_both_engines_hide_the_same_items_under_any_partitioning(api, tmp_path, monkeypatch):
    mined = {"a": oracle.random_baskets(1, 25, 6, 4), "b": oracle.random_baskets(7, 15, 6, 3)}
    later = {
        "b": oracle.random_baskets(8, 30, 7, 4) * 2,
        "a": oracle.random_baskets(9, 30, 7, 3),
        "new": [[1, 2]],
    }
    result = local.mine(table_of(mined), by="store", min_count=2, min_confidence=0.4)
    result.save(tmp_path / "result")
    monkeypatch.setattr(type(api.engine), "task_count", lambda *_: 3)
    # So little memory makes many blocks, and keeps them on Spark's executors.
    evaluation = api.evaluate(tmp_path / "result", table_of(later), limit=2, seed=1, task_memory="4k")
    check(evaluation, mined, hiding(result, later, 1))


def test_baskets_that_are_alike_each_draw_their_own_item():
    result = local.mine([[1, 2, 3]], min_count=1, min_confidence=0)
    drawn = [Counter(item for *_, item in hiding(result, {None: [[1, 2, 3]] * 900}, seed)) for seed in (0, 1)]
    assert drawn[0] != drawn[1]
    assert all(250 < counts[item] < 350 for counts in drawn for item in (1, 2, 3))


@pytest.fixture
def shop(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    baskets = oracle.letters("ab cd ef xy abx cdy efx x") * 30 + oracle.letters("ay bd ace")
    rows = [f"{order},{item}\n" for order, basket in enumerate(baskets) for item in (*basket, "bag")]
    (tmp_path / "sales.csv").write_text("id,sku\n" + "".join(rows))
    flags = ["--basket", "id", "--item", "sku", "--exclude", "bag", "--where", "id >= 80", "--min-count", 1]
    assert cli("mine", "sales.csv", *flags, "--min-confidence", 0, "-o", "result").status == 0


def test_the_summary_has_intervals_and_the_choice_is_the_smallest_within_the_noise(cli, shop):
    outcome = cli("evaluate", "result", "sales.csv", "--where", "id < 80", "--limit", 1, "--json")
    summary = json.loads(outcome.out)
    assert WARNING not in outcome.err
    assert (list(summary), summary["carts"], summary["limit"]) == (
        ["carts", "limit", "best_sellers", "settings"],
        70,
        1,
    )
    assert " ".join(summary["settings"][0]) == (
        "min_count min_confidence max_length rank_by rules served hit_rate hit_rate_filled interval"
    )
    for each in summary["settings"]:
        wilson = binomtest(round(each["hit_rate_filled"] * 70), 70).proportion_ci(method="wilson")
        assert each["interval"] == pytest.approx(list(wilson))
    chosen, top = summary["settings"][0], max(summary["settings"], key=lambda each: each["hit_rate_filled"])
    close = [each["rules"] for each in summary["settings"] if each["hit_rate_filled"] >= top["interval"][0]]
    assert chosen["rules"] == min(close) < max(close)
    assert chosen["interval"][0] > summary["best_sellers"]["hit_rate"]


def test_the_closing_command_mines_the_chosen_setting(cli, shop):
    printed = cli("evaluate", "result", "sales.csv", "--where", "id < 80").out
    assert cli(*shlex.split(printed.splitlines()[-1])[1:]).status == 0
    chosen = local.evaluate("result", "sales.csv", where="id < 80").best
    assert local.load("NEW").rules().num_rows == chosen.rules
    again = local.evaluate("NEW", "sales.csv", where="id < 80").settings
    assert chosen[3:] in [each[3:] for each in again]


def test_evaluating_on_what_was_mined_draws_a_warning(cli, shop, tmp_path):
    (tmp_path / "copy.csv").write_text((tmp_path / "sales.csv").read_text())
    assert WARNING in cli("evaluate", "result", tmp_path / "sales.csv").err
    assert WARNING in cli("evaluate", "result", "copy.csv", "--where", "id > 79").err


@pytest.mark.parametrize(
    "mined", [{"kind": "maximal"}, {"kind": "closed"}, {"top_k": 30}, {"drop_redundant": True}]
)
def test_only_settings_that_mining_again_would_give_are_tried(mined):
    baskets = oracle.random_baskets(4, 60, 7, 5)
    result = local.mine(baskets, min_count=2, min_confidence=0.4, **mined)
    for tried in local.evaluate(result, baskets[:5]).settings[::5]:
        again = local.mine(
            baskets, **mined | dict(zip(tried._fields[:3], tried, strict=False)) | {"top_k": None}
        )
        assert again.rules().num_rows == tried.rules


def test_companions_are_evaluated_too():
    baskets = oracle.letters("ab*6 cd*6 ac e*9")
    evaluation = local.evaluate(local.companions(baskets, min_count=2), oracle.letters("ab cd"), limit=1)
    assert (evaluation.best.hit_rate, evaluation.best_sellers) == (1, 0)
    assert evaluation.command.startswith("basketry companions INPUT --min-count 2")


def test_a_result_that_never_hits_is_evaluated_all_the_same():
    best = local.evaluate(local.mine([["a", "b"]], min_count=1), [["x", "y"]] * 7).best
    assert (best.served, best.hit_rate_filled, best.interval[0]) == (0, 0, 0)


def test_baskets_of_one_item_are_refused():
    with pytest.raises(InputError, match="No basket has two items"):
        local.evaluate(local.mine([["a", "b"]], min_count=1), [["a"], ["b"]])
