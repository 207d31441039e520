"""Seeded baskets in the style of IBM's Quest generator (Agrawal and Srikant, 1994), as Parquet.

python scripts/quest.py out/quest --baskets 1000000
"""

import argparse
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


@dataclass(frozen=True)
class Quest:
    baskets: int = 1_000_000
    length: int = 10  # of a basket, on average
    items: int = 10_000
    patterns: int = 2_000
    pattern_length: int = 4
    seed: int = 0

    def parts(self, size: int = 500_000) -> Iterator[pa.Array]:
        """Baskets are unions of patterns, each of which may lose a few items."""
        random = np.random.default_rng(self.seed)
        patterns = self._patterns(random)
        lengths, flat = np.array(list(map(len, patterns))), np.concatenate(patterns)
        starts = np.cumsum(lengths) - lengths
        weights = random.exponential(size=self.patterns)
        corruption = np.clip(random.normal(0.5, 0.1, self.patterns), 0.01, 0.99)

        def draw(count: int) -> tuple[np.ndarray, np.ndarray]:
            chosen = random.choice(self.patterns, count, p=weights / weights.sum())
            return chosen, np.maximum(1, lengths[chosen] - random.geometric(1 - corruption[chosen]) + 1)

        patterns_per_basket = self.length / draw(100_000)[1].mean()
        for done in range(0, self.baskets, size):
            rows = min(size, self.baskets - done)
            owners = np.repeat(np.arange(rows), 1 + random.poisson(max(patterns_per_basket - 1, 0), rows))
            chosen, kept = draw(len(owners))
            use = np.repeat(np.arange(len(chosen)), kept)
            place = (
                np.arange(len(use))
                - (np.cumsum(kept) - kept)[use]
                + random.integers(1000, size=len(chosen))[use]
            )
            keys = np.sort(
                owners[use] * self.items + flat[starts[chosen][use] + place % lengths[chosen][use]]
            )
            keys = keys[np.diff(keys, prepend=-1) > 0]
            offsets = np.searchsorted(keys, np.arange(rows + 1) * self.items)
            yield pa.ListArray.from_arrays(offsets.astype(np.int32), (keys % self.items).astype(np.int32))

    def _patterns(self, random: np.random.Generator) -> list[np.ndarray]:
        """Each pattern takes some of its items from the one before it."""
        patterns = [np.empty(0, int)]
        for length in 1 + random.poisson(self.pattern_length - 1, self.patterns):
            shared = random.permutation(patterns[-1])[: int(min(1, random.exponential(0.5)) * length)]
            patterns.append(
                np.unique(np.append(shared, random.integers(self.items, size=length - len(shared))))
            )
        return patterns[1:]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    for name, default in asdict(Quest()).items():
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=int, default=default, help=f"default {default:,}"
        )
    options = vars(parser.parse_args())
    (folder := options.pop("folder")).mkdir(parents=True)
    for number, part in enumerate(Quest(**options).parts()):
        pq.write_table(pa.table({"items": part}), folder / f"part-{number:05}.parquet")
