"""`bundles` and `substitutes` on ten million rows, each as a multiple of `companions` with the same flags."""

from functools import partial

import duckdb

from bench import shell
from bench.measuring import Table, agree, in_turn
from bench.shop import Shop
from bench.workloads import FOLDER

_LONG = ("--basket", "order", "--item", "sku")
_VALUE, _CUSTOMER = ("--value", "quantity"), ("--customer", "customer")
# The baskets that hold all the items of the best row, counted without Basketry.
_RECOUNT = """
WITH best AS (SELECT {items} AS items, freq FROM '{result}/*.parquet' ORDER BY evidence DESC LIMIT 1),
holders AS (
    SELECT 1 FROM '{sales}' sales, best WHERE list_contains(items, sku)
    GROUP BY sales.order HAVING count(DISTINCT sku) = max(len(items))
)
SELECT (SELECT freq FROM best), (SELECT count(*) FROM holders)
"""


def run(baskets: int = 1_300_000) -> None:
    shop, table = Shop(baskets), Table("Bundles and substitutes, beside `companions`")
    within = ("--catalog", shop / "products.csv", "--within", "aisle")
    cases = [
        ("bundles", _VALUE, (), "items"),
        ("substitutes", _CUSTOMER, within, "[item, substitute]"),
        ("substitutes", (), within, "[item, substitute]"),
    ]
    for command, shared, own, items in cases:
        runs = {
            name: partial(
                shell.run,
                "basketry",
                name,
                shop / "long.csv",
                *_LONG,
                *flags,
                "-o",
                FOLDER / name,
                "--overwrite",
            )
            for name, flags in (("companions", shared), (command, (*shared, *own, "--min-results", 0)))
        }
        times = in_turn(runs)
        recount = _RECOUNT.format(items=items, result=FOLDER / command / command, sales=shop / "long.parquet")
        ((stored, counted),) = duckdb.sql(recount).fetchall()
        agree(stored or 0, counted, f"the baskets of the best of the {command}")
        row = {"Command": f"`{' '.join([command, *shared[:1], *own[2:3]])}`", "s": times[command]}
        table.add(
            row | {"`companions`, s": times["companions"], "Ratio": times[command] / times["companions"]}
        )
