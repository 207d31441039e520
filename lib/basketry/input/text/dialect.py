"""Telling a file's separator and header from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from basketry.errors import InputError
from basketry.input.columns import folded, tidy
from basketry.input.files import extension
from basketry.input.text.splits import Preview
from basketry.input.values import is_header_name, kind_of, numbered

TITLE_ROWS = 30
# In a tie the comma loses, because names and decimals hold commas more often than the others.
SEPARATORS = ("\t", ";", "|", ",")
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_NO_SEPARATOR = "\x1f"
_DECLARATION = re.compile(r'"?sep=(.?)"?[,;\t ]*(?:\n|$)', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^\s,;|])(?:"[^"]*")+')
_WITNESSES = 200

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    separator: str
    names: list[str]
    # Lines of the file up to and including the header.
    lines: int
    # The first rows below it.
    rows: Rows


def stated_separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SPELLED.get(given.lower(), given)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"--separator {given!r}: give one character other than a quote, or `tab`.")
    return separator


def declaration(head: Preview) -> tuple[str | None, int]:
    """The separator on Excel's `sep=;` line, and the lines that this takes."""
    found = _DECLARATION.match(head.text)
    return (found[1] or None, 1) if found else (None, 0)


def commonest_separator(lines: Sequence[str], least_share: float = 0) -> str | None:
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    best = max(SEPARATORS, key=counts.__getitem__)
    return best if counts[best] > least_share * len(lines) else None


def bare_lines(text: str) -> list[str]:
    """The lines that are not blank, with their quoted cells out of the way."""
    return [line for line in map(str.strip, _QUOTED.sub("_", text).split("\n")) if line]


def are_spaced_codes(lines: Sequence[str]) -> bool:
    """Whether spaces part items, as in `12 7 A31`, rather than words, as in `whole milk`."""
    tokens = " ".join(lines).split()
    coded = sum(any(map(str.isdigit, token)) for token in tokens)
    return len(tokens) > len(lines) and coded >= 0.9 * len(tokens)


def find_separator(head: Preview) -> str:
    if declared := declaration(head)[0]:
        return declared
    lines = bare_lines(head.text)
    usual = {"csv": ",", "tsv": "\t"}.get(extension(head.name), "," if declaration(head)[1] else " ")
    found = commonest_separator(lines)
    if found is None:
        return " " if are_spaced_codes(lines) else usual
    with_found = sum(found in line for line in lines)
    if usual == " " and 10 * with_found < sum(" " in line for line in lines):
        return " "
    return " " if found == "\t" and _mixes_blanks(lines) else found


