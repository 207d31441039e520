"""A workbook's sheets, as splits."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from basketry.core.items.labels import written_value
from basketry.errors import InputError
from basketry.input.columns import folded, listed
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.sparse_sheets import without_gaps
from basketry.input.readers.text.splits import Rows, SheetSplit, Split, TextSplit, previewed
from basketry.input.readers.text.top import TITLE_ROWS, is_unnamed

# Excel keeps 15 digits of a number.
_EXACT_NUMBERS = 10**15


class Workbook:
    """Its cells are read once, which is nearly all the work."""

    def __init__(
        self, name: str, folders: Mapping[str, str | None], content: bytes, titles: Iterable[str]
    ) -> None:
        self._name, sheets = name, _sheets(name, content, titles)
        self._sheets = {
            title: SheetSplit.of(f"{name} (sheet {title})", folders, rows) for title, rows in sheets.items()
        }

    def splits(self, plan: ReadPlan) -> list[Split]:
        """The sheets that have the plan's columns. Other sheets hold notes or other tables."""
        sheets = list(self._sheets.values())
        if len(sheets) > 1 and not plan.sheet:
            names = [name for name in plan.named_columns or plan.columns if not is_unnamed(name)]
            if not names or plan.header is False:
                raise InputError(
                    f"{self._name} has several sheets ({listed(list(self._sheets))}), and no header tells "
                    "which hold the baskets.",
                    *({"sheet": (title,)} for title in self._largest_first[:3]),
                )
            # Sheets of marks may differ in their items, and are then refused for that.
            least = len(names) if plan.named_columns else len(names) // 2 + 1
            sheets = [each for each in sheets if _names_in(each, names) >= least] or [self.largest]
        if plan.layout == "lines" or plan.header is False:
            sheets = [each.without_notes() for each in sheets]
        return [_pasted(each, plan) or each for each in sheets]

    @property
    def largest(self) -> SheetSplit:
        return self._sheets[self._largest_first[0]]

    @property
    def _largest_first(self) -> list[str]:
        return sorted(self._sheets, key=lambda title: -len(self._sheets[title].cells))

    def __len__(self) -> int:
        return len(self._sheets)


def _names_in(sheet: SheetSplit, names: Sequence[str]) -> int:
    wanted = set(map(folded, names))
    return max(len(wanted.intersection(map(folded, row))) for row in (sheet.head.cells or [()])[:TITLE_ROWS])


def _pasted(sheet: SheetSplit, plan: ReadPlan) -> Split | None:
    """Delimited text that was pasted into one column still has its own separator."""
    is_list = plan.items and (plan.header is False or _names_in(sheet, [plan.items]))
    if len(sheet.cells[0]) > 1 or is_list:
        return None
    text = "".join(cell + "\n" for cell in sheet.cells.values.to_pylist())
    if text.count("\n") > len(sheet.cells):
        return None
    head, blocks = previewed(sheet.head.name, ",", iter([text.encode()]), "utf-8")
    return TextSplit(head, sheet.folders, blocks)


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
    return {title: rows for title, rows in sheets.items() if any(map(any, rows))}


def _shown(cell: Any) -> str:
    if isinstance(cell, float) and abs(cell) >= _EXACT_NUMBERS:
        # As Excel shows it, so that it is refused as an id.
        return f"{cell:.14E}"
    # Excel holds every number as a float, and order 7 must not become 7.0.
    return written_value(cell)
