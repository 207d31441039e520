"""One pass over a source that keeps the baskets with some items, or the customers with a sequence."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items import blocks
from basketry.core.items.blocks import Fingerprint
from basketry.core.items.labels import places_or_null
from basketry.core.sequences.matching import have_sequence
from basketry.core.sequences.miner.state import Gaps
from basketry.core.sequences.tokens import steps_of
from basketry.core.sets import Sets
from basketry.engine import Cache, Rows
from basketry.engine.arrow_types import conformed_batch
from basketry.input.source import Source
from basketry.passes.packing import Packing

_ROWS, _TOTALS = range(2)


class Holders(NamedTuple):
    """The baskets that were kept, and the fingerprint of all that were seen."""

    rows: Rows
    fingerprint: Fingerprint
    cache: Cache


@dataclass(frozen=True)
class Holding:
    """A basket must have one item of each of the `choices`, and with `exactly` no item beyond them."""

    choices: list[pa.Array]
    exactly: bool
    packing: Packing
    # The source's columns that a row keeps. `schema` has their new names, and then `items`.
    kept: list[str]
    schema: pa.Schema

    def holders(self, source: Source) -> Holders:
        cache = source.batches.pipe(self._task).cache()
        totals = cache.collect(_TOTALS)
        fingerprint = functools.reduce(Fingerprint.plus, (seen for seen, _ in totals), Fingerprint())
        return Holders(Rows(cache.stream(_ROWS), self.schema, sum(n for _, n in totals)), fingerprint, cache)

    def _task(self, batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
        fingerprint, count = Fingerprint(), 0
        for batch in batches:
            if len(batch := batch.filter(batch["items"].is_valid())):
                block = self.packing.pack(
                    pa.table(batch), self.packing.cleaning, self.packing.max_basket_size
                )
                rows = self._holders(
                    self._without_large(batch) if block.stats.baskets < len(batch) else batch, block
                )
                fingerprint, count = fingerprint.plus(block.stats.fingerprint), count + len(rows)
                yield from [(_ROWS, rows)] if len(rows) else []
        yield _TOTALS, (fingerprint, count)

    def _without_large(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        raw, _, codes = blocks.encode(pa.chunked_array([batch["items"]]), self.packing.cleaning)
        return batch.filter(raw.recode(codes).deduplicated().lengths <= (self.packing.max_basket_size or 0))

    def _holders(self, batch: pa.RecordBatch, block: blocks.Block) -> pa.RecordBatch:
        labels, baskets = block.items.labels, block.baskets
        passes = self._hold(baskets, labels, self.choices)
        rows, order = np.flatnonzero(passes), np.asarray(pc.sort_indices(labels))
        found = baskets.take(rows).recode(np.argsort(order).astype(np.int32)).sorted()
        items = pa.ListArray.from_arrays(found.offsets.astype(np.int32), labels.take(order[found.items]))
        return conformed_batch([*(batch[name].take(rows) for name in self.kept), items], self.schema)

    def _hold(self, baskets: Sets, labels: pa.Array, choices: list[pa.Array]) -> np.ndarray:
        are_chosen = [np.asarray(places_or_null(labels, each).is_valid())[baskets.items] for each in choices]
        passes = np.all([baskets.sums(each) > 0 for each in are_chosen], axis=0)
        if self.exactly:
            passes &= baskets.sums(np.any(are_chosen, axis=0)) == baskets.lengths
        return np.asarray(passes)


@dataclass(frozen=True)
class Following(Holding):
    """A customer must have steps that hold the choices, in order. `lengths` has the choices of each step."""

    lengths: list[int]
    gaps: Gaps

    def _holders(self, batch: pa.RecordBatch, block: Any) -> pa.RecordBatch:
        labels, (tokens, times), choices = block.items.labels, block.histories, iter(self.choices)
        offsets, steps = steps_of(tokens)
        fits = [self._hold(steps, labels, list(islice(choices, length))) for length in self.lengths]
        times = times[steps.offsets[:-1]] if len(times) else np.arange(steps.size)
        passes = have_sequence(offsets, times, fits, self.gaps)
        rows = np.flatnonzero(passes & (np.diff(offsets) == len(fits)) if self.exactly else passes)
        offsets, steps = steps_of(tokens.take(rows))
        lists = pa.ListArray.from_arrays(steps.offsets.astype(np.int32), labels.take(steps.items))
        lists = pa.ListArray.from_arrays(offsets.astype(np.int32), lists)
        return conformed_batch([*(batch[name].take(rows) for name in self.kept), lists], self.schema)
