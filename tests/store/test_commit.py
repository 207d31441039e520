"""Real processes that are killed at each step of a write, or that race for one folder."""

import itertools
import multiprocessing
import os
import signal
import time

import pyarrow as pa
import pytest

from basketry.errors import BasketryError, InputError
from basketry.locations.location import LocalFiles
from basketry.store import lease, result, target
from basketry.store.draft import writing
from basketry.store.result import open_result
from store.stored import EMBEDDED, FACTS, run_in, stop_after, write_run

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL"),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]


@pytest.fixture(params=["exchange", "rename", "copy"])
def file_system(request, monkeypatch):
    """The local disk as it is, limited to what HDFS can do, and limited to what an object store can."""
    if request.param != "exchange":
        monkeypatch.setattr(LocalFiles, "exchange", lambda *_: False)
    if request.param == "copy":
        monkeypatch.setattr(
            LocalFiles, "renames_folders", property(lambda _: False, lambda *_: None), raising=False
        )
    return request.param


def started(function, *arguments):
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    return process


def write_until_stopped(path, run, step, stop=signal.SIGKILL):
    stop_after(step, stop)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    write_run(path, run)


def was_stopped(*arguments):
    process = started(write_until_stopped, *arguments)
    process.join()
    return process.exitcode != 0


@pytest.mark.parametrize("stop", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)])
def test_a_run_stopped_at_any_step_leaves_a_whole_result_and_the_next_cleans_up(tmp_path, file_system, stop):
    path, survivors = tmp_path / "result", []
    write_run(path, "earlier")
    while was_stopped(path, "later", len(survivors) + 1, stop):
        survivors.append(run_in(path))
        if file_system == "exchange":
            assert (path / "manifest.json").exists()
        write_run(path, "earlier")
        assert os.listdir(tmp_path) == ["result"]
    assert run_in(path) == "later"
    assert survivors == sorted(survivors)
    assert set(survivors) == {"earlier", "later"}


def test_the_user_s_files_stay_in_place_through_a_kill_at_any_step(tmp_path, file_system):
    path, survivors = tmp_path / "result", []
    write_run(path, "earlier")
    write_run(path / "recommendations", "nested")
    theirs = [path / "rules.csv", path / "itemsets" / "_notes", path / "recommendations" / "manifest.json"]
    for file in theirs[:2]:
        file.write_text("mine")
    contents = [file.read_text() for file in theirs]
    while was_stopped(path, "later", len(survivors) + 1):
        survivors.append(run_in(path))
        assert [file.read_text() for file in theirs] == contents
        write_run(path, "earlier")
        assert os.listdir(tmp_path) == ["result"]
    assert [file.read_text() for file in theirs] == contents
    assert (run_in(path), run_in(path / "recommendations")) == ("later", "nested")
    assert survivors == sorted(survivors)
    assert set(survivors) == {"earlier", "later"}


@pytest.mark.slow
def test_a_killed_first_run_leaves_all_or_nothing(tmp_path, file_system):
    for step in itertools.count(1):
        path = tmp_path / str(step) / "result"
        if not was_stopped(path, "first", step):
            break
        if (path / "manifest.json").exists():
            assert run_in(path) == "first"
        with writing(EMBEDDED, path, overwrite=(path / "manifest.json").exists()) as draft:
            draft.write("itemsets", pa.table({"run": ["second"]}))
        assert os.listdir(path.parent) == ["result"]
    assert step > 5


@pytest.mark.slow
@pytest.mark.parametrize("theirs", [[], ["notes.txt"]])
def test_a_run_killed_while_it_cleans_up_after_another_loses_nothing(tmp_path, file_system, theirs):
    path = tmp_path / "result"
    write_run(path, "earlier")
    for name in theirs:
        (path / name).touch()
    for first, second in itertools.product(range(4, 24, 1 + len(theirs)), range(2, 20, 4)):
        write_run(path, "earlier")
        was_stopped(path, "later", first)
        survivor = run_in(path)
        was_stopped(path, "last", second)
        assert run_in(path) in (survivor, "last")
        assert all((path / name).exists() for name in theirs)


