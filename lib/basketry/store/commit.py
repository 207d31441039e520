"""Swapping a finished draft for the earlier result, so that a crash at any point leaves one whole.

Every step keeps one rule: a folder that has a manifest is whole. The caller holds the target's claim.
"""

import uuid
from contextlib import suppress

from basketry.locations.location import Location
from basketry.store.manifest import MANIFEST


def aside(target: Location, role: str) -> Location:
    """A hidden neighbour of the result, and so on the same file system."""
    return target.parent / f".{target.name}.basketry-{role}"


def new_draft(target: Location) -> Location:
    # Never the same name twice: the tasks of a killed run may still be writing to theirs.
    return aside(target, f"draft-{uuid.uuid4().hex[:8]}")


def current(target: Location) -> Location:
    """Where the result is: aside, if a run was stopped in the middle of a swap."""
    previous = aside(target, "previous")
    return previous if not _is_whole(target) and _is_whole(previous) else target


def is_vacant(target: Location) -> bool:
    """Whether the folder is missing or empty, or holds only what a stopped swap was copying."""
    if not (entries := target.entries()):
        return True
    if target.system.renames_folders or MANIFEST in entries:
        return False
    copies = {file for folder in _leftovers(target) for file in folder.files()}
    return set(entries) <= {file.split("/")[0] for file in copies} and set(target.files()) <= copies


def swap_in(draft: Location, target: Location) -> None:
    """Put the draft in the target's place. `tidy` then deletes the earlier result."""
    if _is_whole(target):
        if target.system.exchange(draft.path, target.path):
            return
        _move(target, aside(target, "previous"))
    _move(draft, target)


def tidy(target: Location) -> None:
    """Undo a swap that was stopped halfway, and delete what runs have left beside the target."""
    leftovers = _leftovers(target)
    if leftovers and is_vacant(target):
        if (result := current(target)) != target:
            _move(result, target)
        elif target.entries():
            target.delete()
    for folder in leftovers:
        with suppress(OSError):  # A killed run's tasks may still be writing. The next run tries again.
            _discard(folder)


def _leftovers(target: Location) -> list[Location]:
    prefixes = (aside(target, "draft-").name, aside(target, "previous").name)
    return [target.parent / name for name in target.parent.entries() if name.startswith(prefixes)]


def _is_whole(folder: Location) -> bool:
    return (folder / MANIFEST).entry() is not None


def _move(folder: Location, to: Location) -> None:
    _discard(to)
    if folder.system.renames_folders:
        folder.system.rename(folder.path, to.path)
        return
    for file in sorted(folder.files(), key=lambda file: file == MANIFEST):
        folder.system.copy((folder / file).path, (to / file).path)
    _discard(folder)


def _discard(folder: Location) -> None:
    (folder / MANIFEST).delete()
    folder.delete()
