"""Rows that are no sale: returns, cancelled orders and write-offs."""

import json
import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import written
from basketry.input import Input
from basketry.input.columns import in_sql
from basketry.input.values import FALSE, MISSING, TRUE, words
from basketry.pipeline.inspect.sales import Sales
from basketry.run_log import plural

_QUANTITY = {"quantity", "qty", "units", "pieces", "menge", "quantité", "cantidad"}
_PRICE = {"price", "amount", "total", "sales", "revenue", "preis", "prix", "precio"}
_UNDOING = r"(?:cancel+(?:ed|ation)?|refund(?:ed)?|return(?:ed)?|void(?:ed)?|stor(?:no|niert)|annulée?)"
_UNDONE = re.compile(rf"(?i)(is |was )?{_UNDOING}")
# A till's mark after or before a product's name, as in `Latte (Voided)` and `VOID: Latte`.
_MARKED = (
    rf"(?i)^(?P<name>.+?) ?(?P<after>\({_UNDOING}\)|\[{_UNDOING}\])$"
    rf"|^(?P<before>{_UNDOING}(?::| -)) (?P<rest>.+)$"
)
_MOST_STATES = 20
_MOST_VOIDED = 0.2
# More rows than this share with no price are gifts or a gap in the data.
_FEW = 0.02


class Numeric(NamedTuple):
    name: str
    values: np.ndarray


class Columns(NamedTuple):
    """Those of a long table that say how much was sold."""

    quantity: Numeric | None
    price: Numeric | None

    @staticmethod
    def of(sales: Sales) -> "Columns":
        read = ((name, sales.numbers(name)) for name in sales.columns if sales.is_long)
        positive = [
            Numeric(name, values)
            for name, values in read
            if values is not None and _share(values > 0) > _share(values < 0)
        ]
        named = [each for each in positive if _QUANTITY & set(words(each.name))]
        quantity = next(
            iter(named or [each for each in positive if _counts_and_takes_back(each.values)]), None
        )
        prices = (each for each in positive if each is not quantity and _PRICE & set(words(each.name)))
        return Columns(quantity, next(prices, None))


class NotSold(NamedTuple):
    kind: str
    text: str
    # They keep the other rows.
    options: dict[str, Any]


def not_sold(sales: Sales, columns: Columns) -> list[NotSold]:
    found, (quantity, price) = [], columns
    left = np.ones(len(sales.items), bool)
    if quantity and (returned := quantity.values <= 0).any():
        text = f"Returns: {plural(int(returned.sum()), 'row')} with a {quantity.name} of 0 or less"
        found.append(
            NotSold("returns", text + _cancelled(sales, returned), {"where": f"{_filled(quantity)} > 0"})
        )
        left = ~returned
    if price:
        has_few_free = _share(price.values == 0) <= _FEW
        if (unpaid := left & ((price.values <= 0) if has_few_free else (price.values < 0))).any():
            sign, what = (">", "of 0 or less") if has_few_free else (">=", "below 0")
            text = f"Refunds and write-offs: {plural(int(unpaid.sum()), 'row')} with a {price.name} {what}"
            found.append(
                NotSold("unpaid", text + _cancelled(sales, unpaid), {"where": f"{_filled(price)} {sign} 0"})
            )
    return found + [each for name, cells in sales.columns.items() for each in _undone(name, cells)]


