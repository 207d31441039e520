"""The order in which rows of itemsets and rules are shown."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.sets import Sets

_MEASURES = ("confidence", "lift", "freq")
_SIDES = ("items", "antecedent", "consequent")


def top_rows(
    batches: Iterable[pa.RecordBatch], limit: int | None, sort: str | None = None
) -> pa.Table | None:
    """The first `limit` rows, or all, in order. None if there are no batches.

    Itemsets go by freq, and rules by confidence, lift and freq, after `sort` if it is given. Ties
    go by the items. Rows that do not pass in their segment come last.
    """
    kept: list[pa.Table] = []
    for batch in batches:
        kept.append(pa.Table.from_batches([batch]))
        if limit is not None and sum(map(len, kept)) > 2 * limit:
            kept = [_best(pa.concat_tables(kept), limit, sort)]
    return _best(pa.concat_tables(kept), limit, sort) if kept else None


def _best(table: pa.Table, limit: int | None, sort: str | None) -> pa.Table:
    names = table.column_names
    measures = [name for name in dict.fromkeys(["frequent", sort or "", *_MEASURES]) if name in names]
    if limit is not None and 0 < limit < len(table):
        table = table.filter(_contenders(table, measures, limit))
    keys = {name: table[name] for name in measures}
    keys |= {name: _list_keys(table[name]) for name in _SIDES if name in names}
    if "frequent" in names:
        # The segment is the only other column that can tell two rows apart.
        keys |= {name: table[name] for name in names[-2:-1]}
    order = [(name, "descending" if name in measures else "ascending") for name in keys]
    return table.take(pc.sort_indices(pa.table(keys), sort_keys=order)[:limit])


def _contenders(table: pa.Table, measures: list[str], limit: int) -> np.ndarray:
    """A mask of the rows that can be among the best, which spares sorting the rest."""
    chosen, tied = np.zeros(len(table), bool), np.arange(len(table))
    for name in measures:
        values = table[name].to_numpy()[tied].astype(float)
        values[np.isnan(values)] = -np.inf
        room = limit - chosen.sum()
        last = np.partition(values, -room)[-room]
        chosen[tied[values > last]] = True
        tied = tied[values == last]
    chosen[tied] = True
    return chosen


def _list_keys(column: pa.ChunkedArray) -> pa.Array:
    encoded = pc.list_flatten(column).combine_chunks().dictionary_encode()
    ranks = np.asarray(pc.rank(encoded.dictionary))[np.asarray(encoded.indices)]
    return Sets.of_lengths(pc.list_value_length(column).to_numpy(), ranks).sort_keys()
