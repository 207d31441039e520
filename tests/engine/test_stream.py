import os
import weakref

import numpy as np
import pytest

from basketry.engine.spark import session
from basketry.engine.embedded import Tasks

pytestmark = pytest.mark.portable
MIB = 2**20


@pytest.mark.parametrize("driver_memory", [0, 1000, MIB])
def test_a_shuffle_gives_each_key_a_task_of_its_own_and_keeps_large_values_whole(spark, driver_memory):
    numbers = Tasks.over(spark, [[0], [1]]).on_driver(driver_memory)
    sent = numbers.flat_map(lambda n: [(key, (key, bytes([n]) * 50_000)) for key in range(7)])
    received = sent.shuffle(7).pipe(lambda values: [sorted(values)]).collect()
    assert received == [[(key, bytes([n]) * 50_000) for n in range(2)] for key in range(7)]


@pytest.mark.parametrize(("size", "fits"), [(MIB // 4, True), (MIB, False)])
def test_a_local_driver_keeps_only_what_fits_and_leaves_the_rest_to_the_executors(spark, size, fits):
    numbers = Tasks.over(spark, [[0], [1]]).on_driver(MIB)
    kept = numbers.flat_map(lambda n: [(0, np.full(size, n, np.int8)), (1, os.getpid())]).keep()
    assert sorted(kept.stream(0).map(np.sum).collect()) == [0, size]
    assert (kept.collect(1) == [os.getpid()] * 2) == (fits and session.is_local(spark))
    kept.release()


def test_a_task_does_not_hold_what_it_has_taken_from_a_shuffle(spark):
    def still_held(values):
        taken = [weakref.ref(value) for value in values]
        return [sum(each() is not None for each in taken)]

    sent = Tasks.over(spark, [[0], [1]]).on_driver(MIB).map(lambda n: (0, np.full(9, n)))
    assert sent.shuffle(1).pipe(still_held).collect() == [0]
