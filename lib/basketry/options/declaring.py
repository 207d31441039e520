"""How an option is declared, and how its value is written down again."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from fractions import Fraction
from typing import Any

from basketry.errors import InputError
from basketry.options.parsers import UNLIMITED, Parser, number


def option(default: Any, parse: Parser, metavar: str, help: str) -> Any:
    """Declare an option. A tuple as the default makes it repeatable, and a bool makes it a switch."""
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help})


def flag(name: str) -> str:
    # A name that Python reserves, such as `for`, ends in an underscore.
    return "--" + name.rstrip("_").replace("_", "-")


@dataclass(frozen=True)
class Options:
    """A group of options. Making one parses and checks its values."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            object.__setattr__(self, declared.name, _parsed(declared, getattr(self, declared.name)))
        self.check()

    def check(self) -> None:
        """Refuse values that do not go together."""

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}


def _parsed(declared: Field[Any], value: Any) -> Any:
    if value is None or value is declared.default:
        return declared.default
    parse = declared.metadata["parse"]
    try:
        if isinstance(declared.default, tuple):
            several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
            return tuple(map(parse, value if several else [value]))
        return parse(value)
    except (ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"{flag(declared.name)} {value}: {error}") from None


def split_options(values: Mapping[str, Any], *groups: type[Options]) -> list[Any]:
    """Make one instance of each group from `values`, and refuse names that none of them has."""
    known = [f.name for group in groups for f in fields(group)]
    if "header" in known and "no_header" in values:
        values = dict(values)
        values |= {"header": False} if values.pop("no_header") else {}
    for name in values:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            raise InputError(f"Unknown option {name}." + (f" Did you mean {close[0]}?" if close else ""))
    return [group(**{f.name: values[f.name] for f in fields(group) if f.name in values}) for group in groups]


def plain_values(values: dict[str, Any]) -> dict[str, Any]:
    """Option values as JSON can hold them, without losing exactness."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple | list):
            return [plain(each) for each in value]
        if isinstance(value, Fraction):
            return (
                float(value)
                if number(float(abs(value))) == abs(value) and value == Fraction(str(float(value)))
                else str(value)
            )
        if isinstance(value, int) and value == UNLIMITED:
            return "all"
        return value if isinstance(value, str | int | float) else str(value)

    return {name: plain(value) for name, value in values.items()}


def as_flags(values: dict[str, Any]) -> list[str]:
    """The command-line words that give these option values."""
    words = []
    for name, value in plain_values(values).items():
        for each in value if isinstance(value, list) else [value]:
            switch = flag(name if each else f"no_{name}")
            words += [switch] if isinstance(each, bool) else [flag(name), str(each)]
    return words
