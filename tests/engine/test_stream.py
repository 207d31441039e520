import gc
import weakref

import numpy as np
import pyarrow as pa
import pytest

from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError, OutgrownError

pytestmark = pytest.mark.portable
MIB = 2**20


def test_a_shuffle_gives_each_key_a_task_of_its_own_and_keeps_large_values_whole(engine):
    sent = engine.over([[0], [1]]).flat_map(lambda n: [(key, (key, bytes([n]) * 50_000)) for key in range(7)])
    received = sent.shuffle(7).pipe(lambda values: [sorted(values)]).collect()
    assert received == [[(key, bytes([n]) * 50_000) for n in range(2)] for key in range(7)]


def test_the_values_of_an_earlier_stream_arrive_first(engine):
    early, late = (engine.over([[(0, name)] * 2] * 2) for name in ("early", "late"))
    assert list(engine.shuffle([early, late], 1).iterate()) == ["early"] * 4 + ["late"] * 4


def test_a_cache_has_a_stream_for_each_channel(engine):
    cache = engine.over([[1], [2]]).flat_map(lambda n: [(0, np.full(3, n)), (1, -n)]).cache()
    assert (sorted(cache.stream(0).map(np.sum).collect()), sorted(cache.collect(1))) == ([3, 6], [-2, -1])


def test_grouping_joins_lists_and_sums_numbers_and_null_is_a_key(engine):
    rows = [
        {"items": [[1], [2]], "n": [1, 2], "key": ["a", None]},
        {"items": [[3], None], "n": [3, 4], "key": [None, "b"]},
    ]
    batches = list(map(pa.record_batch, rows))
    grouped = engine.group(engine.over([[batch] for batch in batches]), batches[0].schema, ["key"]).collect()
    found = {
        row["key"]: (row["items"] and sorted(row["items"]), row["n"])
        for b in grouped
        for row in b.to_pylist()
    }
    assert found == {"a": ([1], 1), None: ([2, 3], 5), "b": (None, 4)}


def test_a_spark_task_that_is_sent_more_than_it_can_hold_still_groups_exactly(spark):
    from basketry.engine.spark.engine import SparkEngine

    engine, draw = SparkEngine(spark, task_memory=4096), np.random.default_rng(0)
    keys, items = draw.integers(0, 150, (6, 200)), draw.integers(0, 40, (6, 200)).astype(str)
    batches = [
        pa.record_batch(
            {"items": pa.ListArray.from_arrays(range(201), pa.array(names).dictionary_encode()), "key": key}
        )
        for key, names in zip(keys, items, strict=True)
    ]
    grouped = engine.group(engine.over([batches[:3], batches[3:]]), batches[0].schema, ["key"]).collect()
    found = [(row["key"], sorted(row["items"])) for batch in grouped for row in batch.to_pylist()]
    assert sorted(found) == [(key, sorted(items[keys == key])) for key in np.unique(keys)]


def test_a_refusal_leaves_a_task_with_its_advice(engine):
    def refuse(_):
        raise InputError("[basketry:LimitError:00] is odd.", {"header": True})

    with pytest.raises(InputError) as refusal:
        engine.over([[0]]).map(refuse).collect()
    assert (refusal.value.message, refusal.value.tries) == (
        "[basketry:LimitError:00] is odd.",
        ({"header": True},),
    )


def test_the_embedded_engine_counts_what_it_holds_until_that_is_dropped():
    arrays = (
        EmbeddedEngine(4 * MIB, threads=2)
        .over([[0], [1]])
        .map(lambda n: (0, np.full(3 * MIB // 4, n, np.int8)))
    )
    first = arrays.cache()
    for more in (arrays.cache, arrays.collect, arrays.shuffle(1).collect):
        with pytest.raises(OutgrownError, match="4 MiB"):
            more()
    del first
    gc.collect()
    assert len(arrays.collect()) == 2


def test_a_thread_does_not_hold_what_it_has_taken_from_a_shuffle():
    def still_held(values):
        taken = [weakref.ref(value) for value in values]
        return [sum(each() is not None for each in taken)]

    sent = EmbeddedEngine(threads=2).over([[0], [1]]).map(lambda n: (0, np.full(9, n)))
    assert sent.shuffle(1).pipe(still_held).collect() == [0]
