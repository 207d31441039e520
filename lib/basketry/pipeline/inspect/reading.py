"""Reading an input once, for both its baskets as they are and those that the advice would give."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.arrays import offsets_of
from basketry.core.items.names import is_pattern
from basketry.engine.arrow_types import with_values
from basketry.engine.table import Table
from basketry.input import Input
from basketry.input.layouts.long import long_source
from basketry.input.layouts.selection import Wanted
from basketry.input.source import Source
from basketry.options import CatalogOptions
from basketry.passes.packing import Packing


class Baskets(NamedTuple):
    source: Source
    packing: Packing


@contextmanager
def both_readings(
    plain: Input, advised: Input, condition: str, rows: Table | None
) -> Iterator[tuple[Baskets, Baskets]]:
    """`advised` has further flags than `plain`, and `condition` is what it adds to --where.

    `rows` are all those of a long table that pass its own --where, if they are in memory already.
    """
    options, is_long = advised.options, bool(plain.options.item)
    added = options.exclude[len(plain.options.exclude) :]
    # Levels and patterns must be looked up again, and a row that is a basket has no value to mark it by.
    is_derived = options.layout == plain.options.layout and not (
        plain.catalog.level or any(map(is_pattern, added)) or (condition and not is_long)
    )
    # Each row's value says whether it passes.
    marks = f"CASE WHEN {condition} THEN 1 ELSE 0 END" if is_derived and condition else None
    if rows and plain.engine.shares_memory and not plain.catalog.given().keys() & {"level", "by", "customer"}:
        wanted = Wanted(rows, replace(plain.options, where=None), CatalogOptions(), plain.keys, marks)
        marked = long_source(plain.engine, wanted)
    else:
        marked = (replace(plain, value=marks) if marks else plain).source
    cache = marked.batches.map(lambda batch: (0, _encoded(batch))).cache()
    try:
        held = replace(plain.source, batches=cache.stream(0))
        own = Baskets(
            replace(held, batches=held.batches.map(_without_values)),
            Packing(plain.cleaning, plain.options.max_basket_size),
        )
        if is_derived:
            cleaning = plain.cleaning._replace(
                exclude=(*plain.cleaning.exclude, *added), fold_case=options.fold_case
            )
            source = replace(held, batches=held.batches.map(_passing)) if condition else own.source
        else:
            cleaning, source = advised.cleaning, advised.source
        yield own, Baskets(source, Packing(cleaning, options.max_basket_size))
    finally:
        cache.release()


def _encoded(baskets: pa.RecordBatch) -> pa.RecordBatch:
    """Each different item is held once."""
    items = baskets["items"]
    if pa.types.is_dictionary(items.type.value_type):
        return baskets
    items = with_values(items, items.flatten().dictionary_encode())
    return baskets.set_column(baskets.schema.get_field_index("items"), "items", items)


def _without_values(baskets: pa.RecordBatch) -> pa.RecordBatch:
    return baskets.select([name for name in baskets.schema.names if name != "values"])


def _passing(baskets: pa.RecordBatch) -> pa.RecordBatch:
    """The items whose rows are marked as passing. A basket with none is no more."""
    items, passes = baskets["items"], np.asarray(baskets["values"].flatten()) > 0
    starts = offsets_of(np.asarray(items.value_lengths().fill_null(0)))
    ends = offsets_of(passes)[starts].astype(np.int32)
    kept = pa.ListArray.from_arrays(ends, items.flatten().filter(passes), mask=pa.array(np.diff(ends) == 0))
    return pa.record_batch({"items": kept})
