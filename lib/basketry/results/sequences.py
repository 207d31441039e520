"""The table `sequences`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import list_keys, offsets_of
from basketry.results import columns as shared
from basketry.results.columns import COUNT, NAMES, SHARE, SMALL_SHARE, Column
from basketry.results.kind import Facts, TableKind
from basketry.run_log import percent, plural

_COLUMNS = {
    "sequence": Column("Sequence", NAMES, "Steps in their order. A plus joins the items of one step."),
    "freq": Column("Customers", COUNT, "The customers who have these steps in this order."),
    "reverse_freq": Column(
        "The other way round", COUNT, "For two single items, the customers who have the second one first."
    ),
    "confidence": Column(
        "How often", SHARE, "Of the customers with the steps before the last, the share who go on to it."
    ),
    "support": Column("Share of customers", SMALL_SHARE, "The row's customers as a share of all (support)."),
    "p_value": shared.P_VALUE._replace(
        meaning="How easily chance alone favours this order over its reverse, at the row's weakest arrow."
    ),
    "evidence": shared.EVIDENCE,
}


class _Sequences(TableKind):
    name, title, columns = "sequences", "Sequences", _COLUMNS
    brief = ("sequence", "freq", "reverse_freq", "confidence", "support", "p_value")
    unit, under_threshold = "customers", "the sequences of fewer than {:,} customers"
    order = "The sequences whose order matters most come first, and single steps last."

    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        measures = list(dict.fromkeys([*filter(None, [sort]), "freq"]))
        keys = {name: rows[name].cast(pa.float64()).fill_null(-np.inf) for name in measures}
        if limit and limit < len(rows):
            # Only the rows that can be among the first need their items compared.
            first = keys[measures[0]].to_numpy()
            contends = first >= np.partition(first, -limit)[-limit]
            rows, keys = rows.filter(contends), {name: key.filter(contends) for name, key in keys.items()}
        order = [(name, "descending") for name in measures] + [("sequence", "ascending")]
        table = pa.table(keys | {"sequence": _step_keys(rows["sequence"].combine_chunks())})
        return rows.take(pc.sort_indices(table, sort_keys=order)[:limit])

    def for_people(self, rows: pa.Table, manifest: Facts, limit: int | None = None) -> pa.Table:
        return self.for_programs(rows, manifest, "evidence", limit)

    def in_words(self, row: Facts) -> str:
        told = (
            f"{row['sequence']} is true of {plural(row['freq'], 'customer')}, or {percent(row['support'])}."
        )
        reverse = row.get("reverse_freq")
        return told if reverse is None else f"{told} The other way round, it is true of {reverse:,}."


def _step_keys(sequences: pa.ListArray) -> pa.Array:
    """A byte string for each sequence. They compare as the lists of lists do."""
    steps = sequences.flatten()
    items = steps.flatten().dictionary_encode()
    ranks = np.asarray(pc.rank(items.dictionary)).astype(np.int64)[np.asarray(items.indices)]
    # Ranks start at 1, and a 0 ends each step.
    ends, firsts = (offsets_of(np.asarray(lists.value_lengths())) for lists in (steps, sequences))
    return list_keys(ends[firsts] + firsts, np.insert(ranks, ends[1:], 0))


SEQUENCES = _Sequences()
