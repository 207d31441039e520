"""The items of a row: from one delimited cell, from a cell for each, or from several cells together."""

import re
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import text_bytes
from basketry.input.detect.repairs import refuse_some_quantities
from basketry.input.detect.separators import refuse_other_separators
from basketry.input.layouts.literals import literal_lists
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.records import NO_SEPARATOR, are_blank, lenient_rows, without
from basketry.input.steps.repairs import AFFIXES, KINDS, LEADING_QUANTITY, Texts, repaired
from basketry.input.values import refuse_rounded

Columns = Sequence[pa.Array]


def repaired_items(origin: str, plan: ReadPlan, rows: pa.ListArray) -> pa.ListArray:
    """The items of lines or of split cells, after the plan's repairs."""
    texts = Texts.of(rows)
    refuse_rounded(texts.names, origin)
    refuse_other_separators(origin, texts, plan)
    if not any(
        KINDS[each.name].flag == "quantities" and each.state in ("forced", "off") for each in plan.repairs
    ):
        refuse_some_quantities(origin, texts.names)
    repairs = [each for each in plan.repairs if each.name not in (*AFFIXES, "comments")]
    assert texts.rows is not None
    items = pa.DictionaryArray.from_arrays(texts.rows.values, repaired(repairs, origin, texts), safe=False)
    return pa.ListArray.from_arrays(rows.offsets, items, mask=rows.is_null())


def cell_items(origin: str, plan: ReadPlan, columns: Columns) -> pa.ListArray:
    """Splits `milk,bread`, `2x Mug, 1x Tea`, or `['milk', 'bread']` as pandas saves a list."""
    cells = columns[0].cast(pa.string())
    if affixes := [each for each in plan.repairs if each.name in AFFIXES]:
        cells = repaired(affixes, origin, Texts(pc.utf8_trim_whitespace(cells)))
    if plan.cell in ("bracketed", "r"):
        return literal_lists(origin, cells, str(plan.item_separator), plan.cell == "r")
    rows = split_cells(cells.fill_null(""), plan)
    return without(repaired_items(origin, plan, rows), are_blank(rows))


def split_cells(cells: pa.StringArray, plan: ReadPlan) -> pa.ListArray:
    separator = str(plan.item_separator)
    if plan.cell == "counted":
        # Every item starts with a quantity, so a mark without one after it is part of a name.
        marks = re.escape(",;|" if separator == "," else separator.strip("\n"))
        between = rf"[{marks}\n]\s*({LEADING_QUANTITY})"
        cells, separator = pc.replace_substring_regex(cells, between, NO_SEPARATOR + r"\1"), NO_SEPARATOR
    text = text_bytes(cells)
    if separator == "\n":
        return pc.split_pattern(cells, separator)
    if (text < ord(" ")).any():
        cells = pc.replace_substring_regex(cells, r"[\r\n]+" if separator != " " else r"\s", " ")
    if not (text == ord('"')).any():
        return pc.split_pattern(cells, separator)
    return lenient_rows("".join(cell + "\n" for cell in cells.to_pylist()), separator, multiline=False)


def one_in_each(columns: Columns) -> pa.ListArray:
    """Columns such as Item 1, Item 2 and Item 3."""
    rows, width = len(columns[0]), len(columns)
    if len({column.type for column in columns}) > 1:
        columns = [column.cast(pa.string()) for column in columns]
    by_row = np.arange(rows * width).reshape(width, rows).T.ravel()
    offsets = np.arange(rows + 1, dtype=np.int32) * width
    lists = pa.ListArray.from_arrays(offsets, pa.concat_arrays(columns).take(by_row))
    return without(lists, all_null(columns))


def coded_lists(codes: np.ndarray, names: pa.StringArray) -> pa.ListArray:
    """A list for each row of a matrix of places in `names`, where -1 stands for no item."""
    present = codes >= 0
    offsets = np.append(0, np.cumsum(present.sum(axis=1))).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pa.DictionaryArray.from_arrays(codes[present], names))


def all_null(columns: Columns) -> np.ndarray:
    missing = columns[0].is_null()
    for column in columns[1:]:
        if not missing.true_count:
            break
        missing = pc.and_(missing, column.is_null())
    return np.asarray(missing)


def compound(parts: Sequence[pa.Array]) -> pa.Array:
    """One value from several columns, spelled `7 / view`. It is null only where all of them are."""
    if len(parts) == 1:
        return parts[0]
    parts = [pc.if_else(pc.is_null(part, nan_is_null=True), None, part.cast(pa.string())) for part in parts]
    joined = pc.binary_join_element_wise(*parts, " / ", null_handling="replace")
    return pc.if_else(reduce(pc.and_, map(pc.is_null, parts)), None, pc.utf8_trim(joined, " "))
