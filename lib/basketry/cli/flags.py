"""Command-line flags, made from the options' one definition, and `--config`."""

import difflib
import sys
from collections.abc import Callable, Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

import rich_click as click

from basketry.errors import InputError
from basketry.options import Options, flag

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Decorator = Callable[[Any], Any]
GENERAL = "General"


def flags_of(
    group: type[Options], only: Collection[str] | None = None, panel: str | None = None
) -> Decorator:
    """A flag for each option of the group. Values stay text here: the group parses them."""

    def decorate(command: Any) -> Any:
        for declared in reversed(fields(group)):
            if only is None or declared.name in only:
                switch, repeated = isinstance(declared.default, bool), isinstance(declared.default, tuple)
                command = click.option(
                    flag(declared.name),
                    is_flag=switch or None,
                    multiple=repeated,
                    metavar=declared.metadata["metavar"] or None,
                    help=declared.metadata["help"],
                    panel=panel or group.__doc__,
                )(command)
        return click.option_panel(panel or str(group.__doc__))(command)

    return decorate


def general(output: str | None = None, overwrite: bool = True) -> Decorator:
    """The flags that every command has. `output` describes `-o`, if there is one."""

    def decorate(command: Any) -> Any:
        flags = [click.option_panel(GENERAL)]
        if output:
            flags += [click.option("-o", "--output", metavar="FOLDER", help=output, panel=GENERAL)]
        if overwrite:
            flags += [
                click.option("--overwrite", is_flag=True, help="Replace earlier output.", panel=GENERAL)
            ]
        flags += [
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
        for each in reversed(flags):
            command = each(command)
        return command

    return decorate


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, (), False)}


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
