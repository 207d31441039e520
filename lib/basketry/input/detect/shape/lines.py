"""How a file with one basket on each line is written."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from basketry.input.detect.shape import dialect
from basketry.input.detect.shape.header import evident_header
from basketry.input.detect.shape.miners import spmf_names
from basketry.input.readers.text.splits import Preview, Rows
from basketry.input.values import has_repeats, kind_of, numbered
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
    # Where a file starts with comments, such a line further down is one too.
    has_comments: bool = False

    @property
    def separator(self) -> str:
        return self.separators[0]


def lines_of(head: Preview, options: InputOptions, first: Lines | None = None) -> Lines:
    """A later file has the `first` one's separator, unless it plainly has another."""
    if spmf := spmf_names(head):
        return Lines([options.separator or " "], spmf[1], names=spmf[0])
    declared, body = dialect.declared(head)
    uncommented = dialect.below_comments(body)
    top, has_comments = uncommented.below_filled(options.title_rows or 0), uncommented.above > body.above
    body = top.below_filled(1) if options.header else top
    stated = declared or options.separator
    separators = [stated] if stated else dialect.file_separators(body, options.layout == "lines")
    if first and not stated and (separators[0] == " " or not _is_plain(separators[0], first.separator, body)):
        separators = [first.separator]
    rows, ends = top.rows(separators[0], 1 + body.above - top.above)
    if options.header:
        return Lines(separators, body, next(filter(any, rows), ()), has_comments=has_comments)
    is_numbered = options.header is None and rows and numbered(rows[0]) == rows[0]
    if is_numbered and _heads_slots(top.rows(separators[0], _WITNESSES)[0]):
        return Lines(separators, top.below(ends[0] - top.above), rows[0], has_comments=has_comments)
    return Lines(separators, body, has_comments=has_comments)


def has_table_header(lines: Lines) -> bool:
    if lines.header or lines.names is not None:
        return False
    return any(evident_header(lines.body.rows(mark, _WITNESSES)[0]) is not None for mark in lines.separators)


def _heads_slots(rows: Rows) -> bool:
    """Item 1, Item 2, ... needs no flag, unless marks stand below it."""
    cells = {cell for row in rows[1:] for cell in row}
    are_switches = kind_of(list(cells - {"0", "1"})) == "switch" or cells <= {"", "0", "1"}
    return evident_header(rows) == 0 and not are_switches and 2 * sum(map(has_repeats, rows)) < len(rows)


def _is_plain(own: str, first: str, body: Preview) -> bool:
    lines = dialect.bare_lines(body.text)
    count = sum(own in line for line in lines)
    return 2 * count > len(lines) or (count > 0 and not any(first in line for line in lines))
