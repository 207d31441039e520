"""Rows at the top or the bottom of a file that may be no data: titles, headers and footers.

Such a row shares no cell with the others, and has two more signs against it. Being rare is none.
"""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from basketry.errors import InputError
from basketry.input.columns import has_column, position
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.splits import Rows
from basketry.input.values import TOTALS, counts_up, is_header_name, numbered

_MOST_TITLES, _MOST_FOOTERS = 10, 5
# Few rows clear nearly every file, and more are looked at only then.
FEW_WITNESSES, _WITNESSES = 40, 1000
# Fewer rows do not show how the names are written.
_SOME_ROWS = 20
_CHARACTERS = tuple(map(re.compile, (r"[A-Z]", r"[^\W\dA-Z_]", r"\d", r"\s", r"[^\w\s]")))
_CODE = re.compile(r"\S*\d\S*|.")
_REPORT_WORDS = re.compile(
    rf"^(?:{'|'.join(TOTALS)}|sum|rows|page|source)(?:\s*:|[\s\d.,]*$)|^sales\b|^\(?\d+ (?:rows|records)\b"
    r"|\b(?:report|export|exported|generated|printed (?:on|by)|transactions)\b|\b\d{4}-\d\d-\d\d\b|^```",
    re.IGNORECASE,
)


def title_rows(rows: Rows) -> int:
    """How many filled rows at the top of a file of baskets may be titles or a header."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    if len(filled) < 3:
        return 0
    if _counts_columns(rows[filled[0]], [rows[at] for at in filled[1:]]):
        return 1
    counts = Counter(itertools.chain.from_iterable(map(set, rows))) - Counter({"": len(rows)})
    leading = next((n for n, at in enumerate(filled) if any(counts[cell] > 1 for cell in rows[at])), 1)
    if leading > _MOST_TITLES:
        leading = 1
    cells, body = {cell for at in filled[leading:] for cell in rows[at] if cell}, filled[leading:]
    signs = [
        max(_oddness(cell, cells, len(body)) + 2 * is_header_name(cell) for cell in rows[at] if cell)
        + 2 * (_is_solid(body) and filled[n + 1] > at + 1)
        for n, at in enumerate(filled[:leading])
    ]
    return max(n + 1 for n, count in enumerate(signs) if count) if max(signs, default=0) >= 2 else 0


def footer_rows(name: str, plan: ReadPlan, columns: Sequence[str], last_rows: Callable[[int], Rows]) -> int:
    """The footer's rows, as the plan has them. If it is silent, a file that seems to have one is refused."""
    if plan.footer_rows is not None:
        return plan.footer_rows
    named = [each for each in plan.named_columns if has_column(columns, each)]
    needed = [position(columns, each, name) for each in named if not has_column(plan.fill_down, each)]
    if _footer(last_rows(FEW_WITNESSES), plan, needed) and (
        found := _footer(rows := last_rows(_WITNESSES), plan, needed)
    ):
        shown = ", ".join(filter(None, [row for row in rows if any(row)][-found]))
        raise InputError(
            f"{name} ends with {shown[:120]!r}, which is unlike its other rows, and may be a footer.",
            {"footer_rows": found},
            {"footer_rows": 0},
        )
    return 0


def _footer(rows: Rows, plan: ReadPlan, needed: list[int]) -> int:
    filled, is_table = [at for at, row in enumerate(rows) if any(row)], bool(plan.columns)
    for found in range(min(_MOST_FOOTERS, len(filled) // 2, len(filled) - 2), 0, -1):
        footer, body = filled[-found:], filled[:-found]
        has_zeros = all(all(rows[at]) or not any(rows[at][1:]) for at in body)
        if is_table and not any(_makes_basket(rows[at], plan, needed, has_zeros) for at in footer):
            continue
        if found == 1 and is_table and _holds_sums(rows[footer[0]], [rows[at] for at in body]):
            return 1
        column, cell = next((at, cell) for at, cell in enumerate(rows[footer[0]]) if cell)
        span = slice(column, column + 1) if is_table else slice(None)
        cells = {cell for at in body for cell in rows[at][span] if cell}
        # A key of another series, or one more code among codes, is data.
        if _CODE.fullmatch(cell) and (is_table or any(_CODE.fullmatch(other) for other in cells)):
            continue
        words = {cell, *(each for at in footer for each in rows[at][span] if not _CODE.fullmatch(each))}
        is_set_off = _is_solid(body) and footer[0] > body[-1] + 1
        if cells.isdisjoint(words) and _oddness(cell, cells, len(body)) + is_set_off >= 2:
            return found
    return 0


def _makes_basket(row: Sequence[str], plan: ReadPlan, needed: list[int], has_zeros: bool) -> bool:
    """A table's other footers do no harm."""
    first = next(at for at, cell in enumerate(row) if cell)
    is_total = row[first].casefold() in TOTALS
    if plan.layout == "one-hot":
        # The layout skips totals, and notes in a table that writes its zeros.
        return not (needed and (is_total or (has_zeros and not any(row[1:]))))
    # A footer's words stand where the key would. A rare item or name in another column makes none.
    is_elsewhere = first != needed[0] if plan.item and needed else first in needed[len(plan.basket) :]
    if is_elsewhere and any(row[first + 1 :]) and not is_total:
        return False
    return plan.layout == "attributes" or all(at < len(row) and row[at] for at in needed)


def _holds_sums(row: Sequence[str], body: Rows) -> bool:
    """Whether most of its cells are larger numbers, in columns that otherwise hold only 0 and 1."""
    larger = (at for at, cell in enumerate(row) if cell.isdecimal() and cell not in ("0", "1"))
    sums = sum(all(other[at : at + 1] in ([], [""], ["0"], ["1"]) for other in body) for at in larger)
    return 2 * sums > len(row) and len(body) > 3


def _oddness(cell: str, others: Collection[str], rows: int) -> int:
    """In how many ways the cell is written as none of the others is. The words of a report count twice."""
    text = "".join(others)
    signs = sum(bool(kind.search(cell)) and not kind.search(text) for kind in _CHARACTERS)
    signs += cell.count(" ") > 1 + max((other.count(" ") for other in others), default=0)
    if rows < _SOME_ROWS and any(map(str.isalpha, text)):
        signs = min(signs, 1)
    return signs + 2 * bool(_REPORT_WORDS.search(cell) and not any(map(_REPORT_WORDS.search, others)))


def _is_solid(body: Sequence[int]) -> bool:
    """Whether no blank row stands among these."""
    return body[-1] - body[0] == len(body) - 1 > 1


def _counts_columns(row: Sequence[str], below: Rows) -> bool:
    """0, 1, 2 or V1, V2, V3 over padded rows, or no name over row numbers, as pandas and R write them."""
    if not row[0] and counts_up([each[0] for each in below], 2):
        return True
    is_padded = all(len(each) == len(row) for each in below) and any(not each[-1] for each in below)
    is_counted = counts_up(row, 2) and re.fullmatch(r"\D*[01]", row[0]) is not None
    return (
        is_counted and row not in below and (is_padded or (numbered(row) == row and row[0] not in below[0]))
    )
