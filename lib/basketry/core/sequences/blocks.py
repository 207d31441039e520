"""Packing customers into blocks of tokens, once. To the counts of a block, a customer is one basket."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.hashing import label_hashes, mix, wrapping
from basketry.core.items.blocks import BasketStats, Fingerprint, encode
from basketry.core.items.labels import Cleaning, LabelCounts
from basketry.core.jit import kernel, step
from basketry.core.sequences import clock
from basketry.core.sequences.miner.lists import count_items
from basketry.core.sequences.tokens import NO_TIMES, OPENS, Histories
from basketry.core.sets import NO_ITEM, Sets, numbering


class HistoryBlock(NamedTuple):
    """Histories whose ids are places in the block's own labels, which are in order."""

    histories: Histories
    items: LabelCounts  # of customers
    stats: BasketStats
    segments: None = None


def pack(rows: pa.Table, cleaning: Cleaning, max_basket_size: int | None, keeps_times: bool) -> HistoryBlock:
    """Pack rows that have `items` and their `times`. One whose `items` is null is not a customer."""
    if skipped_rows := rows["items"].null_count:
        rows = rows.filter(rows["items"].is_valid())
    raw, labels, codes = encode(rows["items"], cleaning)
    order = np.asarray(pc.sort_indices(labels))
    labels, codes = labels.take(order), np.append(numbering(order, len(order)), np.int32(NO_ITEM))[codes]
    times = pc.list_flatten(rows["times"]).to_numpy()
    offsets, tokens = np.zeros(raw.size + 1, np.int64), np.empty(len(times), np.int32)
    tidy = Histories(Sets(offsets, tokens), np.empty(len(times), np.int64))
    given = Histories(Sets(raw.offsets, _read_only(raw.items)), _read_only(clock.in_order(times)))
    steps, large_steps = _tidy(given, codes, max_basket_size or len(labels), tidy)

    hashes, counts = np.empty(raw.size, np.int64), np.zeros((2, len(labels)), np.int64)
    _hash_each(tidy, label_hashes(labels), hashes)
    count_items(offsets, tokens, np.full(len(labels), -1), counts)
    ticks = tidy.times[: offsets[-1]] if keeps_times else NO_TIMES
    ticks = clock.fractions_as_ticks(ticks) if times.dtype == float else ticks
    stats = BasketStats(
        Fingerprint.of(hashes),
        np.bincount(np.diff(offsets), minlength=1),
        *(len(labels), labels.nbytes, skipped_rows, large_steps),
        steps=steps,
    )
    return HistoryBlock(
        Histories(Sets(offsets, tokens[: offsets[-1]]), ticks), LabelCounts(labels, counts[0]), stats
    )


def _read_only(values: np.ndarray) -> np.ndarray:
    """As Arrow's arrays mostly are. To Numba a writable one is another type, and so another compilation."""
    view = values.view()
    view.flags.writeable = False
    return view


@kernel
def _tidy(raw: Histories, codes: np.ndarray, largest_step: int, tidy: Histories) -> tuple[int, int]:
    """Sort the items into tokens, each once in a step. Returns the steps kept, and those too large."""
    tokens, times, end, steps, large_steps = tidy.tokens.items, tidy.times, 0, 0, 0
    for customer in range(len(raw.tokens.offsets) - 1):
        start = stop = end
        for at in range(raw.tokens.offsets[customer], raw.tokens.offsets[customer + 1]):
            item = codes[np.uint64(raw.tokens.items[np.uint64(at)])]
            tokens[np.uint64(stop)], times[np.uint64(stop)] = item, raw.times[np.uint64(at)]
            stop += item != NO_ITEM
        _sort(times[start:stop], tokens[start:stop])
        at = start
        while at < stop:
            first, time, earlier = end, times[at], NO_ITEM
            while at < stop and times[at] == time:
                item = tokens[at]
                tokens[end], times[end] = 2 * item + (OPENS if end == first else 0), time
                end, at, earlier = end + (item != earlier), at + 1, item
            steps += 1
            if end - first > largest_step:
                end, large_steps = first, large_steps + 1
        tidy.tokens.offsets[customer + 1] = end
    return steps - large_steps, large_steps


@step
def _sort(times: np.ndarray, items: np.ndarray) -> None:
    """Shell's sort, which needs no room and is quick on rows that are in order already."""
    gap = 1
    while 9 * gap + 12 < len(times):
        gap = 3 * gap + 1
    while gap:
        for at in range(gap, len(times)):
            time, item, hole = times[at], items[at], at
            while hole >= gap and (times[hole - gap], items[hole - gap]) > (time, item):
                times[hole], items[hole] = times[hole - gap], items[hole - gap]
                hole -= gap
            times[hole], items[hole] = time, item
        gap //= 3


@kernel
def _hash_each(histories: Histories, item_hashes: np.ndarray, hashes: np.ndarray) -> None:
    offsets, tokens = histories.tokens
    for customer in range(len(hashes)):
        total = np.int64(1)
        for at in range(offsets[customer], offsets[customer + 1]):
            cell = item_hashes[np.uint64(tokens[np.uint64(at)] >> 1)]
            # Steps are numbered through a batch, so only the time since the first is the same in any cut.
            time = histories.times[np.uint64(at)] - histories.times[offsets[customer]]
            total = wrapping(total, 0x5851F42D4C957F2D, cell ^ time)
        hashes[customer] = mix(total)
