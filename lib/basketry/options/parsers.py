"""Checking one value from the CLI, TOML or Python. Each parser raises ValueError with what it expected."""

import re
from collections.abc import Callable
from fractions import Fraction
from numbers import Integral
from typing import Any

Parser = Callable[[Any], Any]
UNLIMITED = 2**31 - 1


def text(value: Any) -> str:
    if not isinstance(value, str) and not hasattr(value, "__fspath__"):
        raise ValueError("expected text.")
    return str(value)


def character(value: Any) -> str:
    if len(text(value)) != 1:
        raise ValueError("expected one character.")
    return str(value)


def as_given(value: Any) -> Any:
    """An item or a table, which can be checked only once the input is known."""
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


def whole_or_all(value: Any) -> int:
    return UNLIMITED if value == "all" else min(whole()(value), UNLIMITED)


def setting(value: Any) -> str:
    if "=" not in text(value):
        raise ValueError("expected KEY=VALUE.")
    return str(value)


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


def amount(value: Any) -> Fraction:
    """Money, which may be a loss."""
    written = str(value).strip()
    try:
        return Fraction(written)
    except (ValueError, ZeroDivisionError):
        raise ValueError("expected an amount, such as 2500 or 99.95.") from None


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


def size(most_gib: int) -> Parser:
    """Bytes, from a size as Spark writes it: 512m, 2g."""

    def parse(value: Any) -> int:
        match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", str(value).strip().lower())
        parsed = int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else 0
        if not 1024 <= parsed <= most_gib * 2**30:
            raise ValueError(f"expected a size from 1k to {most_gib}g, such as 512m.")
        return parsed

    return parse
