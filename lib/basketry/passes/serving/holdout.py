"""The baskets to evaluate on, without those that were mined."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.hashing import mixed
from basketry.core.items import blocks
from basketry.core.items.blocks import Fingerprint
from basketry.core.serving.holdout import Copies, Match, Overlap, draws
from basketry.core.sets import Sets
from basketry.engine import Cache, Stream
from basketry.passes.serving.baskets import (
    Baskets,
    joined,
    sent_by,
    shuffle_tasks,
    value_hashes,
    whole_baskets,
)

_ROWS, _COUNTS = range(2)
# Columns of held-out baskets that put equal ones in an order.
_TIES = ("customer", "time")
# So many baskets are cached together, and then dealt to the tasks that score them.
_CACHED_TOGETHER = 2**15


class Tidy(NamedTuple):
    """A batch of a source, with its baskets as places in `labels`."""

    batch: pa.RecordBatch
    baskets: Sets
    labels: pa.Array


Columns = Callable[[Tidy], dict[str, Any]]


class Mined(NamedTuple):
    """The `key`, `identity` and `checksum` of baskets that were mined."""

    cache: Cache
    fingerprint: Fingerprint

    @staticmethod
    def read(baskets: Baskets, max_size: int | None) -> "Mined":
        def with_fingerprint(rows: pa.RecordBatch) -> list[tuple[int, Any]]:
            return [(_ROWS, rows), (_COUNTS, Fingerprint.of(np.asarray(rows["checksum"])))]

        cache = _identified(baskets, max_size, None).flat_map(with_fingerprint).cache()
        return Mined(cache, functools.reduce(Fingerprint.plus, cache.collect(_COUNTS), Fingerprint()))


class HeldOut(NamedTuple):
    """Baskets with the caller's columns, their `match` with a mined one, and a random `draw`."""

    cache: Cache
    overlap: Overlap

    @staticmethod
    def read(
        baskets: Baskets, max_size: int | None, columns: Columns, mined: Mined | None, seed: int
    ) -> "HeldOut":
        engine, meeting = baskets.input.engine, "key" if baskets.is_long else "identity"
        # Of a mined basket, only three numbers travel.
        mined_bytes = 24 * mined.fingerprint.baskets if mined else 0
        tasks = shuffle_tasks(engine, baskets.input.source.batches.size, mined_bytes + 1)

        def sent(rows: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
            return sent_by(np.asarray(rows[meeting]), tasks, rows)

        def compared(parts: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
            own, earlier = joined(parts, "checksum")
            overlap, matches, copies = _compare(own, earlier, meeting)
            yield _COUNTS, overlap
            if own is not None:
                kept = {name: own[name] for name in own.schema.names if name not in ("key", "identity")}
                rows = pa.record_batch(
                    kept | {"match": matches, "draw": draws(np.asarray(own["identity"]), copies, seed)}
                )
                for start in range(0, len(rows), _CACHED_TOGETHER):
                    part = rows.slice(start, _CACHED_TOGETHER)
                    # A slice would be pickled with all the rows around it.
                    yield _ROWS, part if shares_memory else part.take(np.arange(len(part)))

        shares_memory = engine.shares_memory
        streams = [_identified(baskets, max_size, columns), *([mined.cache.stream(_ROWS)] if mined else [])]
        cache = engine.shuffle([each.flat_map(sent) for each in streams], tasks).pipe(compared).cache()
        return HeldOut(cache, functools.reduce(Overlap.plus, cache.collect(_COUNTS), Overlap()))

    def below(self, match: Match) -> Stream[pa.RecordBatch]:
        """The baskets that match a mined one less than this."""

        def unmined(rows: pa.RecordBatch) -> pa.RecordBatch:
            kept = pc.less(rows["match"], int(match))
            return rows.filter(kept) if kept.false_count else rows

        return self.cache.stream(_ROWS).map(unmined)


def _identified(baskets: Baskets, max_size: int | None, columns: Columns | None) -> Stream[pa.RecordBatch]:
    """Each basket's `key` and `identity`, with these columns or else its `checksum`."""
    cleaning, key_columns = baskets.cleaning, baskets.key_columns

    def identify(batch: pa.RecordBatch) -> pa.RecordBatch:
        rows = pa.table(batch := whole_baskets(batch))
        raw, labels, codes = blocks.encode(rows["items"], cleaning)
        tidy, contents = blocks.tidied(raw, labels, codes)
        keys = value_hashes(batch, key_columns)
        segments = value_hashes(batch, {"segment"} & set(rows.column_names))
        made = {"key": keys, "identity": mixed(mixed(keys) + contents) + segments}
        if columns is None:
            made["checksum"] = blocks.checksums(contents, blocks.customers_of(rows), blocks.segments_of(rows))
        identified = pa.record_batch(made | (columns(Tidy(batch, tidy, labels)) if columns else {}))
        return identified.filter(tidy.lengths <= max_size) if max_size else identified

    return baskets.input.source.batches.map(identify)


def _compare(
    own: pa.RecordBatch | None, mined: pa.RecordBatch | None, meeting: str
) -> tuple[Overlap, np.ndarray, Copies]:
    """The counts, each held-out basket's Match, and their copies in the column that they met by."""

    def column(rows: pa.RecordBatch | None, name: str) -> np.ndarray:
        return np.empty(0, np.int64) if rows is None else np.asarray(rows[name])

    has_ties = own is not None and meeting == "identity" and _TIES[0] in own.schema.names
    ours = Copies.of(column(own, meeting), *(column(own, name) for name in _TIES * has_ties))
    theirs = Copies.of(column(mined, meeting))
    rows, partners = ours.partners(theirs)
    identities, mined_identities = column(own, "identity"), column(mined, "identity")
    is_same, matches = identities[rows] == mined_identities[partners], np.zeros(len(identities), np.int8)
    matches[rows] = np.where(is_same, Match.IDENTITY, Match.KEY)
    # So many identities have at least one, two and three mined baskets.
    one, two, three = np.bincount(theirs.numbers, minlength=3)[:3].tolist()
    overlap = Overlap(
        baskets=len(identities),
        mined=len(mined_identities),
        same_key=len(rows),
        same_identity=int(is_same.sum()),
        once=one - two,
        twice=two - three,
        returning=int(theirs.are_single()[partners].sum()),
        difference=int(identities.sum()) - int(mined_identities.sum()),
        checksum=int(column(mined, "checksum")[partners].sum()),
    )
    return overlap, matches, ours
