"""The layout with one basket on each line."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import text_bytes
from basketry.engine import Stream
from basketry.input.detect.text.doubts import refuse_later_titles
from basketry.input.detect.text.margins import footer_rows
from basketry.input.layouts.cells import repaired_items
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.cutting import without_headers
from basketry.input.readers.text.records import without
from basketry.input.readers.text.splits import Split
from basketry.input.readers.text.text import Text
from basketry.input.readers.text.top import COMMENT, top_of_lines
from basketry.input.source import Source
from basketry.input.steps.repairs import KINDS, doubt, matching


class Lines(NamedTuple):
    # Each line's cells, or null for a line that is blank, a comment or a header.
    rows: pa.ListArray
    # In a file from SPMF, the names of the codes.
    names: dict[str, str] | None
    origin: str


def lines_source(text: Text, plan: ReadPlan, keys: bool) -> Source:
    separator = str(plan.item_separator)

    def baskets(lines: Lines) -> pa.RecordBatch:
        rows, names, origin = lines
        columns = {"items": repaired_items(origin, plan, rows) if names is None else named(rows, names)}
        if keys:
            columns["key_0"] = pc.utf8_trim(pc.binary_join(rows, separator), separator + " ")
        return pa.record_batch(columns)

    key_fields = (pa.field("cart", pa.string()),) if keys else ()
    return Source(line_rows(text, plan).map(baskets), pa.string(), from_text=True, key_fields=key_fields)


def line_rows(text: Text, plan: ReadPlan) -> Stream[Lines]:
    return text.stream(partial(_lines, plan, text.sample(plan)[0].head.name), plan)


def named(rows: pa.ListArray, names: dict[str, str] | None) -> pa.ListArray:
    """The lists with SPMF's names in place of its codes."""
    distinct, names = rows.values.dictionary_encode(), names or {}
    codes, spellings = distinct.dictionary, pa.array(list(names.values()), pa.string())
    found = pc.coalesce(spellings.take(pc.index_in(codes, pa.array(list(names), pa.string()))), codes)
    items = pa.DictionaryArray.from_arrays(distinct.indices, found)
    return pa.ListArray.from_arrays(rows.offsets, items, mask=rows.is_null())


def _lines(plan: ReadPlan, first_file: str, split: Split) -> Iterator[Lines]:
    head, comments = split.head, plan.repair("comments")
    top = top_of_lines(head, plan)
    if head.name != first_file and not (plan.miner or top.written) and plan.header is plan.title_rows is None:
        refuse_later_titles(head.below(top.lines), top.separator)
    for piece in split.pieces(top.separator, top.lines, partial(footer_rows, head.name, plan, ())):
        rows = without_headers(piece, top.written)
        if top.names is not None or (comments and comments.state != "off"):
            is_comment = _starting(rows, top.separator, COMMENT if top.names is None else "[@#%]")
            if is_comment.any() and top.names is None and comments and not comments.is_on:
                line = top.separator.join(rows[int(is_comment.argmax())].as_py())
                raise doubt(head.name, KINDS["comments"], line, True)
            rows = without(rows, is_comment)
        yield Lines(rows, top.names, head.name)


def _starting(rows: pa.ListArray, separator: str, pattern: str) -> np.ndarray:
    """Which lines start with the pattern. A look at their first bytes clears nearly all of them."""
    text, ends = text_bytes(rows.values), np.frombuffer(rows.values.buffers()[1], np.int32)
    firsts = text.take(ends[rows.offsets.to_numpy()[:-1]], mode="clip") if len(text) else np.zeros(len(rows))
    found = np.isin(firsts, list(b"@#%"))
    if found.any():
        found[found] = matching(pc.binary_join(rows.filter(found), separator), f"^{pattern}")
    return found
