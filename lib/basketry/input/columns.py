"""Finding a column by the name that a user typed."""

import unicodedata
from collections.abc import Sequence

from basketry.errors import InputError

_LISTED = 30


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def folded(name: str) -> str:
    return tidy(name).casefold()


def has_column(names: Sequence[str], wanted: str) -> bool:
    return folded(wanted) in map(folded, names)


def position(names: Sequence[str], wanted: str, origin: str) -> int:
    """Where `wanted` is among `names`. Case and spaces matter only to tell two matches apart."""
    if names.count(wanted) == 1:
        return names.index(wanted)
    found = [index for index, name in enumerate(names) if folded(name) == folded(wanted)]
    if not found:
        raise InputError(f"{origin} has no column {wanted!r}. Its columns are: {listed(names)}.")
    if len(found) > 1:
        raise InputError(f"{origin} has {len(found)} columns named {wanted!r}. Rename all but one.")
    return found[0]


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(name[:60] for name in names[:_LISTED]) + more


def in_sql(name: str) -> str:
    """A column's name as --where takes it."""
    return name if name.isidentifier() and name.isascii() else "`" + name.replace("`", "``") + "`"
