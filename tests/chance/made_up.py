"""Sales of unrelated items, which look related to a careless test."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LONG = {"basket": "order", "item": "sku"}


def long_table(marks, **of_baskets):
    order, sku = np.nonzero(marks)
    return pa.table(
        {"order": order, "sku": sku} | {name: values[order] for name, values in of_baskets.items()}
    )


def uneven(random, baskets=10_000, items=60):
    """Baskets whose sizes vary as a shop's do."""
    appetites, shares = random.lognormal(0, 0.8, (baskets, 1)), random.lognormal(-3.2, 0.8, items)
    return random.random((baskets, items)) < appetites * shares


def habits(random, baskets=15_000, items=60):
    """Customers who each have their own favourites, and the customer of each basket."""
    customer = np.arange(baskets) % 200
    return random.random((baskets, items)) < random.gamma(0.2, 0.25, (200, items))[customer], customer


def significant(table, column):
    return table.filter(pc.field(column) <= 0.05).to_pylist()
