"""Finding a table's header: by the names that were asked for, or by how it differs from the rows below."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from basketry.errors import InputError
from basketry.input.columns import folded, tidy
from basketry.input.detect.shape.dialect import SEPARATORS, below_comments, declared, file_separators
from basketry.input.readers.text.records import NO_SEPARATOR
from basketry.input.readers.text.splits import HEAD_LINES, Preview, Rows
from basketry.input.values import FALSE, is_header_name, kind_of, numbered
from basketry.options import InputOptions

TITLE_ROWS = 30
_WITNESSES = 200
_UNNAMED = re.compile(r"column_\d+")


@dataclass(frozen=True)
class Header:
    separator: str
    names: list[str]
    # The header's own cells, or none if the file has no header.
    written: Sequence[str]
    # Lines of the file up to and including the header.
    lines: int
    # The first rows below it.
    rows: Rows


def wanted_names(options: InputOptions) -> list[str]:
    return [*options.basket, *options.item, *filter(None, [options.items])]


def find_header(head: Preview, options: InputOptions, wanted: Sequence[str]) -> Header:
    """The row that has the `wanted` names, or else the likeliest one. The file must not be blank."""
    separator, head = declared(head)
    if options.header is False or options.title_rows or options.layout == "lines":
        head = below_comments(head).below_filled(options.title_rows or 0)
    stated = separator or (options.separator if options.separator != "\n" else None)
    named = [name for name in wanted if not _UNNAMED.fullmatch(folded(name))]
    if named and options.header is not False:
        # With --items, the stated separator may be meant for the cell.
        others = SEPARATORS if not stated or (options.items and not separator) else ()
        for mark in dict.fromkeys([*filter(None, [stated]), *others, *(() if stated else " ")]):
            rows = head.rows(mark, 2 * TITLE_ROWS)[0]
            if (at := _row_with(rows, named)) is not None:
                return _header_at(head, mark, at, options)
    marks = [stated] if stated else file_separators(head)
    if options.header is False:
        rows = [row for row in head.rows(marks[0])[0] if any(row)]
        width = max((len(trimmed(row)) for row in rows), default=1)
        return Header(marks[0], [f"column_{at + 1}" for at in range(width)], (), head.above, rows)
    if options.title_rows is not None or (options.header and options.layout == "lines"):
        rows = head.rows(marks[0], _WITNESSES)[0]
        return _header_at(head, marks[0], _filled(head, rows)[0], options)
    return _likeliest_header(head, marks, options, named, bool(wanted))


def _likeliest_header(
    head: Preview, marks: list[str], options: InputOptions, named: list[str], is_keyed: bool
) -> Header:
    for mark in marks:
        rows = head.rows(mark, _WITNESSES)[0]
        if (at := evident_header(rows)) is None:
            continue
        above = [row for row in rows[:at] if any(row)]
        if options.layout in ("one-hot", "attributes") and any(
            all(row) and len(row) >= max(3, len(rows[at])) for row in above
        ):
            raise InputError(
                f"{head.name} has full rows above {', '.join(rows[at])[:120]!r}, so it is not clear "
                "which is its header.",
                {"title_rows": len(above)},
                {"title_rows": 0},
            )
        return _header_at(head, mark, at, options)
    rows = head.rows(marks[0], _WITNESSES)[0]
    first = _filled(head, rows)[0]
    # With the wrong separator, the names are all in one cell.
    holds = (at for at, row in enumerate(rows) if named and folded(named[0]) in folded(" ".join(row)))
    header = _header_at(
        head, marks[0], next(holds, first if options.layout == "lines" else _full_rows(rows)[0]), options
    )
    if options.header is None and not named and (is_keyed or _looks_like_data(header)):
        raise InputError(
            f"{head.name} starts with {', '.join(header.written)[:120]!r}, which may be a header or a row of "
            "data.",
            *({"header": each} for each in (not header.written[0], bool(header.written[0]))),
        )
    return header


def _filled(head: Preview, rows: Rows) -> list[int]:
    if not (filled := [at for at, row in enumerate(rows) if any(row)]):
        raise InputError(f"{head.name} has no header: its first rows are blank.")
    return filled


def evident_header(rows: Rows) -> int | None:
    """The row that is a table's header beyond fair doubt. A file of baskets has none."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    if not filled:
        return None
    # A wide table needs only some of its columns as witnesses.
    rows = [row[:_WITNESSES] for row in rows]
    scores = {at: _evidence(trimmed(rows[at]), rows[at + 1 :]) for at in _full_rows(rows)[:5]}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def trimmed(row: Sequence[str]) -> Sequence[str]:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _header_at(head: Preview, separator: str, at: int, options: InputOptions) -> Header:
    rows, ends = head.rows(separator, HEAD_LINES)
    if len(rows[at]) == 1 and options.layout != "lines":
        # In a table of one column, separators belong to the cell.
        separator = NO_SEPARATOR
        rows, all_ends = head.rows(separator, HEAD_LINES)
        at, ends = all_ends.index(ends[at]) if ends[at] in all_ends else at, all_ends
    names = [tidy(name) or f"column_{index + 1}" for index, name in enumerate(trimmed(rows[at]))]
    below = [row for row in rows[at + 1 :] if any(row) and row != rows[at]]
    return Header(separator, names, rows[at], ends[at], below)


