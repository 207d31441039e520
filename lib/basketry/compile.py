"""`python -m basketry.compile` compiles the modules and the main commands' kernels, so that no run has to."""

import compileall
import logging
from pathlib import Path

import numpy as np
import pyarrow as pa

from basketry import local


def compile_kernels() -> None:
    # The miner has one path for up to 64 items, and another for more.
    for items in (5, 100):
        ids = np.arange(4 * items)
        rows = pa.table({"order": ids // 2, "sku": ids % items})
        result = local.mine(rows, basket="order", item="sku", min_count=1, min_confidence=0.1)
        earlier = {"history": rows, "customer": "order", "time": "sku"}
        local.recommend(result, rows)
        local.recommend(result, rows, **earlier)
        local.evaluate(result, [[0, 1]])
        local.companions(rows, basket="order", item="sku", min_count=1).table("companions")
        local.substitutes(rows, basket="order", item="sku", min_count=1)
        result.table("itemsets")
        local.mine(rows, basket="order", item="sku", min_count=1, value="sku").table("itemsets")
        valued = {"value": "sku", "min_value": 1, "min_count": 1}
        for kind in ("all", "closed"):
            local.mine(rows, basket="order", item="sku", kind=kind, **valued).table("itemsets")
        local.sequences([[0, 1], [1, 0, 1]], min_count=1).table("sequences")
    # Baskets of several sizes need the baseline's kernel.
    local.mine([[0], [0, 1]], min_count=1).rules()


if __name__ == "__main__":
    logging.getLogger("basketry").setLevel(logging.ERROR)
    # An editable install has no bytecode, and under PYTHONDONTWRITEBYTECODE no run would keep any.
    compileall.compile_dir(Path(__file__).parent, quiet=2)
    compile_kernels()
