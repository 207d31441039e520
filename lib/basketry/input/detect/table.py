"""Planning how the rows of a table become baskets."""

from dataclasses import replace

import pyarrow as pa

from basketry.core.arrays import is_text
from basketry.engine import Engine
from basketry.errors import InputError
from basketry.input.detect.advice import no_layout
from basketry.input.detect.bins import planned_bins
from basketry.input.detect.cells import cell_plan
from basketry.input.detect.keys import are_coded
from basketry.input.detect.marks import refuse_other_columns, writes_zeros
from basketry.input.detect.repairs import item_repairs, planned, texts_of
from basketry.input.layouts.selection import Wanted
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.delimited import TextTable
from basketry.input.table import find, own_columns


def table_plan(engine: Engine, wanted: Wanted, plan: ReadPlan, known: str | None = None) -> ReadPlan:
    table, options = wanted.table, wanted.options
    arrays = [at for at in own_columns(table) if pa.types.is_list(table.type_of(at))]
    if plan.layout in (None, "list") and not plan.items and len(arrays) == 1:
        plan = replace(plan, layout="list", items=table.names[arrays[0]])
    elif plan.layout == "lines" and len(own_columns(table)) == 1:
        # What spark.read.text gives.
        plan = replace(plan, layout="list", items=table.names[0])
    if plan.layout is None or (plan.layout == "list" and not plan.items):
        raise no_layout(engine, table, options)
    if plan.layout == "long":
        return _long_plan(wanted, plan) if table.from_text else plan
    if plan.layout == "list":
        column = find(table, str(plan.items))
        if not pa.types.is_string(table.type_of(column)):
            return plan
        origin = f"{table.name}: the column {table.names[column]!r}"
        return cell_plan(origin, table.sample(column), plan, options, known)
    apart = wanted.apart
    if plan.layout == "lines" and isinstance(table, TextTable):
        rows = [[cell for at, cell in enumerate(row) if at not in apart] for row in table.first_rows]
        how = "stated" if options.separator or not plan.separator else "seen"
        repairs = item_repairs(table.name, rows, options)
        return replace(plan, item_separator=plan.separator, item_separator_is=how, repairs=repairs)
    if not (columns := [at for at in own_columns(table) if at not in apart]):
        raise InputError(f"{table.name} has no column left for the items. Check --basket and --separator.")
    if table.from_text and options.header is not False:
        _refuse_notes(wanted, columns)
    if plan.layout == "attributes":
        return replace(plan, bins=planned_bins(engine, wanted, columns))
    if plan.layout == "one-hot":
        refuse_other_columns(table, columns, options)
        return replace(plan, writes_zeros=table.from_text and writes_zeros(table, columns))
    return plan


def _long_plan(wanted: Wanted, plan: ReadPlan) -> ReadPlan:
    table, names = wanted.table, wanted.table.names
    keys = {names[at]: table.sample(at) for at in wanted.basket if is_text(table.type_of(at))}
    repairs = [
        planned(["whole numbers"], table.name, texts_of([table.sample(at)]), wanted.options, names[at])[0]
        for at in wanted.columns(plan.item, "--item")
        if table.origins([at]) == [at]
    ]
    return replace(
        plan,
        coded_keys=tuple(name for name, sample in keys.items() if are_coded(sample)),
        float_keys=tuple(name for name, sample in keys.items() if sample and sample[0].endswith(".0")),
        repairs=tuple(repair for some in repairs for repair in some),
    )


def _refuse_notes(wanted: Wanted, columns: list[int]) -> None:
    """What stands beyond an empty column with no name may be another table, or notes."""
    table, names, basket = wanted.table, wanted.table.names, wanted.options.basket
    if gap := next(
        (at for at in columns[1:] if names[at] == f"column_{at + 1}" and not table.sample(at)), None
    ):
        raise InputError(
            f"{table.name} has an empty column before {names[min(gap + 1, len(names) - 1)]!r}. If notes "
            "stand beyond it, leave them out with --basket. If more items do, leave out only that column.",
            {"basket": (*basket, *(names[at] for at in columns if at >= gap))},
            {"basket": (*basket, names[gap])},
        )
