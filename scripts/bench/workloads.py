"""The inputs. Generated ones are always there; public ones need their folder."""

import gzip
import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from quest import Quest

FOLDER = Path(__file__).parents[2] / "out" / "benchmark"
PUBLIC = Path(os.environ.get("BASKETRY_DATA", "no public data"))


@dataclass(frozen=True)
class Workload:
    name: str
    about: str
    support: str
    parts: Callable[[], Iterable[pa.Array]]
    strings: bool = False
    long: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} at {self.support} ({self.about})"

    def min_count(self, baskets: int) -> int:
        return math.ceil(Fraction(self.support[:-1]) / 100 * baskets)

    def lists(self) -> Iterator[pa.Array]:
        return (part.cast(pa.list_(pa.string())) if self.strings else part for part in self.parts())

    def parquet(self) -> str:
        """The input as Parquet in an even number of files, written once."""
        folder = FOLDER / "inputs" / self.name.replace(" ", "-")
        if not (folder / "_done").exists():
            folder.mkdir(parents=True, exist_ok=True)
            for number, part in enumerate(self.lists()):
                table = pa.table({"items": part})
                if self.long:
                    orders = np.asarray(part.value_parent_indices()) + number * 10**6
                    table = pa.table({"order": orders, "sku": part.flatten()})
                for half, rows in enumerate((table[: len(table) // 2], table[len(table) // 2 :])):
                    pq.write_table(rows, folder / f"part-{number:05}-{half}.parquet")
            (folder / "_done").touch()
        return str(folder)


def _public(name: str, file: str, about: str, support: str, strings: bool = False) -> list[Workload]:
    def parts() -> list[pa.Array]:
        with (gzip.open if file.endswith(".gz") else open)(PUBLIC / file, "rt") as lines:
            return [pa.array([list(map(int, line.split())) for line in lines], pa.list_(pa.int32()))]

    return [Workload(name, about, support, parts, strings)] if (PUBLIC / file).exists() else []


def quest(millions: int) -> Workload:
    return Workload(f"Quest {millions}M", "sparse, integers", "0.1%", Quest(millions * 10**6).parts)


T10 = _public("T10I4D100K", "T10I4D100K.dat", "sparse, strings", "0.1%", strings=True)
RETAIL = _public("retail", "retail.dat", "sparse, integers", "0.05%")
WORKLOADS = [
    *T10,
    *RETAIL,
    *_public("mushroom", "mushroom.dat", "dense, output-heavy, strings", "10%", strings=True),
    *_public("chess", "chess.dat", "dense, output-heavy, integers", "50%"),
    *_public("covtype", "covtype.dat.gz", "dense, integers", "1%"),
    Workload("Quest long baskets", "40 items each, integers", "1%", Quest(40_000, 40, 1000, 1000, 8).parts),
    Workload("Quest long table", "a row per item, strings", "0.2%", Quest(300_000, seed=1).parts, True, True),
    quest(1),
]
SMALL_WORKLOADS = [
    Workload("Quest 10,000", "sparse, strings", "0.2%", Quest(10_000, seed=3).parts, strings=True),
    Workload(
        "Quest 25,000", "20 items each, integers", "0.5%", Quest(25_000, 20, 1000, 500, 6, seed=4).parts
    ),
    Workload("Quest 80,000", "sparse, integers", "0.2%", Quest(80_000, seed=5).parts),
    Workload(
        "Quest long table 30,000", "a row per item, strings", "0.2%", Quest(30_000, seed=6).parts, True, True
    ),
    *_public("BMS-WebView-1", "BMS-WebView-1.dat", "sparse, integers", "0.1%"),
    *RETAIL,
]
