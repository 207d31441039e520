"""Bundles, from the rules of their sets. A set is only as surprising as its least surprising split."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance.binomial import p_values
from basketry.core.index import distinct, set_hashes
from basketry.core.sets import Sets, groups
from basketry.engine import Rows, Stream
from basketry.passes.columns.row_sets import RowSets

COLUMNS = ("excess", "excess_value")
# A rule has these from its set.
_OF_THE_SET = ("freq", "value", "customers", "effective_customers")
# What a task needs for each rule.
_BYTES_PER_RULE = 256
# A smaller share of the freq is a rounding error, and no excess.
_LEAST_EXCESS = 1e-12


class Splits(NamedTuple):
    """Rules as their whole sets, in which a segment is one more item, and their figures."""

    sets: Sets
    figures: dict[str, np.ndarray]


def bundles_of(
    rules: Rows, row_sets: RowSets, max_p_value: float
) -> tuple[Stream[pa.RecordBatch], pa.Schema]:
    """The sets with more baskets than any of their items is expected to share with the others."""
    engine = rules.batches.engine
    shards = max(engine.cores, math.ceil(rules.size * _BYTES_PER_RULE / engine.task_memory))

    def by_shard(batch: pa.RecordBatch) -> Iterator[tuple[int, Splits]]:
        sets, figures = _splits(batch, row_sets)
        for shard, rows in groups(set_hashes(sets) % shards):
            yield shard, Splits(sets.take(rows), {name: column[rows] for name, column in figures.items()})

    none = _splits(pa.RecordBatch.from_pylist([], rules.schema), row_sets)

    def reduced(sent: Iterator[Splits]) -> list[pa.RecordBatch]:
        return [_bundles([none, *sent], row_sets, max_p_value)]

    return rules.batches.flat_map(by_shard).shuffle(shards).pipe(reduced), reduced(iter(()))[0].schema


def _splits(rules: pa.RecordBatch, row_sets: RowSets) -> Splits:
    rules = rules.filter(rules["frequent"]) if row_sets.by else rules
    names = [
        name for name in (*_OF_THE_SET, "evidence") if name in rules.schema.names and name != row_sets.by
    ]
    adds_one_item = np.asarray(pc.list_value_length(rules["consequent"])) == 1
    expected = np.asarray(rules["expected_freq"]) * adds_one_item
    return Splits(row_sets(rules), {name: np.asarray(rules[name]) for name in names} | {"expected": expected})


def _bundles(parts: list[Splits], row_sets: RowSets, max_p_value: float) -> pa.RecordBatch:
    sets, set_of = distinct(Sets.join(part.sets for part in parts))
    figures = {name: np.concatenate([part.figures[name] for part in parts]) for name in parts[0].figures}
    expected, evidence, a_rule = np.zeros(sets.size), np.full(sets.size, np.inf), np.zeros(sets.size, int)
    np.maximum.at(expected, set_of, figures.pop("expected"))
    np.minimum.at(evidence, set_of, figures.pop("evidence"))
    a_rule[set_of] = np.arange(len(set_of))
    freq, chances = figures.pop("freq")[a_rule], p_values(evidence)
    excess = freq - expected
    columns = {"freq": freq, "expected_freq": expected, "adjusted_lift": freq / expected, "excess": excess}
    if "value" in figures:
        value = figures.pop("value")[a_rule]
        columns |= {"value": value, "excess_value": value * excess / freq}
    columns |= {name: column[a_rule] for name, column in figures.items()}
    columns |= {"evidence": evidence, "p_value": chances}
    items, segment_columns = row_sets.labelled(sets)
    rows = pa.record_batch({"items": items} | columns | segment_columns)
    return rows.filter((excess > freq * _LEAST_EXCESS) & (chances <= max_p_value))
