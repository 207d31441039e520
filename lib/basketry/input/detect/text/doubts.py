"""The signs that the lines of a file are not simply baskets, and the readings that are then plausible."""

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from basketry.errors import InputError
from basketry.input.detect import separators
from basketry.input.detect.advice.scoring import Reading, readings
from basketry.input.detect.repairs import texts_of
from basketry.input.detect.text.header import WITNESSES
from basketry.input.detect.text.margins import FEW_WITNESSES, title_rows
from basketry.input.readers.text.splits import Preview, Rows
from basketry.input.readers.text.top import trimmed
from basketry.input.steps.repairs import KINDS
from basketry.input.values import counts_up, has_repeats
from basketry.options import InputOptions

# From so many rows on, it means something that a column's values all differ, or stand together.
_MANY_ROWS, _SOME_ROWS = 20, 8
_NO_WORD = re.compile(r"\S*\d\S*(?: [\d:.]+)?")
_AS_LINES = {"layout": "lines"}
Doubt = tuple[str, list[Reading]]


def refuse_other_readings(
    body: Preview, rows: Rows, header: Sequence[str], marks: Sequence[str], options: InputOptions
) -> None:
    """Refuse the sample if another reading is as plausible as one basket on each line."""
    is_unsaid = options.header is None and not header
    titles = title_rows(rows) if is_unsaid and options.title_rows is None else 0
    filled = [row for row in rows if any(row)][titles:]
    if padding := KINDS["padding"].word(texts_of(filled)):
        filled = [["" if cell == padding else cell for cell in row] for row in filled]
    doubt = None
    if filled and not (options.layout and options.header is False):
        if any(len(trimmed(row)) > 1 for row in filled):
            doubt = _doubt_of_columns(filled, header, options)
        elif not options.separator:
            doubt = _doubt_of_cells([row[0] for row in filled], header, body)
    if titles:
        raise _unclear_top(body.name, rows, titles, doubt[1][0] if doubt else {})
    if len(marks) > 1:
        raise separators.unclear_separator(body.name, marks)
    if doubt:
        stated = {"header": False} if is_unsaid else {}
        raise InputError(f"{body.name}: {doubt[0]}", *(stated | each for each in doubt[1]))


def refuse_later_titles(body: Preview, separator: str) -> None:
    """The first file has shown that the plan needs none."""
    if title_rows(body.rows(separator, FEW_WITNESSES)[0]) and title_rows(rows := body.rows(separator)[0]):
        raise InputError(
            f"{body.name} starts with {_shown(rows)}, which may be a title or a header, and the first file "
            "has none. Remove it, or say that it is a basket.",
            {"header": False},
        )


def _unclear_top(name: str, rows: Rows, titles: int, further: dict[str, Any]) -> InputError:
    first, *_, last = filter(any, rows)
    is_lines = further.get("layout", "lines") == "lines" and not {"item", "items"} & set(further)
    if titles == 1 and len(trimmed(first)) > 1 and (is_lines or len(first) == len(last)):
        names = {f"column_{at + 1}": cell for at, cell in enumerate(first) if cell}
        further = {key: _renamed(value, names) for key, value in further.items()}
        skipped = {**(_AS_LINES if is_lines else {}), "header": True}
    else:
        skipped = {"title_rows": titles, **({"header": False} if further else {})}
    return InputError(
        f"{name} starts with {_shown(rows)}, which is unlike its other lines. It may be a "
        "title or a header, or else a basket of rare items.",
        skipped | further,
        {"header": False},
    )


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, tuple):
        return tuple(_renamed(each, names) for each in value)
    name, equals, rest = value.partition("=")
    return names.get(name, name) + equals + rest


def _doubt_of_columns(rows: Rows, header: Sequence[str], options: InputOptions) -> Doubt | None:
    """What makes the rows look like a table without a header, and the readings that are then plausible."""
    columns = list(zip(*rows, strict=True)) if len(set(map(len, rows))) == 1 else []
    if not options.layout and not header and _is_table(columns):
        cells = {f"column_{at + 1}": column for at, column in enumerate(columns)}
        found = [each for each in readings(cells, replace(options, header=False)) if each != _AS_LINES]
        return "its columns hold different things, as in a table without a header.", [*found, _AS_LINES]
    keys, others = [row[0] for row in rows], {cell for row in rows for cell in row[1:]}
    are_ids = len(set(keys)) == len(keys) >= _MANY_ROWS and 2 * len(others) < len(keys)
    are_codes = len(set(keys)) > 2 and all(map(_NO_WORD.fullmatch, keys)) and _are_words(others)
    if (others.isdisjoint(keys) and (are_ids or are_codes)) or counts_up(keys, _SOME_ROWS):
        unsaid = {"title_rows": 1, "header": False} if header and not options.header else {}
        return "each line starts with a number, a date or a name of its own, which may be no item.", [
            _AS_LINES | {"basket": (_first_name(header),)},
            _AS_LINES | unsaid,
        ]
    return None


def _doubt_of_cells(cells: list[str], header: Sequence[str], body: Preview) -> Doubt | None:
    """Where every line is one cell, as when each basket is in quotes."""
    is_quoted, as_list = body.text.startswith('"'), {"items": _first_name(header)}
    has_mark = any(
        2 * sum(mark in cell for cell in cells) > len(cells) or separators.recurrence(mark, cells) > 1.1
        for mark in separators.CELL_MARKS
    )
    if not (has_mark or (is_quoted and separators.are_spaced_codes(cells))):
        if not (unusual := separators.unusual_separators(cells)):
            return None
        as_list = as_list if is_quoted or body.cells else {"separator": separators.spelled(unusual[0])}
    longest = max(cells, key=len)[:60]
    return f"each line is one cell, such as {longest!r}, which may hold several items.", [as_list, _AS_LINES]


def _first_name(header: Sequence[str]) -> str:
    return (header[0] if header else "") or "column_1"


def _is_table(columns: Sequence[Sequence[str]]) -> bool:
    if len(columns) < 2 or len(columns[0]) < 3:
        return False
    full = [column for column in columns[:WITNESSES] if 10 * sum(map(bool, column)) >= 9 * len(column)]
    rows, distinct = list(zip(*full, strict=True)), [set(column) for column in full]
    if len(full) > 2 and 2 * sum(map(has_repeats, rows)) > len(rows) > 3:
        return True
    if 2 * len(full) <= len(columns) or len(full) < 2:
        return False
    apart = [own for own in distinct if sum(not own.isdisjoint(other) for other in distinct) == 1]
    if apart and len({_are_words(own) for own in distinct if len(own) > 1}) > 1:
        return len(distinct[0]) < len(rows) or len(apart) == len(full)
    if len(full) > 4 or min(map(len, distinct[:2])) < 3 or len(distinct[0]) == len(rows):
        return False
    # A key's rows stand together, or at least it is never one of the items beside it.
    is_together = sum(1 for _ in itertools.groupby(full[0])) == len(distinct[0])
    if len(rows) >= _MANY_ROWS and len(distinct[0]) >= 5:
        return is_together or len(apart) == len(full) == 2
    return is_together and len(apart) == len(full) and len(rows) >= _SOME_ROWS


def _are_words(cells: Collection[str]) -> bool:
    """Rather than numbers, dates or codes."""
    codes = sum(bool(_NO_WORD.fullmatch(cell)) for cell in cells)
    return 2 * codes <= len(cells)


def _shown(rows: Rows) -> str:
    return repr(", ".join(trimmed(next(filter(any, rows))))[:120])
