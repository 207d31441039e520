"""Whole commands on the embedded engine, from a file to a written result, beside scripts that do the same."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from bench import shell
from bench.measuring import Table, agree, in_turn
from bench.shop import Shop
from bench.workloads import FOLDER

_SCRIPT = Path(__file__).parents[2] / "peer_script.py"
_LONG = ("--basket", "order", "--item", "sku")
_SMALL, _MEDIUM, _LARGE = Shop(25_000), Shop(190_000), Shop(1_300_000)
_INPUTS = {
    "25,000 lines": (_SMALL, "lines.csv", 50, ()),
    "80,000 lines": (Shop(80_000), "lines.csv", 40, ()),
    "Long Parquet, 1.5 million rows": (_MEDIUM, "long.parquet", 190, _LONG),
    "Long CSV, 1.5 million rows": (_MEDIUM, "long.csv", 190, _LONG),
    "Long Parquet, 10 million rows": (_LARGE, "long.parquet", 1300, _LONG),
    "Long CSV, 10 million rows": (_LARGE, "long.csv", 1300, _LONG),
}


def run() -> None:
    table = Table("Whole commands beside scripts")
    for name, (shop, file, min_count, flags) in _INPUTS.items():
        works = {"ours": partial(shell.mine, shop / file, *flags, "--min-count", min_count)}
        works["ours"]()
        for peer in ("rusket", "pyfim"):
            works[peer] = partial(
                shell.run, sys.executable, _SCRIPT, peer, shop / file, min_count, FOLDER / peer
            )
            agree(shell.manifest()["itemsets"], int(works[peer]().out), f"{name} with {peer}")
        ours, rusket, pyfim = in_turn(works, warm=False).values()
        table.add(
            {
                "Input": name,
                "Itemsets": shell.manifest()["itemsets"],
                "Basketry, s": ours,
                "rusket script, s": rusket,
                "pyfim script, s": pyfim,
                "Times rusket's": rusket / ours,
                "Times the faster": min(rusket, pyfim) / ours,
            }
        )
    _other_commands()


def _other_commands() -> None:
    table, plain = Table("Other whole commands"), (_MEDIUM / "long.csv", *_LONG, "--min-count", 190)
    named = ("--where", "quantity > 0", "--catalog", _MEDIUM / "products.csv", "--label", "name")
    times = in_turn({"plain": partial(shell.mine, *plain), "named": partial(shell.mine, *plain, *named)}, 5)
    added = f"{times['named'] / times['plain'] - 1:.0%} more than without"
    table.add(
        {"Command": f"`mine --where --catalog --label`, 1.5 million rows: {added}", "s": times["named"]}
    )

    small = (_SMALL / "lines.csv", "--min-support", "0.5%", "--min-confidence", 0.5)
    shell.mine(*small)
    cart = (_SMALL / "lines.csv").read_text().split("\n", 1)[0].split(",")
    works = {
        "`recommend --cart`": ("recommend", shell.RESULT, "--cart", *cart),
        "`export` to CSV": ("export", shell.RESULT, "--to", FOLDER / "rules.csv", "--overwrite"),
        "`report`": ("report", shell.RESULT, "--to", FOLDER / "report.html", "--overwrite"),
    }
    rules = shell.manifest()["rules"]
    for name, seconds in in_turn(
        {name: partial(shell.run, "basketry", *words) for name, words in works.items()}
    ).items():
        table.add({"Command": f"{name}, {rules:,} rules", "s": seconds})
    with tempfile.TemporaryDirectory() as empty_cache:
        first = shell.mine(*small, NUMBA_CACHE_DIR=empty_cache)
    table.add({"Command": "A first `mine`, which compiles", "s": first.seconds})
