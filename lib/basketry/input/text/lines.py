"""How a file with one basket on each line is written, and the signs that its lines are something else."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from basketry.errors import InputError
from basketry.input.advice.scoring import readings
from basketry.input.text import dialect
from basketry.input.text.header import evident_header, trimmed
from basketry.input.text.margins import MANY_ROWS, title_rows
from basketry.input.text.miners import refuse_foreign, spmf_names
from basketry.input.text.splits import Preview, Rows
from basketry.input.values import counts_up, kind_of, numbered
from basketry.options import InputOptions

_WITNESSES = 200


@dataclass(frozen=True)
class Lines:
    # More than one, if it is not clear which.
    separators: list[str]
    # What is below the comments, titles and header.
    body: Preview
    header: Sequence[str] = ()
    # In a file from SPMF, the names of the codes.
    names: dict[str, str] | None = field(default=None, repr=False)

    @property
    def separator(self) -> str:
        return self.separators[0]


def lines_of(head: Preview, options: InputOptions, first: Lines | None = None) -> Lines:
    """A later file has the `first` one's separator, unless it plainly has another."""
    if spmf := spmf_names(head):
        return Lines([options.separator or " "], spmf[1], names=spmf[0])
    declared, body = dialect.declared(head)
    top = dialect.below_comments(body).below_filled(options.title_rows or 0)
    body = top.below_filled(1) if options.header else top
    stated = declared or options.separator
    separators = [stated] if stated else dialect.file_separators(body)
    if first and not stated and (separators[0] == " " or not _is_plain(separators[0], first.separator, body)):
        separators = [first.separator]
    rows, ends = top.rows(separators[0], 1 + body.above - top.above)
    if options.header:
        return Lines(separators, body, next(filter(any, rows), ()))
    is_numbered = options.header is None and rows and numbered(rows[0]) == rows[0]
    if is_numbered and _heads_slots(top.rows(separators[0], _WITNESSES)[0]):
        return Lines(separators, top.below(ends[0] - top.above), rows[0])
    return Lines(separators, body)


def has_table_header(lines: Lines) -> bool:
    if lines.header or lines.names is not None:
        return False
    return any(evident_header(lines.body.rows(mark, _WITNESSES)[0]) is not None for mark in lines.separators)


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


def _heads_slots(rows: Rows) -> bool:
    """Item 1, Item 2, ... needs no flag, unless marks stand below it."""
    cells = {cell for row in rows[1:] for cell in row}
    are_switches = kind_of(list(cells - {"0", "1"})) == "switch" or cells <= {"", "0", "1"}
    return evident_header(rows) == 0 and not are_switches and not _repeat_cells(rows[1:])


def _repeat_cells(rows: Rows) -> bool:
    """Whether most rows hold a value twice, as marks and answers do, and baskets hardly ever."""
    filled = [list(filter(None, row)) for row in rows]
    return 2 * sum(len(set(row)) < len(row) for row in filled) > len(rows) > 3


def _is_plain(own: str, first: str, body: Preview) -> bool:
    lines = dialect.bare_lines(body.text)
    count = sum(own in line for line in lines)
    return 2 * count > len(lines) or (count > 0 and not any(first in line for line in lines))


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
    if are_ids or counts_up(
        keys, least=3 if kind_of(list(others)) == "text" and others.isdisjoint(keys) else 8
    ):
        key = (lines.header[0] or "column_1") if lines.header else "column_1"
        unsaid = {"title_rows": 1, "header": False} if lines.header and not options.header else {}
        return "each line starts with a number or a name of its own, which may be no item.", [
            as_lines | {"basket": (key,)},
            as_lines | unsaid,
        ]
    return None


def _doubt_of_cells(cells: list[str], lines: Lines) -> tuple[str, list[dict[str, Any]]] | None:
    """Where every line is one cell, as when each basket is in quotes."""
    inner = dialect.plausible_separators(cells, " ", ("\n", *dialect.SEPARATORS))[0]
    pieces = [{piece.strip() for piece in cell.split(inner)} for cell in set(cells)]
    shared = sum(map(len, pieces)) - len(set().union(*pieces))
    if inner == " ":
        # Names share some words too, but baskets of words are made of little else.
        if len(pieces) < 3 or 2 * shared < sum(map(len, pieces)):
            return None
    elif 4 * sum(inner in cell for cell in cells) < len(cells) and not shared:
        return None
    column = (lines.header[0] if lines.header else "") or "column_1"
    as_list = (
        {"separator": "space"} if inner == " " and not lines.body.text.startswith('"') else {"items": column}
    )
    return f"each line is one cell, such as {max(cells, key=len)[:60]!r}, which may hold several items.", [
        as_list,
        {"layout": "lines"},
    ]


def _is_table(columns: list[Sequence[str]]) -> bool:
    if len(columns) < 2 or len(columns[0]) < 3:
        return False
    full = [column for column in columns[:_WITNESSES] if 10 * sum(map(bool, column)) >= 9 * len(column)]
    rows, distinct = list(zip(*full, strict=True)), [set(column) for column in full]
    if len(full) > 2 and _repeat_cells(rows):
        return True
    kinds = {
        kind_of(column) in ("text", "switch")
        for column, own in zip(full, distinct, strict=True)
        if len(own) > 1
    }
    if 2 * len(full) <= len(columns) or len(full) < 2:
        return False
    apart = [own for own in distinct if sum(not own.isdisjoint(other) for other in distinct) == 1]
    if len(kinds) > 1 and apart:
        return len(distinct[0]) < len(rows) or len(apart) == len(full)
    if len(rows) < MANY_ROWS or len(full) > 4 or min(map(len, distinct[:2])) < 3:
        return False
    runs = 1 + sum(one != other for one, other in zip(full[0], full[0][1:], strict=False))
    return 5 <= len(distinct[0]) < len(rows) and (runs == len(distinct[0]) or len(apart) == len(full))


def _shown(rows: Rows) -> str:
    return repr(", ".join(trimmed(next(filter(any, rows))))[:120])
