"""The items that `evaluate` hides, for an oracle to look for."""

import numpy as np
import pyarrow as pa

from basketry.core.hashing import label_hashes
from basketry.core.serving.holdout import Match, hide
from basketry.engine.embedded import EmbeddedEngine
from basketry.input import Input
from basketry.input.readers.memory import memory_table
from basketry.options import CatalogOptions, InputOptions
from basketry.passes.serving.baskets import Baskets, as_lists, as_sets
from basketry.passes.serving.holdout import HeldOut


def hiding(table, seed, by=(), **reading):
    """(row, cart, hidden item) for each basket that can hide one, drawn with all of them in one task."""
    data = memory_table(table.combine_chunks(), None)
    input = Input(EmbeddedEngine(threads=1), data, InputOptions(**reading), CatalogOptions(by=by), keys=True)
    labels = []

    def columns(tidy):
        labels.append(tidy.labels)
        return {"row": np.arange(len(tidy.batch)), "places": as_lists(tidy.baskets)}

    held_out = HeldOut.read(Baskets(input, input.cleaning), None, columns, None, seed)
    rows = pa.Table.from_batches(held_out.below(Match.MORE_THAN_ANY).collect())
    rows = rows.filter(pa.array([len(each) > 1 for each in rows["places"].to_pylist()])).combine_chunks()
    carts, names, given = as_sets(rows["places"].chunk(0)), labels[0].to_pylist(), table.to_pylist()
    hidden = hide(carts, label_hashes(labels[0]).astype(np.int32)[carts.items], np.array(rows["draw"]))
    return [
        (given[row], {names[at] for at in places if at != item}, names[item])
        for row, places, item in zip(rows["row"].to_pylist(), rows["places"].to_pylist(), hidden, strict=True)
    ]
