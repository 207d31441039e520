"""A long search says how it is going, knows when it is hopeless, and can be stopped."""

import logging
import re
import signal
import threading

import numpy as np
import pyarrow as pa
import pytest

import oracle
from basketry import LimitError, local
from basketry.core import miner
from basketry.core.counting import counter
from basketry.core.miner import forecasting
from basketry.core.value import miner as value_miner
from basketry.interrupts import abandoned
from basketry.passes import itemsets


def dense_baskets(count, items):
    return [np.flatnonzero(row).tolist() for row in np.random.default_rng(0).random((count, items)) < 0.8]


def watched(monkeypatch, module, kernel, before_each):
    """Counts the kernel's calls. It fails past a number that only a search which goes on reaches."""
    real, calls = getattr(module, kernel), []

    def call(*arguments):
        calls.append(threading.get_ident())
        assert len(calls) < 300, "the search went on"
        before_each(len(calls))
        return real(*arguments)

    monkeypatch.setattr(module, kernel, call)
    return calls


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_the_forecast_is_near_the_true_number(monkeypatch, caplog, kind):
    monkeypatch.setattr(forecasting, "LONG_WORK", 0)
    with caplog.at_level(logging.INFO, "basketry"):
        found = local.mine(dense_baskets(1000, 24), min_count=255, kind=kind, threads=1).manifest["itemsets"]
    (forecast,) = re.findall(rf"roughly ([\d,]+) {kind} itemsets", caplog.text)
    assert found / 2 < int(forecast.replace(",", "")) < 2 * found


def test_a_hopeless_search_for_closed_sets_ends_on_its_forecast(monkeypatch):
    monkeypatch.setattr(forecasting, "LONG_WORK", 0)
    # The advice takes searches of its own.
    monkeypatch.setattr("basketry.pipeline.search.forecast", lambda *_: ([], True))
    watched(monkeypatch, miner, "search", lambda _: None)
    with pytest.raises(LimitError, match="more than 50,000,000 itemsets"):
        local.mine(dense_baskets(3000, 43), min_support="1%", kind="closed", threads=1)


def test_a_long_search_tells_how_many_sets_it_has(monkeypatch, caplog):
    monkeypatch.setattr(itemsets, "PROGRESS_SECONDS", 0)
    with caplog.at_level(logging.INFO, "basketry"):
        local.mine(oracle.letters("ab*2 ac"), min_count=1, kind="closed", threads=1)
    assert "Still searching: 3 itemsets so far." in caplog.text


_BY_VALUE = {"basket": "receipt", "item": "sku", "value": "sku", "top_k": 1, "rank_by": "value"}


@pytest.mark.parametrize(
    ("module", "kernel", "options"),
    [
        (miner, "search", {"kind": "closed", "min_length": 25}),
        (miner, "search", {"kind": "maximal", "min_length": 25}),
        (value_miner, "search", _BY_VALUE | {"min_length": 22}),
        (counter, "count_paths", {"algorithm": "apriori", "max_length": 3}),
    ],
)
def test_ctrl_c_stops_threads_that_find_nothing(monkeypatch, module, kernel, options):
    monkeypatch.setattr(counter, "_WORK_PER_CALL", 1000)
    # The counting pass needs two blocks for two threads.
    monkeypatch.setattr("basketry.passes.packing._MOST_BLOCK_ITEMS", 50_000)
    baskets = pa.array(dense_baskets(3000, 43))
    rows = pa.table({"receipt": baskets.value_parent_indices(), "sku": baskets.flatten()})

    def interrupt(call):
        if call == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        if call >= 3:
            abandoned.get()[-1].wait(30)

    calls, earlier = watched(monkeypatch, module, kernel, interrupt), signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            local.mine(rows if "item" in options else baskets, min_support="1%", threads=2, **options)
    finally:
        signal.signal(signal.SIGINT, earlier)
    # Each thread ends the call that it is in.
    assert len(calls) <= 4
