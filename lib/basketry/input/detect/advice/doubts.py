"""The signs that the lines of a file are not simply baskets, and the readings that are then plausible."""

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from basketry.errors import InputError
from basketry.input.detect.advice.scoring import readings
from basketry.input.detect.shape import dialect
from basketry.input.detect.shape.header import trimmed
from basketry.input.detect.shape.lines import Lines, has_table_header
from basketry.input.detect.shape.margins import MANY_ROWS, title_rows
from basketry.input.detect.shape.miners import refuse_foreign
from basketry.input.readers.text.splits import Rows
from basketry.input.values import counts_up, has_repeats, padding_of
from basketry.options import InputOptions

_WITNESSES = 200
_NO_WORD = re.compile(r"\S*\d\S*(?: [\d:.]+)?")


def check_lines(lines: Lines, options: InputOptions) -> None:
    """Refuse the first file if another reading is as plausible as one basket on each line."""
    body = lines.body
    if not options.separator:
        refuse_foreign(body)
    rows = body.rows(lines.separator)[0]
    if lines.names is not None or (options.layout == "lines" and has_table_header(lines)):
        return
    titles = _titles(lines, options, rows)
    filled = [row for row in rows if any(row)][titles:]
    if padding := padding_of(filled):
        filled = [["" if cell in padding else cell for cell in row] for row in filled]
    columns = _doubt_of_columns(filled, lines, options)
    if titles:
        raise _unclear_top(lines, rows, titles, columns[1][0] if columns else {})
    if len(lines.separators) > 1:
        raise dialect.unclear_separator(body.name, lines.separators)
    if columns:
        stated = {"header": False} if options.header is None and not lines.header else {}
        raise InputError(f"{body.name}: {columns[0]}", *(stated | each for each in columns[1]))


def check_later_lines(lines: Lines, options: InputOptions) -> None:
    if len(lines.separators) > 1:
        raise dialect.unclear_separator(lines.body.name, lines.separators)
    # Few rows clear nearly every file.
    if lines.names is None and _titles(
        lines, options, lines.body.rows(lines.separator, 2 * MANY_ROWS)[0], False
    ):
        rows = lines.body.rows(lines.separator)[0]
        if _titles(lines, options, rows, False) and not (options.layout and has_table_header(lines)):
            raise InputError(
                f"{lines.body.name} starts with {_shown(rows)}, which may be a title or a header, and the "
                "first file has none. Remove it, or say that it is a basket.",
                {"header": False},
            )


def _titles(lines: Lines, options: InputOptions, rows: Rows, is_first_file: bool = True) -> int:
    if options.header is not None or options.title_rows is not None or lines.header:
        return 0
    # R and pandas give the column of row numbers no name.
    if rows and any(rows[0]) and not rows[0][0] and counts_up([row[0] for row in rows[1:] if any(row)], 2):
        return 1
    return title_rows(rows, is_first_file)


def _unclear_top(lines: Lines, rows: Rows, titles: int, further: dict[str, Any]) -> InputError:
    first, *_, last = filter(any, rows)
    is_lines = further.get("layout", "lines") == "lines" and not {"item", "items"} & set(further)
    if titles == 1 and len(trimmed(first)) > 1 and (is_lines or len(first) == len(last)):
        names = {f"column_{at + 1}": name for at, name in enumerate(first) if name}
        further = {key: _renamed(value, names) for key, value in further.items()}
        skipped = {**({"layout": "lines"} if is_lines else {}), "header": True}
    else:
        skipped = {"title_rows": titles, **({"header": False} if further else {})}
    return InputError(
        f"{lines.body.name} starts with {_shown(rows)}, which is unlike its other lines. It may be a "
        "title or a header, or else a basket of rare items.",
        skipped | further,
        {"header": False},
    )


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, tuple):
        return tuple(_renamed(each, names) for each in value)
    name, equals, rest = value.partition("=")
    return names.get(name, name) + equals + rest


