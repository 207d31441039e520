"""Reading carts as the mined baskets were read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import Cleaning, written
from basketry.engine.table import Table
from basketry.errors import InputError, NeedsSparkError
from basketry.input import Input
from basketry.input.columns import has_column
from basketry.input.items.levels import EXCLUDED
from basketry.input.replay import laid_out_like
from basketry.input.where.stored import confined
from basketry.options import CatalogOptions, InputOptions, TimedOptions
from basketry.options.commands.serving import HistoryOptions
from basketry.passes.serving.baskets import Baskets
from basketry.passes.serving.history import History
from basketry.pipeline.serving.items import attributes_of, mined_cleaning
from basketry.store.readable import Readable

Catalog = TypeVar("Catalog", bound=CatalogOptions)
NO_HISTORY_OF_ATTRIBUTES = "These rules are about the columns of a table, which has no history of purchases."


def with_segments(catalog: Catalog, by: str | None, result: Readable | None) -> Catalog:
    """Carts need a segment exactly if the rules have one, which they hold in the column `by`."""
    if catalog.by and not by:
        raise InputError(
            f"These rules were mined without --by, so --by {catalog.by[0]} has no rules to choose from."
        )
    mined = result.manifest["request"].get("by", ()) if result else (by,) if by else ()
    return replace(catalog, by=catalog.by or confined({"by": mined})["by"])


def open_carts(asked: Input, result: Readable | None) -> Baskets:
    """The result's flags stand in for those that were not given, as far as they fit this input."""
    if result is None:
        return Baskets(asked, asked.cleaning)
    input = _laid_out(asked, result)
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
    return Baskets(input, _with_categories(own, result) if is_text(input.source.item_type) else own)


def _laid_out(asked: Input, result: Readable) -> Input:
    try:
        return laid_out_like(asked, result.manifest)
    except InputError:
        # No layout fits an input that lacks the column of --by, --customer or --time. This says which.
        bare = CatalogOptions(asked.catalog.catalog, asked.catalog.join, asked.catalog.on)
        _ = replace(
            laid_out_like(replace(asked, catalog=bare), result.manifest), catalog=asked.catalog
        ).source
        raise


def open_history(asked: Input, options: HistoryOptions, result: Readable | None) -> History | None:
    """The history for the carts that were `asked` for. It is read as they are, but for --where and --by."""
    catalog = asked.catalog
    assert isinstance(catalog, TimedOptions)
    if not options.history:
        if catalog.time:
            raise InputError("--time puts a history in order. Give that with --history INPUT.")
        return None
    if not (catalog.customer and catalog.time):
        raise InputError(
            "--history needs --customer COLUMN and --time COLUMN, which the carts must have too."
        )
    if result is None:
        raise InputError("`history` needs the list of items, which rules alone lack. Give the result itself.")
    if attributes_of(result.manifest):
        raise InputError(NO_HISTORY_OF_ATTRIBUTES)
    data, where = as_data(options.history, "--history"), options.history_where

    def opened(reading: InputOptions) -> Baskets:
        return open_carts(replace(asked, data=data, options=reading, catalog=replace(catalog, by=())), result)

    try:
        baskets = opened(replace(asked.options, where=where, from_table=None))
    except InputError as error:
        if isinstance(error, NeedsSparkError):
            raise
        try:
            # The carts may have a layout of their own, and the history that of the mined baskets.
            baskets = opened(InputOptions(where=where))
        except InputError:
            raise InputError(f"--history: {error.message}", *error.tries) from None
    return History(baskets, options.new_only)


def as_data(given: Sequence[Any], flag: str) -> list[str] | Table:
    """What an option that names further input holds: paths, or one table."""
    if not any(isinstance(each, Table) for each in given):
        return list(map(str, given))
    if len(given) > 1:
        raise InputError(f"{flag} takes paths, or one table. Put the tables together first.")
    table: Table = given[0]
    return table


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
