"""Putting the page together, within its size limit."""

import os
from pathlib import Path

import jinja2
import vl_convert
from markupsafe import Markup

from basketry.errors import InputError
from basketry.output.report import summary
from basketry.output.report.contents import gather
from basketry.output.report.payload import payload
from basketry.output.whole_file import whole_file
from basketry.store.result import Stored

MAX_BYTES = 4_900_000


def write_report(stored: Stored, to: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write the report of a result to the file `to`."""
    if Path(to).suffix.lower() not in (".html", ".htm"):
        raise InputError("--to needs a file name that ends in .html.")
    with whole_file(to, overwrite, stored) as path:
        path.write_bytes(_page(stored))


def _page(stored: Stored) -> bytes:
    contents = gather(stored)
    template = _template()
    # The bundle is built from sources inside the package, without the network.
    vega = Markup(vl_convert.javascript_bundle())  # type: ignore[call-arg]
    while True:
        page = template.render(
            manifest=stored.manifest, contents=contents, data=payload(contents), summary=summary, vega=vega
        ).encode()
        # Long names and long itemsets make some rows far heavier than others.
        if len(page) <= MAX_BYTES or not contents.size:
            return page
        contents = contents.shortened()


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
    environment.filters["figure"] = summary.figure
    return environment.get_template("report.html")
