"""Cutting files into stretches of whole rows, and reading one as blocks of UTF-8 lines."""

import codecs
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from basketry.errors import InputError, LimitError
from basketry.input.files import InputFile, Stretch
from basketry.input.readers.text.decoding import decoding, is_utf8, refuse_database

LONGEST_LINE = 2**25
# The first block is often read only for its first lines.
_FIRST_BLOCK_BYTES, BLOCK_BYTES = 2**20, 2**22
_WINDOW = 2**17
# A file's last split needs some rows to tell a footer by.
_LEAST_SPLIT_BYTES = 2**11
_LINE_END = re.compile(rb"\n|\r(?=[^\n])")


class FileSplit(Stretch):
    """Both its ends are moved on to the start of a row."""

    def chunks(self, separator: str = ",") -> Iterator[bytes]:
        with self.file.open("text") as file:
            left = math.inf
            if self.start or self.end:
                end = self._row_start(file, self.end, separator) if self.end else self.file.size
                file.seek(start := self._row_start(file, self.start, separator))
                left = max(end - start, 0)
            size = _FIRST_BLOCK_BYTES
            while chunk := file.read(min(size, left)):
                yield chunk
                size, left = BLOCK_BYTES if len(chunk) == size else size, left - len(chunk)

    def _row_start(self, file: BinaryIO, offset: int, separator: str) -> int:
        """The start of a row soon after `offset`. The splits on both sides work out the same one.

        A line inside a quoted cell shows itself by the quotes that follow it. Should that ever mislead,
        the split before ends in an open quote and is refused, so no row is garbled.
        """
        if not offset:
            return 0
        for at in range(offset, offset + LONGEST_LINE + _WINDOW, _WINDOW - 1):
            file.seek(at)
            window = file.read(_WINDOW)
            if found := _LINE_END.search(window):
                return at + (_soundest_start(window, separator) if b'"' in window else found.end())
            if len(window) < _WINDOW:
                return at + len(window)
        raise _too_long(str(self.file))


def file_splits(files: Sequence[InputFile], tasks: int, splittable: bool) -> list[FileSplit]:
    """No split is heavier than a task's share, unless its file cannot be cut."""
    share, splits = max(sum(file.weight for file in files) / tasks, _LEAST_SPLIT_BYTES), []
    for file in files:
        count = math.ceil(file.size / math.ceil(share)) if splittable and not file.is_compressed else 1
        starts = [file.size * at // count for at in range(count)]
        splits += [FileSplit(file, *edges) for edges in zip(starts, [*starts[1:], None], strict=True)]
    return splits


def line_blocks(name: str, chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """The text in UTF-8, in blocks of whole lines. What is in UTF-8 already is checked as it is parsed."""
    if not is_utf8(encoding):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding))
    held = b""
    with decoding(name, encoding):
        for chunk in chunks:
            # A return at the very end may have its newline in the next chunk.
            cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if len(held) + (0 if cut else len(chunk)) > LONGEST_LINE:
                raise _too_long(name)
            if b"\0" in chunk and b"\0\0\0\0" in chunk:
                refuse_database(name, chunk)
                raise InputError(
                    f"{name} holds a run of NUL characters. It is damaged, or needs its --format."
                )
            if cut:
                yield chunk if not held and cut == len(chunk) else b"".join([held, memoryview(chunk)[:cut]])
                held = b""
            held += chunk[cut:]
    if held.strip(b"\x1a"):
        yield held + b"\n"


def _soundest_start(window: bytes, separator: str) -> int:
    """The start of a line from which the quotes open and close cells for longest."""
    # A later file may have another separator than the first.
    marks = re.escape(separator.encode()) + rb",;|\t\r\n"
    rows = re.compile(rb'(?:(?:(?:"[^"]*")+|[^"' + marks + rb"]*) ?[" + marks + rb"] ?)*")
    reaches = {}
    for found, _ in zip(_LINE_END.finditer(window), range(500), strict=False):
        sound = rows.match(window, found.end())
        reaches[found.end()] = sound.end() if sound else 0
        if reaches[found.end()] > len(window) // 2:
            break
    return max(reaches, key=reaches.__getitem__)


def _too_long(name: str) -> LimitError:
    return LimitError(
        f"{name} has a line of over {LONGEST_LINE // 2**20} MiB, which is the limit. Check that it is text "
        "with one row on each line, or give its --format."
    )
