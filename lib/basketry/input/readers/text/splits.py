"""A stretch of a text file, or a sheet, as one task reads it: its first lines, and then its rows."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import cleaned_text
from basketry.errors import InputError
from basketry.input.readers.text.decoding import decoding, not_text
from basketry.input.readers.text.records import Records, lenient_rows, whole_rows, with_newlines

HEAD_LINES = 1000
# Long lines are worth fewer.
_LEAST_HEAD_LINES, _HEAD_BYTES, _MOST_HEAD_BYTES = 24, 2**19, 2**22
# A quote that stays open for this many bytes is a mistake, not a cell.
_LONGEST_CELL = 2**23
# SPMF and ARFF declare their names at the top, in any number of lines.
_DECLARES = re.compile(rb"(?:[#%][^\r\n]*[\r\n]|\s)*@(?:CONVERTED_FROM|ITEM=|(?i:relation)\s)")
_FILLER = ' \t\r\n,;|"\x1a\0'

Rows = Sequence[Sequence[str]]
# Told how to get the last so many rows, it says how many of the filled ones are a footer.
Footer = Callable[[Callable[[int], Rows]], int]


@dataclass(frozen=True)
class Preview:
    """The first lines of a file, from which its dialect is told. A sheet has `cells` in place of text."""

    name: str
    text: str = ""
    cells: Rows | None = None
    # The separator that the file's name suggests.
    usual: str = ","
    # How many lines above these have been passed over.
    above: int = 0
    # Whether the file ends with these lines.
    is_whole: bool = False

    @property
    def length(self) -> int:
        return self.text.count("\n") if self.cells is None else len(self.cells)

    @property
    def is_blank(self) -> bool:
        return not (any(map(any, self.cells)) if self.cells is not None else self.text.strip(_FILLER))

    def rows(self, separator: str, limit: int = HEAD_LINES) -> tuple[Rows, list[int]]:
        """The clean cells of the first lines, and the line of the file on which each row ends."""
        if self.cells is not None:
            return self.cells[:limit], list(range(self.above + 1, self.above + 1 + len(self.cells[:limit])))
        text = "".join(line + "\n" for line in self.text.split("\n", limit)[:-1])
        rows = lenient_rows(text, separator)
        inner = np.append(0, np.cumsum(pc.count_substring(rows.values, "\n")))[rows.offsets.to_numpy()[1:]]
        cells = pa.ListArray.from_arrays(rows.offsets, cleaned_text(rows.values))
        return cells.to_pylist(), (self.above + 1 + np.arange(len(rows)) + inner).tolist()

    def below(self, lines: int) -> "Preview":
        cells = None if self.cells is None else self.cells[lines:]
        text = "".join(self.text.split("\n", lines)[lines:])
        return replace(self, text=text, cells=cells, above=self.above + lines)

    def below_filled(self, count: int) -> "Preview":
        """Without the first so many lines that are not blank."""
        return self.below(max(self._filled()[:count], default=-1) + 1) if count else self

    def above_footer(self, count: int | None) -> "Preview":
        if not (count and self.is_whole):
            return self
        end = min(self._filled()[-count:], default=0)
        text = "".join(line + "\n" for line in self.text.split("\n")[: end if self.text else 0])
        return replace(self, text=text, cells=None if self.cells is None else self.cells[:end])

    def _filled(self) -> list[int]:
        lines = self.text.split("\n") if self.cells is None else map("".join, self.cells)
        return [at for at, line in enumerate(lines) if line.strip(_FILLER)]


class Piece(NamedTuple):
    """Some rows of a split. They are cut into cells only if asked, since `records` has a quicker way."""

    rows: Callable[[], pa.ListArray]
    # The file and the line of a row, for a message.
    place: Callable[[int], str]
    records: Records | None = None


@dataclass(frozen=True)
class TextSplit:
    """Blocks of whole lines of one file."""

    head: Preview
    folders: Mapping[str, str | None]
    blocks: Iterator[bytes]
    encoding: str = "utf-8"
    is_first: bool = True
    is_last: bool = True

    def pieces(self, separator: str, skip: int, footer: Footer) -> Iterator[Piece]:
        """The rows after the file's first `skip` lines, and before its footer."""
        line, skip = (1 + skip, skip) if self.is_first else (None, 0)
        held = b""
        for block, is_last in _with_last(self.blocks):
            if skip:
                *skipped, block = with_newlines(block).split(b"\n", skip)
                skip -= len(skipped)
            if is_last and self.is_last:
                block = _without_footer(block, separator, footer)
            records, held = whole_rows(held + block, separator)
            if records.data:
                yield Piece(partial(self._rows, records), partial(self._place, line, records), records)
            if line is not None and (held or not is_last):
                text = np.frombuffer(records.data, np.uint8)
                line += int(np.count_nonzero(text == ord("\n")) or np.count_nonzero(text == ord("\r")))
            if len(held) > _LONGEST_CELL:
                break
        if held:
            shown = held[:120].partition(b"\n")[0].decode(errors="replace")
            raise InputError(
                f"{self._place(line)}: a quote opens a cell and is not closed at its end: {shown!r}. "
                'Close the quote, and write a quote inside a quoted cell as "".'
            )

    def _rows(self, records: Records) -> pa.ListArray:
        with decoding(self.head.name, self.encoding):
            return records.rows()

    def _place(self, line: int | None, records: Records | None = None, row: int = 0) -> str:
        inner = pc.sum(pc.count_substring(records.rows()[:row].flatten(), "\n")).as_py() if records else 0
        return self.head.name + ("" if line is None else f", line {line + row + (inner or 0)}")


