"""--join and `baskets` as whole commands, beside the DuckDB script that each of them replaces."""

import json
import os
import sys
from functools import partial

from bench import shell
from bench.measuring import Table, agree, in_turn
from bench.shop import Shop
from bench.workloads import FOLDER

_BASKETS = int(os.environ.get("BENCHMARK_BASKETS", 1_300_000))
_FLAGS = ("--basket", "order", "--item", "sku", "--min-support", "0.1%", "--json")
_JOINED = FOLDER / "joined.parquet"


def run() -> None:
    shop, table = Shop(_BASKETS), Table("Joins, and the baskets of an itemset")
    sales, people, products = shop / "long.csv", shop / "people.csv", shop / "products.csv"
    for name, other, key, condition in (
        ("`--join` on the order", people, "order", "age < 35"),
        ("`--join` on the product", products, "sku", "aisle < 12"),
    ):
        joined = (
            f"""SELECT "order", sku FROM '{sales}' LEFT JOIN '{other}' USING ("{key}") WHERE {condition}"""
        )

        def by_script(joined: str = joined) -> dict:
            _duckdb(f"COPY ({joined}) TO '{_JOINED}'")
            return json.loads(shell.mine(_JOINED, *_FLAGS).out)

        ours = partial(shell.mine, sales, *_FLAGS, "--join", other, "--on", key, "--where", condition)
        answers = [(each["baskets"], each["itemsets"]) for each in (json.loads(ours().out), by_script())]
        agree(*answers, name)
        _add(table, name, in_turn({"ours": ours, "theirs": by_script}, warm=False))
    items = json.loads(shell.mine(sales, *_FLAGS).out)["top_itemsets"][0]["items"]
    listed = ", ".join(f"'{item}'" for item in items)
    having = f"count(DISTINCT sku) FILTER (sku IN ({listed})) = {len(items)}"
    query = f"""SELECT "order", list(DISTINCT sku) FROM '{sales}' GROUP BY 1 HAVING {having}"""
    ours = partial(
        shell.run,
        "basketry",
        "baskets",
        shell.RESULT,
        "--to",
        _JOINED,
        "--overwrite",
        "--json",
        "--with",
        *items,
    )
    theirs = partial(_duckdb, f"COPY ({query}) TO '{_JOINED}'")
    agree(json.loads(ours().out)["baskets"], int(theirs()), "baskets")
    _add(table, "`baskets`", in_turn({"ours": ours, "theirs": theirs}, warm=False))


def _duckdb(statement: str) -> str:
    """Runs it in a process of its own, and gives the number of rows that it wrote."""
    script = "import duckdb, sys; print(duckdb.connect().execute(sys.argv[1]).fetchone()[0])"
    return shell.run(sys.executable, "-c", script, statement).out.split()[-1]


def _add(table: Table, name: str, times: dict[str, float]) -> None:
    ours, theirs = times["ours"], times["theirs"]
    table.add({"Work": name, "Basketry s": ours, "With DuckDB s": theirs, "Times as fast": theirs / ours})
