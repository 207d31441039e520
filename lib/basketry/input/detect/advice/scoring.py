"""The readings that would fit a table, scored by the baskets that each would give from its first rows.

Good baskets have several different items, and those items come again in other baskets. The names of the
columns only tip the balance. A score orders the advice, and never decides how a table is read.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from basketry.input import values
from basketry.input.columns import has_column
from basketry.input.detect.advice.column import Column
from basketry.input.detect.shape import dialect
from basketry.options import InputOptions

Reading = dict[str, Any]
Scored = Iterator[tuple[float, Reading]]
MOST_READINGS, _MOST_CANDIDATES = 3, 8
# The share of the best score that makes another reading worth a mention.
_RUNNER_UP = 0.6
# More different numbers than this are measurements, not answers.
_MANY_NUMBERS = 20
# How well each kind of value serves as a basket's key, and as an item.
_AS_KEY = {"text": 1.0, "whole": 1.0, "date": 0.7, "number": 0.1, "switch": 0.1}
_AS_ITEM = {"text": 1.0, "whole": 0.6, "date": 0.1, "number": 0.1, "switch": 0.1}


def readings(cells: Mapping[str, Sequence[str]], options: InputOptions) -> list[Reading]:
    """The options of each plausible reading, the likeliest first."""
    columns = [Column(name, own) for name, own in cells.items()]
    stated = [column for column in columns if has_column(options.basket, column.name)]
    free = [column for column in columns if not has_column(options.basket, column.name)]
    scored = list(_as_list(free))
    if options.layout is None:
        scored += [*_as_long(free, stated), *_as_wide(free, options)]
    scored.sort(key=lambda each: -each[0])
    return [reading for score, reading in scored[:MOST_READINGS] if score > _RUNNER_UP * scored[0][0]]


def attribute_advice(samples: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """The options that columns of many numbers need: ids are left out, and measurements are cut."""
    columns = (Column(name, cells) for name, cells in samples.items())
    many = [each for each in columns if len(each.counts) > _MANY_NUMBERS and each.kind in ("whole", "number")]
    ids = tuple(
        each.name for each in many if values.is_key_name(each.name) or values.counts_up(each.cells, 3)
    )
    bins = tuple(f"{each.name}=4" for each in many if each.name not in ids)
    return {key: names for key, names in (("basket", ids), ("bins", bins)) if names}


def _as_list(columns: list[Column]) -> Scored:
    for column in columns:
        cells = list(column.counts)
        if not cells or (
            column.kind != "text" and len(columns) > 1 and not any(cell.count(",") > 1 for cell in cells)
        ):
            continue
        separator = dialect.plausible_separators(
            list(map(dialect.bare, cells)), ",", ("\n", *dialect.SEPARATORS)
        )[0]
        baskets = [{item.strip("[]{}'\" ") for item in cell.split(separator)} for cell in cells]
        is_bracketed = all(dialect.BRACKETED.fullmatch(cell) for cell in cells)
        if (
            len(columns) == 1
            or is_bracketed
            or 4 * sum(len(basket) > 1 for basket in baskets) >= len(baskets)
        ):
            counts = Counter(itertools.chain(*baskets))
            recurring = sum(count for count in counts.values() if count > 1) / counts.total()
            # A name or an address has the same few parts each time, and baskets have any size.
            varied = 1.3 if len(set(map(len, baskets))) > 2 or is_bracketed else 1
            yield (
                column.fill * (0.4 + recurring) * varied * column.named(values.LIST_WORDS),
                {"items": column.name},
            )


def _as_long(columns: list[Column], stated: list[Column]) -> Scored:
    filled = [column for column in columns if column.counts]
    keys = [(1.0, stated)] if stated else sorted(_keys(filled), key=lambda each: -each[0])[:_MOST_CANDIDATES]
    items = sorted(((_item_score(column), column) for column in filled), key=lambda each: -each[0])
    for key_score, key in keys:
        gaps = [column.name for column in key if values.heads_runs(column.cells)]
        ids = list(
            zip(
                *(values.filled_down(each.cells) if each.name in gaps else each.cells for each in key),
                strict=True,
            )
        )
        scores = [
            (key_score * score * _fit(ids, item.cells) + _are_named(key, item), item.name)
            for score, item in items[:_MOST_CANDIDATES]
            if item not in key
        ]
        for score, item in sorted(scores, key=lambda each: -each[0])[:2]:
            reading = {"basket": tuple(column.name for column in key), "item": (item,)}
            yield score, reading | ({"fill_down": tuple(gaps)} if gaps else {})


def _keys(columns: list[Column]) -> Iterator[tuple[float, list[Column]]]:
    dates = [column for column in columns if column.kind == "date"]
    for column in columns:
        cells = values.filled_down(column.cells) if values.heads_runs(column.cells) else column.cells
        runs = sum(1 for cell, _ in itertools.groupby(cells) if cell)
        # A basket's rows usually stand together, and there are many baskets.
        rows, distinct = sum(map(bool, cells)), len(column.counts)
        together, many = (rows - runs) / max(rows - distinct, 1), distinct / (distinct + 1)
        name = max(column.named(values.BASKET_WORDS), 1.3 if values.is_key_name(column.name) else 1)
        score = (
            (rows / len(cells) + column.fill)
            / 2
            * (0.3 + 0.7 * together)
            * many
            * _AS_KEY[column.kind]
            * name
        )
        yield score, [column]
        if dates and column.named(values.PERSON_WORDS) > 1:
            # One customer on one day is the nearest thing to a receipt.
            yield 1.3 * score, [column, dates[0]]


def _item_score(column: Column) -> float:
    distinct = len(column.counts)
    recurs = 1 if distinct < column.counts.total() else 0.6
    # Quantities, and places within a basket, are a few small numbers.
    small = 0.5 if column.kind == "whole" and max(map(len, column.counts)) <= 2 else 1
    name = column.named(values.ITEM_WORDS)
    return column.fill * recurs * small * _AS_ITEM[column.kind] * name * distinct / (distinct + 1)


def _are_named(key: list[Column], item: Column) -> float:
    """Where the rows are too few to show anything, the names still may."""
    is_key = values.names_one_of(key[0].name, values.BASKET_WORDS + values.PERSON_WORDS)
    return len(key) ** 0.5 if is_key and item.named(values.ITEM_WORDS) > 1 else 0


def _fit(keys: list[tuple[str, ...]], items: Sequence[str]) -> float:
    """At most 2, if no basket has an item twice, and baskets have several items but are not few and huge."""
    rows = [(key, item) for key, item in zip(keys, items, strict=True) if item and all(key)]
    pairs, baskets = len(set(rows)), len({key for key, _ in rows})
    if not rows:
        return 0
    several = min(2, 0.5 + 4.5 * (1 - baskets / pairs))
    return (pairs / len(rows)) ** 2 * several * min(1, 2 * baskets**2 / pairs)


def _as_wide(columns: list[Column], options: InputOptions) -> Scored:
    """The readings in which a row is a basket, and its items are in many columns."""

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
        if values.are_marks(column.counts)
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
            and not (each.says_no and values.are_marks(each.counts))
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
            (0.3 + 0.5 * few) * (1 - 1 / len(answers)),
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
