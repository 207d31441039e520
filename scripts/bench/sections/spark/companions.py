"""`companions` beside the same answer from a self-join in DuckDB and Spark SQL, from Parquet to Parquet."""

import os
import threading
from collections.abc import Callable
from functools import partial

import duckdb
import pyarrow as pa

import basketry
from basketry import local
from basketry.core.chance.baseline import BANDS
from basketry.engine.embedded import EmbeddedEngine
from basketry.input import Input
from basketry.options import CatalogOptions, InputOptions
from basketry.passes.packing import Packing, pack
from bench.measuring import Table, agree, in_turn, timed
from bench.session import CORES, SAVED, WRITTEN, spark, write
from bench.workloads import FOLDER, PUBLIC, Quest, Workload

TIMEOUT = float(os.environ.get("BENCHMARK_TIMEOUT", 45))
_KEYS = {"basket": "order", "item": "sku"}
_BY_DUCKDB = str(FOLDER / "companions.parquet")
_BANDS = " ".join(f"WHEN length >= {least} THEN {least}" for least in BANDS[50:16:-1])
# Each pair is counted and judged once, and then mirrored.
_SELF_JOIN = f"""
WITH held AS (SELECT DISTINCT sales.order AS basket, sku FROM sales),
lengths AS (SELECT basket, count(*) AS length FROM held GROUP BY basket),
banded AS (SELECT basket, CASE {_BANDS} ELSE length END AS size FROM lengths),
sized AS (SELECT basket, sku, size FROM held JOIN banded USING (basket)),
sizes AS (SELECT size, count(*) AS baskets FROM banded GROUP BY size),
profiles AS (SELECT sku, size, count(*) AS n FROM sized GROUP BY sku, size),
pairs AS (
    SELECT a.sku AS item, b.sku AS companion, count(*) AS freq
    FROM held a JOIN held b ON a.basket = b.basket AND a.sku < b.sku
    GROUP BY a.sku, b.sku HAVING count(*) >= 5
),
judged AS (
    SELECT item, companion, freq, round(freq - sum(a.n * b.n / baskets), 9) AS excess
    FROM pairs JOIN profiles a ON a.sku = item JOIN sizes ON sizes.size = a.size
    JOIN profiles b ON b.sku = companion AND b.size = a.size
    GROUP BY item, companion, freq
),
ranked AS (
    SELECT *, row_number() OVER (PARTITION BY item ORDER BY excess DESC, companion) AS rank
    FROM (SELECT * FROM judged UNION ALL SELECT companion, item, freq, excess FROM judged) AS mirrored
    WHERE excess > 0
)
SELECT * FROM ranked WHERE rank <= 10
"""


def _online_retail() -> list[pa.Array]:
    lines = f"read_csv('{PUBLIC / 'online_retail'}/*.csv.gz', all_varchar = true)"
    return [
        pa.table(duckdb.sql(f"SELECT list(StockCode) FROM {lines} GROUP BY InvoiceNo"))[0].combine_chunks()
    ]


_WARM_UP = Workload("Quest companions warm-up", "", "", Quest(2_000, seed=2).parts, True, True)
WORKLOADS = [
    Workload("Online Retail", "", "", _online_retail, long=True)
    if (PUBLIC / "online_retail").exists()
    else Workload(
        "Quest long table of long baskets", "", "", Quest(25_000, 40, 1000, 1000, 8).parts, True, True
    ),
    Workload("Quest long table 1M", "", "", Quest(10**6).parts, long=True),
]


def run(workloads: list[Workload] = WORKLOADS) -> None:
    _one_item(workloads)
    table = Table("Every item's ten best companions, beside a self-join")
    for workload in workloads:
        path = workload.parquet()
        ours = in_turn({"ours": partial(_embedded, path)})["ours"]
        table.add({"Input": workload.name, "Peer": "DuckDB", **_beside(ours, _duckdb(path), _BY_DUCKDB)})
    _on_spark(_WARM_UP.parquet())
    _spark_sql(_WARM_UP.parquet())
    for workload in workloads:
        path = workload.parquet()
        ours = min(timed(partial(_on_spark, path))[0] for _ in range(2))
        row = _beside(ours, _spark_sql(path), f"{WRITTEN}/*.parquet")
        table.add({"Input": workload.name, "Peer": "Spark SQL", **row})


def _one_item(workloads: list[Workload]) -> None:
    table = Table("One item's companions, beside reading the input")
    for workload in workloads:
        path = workload.parquet()
        ((item,),) = duckdb.sql(f"SELECT mode(sku) FROM '{path}/*.parquet'").fetchall()
        one = partial(local.companions, path, **_KEYS, for_=[item])
        reading, finding = in_turn({"reading": partial(_read, path), "finding": one}).values()
        times = {"Reading, s": reading, "The best seller's, s": finding, "Times reading": finding / reading}
        table.add({"Input": workload.name, **times})


def _read(path: str) -> None:
    input = Input(EmbeddedEngine(), [path], InputOptions(**_KEYS), CatalogOptions())
    pack(input.source, Packing(input.cleaning))


def _embedded(path: str) -> None:
    local.companions(path, **_KEYS).save(SAVED, overwrite=True)


def _on_spark(path: str) -> None:
    result = basketry.companions(spark().read.parquet(path), **_KEYS)
    result.save(SAVED, overwrite=True)
    result.unpersist()


def _duckdb(path: str) -> float | None:
    with duckdb.connect(config={"threads": CORES, "temp_directory": str(FOLDER / "spilled")}) as connection:
        connection.read_parquet(f"{path}/*.parquet").create_view("sales")
        return _in_time(lambda: connection.sql(_SELF_JOIN).write_parquet(_BY_DUCKDB), connection.interrupt)


def _spark_sql(path: str) -> float | None:
    spark().read.parquet(path).createOrReplaceTempView("sales")
    return _in_time(lambda: write(spark().sql(_SELF_JOIN)), spark().sparkContext.cancelAllJobs)


def _in_time(work: Callable[[], None], stop: Callable[[], None]) -> float | None:
    """The seconds of one run, or None if it had to be stopped."""
    timer = threading.Timer(TIMEOUT, stop)
    timer.start()
    try:
        return timed(work)[0]
    except Exception as error:
        if not isinstance(error, duckdb.InterruptException) and "cancelled" not in str(error):
            raise
        return None
    finally:
        timer.cancel()


def _beside(ours: float, theirs: float | None, their_files: str) -> dict[str, float | str]:
    """The times, once the answers agree. A peer that was stopped has no answer, and gives a lower bound."""
    if theirs is None:
        return {
            "Peer, s": f"over {TIMEOUT:.0f}",
            "Basketry, s": ours,
            "Times faster": f"over {TIMEOUT / ours:.3g}",
        }
    ((differing,),) = duckdb.sql(
        f"""
        SELECT count(*)
        FROM '{SAVED}/companions/*.parquet' a FULL JOIN '{their_files}' b USING (item, rank)
        WHERE a.companion IS DISTINCT FROM b.companion OR a.freq != b.freq OR abs(a.excess - b.excess) > 1e-6
        """
    ).fetchall()
    agree(differing, 0, "the number of differing companions")
    return {"Peer, s": theirs, "Basketry, s": ours, "Times faster": theirs / ours}
