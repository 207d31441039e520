"""Whole commands on ten million rows, each as a multiple of `mine` with rules on the same rows."""

from functools import partial

from bench import shell
from bench.measuring import Table, in_turn
from bench.shop import Shop
from bench.workloads import FOLDER

_RULES, _TRAINED, _OTHER = FOLDER / "rules", FOLDER / "trained", FOLDER / "other"
_LONG = ("--basket", "order", "--item", "sku")
_SEARCH = ("--min-support", "0.1%", "--min-confidence", 0.5)


def run() -> None:
    sales = Shop(1_300_000) / "long.csv"
    (one_line := FOLDER / "one-line.csv").write_text("order,sku\n1,tea\n")
    # `evaluate` leaves out the baskets that were mined, so its rules come from the first few.
    shell.run(
        "basketry",
        "mine",
        sales,
        *_LONG,
        *_SEARCH,
        "--where",
        "order < 100000",
        "-o",
        _TRAINED,
        "--overwrite",
    )
    stored = ("-o", _OTHER, "--overwrite", "--min-results", 0)
    commands = {
        "`mine` with rules": ("mine", sales, *_LONG, *_SEARCH, "-o", _RULES, "--overwrite"),
        "`evaluate`": ("evaluate", _TRAINED, sales, *_LONG),
        "`export` of the rules to `.xlsx`": ("export", _RULES, "--to", FOLDER / "rules.xlsx", "--overwrite"),
        "`recommend`, three for each basket": ("recommend", _RULES, sales, *_LONG, "--limit", 3, *stored),
        "`inspect`": ("inspect", sales),
        "SON": ("mine", sales, *_LONG, *_SEARCH, "--algorithm", "son", *stored),
        "SON on one line": ("mine", one_line, *_LONG, *_SEARCH, "--algorithm", "son", *stored),
    }
    times = in_turn({name: partial(shell.run, "basketry", *words) for name, words in commands.items()})
    start = times.pop("SON on one line")
    times[f"`mine --algorithm son`, less the {start:.1f} s that it takes on one line"] = (
        times.pop("SON") - start
    )
    table = Table("Whole commands on ten million rows")
    for name, seconds in times.items():
        table.add({"Command": name, "s": seconds, "Times `mine`": seconds / times["`mine` with rules"]})
