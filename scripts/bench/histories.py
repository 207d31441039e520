"""Customers' histories, as lists of steps. Generated ones are always there; public ones need their folder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from basketry.core.arrays import offsets_of
from bench.workloads import FOLDER, PUBLIC

_FILES = 4


@dataclass(frozen=True)
class Histories:
    name: str
    min_count: int
    steps: Callable[[], pa.ListArray]

    @property
    def title(self) -> str:
        return f"{self.name}, count {self.min_count:,}"

    def parquet(self) -> str:
        """The column `sequence` in a few files, written once."""
        folder = FOLDER / "inputs" / f"histories-{self.name.replace(' ', '-').replace(',', '')}"
        if not (folder / "_done").exists():
            folder.mkdir(parents=True, exist_ok=True)
            table = pa.table({"sequence": self.steps()})
            rows = -(-len(table) // _FILES)
            for part in range(_FILES):
                pq.write_table(table.slice(part * rows, rows), folder / f"part-{part}.parquet")
            (folder / "_done").touch()
        return str(folder)


def generated(customers: int, steps: int, items: int, habit: float, seed: int = 0) -> pa.ListArray:
    """Steps of one item. With the chance `habit` it is one of three that tend to follow the one before."""
    random = np.random.default_rng(seed)
    popularity = 1 / (np.arange(items) + 10)
    draw = partial(random.choice, items, p=popularity / popularity.sum())
    followers, lengths = draw((items, 3)), random.poisson(steps - 1, customers) + 1
    bought, offsets = draw(lengths.sum()), offsets_of(lengths)
    for place in range(1, lengths.max()):
        cells = offsets[:-1][(lengths > place) & (random.random(customers) < habit)] + place
        bought[cells] = followers[bought[cells - 1], random.integers(3, size=len(cells))]
    singles = pa.ListArray.from_arrays(np.arange(len(bought) + 1, dtype=np.int32), bought.astype(np.int32))
    return pa.ListArray.from_arrays(offsets.astype(np.int32), singles)


def shop(customers: int) -> Histories:
    steps = partial(generated, customers, 12, 2000, 0.5)
    return Histories(f"A shop of {customers:,} customers", max(2, customers // 2000), steps)


def _public(name: str, min_count: int) -> list[Histories]:
    def steps() -> pa.ListArray:
        lines = (line.split(" -1")[:-1] for line in path.read_text().splitlines())
        lists = [[list(map(int, step.split())) for step in line] for line in lines]
        return pa.array(lists, pa.list_(pa.list_(pa.int32())))

    path = PUBLIC / f"{name}.seq.txt"
    return [Histories(name, min_count, steps)] if path.exists() else []


PUBLIC_HISTORIES = [*_public("BMS1", 40), *_public("SIGN", 73), *_public("OnlineRetailII", 450)]
SMALL_HISTORIES = [
    Histories("Clicks on 20,000 pages", 20, partial(generated, 200_000, 6, 20_000, 0.6, 1)),
    Histories("Long histories of 12 events", 1_900, partial(generated, 2_000, 100, 12, 0.3, 2)),
    Histories("Sentences of 35 words", 100, partial(generated, 10_000, 35, 5_000, 0.3, 3)),
]
