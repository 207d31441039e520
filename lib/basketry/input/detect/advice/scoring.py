"""The readings that would fit a table, scored by the baskets that each would give from its first rows.

An order's rows stand together, agree in other columns and seldom repeat an item, and its items come again in
other orders. Names count only where the rows show little. A score orders the advice, and decides nothing.
"""

import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from basketry.engine.table import SAMPLE_ROWS
from basketry.input import values
from basketry.input.columns import has_column
from basketry.input.detect import separators
from basketry.input.detect.advice.column import Column, Reading, Scored
from basketry.input.detect.advice.wide import as_wide
from basketry.input.layouts.literals import BRACKETED
from basketry.input.steps.repairs import QUANTITY
from basketry.options import InputOptions

MOST_READINGS, _MOST_CANDIDATES = 3, 8
# The share of the best score that makes another reading worth a mention.
_RUNNER_UP = 0.6
# From this score on, rows are the lines of orders, and a list on each is that line's options.
_ORDER_LINES = 1.4
# How well each kind of value serves as a basket's key, and as an item.
_AS_KEY = {"text": 1.0, "whole": 1.0, "date": 0.6, "number": 0.1, "switch": 0.1}
_AS_ITEM = {"text": 1.0, "whole": 0.8, "date": 0.1, "number": 0.1, "switch": 0.1}


def readings(cells: Mapping[str, Sequence[str]], options: InputOptions) -> list[Reading]:
    """The options of each plausible reading, the likeliest first."""
    columns = [Column(name, own) for name, own in cells.items()]
    stated = [column for column in columns if has_column(options.basket, column.name)]
    free = [column for column in columns if column not in stated]
    short = [Column(column.name, column.cells[:SAMPLE_ROWS]) for column in free]
    lists = {column.name: score for column in short if (score := _list_score(column, len(free) == 1))}
    long = [] if options.layout else list(_as_long(free, stated, lists))
    share = 0.5 if any(score > _ORDER_LINES for score, _ in long) else 1
    scored = [*((share * score, {"items": name}) for name, score in lists.items()), *long]
    scored += [] if options.layout else as_wide(short, options)
    scored.sort(key=lambda each: -each[0])
    return [reading for score, reading in scored[:MOST_READINGS] if score > _RUNNER_UP * scored[0][0]]


def _list_score(column: Column, is_alone: bool) -> float:
    """At most 2.2. An item may stand anywhere in a list, and a part of a name or address keeps its place."""
    cells = [cell for cell in column.counts if cell.casefold() not in values.MISSING]
    if not cells or not (is_alone or column.kind == "text" or any(cell.count(",") > 1 for cell in cells)):
        return 0
    mark = separators.plausible_separators(list(map(separators.bare, cells)), ",", separators.CELL_MARKS)[0]
    lists = [[re.sub(QUANTITY, "", item.strip("[]{}'\" ")) for item in cell.split(mark)] for cell in cells]
    firsts, later = {items[0] for items in lists}, [item for items in lists for item in items[1:]]
    moving = sum(item in firsts for item in later) / max(len(later), 1)
    is_bracketed = all(map(BRACKETED.fullmatch, cells))
    if not (
        is_alone or is_bracketed or moving > 0.5 or 4 * sum(len(each) > 1 for each in lists) >= len(lists)
    ):
        return 0
    counts = Counter(itertools.chain(*lists))
    recurring = sum(count for count in counts.values() if count > 1) / counts.total()
    is_varied = is_bracketed or len(set(map(len, lists))) > 2
    shown = 0.4 + 0.6 * recurring + max(min(1, 2 * moving), 0.6 * is_varied)
    return float((column.codes >= 0).mean()) * shown * (1 + column.named(values.LIST_WORDS) / 10)


@dataclass(frozen=True)
class _Key:
    columns: list[Column]

    @cached_property
    def gapped(self) -> tuple[str, ...]:
        """The columns in which each value stands once, above rows that have none, as in merged cells."""
        return tuple(
            each.name
            for each in self.columns
            if each.codes[0] >= 0 > each.codes[:-1].min(initial=0) and max(each.counts.values()) == 1
        )

    @cached_property
    def baskets(self) -> np.ndarray:
        """Each row's basket, or -1."""
        baskets = np.zeros(len(self.columns[0].cells), np.int64)
        for column in self.columns:
            codes = np.maximum.accumulate(column.codes) if column.name in self.gapped else column.codes
            baskets = np.where((baskets < 0) | (codes < 0), -1, baskets * len(codes) + codes)
            baskets[baskets >= 0] = np.unique(baskets[baskets >= 0], return_inverse=True)[1]
        return baskets

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.baskets[self.baskets >= 0])

    @cached_property
    def runs(self) -> int:
        return int(((self.baskets >= 0) & (np.diff(self.baskets, prepend=-1) != 0)).sum())

    @property
    def together(self) -> float:
        return float(self.sizes.sum() - self.runs) / max(self.sizes.sum() - len(self.sizes), 1)

    @property
    def weight(self) -> float:
        filled = ((self.baskets >= 0).mean() + self.columns[0].fill) / 2
        return float(filled * len(self.sizes) / (len(self.sizes) + 1) * _AS_KEY[self.columns[0].kind])

    def repeats(self, column: Column) -> float:
        """The share of a basket's further rows that repeat a value of the column."""
        used = (self.baskets >= 0) & (column.codes >= 0)
        pairs = len(np.unique(self.baskets[used] * len(used) + column.codes[used]))
        return float(used.sum() - pairs) / max(used.sum() - len(np.unique(self.baskets[used])), 1)


