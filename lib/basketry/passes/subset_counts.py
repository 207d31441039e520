"""Looking up the freq of subsets: shipped to every task when they are few, joined when they are many."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from basketry.core.index import MISSING, FreqIndex, SetIndex, distinct, set_hashes
from basketry.core.lookup import Step, run_steps
from basketry.core.sets import Itemsets, Sets, groups
from basketry.engine import Stream
from basketry.passes.itemsets import MinedItemsets

# Itemsets are listed in batches, and then joined.
_INDEXING_COPIES = 2


def look_up(steps: list[Step], batches: Stream[Any], known: MinedItemsets, budget: int) -> Stream[Any]:
    """Run the steps on the batches, with the itemsets of `known` as the answers."""
    # Threads share one index, which is far less than the questions that a join would make them hold.
    if batches.engine.shares_memory or known.itemset_count.nbytes <= budget:
        batches.engine.require(_INDEXING_COPIES * known.itemset_count.nbytes)
        return look_up_shipped(steps, batches, known.collect())
    shards = math.ceil(known.itemset_count.nbytes / budget)
    answers = known.itemsets().flat_map(functools.partial(_answers_by_shard, shards))
    for step in steps:
        questions = batches.flat_map(functools.partial(_questions_by_shard, step, shards))
        batches = answers.engine.shuffle([answers, questions], shards).pipe(functools.partial(_answer, step))
    return batches


def look_up_shipped(steps: list[Step], batches: Stream[Any], known: Itemsets) -> Stream[Any]:
    if batches.engine.shares_memory:
        index = FreqIndex(known)
        return batches.pipe(lambda each: run_steps(steps, each, index))
    return batches.pipe(lambda each: run_steps(steps, each, FreqIndex(known)))


def scanned_freq(known: MinedItemsets, sets: Sets) -> np.ndarray:
    """The freq of a few sets, from one pass over the itemsets."""
    sought, places = distinct(sets)

    def hits(batches: Iterator[Itemsets]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        index = SetIndex(sought)
        for itemsets in batches:
            rows = index.find(itemsets.sets)
            yield rows[rows != MISSING], itemsets.freq[rows != MISSING]

    freq = np.zeros(sought.size, np.int64)
    for rows, found in known.itemsets().pipe(hits).collect():
        freq[rows] = found
    return freq[places]


def _answers_by_shard(shards: int, itemsets: Itemsets) -> Iterator[tuple[int, tuple[bool, Any]]]:
    for shard, rows in groups(set_hashes(itemsets.sets) % shards):
        yield shard, (True, itemsets.take(rows))


def _questions_by_shard(step: Step, shards: int, batch: Any) -> Iterator[tuple[int, tuple[bool, Any]]]:
    asked = step.ask(batch)
    if asked is None:
        yield batch.size % shards, (False, batch)
        return
    for shard, rows in groups(set_hashes(asked) % shards):
        yield shard, (False, batch.take(rows))


def _answer(step: Step, sent: Iterator[tuple[bool, Any]]) -> Iterator[Any]:
    """The shard's answers arrive first, so its questions can stream past them."""
    known = Itemsets.join([])
    for are_answers, run in itertools.groupby(sent, key=lambda each: each[0]):
        if are_answers:
            known = Itemsets.join(itemsets for _, itemsets in run)
        else:
            yield from step.run((batch for _, batch in run), FreqIndex(known))
