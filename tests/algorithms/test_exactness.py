import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry
import oracle
from basketry import local
from basketry.options import KINDS

EXACT = ["son", "apriori", "pcy", "toivonen", "projection"]
CASES = (st.integers(0, 999), st.integers(2, 6), st.sampled_from(KINDS), st.integers(2, 6), st.integers(1, 4))


def check(mine, algorithm, seed, min_count, kind, most, chunks, **tuning):
    baskets = oracle.random_baskets(seed, 40, 10, 6)
    asked = {"min_count": min_count, "kind": kind, "max_length": most}
    result = mine(baskets, **asked, **tuning, algorithm=algorithm, chunks=chunks, seed=seed)
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(baskets, **asked)
    assert (result.manifest["algorithm"], result.manifest["exact"]) == (algorithm, True)


@pytest.mark.parametrize("algorithm", EXACT)
@settings(max_examples=300)
@given(*CASES, st.integers(1, 3), st.sampled_from([None, "32k"]), st.sampled_from([None, 0.1, 0.5]))
def test_every_exact_algorithm_agrees_with_brute_force_on_threads(
    algorithm, seed, min_count, kind, most, chunks, threads, task_memory, fraction
):
    # Little task memory cuts the baskets into several blocks, and a small sample misses sets.
    tuning = {"threads": threads + bool(task_memory), "task_memory": task_memory, "sample_fraction": fraction}
    check(local.mine, algorithm, seed, min_count, kind, most, chunks, **tuning)


@pytest.mark.parametrize("algorithm", EXACT)
@settings(max_examples=3)
@given(*CASES)
def test_every_exact_algorithm_agrees_with_brute_force_on_spark(
    frame, algorithm, seed, min_count, kind, most, chunks
):
    def mine(baskets, **options):
        return basketry.mine(frame(baskets), **options)

    check(mine, algorithm, seed, min_count, kind, most, chunks)


@pytest.mark.portable
@pytest.mark.parametrize(("algorithm", "kind"), list(zip(EXACT, [*KINDS, "generators"], strict=True)))
def test_every_algorithm_gives_its_kind_and_the_rules_of_those_sets(api, algorithm, kind):
    baskets = oracle.random_baskets(1, 60, 8, 4)
    result = api.mine(baskets, min_count=3, kind=kind, algorithm=algorithm, chunks=2, min_confidence=0.3)
    expected = oracle.frequent(baskets, 3, kind)
    assert oracle.itemsets_of(result.itemsets) == expected
    assert oracle.rules_of(result.rules()) == oracle.rules(baskets, expected, 0.3)


def test_a_kind_is_never_applied_inside_a_chunk():
    result = local.mine(oracle.letters("ab ac ab ac"), min_count=4, kind="closed", algorithm="son", chunks=2)
    assert oracle.itemsets_of(result.itemsets) == {("a",): 4}


@pytest.mark.parametrize("algorithm", EXACT)
def test_one_frequent_item_is_a_whole_answer(api, algorithm):
    result = api.mine(oracle.letters("ab ac"), min_count=2, algorithm=algorithm)
    assert oracle.itemsets_of(result.itemsets) == {("a",): 2}
