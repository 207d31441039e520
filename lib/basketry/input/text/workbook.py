"""A workbook's sheets as delimited text, so that they are read like any other."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any

from basketry.errors import InputError
from basketry.input.columns import has_column, listed
from basketry.input.text.dialect import TITLE_ROWS, evident_header
from basketry.input.text.splits import TextSplit, decoded

Sheet = list[list[str]]


def sheet_parts(name: str, content: bytes, wanted: Sequence[str]) -> Iterator[TextSplit]:
    """The sheets that have the `wanted` columns. Other sheets hold notes or other tables."""
    sheets = _sheets(name, content)
    chosen = [title for title, rows in sheets.items() if _fits(rows, wanted)]
    if not chosen and not wanted and len(sheets) > 1:
        raise InputError(
            f"{name} has several sheets ({listed(list(sheets))}) and no header tells which holds the "
            "baskets. Save that sheet as a file of its own."
        )
    for title in chosen or sorted(sheets, key=lambda each: len(sheets[each]))[-1:]:
        place = f"{name} (sheet {title})"
        yield TextSplit.from_start(
            place, decoded(place, [_as_text(sheets[title]).encode()], "utf-8"), first_line=0
        )


def _sheets(name: str, content: bytes) -> dict[str, Sheet]:
    # Only the tasks that meet a workbook need the package.
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            title: book.get_sheet_by_name(title).to_python(skip_empty_area=False)
            for title in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}. Check its --format.") from None
    return {title: [list(map(_shown, row)) for row in rows] for title, rows in sheets.items() if rows}


def _shown(cell: Any) -> str:
    # Excel holds every number as a float, and order 7 must not become 7.0.
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _fits(rows: Sheet, wanted: Sequence[str]) -> bool:
    if not wanted:
        return evident_header(rows[:200]) is not None
    return any(all(has_column(row, name) for name in wanted) for row in rows[:TITLE_ROWS])


def _as_text(rows: Sheet) -> str:
    """Text with one line before the sheet's first row."""
    if len(rows[0]) == 1:
        # Delimited text that was pasted into one column still has its own separator.
        return "sep=\n" + "".join(row[0] + "\n" for row in rows)
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return "sep=,\n" + text.getvalue()
