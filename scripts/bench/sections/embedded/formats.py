"""The same baskets in each layout of JSON, through expressions, and in folders of which most are skipped."""

import gzip
import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from basketry import local
from bench import shell
from bench.measuring import Table, agree, in_turn
from bench.workloads import FOLDER

BASKETS, DAYS = 500_000, 50
_EXPRESSIONS = [
    "quantity * price > 1",
    "round(price, 1) > 0.1",
    "upper(sku) NOT LIKE 'C%'",
    "sku RLIKE '\\\\d$'",
]
_EXPRESSIONS += ["year(paid_at) = 2024", "date_format(paid_at, 'yyyy-MM') >= '2024-01'"]


def _counts(data: Path, **options: Any) -> tuple[int, int]:
    manifest = local.mine(data, min_support="0.4%", **options).manifest
    return manifest["baskets"], manifest["itemsets"]


def json_layouts(skus: np.ndarray, folder: Path) -> None:
    rows = [json.dumps({"id": at, "items": items}) for at, items in enumerate(skus.tolist())]
    (folder / "lines.jsonl").write_text("\n".join(rows))
    (folder / "array.json").write_text(array := f"[{', '.join(rows)}]")
    (folder / "array.json.gz").write_bytes(gzip.compress(array.encode(), 1))
    runs = {name: partial(_counts, folder / name) for name in ("lines.jsonl", "array.json", "array.json.gz")}
    table, times = Table("JSON in each layout"), in_turn(runs)
    for name, counts in runs.items():
        agree(counts(), runs["lines.jsonl"](), name)
        ran = shell.mine(folder / name, "--min-support", "0.4%", "--memory", "512m", "--engine", "embedded")
        row = {"File": name, "MiB": (folder / name).stat().st_size >> 20, "s": times[name]}
        table.add(
            row
            | {
                "Over JSON Lines": times[name] / times["lines.jsonl"],
                "Peak, MiB": ran.peaks["python"],
            }
        )


def filters(skus: np.ndarray, folder: Path) -> None:
    orders = np.arange(len(skus)).repeat(skus.shape[1])
    days = np.datetime64("2024-01-01") + orders * DAYS // len(skus)
    columns = {"order": orders, "sku": skus.ravel(), "paid_at": days.astype("M8[us]"), "day": days}
    columns |= {"quantity": orders % 3 + 1, "price": orders % 400 / 100 + 1.25}
    pq.write_to_dataset(
        pa.table(columns), sales := folder / "sales", ["day"], existing_data_behavior="delete_matching"
    )
    long = partial(_counts, basket="order", item="sku")
    runs = {"none": partial(long, sales), **{each: partial(long, sales, where=each) for each in _EXPRESSIONS}}
    runs |= {"day = '2024-01-02'": partial(long, sales, where="day = '2024-01-02'")}
    table, times = Table("Filters on a folder of Parquet, one file for each day"), in_turn(runs)
    for where, counts in runs.items():
        agree(counts(), long(sales / "day=2024-01-02" if where.startswith("day") else sales), where)
        table.add({"--where": where, "s": times[where], "Over no filter": times[where] / times["none"]})


def run(baskets: int = BASKETS) -> None:
    (folder := FOLDER / "formats").mkdir(parents=True, exist_ok=True)
    skus = np.char.add("sku", np.random.default_rng(0).integers(0, 2000, (baskets, 10)).astype(str))
    json_layouts(skus, folder)
    filters(skus, folder)
