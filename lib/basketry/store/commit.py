"""Swapping a finished draft for the earlier result, so that a crash at any point leaves one whole.

Every step keeps two rules: a folder that has a manifest is whole, and the user's files stay where they are.
So a folder moves in one step only if it holds nothing else. The caller holds the target's claim.
"""

import posixpath
import uuid
from contextlib import suppress

from basketry.locations.location import Location
from basketry.store.contents import other_entries, own_files
from basketry.store.manifest import MANIFEST


def aside(target: Location, role: str) -> Location:
    """A hidden neighbour of the result, and so on the same file system."""
    return target.parent / f".{target.name}.basketry-{role}"


def new_draft(target: Location) -> Location:
    # Never the same name twice: the tasks of a killed run may still be writing to theirs.
    draft = aside(target, f"draft-{uuid.uuid4().hex[:8]}")
    _make_like(target, draft)
    return draft


def current(target: Location) -> Location:
    """Where the result is: aside, if a run was stopped in the middle of a swap."""
    previous = aside(target, "previous")
    return previous if not _is_whole(target) and _is_whole(previous) else target


def is_vacant(target: Location) -> bool:
    """Whether the folder is missing or empty, or holds only what a stopped swap was copying."""
    if not (entries := target.entries()):
        return True
    if MANIFEST in entries:
        return False
    copies = _copies(target)
    return set(entries) <= {file.split("/")[0] for file in copies} and set(target.files()) <= copies


def swap_in(draft: Location, target: Location) -> None:
    """Put the draft in the target's place. `tidy` then deletes the earlier result."""
    if own := own_files(target):
        _inherit_access(target, own, draft)
        previous = aside(target, "previous")
        _discard(previous)
        if not target.system.renames_folders or other_entries(target, own):
            _make_like(target, previous)
            _copy(target, own, previous)
            _delete(target, own)
        elif target.system.exchange(draft.path, target.path):
            return
        else:
            target.system.rename(target.path, previous.path)
    _move(draft, target)


def tidy(target: Location) -> None:
    """Undo a swap that was stopped halfway, and delete what runs have left beside the target."""
    leftovers = _leftovers(target)
    if leftovers and not _is_whole(target):
        result = current(target)
        if result != target or is_vacant(target):
            _delete(target, list(_copies(target)))
        if result != target:
            _move(result, target)
    for folder in leftovers:
        with suppress(OSError):  # A killed run's tasks may still be writing. The next run tries again.
            _discard(folder)


def _leftovers(target: Location) -> list[Location]:
    prefixes = (aside(target, "draft-").name, aside(target, "previous").name)
    return [target.parent / name for name in target.parent.entries() if name.startswith(prefixes)]


def _copies(target: Location) -> set[str]:
    return {file for folder in _leftovers(target) for file in folder.files()}


def _is_whole(folder: Location) -> bool:
    return (folder / MANIFEST).entry() is not None


def _move(folder: Location, to: Location) -> None:
    """Move a result to a place that has none."""
    if folder.system.renames_folders and not to.entries():
        to.delete()
        folder.system.rename(folder.path, to.path)
    else:
        _copy(folder, own_files(folder), to)
        _discard(folder)


def _copy(folder: Location, files: list[str], to: Location) -> None:
    for table in _tables(files):
        _make_like(folder / table, to / table)
    for file in files:
        folder.system.copy((folder / file).path, (to / file).path)


def _delete(folder: Location, files: list[str]) -> None:
    for file in sorted(files, key=lambda file: file != MANIFEST):
        (folder / file).delete()
    for table, entry in folder.entries().items():
        if entry.is_folder and table in _tables(files) and not (folder / table).entries():
            (folder / table).delete()


def _discard(folder: Location) -> None:
    (folder / MANIFEST).delete()
    folder.delete()


def _tables(files: list[str]) -> set[str]:
    return {posixpath.dirname(file) for file in files} - {""}


def _make_like(model: Location, folder: Location) -> None:
    folder.make_folder()
    if model.entry():
        folder.system.copy_access(model.path, folder.path)


def _inherit_access(target: Location, own: list[str], draft: Location) -> None:
    """Each new file and folder gets the permissions of one that it replaces, of the same table if any."""
    if not target.system.renames_folders:
        return
    files, models = draft.files(), {posixpath.dirname(file): file for file in own}
    any_table = min(_tables(own), default="")
    for table in _tables(files):
        _make_like(target / (table if table in models else any_table), draft / table)
    for file in files:
        model = models.get(posixpath.dirname(file), models[any_table])
        target.system.copy_access((target / model).path, (draft / file).path)
