import json
import shlex
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import hidden_items
import oracle
import serving_oracle as plain
from basketry import InputError, local


def table_of(stores):
    rows = [{"store": name, "items": basket} for name in stores for basket in stores[name]]
    return pa.Table.from_pylist(rows).drop_columns(["store"] * (None in stores))


def hiding(table, seed):
    by = ["store"] * ("store" in table.column_names)
    return [(row.get("store"), cart, item) for row, cart, item in hidden_items.hiding(table, seed, by)]


def later_table(stores):
    """Baskets with keys of their own, so that none is taken for a mined one."""
    table = table_of(stores)
    return table.append_column("order", [range(len(table))])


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
        # Baskets that are just those that were mined would be taken for a copy of them.
        held_out = [*held_out, [9]]
        later = {0: held_out, 1: held_out[:3], 7: held_out[:2]} if by else {None: held_out}
        result = local.mine(table_of(mined), min_count=1, min_confidence=0.3, min_results=0, **by)
        result.save(tmp_path / "result", overwrite=True)
        evaluation = api.evaluate(tmp_path / "result", later_table(later), limit=limit, seed=seed)
        check(evaluation, mined, hiding(later_table(later), seed))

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
    carts = hiding(later_table(later), 1)
    monkeypatch.setattr(type(api.engine), "task_count", lambda *_: 3)
    evaluation = api.evaluate(tmp_path / "result", later_table(later), limit=2, seed=1)
    check(evaluation, mined, carts)


def test_baskets_that_are_alike_each_draw_their_own_item():
    drawn = [
        Counter(item for *_, item in hiding(table_of({None: [[1, 2, 3]] * 900}), seed)) for seed in (0, 1)
    ]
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
    assert list(summary)[:4] == ["carts", "limit", "best_sellers", "settings"]
    assert (summary["carts"], summary["limit"], summary["mined"]) == (70, 1, 0)
    assert " ".join(summary["settings"][0]) == (
        "min_count min_confidence max_length rank_by rules served hit_rate hit_rate_filled interval"
    )
    for each in summary["settings"]:
        wilson = binomtest(round(each["hit_rate_filled"] * 70), 70).proportion_ci(method="wilson")
        assert each["interval"] == pytest.approx(list(wilson))
    assert summary["settings"][0]["rules"] < max(each["rules"] for each in summary["settings"])
    assert summary["against"] == {"best_sellers": "beats"}


def test_a_setting_that_only_loses_carts_is_not_chosen_though_the_intervals_overlap():
    common, rare = [[2 * at, 2 * at + 1] for at in range(20)], [[100, 101]]
    result = local.mine(common * 40 + rare * 2, min_count=2, min_confidence=0.5)
    later = common * 50 + rare * 10 + [[200 + at, 900 + at] for at in range(990)]
    chosen, *others = local.evaluate(result, later, limit=1).settings
    smaller = min(others, key=lambda each: each.rules)
    assert chosen.interval[0] < smaller.hit_rate_filled == 0.5
    assert (chosen.rules, smaller.rules, chosen.hit_rate_filled) == (42, 40, 0.505)


def test_the_closing_command_mines_the_chosen_setting_from_all_the_baskets(cli, shop):
    printed = cli("evaluate", "result", "sales.csv", "--where", "id < 80").out
    assert cli(*shlex.split(printed.splitlines()[-1])[1:]).status == 0
    chosen, mined = local.evaluate("result", "sales.csv", where="id < 80").best, local.load("NEW")
    assert (mined.baskets, mined.min_count) == (243, chosen.min_count)
    assert mined.manifest["request"]["min_confidence"] == chosen.min_confidence


@pytest.mark.parametrize(
    ("mined", "held_out", "file", "kept"),
    [
        ("sku <> 'y' AND id >= 80", "id < 80 AND sku <> 'y'", "sales.csv", "sku <> 'y'"),
        (
            "id BETWEEN 80 AND 300 AND (sku < 'x' OR sku > 'x')",
            "id < 80",
            "sales.csv",
            "(sku < 'x' OR sku > 'x')",
        ),
        ("id >= 80", None, "sales.csv", None),
        ("id >= 80 OR sku = 'q'", "NOT (id >= 80)", "sales.csv", None),
        ("sku <> 'y'", None, "later.csv", "sku <> 'y'"),
    ],
)
def test_the_closing_command_keeps_the_conditions_that_held_nothing_out(
    shop, tmp_path, mined, held_out, file, kept
):
    (tmp_path / "later.csv").write_text("id,sku\n900,a\n900,b\n")
    result = local.mine("sales.csv", basket="id", item="sku", where=mined, min_count=5, min_confidence=0.5)
    words = shlex.split(local.evaluate(result, file, where=held_out).command)
    assert (words[words.index("--where") + 1] if "--where" in words else None) == kept


def test_nothing_is_to_be_served_after_a_loss(cli, shop, tmp_path):
    baskets = [["a", "b"], ["c", "d"]] * 20 + [["e"], ["f"]] * 60
    local.mine(baskets, min_count=5, min_confidence=0.5).save("pairs")
    (tmp_path / "later.txt").write_text("a,e\nc,e\n" * 40)
    printed = cli("evaluate", "pairs", "later.txt", "--limit", 1).out
    assert "loses to best sellers" in printed
    assert "Serve" not in printed
    assert "basketry mine" not in printed


@pytest.mark.parametrize("seed", range(5))
def test_rules_from_noise_do_not_beat_best_sellers(seed):
    baskets = [np.flatnonzero(row).tolist() for row in np.random.default_rng(seed).random((1500, 60)) < 0.08]
    result = local.mine(baskets[:1000], min_count=2, min_confidence=0.02, max_length=3)
    assert not local.evaluate(result, baskets[1000:]).is_worth_serving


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
