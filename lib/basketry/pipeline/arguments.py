"""What the two Python APIs do alike with their arguments."""

import os
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from basketry.options import EngineOptions
from basketry.pipeline.outcome import Data

AnyPath = str | os.PathLike[str]
_FURTHER_INPUTS = ("catalog", "join", "history", "mined")


def as_paths(data: Any) -> list[str] | None:
    """The paths, if that is what `data` is."""
    paths = [data] if isinstance(data, str | os.PathLike) else data
    if isinstance(paths, list | tuple) and all(isinstance(path, str | os.PathLike) for path in paths):
        return list(map(os.fspath, paths))
    return None


def engine_options(options: dict[str, Any]) -> EngineOptions:
    """Take the engine's options out of `options`."""
    return EngineOptions(**{each.name: options.pop(each.name, None) for each in fields(EngineOptions)})


def with_catalogs(options: dict[str, Any], as_data: Callable[[Any], Data]) -> dict[str, Any]:
    """A copy of the options, with each further input, such as a catalog, as a path or a Table."""

    def tables(given: Any) -> list[Any]:
        opened = map(as_data, given if isinstance(given, list | tuple) else [given])
        return [each[0] if isinstance(each, list) else each for each in opened]

    return options | {
        name: tables(options[name]) for name in _FURTHER_INPUTS if options.get(name) is not None
    }