def _as_long(columns: list[Column], stated: list[Column], lists: Mapping[str, float]) -> Scored:
    filled = [column for column in columns if (column.codes >= 0).any()]
    keys = [_Key(stated)] if stated else [_Key([column]) for column in filled]
    keys.sort(key=lambda key: -key.weight * (1 + key.together + _named_key(key)) * min(key.sizes.mean(), 1.2))
    weights = {
        column: _item_weight(column) * (0.3 if lists.get(column.name, 0) > 1.5 else 1) for column in filled
    }
    items = sorted(filled, key=lambda each: -weights[each] * (1 + each.named(values.ITEM_WORDS)))
    witnesses = [column for column in items if len(column.counts) > 2][: 4 * _MOST_CANDIDATES]
    for key in (key for key in keys[:_MOST_CANDIDATES] if len(key.sizes)):
        agrees = any(key.repeats(each) > 0.98 for each in witnesses if each not in key.columns)
        narrower = None if stated else _narrower(key, filled)
        scored = []
        for item in (each for each in items[:_MOST_CANDIDATES] if each not in key.columns):
            score = weights[item] * _fit(key, item, agrees)
            if narrower and item not in narrower.columns:
                score = max(score, weights[item] * _fit(narrower, item, agrees))
                scored += [(0.95 * score, narrower, item), (0.7 * score, key, item)]
            else:
                scored.append((score, key, item))
        for score, own, item in sorted(scored, key=lambda each: -each[0])[:MOST_READINGS]:
            reading = {"basket": tuple(column.name for column in own.columns), "item": (item.name,)}
            yield score, reading | ({"fill_down": own.gapped} if own.gapped else {})


def _narrower(key: _Key, columns: list[Column]) -> _Key | None:
    """A key that spans many dates is a customer, or a number that restarts: each day, or in each shop."""
    others = sorted((each for each in columns if each not in key.columns), key=lambda each: len(each.counts))
    dates, is_person = (
        [each for each in others if each.kind == "date"],
        key.columns[0].named(values.PERSON_WORDS),
    )
    days = [Column("", [re.split("[ T]", cell)[0] for cell in each.cells]) for each in dates]
    if dates and all(key.repeats(each) < 0.9 for each in days):
        with_date = _Key([*key.columns, dates[0]])
        # The lines of one order may have been sent on different days.
        if is_person or (key.sizes.mean() > 1 and key.together < 1) or with_date.sizes.mean() > 1.5:
            return with_date
    if 1.2 * len(key.sizes) < key.runs < 0.9 * key.sizes.sum():
        for other in others[:_MOST_CANDIDATES]:
            if (
                2 * len(other.counts)
                < len((both := _Key([*key.columns, other])).sizes)
                == both.runs
                <= 1.05 * key.runs
            ):
                return both
    return None


def _item_weight(column: Column) -> float:
    distinct, recurring = len(column.counts), sum(count for count in column.counts.values() if count > 1)
    recurs = min(1, 0.5 + recurring / column.counts.total())
    return float((column.codes >= 0).mean()) * recurs * _AS_ITEM[column.kind] * distinct / (distinct + 1)


def _named_key(key: _Key) -> float:
    column = key.columns[0]
    is_id = values.is_key_name(column.name)
    return max(column.named(values.BASKET_WORDS), 0.8 * column.named(values.PERSON_WORDS), 0.3 * is_id)


def _fit(key: _Key, item: Column, agrees: bool) -> float:
    """At most 2 from the rows, if baskets have several different items, and are not few and huge."""
    used = (key.baskets >= 0) & (item.codes >= 0)
    if not (rows := int(used.sum())):
        return 0
    pairs = np.unique(key.baskets[used] * len(used) + item.codes[used])
    sizes, shares = np.bincount(key.baskets[used]), np.bincount(item.codes[used]) / rows
    baskets = np.count_nonzero(sizes)
    # Rows that were dealt to baskets at random would repeat about so many items.
    by_chance = min((sizes * (sizes - 1) / 2).sum() * (shares**2).sum(), rows - baskets)
    avoids = by_chance >= 5 and rows - len(pairs) < by_chance / 4
    names = _named_key(key), item.named(values.ITEM_WORDS)
    is_grouped = max(key.together, 0.7 * (avoids or (agrees and rows - baskets >= 10)), 0.6 * min(names))
    several = min(1, 0.2 + 8 * (1 - baskets / len(pairs))) * baskets**2 / (baskets**2 + len(pairs) / 2)
    # A quantity of 1, or the first place on a receipt, is in nearly every basket.
    varied = 1 - 0.7 * (np.bincount(pairs % len(used)).max() / (baskets + 1)) ** 2
    shown = 2 * key.weight * (0.2 + 0.8 * is_grouped) * several * varied * (len(pairs) / rows) ** 2
    return float(shown * (1 + sum(names) / 10) + min(names) * (1 if rows == baskets else 8 / (rows + 1)))