def _doubt_of_columns(
    rows: Rows, lines: Lines, options: InputOptions
) -> tuple[str, list[dict[str, Any]]] | None:
    """What makes the rows look like a table without a header, and the readings that are then plausible."""
    as_lines = {"layout": "lines"}
    if not rows or (options.layout == "lines" and options.header is False):
        return None
    if all(len(trimmed(row)) == 1 for row in rows):
        return None if options.separator else _doubt_of_cells([row[0] for row in rows], lines)
    columns = list(zip(*rows, strict=True)) if len(set(map(len, rows))) == 1 else []
    names = [f"column_{at + 1}" for at in range(len(columns))]
    if not options.layout and not lines.header and _is_table(columns):
        found = readings(dict(zip(names, columns, strict=True)), replace(options, header=False))
        return "its columns hold different things, as in a table without a header.", [
            *(each for each in found if each != as_lines),
            as_lines,
        ]
    keys, others = [row[0] for row in rows], {cell for row in rows for cell in row[1:]}
    are_ids = (
        len(set(keys)) == len(keys) >= MANY_ROWS and others.isdisjoint(keys) and 2 * len(others) < len(keys)
    )
    are_keys = (
        len(set(keys)) > 2
        and others.isdisjoint(keys)
        and not any(_are_words([key]) for key in keys)
        and _are_words(others)
    )
    if are_ids or are_keys or counts_up(keys, least=8):
        key = (lines.header[0] or "column_1") if lines.header else "column_1"
        unsaid = {"title_rows": 1, "header": False} if lines.header and not options.header else {}
        return "each line starts with a number, a date or a name of its own, which may be no item.", [
            as_lines | {"basket": (key,)},
            as_lines | unsaid,
        ]
    return None


def _doubt_of_cells(cells: list[str], lines: Lines) -> tuple[str, list[dict[str, Any]]] | None:
    """Where every line is one cell, as when each basket is in quotes."""
    inner = next((mark for mark in ("\n", *dialect.SEPARATORS) if _parts(mark, cells)), None)
    if inner or (lines.body.text.startswith('"') and dialect.are_spaced_codes(cells)):
        as_list = {"items": (lines.header[0] if lines.header else "") or "column_1"}
    elif unusual := dialect.unusual_separators(cells):
        is_cell = lines.body.cells is not None or lines.body.text.startswith('"')
        as_list = {"items": "column_1"} if is_cell else {"separator": dialect.spelled(unusual[0])}
    else:
        return None
    return f"each line is one cell, such as {max(cells, key=len)[:60]!r}, which may hold several items.", [
        as_list,
        {"layout": "lines"},
    ]


def _parts(mark: str, cells: list[str]) -> bool:
    pieces = [{piece.strip() for piece in cell.split(mark)} for cell in set(cells)]
    return 4 * sum(mark in cell for cell in cells) >= len(cells) or len(set().union(*pieces)) < sum(
        map(len, pieces)
    )


def _is_table(columns: Sequence[Sequence[str]]) -> bool:
    if len(columns) < 2 or len(columns[0]) < 3:
        return False
    full = [column for column in columns[:_WITNESSES] if 10 * sum(map(bool, column)) >= 9 * len(column)]
    rows, distinct = list(zip(*full, strict=True)), [set(column) for column in full]
    if len(full) > 2 and 2 * sum(map(has_repeats, rows)) > len(rows) > 3:
        return True
    kinds = {_are_words(own) for own in distinct if len(own) > 1}
    if 2 * len(full) <= len(columns) or len(full) < 2:
        return False
    apart = [own for own in distinct if sum(not own.isdisjoint(other) for other in distinct) == 1]
    if len(kinds) > 1 and apart:
        return len(distinct[0]) < len(rows) or len(apart) == len(full)
    if len(full) > 4 or min(map(len, distinct[:2])) < 3 or len(distinct[0]) == len(rows):
        return False
    signs = (sum(1 for _ in itertools.groupby(full[0])) == len(distinct[0])) + (len(apart) == len(full))
    return (signs == 2 and len(rows) >= 8) or (
        signs == 1 and len(rows) >= MANY_ROWS and len(distinct[0]) >= 5
    )


def _are_words(cells: Collection[str]) -> bool:
    """Rather than numbers, dates or codes."""
    codes = sum(bool(_NO_WORD.fullmatch(cell)) for cell in cells)
    return 2 * codes <= len(cells)


def _shown(rows: Rows) -> str:
    return repr(", ".join(trimmed(next(filter(any, rows))))[:120])
