"""The readings in which a row is a basket, and its items are in many columns."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from basketry.input import values
from basketry.input.detect.advice.column import Column, Reading, Scored
from basketry.options import InputOptions

# More different numbers than this are measurements, not answers.
_MANY_NUMBERS = 20


def attribute_advice(samples: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """The options that columns of many numbers need: ids are left out, and measurements are cut."""
    columns = (Column(name, cells) for name, cells in samples.items())
    many = [each for each in columns if len(each.counts) > _MANY_NUMBERS and each.kind in ("whole", "number")]
    ids = tuple(
        each.name for each in many if values.is_key_name(each.name) or values.counts_up(each.cells, 3)
    )
    bins = tuple(f"{each.name}=4" for each in many if each.name not in ids)
    return {key: names for key, names in (("basket", ids), ("bins", bins)) if names}


def as_wide(columns: list[Column], options: InputOptions) -> Scored:
    def with_key(layout: str, others: Sequence[str]) -> Reading:
        if key := (*options.basket, *others):
            return {"layout": layout, "basket": key}
        return {"layout": layout} | ({"header": True} if layout == "lines" and options.header is None else {})

    def besides(items: Sequence[str]) -> list[str]:
        chosen = set(items)
        return [column.name for column in columns if column.name not in chosen]

    if len(columns) < 2:
        return
    marks = [
        column
        for column in columns
        if _are_marks(column.counts)
        and column.name.casefold() not in values.TOTALS
        and not (values.is_key_name(column.name) and len(column.counts) > min(2, len(column.cells) - 1))
        and not values.counts_up(column.cells, 3)
    ]
    ids = [
        column.name for column in columns if column.is_id and (column.kind != "whole" or column is columns[0])
    ]
    # Marks say no as often as yes. Small numbers that never do are answers or quantities.
    noes = sum(each.fill < 1 or each.says_no for each in marks)
    rest = [name for name in besides([column.name for column in marks]) if name not in ids]
    if sum(bool(column.counts) for column in marks) > 1 and noes:
        share = noes / (len(marks) + 2 * len(rest))
        yield 3 * share**3, with_key("one-hot", besides([column.name for column in marks]))
    named = [column.name for column in columns if not column.name.startswith("column_")]
    slots = values.numbered(named) if not any(each.says_no for each in marks) else []
    if slots := slots or _sharing_items(
        [
            each
            for each in columns
            if each.kind in ("text", "whole")
            and not (each.says_no and _are_marks(each.counts))
            and each.name not in ids
        ]
    ):
        yield (
            3 * len(slots) / (len(slots) + len(set(besides(slots)).difference(ids))),
            with_key("lines", besides(slots)),
        )
    answers = [column for column in columns if column.name not in ids]
    if len(answers) > 1:
        more = attribute_advice({column.name: column.cells for column in answers})
        few = sum(len(column.counts) <= _MANY_NUMBERS for column in answers) / len(answers)
        yield (
            (0.3 + 0.5 * few) * (1 - 1 / len(answers)) * min(1, len(columns[0].cells) / _MANY_NUMBERS),
            with_key("attributes", [*ids, *more.pop("basket", ())]) | more,
        )


def _sharing_items(columns: list[Column]) -> list[str]:
    """Columns that hold the same items, but hardly ever the same one on a row, as answers would."""
    seen = Counter(cell for column in columns for cell in column.counts)
    shared = [
        each
        for each in columns
        if each.counts and 2 * sum(seen[cell] > 1 for cell in each.counts) >= len(each.counts)
    ]
    rows = list(zip(*(column.cells for column in shared), strict=True))
    is_once = 10 * sum(map(values.has_repeats, rows)) <= len(rows)
    return [column.name for column in shared] if len(shared) > 1 and is_once else []


def _are_marks(cells: Collection[str]) -> bool:
    """Whether the values could say that an item is there: yes and no, or quantities that are often 0."""
    present = list({cell.casefold() for cell in set(cells)} - values.MISSING)
    if set(present) <= values.TRUE | values.FALSE | {"0", "1"}:
        return True
    small = all(len(value.removesuffix(".0")) <= 2 for value in present)
    return values.kind_of(present) == "number" and (small or not {"0", "0.0"}.isdisjoint(present))
