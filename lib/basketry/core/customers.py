"""Baskets in which each customer's stand together, so that customers can be counted as they go by."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from basketry.core.occurrences import cell_counts
from basketry.core.sets import Sets


class Purchases(NamedTuple):
    """If there are `customers`, equal ones are neighbours, and none of them has a basket anywhere else."""

    baskets: Sets
    customers: np.ndarray | None = None  # a number for each basket
    values: np.ndarray | None = None  # the ticks of each entry of `baskets.items`

    @staticmethod
    def join(parts: Iterable["Purchases"]) -> "Purchases":
        parts = list(parts)
        firsts = [np.diff(part.customers, prepend=-1) != 0 for part in parts if part.customers is not None]
        customers = np.cumsum(np.concatenate(firsts), dtype=np.int32) if firsts else None
        values = [part.values for part in parts if part.values is not None]
        baskets = Sets.join(part.baskets for part in parts)
        return Purchases(baskets, customers, np.concatenate(values) if values else None)

    def take(self, rows: np.ndarray) -> "Purchases":
        """The rows must keep each customer's baskets together."""
        customers, values = None if self.customers is None else self.customers[rows], self.values
        if values is not None:
            values = values[
                Sets(self.baskets.offsets, np.arange(len(values), dtype=np.int32)).take(rows).items
            ]
        return Purchases(self.baskets.take(rows), customers, values)


def customer_of_cells(purchases: Purchases, codes: np.ndarray) -> np.ndarray:
    """The customer of each cell that `lay_out` makes with these codes, or nothing without customers."""
    if purchases.customers is None:
        return np.empty(0, np.int32)
    return np.repeat(purchases.customers.astype(np.int32), cell_counts(purchases.baskets, codes))
