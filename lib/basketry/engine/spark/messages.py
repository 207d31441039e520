"""Python values as rows of a DataFrame.

A value is cut into small pieces, one to a row. Spark 3.5 limits an Arrow batch only by its rows, so
this is what bounds a batch's bytes, whatever the size of a partition.
"""

import pickle
import secrets
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

SCHEMA = "key int, message long, countdown int, piece binary"
_PIECE_BYTES = 4096


def encode(keyed: Iterable[tuple[int, Any]], priority: int = 0) -> Iterator[pa.RecordBatch]:
    """Rows for each (key, value). Sorted by `message` and `countdown`, a lower priority comes first."""
    message = priority << 61 | secrets.randbits(61)
    for key, value in keyed:
        data = pickle.dumps(value, protocol=5)
        offsets = np.append(np.arange(0, len(data), _PIECE_BYTES), len(data)).astype(np.int32)
        rows = len(offsets) - 1
        message += 1
        yield pa.RecordBatch.from_pydict(
            {
                "key": np.full(rows, key, np.int32),
                "message": np.full(rows, message, np.int64),
                "countdown": np.arange(1 - rows, 1, dtype=np.int32),
                "piece": pa.Array.from_buffers(
                    pa.binary(), rows, [None, *map(pa.py_buffer, (offsets, data))]
                ),
            }
        )


def decode(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    """The values in batches of `countdown` and `piece`."""
    held: list[pa.Buffer] = []
    for batch in filter(len, batches):
        pieces = batch["piece"].cast(pa.binary())
        _, offsets, data = pieces.buffers()
        bounds = np.frombuffer(offsets, np.int32)[pieces.offset :][: len(pieces) + 1]
        start = bounds[0]
        for end in bounds[1:][np.asarray(batch["countdown"]) == 0]:
            whole, held, start = b"".join([*held, data[start:end]]), [], end
            yield pickle.loads(whole)
        held.append(data[start : bounds[-1]])


def decode_rows(rows: Iterable[tuple[int, int, int, bytes]]) -> Iterator[tuple[int, Any]]:
    """The (key, value) pairs in collected rows."""
    held = []
    for key, _, countdown, piece in rows:
        held.append(piece)
        if countdown == 0:
            yield key, pickle.loads(b"".join(held))
            held = []
