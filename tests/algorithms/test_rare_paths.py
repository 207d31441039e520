"""Each test forces a path that ordinary inputs seldom take, and checks that it was taken."""

from contextlib import nullcontext

import pytest

import basketry
import oracle
from basketry import BasketryError, LimitError, local
from basketry.algorithms import apriori, planner, projection, son
from basketry.algorithms.son import plan as son_plan
from basketry.core.miner import projections
from basketry.engine.embedded import EmbeddedEngine
from basketry.passes import chunks, itemsets
from basketry.passes.counting import levels
from basketry.passes.dataset import Dataset

BASKETS = oracle.random_baskets(4, 250, 30, 4)


def last_of_the_search(manifest):
    *_, last, sizes = manifest["passes"]
    assert sizes["name"] == "Count items by basket size"
    return last


@pytest.fixture
def mine(api):
    def run(baskets=BASKETS, min_count=5, kind="all", **options):
        # Threads pool their memory, so only one has as little as a task on Spark.
        options |= {"threads": 1} if "task_memory" in options else {}
        result = api.mine(baskets, min_count=min_count, kind=kind, **options)
        assert oracle.itemsets_of(result.itemsets) == oracle.frequent(baskets, min_count, kind)
        return result.manifest

    return run


def test_toivonen_starts_over_with_a_new_sample(mine):
    # Without lowering, about every second sample misses a set that is exactly at the threshold.
    asked = {"algorithm": "toivonen", "lowering": 1, "attempts": 20, "sample_fraction": 0.5}
    runs = (mine(oracle.letters("ab*12 c*12"), 12, **asked, seed=seed)["details"] for seed in range(20))
    assert next(details for details in runs if details["attempts"] > 1)["frequent_border_sets"] == 0


@pytest.mark.parametrize(("few", "passes"), [(levels._FEW, {1}), (0, {2, 3, 4})])
def test_toivonen_completes_from_the_border_in_one_pass_while_candidates_are_few(
    mine, monkeypatch, few, passes
):
    monkeypatch.setattr(levels, "_FEW", few)
    baskets = BASKETS + [[40, 41, 42, 43, 44]] * 5
    details = mine(baskets, algorithm="toivonen", lowering=1, sample_fraction=0.02, attempts=1)["details"]
    assert details["frequent_border_sets"] > 0
    assert details["completion_passes"] in passes
    assert details["border_size"] > 0 < details["sample_size"] < 20


def test_pcy_is_exact_with_seven_buckets_and_filters_with_more(mine):
    crowded, roomy = (mine(algorithm="pcy", buckets=buckets)["details"] for buckets in (7, 5000))
    assert (crowded["frequent_bucket_share"], crowded["pairs_removed"]) == (1, 0)
    assert roomy["pairs_removed"] > 0
    assert roomy["pair_counters"] < crowded["pair_counters"] / 2


@pytest.mark.parametrize("table", ["triangular", "triples"])
@pytest.mark.parametrize("algorithm", ["apriori", "toivonen"])
def test_both_pair_tables_are_exact(mine, algorithm, table):
    assert mine(algorithm=algorithm, pair_table=table)["details"]["pair_table"] == table


@pytest.mark.parametrize("table", ["triangular", "triples"])
def test_a_pair_table_that_does_not_fit_is_counted_in_stripes(mine, table):
    baskets = [[item] for item in range(100)] * 3 + [[item, 99 - item] for item in range(10)] * 3
    baskets += [[item, (7 * item + 1) % 100] for item in range(100)]
    assert mine(baskets, 3, algorithm="apriori", pair_table=table, task_memory="16k")["itemsets"] == 110


@pytest.mark.parametrize(("few", "passes"), [(levels._FEW, 3), (0, 6)])
def test_apriori_counts_several_levels_in_a_pass_while_candidates_are_few(monkeypatch, few, passes):
    monkeypatch.setattr(levels, "_FEW", few)
    result = local.mine(oracle.letters("abcdef*2"), min_count=2, algorithm="apriori")
    assert (len(result.itemsets), last_of_the_search(result.manifest)["name"]) == (63, f"Pass {passes}")


def test_pcy_fills_its_buckets_without_a_pass_of_their_own(monkeypatch):
    scans, blocks = [], Dataset.blocks
    monkeypatch.setattr(
        Dataset, "blocks", property(lambda self: blocks.fget(self).map(lambda b: scans.append(1) or b))
    )
    local.mine(BASKETS, min_count=5, max_length=2, algorithm="pcy", threads=1)
    # One counts the pairs, and one the items by basket size.
    assert len(scans) == 2


def test_son_by_name_has_two_chunks_and_two_rounds():
    manifest = local.mine(BASKETS, min_count=5, algorithm="son").manifest
    assert (manifest["details"]["chunks"], last_of_the_search(manifest)["candidates"] > 0) == (2, True)


@pytest.mark.parametrize("bad_deals", [2, 3])
def test_son_deals_again_when_chunks_saw_different_orders_but_not_for_ever(monkeypatch, bad_deals):
    deals = []

    def gather(*arguments):
        deals.append(spoiled := len(deals) < bad_deals)
        return chunks.gather(*arguments).map(lambda chunk: chunk._replace(sequence=chunk.number * spoiled))

    monkeypatch.setattr(son, "gather", gather)
    with pytest.raises(BasketryError, match="3 tries") if bad_deals == 3 else nullcontext():
        result = local.mine(BASKETS, min_count=5, algorithm="son")
        assert oracle.itemsets_of(result.itemsets) == oracle.frequent(BASKETS, 5)
    assert len(deals) == 3


