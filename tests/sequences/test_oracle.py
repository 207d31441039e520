"""Every option against brute force, on both engines, in one task and in many."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sequence_oracle as oracle
from basketry import local
from basketry.options.commands.sequences import SequenceRequest
from basketry.pipeline.sequences import sequences

COLUMNS = {"customer": "who", "time": "at", "item": "what"}
# So little that even a few customers do not fit in one task.
SCANT = {"task_memory": "1k"}

steps = st.lists(st.sampled_from("abcd"), min_size=1, max_size=3)
histories = st.lists(
    st.lists(st.tuples(st.integers(-3, 6), steps), min_size=1, max_size=5), min_size=1, max_size=9
)


@st.composite
def questions(draw):
    customers = draw(histories)
    named = st.lists(
        st.sampled_from(sorted({i for each in customers for _, s in each for i in s})), min_size=1
    )
    options = {
        "top_k": st.integers(1, 12),
        "min_length": st.integers(1, 3),
        "max_length": st.integers(3, 4),
        "min_gap": st.integers(0, 2),
        "max_gap": st.integers(2, 4),
        "max_span": st.integers(2, 6),
        "starts_with": named,
        "ends_with": named,
        "no_repeats": st.just(True),
        "kind": st.just("closed"),
    }
    asked = {
        name: draw(options[name])
        for name in sorted(draw(st.sets(st.sampled_from(list(options)), max_size=5)))
    }
    if "kind" in asked:
        asked = {name: value for name, value in asked.items() if not name.endswith("_gap")}
    return customers, asked | {"min_count": draw(st.integers(1, 3))}


def table(customers):
    rows = [(who, at, what) for who, each in enumerate(customers) for at, items in each for what in items]
    random.Random(0).shuffle(rows)
    return pa.table(list(zip(*rows, strict=True)), ["who", "at", "what"])


def check(result, customers, asked):
    rows = result.outcome.table("sequences").to_pylist()
    found = {tuple(map(tuple, row["sequence"])): row for row in rows}
    assert len(found) == len(rows) == result.manifest["sequences"]
    assert {sequence: row["freq"] for sequence, row in found.items()} == oracle.frequent(customers, **asked)
    assert result.manifest["customers"] == len(customers)
    gaps = {name: asked[name] for name in ("min_gap", "max_gap", "max_span") if name in asked}
    counts = oracle.counts(customers, **gaps) + Counter({(): len(customers)})
    for sequence, row in found.items():
        assert row["support"] == row["freq"] / len(customers)
        assert row["confidence"] == row["freq"] / counts[sequence[:-1]]
        is_pair = list(map(len, sequence)) == [1, 1]
        assert row["reverse_freq"] == (counts[sequence[::-1]] if is_pair else None)
        assert (row["p_value"] is None) == (len(sequence) == 1)


@settings(max_examples=250)
@given(questions(), st.sampled_from([{}, {"threads": 1}, SCANT]))
def test_the_embedded_engine_agrees_with_brute_force(question, tuning):
    customers, asked = question
    check(local.sequences(table(customers), **COLUMNS, **asked, **{"threads": 2} | tuning), customers, asked)


def on_executors(api, customers, asked, task_memory):
    """Every pass runs on Spark, where the API would hand so few customers to the driver."""
    from basketry.engine.spark.engine import SparkEngine
    from basketry.engine.spark.reading.frames import FrameTable

    engine, request = SparkEngine(api.engine.spark, task_memory), SequenceRequest.of(**COLUMNS, **asked)
    result = local.Result(
        sequences(engine, FrameTable(api.data(table(customers))), request, may_hand_over=False)
    )
    check(result, customers, asked)
    result.unpersist()
    return result.manifest["algorithm"]


on_spark = pytest.mark.parametrize("engine", [pytest.param("spark", marks=pytest.mark.spark)], indirect=True)


@on_spark
@pytest.mark.slow
@settings(max_examples=6)
@given(questions(), st.sampled_from([2**10, 2**20]))
def test_spark_agrees_with_brute_force(api, question, task_memory):
    on_executors(api, *question, task_memory)


@on_spark
@pytest.mark.parametrize(("task_memory", "algorithm"), [(2**20, "by first item"), (2**11, "by length")])
def test_each_algorithm_on_spark_takes_the_options_together(api, task_memory, algorithm):
    chance = random.Random(0)
    customers = [[(chance.randrange(8), chance.sample("abcd", 2)) for _ in range(4)] for _ in range(12)]
    asked = {"min_count": 2, "min_length": 2, "max_length": 3, "min_gap": 2, "max_gap": 4, "max_span": 6}
    asked |= {"starts_with": ["b"], "ends_with": ["a", "c"], "no_repeats": True}
    assert on_executors(api, customers, asked, task_memory) == algorithm


@pytest.mark.parametrize("asked", [{}, {"kind": "closed"}, {"no_repeats": True}, SCANT])
@pytest.mark.parametrize("width", [1, 3])
def test_long_histories_that_span_the_words_of_a_bitmap(asked, width):
    chance = random.Random(width)
    common, rare = ["a"], list("bcdef")
    customers = [
        [(at, chance.sample(rare, width) if chance.random() < 8 / length else common) for at in range(length)]
        for length in [1, 63, 64, 65, 200, 3, 128, 5, 130, 70, 2, 300]
    ]

    def holds(history, sequence):
        rest = iter(history)
        return all(any(set(step) <= set(items) for _, items in rest) for step in sequence)

    def freq(sequence):
        return sum(holds(history, sequence) for history in customers)

    every, level = {}, [()]
    for _ in range(4):
        longer = [(*s, (item,)) for s in level for item in common + rare]
        longer += [(*s[:-1], (*s[-1], item)) for s in level for item in rare if s and item > s[-1][-1]]
        every |= {sequence: count for sequence in longer if (count := freq(sequence)) >= 6}
        level = [sequence for sequence in longer if sequence in every]
    expected = oracle.chosen(every, max_length=3, **{k: v for k, v in asked.items() if k not in SCANT})
    rows = local.sequences(table(customers), **COLUMNS, min_count=6, max_length=3, **asked).sequences
    assert {tuple(map(tuple, row["sequence"])): row["freq"] for row in rows.to_pylist()} == expected
    assert len(every) > 50
    assert expected


def test_more_sequences_than_one_batch_holds():
    customers = [[(at, [at]) for at in range(17)]] * 2
    rows = local.sequences(table(customers), **COLUMNS, min_count=2, threads=1).sequences
    assert len(rows) == 2**17 - 1 == len({str(sequence) for sequence in rows["sequence"].to_pylist()})
    assert np.all(rows["freq"].to_numpy() == 2)
