"""Choosing a workbook's sheets, and reading their cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from basketry.errors import InputError
from basketry.input.columns import has_column, listed
from basketry.input.text.shape.header import TITLE_ROWS, evident_header, trimmed, wanted_names
from basketry.input.text.splits import Rows, SheetSplit, Split, TextSplit, previewed
from basketry.options import InputOptions

# Excel keeps 15 digits of a number.
_EXACT_NUMBERS = 10**15
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+\d+:)?([A-Z]+)(\d+)"')
_REFERENCE = re.compile(rb'(<(?:\w+:)?(?:c|row) (?:[^>]*? )?r=")([A-Z]*)(\d+)"')
_LEAST_SPARSE_AREA = 2**20


def sheet_splits(
    name: str, folders: Mapping[str, str | None], content: bytes, options: InputOptions
) -> list[Split]:
    sheets = _sheets(name, content, options.sheet)
    splits = []
    for title in list(sheets) if options.sheet or len(sheets) < 2 else _chosen(name, sheets, options):
        place, rows = f"{name} (sheet {title})", sheets[title]
        splits.append(_pasted(place, folders, rows, options) or SheetSplit.of(place, folders, rows))
    return splits


def _chosen(name: str, sheets: dict[str, Rows], options: InputOptions) -> list[str]:
    """The sheets that have the wanted columns. Other sheets hold notes or other tables."""
    largest_first = sorted(sheets, key=lambda title: -len(sheets[title]))
    if wanted := [] if options.header is False else wanted_names(options):
        return [title for title, rows in sheets.items() if _has_names(rows, wanted)] or largest_first[:1]
    tables = [title for title, rows in sheets.items() if evident_header(rows[:200]) is not None]
    if options.layout != "lines" and options.header is not False and largest_first[0] in tables:
        return [title for title in largest_first if title in tables]
    raise InputError(
        f"{name} has several sheets ({listed(list(sheets))}), and no header tells which hold the baskets.",
        *({"sheet": (title,)} for title in largest_first[:3]),
    )


def _has_names(rows: Rows, wanted: list[str]) -> bool:
    return any(all(has_column(row, name) for name in wanted) for row in rows[:TITLE_ROWS])


def _pasted(name: str, folders: Mapping[str, str | None], rows: Rows, options: InputOptions) -> Split | None:
    """Delimited text that was pasted into one column still has its own separator."""
    if len(rows[0]) > 1 or (options.items and (options.header is False or _has_names(rows, [options.items]))):
        return None
    if any("\n" in cell for (cell,) in rows):
        return None
    head, blocks = previewed(name, ",", iter(["".join(cell + "\n" for (cell,) in rows).encode()]), "utf-8")
    return TextSplit(head, folders, blocks)


def _sheets(name: str, content: bytes, titles: Iterable[str]) -> dict[str, Rows]:
    """The sheets with these titles, or else the visible ones, unless they are empty."""
    # Only the tasks that meet a workbook need the package.
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(_without_gaps(content)))
        if missing := [title for title in titles if title not in book.sheet_names]:
            raise InputError(f"{name} has no sheet {missing[0]!r}. It has: {listed(book.sheet_names)}.")
        visible = (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
        with warnings.catch_warnings():
            # About a keyword that older releases do not take.
            warnings.simplefilter("ignore", DeprecationWarning)
            cells = {title: book.get_sheet_by_name(title).to_python() for title in titles or visible}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}. Check its --format.") from None
    sheets = {title: [list(map(_shown, row)) for row in rows] for title, rows in cells.items()}
    return {title: _without_notes(rows) for title, rows in sheets.items() if any(map(any, rows))}


def _shown(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if abs(cell) >= _EXACT_NUMBERS:
        # As Excel shows it, so that it is refused as an id.
        return f"{cell:.14E}"
    # Excel holds every number as a float, and order 7 must not become 7.0.
    return str(int(cell) if cell.is_integer() else cell)


def _without_notes(rows: Rows) -> Rows:
    """Without what stands beyond an empty column, unless that has a heading on the table's first full row."""
    filled = [any(column) for column in zip(*rows, strict=True)]
    if False not in filled[filled.index(True) :]:
        return rows
    gap = filled.index(False, filled.index(True))
    widest = max(rows[:TITLE_ROWS], key=lambda row: len(trimmed(row[:gap])))
    return (
        rows
        if any(widest[gap:]) and evident_header([row[:gap] for row in rows[:200]]) is not None
        else [row[:gap] for row in rows]
    )


def _without_gaps(content: bytes) -> bytes:
    """Calamine fills a sheet's whole rectangle, which one stray cell can make gigabytes large.

    So in such a sheet, each run of empty rows or columns is first narrowed to one.
    """
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        sparse = [part.filename for part in book.infolist() if _is_sparse(book, part)]
        if not sparse:
            return content
        with zipfile.ZipFile(narrowed := io.BytesIO(), "w") as copy:
            for part in book.namelist():
                copy.writestr(part, _narrowed(book.read(part)) if part in sparse else book.read(part))
    return narrowed.getvalue()


def _is_sparse(book: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    if "worksheets/" not in part.filename:
        return False
    with book.open(part) as sheet:
        corner = _DIMENSION.search(sheet.read(2**12))
    return bool(corner and _column(corner[1]) * int(corner[2]) > max(_LEAST_SPARSE_AREA, part.file_size))


def _narrowed(sheet: bytes) -> bytes:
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
