"""Making a table once, in the tasks, and keeping it there."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from basketry.engine import Cache, Rows, Stream
from basketry.errors import LimitError

_ROWS, _SIZES = range(2)


def kept_rows(
    batches: Stream[pa.RecordBatch], schema: pa.Schema, most: int, name: str, fewer: str
) -> tuple[Rows, Cache]:
    """The rows, and the cache that holds them. `fewer` says how to get no more than `most`."""

    def measured(each: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
        size = 0
        for batch in filter(len, each):
            if (size := size + len(batch)) > most:
                break
            yield _ROWS, batch
        yield _SIZES, size

    cache = batches.pipe(measured).cache()
    if (size := sum(cache.collect(_SIZES))) > most:
        cache.release()
        raise LimitError(
            f"There are more than {most:,} {name}, which is the limit. {fewer}, or raise --max-results."
        )
    return Rows(cache.stream(_ROWS), schema, size), cache
