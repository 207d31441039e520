"""A command that is stopped says truly what it wrote, and leaves no draft."""

import os
import signal

import pytest

from basketry.output import formats
from basketry.store import commit
from basketry.store.result import open_result


@pytest.fixture(params=[signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def stop(request):
    # A shell's background job inherits Ctrl-C as ignored.
    earlier = signal.signal(request.param, signal.default_int_handler)
    yield request.param
    signal.signal(request.param, earlier)


@pytest.mark.parametrize(
    ("step", "said", "rows"),
    [("new_draft", "Nothing was written", 2), ("swap_in", "result was already written", 3)],
)
def test_a_signal_near_the_swap(cli, result, monkeypatch, stop, step, said, rows):
    def signalled(*arguments, real=getattr(commit, step)):  # noqa: B008
        signal.raise_signal(stop)
        return real(*arguments)

    (sales := result.with_name("sales.csv")).write_text("tea,milk\ntea,milk\ntea\n")
    monkeypatch.setattr(commit, step, signalled)
    ended = cli("mine", sales, "--min-count", 2, "-o", result, "--overwrite")
    assert (ended.status, open_result(result).rows("itemsets")) == (128 + stop, rows)
    assert said in ended.err
    assert sorted(os.listdir(result.parent)) == ["result", "sales.csv"]


def test_a_stopped_export_leaves_no_draft(cli, result, monkeypatch, stop):
    monkeypatch.setitem(formats.WRITERS, ".csv", lambda *_: signal.raise_signal(stop))
    ended = cli("export", result, "--to", result.with_name("out.csv"))
    assert (ended.status, os.listdir(result.parent)) == (128 + stop, ["result"])
    assert "Nothing was written" in ended.err
