"""Results with chosen tables, and the manifest of a real run."""

import itertools
import json
import os
from pathlib import Path

import pyarrow as pa

from basketry.engine.embedded import EmbeddedEngine
from basketry.locations.location import LocalFiles
from basketry.store.draft import writing
from basketry.store.result import open_result

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
FACTS = json.loads((FORMAT_1 / "result" / "manifest.json").read_text())
EMBEDDED = EmbeddedEngine(threads=2)
ROWS = pa.table({"items": [["a"], ["a", "b"]], "freq": [3, 2]})


def store(path, tables, engine=EMBEDDED, **facts):
    with writing(engine, path, overwrite=True) as draft:
        for name, table in tables.items():
            draft.write(name, table)
        draft.manifest = FACTS | facts
    return open_result(path, engine)


def write_run(path, run):
    store(path, dict.fromkeys(["itemsets", "labels"], pa.table({"run": [run]})), run=run)


def run_in(path):
    """The one run that every part of the result comes from."""
    stored = open_result(path)
    (run,) = {stored.manifest["run"], *(stored.table(t)["run"][0].as_py() for t in ("itemsets", "labels"))}
    return run


def stop_after(step, stop, system=LocalFiles):
    """Have this process signal itself just after its `step`-th change to the file system."""
    steps = itertools.count(1)

    def counted(change):
        def counting(*arguments):
            outcome = change(*arguments)
            if next(steps) == step:
                os.kill(os.getpid(), stop)
            return outcome

        return counting

    def delete_by_file(files, path, delete=system.delete):
        if entry := files.entry(path):
            for name in files.entries(path) if entry.is_folder else []:
                delete_by_file(files, f"{path}/{name}")
            counted(delete)(files, path)

    for name in ("create", "copy", "rename", "exchange"):
        setattr(system, name, counted(getattr(system, name)))
    system.delete = delete_by_file
