"""Rows at the top or the bottom of a file that may be no data: titles, headers and footers.

The evidence is the data itself. Such a row shares no cell with the others, and is written unlike them.
"""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from basketry.errors import InputError
from basketry.input.readers.text.splits import Rows
from basketry.input.values import TOTALS, is_header_name

# From so many rows on, it means something that no other row is like this one.
MANY_ROWS = 20
_MOST_MARGIN_ROWS = 5
_FEW_WITNESSES, _WITNESSES = 40, 1000
_CHARACTERS = tuple(map(re.compile, (r"[A-Z]", r"[^\W\dA-Z_]", r"\d", r"\s", r"[^\w\s]")))
_CODE = re.compile(r"\S*\d\S*|.")
_TOTAL = re.compile(rf"(?:{'|'.join(TOTALS)})(?:\s*:.*|[\s\d.,]*)", re.IGNORECASE)


def title_rows(rows: Rows, is_first_file: bool = True) -> int:
    """How many filled rows at the top of a file of baskets may be titles or a header."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    if len(filled) > 2 and _counts_columns(rows[filled[0]], [rows[at] for at in filled[1:]]):
        return 1
    strangers = _strangers([rows[at] for at in filled])
    leading = strangers.index(False) if False in strangers else min(1, len(filled) - 1)
    if len(filled) < 3 or not 0 < leading <= 2 * _MOST_MARGIN_ROWS:
        return 0
    cells = {cell for at in filled[leading:] for cell in rows[at] if cell}
    is_set_off = _set_off(filled[: leading + 1], filled[leading:])
    signs = [
        max(_oddness(cell, cells) + 2 * is_header_name(cell) for cell in rows[at] if cell)
        + 2 * is_set_off[index]
        for index, at in enumerate(filled[:leading])
    ]
    # Among many files, one is bound to start with a rare item.
    if is_first_file and 2 * len(filled) >= MANY_ROWS and 10 * sum(strangers[leading:]) < len(filled):
        signs[0] += 1 if _are_codes(rows[filled[0]]) and _are_codes(cells) else 2
    return max(at + 1 for at, count in enumerate(signs) if count) if max(signs) >= 2 else 0


def checked_footer(
    name: str,
    stated: int | None,
    counts: Callable[[Rows, int], bool] | None,
    last_rows: Callable[[int], Rows],
) -> int:
    """The rows of the footer, as stated. If that is not said, a file that seems to have one is refused.

    For a table, `counts` tells whether a row would go into a basket. Other footers do no harm.
    """
    if stated is not None:
        return stated
    if _footer_rows(last_rows(_FEW_WITNESSES), counts) and (
        found := _footer_rows(rows := last_rows(_WITNESSES), counts)
    ):
        shown = ", ".join(filter(None, [row for row in rows if any(row)][-found]))
        raise InputError(
            f"{name} ends with {shown[:120]!r}, which is unlike its other rows, and may be a footer.",
            {"footer_rows": found},
            {"footer_rows": 0},
        )
    return 0


def _footer_rows(rows: Rows, counts: Callable[[Rows, int], bool] | None) -> int:
    filled = [at for at, row in enumerate(rows) if any(row)]
    for found in range(min(_MOST_MARGIN_ROWS, len(filled) // 2, len(filled) - 2), 0, -1):
        footer, body = filled[-found:], filled[:-found]
        column, cell = next((at, cell) for at, cell in enumerate(rows[footer[0]]) if cell)
        if found == 1 and counts and _holds_sums(rows[footer[0]], [rows[at] for at in body]):
            return int(counts(rows, footer[0]))
        span = slice(None) if counts is None else slice(column, column + 1)
        cells = {cell for at in body for cell in rows[at][span] if cell}
        # A key of another series, or one more code among codes, is data.
        if _CODE.fullmatch(cell) and (counts or any(_CODE.fullmatch(other) for other in cells)):
            continue
        words = [
            cell,
            *(each for at in footer for each in rows[at][span] if each and not _CODE.fullmatch(each)),
        ]
        if not cells.isdisjoint(words) or (counts and not any(counts(rows, at) for at in footer)):
            continue
        signs = (
            _oddness(cell, cells) + 2 * bool(_TOTAL.fullmatch(cell)) + _set_off(filled[-found - 1 :], body)[0]
        )
        if counts is None and len(body) >= MANY_ROWS:
            # Words on a line of their own, where every other line has an item that comes again.
            signs += 1 + (" " in cell and not any(_strangers([rows[at] for at in body])))
        if signs >= 2:
            return found
    return 0


def _strangers(rows: Rows) -> list[bool]:
    """Which rows share no cell with any other."""
    counts = Counter(cell for row in rows for cell in set(row) if cell)
    return [all(counts[cell] <= 1 for cell in row) for row in rows]


def _holds_sums(row: Sequence[str], body: Rows) -> bool:
    """Whether most of its cells are larger numbers, in columns that otherwise hold only 0 and 1."""
    larger = [at for at, cell in enumerate(row) if cell.isdecimal() and cell not in ("0", "1")]
    if 2 * len(larger) <= len(row):
        return False
    return (
        2 * sum(all(other[at : at + 1] in ([], [""], ["0"], ["1"]) for other in body) for at in larger)
        > len(row)
        and len(body) > 3
    )


def _oddness(cell: str, others: Collection[str]) -> int:
    """In how many ways the cell is written as none of the others is."""
    text = "".join(others)
    kinds = sum(bool(kind.search(cell)) and not kind.search(text) for kind in _CHARACTERS)
    return kinds + (cell.count(" ") > 1 + max((other.count(" ") for other in others), default=0))


def _set_off(places: Sequence[int], body: Sequence[int]) -> list[bool]:
    """Whether a blank row follows each of these, where the body has none."""
    is_solid = body[-1] - body[0] == len(body) - 1 > 1
    return [is_solid and after > at + 1 for at, after in itertools.pairwise(places)]


def _are_codes(cells: Collection[str]) -> bool:
    return all(_CODE.fullmatch(cell) for cell in cells if cell)


def _counts_columns(row: Sequence[str], below: Rows) -> bool:
    """0, 1, 2 or V1, V2, V3 over padded rows, as pandas and R name columns. They may be items too."""
    names = row[1:] if not row[0] else row
    stem = names[0].rstrip("0123456789")
    counted = any(list(names) == [f"{stem}{first + at}" for at in range(len(names))] for first in (0, 1))
    is_padded = all(len(each) == len(row) for each in below) and any(not each[-1] for each in below)
    return len(names) > 1 and counted and is_padded and row not in below
