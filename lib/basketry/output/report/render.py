"""Putting the page together, within its size limit."""

import os
from pathlib import Path
from typing import Any

import jinja2

from basketry.errors import InputError
from basketry.output import about
from basketry.output.report.contents import Contents, gather
from basketry.output.report.findings import Finder
from basketry.output.report.item_map.links import LINKS_OF_AN_ITEM, why_no_map
from basketry.output.report.names import Names, cut, labels_of
from basketry.output.report.payload import packed_listing, packed_map
from basketry.output.report.scopes import is_mined
from basketry.output.whole_file import whole_file
from basketry.redact import redact
from basketry.run_log import plural
from basketry.store.readable import Readable

MAX_BYTES = 4_900_000
_EXCLUDED_NAMES = 1_000


def write_report(
    result: Readable, to: str | os.PathLike[str], overwrite: bool = False, title: str | None = None
) -> None:
    """Write the report of a result to the file `to`."""
    if Path(to).suffix.lower() not in (".html", ".htm"):
        raise InputError("--to needs a file name that ends in .html.")
    if not (result.kind.brief and result.has(result.kind.name)):
        raise InputError(
            "A report shows what a search of baskets found. Export this result to an .xlsx file."
        )
    with whole_file(to, overwrite, result) as path:
        contents, template = gather(result), _template()
        subject = "What goes together" if is_mined(result) else result.kind.title
        title = title or f"{subject} in {about.source_name(result.manifest)}"
        while True:
            page = template.render(_values(result, contents), title=title).encode(errors="replace")
            # Long names and long itemsets make some rows far heavier than others.
            if len(page) <= MAX_BYTES or contents.is_empty:
                break
            contents = contents.shortened()
        path.write_bytes(page)


def _values(result: Readable, contents: Contents) -> dict[str, Any]:
    manifest, listings = result.manifest, contents.listings
    excluded = [str(item) for item in manifest.get("excluded", [])[:_EXCLUDED_NAMES]]
    mapped = [item for each in contents.maps if each for item in each.ids]
    names = Names(listings.values(), mapped + excluded, labels_of(result))
    tables = {id: names.with_positions(listing) for id, listing in listings.items()}
    maps = [packed_map(each, names) if each and each.groups else None for each in contents.maps]
    scopes = [scope._replace(name=cut(scope.name)) for scope in contents.scopes]
    finder = Finder(result, contents, tables, names.shown)
    unit = result.kind.unit
    return {
        "manifest": manifest,
        "kind": result.kind,
        "unit": unit,
        "scopes": scopes,
        "names": names.shown,
        "contents": contents,
        "listings": listings,
        "findings": [finder.of(at) for at in range(len(scopes))],
        "maps": maps,
        "no_map": why_no_map(result),
        "links_of_an_item": LINKS_OF_AN_ITEM,
        "data": {
            "names": names.shown,
            "ids": names.ids,
            "excluded": [names.position_of[item] for item in excluded],
            "by": manifest.get("by"),
            "unit": unit,
            "scopes": [
                {"name": scope.name, "minCount": scope.min_count, "map": own}
                for scope, own in zip(scopes, maps, strict=True)
            ],
            "listings": {id: packed_listing(each, tables[id], len(scopes)) for id, each in listings.items()},
        },
    }


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("basketry.output.report", "page"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "ensure_ascii": False,
        "allow_nan": False,
    }
    environment.globals["about"] = about
    environment.filters.update(figure=_figure, plural=plural, redact=redact)
    return environment.get_template("report.html")


def _figure(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