@dataclass(frozen=True)
class SheetSplit:
    """Rows whose cells are apart already."""

    head: Preview
    folders: Mapping[str, str | None]
    cells: pa.ListArray
    kind: str = "sheet"

    @classmethod
    def of(
        cls, name: str, folders: Mapping[str, str | None], rows: Rows, kind: str = "sheet"
    ) -> "SheetSplit":
        cells = pa.array(rows, pa.list_(pa.string()))
        head = Preview(name, cells=_clean_rows(cells[:HEAD_LINES]), is_whole=len(cells) <= HEAD_LINES)
        return cls(head, folders, cells, kind)

    def without_notes(self) -> "SheetSplit":
        """Without what stands beyond a column that is empty in every row."""
        is_filled = np.asarray(pc.binary_length(self.cells.values)).reshape(len(self.cells), -1).any(axis=0)
        gaps = np.flatnonzero(np.logical_or.accumulate(is_filled) & ~is_filled)
        if not len(gaps):
            return self
        head = replace(self.head, cells=[row[: gaps[0]] for row in self.head.cells or ()])
        return replace(self, head=head, cells=pc.list_slice(self.cells, 0, int(gaps[0])))

    def pieces(self, separator: str, skip: int, footer: Footer) -> Iterator[Piece]:
        rows = self.cells[skip:]
        end, left = len(rows), footer(lambda count: _clean_rows(rows[-count:]))
        while left and end:
            end -= 1
            left -= any(cell.strip() for cell in rows[end].as_py())
        if end:
            yield Piece(lambda: rows[:end], lambda row: f"{self.head.name}, row {skip + 1 + row}")


Split = TextSplit | SheetSplit


def previewed(
    name: str, usual: str, blocks: Iterator[bytes], encoding: str
) -> tuple[Preview, Iterator[bytes]]:
    """A file's first lines, and all its blocks."""
    start = next(blocks, b"").removeprefix(b"\xef\xbb\xbf")
    declares = _DECLARES.match(start) is not None
    while True:
        top = start.rfind(b"\n@") + 1 if declares else 0
        lines = with_newlines(start[top : top + _MOST_HEAD_BYTES]).split(b"\n", HEAD_LINES)
        if (
            len(lines) > _LEAST_HEAD_LINES
            or len(start) - top > _MOST_HEAD_BYTES
            or not (more := next(blocks, b""))
        ):
            break
        start += more
    is_whole = not lines[-1] and len(start) < _HEAD_BYTES
    fitting = int(np.searchsorted(np.cumsum(list(map(len, lines))), _HEAD_BYTES))
    # A first line that is too long to show whole is cut at an ASCII character.
    lines = lines[:-1][: max(fitting, _LEAST_HEAD_LINES)] or [lines[0].rstrip(bytes(range(128, 256)))]
    with decoding(name, encoding):
        text = (with_newlines(start[:top]) + b"\n".join(lines) + b"\n").decode()
    # Tills leave a stray NUL here and there, but many mean UTF-16.
    if text.count("\0") > max(1, len(text) // 20):
        raise not_text(name, encoding, "it holds NUL characters", "utf-16-le", "utf-16-be")
    return Preview(name, text, usual=usual, is_whole=is_whole), itertools.chain([start], blocks)


def _clean_rows(rows: pa.ListArray) -> Rows:
    offsets = rows.offsets.to_numpy()
    return list(pa.ListArray.from_arrays(offsets - offsets[0], cleaned_text(rows.flatten())).to_pylist())


def _with_last(blocks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Each block, and whether it is the last. A short one joins the one before, so that a footer is whole."""
    held = next(blocks, b"")
    for block in blocks:
        if len(block) < 2**16:
            held += block
        else:
            yield held, False
            held = block
    yield held, True


def _without_footer(block: bytes, separator: str, footer: Footer) -> bytes:
    def last_rows(count: int) -> Rows:
        lines = with_newlines(block[-max(2**18, 256 * count) :] if count > 100 else block[-(2**16) :])
        text = b"\n".join(lines.rsplit(b"\n", count + 1)[-count - 1 :]).decode(errors="replace")
        return Preview("", text).rows(separator, count)[0]

    if not (left := footer(last_rows)):
        return block
    block, end = with_newlines(block), None
    while left and end != 0:
        start = block.rfind(b"\n", 0, (end or len(block)) - 1) + 1
        left, end = left - bool(block[start:end].strip(_FILLER.encode())), start
    return block[:end]
