"""Compiling the kernels that every run needs once, so that workers find them in the cache."""

import numpy as np
import pyarrow as pa

from basketry.core.items.blocks import pack
from basketry.core.items.labels import Cleaning
from basketry.core.miner import Miner
from basketry.core.miner.compact import Lengths, listed
from basketry.core.miner.projections import prefixes


def warm_up() -> None:
    items = np.arange(2, dtype=np.int32)
    baskets = pack(pa.table({"items": [["a", "b"]]}), Cleaning()).baskets.recode(items)
    for _, cut in prefixes(baskets, items, 0 * items, whole=False):
        list(listed(Miner(cut, items, len(items)).mine(np.ones(2, int)), Lengths()))
