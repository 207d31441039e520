"""Reading an input as a stored result's was read."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import PurePosixPath
from typing import Any

from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError, NeedsSparkError
from basketry.input.input import Input
from basketry.input.plan import ReadPlan, Replay, reads_alike
from basketry.input.steps.repairs import KINDS
from basketry.input.where.stored import UntrustedError, confined
from basketry.options import InputOptions, TimedOptions, split_options
from basketry.run_log import log

_ITEMS = {"layout", "item", "items"}
_LAYOUT = {*_ITEMS, "basket", "fill_down", "sparse", "bins", *(kind.flag for kind in KINDS.values())}
# These describe one kind of file, and would misread another.
_FILE = {"header", "separator", "encoding", "format"}


def replaying(
    engine: Engine,
    manifest: Mapping[str, Any],
    data: list[str] | Table | None = None,
    given: Mapping[str, Any] | None = None,
    **asked: Any,
) -> Input:
    """The result's own input, or `data` in its place, under all the result's reading and naming flags.

    The `given` flags override those. `asked` are further fields of the Input, such as `keys`.
    """
    plan, given = _plan_of(manifest), dict(given or {})
    known = {each.name for group in (InputOptions, TimedOptions) for each in fields(group)}
    known -= (_ITEMS if given.keys() & _ITEMS else set()) | ({"from_table"} if data else set())
    stored = {name: value for name, value in _stored_flags(manifest, plan).items() if name in known}
    replay = Replay(plan if not data and reads_alike(given) else None, plan.known_separator if plan else None)
    if not (data := data or list(manifest["input"]["paths"])) and "from_table" not in stored:
        raise InputError("This result was mined from data in memory. Give that data again.")
    options, catalog = split_options(stored | given, InputOptions, TimedOptions)
    input = Input(engine, data, options, catalog, replay=replay, **asked)
    # The result may be someone else's, and so may the paths in it.
    for path in input.files:
        log.info("Reading %s", path)
    return input


def laid_out_like(asked: Input, manifest: Mapping[str, Any]) -> Input:
    """Other baskets, such as carts, read like the result's as far as that fits them. Their own flags win."""
    plan, given = _plan_of(manifest), asked.options.given()
    stored = _stored_flags(manifest, plan)
    same_files = _suffixes(asked.paths) == _suffixes(manifest["input"]["paths"])
    file = _FILE if same_files else {"separator"} if "items" in stored else set()
    layout = _LAYOUT - _ITEMS if given.keys() & _ITEMS else _LAYOUT
    replay = Replay(separator=plan.known_separator if plan and file else None)
    # No layout makes up for a missing column that the command itself needs.
    needed = [f"column {name!r}" for name in asked.catalog.given().values() if isinstance(name, str)]

    def inheriting(names: set[str]) -> Input:
        inherited = {name: stored[name] for name in stored.keys() & {*names, "fold_case"}}
        input = replace(asked, options=InputOptions(**inherited | given), replay=replay)
        _ = input.source
        for sentence in input.plan.changes:
            log.info("%s", sentence)
        return input

    for names in (layout | file, layout, file):
        try:
            return inheriting(names)
        except InputError as error:
            if isinstance(error, NeedsSparkError | UntrustedError) or any(
                each in error.message for each in needed
            ):
                raise
    return inheriting(set())


def _plan_of(manifest: Mapping[str, Any]) -> ReadPlan | None:
    """A result of format 1 has no plan, and its request is all that there is to go by."""
    stored = manifest["input"].get("plan")
    return None if stored is None else ReadPlan.from_json(stored)


def _stored_flags(manifest: Mapping[str, Any], plan: ReadPlan | None) -> dict[str, Any]:
    flags = confined(manifest["request"])
    if "bins" in flags and not plan:
        # Equally full bins are cut where they were for the baskets.
        flags["bins"] = manifest["input"]["bins"]
    return flags | (plan.flags() if plan else {})


def _suffixes(paths: list[str]) -> set[str]:
    return {PurePosixPath(path).suffix.lower() for path in paths}
