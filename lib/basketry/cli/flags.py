"""Command-line flags, made from the options' one definition, and `--config`."""

import difflib
import functools
import sys
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, NamedTuple

import rich_click as click

from basketry.errors import InputError
from basketry.options import EngineOptions, Options, flag

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Decorator = Callable[[Any], Any]
GENERAL = "General"


class Invocation(NamedTuple):
    """The flags that say how a command runs, and where its answer goes."""

    engine: EngineOptions
    output: str | None
    overwrite: bool
    json: bool
    verbose: bool

    @staticmethod
    def of(values: dict[str, Any]) -> "Invocation":
        """Take them out of `values`."""
        switches = (bool(values.pop(name, False)) for name in ("overwrite", "json", "verbose"))
        return Invocation(taken(EngineOptions, values), values.pop("output", None), *switches)


def value_flag(*names: str, **settings: Any) -> Decorator:
    """A flag that takes one value. Click would silently keep the last of two."""

    def once(_: click.Context, parameter: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(values) > 1:
            raise InputError(f"{parameter.opts[-1]} is given {len(values)} times, and takes one value.")
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=once, **settings)


def flags_of(
    group: type[Options],
    only: Collection[str] | None = None,
    panel: str | None = None,
    apart: Collection[str] = (),
) -> Decorator:
    """A flag for each option of the group. Values stay text here: the group parses them.

    Those in `apart` are listed in a panel of the command's own.
    """
    title = panel or str(group.__doc__)

    def flag_for(declared: Field[Any]) -> Decorator:
        name, metavar = flag(declared.name), declared.metadata["metavar"]
        settings = {"help": declared.metadata["help"], "panel": None if declared.name in apart else title}
        if not metavar:
            both = name if declared.default is False else f"{name}/{flag(f'no_{declared.name}')}"
            return click.option(both, is_flag=True, default=None, **settings)
        if isinstance(declared.default, tuple):
            return click.option(name, multiple=True, metavar=metavar, **settings)
        return value_flag(name, metavar=metavar, **settings)

    chosen = [each for each in fields(group) if only is None or each.name in only]
    return _all_of([click.option_panel(title), *map(flag_for, chosen)])


def general(output: str | None = None, overwrite: bool = True, apart: Collection[str] = ()) -> Decorator:
    """The flags that every command has. `output` describes `-o`, if there is one."""
    flags = [click.option_panel(GENERAL)]
    if output:
        panel = None if "output" in apart else GENERAL
        flags += [value_flag("-o", "--output", metavar="FOLDER", help=output, panel=panel)]
    if overwrite:
        flags += [click.option("--overwrite", is_flag=True, help="Replace earlier output.", panel=GENERAL)]
    flags += [
        click.option("--json", is_flag=True, help="Print the summary as one JSON object.", panel=GENERAL),
        click.option(
            "--config",
            metavar="FILE.toml",
            help="A file of flags. The command line wins.",
            is_eager=True,
            expose_value=False,
            callback=_read_config,
            panel=GENERAL,
        ),
        click.option("--verbose", is_flag=True, help="Show tracebacks and Spark's log.", panel=GENERAL),
        click.help_option("-h", "--help", panel=GENERAL),
    ]
    return _all_of(flags)


def _all_of(decorators: list[Decorator]) -> Decorator:
    return lambda command: functools.reduce(lambda done, each: each(done), reversed(decorators), command)


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None and value != ()}


def taken(group: type[Options], values: dict[str, Any]) -> Any:
    """Remove the group's options from `values`, and return them parsed."""
    return group(**given({each.name: values.pop(each.name) for each in fields(group) if each.name in values}))


def _read_config(context: click.Context, _: click.Parameter, path: str | None) -> None:
    if path is None:
        return
    try:
        settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"--config {path} cannot be read as TOML in UTF-8: {error}") from error
    commands = context.find_root().command.commands.values()  # type: ignore[attr-defined]
    # One file may serve several commands, so a flag of any of them is accepted.
    known = {str(each.name): each for command in (*commands, context.command) for each in command.params}
    context.default_map = {}
    for key, value in settings.items():
        name = key.strip("-").replace("-", "_")
        if name == "no_header":
            name, value = "header", not value
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f" Did you mean {flag(close[0])[2:]}?" if close else ""
            raise InputError(f"--config {path}: there is no flag {key}.{hint}")
        several = known[name].multiple or known[name].nargs == -1
        values = _settings(value) if name == "conf" and isinstance(value, dict) else value
        if isinstance(values, dict) or (isinstance(values, list) and not several):
            raise InputError(f"--config {path}: {key} takes one value.")
        context.default_map[name] = [values] if several and not isinstance(values, list) else values


def _settings(table: dict[str, Any], prefix: str = "") -> list[str]:
    """KEY=VALUE for each entry of a TOML table, in which the dots of a key make further tables."""
    found = []
    for key, value in table.items():
        written = str(value).lower() if isinstance(value, bool) else value
        found += (
            _settings(value, f"{prefix}{key}.") if isinstance(value, dict) else [f"{prefix}{key}={written}"]
        )
    return found