@pytest.mark.slow
def test_racing_runs_take_turns(tmp_path, file_system):
    def keep_writing(run):
        for _ in range(10):
            write_run(tmp_path / "result", run)

    racers = [started(keep_writing, run) for run in "abcd"]
    for racer in racers:
        racer.join()
    assert [racer.exitcode for racer in racers] == [0] * 4
    assert run_in(tmp_path / "result") in "abcd"
    assert os.listdir(tmp_path) == ["result"]


def swap_once_after(monkeypatch, module, name, path):
    look = getattr(module, name)

    def look_and_swap(folder):
        monkeypatch.setattr(module, name, look)
        seen = look(folder)
        write_run(path, "second")
        return seen

    write_run(path, "first")
    monkeypatch.setattr(module, name, look_and_swap)


def test_a_swap_during_a_writer_s_first_look_does_not_stop_it(tmp_path, monkeypatch, file_system):
    swap_once_after(monkeypatch, target, "own_files", path := tmp_path / "result")
    write_run(path, "third")
    assert (run_in(path), os.listdir(tmp_path)) == ("third", ["result"])


def test_a_swap_while_a_result_is_opened_is_no_damage(tmp_path, monkeypatch, file_system):
    swap_once_after(monkeypatch, result, "read_manifest", path := tmp_path / "result")
    assert run_in(path) == "second"


def test_a_swap_after_a_result_was_opened_is_named_as_the_cause(tmp_path):
    write_run(path := tmp_path / "result", "first")
    opened = open_result(path)
    write_run(path, "second")
    with pytest.raises(BasketryError, match="replaced or deleted after it was opened"):
        opened.table("itemsets")


def test_a_second_run_leaves_a_live_draft_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "PATIENCE_SECONDS", 0)
    with writing(EMBEDDED, tmp_path / "result", overwrite=True) as draft:
        draft.write("itemsets", pa.table({"run": ["first"]}))
        draft.manifest = FACTS
        with pytest.raises(InputError, match="Another run"):
            write_run(tmp_path / "result", "second")
    assert open_result(tmp_path / "result").table("itemsets")["run"].to_pylist() == ["first"]


def test_a_claim_from_another_machine_holds_until_it_expires(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "PATIENCE_SECONDS", 0)
    (foreign := tmp_path / ".result.basketry-claim-elsewhere-1-0").touch()
    with pytest.raises(InputError, match="Another run"):
        write_run(tmp_path / "result", "refused")
    os.utime(foreign, (0, time.time() - lease.EXPIRY_SECONDS - 1))
    write_run(tmp_path / "result", "accepted")
    assert os.listdir(tmp_path) == ["result"]


def test_a_claim_from_another_host_of_the_same_name_is_not_taken_for_a_dead_one(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "PATIENCE_SECONDS", 0)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(lease, "_boot", lambda: "another boot")
        # No process here has that id.
        (tmp_path / f".result.basketry-claim-{lease._machine()}-{2**22 + 1}-0").touch()
    with pytest.raises(InputError, match="Another run"):
        write_run(tmp_path / "result", "refused")


def test_a_live_run_renews_its_claim(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.01)
    with writing(EMBEDDED, tmp_path / "result", overwrite=True):
        (file,) = tmp_path.glob(".*claim*")
        os.utime(file, (0, 0))
        deadline = time.monotonic() + 5
        while not file.stat().st_mtime and time.monotonic() < deadline:
            time.sleep(0.01)
        assert file.stat().st_mtime > 0


def test_a_run_that_lost_its_claim_does_not_swap(tmp_path):
    def stalled():
        with writing(EMBEDDED, tmp_path / "result", overwrite=True):
            next(tmp_path.glob(".*claim*")).unlink()
            write_run(tmp_path / "result", "successor")

    with pytest.raises(BasketryError, match="another took over"):
        stalled()
    assert run_in(tmp_path / "result") == "successor"
