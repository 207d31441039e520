"""What to say about bytes that are not text in the stated encoding."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from basketry.errors import InputError

# What Excel on Windows saves, by the language that it is set to.
_COMMON = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "gb18030": "Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
# These bytes are no part of a character in any of those.
_CELL = re.compile(rb'[^,;\t\r\n"]*')
_SHOWN = 40


class UndecodableError(InputError):
    """No one of its tries is likelier than the others, so none may be followed unasked."""


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def splits_at_newlines(encoding: str) -> bool:
    """Whether a file can be cut at a newline byte, which UTF-16 cannot."""
    return "a\n".encode(encoding).endswith(b"a\n")


@contextmanager
def decoding(name: str, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        data = bytes(error.object)
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise not_text(name, encoding, "it starts with the mark of UTF-16", "utf-16") from None
        if b"\0" in data[:2]:
            wide = "utf-16-le" if data[0] else "utf-16-be"
            raise not_text(name, encoding, "it holds NUL characters", wide) from None
        raise _undecodable(name, encoding, data, error.start) from None
    except UnicodeError as error:
        raise not_text(name, encoding, str(error)) from None


def not_text(name: str, encoding: str, fault: str, *others: str) -> InputError:
    return InputError(
        f"{name} is not {encoding} text: {fault}. Give its --encoding, or its --format if it is not text.",
        *({"encoding": each} for each in others if is_utf8(encoding)),
    )


def _undecodable(name: str, encoding: str, data: bytes, at: int) -> InputError:
    """Only a reader of the language can tell which encoding is right, so each is shown on the same cell."""
    start = max(data.rfind(mark, 0, at) for mark in b',;\t\r\n"') + 1
    cell, readings = next(_CELL.finditer(data, start))[0], {}
    for other in _COMMON:
        with suppress(UnicodeError):
            readings[other] = cell.decode(other)[max(0, at - start - _SHOWN) :][: 2 * _SHOWN]
    shown = "".join(f"\n  {other:8} {_COMMON[other]:20} {text!r}" for other, text in readings.items())
    return UndecodableError(
        f"{name} is not {encoding} text. Give the --encoding in which this cell reads right, or the file's "
        f"--format if it is not text.{shown or f' The bytes are {cell[:_SHOWN]!r}.'}",
        *({"encoding": other} for other in readings if is_utf8(encoding)),
    )


def refuse_database(name: str, start: bytes) -> None:
    if start.startswith(b"SQLite format 3\0") or start[8:12] == b"DUCK":
        kind = "a SQLite" if start.startswith(b"SQLite") else "a DuckDB"
        raise InputError(
            f"{name} is {kind} database. Export the table as CSV or Parquet, or query it in Python and give "
            "the rows to basketry.local."
        )
