"""Expressions that a stored result brings along. The result may be someone else's, so they are confined."""

from collections.abc import Mapping
from typing import Any

from basketry.errors import InputError

# The options whose values may be SQL.
_EXPRESSIONS = ("by", "where", "value", "time", "label")


class UntrustedError(InputError):
    """A stored expression uses more than it may."""


class StoredExpression(str):
    """It may use only the listed functions and the input's own columns. `parsing.parsed` sees to that."""

    def __str__(self) -> str:
        """The mark survives `str`, through which every option's value goes."""
        return self


def confined(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A result's stored options, fit to be run again."""

    def marked(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [marked(each) for each in value]
        return None if value is None else StoredExpression(value)

    return {name: marked(value) if name in _EXPRESSIONS else value for name, value in stored.items()}
