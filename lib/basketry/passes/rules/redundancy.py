"""Bringing each rule together with those that could make it redundant, which share its consequent."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from basketry.core.index import set_hashes
from basketry.core.rules.maker import Rules
from basketry.core.rules.redundancy import drop_redundant, needed
from basketry.core.sets import groups
from basketry.engine import Stream
from basketry.passes.rules.made import MadeRules, made

# With its trie and its rivals, a task holds its rules about this many times over.
_COPIES = 12

# Whether the rules are only rivals, and not the task's own.
Sent = tuple[bool, Rules]


def without_redundant(rules: Stream[Rules], limit: int) -> MadeRules:
    """Most redundant rules meet a better one in their own batch, so only the rest travel."""
    thinned = made(rules, limit, drop_redundant)
    if not thinned.size:
        return thinned
    try:
        return made(_compared(thinned))
    finally:
        thinned.release()


def _compared(rules: MadeRules) -> Stream[Rules]:
    """Consequents are dealt to shards. One that is too large is cut into parts, and streams past each."""
    engine = rules.batches.engine
    capacity = max(engine.task_memory // _COPIES, 1)
    shards = max(engine.cores, math.ceil(2 * rules.nbytes / capacity))

    def by_shard(batch: Rules) -> Iterator[tuple[int, Rules]]:
        return ((shard, batch.take(rows)) for shard, rows in groups(set_hashes(batch.consequents) % shards))

    sharded, weights = rules.batches.flat_map(by_shard), np.zeros(shards, np.int64)
    if rules.nbytes > capacity:
        for shard, nbytes in sharded.map(lambda sent: (sent[0], sent[1].nbytes)).collect():
            weights[shard] += nbytes
    parts = np.maximum(-(-weights // capacity), 1)
    firsts = np.cumsum(parts) - parts

    def own(sent: tuple[int, Rules]) -> Iterator[tuple[int, Sent]]:
        shard, batch = sent
        for part, rows in groups(set_hashes(batch.antecedents) % parts[shard]):
            yield firsts[shard] + part, (False, batch.take(rows))

    def rivals(sent: tuple[int, Rules]) -> Iterable[tuple[int, Sent]]:
        shard, batch = sent
        return [(firsts[shard] + part, (True, batch)) for part in range(parts[shard]) if parts[shard] > 1]

    streams = [sharded.flat_map(own), *[sharded.flat_map(rivals)] * bool(parts.max() > 1)]
    return engine.shuffle(streams, int(parts.sum())).pipe(lambda sent: _unbeaten(sent, capacity).batches())


def _unbeaten(sent: Iterator[Sent], capacity: int) -> Rules:
    """The task's own rules arrive first. Rivals are let go whenever they fill the room for them."""
    own: list[Rules] = []
    rivals: list[Rules] = []

    def weeded() -> Rules:
        rules = Rules.join(own)
        return rules.take(needed(Rules.join([rules, *rivals]))[: rules.size])

    waiting = 0
    for are_rivals, batch in sent:
        (rivals if are_rivals else own).append(batch)
        waiting += are_rivals * batch.nbytes
        if waiting > capacity:
            own, rivals, waiting = [weeded()], [], 0
    return weeded()
