"""Writing one local file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from basketry.errors import InputError
from basketry.interrupts import putting_in_place
from basketry.locations.faults import storage_errors
from basketry.locations.location import LocalFiles, Location
from basketry.redact import redact
from basketry.store.commit import aside
from basketry.store.lease import claiming
from basketry.store.manifest import MANIFEST
from basketry.store.readable import Readable
from basketry.store.result import Stored


@contextmanager
def whole_file(to: str | os.PathLike[str], overwrite: bool, source: Readable | None = None) -> Iterator[Path]:
    """Yield a path to write, which becomes `to` only if the block ends without an error."""
    if "://" in os.fspath(to):
        raise InputError(
            f"--to {redact(os.fspath(to))}: give a path on this machine, and copy the file after."
        )
    target = Path(os.path.realpath(os.path.expanduser(to)))
    with storage_errors("write", target):
        if isinstance(source, Stored) and any(
            target.is_relative_to((source.folder / name).path)
            for name in [*source.manifest["tables"], MANIFEST]
        ):
            raise InputError(f"{target} is among the result's own files. Choose another folder.")
        _check_free(target, overwrite)
        target.parent.mkdir(parents=True, exist_ok=True)
        with _draft_of(target) as draft:
            draft.touch(0o600 if target.exists() else 0o666)
            yield draft
            _check_free(target, overwrite)
            if target.exists():
                LocalFiles().copy_access(str(target), str(draft))
            with putting_in_place(target):
                draft.replace(target)


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A hidden name beside the target. One run at a time has it, so a file there is that of a killed run."""
    place = Location(LocalFiles(), str(target))
    with claiming(place):
        draft = Path(aside(place, "draft").path)
        draft.unlink(missing_ok=True)
        try:
            yield draft
        finally:
            with suppress(OSError):
                draft.unlink()


def _check_free(target: Path, overwrite: bool) -> None:
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is not a file. Give --to the name of a file.")
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists. Add --overwrite to replace it.")
