"""Suggestions for every cart of an input."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.serving.scorer import Scorer
from basketry.core.serving.sweep import Histories
from basketry.core.serving.trie import Carts, Found
from basketry.engine import Rows, Stream
from basketry.options import Ranking
from basketry.passes.serving.baskets import Baskets, as_lists, as_sets, whole_baskets
from basketry.passes.serving.history import History

_ROWS, _COUNTS = range(2)
# Carts, after the columns that their suggestions carry.
_Keyed = tuple[pa.RecordBatch, Carts]


class Counted(NamedTuple):
    rows: Rows
    carts: int
    unserved: int  # carts that got nothing
    release: Callable[[], None]


class Scoring(NamedTuple):
    """Carts, and what makes their suggestions."""

    carts: Stream[_Keyed]
    score: Callable[[_Keyed], Iterable[pa.RecordBatch]]
    schema: pa.Schema

    @staticmethod
    def of(
        baskets: Baskets, history: History | None, scorer: Scorer, ranking: Ranking, root: int
    ) -> "Scoring":
        """A suggestion follows its cart's key and segment. Carts with no segment use the rules at `root`."""
        source, (limit, fill) = baskets.input.source, scorer.length_and_fill(ranking.limit, ranking.fill)
        carried = {f"key_{at}": field for at, field in enumerate(source.key_fields)}
        segment, with_source = source.segment_field, fill or history is not None
        if segment and segment.name not in [field.name for field in source.key_fields]:
            carried["segment"] = segment
        own = scorer.rows(Found(np.empty(0, int), np.empty(0, int)), with_source).schema
        taken = {*own.names, "label"}
        keys = [
            (f"basket_{key.name}" if key.name.lower() in taken else key.name, key.type)
            for key in carried.values()
        ]
        schema = pa.schema([*keys, *own])

        def score(keyed: _Keyed) -> Iterator[pa.RecordBatch]:
            batch, carts = keyed
            for found in scorer.trie.best_of_each(carts, limit, fill):
                columns = [batch[name].take(found.carts) for name in carried]
                rows = scorer.rows(found, with_source)
                yield pa.RecordBatch.from_arrays([*columns, *rows.columns], schema=schema)

        return Scoring(_carts(baskets, history, scorer, root, list(carried)), score, schema)

    def then(self, change: Callable[[pa.RecordBatch], pa.RecordBatch]) -> "Scoring":
        score, no_rows = self.score, pa.RecordBatch.from_pylist([], self.schema)
        return Scoring(self.carts, lambda carts: map(change, score(carts)), change(no_rows).schema)

    @property
    def batches(self) -> Stream[pa.RecordBatch]:
        return self.carts.flat_map(self.score)

    def counted(self) -> Counted:
        """Score the carts once, and cache the suggestions."""
        score = self.score

        def with_counts(batches: Iterator[_Keyed]) -> Iterator[tuple[int, Any]]:
            total = np.zeros(3, np.int64)
            for keyed in batches:
                total[0] += len(keyed[0])
                for rows in score(keyed):
                    total[1:] += (np.asarray(rows["rank"]) == 1).sum(), len(rows)
                    yield _ROWS, rows
            yield _COUNTS, total

        cache = self.carts.pipe(with_counts).cache()
        seen, served, size = sum(cache.collect(_COUNTS), np.zeros(3, np.int64)).tolist()
        return Counted(Rows(cache.stream(_ROWS), self.schema, size), seen, seen - served, cache.release)


def _carts(
    baskets: Baskets, history: History | None, scorer: Scorer, root: int, carried: list[str]
) -> Stream[_Keyed]:
    source, cleaning = baskets.input.source, baskets.cleaning

    def coded(batch: pa.RecordBatch) -> _Keyed:
        batch = whole_baskets(batch)
        has_segments = "segment" in batch.schema.names
        roots = scorer.roots(batch["segment"]) if has_segments else np.full(len(batch), root)
        return batch, Carts(scorer.carts(batch["items"], cleaning), roots)

    if history is None:
        return source.batches.map(coded)
    stamp = history.stamp(baskets, baskets)

    def as_rows(keyed: _Keyed) -> pa.RecordBatch:
        batch, carts = keyed
        own = {"ids": as_lists(carts.items), "root": carts.roots}
        return pa.record_batch({name: batch[name] for name in carried} | own | stamp(batch))

    def as_carts(matched: tuple[pa.RecordBatch, Histories]) -> _Keyed:
        rows, histories = matched
        return rows, Carts(as_sets(rows["ids"]), np.array(rows["root"]), histories)

    return history.beside(source.batches.map(coded).map(as_rows), baskets, scorer).map(as_carts)