def voided(sales: Sales, input: Input, label: str | None, names: pa.Array) -> list[NotSold]:
    """Items whose `names` are those of products with such a mark. `label` is the column of the names."""
    parts = pc.extract_regex(names, _MARKED)
    bare, marks = (
        pc.binary_join_element_wise(*(pc.struct_field(parts, each) for each in pair), "")
        for pair in (("name", "rest"), ("after", "before"))
    )
    # A ticket may be called `London (Return)`, but then nothing is called `London`.
    marks = pc.if_else(pc.is_in(marks, marks.filter(pc.is_in(bare, names, skip_nulls=True))), marks, None)
    is_marked = np.asarray(marks.is_valid())[np.asarray(sales.products.indices)]
    if not 0 < _share(is_marked) < _MOST_VOIDED:
        return []
    patterns = [
        f"*{mark}" if mark[0] in "([" else f"{mark} *" for mark in marks.drop_null().unique().to_pylist()
    ]
    text = (
        f"Voided: {plural(int(is_marked.sum()), 'row')} such as {names.filter(marks.is_valid())[0].as_py()!r}"
    )
    columns = [label] if label else input.options.item
    if len(columns) != 1 or (label and label not in sales.columns):
        return [NotSold("voided", text, {"exclude": patterns})]
    column = f'coalesce({in_sql(label)}, "")' if label else in_sql(columns[0])
    tests = (
        f"{column} NOT LIKE {json.dumps(each.replace('*', '%'), ensure_ascii=False)}" for each in patterns
    )
    return [NotSold("voided", text, {"where": " AND ".join(tests)})]


def _counts_and_takes_back(values: np.ndarray) -> bool:
    """Small whole numbers, 1 the commonest, and some below 0: a quantity, whatever its name."""
    known = values[~np.isnan(values)]
    if known.min() >= 0 or (known % 1).any():
        return False
    distinct, counts = np.unique(known, return_counts=True)
    return bool(distinct[counts.argmax()] == 1 and len(distinct) > 2)


def _cancelled(sales: Sales, undone: np.ndarray) -> str:
    """Tells of the baskets that hold nothing else, and of the letters that mark their keys."""
    baskets = np.asarray(sales.baskets.indices)
    is_cancelled = np.bincount(baskets, ~undone) == 0
    if not is_cancelled.any():
        return ""
    marks = pc.replace_substring_regex(written(sales.baskets.dictionary), r"\d.*", "").dictionary_encode()
    of_mark, cancelled = (np.bincount(marks.indices, weights) for weights in (None, is_cancelled))
    best = int(np.argmax(cancelled * (cancelled == of_mark)))
    if (mark := marks.dictionary[best].as_py()) and cancelled[best] == of_mark[best] > 2:
        return f", including {plural(int(cancelled[best]), 'cancelled order')} whose keys start with {mark!r}"
    return f", and nothing else in {plural(int(is_cancelled.sum()), 'basket')}"


def _undone(name: str, cells: pa.Array) -> list[NotSold]:
    """A status such as `cancelled`, or a switch with such a name."""
    if not (is_text(cells.type) or pa.types.is_boolean(cells.type) or pa.types.is_integer(cells.type)):
        return []
    if (
        len(cells[:1000].unique()) > _MOST_STATES
        or len(states := pc.value_counts(cells.drop_null())) > _MOST_STATES
    ):
        return []
    counts = dict(zip(written(states.field(0)).to_pylist(), states.field(1).to_pylist(), strict=True))
    is_switch = {state.lower() for state in counts} <= {*TRUE, *FALSE, *MISSING, "0", "1"}
    if is_switch and _UNDONE.fullmatch(" ".join(words(name))):
        undone = [state for state in counts if state.lower() in (*TRUE, "1")]
    else:
        undone = [state for state in counts if _UNDONE.fullmatch(state)]
    if not 0 < (rows := sum(counts[state] for state in undone)) < len(cells):
        return []
    column = in_sql(name) if is_text(cells.type) else f"string({in_sql(name)})"
    column = f'coalesce({column}, "")' if cells.null_count else column
    listed = ", ".join(json.dumps(state, ensure_ascii=False) for state in sorted(undone))
    text = f"Cancelled or returned: {plural(rows, 'row')} whose {name} is {listed}"
    return [NotSold("cancelled", text, {"where": f"{column} NOT IN ({listed})"})]


def _filled(column: Numeric) -> str:
    """A row with no number is kept."""
    return f"coalesce({in_sql(column.name)}, 1)" if np.isnan(column.values).any() else in_sql(column.name)


def _share(rows: np.ndarray) -> float:
    return float(rows.mean())
