"""A stretch of a text file as one task reads it: from bytes to text, and from text to rows."""

import codecs
import io
import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from basketry.errors import InputError
from basketry.input.text.records import QuoteError, split_rows

BLOCK_BYTES = 2**21
HEAD_LINES = 1000
# A quote that stays open for this many characters is a mistake, not a cell.
_LONGEST_CELL = 2**23


@dataclass(frozen=True)
class Preview:
    """The first lines of a file, from which its dialect is told."""

    name: str
    text: str

    @classmethod
    def of(cls, name: str, text: str, lines: int = HEAD_LINES) -> "Preview":
        # SPMF's item names count as one line, however many there are.
        names_end = text.rfind("\n@ITEM") + 1
        return cls(name, text[:names_end] + "\n".join(text[names_end:].split("\n", lines)[:lines]))


@dataclass(frozen=True)
class TextSplit:
    """Whole lines of one file. `first_line` is None for a part from the middle of it."""

    head: Preview
    texts: Iterator[str]
    first_line: int | None

    @classmethod
    def from_start(cls, name: str, texts: Iterator[str], first_line: int = 1) -> "TextSplit":
        first = next(texts, "")
        while first.startswith("@", first.rfind("\n", 0, -1) + 1) and (more := next(texts, "")):
            first += more
            if "@ITEM" not in more:
                break
        return cls(Preview.of(name, first), itertools.chain([first], texts), first_line)

    def rows(self, separator: str, skip: int) -> Iterator[tuple[int | None, pa.ListArray]]:
        """Batches of rows after the file's first `skip` lines, each with its line number if known."""
        line, held, problem = self.first_line, "", None
        skip = 0 if line is None else skip
        for text in self.texts:
            if skip:
                *skipped, text = text.split("\n", skip)
                skip, line = skip - len(skipped), (line or 0) + len(skipped)
            if not (held := held + text):
                continue
            try:
                rows = split_rows(held.replace("\t", " ") if separator == " " else held, separator)
            except QuoteError as error:
                problem = error
                if error.at_end and len(held) < _LONGEST_CELL:
                    continue
                break
            yield line, rows
            line, held, problem = None if line is None else line + held.count("\n"), "", None
        if problem:
            shown = held.split("\n", problem.line + 1)[problem.line]
            raise InputError(
                f"{self.place(line, problem.line)}: a quote opens a cell and is not closed at its end: "
                f'{shown[:120]!r}. Close the quote, and write a quote inside a quoted cell as "".'
            )

    def place(self, line: int | None, offset: int) -> str:
        return self.head.name + ("" if line is None else f", line {line + offset}")


def decoded(name: str, blocks: Iterable[bytes], encoding: str) -> Iterator[str]:
    """The text in stretches of whole lines, in NFC and with every line end as a newline."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    held = ""
    try:
        for block in blocks:
            lines, newline, held = (held + decoder.decode(block)).rpartition("\n")
            if newline:
                yield _checked(name, lines + newline, encoding)
        held += decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise _not_text(name, encoding, _fault(error)) from None
    # Old DOS programs end a file with Ctrl-Z.
    if held := held.removesuffix("\x1a"):
        yield _checked(name, held.removesuffix("\n") + "\n", encoding)


def splits_at_newlines(encoding: str) -> bool:
    """Whether a file can be cut at a newline byte, which UTF-16 cannot."""
    return "a\n".encode(encoding).endswith(b"a\n")


def _checked(name: str, text: str, encoding: str) -> str:
    if "\0" in text:
        # Tills leave a stray one here and there. Many mean UTF-16, and a run of them lost data.
        if "\0\0" in text or text.count("\0") > max(1, len(text) // 20):
            raise _not_text(name, encoding, "it holds NUL characters")
        text = text.replace("\0", "")
    if text.isascii():
        return text
    # A no-break space, pasted from a web page, would make two items that nobody can tell apart.
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\u00a0", " "))


def _fault(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"{error.reason} in {error.object[max(error.start - 20, 0) : error.end + 20]!r}"


def _not_text(name: str, encoding: str, fault: str) -> InputError:
    return InputError(
        f"{name} is not {encoding} text: {fault}. Give its --encoding, such as cp1252 for a CSV file from "
        "Excel or utf-16 for its Unicode text, or its --format if it is not text."
    )
