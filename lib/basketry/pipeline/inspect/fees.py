"""Items that are no products. Each function gives places among the sales' products, the commonest first."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import written
from basketry.input.where.readings import is_missing
from basketry.pipeline.inspect.returns import Columns
from basketry.pipeline.inspect.sales import Sales

# A name that ends so is a fee's. One that only has such a word may be a product's: a carriage clock.
_SURELY = (
    r"^([\w&]+ ){0,2}(postage|shipping|delivery|freight|handling|fees?|charges?|surcharge|versand(kosten)?)"
    r"( costs?)?$"
)
_MAYBE = (
    r"postage|shipping|delivery|freight|carriage|\bporto?\b|fee\b|charge|discount|commission|adjust|deposit"
)
_MOST = 8
# Rarer items make no rules.
_LEAST_ROWS = 10


def fees(sales: Sales, columns: Columns, names: pa.Array) -> list[int]:
    """A telling name, or two signs: such a word, an id unlike the others, and a way of being sold."""
    codes = np.asarray(sales.products.indices)
    rows = np.bincount(codes)
    is_sure, has_word = (_matching(names, pattern) for pattern in (_SURELY, _MAYBE))
    has_odd_id = _have_odd_ids(written(sales.products.dictionary))
    is_charged = np.zeros(len(rows), bool)
    if columns.quantity:
        singly = np.bincount(codes, np.abs(columns.quantity.values) == 1) / rows
        is_charged |= (singly >= 0.95) & (np.median(singly) < 0.7)
    if columns.price:
        prices = pc.dictionary_encode(columns.price.values)
        width = len(prices.dictionary)
        distinct = np.asarray(pc.unique(codes.astype(np.int64) * width + np.asarray(prices.indices)))
        variety = np.bincount(distinct // width)
        is_charged |= variety >= 10 * np.median(variety[rows >= np.median(rows)])
    is_fee = is_sure | (has_word.astype(int) + has_odd_id + is_charged >= 2)
    # Where most items seem to be fees, they are what is sold.
    return _commonest(is_fee & (2 * rows[is_fee].sum() <= len(codes)), rows)


def placeholders(sales: Sales, columns: Columns, names: pa.Array) -> list[int]:
    """Words for nothing. One that has a price, a name or a category is a product, as the bread is."""
    ids, codes = written(sales.products.dictionary), np.asarray(sales.products.indices)
    is_word = (
        np.asarray(is_missing(ids)) & np.asarray(is_missing(names)) & ~_matching(ids, "^(?-i:NAN|Nan|Na)$")
    )
    rows = np.bincount(codes)
    if is_word.any() and columns.price:
        is_word &= 2 * np.bincount(codes, columns.price.values > 0) <= rows
    for cells in sales.columns.values() if is_word.any() and sales.is_long else ():
        if is_text(cells.type) and len(sales.pairs(cells)) <= len(ids) >= 2 * len(cells.unique()) > 2:
            is_word &= 2 * np.bincount(codes, ~np.asarray(is_missing(cells))) <= rows
    return _commonest(is_word, rows)


def _have_odd_ids(ids: pa.Array) -> np.ndarray:
    """Where nearly all ids have a run of digits, those that have none."""
    is_usual = _matching(ids, r"\d{3}")
    return ~is_usual & (is_usual.mean() >= 0.9)


def _matching(text: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern, ignore_case=True).to_numpy(zero_copy_only=False)


def _commonest(chosen: np.ndarray, rows: np.ndarray) -> list[int]:
    places = np.flatnonzero(chosen & (rows >= min(_LEAST_ROWS, rows.max() / 2)))
    return list(map(int, places[np.argsort(-rows[places], kind="stable")][:_MOST]))
