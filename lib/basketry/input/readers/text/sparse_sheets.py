"""Calamine fills a sheet's whole rectangle, which one stray cell can make gigabytes large."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+\d+:)?([A-Z]+)(\d+)"')
_REFERENCE = re.compile(rb'(<(?:\w+:)?(?:c|row) (?:[^>]*? )?r=")([A-Z]*)(\d+)"')
_LEAST_SPARSE_AREA = 2**20
# OpenDocument writes a run of empty rows as one row and a count.
_OPEN_DOCUMENT = "content.xml"
_EMPTY_CELL = rb"\s*<table:table-cell(?![^<>]*value)[^<>]*/>"
_EMPTY_ROWS = re.compile(
    rb'(number-rows-repeated=")\d{3,}("[^<>]*(?:/>|>(?:%b)*\s*</table:table-row>))' % _EMPTY_CELL
)


def without_gaps(content: bytes) -> bytes:
    """The workbook, with each run of empty rows or columns in such a sheet narrowed to one."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        sparse = [part.filename for part in book.infolist() if _is_sparse(book, part)]
        if not sparse:
            return content
        with zipfile.ZipFile(narrowed := io.BytesIO(), "w") as copy:
            for part in book.namelist():
                copy.writestr(part, _narrowed(part, book.read(part)) if part in sparse else book.read(part))
    return narrowed.getvalue()


def _is_sparse(book: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    if part.filename == _OPEN_DOCUMENT:
        return True
    if "worksheets/" not in part.filename:
        return False
    with book.open(part) as sheet:
        corner = _DIMENSION.search(sheet.read(2**12))
    return bool(corner and _column(corner[1]) * int(corner[2]) > max(_LEAST_SPARSE_AREA, part.file_size))


def _narrowed(name: str, sheet: bytes) -> bytes:
    if name == _OPEN_DOCUMENT:
        return _EMPTY_ROWS.sub(rb"\g<1>1\2", sheet)
    _, letters, numbers = zip(*_REFERENCE.findall(sheet) or [(b"", b"A", b"1")], strict=True)
    rows, columns = _closed_up(numbers, int), _closed_up(filter(None, letters), _column)

    def moved(found: re.Match[bytes]) -> bytes:
        return b'%b%b%d"' % (found[1], _letters(columns.get(found[2], 0)), rows[found[3]])

    return _REFERENCE.sub(moved, _DIMENSION.sub(b'<dimension ref="A1"', sheet))


def _closed_up(names: Iterable[bytes], number_of: Callable[[bytes], int]) -> dict[bytes, int]:
    places, place, last = {}, 0, 0
    for name in sorted(set(names), key=number_of):
        places[name] = place = place + min(number_of(name) - last, 2)
        last = number_of(name)
    return places


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _letters(column: int) -> bytes:
    return _letters((column - 1) // 26) + bytes([65 + (column - 1) % 26]) if column else b""
