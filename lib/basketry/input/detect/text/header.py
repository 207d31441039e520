"""Finding a table's header: by the names that were asked for, or by how it differs from the rows below."""

import itertools
from collections import Counter
from collections.abc import Sequence

from basketry.errors import InputError
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.splits import Preview, Rows
from basketry.input.readers.text.top import TITLE_ROWS, first_filled, is_unnamed, trimmed
from basketry.input.values import FALSE, is_header_name, kind_of, numbered

WITNESSES = 200


def likeliest_header(head: Preview, marks: Sequence[str], plan: ReadPlan) -> tuple[str, int]:
    """The separator and the row of a header that has no name that was asked for."""
    if plan.title_rows is not None or (plan.header and plan.layout == "lines"):
        return marks[0], first_filled(head, marks[0])
    for mark in marks:
        rows = head.rows(mark, WITNESSES)[0]
        if (at := evident_header(rows)) is None:
            continue
        above = [row for row in rows[:at] if any(row)]
        if plan.layout in ("one-hot", "attributes") and any(
            all(row) and len(row) >= max(3, len(rows[at])) for row in above
        ):
            raise InputError(
                f"{head.name} has full rows above {', '.join(rows[at])[:120]!r}, so it is not clear "
                "which is its header.",
                {"title_rows": len(above)},
                {"title_rows": 0},
            )
        return mark, at
    at = first_filled(head, marks[0])
    rows = head.rows(marks[0], at + WITNESSES)[0]
    is_named = not all(map(is_unnamed, plan.named_columns))
    at = at if plan.layout == "lines" or is_named else _full_rows(rows)[0]
    is_in_doubt = plan.named_columns or _looks_like_data(rows[at], rows[at + 1 :])
    if plan.header is None and is_in_doubt and not is_named:
        raise InputError(
            f"{head.name} starts with {', '.join(rows[at])[:120]!r}, which may be a header or a row of data.",
            *({"header": each} for each in (not rows[at][0], bool(rows[at][0]))),
        )
    return marks[0], at


def evident_header(rows: Rows) -> int | None:
    """The row that is a table's header beyond fair doubt. A file of baskets has none."""
    # A wide table needs only some of its columns as witnesses.
    rows = [row[:WITNESSES] for row in rows[:WITNESSES]]
    if not any(map(any, rows)):
        return None
    scores = {at: _evidence(trimmed(rows[at]), rows[at + 1 :]) for at in _full_rows(rows)[:5]}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _full_rows(rows: Rows) -> list[int]:
    """Rows near the top that are as wide as most. Titles are narrower."""
    widths = Counter(len(trimmed(row)) for row in rows if any(row))
    usual = max(widths, key=lambda width: (widths[width], width))
    full = [at for at, row in enumerate(rows) if len(trimmed(row)) >= usual]
    return [at for at in full if at < TITLE_ROWS] or full[:1]


def _looks_like_data(row: Sequence[str], below: Rows) -> bool:
    """Whether most of its cells come again in their own columns."""
    columns = itertools.zip_longest(*(each for each in below if each != row))
    return 2 * sum(name in column for name, column in zip(row, columns, strict=False)) > len(trimmed(row))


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
    repetitive = len(body) >= max(8, 0.8 * sum(map(any, below))) and all(
        2 * len(column) > len(body) for column in columns
    )
    repetitive &= not seen & set(named) and any(3 * len(set(column)) <= len(column) for column in columns)
    return 2 * known + typed + repetitive + len(_item_slots(names, seen))


def _item_slots(names: Sequence[str], seen: set[str]) -> list[str]:
    """Item 1, Item 2 and so on, unless the items themselves are named like that."""
    slots = numbered(names)
    stem = slots[0].rstrip("0123456789") if slots else ""
    return slots if seen and not any(cell.startswith(stem) for cell in seen) else []
