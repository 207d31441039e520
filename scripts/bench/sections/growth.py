"""Every option of every command at a usual size and at ten times that, on sparse and on dense baskets.

The commands run in this process on the embedded engine, so that no start-up hides how their time grows.
"""

import contextlib
import io
import json
import shlex
import shutil
from typing import Any

from basketry import cli
from basketry.cli.commands import basketry
from bench.measuring import Table, timed
from bench.shop import Shop
from bench.workloads import FOLDER

_SHOPS = {
    "sparse": (Shop(20_000), Shop(200_000)),
    "dense": (Shop(5_000, dense=True), Shop(50_000, dense=True)),
}
_SUPPORT = {"sparse": "--min-support 0.2%", "dense": "--min-support 20%"}
_LONG = "{shop}/long.csv --basket order --item sku"
_NAMED = _LONG + " --catalog {shop}/products.csv"
_MINE, _RULES = f"mine {_NAMED} {{support}}", "rules {work}/plain"
_RULE_FLAGS = (
    *("--min-confidence 0.5", "--min-lift 1.1", "--min-interest 0.1", "--max-p-value 0.01", "--across aisle"),
    *("--min-confidence 0.9 --max-consequent all", "--min-confidence 0.5 --drop-redundant"),
    *("--antecedent 'Product no. 1*'", "--consequent 'Product no. 1*'"),
)
_COMMANDS = (
    f"{_MINE} --customer customer -o {{work}}/plain --overwrite",
    f"{_MINE} --min-confidence 0.5 --label name --output {{work}}/ruled --overwrite",
    f"{_MINE} --min-confidence 0.8 --by store --min-count 10 --max-length 3 -o {{work}}/stores --overwrite",
    *(f"{_MINE} {flags}" for flags in _RULE_FLAGS),
    *(f"{_MINE} --kind {kind}" for kind in ("closed", "maximal", "generators")),
    *(
        f"{_MINE} --algorithm {name}"
        for name in ("projection", "son --chunks 4", "apriori --pair-table triples")
    ),
    f"{_MINE} --algorithm pcy --buckets 1000000",
    f"{_MINE} --algorithm toivonen --attempts 1 --seed 1",
    f"{_MINE} --algorithm sample --sample-fraction 0.5 --lowering 0.9 --no-verify",
    f"{_MINE} --algorithm naive",
    f"{_MINE} --min-length 3 --max-length 4 --min-count 5 --max-results 9000000 --min-results 1",
    f"{_MINE} --where \"quantity > 0 AND day >= '2024-02-01'\"",
    f"{_MINE} --by \"IF(store > 9, 'a', 'b') AS half\"",
    f"{_MINE} --customer customer --min-customers 10 --min-confidence 0.5",
    f"{_MINE} --exclude 'Product no. 1*' --max-basket-size 20 --fold-case",
    f"{_MINE} --header --separator , --encoding cp1252 --format csv --fill-down order",
    f"{_MINE} --memory 4g --threads 2 --task-memory 64m",
    f"mine {_NAMED} --level aisle --top-k 1000",
    "mine {shop}/lines.csv --no-header {support}",
    "mine {shop}/cells.csv --items items {support}",
    "mine {shop}/cells.csv --items items --quantities --title-rows 0 --footer-rows 1 {support}",
    "mine {shop}/cells.xlsx --sheet Sales --items items {support}",
    "mine {shop}/one-hot.csv --layout one-hot {support}",
    "mine {shop}/people.csv --layout attributes --basket order --bins age=4 --min-support 1%",
    *(f"mine {{shop}}/{file} {{support}}" for file in ("lists.jsonl", "lists.parquet")),
    *(f"{_RULES} {flags}" for flags in (*_RULE_FLAGS, "--min-customers 10")),
    f"inspect {_NAMED}",
    f"companions {_NAMED} --limit all --min-count 3",
    f"companions {_NAMED} --value 'quantity * 2' --across aisle --max-p-value 0.05",
    f"companions {_NAMED} --companion-level aisle --customer customer --min-customers 3",
    f"companions {_NAMED} --for 'Product no. 1*'",
    "compare {work}/stores 1 2 --to {work}/compared.csv --overwrite",
    "recommend {work}/ruled --cart 'Product no. 1' --fill --limit 5",
    "recommend {work}/stores --cart 'Product no. 1' --segment 1 --rank-by lift",
    f"recommend {{work}}/ruled {_LONG} --limit 5 -o {{work}}/suggested --overwrite",
    f"evaluate {{work}}/ruled {_LONG}",
    *(
        f"export {{work}}/ruled --to {{work}}/rules.{kind} --overwrite"
        for kind in ("csv", "jsonl", "parquet")
    ),
    "export {work}/ruled --table rules --sort lift --limit 9000 --where 'lift > 1'"
    " --to {work}/rules.xlsx --overwrite",
    "report {work}/stores --title Stores --to {work}/report.html --overwrite",
)
# These say where a run happens or what it prints, and not what it does.
_UNTIMED = {
    "--master",
    "--remote",
    "--conf",
    "--from-table",
    "--engine",
    "--config",
    "--verbose",
    "--json",
    "--help",
}


def _timed(command: str, shop: Shop, support: str) -> tuple[float, int]:
    """The better of two times, and the rows of the answer."""
    words = shlex.split(
        command.format(shop=shop / "", work=FOLDER / f"growth-{shop.baskets}", support=support)
    )
    words += ["--json", *["--engine", "embedded"] * ("--algorithm" in words)]
    times = []
    for _ in range(2):
        with (
            contextlib.redirect_stdout(out := io.StringIO()),
            contextlib.redirect_stderr(said := io.StringIO()),
        ):
            seconds, status = timed(lambda: cli.run(words))
        if status:
            raise SystemExit(f"{words} ended with status {status}:\n{said.getvalue()}")
        times.append(seconds)
    summary: dict[str, Any] = json.loads(out.getvalue())
    sizes = (summary.get(name) for name in ("itemsets", "rules", "companions", "recommendations", "rows"))
    return min(times), sum(size for size in sizes if isinstance(size, int))


def run() -> None:
    flags = {
        flag for command in basketry.commands.values() for each in command.params for flag in each.opts[-1:]
    }
    if (
        missing := {flag for flag in flags if flag.startswith("--")}
        - _UNTIMED
        - set(" ".join(_COMMANDS).split())
    ):
        raise SystemExit(f"No command here has {', '.join(sorted(missing))}.")
    table = Table("Growth, from a usual size to ten times that")
    for command in _COMMANDS:
        row: dict[str, Any] = {
            "Command": command.replace(_NAMED, "LONG").replace(_LONG, "LONG").replace(" {support}", "")
        }
        for kind, shops in _SHOPS.items():
            (small, few), (large, many) = (_timed(command, shop, _SUPPORT[kind]) for shop in shops)
            allowed = max(10, many / max(few, 1))
            row |= {
                f"{kind}, s": large,
                f"{kind} growth": large / small,
                f"{kind} over allowed": large / small / allowed,
            }
        table.add(row)
    highest = max(row[f"{kind} over allowed"] for row in table.rows for kind in _SHOPS)
    print(f"\nThe highest growth is {highest:.2f} of what the growth of the input and the answer allows.")
    for folder in FOLDER.glob("growth-*"):
        shutil.rmtree(folder)
