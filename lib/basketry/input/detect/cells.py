"""How the lists in a column of text are written."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from basketry.input.detect import separators
from basketry.input.detect.repairs import item_repairs, planned, texts_of
from basketry.input.layouts.cells import split_cells
from basketry.input.layouts.literals import BRACKETED
from basketry.input.plan import ReadPlan
from basketry.input.steps.repairs import AFFIXES, LEADING_QUANTITY, UNASKED_AFFIXES
from basketry.options import InputOptions


def cell_plan(
    origin: str, sample: Sequence[str], plan: ReadPlan, options: InputOptions, known: str | None
) -> ReadPlan:
    stated = options.separator if options.separator != plan.separator else None
    affixes = AFFIXES if options.affixes else UNASKED_AFFIXES
    repairs, texts = planned(affixes, origin, texts_of([[cell] for cell in sample if cell]), options)
    assert texts.rows is not None
    cells = texts.names.take(texts.rows.values).to_pylist()
    plan = replace(plan, repairs=repairs, item_separator=stated or ",")
    if any(cell.startswith("c(") and BRACKETED.fullmatch(cell) for cell in cells):
        return replace(plan, cell="r")
    if cells and all(map(BRACKETED.fullmatch, cells)):
        return replace(plan, cell="bracketed")
    if cells and options.quantities is not False and all(re.match(LEADING_QUANTITY, cell) for cell in cells):
        plan = replace(plan, cell="counted")
    elif stated:
        plan = replace(plan, cell="delimited")
    else:
        marks = separators.plausible_separators(
            list(map(separators.bare, cells)), ",", separators.CELL_MARKS, known
        )
        is_seen = any(marks[0] in cell for cell in cells)
        if len(marks := marks if is_seen or known else separators.unusual_separators(cells) + marks) > 1:
            raise separators.unclear_separator(origin, list(dict.fromkeys(marks)))
        how = "seen" if is_seen else "assumed"
        plan = replace(plan, cell="delimited", item_separator=marks[0], item_separator_is=how)
    rows = split_cells(pa.array(cells, pa.string()), plan).to_pylist()
    return replace(plan, repairs=repairs + item_repairs(origin, rows, options))