def head_rows(head: Preview, separator: str, limit: int) -> tuple[list[list[str]], list[int]]:
    """The first rows, leniently read, and the line on which each ends."""
    reader = csv.reader(io.StringIO(head.text), delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row, _ in zip(reader, range(limit), strict=False):
            rows.append([cell.strip() for cell in row])
            ends.append(reader.line_num)
    except csv.Error:
        # An unclosed quote. Reading the rows for real reports it, with its line.
        pass
    skip = declaration(head)[1]
    return rows[skip:], ends[skip:]


def find_header(
    head: Preview, separator: str | None, wanted: Sequence[str], limit: int = _WITNESSES
) -> Header | None:
    """The row that has the `wanted` names, or else the likeliest one. None for a blank file."""
    first = separator or find_separator(head)
    for mark in (first, *(() if separator else SEPARATORS)):
        rows, ends = head_rows(head, mark, limit)
        if wanted and (at := _row_with(rows, wanted)) is not None:
            break
    else:
        mark = first
        rows, ends = head_rows(head, mark, limit)
        if not any(map(any, rows)):
            return None
        at = evident_header(rows)
        if at is None:
            # With the wrong separator, the names are all in one cell.
            holds = (n for n, row in enumerate(rows) if wanted and folded(wanted[0]) in folded(" ".join(row)))
            at = next(holds, _full_rows(rows)[0])
    if len(rows[at]) == 1 and mark != _NO_SEPARATOR:
        # In a table of one column, separators belong to the cell.
        mark = _NO_SEPARATOR
        rows = head_rows(head, mark, limit)[0]
    names = [tidy(name) or f"column_{index + 1}" for index, name in enumerate(_trimmed(rows[at]))]
    return Header(mark, names, ends[at], [row for row in rows[at + 1 :] if any(row)])


def evident_header(rows: Rows) -> int | None:
    """The row that is a table's header beyond fair doubt. A file of baskets has none."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        return None
    scores = {at: _evidence(_trimmed(rows[at]), rows[at + 1 :]) for at in _full_rows(rows)[:5]}
    if len(lone := _trimmed(rows[filled[0]])) == 1 and folded(lone[0]) in ("items", "products", "basket"):
        scores.setdefault(filled[0], 1)
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _row_with(rows: Rows, wanted: Sequence[str]) -> int | None:
    names = set(map(folded, wanted))
    for at, row in enumerate(rows[:TITLE_ROWS]):
        if names <= set(map(folded, row)):
            # A title may be the same word as the one column that is asked for.
            later = _row_with(rows[at + 1 :], wanted) if len(_trimmed(row)) == 1 else None
            return at if later is None or len(_trimmed(rows[at + 1 + later])) == 1 else at + 1 + later
    return None


def _full_rows(rows: Rows) -> list[int]:
    """Rows near the top that are as wide as most. Titles are narrower."""
    widths = Counter(len(_trimmed(row)) for row in rows if any(row))
    usual = max(widths, key=lambda width: (widths[width], width))
    full = [at for at, row in enumerate(rows) if len(_trimmed(row)) >= usual]
    return [at for at in full if at < TITLE_ROWS] or full[:1]


def _evidence(names: Sequence[str], below: Rows) -> int:
    """How many signs there are that `names` heads the rows below."""
    body = [row for row in below if any(row) and _trimmed(row) != names]
    named = [name for name in names if name]
    if len(names) < 2 or len(named) < len(names) - 1 or len(set(named)) < len(named):
        return 0
    seen = {cell for row in body for cell in row}
    known = sum(is_header_name(name) and name not in seen for name in named)
    if sum(len(_trimmed(row)) <= len(names) <= len(row) for row in body) < 0.8 * len(body):
        return known if known == len(names) else len(_item_slots(names, seen))
    columns = [[row[at] for row in body if at < len(row) and row[at]] for at in range(len(names))]
    kinds = [kind_of(column) for column in columns]
    if any(kind_of([name]) != "text" for name in named):
        # Items may be numbers in a one-hot header, but then the cells are not.
        switches = all(set(column) <= {"0", "1"} or kind_of(column) == "switch" for column in columns[1:])
        return int(switches and len(body) > 1 and not set(named) <= seen and len(names) > 2)
    typed = sum(
        # The letters of a textbook's baskets are not yes and no.
        kind != "text" and (kind != "switch" or len(name + column[0]) > 2)
        for name, kind, column in zip(names, kinds, columns, strict=True)
        if name not in seen and 2 * len(column) > len(body) > 1
    )
    # Items recur from basket to basket, and the names of columns do not.
    repetitive = len(body) >= 20 and all(2 * len(column) > len(body) for column in columns)
    repetitive &= not seen & set(named) and any(3 * len(set(column)) < len(column) for column in columns)
    return 2 * known + typed + repetitive + len(_item_slots(names, seen))


def _item_slots(names: Sequence[str], seen: set[str]) -> list[str]:
    """Item 1, Item 2 and so on, unless the items themselves are named like that."""
    slots = numbered(names)
    stem = slots[0].rstrip("0123456789") if slots else ""
    return slots if seen and not any(cell.startswith(stem) for cell in seen) else []


def _mixes_blanks(lines: Sequence[str]) -> bool:
    return any(" " in line for line in lines) and are_spaced_codes(lines)


def _trimmed(row: Sequence[str]) -> Sequence[str]:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]
