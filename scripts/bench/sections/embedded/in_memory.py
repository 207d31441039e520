"""`basketry.local` against pyfim and rusket. Each gets its favourite input, and Basketry gets the same."""

import functools
import gc
import multiprocessing
from collections.abc import Callable
from typing import Any

import fim
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import rusket
from scipy import sparse

from basketry import local
from bench.measuring import MIB, Table, agree, in_turn, peak_memory, timed
from bench.shapes import attributes, clicks
from bench.workloads import WORKLOADS, Workload

# Where set-up outweighs the search, and where nearly every set is closed and no items go together always.
_HARD = [
    Workload("Clicks 25,000", "short visits, integers", "0.1%", lambda: clicks(25_000, seed=1)),
    Workload("Clicks 60,000", "short visits, strings", "0.05%", lambda: clicks(60_000, 2000, 2), True),
    Workload("35 attributes", "dense, integers", "10%", lambda: attributes(3000, 35, 0.25)),
    Workload("38 attributes", "dense, strings", "21%", lambda: attributes(20_000, 38, 0.15, seed=1), True),
]


def _peak(work: Callable[[], Any]) -> int:
    """The MiB that the work adds, in a fork so that no earlier run's freed memory hides it."""
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    process = psutil.Process(child.pid)
    before = process.memory_info().rss // MIB
    with peak_memory(process, 0.002) as peaks:
        child.join(60)
    child.kill()
    return max(0, peaks["python"] - before)


def _itemsets(data: Any, **options: Any) -> pa.Table:
    return local.mine(data, **options).itemsets


def _ours(itemsets: pa.Table) -> tuple[int, int]:
    return len(itemsets), pc.sum(itemsets["freq"]).as_py()


def _inputs(workload: Workload) -> tuple[list[list[Any]], sparse.csr_matrix, list[str]]:
    lists = pa.concat_arrays(list(workload.lists()))
    items = lists.flatten().dictionary_encode()
    matrix = sparse.csr_matrix((np.ones(len(items), bool), np.array(items.indices), np.array(lists.offsets)))
    matrix.sort_indices()
    # pyfim leaves out an item that is in every basket, unless one basket is empty.
    return [*lists.to_pylist(), []], matrix, items.dictionary.cast(pa.string()).to_pylist()


def _race(ours: Callable[[], Any], theirs: list[Callable[[], Any]]) -> tuple[float, float]:
    """Our time, and that of the peer's algorithm that was quicker in one trial."""
    times = in_turn({"ours": ours, "theirs": min(theirs, key=lambda work: timed(work)[0])}, warm=False)
    return times["ours"], times["theirs"]


def _against_pyfim(lists: list[list[Any]], min_count: int, kind: str) -> tuple[float, float]:
    asked = {"supp": -min_count, "zmin": 1, "report": "a", "target": {"all": "s"}.get(kind, kind[0])}
    ours = functools.partial(_itemsets, lists, min_count=min_count, kind=kind)
    theirs = fim.fpgrowth(lists, **asked)
    agree(_ours(ours()), (len(theirs), sum(freq for _, freq in theirs)), f"{kind} sets")
    del theirs
    return _race(ours, [functools.partial(f, lists, **asked) for f in (fim.fpgrowth, fim.eclat)])


def run() -> None:
    table, condensed = Table("In memory"), []
    for workload in [*WORKLOADS, *_HARD]:
        lists, matrix, names = _inputs(workload)
        # Otherwise the collector's walks over the input would be charged to pyfim's tuples.
        gc.freeze()
        baskets = matrix.shape[0]
        min_count = workload.min_count(baskets)
        on_lists, pyfim = _against_pyfim(lists, min_count, "all")
        asked = {"min_support": (min_count - 0.5) / baskets, "column_names": names}
        works = {f.__name__: functools.partial(f, matrix, **asked) for f in (rusket.fpgrowth, rusket.eclat)}
        if len(names) > 1000:
            # Its Eclat then takes up to 100 times as long as its FP-growth.
            del works["eclat"]
        ours = functools.partial(_itemsets, matrix, columns=names, min_count=min_count)
        theirs = works["fpgrowth"]()
        agree(_ours(ours()), (len(theirs), round(theirs["support"].sum() * baskets)), workload.name)
        on_matrix, rust = _race(ours, list(works.values()))
        table.add(
            {
                "Workload": workload.name,
                "Sets": len(theirs),
                "pyfim, s": pyfim,
                "Basketry on its lists, s": on_lists,
                "rusket, s": rust,
                "Basketry on its matrix, s": on_matrix,
                "Times the faster peer": pyfim / on_lists if pyfim < rust else rust / on_matrix,
                "pyfim, MiB": _peak(
                    functools.partial(fim.fpgrowth, lists, supp=-min_count, zmin=1, report="a")
                ),
                "Basketry, MiB": _peak(functools.partial(_itemsets, lists, min_count=min_count)),
            }
        )
        # On the hard ones, pyfim needs minutes for these kinds.
        if workload in WORKLOADS:
            pairs = {kind: _against_pyfim(lists, min_count, kind) for kind in ("closed", "maximal")}
            ratios = {kind: slow / quick for kind, (quick, slow) in pairs.items()}
            condensed.append({"Workload": workload.name} | ratios)
        gc.unfreeze()
    table.summarise("Times the faster peer")
    table = Table("Closed and maximal sets, times faster than pyfim")
    for row in condensed:
        table.add(row)
    table.summarise("closed", "maximal")
