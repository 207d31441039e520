"""Which of the sequences that were found are wanted, and their rows."""

import numpy as np
import pyarrow as pa

from basketry.core.chance.binomial import p_values
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.sequences.miner.state import Goal
from basketry.core.sequences.order import Links, links_of
from basketry.core.sequences.tokens import Sequences, steps_of
from basketry.core.sets import Sets


def wanted(found: Sequences, goal: Goal, min_length: int) -> Sequences:
    """Those that are long enough, and start and end as the goal says."""
    keep = found.tokens.lengths >= min_length
    if not (goal.may_start.all() and goal.may_end.all()):
        offsets, steps = steps_of(found.tokens)
        keep &= steps.sums(goal.may_start[steps.items])[offsets[:-1]] > 0
        keep &= steps.sums(goal.may_end[steps.items])[offsets[1:] - 1] > 0
    return found if keep.all() else found.take(keep)


def without_repeats(found: Sequences) -> Sequences:
    items = Sets(found.tokens.offsets, found.tokens.items >> 1)
    return found.take(items.deduplicated().lengths == items.lengths)


def sequence_rows(found: Sequences, vocabulary: Vocabulary, links: Links, customers: int) -> pa.RecordBatch:
    offsets, steps = steps_of(found.tokens)
    starts, keys = links_of(offsets, steps, vocabulary.size)
    places, has_order = links.places(keys), starts[1:] > starts[:-1]
    evidence, reverse_freq = np.zeros(found.size), np.zeros(found.size, np.int64)
    if len(places):
        evidence[has_order] = np.minimum.reduceat(links.evidence[places], starts[:-1][has_order])
    is_pair = has_order & (found.tokens.lengths == 2)
    reverse_freq[is_pair] = links.reverse_freq[places[starts[:-1][is_pair]]]
    columns = {
        "sequence": pa.ListArray.from_arrays(offsets.astype(np.int32), vocabulary.lists(steps)),
        "freq": found.freq,
        "support": found.freq / customers,
        "confidence": found.freq / found.earlier_freq,
        "reverse_freq": pa.array(reverse_freq, mask=~is_pair),
        "p_value": pa.array(p_values(evidence), mask=~has_order),
        "evidence": pa.array(evidence, mask=~has_order),
    }
    return pa.RecordBatch.from_pydict(columns)
