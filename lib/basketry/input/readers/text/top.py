"""Finding where a file's rows start, below its titles and header, by what the plan says."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median_low

from basketry.errors import InputError
from basketry.input.columns import folded, tidy
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.records import NO_SEPARATOR, SEPARATORS
from basketry.input.readers.text.splits import Preview, Rows
from basketry.input.values import numbered

TITLE_ROWS = 30
# A space after the mark tells a comment from a basket of hashtags.
COMMENT = "[#%] "
_COMMENTS = re.compile(rf"(?:{COMMENT}.*\n)*")
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_SPMF = re.compile(r"(?=(?:[#%].*\n|\s)*@(?:CONVERTED_FROM|ITEM=))(?:[@#%].*\n|[ \t]*\n)*")
_SPMF_NAME = re.compile(r"^@ITEM=([^=\n]+)=(.*\S)", re.MULTILINE)


@dataclass(frozen=True)
class Top:
    separator: str
    # Lines of the file above its first row.
    lines: int
    # The header's own cells, if it has one.
    written: Sequence[str] = ()
    # For a table, the columns, and how many cells a row has. Some files end every row with an empty one.
    columns: Sequence[str] = ()
    width: int = 0
    # In a file from SPMF, the names of the codes.
    names: dict[str, str] | None = field(default=None, repr=False)


def below_titles(head: Preview, plan: ReadPlan, has_comments: bool) -> tuple[str | None, Preview]:
    """The separator on Excel's `sep=;` line, and what is below that, the comments and the stated titles."""
    declared = _DECLARATION.match(head.text)
    head = head.below(bool(declared))
    if has_comments and (comments := _COMMENTS.match(head.text)):
        head = head.below(comments[0].count("\n"))
    return declared[1] if declared else None, head.below_filled(plan.title_rows or 0)


def top_of_lines(head: Preview, plan: ReadPlan) -> Top:
    separator = plan.item_separator or NO_SEPARATOR
    if preamble := _SPMF.match(head.text):
        names = {code.strip(): name for code, name in _SPMF_NAME.findall(preamble[0])}
        return Top(separator, preamble[0].count("\n"), names=names)
    comments = plan.repair("comments")
    declared, head = below_titles(head, plan, bool(comments and comments.is_on))
    separator = declared or separator
    if plan.header or plan.numbered_header:
        body = head.below_filled(1)
        row = next(filter(any, head.rows(separator, body.above - head.above)[0]), [])
        if plan.header or numbered(row) == row:
            return Top(separator, body.above, row)
    return Top(separator, head.above)


def top_of_table(head: Preview, plan: ReadPlan) -> Top:
    """Each file may have its own titles, separator and order of columns, which the header's names show."""
    declared, head = below_titles(
        head, plan, not plan.header or bool(plan.title_rows) or plan.layout == "lines"
    )
    separator = declared or plan.separator or NO_SEPARATOR
    if not plan.header:
        rows = head.rows(separator, 9)[0]
        if (
            rows
            and len(plan.columns) > 1
            and all(len(row) == 1 and set(row[0]) & set(SEPARATORS) for row in rows)
        ):
            raise InputError(f"{head.name} is not split at {separator!r}, as the first file is.")
        return Top(separator, head.above, (), plan.columns, _width(rows, plan.columns))
    marks = [separator] if declared else [separator, *SEPARATORS, " "]
    separator, at = row_naming(head, plan.columns, marks) or (separator, first_filled(head, separator))
    return header_at(head, separator, at, plan)


def header_at(head: Preview, separator: str, at: int, plan: ReadPlan) -> Top:
    rows, ends = head.rows(separator, at + 2 * TITLE_ROWS)
    if len(rows[at]) == 1 and plan.layout != "lines":
        # In a table of one column, separators belong to the cell.
        return Top(NO_SEPARATOR, ends[at], rows[at], column_names(rows[at]), 1)
    columns = column_names(rows[at])
    return Top(separator, ends[at], rows[at], columns, _width(rows[at + 1 :], columns))


def row_naming(head: Preview, names: Collection[str], marks: Iterable[str]) -> tuple[str, int] | None:
    """The separator and the row that show most of the names. A title may be one of them, alone."""
    wanted, best, found = {folded(name) for name in names if not is_unnamed(name)}, (0, True), None
    for mark in dict.fromkeys(marks):
        for at, row in enumerate(head.rows(mark, 2 * TITLE_ROWS)[0][:TITLE_ROWS] if wanted else ()):
            if (fit := (len(wanted.intersection(map(folded, set(row)))), len(trimmed(row)) > 1)) > best:
                best, found = fit, (mark, at)
                if fit == (len(wanted), True):
                    return found
        if best[0] == len(wanted):
            break
    return found


def first_filled(head: Preview, separator: str) -> int:
    for at, row in enumerate(head.rows(separator)[0]):
        if any(row):
            return at
    raise InputError(f"{head.name} has no header: its first rows are blank.")


def column_names(row: Sequence[str]) -> list[str]:
    return [tidy(name) or f"column_{at + 1}" for at, name in enumerate(trimmed(row))]


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"column_\d+", name.strip(), re.IGNORECASE) is not None


def trimmed(row: Sequence[str]) -> Sequence[str]:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _width(rows: Rows, columns: Sequence[str]) -> int:
    return max(len(columns), median_low([len(row) for row in rows if any(row)][:9] or [0]))
