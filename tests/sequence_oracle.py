"""Sequences by brute force. A history is a list of (time, items), and a sequence a tuple of sorted tuples."""

import itertools
import math
from collections import Counter


def steps_of(history):
    """With equal times merged, in order."""
    times = sorted({time for time, items in history if items})
    return [(time, sorted({item for at, items in history if at == time for item in items})) for time in times]


def sequences_in(history, min_gap=0, max_gap=math.inf, max_span=math.inf):
    found, steps = set(), steps_of(history)
    for count in range(1, len(steps) + 1):
        for chosen in itertools.combinations(steps, count):
            times = [time for time, _ in chosen]
            gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
            if all(min_gap <= gap <= max_gap for gap in gaps) and times[-1] - times[0] <= max_span:
                found.update(itertools.product(*(_parts(items) for _, items in chosen)))
    return found


def counts(histories, **gaps):
    return Counter(sequence for history in histories for sequence in sequences_in(history, **gaps))


def frequent(histories, min_count=1, min_gap=0, max_gap=math.inf, max_span=math.inf, **options):
    """The freq of each sequence that the options ask for."""
    every = counts(histories, min_gap=min_gap, max_gap=max_gap, max_span=max_span)
    return chosen({sequence: freq for sequence, freq in every.items() if freq >= min_count}, **options)


def chosen(
    every,
    top_k=None,
    min_length=1,
    max_length=math.inf,
    starts_with=(),
    ends_with=(),
    no_repeats=False,
    kind="all",
):
    held = {part for each, freq in every.items() for part in _shorter(each) if every.get(part) == freq}

    def is_wanted(sequence):
        items = [item for step in sequence for item in step]
        return (
            min_length <= len(items) <= max_length
            and (not starts_with or set(starts_with) & set(sequence[0]))
            and (not ends_with or set(ends_with) & set(sequence[-1]))
            and (not no_repeats or len(set(items)) == len(items))
            and (kind == "all" or sequence not in held)
        )

    wanted = {sequence: freq for sequence, freq in every.items() if is_wanted(sequence)}
    least = min(sorted(wanted.values(), reverse=True)[:top_k], default=0)
    return {sequence: freq for sequence, freq in wanted.items() if freq >= least}


def _parts(items):
    return [part for size in range(1, len(items) + 1) for part in itertools.combinations(items, size)]


def _shorter(sequence):
    """Less one item. If a longer sequence has the same freq, so has each between the two."""
    for at, step in enumerate(sequence):
        for item in step:
            rest = tuple(other for other in step if other != item)
            yield sequence[:at] + ((rest,) if rest else ()) + sequence[at + 1 :]
