"""What an analyst would notice in the sales, each with the options that deal with it. All of it is advice."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import case_clashes, places_or_null
from basketry.input import Input
from basketry.pipeline.inspect.fees import fees, placeholders
from basketry.pipeline.inspect.naming import name_column
from basketry.pipeline.inspect.returns import Columns, not_sold, voided
from basketry.pipeline.inspect.sales import Sales
from basketry.run_log import plural

_SIZES = (20, 30, 50, 100, 200, 500, 1000, 2000, 5000)


class Finding(NamedTuple):
    kind: str
    text: str
    options: dict[str, Any]


def findings_in(sales: Sales, input: Input) -> list[Finding]:
    if not len(sales.items):
        return []
    if marks := _marks(input):
        return marks
    options, columns, products = input.options, Columns.of(sales), sales.products.dictionary
    among = "" if sales.is_whole else " (in a sample)"
    found = [Finding(each.kind, each.text + among, each.options) for each in not_sold(sales, columns)]
    label, names = name_column(sales, input)
    found += [
        Finding(each.kind, each.text + among, each.options) for each in voided(sales, input, label, names)
    ]
    for kind, chosen, what in (
        ("fees", fees(sales, columns, names), "Fees and adjustments, which no one chooses to buy"),
        ("placeholders", placeholders(sales, columns, names), "Stands for no item"),
    ):
        if chosen := [at for at in chosen if str(products[at]) not in map(str, options.exclude)]:
            shown = ", ".join(dict.fromkeys(repr(names[at].as_py()) for at in chosen))
            found.append(Finding(kind, f"{what}: {shown}", {"exclude": products.take(chosen).to_pylist()}))
    if not input.catalog.level:
        found += [] if options.max_basket_size else _long_baskets(sales, among)
        found += [] if options.fold_case else _case_clashes(products, names)
        if label and not input.catalog.label:
            found.append(Finding("names", f"{label} holds the items' names", {"label": label}))
    return found


def _marks(input: Input) -> list[Finding]:
    """ARFF is read as attributes, in which the items that a basket lacks would make most of the rules."""
    table = input.source.table
    if table is None or input.plan.format != "arff" or input.options.layout:
        return []
    values = set().union(*map(table.sample, range(len(table.schema))))
    text = "Every attribute is 0 or 1, so 0 probably means that the item is absent"
    return [Finding("marks", text, {"layout": "one-hot"})] if values == {"0", "1"} else []


def with_findings(options: dict[str, Any], findings: list[Finding]) -> dict[str, Any]:
    advised = options | {name: value for each in findings for name, value in each.options.items()}
    if conditions := conditions_of(findings):
        advised["where"] = " AND ".join([*[f"({options.get('where')})"] * ("where" in options), *conditions])
    if excluded := [item for each in findings for item in each.options.get("exclude", ())]:
        advised["exclude"] = (*options.get("exclude", ()), *excluded)
    return advised


def conditions_of(findings: list[Finding]) -> list[str]:
    return [each.options["where"] for each in findings if "where" in each.options]


def _long_baskets(sales: Sales, among: str) -> list[Finding]:
    """A few baskets far above the usual size, which hold most pairs and so would make most rules."""
    width = len(sales.products.dictionary)
    cells = pc.unique(
        np.asarray(sales.baskets.indices, np.int64) * width + np.asarray(sales.products.indices)
    )
    sizes = np.bincount(np.asarray(cells) // width)
    usual, pairs = np.median(sizes), sizes * (sizes - 1.0)
    most = next((size for size in _SIZES if size >= max(5 * usual, np.quantile(sizes, 0.95))), _SIZES[-1])
    if 2 * pairs[large := sizes > most].sum() <= pairs.sum():
        return []
    text = (
        f"Very long baskets: {plural(int(large.sum()), 'basket')} of over {most:,} items{among}, "
        f"where {usual:.0f} is usual, with {pairs[large].sum() / pairs.sum():.0%} of all the pairs"
    )
    return [Finding("long_baskets", text, {"max_basket_size": most})]


def _case_clashes(products: pa.Array, names: pa.Array) -> list[Finding]:
    """Ids in which case matters, as in base 62, have different names."""
    clashes = case_clashes(products, 100) if is_text(products.type) else []
    named = (names.take(places_or_null(pa.array(clash), products)) for clash in clashes)
    alike = [
        clash for clash, own in zip(clashes, named, strict=True) if len(pc.utf8_lower(own).unique()) == 1
    ]
    if not clashes or 4 * len(alike) < len(clashes):
        return []
    text = f"Some items differ only in letter case, such as {' and '.join(map(repr, alike[0]))}"
    return [Finding("case", text, {"fold_case": True})]
