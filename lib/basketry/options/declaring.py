"""How an option is declared, and how a value from the CLI, TOML or Python is checked."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from fractions import Fraction
from numbers import Integral
from typing import Any

from basketry.errors import InputError

Parser = Callable[[Any], Any]


def option(default: Any, parse: Parser, metavar: str, help: str) -> Any:
    """Declare an option. A tuple as the default makes it repeatable, and a bool makes it a switch."""
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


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
    for name in values:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            raise InputError(f"Unknown option {name}." + (f" Did you mean {close[0]}?" if close else ""))
    return [group(**{f.name: values[f.name] for f in fields(group) if f.name in values}) for group in groups]


def text(value: Any) -> str:
    if not isinstance(value, str) and not hasattr(value, "__fspath__"):
        raise ValueError("expected text.")
    return str(value)


def label(value: Any) -> Any:
    """An item. It is cast to the input's item type once that is known."""
    return value


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false.")
    return value


def one_of(*choices: str) -> Parser:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"choose from {', '.join(choices)}.")
        return str(value)

    return parse


def whole(least: int = 1) -> Parser:
    def parse(value: Any) -> int:
        parsed = number(value)
        if parsed.denominator != 1 or not least <= parsed < 2**63:
            raise ValueError(f"expected a whole number, {least} or more.")
        return int(parsed)

    return parse


def number(value: Any) -> Fraction:
    """The exact, non-negative number that was meant: 0.28 and `28%` are both 7/25."""
    written = str(
        int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value
    ).strip()
    try:
        parsed = Fraction(written.removesuffix("%").strip()) / (100 if written.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        raise ValueError("expected a number, such as 50, 0.01 or 1%.") from None
    if parsed < 0:
        raise ValueError("it cannot be negative.")
    # A float such as 5 / 6 stands for the simple fraction that rounds to it.
    simple = parsed.limit_denominator(10**7)
    return simple if isinstance(value, float) and float(simple) == value else parsed


def share(value: Any) -> Fraction:
    parsed = number(value)
    if parsed > 1:
        hint = f" For {value} in a hundred, write {value}%." if parsed <= 100 else ""
        raise ValueError(f"expected a share from 0 to 1.{hint}")
    return parsed


def positive_share(value: Any) -> Fraction:
    if (parsed := share(value)) == 0:
        raise ValueError("it must be above 0.")
    return parsed


def support(value: Any) -> Fraction:
    parsed = number(value)
    if parsed > 1 and parsed.denominator == 1:
        percent = f"{parsed}% for a share of the baskets, or " if parsed <= 100 else ""
        raise ValueError(f"a support is at most 1. Write {percent}--min-count {parsed} for a count.")
    return positive_share(value)


def memory(value: Any) -> int:
    """Bytes, from a size as Spark writes it: 512m, 2g."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmg]?)(?:i?b)?", str(value).strip().lower())
    size = int(float(match[1]) * 1024 ** " kmg".index(match[2] or " ")) if match else 0
    if not 1024 <= size <= 16 * 2**30:
        raise ValueError("expected a size from 1k to 16g, such as 512m.")
    return size
