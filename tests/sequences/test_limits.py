"""Explosions, and histories of extreme lengths."""

import random
import re

import numpy as np
import pyarrow as pa
import pytest

from basketry import LimitError, local


def test_an_explosion_is_refused_with_a_count_that_works():
    customers = [list(range(60))] * 3 + [[at, at + 1] for at in range(50)] * 5
    with pytest.raises(LimitError, match="A minimum count of 2 gives more than") as refusal:
        local.sequences(customers, min_count=2)
    assert re.search(r"--min-count (\d+) would work", str(refusal.value))[1] == "4"
    assert len(local.sequences(customers, min_count=4).sequences) == 51 + 50


@pytest.mark.parametrize("tuning", [{}, {"task_memory": "64k"}])
def test_max_results_is_exact_and_the_offered_count_keeps_to_it(tuning):
    chance = random.Random(1)
    customers = [chance.choices(range(12), k=8) for _ in range(300)]
    rows = len(local.sequences(customers, min_count=8).sequences)
    assert len(local.sequences(customers, min_count=8, max_results=rows, **tuning).sequences) == rows
    with pytest.raises(LimitError, match="--max-results") as refusal:
        local.sequences(customers, min_count=8, max_results=rows - 1, **tuning)
    offered = int(re.search(r"--min-count (\d+)", str(refusal.value))[1])
    assert 0 < len(local.sequences(customers, min_count=offered).sequences) < rows


def test_closed_sequences_and_top_k_do_not_go_through_what_they_leave_out():
    steps, basket = (
        list(range(60)),
        pa.table({"who": [1] * 40 + [2] * 40, "at": [0] * 80, "what": [*range(40)] * 2}),
    )
    closed = local.sequences([steps] * 2, min_count=2, kind="closed").sequences
    assert closed["sequence"].to_pylist() == [[[item] for item in steps]]
    closed = local.sequences(
        basket, customer="who", time="at", item="what", min_count=2, kind="closed"
    ).sequences
    assert closed["sequence"].to_pylist() == [[list(range(40))]]
    assert len(local.sequences([steps] * 2 + [[1, 2]] * 3, top_k=3).sequences) == 3


@pytest.mark.parametrize("options", [{}, {"max_gap": 2}, {"kind": "closed"}, {"task_memory": "1m"}])
def test_one_customer_with_a_million_steps_counts_once(options):
    robot = np.arange(1_000_000) % 5
    lists = pa.ListArray.from_arrays([0, 2, 4, 4 + len(robot)], np.append([0, 1, 0, 1], robot))
    rows = local.sequences(lists, min_count=2, min_length=2, **options).sequences
    assert rows.select(["sequence", "freq"]).to_pylist() == [{"sequence": [[0], [1]], "freq": 3}]


def test_an_endless_sequence_is_refused_and_a_cap_lets_it_through():
    with pytest.raises(LimitError, match=r"(?s)more than 1,000 items.*--max-length"):
        local.sequences([[7] * 5000], min_count=1)
    assert len(local.sequences([[7] * 5000], min_count=1, max_length=1000).sequences) == 1000
