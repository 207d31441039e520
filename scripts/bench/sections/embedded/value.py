"""The search by value against rusket's HUPM, and what `--value` adds to `mine`."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import rusket
from quest import Quest

from basketry import local
from bench.measuring import Table, agree, in_turn
from bench.shapes import attributes
from bench.workloads import PUBLIC

_COLUMNS = {"basket": "order", "item": "sku"}


def _sales(baskets: pa.Array) -> pa.Table:
    """Whole amounts, because rusket adds in float32. Each item has a price, and each row a quantity."""
    random, items = np.random.default_rng(0), baskets.flatten().to_numpy()
    prices = np.ceil(random.lognormal(1, 0.8, items.max() + 1))
    amounts = prices[items] * random.geometric(0.6, len(items))
    return pa.table({"order": baskets.value_parent_indices(), "sku": items, "amount": amounts})


def _utilities(file: Path) -> pa.Table:
    lines = [line.split(":") for line in file.read_text().splitlines()]
    items, amounts = (pa.array([list(map(int, line[at].split())) for line in lines]) for at in (0, 2))
    return pa.table(
        {"order": items.value_parent_indices(), "sku": items.flatten(), "amount": amounts.flatten()}
    )


def _inputs(scale: float) -> Iterator[tuple[str, pa.Table, int]]:
    """Each with its least value. A generated one has that of its top sets."""
    for name, baskets, sets in (
        ("Quest, sparse", next(Quest(int(50_000 * scale), seed=7).parts()), 20_000),
        ("Quest, 20 items each", next(Quest(int(10_000 * scale), 20, 1000, 500, 6, 8).parts()), 20_000),
        ("20 attributes, dense", attributes(int(4000 * scale), 20, 0.1)[0], 10_000),
    ):
        sales, top = _sales(baskets), {"top_k": int(sets * scale), "rank_by": "value", "min_count": 1}
        yield name, sales, int(local.mine(sales, **_COLUMNS, value="amount", **top).manifest["min_value"])
    for name, min_value in (("foodmart", 2000), ("mushroom", 150_000)):
        if (file := PUBLIC / f"{name}.utility.txt").exists():
            yield name, _utilities(file), min_value


def _valuable(sales: pa.Table, min_value: int) -> pa.Table:
    return local.mine(sales, **_COLUMNS, value="amount", min_value=min_value, min_count=1).itemsets


def _against_rusket(scale: float) -> None:
    table = Table("The search by value")
    for name, sales, min_value in _inputs(scale):
        baskets = sales.group_by("order", use_threads=False).aggregate([("sku", "list"), ("amount", "list")])
        lists = [baskets[column].to_pylist() for column in ("sku_list", "amount_list")]
        works = {
            "ours": functools.partial(_valuable, sales, min_value),
            "theirs": functools.partial(rusket.hupm, *lists, min_value),
        }
        ours, theirs = (work() for work in works.values())
        agree(
            (len(ours), ours["value"].to_numpy().sum()),
            (len(theirs), theirs["utility"].astype(float).sum()),
            name,
        )
        times = in_turn(works, warm=False)
        figures = {"rusket, s": times["theirs"], "Basketry, s": times["ours"]}
        table.add(
            {"Input": name, "Sets": len(ours), **figures, "Times faster": times["theirs"] / times["ours"]}
        )
    table.summarise("Times faster")


def _cost_of_the_column(scale: float) -> None:
    table = Table("mine with rules on a long CSV, with and without --value")
    for name, baskets, asked in (
        ("Quest, sparse", pa.concat_arrays(list(Quest(int(10**6 * scale)).parts())), {"min_support": "0.1%"}),
        ("35 attributes, dense", attributes(int(50_000 * scale), 35, 0.15)[0], {"min_support": "25%"}),
    ):
        with tempfile.TemporaryDirectory() as folder:
            pyarrow.csv.write_csv(_sales(baskets), path := Path(folder, "sales.csv"))
            mine = functools.partial(_stored, path, **asked)
            times = in_turn({"plain": mine, "valued": functools.partial(mine, value="amount")})
        figures = {"Without, s": times["plain"], "With, s": times["valued"]}
        table.add({"Input": name, **figures, "Times as long": times["valued"] / times["plain"]})


def _stored(path: Path, **options: str) -> None:
    local.mine(path, **_COLUMNS, min_confidence=0.5, **options).save(path.with_name("result"), overwrite=True)


def run(scale: float = 1) -> None:
    _against_rusket(scale)
    _cost_of_the_column(scale)
