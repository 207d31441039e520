"""Bringing each cart together with the baskets that its customer bought before it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.hashing import mixed
from basketry.core.items.labels import is_blank
from basketry.core.serving.offers import order_by
from basketry.core.serving.scorer import Scorer
from basketry.core.serving.sweep import Histories, fading_of
from basketry.engine import Stream
from basketry.errors import InputError
from basketry.passes.serving.baskets import (
    Baskets,
    as_lists,
    as_sets,
    joined,
    sent_by,
    shuffle_tasks,
    value_hashes,
    whole_baskets,
)

Stamp = Callable[[pa.RecordBatch], dict[str, np.ndarray]]
# The time of a basket whose customer or time is not known. Nothing is earlier.
_NEVER = -np.inf


class History(NamedTuple):
    baskets: Baskets
    new_only: bool

    def stamp(self, baskets: Baskets, carts: Baskets) -> Stamp:
        """What gives the carts, or the history's baskets, their columns `customer`, `time` and `receipt`."""
        kind = _shared_time_type(self.baskets, carts)
        keys = baskets.key_columns if self.baskets.is_long and carts.is_long else []

        def stamp(batch: pa.RecordBatch) -> dict[str, np.ndarray]:
            times = batch["time"].cast(kind, safe=False)
            if pa.types.is_temporal(kind):
                times = times.cast(pa.int32() if kind == pa.date32() else pa.int64())
            is_known = ~np.asarray(pc.or_(is_blank(batch["customer"].cast(pa.string())), is_blank(times)))
            # Carts of nobody are spread over the tasks.
            customers = np.where(is_known, value_hashes(batch, ["customer"]), np.arange(len(batch)))
            return {
                "customer": customers,
                "time": np.where(is_known, np.asarray(times.cast(pa.float64(), safe=False)), _NEVER),
                "receipt": mixed(customers) + value_hashes(batch, keys) if keys else np.zeros_like(customers),
            }

        return stamp

    def beside(
        self, rows: Stream[pa.RecordBatch], carts: Baskets, scorer: Scorer
    ) -> Stream[tuple[pa.RecordBatch, Histories]]:
        """`rows` are the carts, with their `ids`, their `root` and the columns of `stamp`."""
        source, cleaning, new_only = self.baskets.input.source, self.baskets.cleaning, self.new_only
        engine, stamp = rows.engine, self.stamp(self.baskets, carts)
        tasks = shuffle_tasks(engine, source.batches.size, carts.input.source.batches.size)

        def by_customer(batch: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
            return sent_by(np.asarray(batch["customer"]), tasks, batch)

        def coded(batch: pa.RecordBatch) -> pa.RecordBatch:
            batch = whole_baskets(batch)
            made = pa.record_batch({"ids": as_lists(scorer.carts(batch["items"], cleaning)), **stamp(batch)})
            return made.filter(pc.greater(made["time"], _NEVER))

        def matched(parts: Iterator[pa.RecordBatch]) -> Iterator[tuple[pa.RecordBatch, Histories]]:
            earlier, later = joined(parts, "root")
            if later is not None:
                yield _in_order(later.slice(0, 0) if earlier is None else earlier, later, new_only)

        sides = [source.batches.map(coded).flat_map(by_customer), rows.flat_map(by_customer)]
        return engine.shuffle(sides, tasks).pipe(matched)


def _shared_time_type(history: Baskets, carts: Baskets) -> pa.DataType:
    """If only one side has the time of day, it cannot tell what was earlier on that day."""
    kinds = [field.type for each in (history, carts) if (field := each.input.source.time_field)]
    if not any(map(pa.types.is_temporal, kinds)):
        return pa.float64()
    if not all(map(pa.types.is_temporal, kinds)):
        numbers = "carts" if pa.types.is_temporal(kinds[0]) else "history"
        raise InputError(
            f"--time gives plain numbers for the {numbers}, which cannot be compared with dates."
        )
    return pa.date32() if pa.date32() in kinds else kinds[0]


def _in_order(
    baskets: pa.RecordBatch, carts: pa.RecordBatch, new_only: bool
) -> tuple[pa.RecordBatch, Histories]:
    """The carts by customer and time, with their histories among the baskets."""
    customers = np.concatenate([carts["customer"], baskets["customer"]])
    times = np.concatenate([_starting_times(carts, baskets), baskets["time"]])
    # A cart stands before the baskets of its own time.
    order = order_by(customers, times, np.arange(len(times)) >= len(carts))
    is_basket = order >= len(carts)
    cart_rows, basket_rows = order[~is_basket], order[is_basket]
    owners, when = customers[basket_rows], times[basket_rows]
    is_later = np.ones(len(owners), bool)
    is_later[1:] = (owners[1:] != owners[:-1]) | (when[1:] != when[:-1])
    starts, stops = np.searchsorted(owners, customers[cart_rows]), np.cumsum(is_basket)[~is_basket]
    earlier = as_sets(baskets["ids"]).take(basket_rows - len(carts))
    return carts.take(cart_rows), Histories(*earlier, fading_of(is_later), starts, stops, new_only)


def _starting_times(carts: pa.RecordBatch, baskets: pa.RecordBatch) -> np.ndarray:
    """If --where took the first rows off a cart, its own basket would seem to be an earlier one."""
    times = np.array(carts["time"])
    same = np.asarray(pc.index_in(carts["receipt"], baskets["receipt"]).fill_null(-1))
    rows = np.flatnonzero((same >= 0) & (np.asarray(carts["receipt"]) != 0))
    rows = rows[np.asarray(baskets["time"])[same[rows]] < times[rows]]
    # Another input may use the same keys for other baskets.
    cart, basket = as_sets(carts["ids"].take(rows)), as_sets(baskets["ids"].take(same[rows]))
    is_held = np.isin(cart.owners << 32 | cart.items.clip(0), basket.owners << 32 | basket.items)
    rows = rows[cart.sums(~is_held & (cart.items >= 0)) == 0]
    times[rows] = np.asarray(baskets["time"])[same[rows]]
    return times
