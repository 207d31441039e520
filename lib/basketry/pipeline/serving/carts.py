"""Reading carts as the mined baskets were read."""

from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import Cleaning, written
from basketry.errors import InputError
from basketry.input import Input
from basketry.input.columns import has_column
from basketry.input.items.levels import EXCLUDED
from basketry.input.replay import laid_out_like
from basketry.input.where.stored import confined
from basketry.options import CatalogOptions
from basketry.pipeline.serving.items import mined_cleaning
from basketry.store.readable import Readable


class Carts(NamedTuple):
    input: Input
    cleaning: Cleaning


def with_segments(catalog: CatalogOptions, by: str | None, result: Readable | None) -> CatalogOptions:
    """Carts need a segment exactly if the rules have one, which they hold in the column `by`."""
    if catalog.by and not by:
        raise InputError(
            f"These rules were mined without --by, so --by {catalog.by[0]} has no rules to choose from."
        )
    mined = result.manifest["request"].get("by", ()) if result else (by,) if by else ()
    return replace(catalog, by=catalog.by or confined({"by": mined})["by"])


def open_carts(asked: Input, result: Readable | None) -> Carts:
    """The result's flags stand in for those that were not given, as far as they fit this input."""
    if result is None:
        return Carts(asked, asked.cleaning)
    input = laid_out_like(asked, result.manifest)
    request, mined = result.manifest["request"], mined_cleaning(result)
    if "level" in request and not input.catalog.level:
        leveled = replace(input.catalog, level=request["level"])
        table = input.source.table
        in_rows = table is not None and all(has_column(table.names, name) for name in leveled.level)
        # Only the stored levels know the products that were excluded.
        if leveled.catalog or (in_rows and EXCLUDED not in mined.exclude):
            input = replace(input, catalog=leveled)
        elif mined.levels is None:
            input = replace(input, catalog=replace(leveled, catalog=request.get("catalog", ())))
    own = input.cleaning if input.catalog.level else input.cleaning._replace(levels=mined.levels)
    own = own._replace(exclude=own.exclude + mined.exclude, item_column=mined.item_column)
    return Carts(input, _with_categories(own, result) if is_text(input.source.item_type) else own)


def _with_categories(cleaning: Cleaning, result: Readable) -> Cleaning:
    """A cart may name a category too, unless a product has that name."""
    if (levels := cleaning.levels) is None:
        return cleaning
    names, products = levels["value"].unique(), written(levels["item"].combine_chunks())
    names = names.filter(pc.invert(pc.is_in(names, products)))
    if result.has("items"):
        # A product that the catalog lacks was mined as sku=NAME.
        mined = written(result.table("items")["item"].combine_chunks())
        names = names.filter(pc.invert(pc.is_in(cleaning.beside_categories(names), mined)))
    parts = [levels.set_column(0, "item", products), pa.table({"item": names, "value": names})]
    return cleaning._replace(levels=pa.concat_tables(parts).combine_chunks())
