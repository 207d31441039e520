"""The layout with one basket on each line."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.input.detect.advice.doubts import check_later_lines
from basketry.input.detect.shape.lines import Lines, lines_of
from basketry.input.detect.shape.margins import checked_footer
from basketry.input.layouts.spelling import Spelling
from basketry.input.readers.text.cutting import without_headers
from basketry.input.readers.text.records import without
from basketry.input.readers.text.splits import Preview, Split
from basketry.input.readers.text.text import Text
from basketry.input.source import Batches, Source
from basketry.options import InputOptions

_WITNESSES = 200


def lines_source(text: Text, keys: bool) -> Source:
    lines, name = lines_of(text.head, text.options), text.head.name
    sample = lines.body.rows(lines.separator, _WITNESSES)[0]
    first = replace(lines, body=Preview(name, above=lines.body.above))
    reader = _LineReader(first, text.options, Spelling.like(name, sample, text.options), keys)
    return Source(
        text.stream(reader.batches, lines.separator),
        pa.string(),
        from_text=True,
        key_fields=(pa.field("cart", pa.string()),) if keys else (),
        description={"separator": lines.separator},
    )


@dataclass(frozen=True)
class _LineReader:
    first: Lines
    options: InputOptions
    spelling: Spelling
    keys: bool

    def batches(self, split: Split) -> Batches:
        lines, name = self.first, split.head.name
        if name != lines.body.name:
            check_later_lines(lines := lines_of(split.head, self.options, self.first), self.options)
        stated = self.options.footer_rows
        footer = partial(checked_footer, name, stated if lines.names is None else stated or 0, None)
        for piece in split.pieces(lines.separator, lines.body.above, footer):
            rows = without_headers(piece, lines.header)
            rows = _without_comments(rows, lines.separator) if lines.has_comments else rows
            items = self.spelling(rows) if lines.names is None else _named(rows, lines.names)
            columns = {"items": items}
            if self.keys:
                columns["key_0"] = pc.utf8_trim(pc.binary_join(rows, lines.separator), lines.separator + " ")
            yield pa.record_batch(columns)


def _without_comments(rows: pa.ListArray, separator: str) -> pa.ListArray:
    is_comment = pc.match_substring_regex(pc.binary_join(rows, separator), "^[#%] ")
    return without(rows, np.asarray(is_comment.fill_null(False)))


def _named(rows: pa.ListArray, names: dict[str, str]) -> pa.ListArray:
    """The lines of a file from SPMF, without its comments, and with names in place of codes."""
    distinct = rows.values.dictionary_encode()
    codes, spellings = distinct.dictionary, pa.array(list(names.values()), pa.string())
    found = pc.coalesce(spellings.take(pc.index_in(codes, pa.array(list(names), pa.string()))), codes)
    named = pa.DictionaryArray.from_arrays(distinct.indices, found)
    starts = pa.array(rows.offsets.to_numpy()[:-1], mask=np.asarray(rows.is_null()))
    is_comment = pc.match_substring_regex(codes, "^[@#%]").take(distinct.indices.take(starts))
    return without(pa.ListArray.from_arrays(rows.offsets, named), np.asarray(is_comment.fill_null(True)))
