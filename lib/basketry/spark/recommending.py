"""Scoring carts on the executors."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql.pandas.types import to_arrow_type

from basketry.core.labels import Cleaning
from basketry.core.recommender import RULE_COLUMNS, Recommender
from basketry.core.sets import groups
from basketry.errors import InputError, LimitError
from basketry.request import Ranking, Tuning
from basketry.spark.rows import Rows
from basketry.spark.source import Source
from basketry.spark.stream import Stream

MOST_RULES = 5_000_000


def collect_rules(rules: Stream[pa.RecordBatch], schema: pa.Schema, by: str | None = None) -> pa.Table:
    """What a Recommender needs of the rules, on the driver."""
    if missing := [name for name in RULE_COLUMNS if name not in schema.names]:
        raise InputError(f"These are not Basketry's rules: they have no column {', '.join(missing)}.")
    wanted = pa.schema([schema.field(name) for name in (*RULE_COLUMNS, *([by] if by else []))])

    def bounded(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
        seen = 0
        for batch in batches:
            passing = batch.filter(batch["frequent"]) if "frequent" in schema.names else batch
            _check_count(seen := seen + len(passing))
            yield pa.Table.from_batches([passing]).select(wanted.names).cast(wanted)

    table = pa.concat_tables([wanted.empty_table(), *rules.pipe(bounded).collect()])
    _check_count(len(table))
    return table


def suggest(
    rules: pa.Table, carts: Source, ranking: Ranking, cleaning: Cleaning, by: str | None
) -> tuple[Rows, int, int]:
    """The suggestions, how many carts there are, and how many of them got none."""
    empty = Recommender(rules.slice(0, 0), ranking, cleaning)
    by_segment = (
        {None: Recommender(rules, ranking, cleaning)}
        if by is None
        else _by_segment(rules, by, ranking, cleaning)
    )
    carried = {f"key_{at}": field for at, field in enumerate(carts.key_fields)}
    if carts.segment_field and carts.segment_field.name not in [field.name for field in carried.values()]:
        carried["segment"] = carts.segment_field
    fields = carried.values()
    own = empty.rows(np.empty(0, int), np.empty(0, int)).schema
    names = [f"basket_{field.name}" if field.name.lower() in own.names else field.name for field in fields]
    schema = pa.schema([*zip(names, (to_arrow_type(field.dataType) for field in fields), strict=True), *own])

    def score(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        for segment, part in _segments(batch) if by else [(None, batch)]:
            for cart, rows in by_segment.get(segment, empty).suggestions(pa.chunked_array([part["items"]])):
                keys = [part[name].take(cart) for name in carried]
                yield pa.RecordBatch.from_arrays([*keys, *rows.columns], schema.names)

    def counts(batches: Iterator[pa.RecordBatch]) -> Iterator[np.ndarray]:
        total = np.zeros(3, np.int64)
        for batch in batches:
            total[0] += len(batch) - batch["items"].null_count
            for rows in score(batch):
                total[1:] += (np.asarray(rows["rank"]) == 1).sum(), len(rows)
        yield total

    batches = carts.batches.on_driver(Tuning().driver_memory)
    seen, served, size = sum(batches.pipe(counts).collect(), np.zeros(3, np.int64)).tolist()
    return Rows(batches.flat_map(score), schema, size), seen, seen - served


def _by_segment(rules: pa.Table, by: str, ranking: Ranking, cleaning: Cleaning) -> dict[Any, Recommender]:
    return {name: Recommender(part, ranking, cleaning) for name, part in _segments(rules, by)}


def _segments(rows: pa.RecordBatch | pa.Table, column: str = "segment") -> Iterator[tuple[Any, Any]]:
    """The rows of each segment. Names are text, because carts and rules may come from different formats."""
    names = (
        pa.table([rows[column]], [column])[column]
        .cast(pa.string())
        .combine_chunks()
        .dictionary_encode("encode")
    )
    for number, chosen in groups(np.asarray(names.indices)):
        yield names.dictionary[number].as_py(), rows.take(chosen)


def _check_count(rules: int) -> None:
    if rules > MOST_RULES:
        raise LimitError(
            f"Recommending sends the rules to every task, and takes at most {MOST_RULES:,} of them. "
            "Make fewer with a higher --min-confidence, or with --drop-redundant."
        )
