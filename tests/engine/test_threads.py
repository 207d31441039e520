import time

import pytest

from basketry.engine.threads import Threads


def test_results_keep_the_order_of_the_values():
    assert Threads(3).lists(range, [3, 0, 2, 1]) == [[0, 1, 2], [], [0, 1], [0]]


def test_an_error_in_one_thread_stops_the_others():
    finished = []

    def work(fails):
        if fails:
            raise KeyError
        for _ in range(30_000):
            yield time.sleep(0.001)
        finished.append(True)

    with pytest.raises(KeyError):
        Threads(2).lists(work, [False, True])
    assert not finished
