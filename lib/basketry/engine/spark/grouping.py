"""Grouping on the executors. Rows travel as Arrow batches, since the JVM's own rows take far longer."""

import itertools
import os
import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import with_one_zero
from basketry.core.hashing import label_hashes, mixed
from basketry.core.items.grouping import merged
from basketry.core.sets import groups

# A task that is sent more than it can hold cuts that into so many parts on its disk.
_SPILLED_PARTS = 256
_BATCH_ROWS = 2**16


def send(
    keys: Sequence[str], tasks: int, room: int, batches: Iterable[pa.RecordBatch]
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Map: batches -> (task, the rows whose keys hash to it). Rows with one key are merged beforehand."""
    for parcel in _parcels(batches, room):
        rows = merged(parcel, keys)
        yield from _dealt(rows, _key_hashes(rows, keys) % tasks)


def receive(keys: Sequence[str], room: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Reduce: all the rows of some keys -> one row for each key."""
    parcels = _parcels(batches, room)
    first = list(itertools.islice(parcels, 2))
    for part in first if len(first) < 2 else _spilled(itertools.chain(first, parcels), keys):
        rows = merged(part, keys)
        yield from (rows.slice(start, _BATCH_ROWS) for start in range(0, len(rows), _BATCH_ROWS))


def _parcels(batches: Iterable[pa.RecordBatch], room: int) -> Iterator[list[pa.RecordBatch]]:
    held, nbytes = [], 0
    for batch in filter(len, batches):
        held.append(batch)
        if (nbytes := nbytes + batch.nbytes) >= room:
            yield held
            held, nbytes = [], 0
    if held:
        yield held


def _spilled(parcels: Iterable[list[pa.RecordBatch]], keys: Sequence[str]) -> Iterator[list[pa.RecordBatch]]:
    """The same rows in parts that share no key."""
    places = defaultdict(list)
    with tempfile.TemporaryFile(dir=os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None) as file:
        for parcel in parcels:
            rows = merged(parcel, keys)
            # These keys' hashes agree modulo the tasks, so they are mixed again.
            for part, piece in _dealt(rows, mixed(_key_hashes(rows, keys)) % _SPILLED_PARTS):
                places[part].append(file.tell())
                pickle.dump(piece, file)

        def piece_at(place: int) -> pa.RecordBatch:
            file.seek(place)
            return pickle.load(file)

        yield from (list(map(piece_at, part)) for part in places.values())


def _key_hashes(rows: pa.RecordBatch, keys: Sequence[str]) -> np.ndarray:
    hashes = np.zeros(len(rows), np.int64)
    for column in map(rows.column, keys):
        # Hashes go by the text, and a timestamp's text would need its zone.
        plain = column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else with_one_zero(column)
        hashes = mixed(hashes ^ label_hashes(plain))
    return hashes


def _dealt(rows: pa.RecordBatch, shares: np.ndarray) -> Iterator[tuple[int, pa.RecordBatch]]:
    for share, places in groups(shares):
        yield share, pa.record_batch(list(map(_trimmed, rows.take(places).columns)), rows.schema.names)


def _trimmed(column: pa.Array) -> pa.Array:
    """Lists whose dictionary has only the values that they use. Otherwise every piece would carry it all."""
    if not (pa.types.is_list(column.type) and pa.types.is_dictionary(column.type.value_type)):
        return column
    values = column.values
    used = pc.dictionary_encode(values.indices)
    trimmed = pa.DictionaryArray.from_arrays(used.indices, values.dictionary.take(used.dictionary))
    return pa.ListArray.from_arrays(np.asarray(column.offsets), trimmed, mask=column.is_null())