def test_auto_finishes_with_son_when_the_baskets_exceed_a_task(mine):
    manifest = mine(oracle.random_baskets(5, 1500, 5, 4), 250, task_memory="32k")
    assert (manifest["algorithm"], manifest["details"]["chunks"] > 2) == ("son", True)


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_projection_copies_the_baskets_at_most_twice_as_much_on_many_cores(monkeypatch, kind):
    monkeypatch.setattr(EmbeddedEngine, "shares_memory", False)
    baskets, copied = oracle.random_baskets(7, 500, 200, 20), {2: 0, 128: 0}
    for cores in copied:

        def prefixes(*arguments, cores=cores):
            for group, cut in projections.prefixes(*arguments):
                copied[cores] += len(cut.items) + cut.size
                yield group, cut

        monkeypatch.setattr(projection, "prefixes", prefixes)
        local.mine(baskets, min_count=10, kind=kind, algorithm="projection", threads=cores)
    assert copied[2] < copied[128] <= 2 * copied[2]


def test_a_search_that_outgrows_what_it_keeps_uncounted_is_run_again(monkeypatch):
    monkeypatch.setattr(itemsets, "_MOST_KEPT_UNCOUNTED", 100)
    assert oracle.itemsets_of(local.mine(BASKETS, min_count=2).itemsets) == oracle.frequent(BASKETS, 2)


def test_apriori_trims_baskets_between_passes(mine, monkeypatch):
    monkeypatch.setattr(apriori, "TRIM_FROM_ITEMS", 0)
    baskets = [[item] for item in range(30)] * 5 + [[1, 2, 3, 4, 20 + at] for at in range(5)]
    assert mine(baskets, algorithm="apriori")["details"]["trimmed_after_pass"] == 2


def test_son_merges_chunks_whose_candidates_explode(api):
    baskets = [[0, 1]] * 40 + [[item] for item in range(2, 42)] * 4 + [list(range(2, 42))]
    result = api.mine(baskets, min_count=4, algorithm="son", chunks=8)
    assert oracle.itemsets_of(result.itemsets) == {(0,): 40, (1,): 40, (0, 1): 40} | {
        (i,): 5 for i in range(2, 42)
    }
    assert result.manifest["details"]["chunks"] < 8
    assert any("merged" in note for note in result.manifest["notes"])


def test_son_is_exact_when_chunks_report_their_near_misses(spark, monkeypatch):
    monkeypatch.setattr(son_plan, "_MARGIN_FROM_ITEMS", 0)
    baskets = spark.range(0, 20_000, 1, 3).selectExpr(
        "array(abs(hash(id)) % 5, 5 + abs(hash(id, 1)) % 4) AS items"
    )
    result = basketry.mine(baskets, min_count=1000, algorithm="son", chunks=3)
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(
        [row.items for row in baskets.collect()], 1000
    )
    assert result.manifest["details"]["candidates"] == 29 > result.manifest["itemsets"]


def test_the_planner_changes_to_projection_when_candidates_do_not_fit(mine, monkeypatch):
    monkeypatch.setattr(planner, "LEAST_LOCAL_COUNT", 0)
    manifest = mine(BASKETS + [list(range(40, 49))] * 5, task_memory="12k")
    assert [note.split(":")[0] for note in manifest["notes"][:2]] == ["Using son", "Changing to projection"]
    assert manifest["algorithm"] == "projection"


@pytest.mark.parametrize("algorithm", ["son", "apriori", "pcy", "toivonen"])
def test_a_named_algorithm_that_cannot_finish_says_so(api, algorithm):
    with pytest.raises(LimitError, match="--algorithm projection"):
        api.mine([list(range(40))] * 2, min_count=2, algorithm=algorithm, task_memory="256k")


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
def test_a_projection_that_does_not_fit_is_split_on_longer_prefixes(mine, kind):
    baskets = [[*basket, 4] for basket in oracle.random_baskets(6, 350, 4, 4)]
    assert mine(baskets, 30, kind, algorithm="projection", task_memory="12k")["details"]["split_prefixes"] > 2


@pytest.mark.portable
def test_a_sample_finds_nothing_false_and_says_that_it_is_approximate(api):
    truth = oracle.frequent(BASKETS, 5)
    asked = {"min_count": 5, "algorithm": "sample", "sample_fraction": 0.3, "lowering": 1}
    verified, estimated = (api.mine(BASKETS, **asked, no_verify=no) for no in (False, True))
    assert oracle.itemsets_of(verified.itemsets).items() < truth.items()
    assert not oracle.itemsets_of(estimated.itemsets).items() <= truth.items()
    assert verified.manifest["exact"] is estimated.manifest["exact"] is False


@pytest.mark.portable
def test_naive_counts_every_pair_unless_the_table_cannot_fit(api):
    result = api.mine(BASKETS, min_count=5, algorithm="naive")
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(BASKETS, 5, max_length=2)
    with pytest.raises(LimitError, match=r"apriori.*pcy"):
        api.mine(BASKETS, min_count=5, algorithm="naive", task_memory="2k")
