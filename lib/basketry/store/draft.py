"""Writing a result aside, and swapping it in."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

from basketry.engine import Engine, Rows
from basketry.errors import BasketryError, InputError
from basketry.interrupts import putting_in_place
from basketry.locations.faults import storage_errors
from basketry.locations.location import Location
from basketry.store import commit
from basketry.store.contents import adopt_mllib_model
from basketry.store.lease import check_held, claiming
from basketry.store.manifest import MANIFEST, Manifest, StoredTable, checksum, data_files, write_manifest
from basketry.store.parquet import write_rows, write_table
from basketry.store.target import check_claimed, check_target


@dataclass
class Draft:
    """A result that is being written. Set `manifest` to the facts of the run."""

    folder: Location
    target: Location
    manifest: Manifest = field(default_factory=Manifest)
    tables: dict[str, StoredTable] = field(default_factory=dict)

    def write(self, table: str, rows: Rows | pa.Table) -> None:
        place = self.folder / table
        with storage_errors("write", self.target):
            if isinstance(rows, Rows):
                write_rows(rows, place)
            else:
                write_table(rows, place)
            files, count = data_files(place), 0
            for name in files:
                with (place / name).open() as file:
                    count += pq.read_metadata(file).num_rows
            # From elsewhere, the whole table would have to come back to the driver.
            checksums = {name: checksum(place / name) for name in files if place.is_local}
        # Even an empty table has a file.
        if not files:
            raise InputError(
                f"Spark's executors do not see {self.folder.parent} as this machine does. "
                "Use a place that all of them reach, such as HDFS, an object store or a shared mount."
            )
        if count != (expected := rows.size if isinstance(rows, Rows) else len(rows)):
            raise BasketryError(
                f"{count:,} of the {expected:,} {table} arrived in {self.folder.parent}. Either the input "
                "changed meanwhile, or some executors do not see that place as this machine does."
            )
        self.tables[table] = StoredTable(rows=count, files=files, checksums=checksums)


@contextmanager
def writing(
    engine: Engine,
    path: str | os.PathLike[str],
    overwrite: bool,
    inputs: Sequence[str] = (),
    model: bool = False,
) -> Iterator[Draft]:
    """Yield a draft, which replaces the result at `path` only if the block ends without an error."""
    check_target(engine, path, overwrite, inputs, model)
    target = engine.locate(path)
    with ExitStack() as stack:
        with storage_errors("write", target):
            claim = stack.enter_context(claiming(target))
            commit.tidy(target)
            stack.callback(_tidy_if_held, claim, target)
            # Another run may have finished while this one waited for its claim.
            check_claimed(target, overwrite, model)
            draft = Draft(commit.new_draft(target), target)
        yield draft
        with storage_errors("write", target):
            check_held(claim, target)
            replacing = check_claimed(target, overwrite, model, draft.folder.entries())
            write_manifest(draft.folder, draft.manifest, draft.tables)
            if model and replacing and not (target / MANIFEST).entry():
                adopt_mllib_model(target)
            with putting_in_place(target):
                commit.swap_in(draft.folder, target)


def _tidy_if_held(claim: Location, target: Location) -> None:
    with suppress(Exception):  # This must not hide the run's own error, and the next run tidies too.
        check_held(claim, target)
        commit.tidy(target)
