"""Seeded baskets of shapes that Quest does not make: short visits to a site, and rows of attributes."""

import numpy as np
import pyarrow as pa


def clicks(visits: int, pages: int = 500, seed: int = 0) -> list[pa.Array]:
    """Most visits see a page or two. A visit starts at a popular page, and wanders to its neighbours."""
    random = np.random.default_rng(seed)
    lengths = np.minimum(random.zipf(1.9, visits), 25)
    owners = np.repeat(np.arange(visits), lengths)
    popularity = random.permutation(1 / np.arange(1, pages + 1) ** 0.8)
    starts = random.choice(pages, visits, p=popularity / popularity.sum())
    keys = np.unique(owners * pages + (starts[owners] + random.geometric(0.12, len(owners))) % pages)
    offsets = np.searchsorted(keys, np.arange(visits + 1) * pages)
    return [pa.ListArray.from_arrays(offsets.astype(np.int32), (keys % pages).astype(np.int32))]


def attributes(rows: int, columns: int, noise: float, kinds: int = 12, seed: int = 0) -> list[pa.Array]:
    """Each row has one of four values in every column: that of its kind or, by `noise`, any.

    With no noise a column follows from others, which makes sets with equal counts. With much, all are closed.
    """
    random = np.random.default_rng(seed)
    shares = [0.7, 0.18, 0.08, 0.04]
    values = random.choice(4, (kinds, columns), p=shares)[random.integers(kinds, size=rows)]
    is_noise = random.random((rows, columns)) < 2 * noise * random.random(columns)
    values[is_noise] = random.choice(4, int(is_noise.sum()), p=shares)
    items = (4 * np.arange(columns) + values).astype(np.int32)
    return [pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) * columns, items.ravel())]