def _row_with(rows: Rows, wanted: Sequence[str]) -> int | None:
    names = set(map(folded, wanted))
    for at, row in enumerate(rows[:TITLE_ROWS]):
        if names <= set(map(folded, set(row))):
            # A title may be the same word as the one column that is asked for.
            later = _row_with(rows[at + 1 :], wanted) if len(trimmed(row)) == 1 else None
            return at if later is None or len(trimmed(rows[at + 1 + later])) == 1 else at + 1 + later
    return None


def _full_rows(rows: Rows) -> list[int]:
    """Rows near the top that are as wide as most. Titles are narrower."""
    widths = Counter(len(trimmed(row)) for row in rows if any(row))
    usual = max(widths, key=lambda width: (widths[width], width))
    full = [at for at, row in enumerate(rows) if len(trimmed(row)) >= usual]
    return [at for at in full if at < TITLE_ROWS] or full[:1]


def _looks_like_data(header: Header) -> bool:
    """Whether most of its cells come again in their own columns."""
    columns = itertools.zip_longest(*header.rows[:_WITNESSES])
    return 2 * sum(name in column for name, column in zip(header.written, columns, strict=False)) > len(
        header.names
    )


def _evidence(names: Sequence[str], below: Rows) -> int:
    """How many signs there are that `names` heads the rows below."""
    body = [row for row in below if any(row) and trimmed(row) != names]
    named = [name for name in names if name]
    if len(names) < 2 or 2 * len(named) < len(names) or len(set(named)) < len(named):
        return 0
    seen = {cell for row in body for cell in row}
    known = sum(is_header_name(name) and name not in seen and name.casefold() not in FALSE for name in named)
    # Notes beside a table have an empty cell before them.
    fitting = sum(len(row) >= len(names) and not any(row[len(names) : len(names) + 1]) for row in body)
    if fitting < 0.8 * len(body):
        return known if known == len(names) else len(_item_slots(names, seen))
    columns = [[row[at] for row in body if at < len(row) and row[at]] for at in range(len(names))]
    kinds = [kind_of(column) for column in columns]
    if any(kind_of([name]) in ("number", "date") for name in named):
        # Items may be numbers in a one-hot header, but then the cells are not.
        switches = all(set(column) <= {"0", "1"} or kind_of(column) == "switch" for column in columns[1:])
        return int(known > 0 or (switches and len(body) > 1 and not set(named) <= seen and len(names) > 2))
    typed = sum(
        # The letters of a textbook's baskets are not yes and no.
        kind != "text" and (kind != "switch" or len(name + column[0]) > 2)
        for name, kind, column in zip(names, kinds, columns, strict=True)
        if name and name not in seen and len(column) > min(len(body) / 2, 4) and len(body) > 1
    )
    # Items recur from basket to basket, and the names of columns do not.
    repetitive = len(body) >= 8 and all(2 * len(column) > len(body) for column in columns)
    repetitive &= not seen & set(named) and any(3 * len(set(column)) <= len(column) for column in columns)
    return 2 * known + typed + repetitive + len(_item_slots(names, seen))


def _item_slots(names: Sequence[str], seen: set[str]) -> list[str]:
    """Item 1, Item 2 and so on, unless the items themselves are named like that."""
    slots = numbered(names)
    stem = slots[0].rstrip("0123456789") if slots else ""
    return slots if seen and not any(cell.startswith(stem) for cell in seen) else []
