"""A few baskets to show."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.items import blocks
from basketry.core.items.labels import Cleaning
from basketry.pipeline.inspect.reading import Baskets

SHOWN = 5


class Basket(NamedTuple):
    key: tuple[Any, ...]
    length: int
    first_items: list[Any]


def examples(baskets: Baskets, lengths: np.ndarray) -> tuple[list[Basket], list[Basket]]:
    """The first baskets and the longest, with their keys. `lengths` counts the baskets of each length."""
    source, cleaning, most = baskets.source, baskets.packing.cleaning, baskets.packing.max_basket_size
    shortest_shown = max(len(lengths) - 1 - int(np.searchsorted(np.cumsum(lengths[::-1]), SHOWN)), 0)
    keys = [f"key_{at}" for at in range(len(source.key_fields))]

    def pick(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[list[Basket], list[Basket]]]:
        first: list[Basket] = []
        longest: list[Basket] = []
        for batch in batches:
            # Cleaning only shortens a basket, so few are worth a closer look.
            raw = np.asarray(batch["items"].value_lengths().fill_null(-1))
            is_first = np.cumsum((raw >= 0) & (raw <= (most or raw))) <= SHOWN - len(first)
            rows = np.flatnonzero((raw >= shortest_shown) | (is_first & (raw >= 0)))
            opening, long_ones = _pick(batch.take(rows), keys, cleaning, most)
            first, longest = (first + opening)[:SHOWN], _longest(longest + long_ones)
        yield first, longest

    picked = source.batches.pipe(pick).collect()
    firsts, longest = ([basket for found in picked for basket in found[side]] for side in (0, 1))
    return firsts[:SHOWN], _longest(longest)


def _pick(
    batch: pa.RecordBatch, keys: list[str], cleaning: Cleaning, most: int | None
) -> tuple[list[Basket], list[Basket]]:
    raw, labels, codes = blocks.encode(pa.chunked_array([batch["items"]]), cleaning)
    sets = raw.recode(codes).deduplicated()
    lengths = sets.lengths
    rows = np.flatnonzero(lengths <= (most or blocks.LONGEST_BASKET))

    def basket(row: int) -> Basket:
        key = tuple(batch[name][row].as_py() for name in keys)
        return Basket(key, int(lengths[row]), labels.take(sets.slice(row, row + 1).items[:8]).to_pylist())

    by_length = rows[np.argsort(-lengths[rows], kind="stable")]
    return list(map(basket, rows[:SHOWN].tolist())), list(map(basket, by_length[:SHOWN].tolist()))


def _longest(baskets: list[Basket]) -> list[Basket]:
    return sorted(baskets, key=lambda basket: -basket.length)[:SHOWN]
