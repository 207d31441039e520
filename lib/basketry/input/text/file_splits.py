"""Cutting files on disk into pieces of whole rows, and opening one."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from basketry.errors import InputError
from basketry.input.files import InputFile
from basketry.input.text.records import regular_rows
from basketry.input.text.splits import BLOCK_BYTES, TextSplit, decoded

_COMPRESSION_RATIO = 5
_WINDOW = 2**17
_LINE_END = re.compile(r"\n|\r(?=[^\n])")


@dataclass(frozen=True)
class FileSplit:
    """Bytes `start` to `end` of a file, both moved on to the start of a row. No `end` means all."""

    path: InputFile
    start: int = 0
    end: int | None = None


def deal(paths: Sequence[InputFile], tasks: int, splittable: bool) -> list[list[FileSplit]]:
    """At most `tasks` runs of pieces, of about the same weight."""
    weights = [path.weight for path in paths]
    share = math.ceil(sum(weights) / tasks)
    runs: dict[int, list[FileSplit]] = {}
    before = 0
    for path, size in zip(paths, weights, strict=True):
        count = math.ceil(size / share) if splittable and not path.is_compressed else 1
        for index in range(count):
            start, end = size * index // count, size * (index + 1) // count
            piece = FileSplit(path, start, end if end < size else None)
            runs.setdefault((before + (start + end) // 2) // share, []).append(piece)
        before += size
    return list(runs.values())


def open_piece(piece: FileSplit, encoding: str, separator: str = ",") -> TextSplit:
    def texts(of: FileSplit) -> Iterator[str]:
        return decoded(str(of.path), blocks(of, separator), encoding)

    if not piece.start:
        return TextSplit.from_start(str(piece.path), texts(piece))
    return TextSplit(
        TextSplit.from_start(str(piece.path), texts(FileSplit(piece.path))).head, texts(piece), None
    )


def blocks(piece: FileSplit, separator: str = ",") -> Iterator[bytes]:
    try:
        with piece.path.open() as file:
            if piece.path.is_compressed:
                yield from iter(lambda: file.read(BLOCK_BYTES), b"")
                return
            size = piece.path.size
            end = size if piece.end is None else _row_start(file, piece.end, separator)
            file.seek(_row_start(file, piece.start, separator))
            while block := file.read(min(BLOCK_BYTES, max(end - file.tell(), 0))):
                yield block
    except FileNotFoundError:
        raise InputError(
            f"{piece.path} is not on the machine that runs the task. On a cluster, put the input on "
            "storage that every executor sees, and give its path or URI."
        ) from None
    except OSError as error:
        raise InputError(f"{piece.path} cannot be read, and may be damaged or cut short: {error}.") from None


def _row_start(file: BinaryIO, offset: int, separator: str) -> int:
    """The start of a row soon after `offset`. The pieces on both sides work out the same one.

    A line inside a quoted cell shows itself by the quotes that follow it. Should that ever mislead,
    the piece before ends in an open quote and is refused, so no row is garbled.
    """
    if not offset:
        return 0
    while True:
        file.seek(offset)
        # In Latin-1 a character is a byte, whatever the text's own encoding.
        window = file.read(_WINDOW).decode("latin-1")
        if starts := [found.end() for found in _LINE_END.finditer(window)]:
            break
        if len(window) < _WINDOW:
            return offset + len(window)
        offset += _WINDOW - 1
    rows = re.compile(regular_rows(separator))
    sound = (start for start in starts[:500] if _reach(rows, window, start) > len(window) // 2)
    return offset + next(sound, starts[0])


def _reach(rows: re.Pattern[str], window: str, start: int) -> int:
    found = rows.match(window + "\n", start)
    return found.end() if found else start
