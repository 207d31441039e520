"""The column that holds the items' names."""

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import Cleaning, places_or_null, written
from basketry.input import Input
from basketry.input.items.pairs import commonest
from basketry.pipeline.inspect.sales import Sales


def name_column(sales: Sales, input: Input) -> tuple[str | None, pa.Array]:
    """The column, if there is one, and for each product its name or else its id."""
    products, given = sales.products.dictionary, input.catalog.label
    ids, found = written(products), {}
    for name, cells in sales.columns.items() if sales.is_long else ():
        if is_text(cells.type) and _wordiness(cells[:1000].drop_null()) > 0.5:
            pairs = sales.pairs(cells)
            # A name changes now and then, but it belongs to the item and not to the order.
            if len(pairs) <= 1.5 * len(products):
                found[name] = commonest(pairs)
    for table in input.catalogs[:1] if not input.catalog.level else ():
        for at, name in enumerate(table.names):
            sample = pa.array(table.sample(at), pa.string())
            if (
                name not in sales.columns
                and _wordiness(sample) > 0.5
                and 2 * len(sample.unique()) > len(sample)
            ):
                found[name] = input.values(name, products, Cleaning(input.source.from_text))
    names = {
        name: pairs["value"].take(places_or_null(products, pairs["item"])).combine_chunks()
        for name, pairs in found.items()
    }
    # A category belongs to the item too, but many items share it.
    telling = [name for name, own in names.items() if 2 * pc.count_distinct(own).as_py() > len(products)]
    best = given if given in names else max(telling, key=lambda name: _merit(names[name]), default=None)
    if best is None or (not given and _wordiness(ids) >= _wordiness(names[best].drop_null()) - 0.1):
        return None, ids
    return best, pc.coalesce(names[best], ids)


def _merit(names: pa.Array) -> tuple[float, int]:
    return round(_wordiness(names.drop_null()), 1), pc.count_distinct(names).as_py()


def _wordiness(text: pa.Array) -> float:
    """The share of values that have a word in them, as a code, a link or a date has not."""
    has_word = pc.match_substring_regex(text, r"(^|\s)[\pL'-]{2,}[\s,.]|(^|\s)\pL{2,}$")
    return float(has_word.true_count / max(len(text), 1))
