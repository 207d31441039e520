"""Sequences in memory: against rusket's PrefixSpan, and with ten times the customers."""

import gc
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import rusket

from basketry import local
from bench.histories import PUBLIC_HISTORIES, SMALL_HISTORIES, Histories, shop
from bench.measuring import Table, agree, in_turn, timed

CUSTOMERS = 1_000_000


def _ours(data: Any, **options: Any) -> tuple[int, int]:
    rows = local.sequences(data, **options).sequences
    return len(rows), pc.sum(rows["freq"]).as_py()


def _theirs(lists: list[list[int]], min_count: int) -> tuple[int, int]:
    rows = rusket.PrefixSpan(lists, min_count).mine()
    return len(rows), int(rows["support"].sum())


def against_rusket(workloads: list[Histories]) -> None:
    """Both get Python's lists, and make a table. rusket takes only steps of one item."""
    table = Table("Sequences in memory")
    for workload in workloads:
        steps = workload.steps()
        if len(steps.values.values) > len(steps.values):
            continue
        lists = pa.ListArray.from_arrays(steps.offsets, steps.values.values).to_pylist()
        gc.freeze()
        ours, theirs = (
            partial(_ours, lists, min_count=workload.min_count),
            partial(_theirs, lists, workload.min_count),
        )
        seconds, answer = timed(theirs)
        agree(ours(), answer, workload.name)
        times = {"theirs": seconds} | in_turn(
            {"ours": ours} | ({"theirs": theirs} if seconds < 2 else {}), warm=False
        )
        gc.unfreeze()
        row = {"Workload": workload.title, "Sequences": answer[0], "rusket, s": times["theirs"]}
        table.add(row | {"Basketry, s": times["ours"], "Times faster": times["theirs"] / times["ours"]})
    table.summarise("Times faster")


def growth(customers: int) -> None:
    table, few, many = Table("Sequences with ten times the customers"), shop(customers // 10), shop(customers)
    steps = {each: each.steps() for each in (few, many)}
    columns = {"customer": "customer", "time": "day", "item": "sku"}
    forms: dict[str, tuple[Any, dict[str, Any]]] = {
        "Lists of steps": (lambda lists: lists, {}),
        "A long table": (_long_table, columns),
        "A long table, --max-gap 14d": (_long_table, columns | {"max_gap": "14d"}),
    }
    for name, (form, options) in forms.items():
        times = in_turn(
            {each: partial(_ours, form(steps[each]), min_count=each.min_count, **options) for each in steps}
        )
        seconds = {f"{len(steps[each]):,} customers, s": times[each] for each in steps}
        table.add({"Input": name, **seconds, "Ratio": times[many] / times[few]})


def _long_table(steps: pa.ListArray) -> pa.Table:
    """In the order of the days, as a till would write it."""
    customers, offsets = np.asarray(steps.value_parent_indices()), np.asarray(steps.offsets)
    days = np.cumsum(np.random.default_rng(0).integers(1, 15, len(customers)))
    days = (days - days[offsets[customers]]).astype(np.int32)
    columns = {"customer": customers, "day": pa.array(days).view(pa.date32()), "sku": steps.values.values}
    return pa.table(columns).sort_by("day")


def run() -> None:
    against_rusket([*PUBLIC_HISTORIES, *SMALL_HISTORIES, shop(CUSTOMERS)])
    growth(CUSTOMERS)
