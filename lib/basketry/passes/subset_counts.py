"""Looking up the freq of subsets: shipped to every task when they are few, joined when they are many."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

from basketry.core.index import FreqIndex, set_hashes
from basketry.core.lookup import Step, run_steps
from basketry.core.sets import Itemsets, groups
from basketry.engine import Stream
from basketry.passes.itemsets import MinedItemsets


def look_up(steps: list[Step], batches: Stream[Any], known: MinedItemsets, budget: int) -> Stream[Any]:
    """Run the steps on the batches, with the itemsets of `known` as the answers."""
    if known.itemset_count.nbytes <= budget:
        return look_up_shipped(steps, batches, known.collect())
    shards = math.ceil(known.itemset_count.nbytes / budget)
    answers = known.itemsets().flat_map(functools.partial(_answers_by_shard, shards))
    for step in steps:
        questions = batches.flat_map(functools.partial(_questions_by_shard, step, shards))
        batches = answers.engine.shuffle([answers, questions], shards).pipe(functools.partial(_answer, step))
    return batches


def look_up_shipped(steps: list[Step], batches: Stream[Any], known: Itemsets) -> Stream[Any]:
    return batches.pipe(lambda each: run_steps(steps, each, FreqIndex(known)))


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
