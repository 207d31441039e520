"""Each command through each interface, on a small and a large long table in Parquet."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import basketry
from basketry import local
from basketry.options import as_flags
from bench import shell
from bench.measuring import Table, timed
from bench.session import SAVED, spark, write
from bench.shop import Shop
from bench.workloads import FOLDER

_ROOT, _RULES = Path(__file__).parents[4], FOLDER / "trained"
_SHOPS = (Shop(20_000), Shop(1_300_000))
_LONG, _SEARCH = {"basket": "order", "item": "sku"}, {"min_support": "0.1%", "min_confidence": 0.5}


class Feature(NamedTuple):
    command: str
    options: dict[str, Any]
    # Whether the command starts from a stored result, and whether it stores one.
    reads_result: bool = False
    stores: bool = True


def _features(shop: Shop) -> dict[str, Feature]:
    # `evaluate` leaves out the baskets that were mined, so the stored rules come from one store's.
    trained = local.mine(shop / "long.parquet", **_LONG, where="store = 0", top_k=20_000, min_confidence=0.5)
    trained.save(_RULES, overwrite=True)
    value, customer, timed_by = {"value": "quantity"}, {"customer": "customer"}, {"time": "day"}
    within = {"catalog": shop / "products.csv", "within": "aisle"}
    history = {"history": shop / "long.parquet", **customer, **timed_by}
    best_seller = trained.table("items")["item"][0].as_py()
    return {
        "`mine` with rules": Feature("mine", _LONG | _SEARCH),
        "`mine --value`": Feature("mine", _LONG | _SEARCH | value),
        "`mine --rank-by value`": Feature(
            "mine", _LONG | value | {"top_k": 10_000, "rank_by": "value", "min_count": 10}
        ),
        "`companions --customer`": Feature("companions", _LONG | customer),
        "`bundles`": Feature("bundles", _LONG | value),
        "`substitutes`": Feature("substitutes", _LONG | customer | within),
        "`sequences`": Feature("sequences", {"item": "sku", "min_support": "2%"} | customer | timed_by),
        "`baskets`": Feature("baskets", {"with_": [best_seller]}, reads_result=True, stores=False),
        "`recommend`": Feature("recommend", {"limit": 3}, reads_result=True),
        "`recommend --history`": Feature("recommend", {"limit": 3} | history, reads_result=True),
        "`evaluate`": Feature("evaluate", {}, reads_result=True, stores=False),
    }


def _works(feature: Feature, path: Path, rows: pa.Table) -> dict[str, Callable[[], Any]]:
    name, options, stored = feature.command, feature.options, [_RULES] * feature.reads_result
    output = ["-o", SAVED, "--overwrite", "--min-results", 0] * feature.stores
    words = [*stored, path, *as_flags(options), *output]
    submit = (_ROOT / "scripts/submit", "--master", "local[*]", _ROOT / f"jobs/{name}.py")

    def on_spark() -> None:
        found = getattr(basketry, name)(*stored, path, spark=spark(), **options)
        if isinstance(found, basketry.Result):
            found.save(FOLDER / "saved-by-call", overwrite=True)
        elif hasattr(found, "write"):
            write(found)

    def in_memory() -> None:
        found = getattr(local, name)(*stored, rows, **options)
        if isinstance(found, local.Result):
            found.table(found.outcome.kind.name)

    return {
        "CLI": partial(shell.run, "basketry", name, *words),
        "spark-submit": partial(shell.run, *submit, *words),
        "Spark API": on_spark,
        "In memory": in_memory,
    }


def run() -> None:
    for shop in _SHOPS:
        table, path = Table(f"Seconds for each command, on {shop.baskets:,} baskets"), shop / "long.parquet"
        rows = pq.read_table(path)
        for name, feature in _features(shop).items():
            works = _works(feature, path, rows)
            # The small input warms both APIs up, and compiles the kernels for all four.
            if shop == _SHOPS[0]:
                works["In memory"]()
                works["Spark API"]()
            table.add({"Command": name} | {interface: timed(work)[0] for interface, work in works.items()})
