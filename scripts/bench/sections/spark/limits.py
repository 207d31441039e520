"""Requests that could run away, as whole commands on each engine, under a cap on time and memory."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from basketry import local
from bench import shell
from bench.measuring import Table
from bench.shapes import attributes
from bench.workloads import FOLDER, PUBLIC

_MOST_SECONDS, _MOST_MIB = 90, 2048
_OWN = FOLDER / "inputs" / "limits"
_OUT = ("-o", shell.RESULT, "--overwrite")


def _write_inputs(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    names = ",".join(f"p{at}x" for at in range(20_000))
    np.savetxt(
        folder / "wide.csv", random.random((200, 20_000)) < 0.001, "%d", ",", header=names, comments=""
    )
    with xlsxwriter.Workbook(folder / "stray.xlsx") as book:
        sales = book.add_worksheet()
        for at, row in enumerate([("order", "sku"), (1, "tea"), (1, "jam")]):
            sales.write_row(at, 0, row)
        notes = book.add_worksheet()
        notes.write("A1", "note")
        notes.write("CQ1048576", "x")
    (folder / "line.txt").write_bytes(b"tea," * 50_000_000)
    # Each of 10,000 stores has 20 baskets of the same few items.
    lists = pa.FixedSizeListArray.from_arrays(random.integers(4, size=400_000), 2).cast(pa.list_(pa.int64()))
    stores = pa.table({"store": np.arange(200_000) % 10_000, "items": lists})
    local.mine(stores, by="store", min_count=2, min_confidence=0.1).save(folder / "stores", overwrite=True)
    pq.write_table(stores[:10], folder / "carts.parquet")
    dense = [np.flatnonzero(row) for row in random.random((2000, 36)) < 0.7]
    local.mine(dense, min_support="7.3%").save(folder / "many-itemsets", overwrite=True)
    local.mine(dense, min_support="12%", min_confidence=0.6).save(folder / "many-rules", overwrite=True)
    local.mine(dense, min_support="14%").save(folder / "some-itemsets", overwrite=True)
    pq.write_table(pa.table({"items": dense}), folder / "dense.parquet")
    pq.write_table(pa.table({"items": attributes(67_000, 43, 0.15)[0]}), folder / "attributes.parquet")
    marks = (random.random((5000, 2000)) < 0.002).astype(np.int8)
    pq.write_table(pa.table({f"p{at}x": column for at, column in enumerate(marks)}), folder / "wide.parquet")
    (folder / "_done").touch()


def run() -> None:
    if not (_OWN / "_done").exists():
        _write_inputs(_OWN)
    chess, mushroom = ("mine", PUBLIC / "chess.dat"), ("mine", PUBLIC / "mushroom.dat")
    rules = (*mushroom, "--min-support", "10%", "--min-confidence", 0.5, *_OUT)
    public = {
        "mushroom at 10%, confidence 0.5": rules,
        "mushroom at 10%, confidence 0.5, `--drop-redundant`": (*rules, "--drop-redundant"),
        "chess at 40%, `--max-consequent all --min-lift 2`": (
            *chess,
            "--min-support",
            "40%",
            "--max-consequent",
            "all",
            "--min-lift",
            2,
        ),
        "chess at 5%, `--kind closed`": (*chess, "--min-support", "5%", "--kind", "closed"),
        "chess at 35%, all rules": (*chess, "--min-support", "35%", "--min-confidence", 0),
        "chess, `--top-k 10 --min-length 14`": (*chess, "--top-k", 10, "--min-length", 14),
        "chess, `--top-k 10 --min-length 18`": (*chess, "--top-k", 10, "--min-length", 18),
        "BMS-WebView-1 at count 5": ("mine", PUBLIC / "BMS-WebView-1.dat", "--min-count", 5),
    }
    on_both = {
        "A one-hot CSV of 20,000 columns": (
            "mine",
            _OWN / "wide.csv",
            "--layout",
            "one-hot",
            "--min-count",
            2,
        ),
        "A workbook with a stray cell at CQ1048576": (
            "mine",
            _OWN / "stray.xlsx",
            "--basket",
            "order",
            "--item",
            "sku",
            "--min-count",
            1,
        ),
        "A line of 200 MB": ("mine", _OWN / "line.txt", "--min-count", 1),
        "`recommend` with 10,000 segments": ("recommend", _OWN / "stores", _OWN / "carts.parquet", *_OUT),
    }
    sizes = {name: local.load(_OWN / f"many-{name}").manifest[name] for name in ("itemsets", "rules")}
    little, served = (
        ("--memory", "128m", "--engine", "embedded"),
        (_OWN / "many-rules", _OWN / "dense.parquet"),
    )
    without_spark = {
        "67,000 baskets of 43 items at 1%, `--kind closed`": (
            "mine",
            _OWN / "attributes.parquet",
            "--min-support",
            "1%",
            "--kind",
            "closed",
        ),
        "A one-hot Parquet file of 5,000 integer columns": (
            "mine",
            _OWN / "wide.parquet",
            "--layout",
            "one-hot",
            "--min-count",
            2,
        ),
        "`rules`, 2 million of them, `--memory 128m`": (
            "rules",
            _OWN / "some-itemsets",
            "--min-confidence",
            0.6,
            *little,
            *_OUT,
        ),
        f"`recommend` from {sizes['rules']:,} rules, `--memory 128m`": ("recommend", *served, *little, *_OUT),
        f"`evaluate` of {sizes['rules']:,} rules, `--memory 128m`": ("evaluate", *served, *little),
        f"`export` of {sizes['itemsets']:,} rows": (
            "export",
            _OWN / "many-itemsets",
            "--to",
            FOLDER / "many.csv",
            "--overwrite",
        ),
        f"One `--cart` against {sizes['rules']:,} rules": (
            "recommend",
            _OWN / "many-rules",
            "--cart",
            1,
            2,
            3,
            4,
            5,
        ),
    }
    table = Table("Work in proportion to the answer")
    for name, words in ((public if PUBLIC.exists() else {}) | on_both | without_spark).items():
        row = {"Request": name}
        for engine in ("embedded", "spark"):
            chosen = () if name in without_spark else ("--engine", engine)
            if engine == "embedded" or chosen:
                ran = shell.run("basketry", *words, *chosen, statuses=(0, 3), timeout=_MOST_SECONDS)
                over = " (over the cap)" if ran.peaks["python"] > _MOST_MIB else ""
                row |= {
                    "Status": str(ran.status),
                    engine: f"{ran.seconds:.1f} s, {ran.peaks['python']:,} MiB{over}",
                }
        table.add({"Request": name, "Status": "", "embedded": "", "spark": ""} | row)
    (FOLDER / "many.csv").unlink()
