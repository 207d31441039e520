"""Reading carts as the mined baskets were read."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from basketry.core.items.labels import Cleaning
from basketry.errors import InputError, NeedsSparkError
from basketry.input import Input
from basketry.input.columns import has_column
from basketry.options import CatalogOptions, InputOptions
from basketry.pipeline.serving.items import mined_cleaning
from basketry.store.readable import Readable

_LAYOUT = {"layout", "basket", "item", "items", "fill_down", "bins"}
# These describe one kind of file, and would misread another.
_FILE = {"header", "separator", "encoding", "format"}


class Carts(NamedTuple):
    input: Input
    cleaning: Cleaning


def with_segments(catalog: CatalogOptions, by: str | None, result: Readable | None) -> CatalogOptions:
    """Carts need a segment exactly if the rules have one, which they hold in the column `by`."""
    if catalog.by and not by:
        raise InputError(
            f"These rules were mined without --by, so --by {catalog.by[0]} has no rules to choose from."
        )
    return replace(catalog, by=catalog.by or (result.manifest["request"].get("by") if result else by))


def open_carts(asked: Input, result: Readable | None) -> Carts:
    """The result's flags stand in for those that were not given, as far as they fit this input."""
    if result is None:
        return Carts(asked, asked.cleaning)
    input, request, mined = _laid_out(asked, result), result.manifest["request"], mined_cleaning(result)
    if "level" in request and not input.catalog.level:
        leveled = replace(input.catalog, level=request["level"])
        table = input.source.table
        if input.catalog.catalog or (table and all(has_column(table.names, name) for name in leveled.level)):
            input = replace(input, catalog=leveled)
        elif mined.levels is None:
            input = replace(input, catalog=replace(leveled, catalog=request.get("catalog")))
    own = input.cleaning._replace(
        exclude=input.cleaning.exclude + mined.exclude, item_column=mined.item_column
    )
    return Carts(input, own if input.catalog.level else own._replace(levels=mined.levels))


def _laid_out(asked: Input, result: Readable) -> Input:
    """With the most of the inherited flags under which the input opens."""
    request, given = result.manifest["request"], asked.options.given()
    same_files = _suffixes(asked.paths) == _suffixes(result.manifest["input"]["paths"])
    file = _FILE if same_files else {"separator"} if "items" in request else set()
    layout = (
        _LAYOUT if not given.keys() & {"layout", "item", "items"} else _LAYOUT - {"layout", "item", "items"}
    )

    def inheriting(names: set[str]) -> Input:
        inherited: dict[str, Any] = {name: request[name] for name in request.keys() & {*names, "fold_case"}}
        input = replace(asked, options=InputOptions(**inherited | given))
        _ = input.source
        return input

    for names in (layout | file, layout, file):
        try:
            return inheriting(names)
        except NeedsSparkError:
            raise
        except InputError:
            continue
    return inheriting(set())


def _suffixes(paths: list[str]) -> set[str]:
    return {PurePosixPath(path).suffix.lower() for path in paths}
