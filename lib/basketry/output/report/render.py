"""Putting the page together, within its size limit."""

import math
import os
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2

from basketry.core.rules.differences import LEVEL
from basketry.errors import InputError
from basketry.output import about
from basketry.output.report.contents import CLEAR_COUNT, Contents, gather
from basketry.output.report.findings import clear_score, findings
from basketry.output.report.payload import columns, cut, packed
from basketry.output.whole_file import whole_file
from basketry.redact import redact
from basketry.run_log import plural
from basketry.store.readable import Readable

MAX_BYTES = 4_900_000


def write_report(
    result: Readable, to: str | os.PathLike[str], overwrite: bool = False, title: str | None = None
) -> None:
    """Write the report of a result to the file `to`."""
    if Path(to).suffix.lower() not in (".html", ".htm"):
        raise InputError("--to needs a file name that ends in .html.")
    if not result.has("itemsets"):
        raise InputError(
            "A report shows a result of mine, rules or companions. Export this one to an .xlsx file."
        )
    with whole_file(to, overwrite, result) as path:
        contents, template = gather(result), _template()
        title = title or f"What goes together in {about.source_name(result.manifest)}"
        while True:
            page = template.render(_values(result, contents), title=title).encode(errors="replace")
            # Long names and long itemsets make some rows far heavier than others.
            if len(page) <= MAX_BYTES or not contents.tables:
                break
            contents = contents.shortened()
        path.write_bytes(page)


def _values(result: Readable, contents: Contents) -> dict[str, Any]:
    manifest = result.manifest
    names, tables = packed(contents)
    scopes = [scope._replace(name=cut(scope.name)) for scope in contents.scopes]
    # An item's companions are the best of all the other items, and a finding the best of all pairs or rules.
    items = manifest.get("frequent_items") or len(names)
    tests = [max(math.comb(items, 2), contents.totals["rules"][at]) for at in range(len(scopes))]
    return {
        "manifest": manifest,
        "has_rules": result.has("rules"),
        "has_companions": result.has("companions"),
        "scopes": scopes,
        "names": names,
        "tables": tables,
        "totals": contents.totals,
        "held": {name: Counter(rows["scope"].to_pylist()) for name, rows in tables.items()},
        "tested": contents.tested,
        "findings": [findings(tables, at, bool(scope.name), tests[at]) for at, scope in enumerate(scopes)],
        "data": {
            "names": names,
            "scopes": [{"name": scope.name, "baskets": scope.baskets} for scope in scopes],
            "by": manifest.get("by"),
            "clearScore": clear_score(items - 1),
            "clearCount": CLEAR_COUNT,
            "significance": LEVEL,
            "tables": {name: columns(rows) for name, rows in tables.items()},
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
    environment.filters.update(figure=_figure, percent=about.percent, plural=plural, redact=redact)
    return environment.get_template("report.html")


def _figure(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
