"""Each feature through each interface, on a small and a large input."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.csv
import pyarrow.parquet as pq

import basketry
from basketry import local
from basketry.options import as_flags
from bench import shell
from bench.measuring import Table, agree, median_time, timed
from bench.session import SAVED, spark
from bench.shop import Shop
from bench.workloads import FOLDER

_ROOT, _RULES = Path(__file__).parents[4], FOLDER / "rules"
_TRAINED = FOLDER / "trained"
_SHOPS = (Shop(20_000), Shop(1_300_000))
_SUPPORT, _LONG = {"min_support": "0.1%"}, {"basket": "order", "item": "sku"}
_MINING: dict[str, tuple[str, dict[str, Any]]] = {
    "Lines, CSV": ("lines.csv", _SUPPORT),
    "Long, CSV": ("long.csv", _SUPPORT | _LONG),
    "Long, Parquet": ("long.parquet", _SUPPORT | _LONG),
    "Cells, CSV": ("cells.csv", _SUPPORT | {"items": "items"}),
    "One-hot, CSV": ("one-hot.csv", _SUPPORT | {"layout": "one-hot"}),
    "Lists, JSON Lines": ("lists.jsonl", _SUPPORT),
    "Lists, Parquet": ("lists.parquet", _SUPPORT),
    "Closed": ("lists.parquet", _SUPPORT | {"kind": "closed"}),
    "Maximal": ("lists.parquet", _SUPPORT | {"kind": "maximal"}),
    "Generators": ("lists.parquet", _SUPPORT | {"kind": "generators"}),
    "Top 10,000": ("lists.parquet", {"top_k": 10_000}),
    "20 segments": ("lists.parquet", {"min_support": "0.2%", "min_count": 10, "by": "store"}),
    "Rules": ("lists.parquet", _SUPPORT | {"min_confidence": 0.5}),
    "Rules, none redundant": ("lists.parquet", _SUPPORT | {"min_confidence": 0.5, "drop_redundant": True}),
}
_SUBMITTED = ("Long, CSV", "Rules", "Companions", "Recommend 3 a cart")
_INTERFACES = ("CLI", "spark-submit", "Spark API", "In memory")
Works = dict[str, Callable[[], Any]]


def _commands(job: str, *arguments: Any) -> Works:
    words = (*arguments, "-o", SAVED, "--overwrite")
    submit = (_ROOT / "scripts/submit", "--master", "local[*]", _ROOT / f"jobs/{job}.py")
    return {
        "CLI": partial(shell.run, "basketry", job, *words),
        "spark-submit": partial(shell.run, *submit, *words),
    }


def _mining(path: Path, options: dict[str, Any]) -> Works:
    def on_spark() -> None:
        basketry.mine(path, spark=spark(), **options).save(SAVED, overwrite=True)

    works = _commands("mine", path, *as_flags(options)) | {"Spark API": on_spark}
    if path.name in ("lines.csv", "lists.jsonl"):
        return works
    table = pq.read_table(path) if path.suffix == ".parquet" else pyarrow.csv.read_csv(path)

    def in_memory() -> None:
        result, saved = local.mine(table, **options), json.loads(Path(SAVED, "manifest.json").read_text())
        tables = [name for name in ("itemsets", "rules") if name in saved]
        agree(
            *(
                [len(result.table(name)) for name in tables],
                [saved["tables"][name]["rows"] for name in tables],
            ),
            path.name,
        )

    return works | {"In memory": in_memory}


def _from_stored(shop: Shop) -> dict[str, Works]:
    carts = shop / "lists.parquet"
    in_memory = pq.read_table(carts)
    basketry.mine(carts, spark=spark(), min_support="0.1%", min_confidence=0.5).save(_RULES, overwrite=True)
    # `evaluate` leaves out the baskets that were mined, so its rules come from one store's.
    local.mine(carts, where="store = 0", min_support="0.2%", min_confidence=0.5).save(
        _TRAINED, overwrite=True
    )

    def rules() -> None:
        basketry.load(spark(), _RULES).with_rules(min_confidence=0.7).save(SAVED, overwrite=True)

    def recommend() -> None:
        suggestions = basketry.recommend(basketry.load(spark(), _RULES), carts, limit=3)
        suggestions.write.mode("overwrite").parquet(str(FOLDER / "suggestions"))

    def to_file(command: str, name: str, *flags: str) -> Works:
        return {
            "CLI": partial(
                shell.run, "basketry", command, _RULES, *flags, "--to", FOLDER / name, "--overwrite"
            )
        }

    return {
        "Rules of a stored result": _commands("rules", _RULES, "--min-confidence", 0.7)
        | {"Spark API": rules},
        "Recommend 3 a cart": _commands("recommend", _RULES, carts, "--limit", 3) | {"Spark API": recommend},
        "Companions": _commands("companions", carts)
        | {
            "Spark API": lambda: basketry.companions(carts, spark=spark()).save(SAVED, overwrite=True),
            "In memory": lambda: local.companions(in_memory).table("companions"),
        },
        "Evaluate": {
            "CLI": partial(shell.run, "basketry", "evaluate", _TRAINED, carts),
            "Spark API": lambda: basketry.evaluate(basketry.load(spark(), _TRAINED), carts),
            "In memory": lambda: local.evaluate(local.load(_TRAINED), in_memory),
        },
        "Inspect": {"CLI": partial(shell.run, "basketry", "inspect", carts)},
        **{
            f"Export, {kind}": to_file("export", f"rules.{kind}", "--table", "rules")
            for kind in ("csv", "jsonl", "xlsx")
        },
        "Report": to_file("report", "report.html"),
    }


def _seconds(interface: str, work: Callable[[], Any]) -> float:
    """A command runs once. A call is timed warm, and three times if it is short."""
    if interface in ("CLI", "spark-submit"):
        return timed(work)[0]
    return median_time(work, 3 if timed(work)[0] < 2 else 1)


def run() -> None:
    for shop in _SHOPS:
        table = Table(f"Seconds for each feature, on {shop.baskets:,} baskets")

        def add(name: str, works: Works, table: Table = table) -> None:
            # spark-submit adds the same ten seconds to every feature, so a few stand for all.
            timed_here = {
                key: work for key, work in works.items() if key != "spark-submit" or name in _SUBMITTED
            }
            times = {interface: _seconds(interface, work) for interface, work in timed_here.items()}
            table.add({"Feature": name} | {interface: times.get(interface, "") for interface in _INTERFACES})

        for name, (file, options) in _MINING.items():
            add(name, _mining(shop / file, options))
        for name, works in _from_stored(shop).items():
            add(name, works)
