"""Scoring carts on the executors."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from basketry.core.items.labels import Cleaning
from basketry.core.serving.recommender import RULE_COLUMNS, Recommender
from basketry.core.sets import groups
from basketry.engine.base import Stream
from basketry.engine.rows import Rows
from basketry.engine.spark.types import arrow_type, spark_schema
from basketry.errors import InputError, LimitError
from basketry.input.source import Source
from basketry.options import Ranking, Tuning

MOST_RULES = 5_000_000
_ROWS, _COUNTS = range(2)


class Counted(NamedTuple):
    rows: Rows
    carts: int
    unserved: int  # carts that got nothing


class Scoring(NamedTuple):
    """Carts, and what makes their suggestions."""

    carts: Stream[pa.RecordBatch]
    score: Callable[[pa.RecordBatch], Iterable[pa.RecordBatch]]
    schema: pa.Schema

    def frame(self) -> DataFrame:
        return self.carts.flat_map(self.score).to_frame(spark_schema(self.schema))

    @contextmanager
    def counted(self) -> Iterator[Counted]:
        """Score the carts once, and cache the suggestions until the block ends."""
        score = self.score

        def with_counts(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
            total = np.zeros(3, np.int64)
            for batch in batches:
                total[0] += len(batch) - batch["items"].null_count
                for rows in score(batch):
                    total[1:] += (np.asarray(rows["rank"]) == 1).sum(), len(rows)
                    yield _ROWS, rows
            yield _COUNTS, total

        kept = self.carts.pipe(with_counts).keep()
        try:
            seen, served, size = sum(kept.collect(_COUNTS), np.zeros(3, np.int64)).tolist()
            yield Counted(Rows(kept.stream(_ROWS), self.schema, size), seen, seen - served)
        finally:
            kept.release()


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


def scoring(rules: pa.Table, carts: Source, ranking: Ranking, cleaning: Cleaning, by: str | None) -> Scoring:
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
    schema = pa.schema([*zip(names, (arrow_type(field.dataType) for field in fields), strict=True), *own])

    def score(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        for segment, part in _segments(batch) if by else [(None, batch)]:
            for cart, rows in by_segment.get(segment, empty).suggestions(pa.chunked_array([part["items"]])):
                keys = [part[name].take(cart) for name in carried]
                yield pa.RecordBatch.from_arrays([*keys, *rows.columns], schema.names)

    return Scoring(carts.batches.on_driver(Tuning().driver_memory), score, schema)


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
