"""Finding the rows of JSON text by its brackets, so that any layout is read in blocks of bounded size.

A row is an object, or an array of items. An outermost array that holds objects or arrays is a wrapper, and
stands for its elements. What is inside a row is left to the parser.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLOCK_BYTES = 2**21
_DEEPEST = 100
# Parsing a row takes about so many times its size.
_COPIES = 12
_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
_BETWEEN_ROWS = re.compile(rb"(?:[\s,\[\]]|null|\xef\xbb\xbf)*")
_FIRST_KEY = re.compile(rb'\{\s*"[^"]*"|.')


class MalformedError(ValueError):
    def __init__(self, fault: str, text: bytes = b"", at: int = 0) -> None:
        near = text[max(at - 60, 0) : at + 20].decode(errors="replace")
        super().__init__(f"{fault} near {near!r}" if text else fault)


class RowTexts(NamedTuple):
    """The rows that are objects and those that are arrays, each as the text of one array."""

    objects: pa.StringArray
    arrays: pa.StringArray
    nulls: int


class _RowPlaces(NamedTuple):
    """The last row has no end if the text stops inside it."""

    starts: np.ndarray
    ends: np.ndarray
    is_wrapped: np.ndarray
    is_complete: bool


def blocks(chunks: Iterable[bytes], require: Callable[[int], None] | None = None) -> Iterator[RowTexts]:
    """`require` is told how much memory a row takes that outgrows a block."""
    held, parts, size = b"", [], 0
    for part in (
        chunk[at : at + BLOCK_BYTES] for chunk in chunks for at in range(0, len(chunk), BLOCK_BYTES)
    ):
        parts.append(part)
        # A long row is looked at again only when it has doubled.
        if (size := size + len(part)) < max(BLOCK_BYTES, len(held)):
            continue
        held, parts, size = _with_nulls_for_nan(b"".join([held, *parts])), [], 0
        if len((rows := _rows(held)).starts) > 1:
            # The last row waits for the next bytes, with its wrapper's bracket before it.
            yield _block(held, rows.starts[:-1], rows.ends[: len(rows.starts) - 1], rows.starts[-1])
            held = b"[" * int(rows.is_wrapped[-1]) + held[rows.starts[-1] :]
            continue
        # Text that is not JSON at all is refused before more of it is held.
        _count_nulls(held[: rows.starts[0]] if len(rows.starts) else held.rstrip(b"nul"))
        if require:
            require(_COPIES * len(held))
    if text := _with_nulls_for_nan(b"".join([held, *parts])):
        if not (rows := _rows(text)).is_complete:
            raise MalformedError("it stops inside a value", text, len(text))
        yield _block(text, rows.starts, rows.ends, len(text))


def seam(head: bytes) -> tuple[bytes, bool] | None:
    """The text from the first row's last byte into the second row, and whether a wrapper is around them."""
    rows = _rows(head)
    if len(rows.starts) < 2 or not (key := _FIRST_KEY.match(head, rows.starts[1])):
        return None
    text, is_wrapped = head[rows.ends[0] - 1 : key.end()], bool(rows.is_wrapped[1])
    return (text, is_wrapped) if is_wrapped == (b"," in head[rows.ends[0] : rows.starts[1]]) else None


def _rows(text: bytes) -> _RowPlaces:
    # With this bit set, a square bracket is a curly one.
    curly = np.frombuffer(text, np.uint8) | 0x20
    places = _outside_strings(text, np.flatnonzero((curly == ord("{")) | (curly == ord("}"))))
    marks = np.frombuffer(text, np.uint8)[places]
    steps = _STEPS[marks]
    depths, opens = np.cumsum(steps, dtype=np.int32), steps > 0
    if (is_wrong := (depths < 0) | (depths > _DEEPEST)).any():
        raise MalformedError("a bracket is out of place or too deep", text, places[is_wrong.argmax()])
    is_outermost = opens & (depths == 1)
    is_wrapper = (marks == ord("[")) & np.append(opens[1:], False)
    is_wrapped = is_wrapper[is_outermost][np.cumsum(is_outermost, dtype=np.int32) - 1]
    starts, ends = opens & (depths == 1 + is_wrapped), ~opens & (depths == is_wrapped)
    return _RowPlaces(places[starts], places[ends] + 1, is_wrapped[starts], not depths[-1:].any())


def _outside_strings(text: bytes, places: np.ndarray) -> np.ndarray:
    """Those of the places that have an even number of quotes before them."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
    is_quote = np.frombuffer(text, np.uint8) == ord('"')
    between = np.add.reduceat(is_quote.view(np.uint8), np.append(0, places), dtype=np.uint8)
    return places[np.cumsum(between[:-1], dtype=np.uint8) % 2 == 0]


def _with_nulls_for_nan(text: bytes) -> bytes:
    """Python writes a missing value as NaN, even among text."""
    codes = np.frombuffer(text, np.uint8)
    starts = np.flatnonzero(codes[:-2] == ord("N"))
    if not len(starts := starts[(codes[starts + 1] == ord("a")) & (codes[starts + 2] == ord("N"))]):
        return text
    # In NaNaN, which is no value, only the first counts.
    starts = _outside_strings(text, starts[np.diff(starts, prepend=-3) > 2])
    return bytes(_joined(_pieces(text, starts, starts + 3, len(text))[0], b"null").as_py())


def _block(text: bytes, starts: np.ndarray, ends: np.ndarray, length: int) -> RowTexts:
    gaps, rows = _pieces(text, starts, ends, length)
    counts = gaps.value_counts().to_pylist()
    nulls = sum(_count_nulls(each["values"]) * each["counts"] for each in counts)
    is_object = np.frombuffer(text, np.uint8)[starts] == ord("{")
    parts = (b"[%b]" % _joined(rows.filter(each), b",").as_buffer() for each in (is_object, ~is_object))
    objects, arrays = (pa.array([part.decode()], pa.large_string()) for part in parts)
    return RowTexts(objects, arrays, nulls)


def _count_nulls(gap: bytes) -> int:
    if (end := _BETWEEN_ROWS.match(gap).end()) < len(gap):  # type: ignore[union-attr]
        # This fails for text in another encoding, which has a message of its own.
        gap[end : end + 1].decode()
        raise MalformedError("it must hold only objects, or only arrays of items, but does not", gap, end)
    return gap.count(b"null")


def _pieces(text: bytes, starts: np.ndarray, ends: np.ndarray, length: int) -> tuple[pa.Array, pa.Array]:
    """What lies around these stretches of the text's first bytes, and the stretches."""
    edges = np.concatenate([[0], np.column_stack([starts, ends]).ravel(), [length]]).astype(np.int64)
    pieces = pa.Array.from_buffers(
        pa.large_binary(), len(edges) - 1, [None, *map(pa.py_buffer, (edges, text))]
    )
    return pieces.take(np.arange(0, len(pieces), 2)), pieces.take(np.arange(1, len(pieces), 2))


def _joined(pieces: pa.Array, separator: bytes) -> pa.Scalar:
    lists = pa.LargeListArray.from_arrays([0, len(pieces)], pieces)
    return pc.binary_join(lists, pa.scalar(separator, pa.large_binary()))[0]
