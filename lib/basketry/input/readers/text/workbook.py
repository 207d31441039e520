"""Choosing a workbook's sheets, and reading their cells."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any

from basketry.errors import InputError
from basketry.input.columns import has_column, listed
from basketry.input.detect.shape.header import TITLE_ROWS, evident_header, trimmed, wanted_names
from basketry.input.readers.text.sparse_sheets import without_gaps
from basketry.input.readers.text.splits import Rows, SheetSplit, Split, TextSplit, previewed
from basketry.options import InputOptions

# Excel keeps 15 digits of a number.
_EXACT_NUMBERS = 10**15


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
        book = CalamineWorkbook.from_filelike(io.BytesIO(without_gaps(content)))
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
