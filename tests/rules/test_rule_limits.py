import tracemalloc

import numpy as np
import pytest

import oracle
from basketry import LimitError, local
from basketry.core.rules.maker import RuleMaker
from basketry.passes.rules import limits

# One closed set of 32 items, with 4 billion splits. Each has a confidence of 1 and a lift of 2.
WIDE = [list(range(32))] * 2 + [[99]] * 2


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(limits, "_SAMPLED_ITEMS", 10_000)


def test_too_many_rules_are_refused_before_any_is_made(api, monkeypatch):
    result = api.mine(WIDE, min_count=2, kind="closed")
    monkeypatch.delattr(RuleMaker, "start")
    with pytest.raises(LimitError, match=r"more than 50,000,000 rules \(--max-results\)"):
        result.rules(max_consequent="all")


@pytest.mark.parametrize("by", [None, "store"])
def test_billions_of_splits_that_give_no_rule_are_refused_before_any_is_tried(by, tmp_path):
    rows = [f"{number},{item},mall" for number, basket in enumerate(WIDE) for item in basket]
    (path := tmp_path / "sales.csv").write_text("\n".join(["basket,item,store", *rows]))
    options = {"basket": "basket", "item": "item", "min_count": 2, "kind": "closed", "by": by}
    with pytest.raises(LimitError, match=r"about [345],\d00,000,000 splits.*limit is 200,000,000"):
        local.mine(path, **options, max_consequent="all", min_interest=0.9)


def test_a_lift_that_no_split_can_reach_is_answered_at_once():
    assert len(local.mine(WIDE, min_count=2, kind="closed").rules(max_consequent="all", min_lift=2.1)) == 0


def test_many_splits_are_tried_when_the_confidence_rules_out_nearly_all():
    baskets = [list(range(32))] + [[item for item in range(32) if item != lost] for lost in range(1, 32)]
    result = local.mine(baskets, min_count=1, kind="maximal")
    assert oracle.rules_of(result.rules(max_consequent="all", min_confidence=0.9)).keys() == {
        (tuple(range(1, 32)), (0,))
    }


@pytest.mark.parametrize("stored", [False, True])
def test_the_forecast_refuses_nothing_that_is_within_the_limit(stored, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "_FEW_SPLITS", 0)
    baskets = oracle.random_baskets(1, 30, 7, 7)
    local.mine(baskets, min_count=2).save(tmp_path / "result")
    expected = oracle.rules(baskets, oracle.frequent(baskets, 2), 0.6, "all")

    def rules(limit):
        options = {"max_results": limit}
        result = (
            local.load(tmp_path / "result", **options)
            if stored
            else local.mine(baskets, min_count=2, **options)
        )
        return result.rules(max_consequent="all", min_confidence=0.6)

    assert oracle.rules_of(rules(len(expected))) == expected
    with pytest.raises(LimitError, match="--max-results"):
        rules(len(expected) - 1)
    monkeypatch.delattr(RuleMaker, "start")
    with pytest.raises(LimitError, match="--max-results"):
        rules(len(expected) // 2)


def test_subsets_that_do_not_fit_are_refused_with_the_memory_for_them():
    result = local.mine([list(range(200))] * 2, min_count=2, kind="closed", task_memory=2**18, threads=1)
    with pytest.raises(LimitError, match="more subsets than fit in the 65,536 bytes that --task-memory"):
        result.rules()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_support": 0.4, "max_consequent": "all", "min_lift": 2}, "splits of their itemsets"),
        ({"min_support": 0.35, "min_confidence": 0.5}, "more than 50,000,000 rules"),
    ],
)
def test_the_rules_of_chess_are_refused_in_two_gibibytes(public_data, options, cause):
    with pytest.raises(LimitError, match=cause):
        local.mine(next(public_data.rglob("chess.dat")), memory="2g", **options)


def test_rules_are_made_and_stored_within_the_memory_given(tmp_path):
    dense = np.random.default_rng(0).random((500, 30)) < 0.7
    local.mine(dense, min_support="17%").save(tmp_path / "sets")
    # Loading the kernels is not the rules' doing.
    local.mine(dense, min_support="45%", min_confidence=0.6).save(tmp_path / "few")
    stored = local.load(tmp_path / "sets", memory="48m", threads=2)
    tracemalloc.start()
    try:
        (result := stored.with_rules(min_confidence=0.6)).save(tmp_path / "rules")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.manifest["rules"] > 300_000
    assert peak < 48 * 2**20
