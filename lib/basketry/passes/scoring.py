"""Scoring carts in the tasks: to suggest items, or to count how often the suggestions are right."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.items.blocks import Block
from basketry.core.items.labels import Cleaning
from basketry.core.serving.holdout import HeldOut, hits
from basketry.core.serving.scorer import Scorer
from basketry.core.sets import groups
from basketry.engine import Rows, Stream
from basketry.input.source import Source
from basketry.options import Ranking
from basketry.passes.dataset import Dataset

_ROWS, _COUNTS = range(2)
_HELD_OUT_BYTES_PER_ITEM = 16


class Counted(NamedTuple):
    rows: Rows
    carts: int
    unserved: int  # carts that got nothing
    release: Callable[[], None]


class Scoring(NamedTuple):
    """Carts, and what makes their suggestions."""

    carts: Stream[pa.RecordBatch]
    score: Callable[[pa.RecordBatch], Iterable[pa.RecordBatch]]
    schema: pa.Schema

    @staticmethod
    def of(source: Source, cleaning: Cleaning, scorer: Scorer, ranking: Ranking, root: int) -> "Scoring":
        """A suggestion follows its cart's key and segment. Carts with no segment use the rules at `root`."""
        carried = {f"key_{at}": field for at, field in enumerate(source.key_fields)}
        segment = source.segment_field
        if segment and segment.name not in [field.name for field in source.key_fields]:
            carried["segment"] = segment
        own = scorer.rows(np.empty(0, int), np.empty(0, int), ranking.fill).schema
        keys = [
            (
                f"basket_{field.name}" if field.name.lower() in {*own.names, "label"} else field.name,
                field.type,
            )
            for field in carried.values()
        ]
        schema = pa.schema([*keys, *own])

        def score(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
            batch = batch.filter(batch["items"].is_valid()) if batch["items"].null_count else batch
            roots = scorer.roots(batch["segment"]) if segment else np.full(len(batch), root)
            carts = scorer.carts(batch["items"], cleaning)
            for found in scorer.trie.best_of_each(carts, roots, ranking.limit, ranking.fill):
                columns = [batch[name].take(found.carts) for name in carried]
                rows = scorer.rows(found.carts, found.ranks, ranking.fill)
                yield pa.RecordBatch.from_arrays([*columns, *rows.columns], schema=schema)

        return Scoring(source.batches, score, schema)

    def then(self, change: Callable[[pa.RecordBatch], pa.RecordBatch]) -> "Scoring":
        score, no_rows = self.score, pa.RecordBatch.from_pylist([], self.schema)
        return Scoring(self.carts, lambda batch: map(change, score(batch)), change(no_rows).schema)

    @property
    def batches(self) -> Stream[pa.RecordBatch]:
        return self.carts.flat_map(self.score)

    def counted(self) -> Counted:
        """Score the carts once, and cache the suggestions."""
        score = self.score

        def with_counts(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
            total = np.zeros(3, np.int64)
            for batch in batches:
                total[0] += len(batch) - batch["items"].null_count
                for rows in score(batch):
                    total[1:] += (np.asarray(rows["rank"]) == 1).sum(), len(rows)
                    yield _ROWS, rows
            yield _COUNTS, total

        cache = self.carts.pipe(with_counts).cache()
        seen, served, size = sum(cache.collect(_COUNTS), np.zeros(3, np.int64)).tolist()
        return Counted(Rows(cache.stream(_ROWS), self.schema, size), seen, seen - served, cache.release)


def count_hits(
    dataset: Dataset, scorers: Sequence[Scorer], limit: int, seed: int, settings: int
) -> tuple[int, np.ndarray]:
    """How many baskets hid an item, and each scorer's `hits`. The scorers differ only in their ranking."""
    tasks = dataset.engine.task_count(dataset.stats.items * _HELD_OUT_BYTES_PER_ITEM)
    numbering = scorers[0]

    def by_content(block: Block) -> Iterator[tuple[int, HeldOut]]:
        baskets = HeldOut.of(block, numbering)
        return ((task, baskets.take(rows)) for task, rows in groups(baskets.hashes % tasks))

    def count(parts: Iterator[HeldOut]) -> Iterator[tuple[int, np.ndarray]]:
        if received := list(parts):
            baskets = HeldOut.join(received)
            hidden = baskets.hidden(seed)
            yield len(hidden), np.array([hits(each, baskets, hidden, limit, settings) for each in scorers])

    counted = dataset.blocks.flat_map(by_content).shuffle(tasks).pipe(count).collect()
    return sum(carts for carts, _ in counted), np.sum([counts for _, counts in counted], axis=0)
