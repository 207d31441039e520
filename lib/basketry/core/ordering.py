"""The order in which rows of itemsets and rules are shown. It needs no Numba."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import list_keys, offsets_of

_MEASURES = ("confidence", "lift", "freq")
_SIDES = ("items", "antecedent", "consequent")
_SINGLE_SIDES = ("item", "companion")


def distinct_rows(table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each different itemset or rule, and the number of each row's among those."""
    return distinct_keys(list((_sides(table) or _single_sides(table)).values()))


def distinct_itemsets(table: pa.Table) -> np.ndarray:
    """The first row of each different set of items, whichever sides they stand on."""
    if sides := [table[name] for name in _SIDES if name in table.column_names]:
        return distinct_keys([_item_keys(sides)])[0]
    names = pa.concat_arrays([side.cast(pa.string()) for side in _single_sides(table).values()])
    codes = np.asarray(names.dictionary_encode().indices).reshape(-1, len(table))
    return distinct_keys(list(map(pa.array, np.sort(codes, axis=0))))[0]


def item_order(table: pa.Table) -> np.ndarray:
    """Each row's place when the rows go by their items."""
    keys = pa.table(_sides(table) or _single_sides(table))
    return np.argsort(np.asarray(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])))


def streamed(
    batches: Iterable[pa.RecordBatch], limit: int | None, best: Callable[[pa.Table], pa.Table]
) -> pa.Table | None:
    """The `best` rows of all the batches, holding about twice `limit` at a time. None if there are none."""
    kept: list[pa.Table] = []
    rows = 0
    for batch in batches:
        kept.append(pa.Table.from_batches([batch]))
        rows += len(batch)
        if limit is not None and rows > 2 * limit:
            kept, rows = [best(pa.concat_tables(kept))], limit
    return best(pa.concat_tables(kept)) if kept else None


def leading_rules(table: pa.Table, limit: int | None) -> pa.Table:
    """The first rules in the order for people: the best of each itemset by evidence, and then the others.

    The rules of one itemset say much the same. Those of format 1 have no evidence, and go by g_score.
    """
    wanted = len(table) if limit is None else limit
    looked_at = 4 * wanted
    while True:
        rules = first_rows(table, looked_at, "evidence" if "evidence" in table.column_names else "g_score")
        itemsets = _item_keys([rules["antecedent"], rules["consequent"]])
        first, _ = distinct_keys([itemsets, *_segment(rules).values()])
        repeats = np.ones(len(rules), bool)
        repeats[first] = False
        fails = ~rules["frequent"].to_numpy() if "frequent" in rules.column_names else np.zeros_like(repeats)
        if len(rules) == len(table) or np.sum(~repeats & (fails == fails[-1:])) >= wanted:
            return rules.take(np.lexsort([repeats, fails])[:wanted])
        looked_at *= 4


def first_rows(table: pa.Table, limit: int | None, sort: str | None = None) -> pa.Table:
    """The first `limit` rows, or all, in the order for programs.

    Itemsets go by freq, and rules by confidence, lift and freq, after `sort` if it is given. Ties
    go by the items. Rows that do not pass in their segment come last. Companions go by item and rank.
    """
    names = table.column_names
    by_item = [name for name in ("item", "rank") if "companion" in names]
    wanted = ["frequent", sort or "", *(() if by_item else _MEASURES)]
    measures = [name for name in dict.fromkeys(wanted) if name in names]
    if limit is not None and 0 < limit < len(table):
        table = table.filter(_contenders(table, measures, limit))
    keys = {name: table[name] for name in measures}
    keys |= _sides(table) | _segment(table) | {name: table[name] for name in by_item}
    order = [(name, "descending" if name in measures else "ascending") for name in keys]
    return table.take(pc.sort_indices(pa.table(keys), sort_keys=order)[:limit])


def _sides(table: pa.Table) -> dict[str, pa.Array]:
    return {name: _item_keys([table[name]]) for name in _SIDES if name in table.column_names}


def _single_sides(table: pa.Table) -> dict[str, pa.Array]:
    return {name: table[name].combine_chunks() for name in _SINGLE_SIDES if name in table.column_names}


def _segment(table: pa.Table) -> dict[str, pa.Array]:
    """The segment column, if there is one. It stands before `frequent`, which is last."""
    names = table.column_names
    return {names[-2]: table[names[-2]].combine_chunks()} if "frequent" in names else {}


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


def _item_keys(sides: Sequence[pa.ChunkedArray]) -> pa.Array:
    """A byte string for the items of all the sides of each row. They compare as the lists do."""
    items = [chunk for side in sides for chunk in pc.list_flatten(side).chunks]
    encoded = pa.chunked_array(items, sides[0].type.value_type).combine_chunks().dictionary_encode()
    ranks = np.asarray(pc.rank(encoded.dictionary)).astype(np.int64)[np.asarray(encoded.indices)]
    lengths = [pc.list_value_length(side).to_numpy() for side in sides]
    if len(sides) > 1:
        rows = np.concatenate([np.repeat(np.arange(len(each)), each) for each in lengths])
        ranks = np.sort(rows << 32 | ranks) & 0xFFFFFFFF
    return list_keys(offsets_of(np.sum(lengths, axis=0)), ranks)


def distinct_keys(columns: Sequence[pa.Array]) -> tuple[np.ndarray, np.ndarray]:
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes = codes << 32 | np.asarray(pc.dictionary_encode(column, "encode").indices)
        _, first, codes = np.unique(codes, return_index=True, return_inverse=True)
    return first, codes
