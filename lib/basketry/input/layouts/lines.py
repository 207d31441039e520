"""The layout with one basket on each line."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from basketry.input.source import Batches, Source
from basketry.input.text import dialect
from basketry.input.text.records import ROWS, is_blank, without
from basketry.input.text.splits import Preview, TextSplit
from basketry.input.text.text import Text
from basketry.input.values import numbered

_SPMF = re.compile(r"(?:[#%].*\n|\s*\n)*@(?:CONVERTED_FROM|ITEM=)")
_SPMF_PREAMBLE = re.compile(r"(?:[@#%].*(?:\n|$)|[ \t]*\n)*")
_SPMF_NAME = re.compile(r"^@ITEM=([^=\n]+)=(.*\S)", re.MULTILINE)
# A space after the mark tells a comment from a basket of hashtags.
_COMMENTS = re.compile(r"(?:[#%] .*\n)*")


def lines_source(text: Text, separator: str | None, keys: bool) -> Source:
    reader = LineReader(separator or separator_of(text.head), separator is not None, keys)
    return Source(
        text.stream(reader.batches, reader.separator),
        pa.string(),
        from_text=True,
        key_fields=(pa.field("cart", pa.string()),) if keys else (),
        description={"layout": "lines", "separator": reader.separator},
    )


def separator_of(head: Preview) -> str:
    if is_spmf(head):
        return " "
    return dialect.find_separator(Preview(head.name, head.text[len(_matched(_COMMENTS, head.text)) :]))


def is_spmf(head: Preview) -> bool:
    return _SPMF.match(head.text) is not None


@dataclass(frozen=True)
class LineReader:
    separator: str
    stated: bool = False
    keys: bool = False

    def batches(self, part: TextSplit) -> Batches:
        separator, spmf = self._separator(part.head), is_spmf(part.head)
        names = {code.strip(): name for code, name in _SPMF_NAME.findall(part.head.text)} if spmf else {}
        skip = _preamble(part.head, separator)
        for _, rows in part.rows(separator, skip):
            dropped = is_blank(rows)
            if spmf:
                dropped = pc.or_(dropped, pc.match_substring_regex(pc.list_element(rows, 0), "^[@#%]"))
            columns = {"items": without(_named(rows, names) if names else rows, dropped)}
            if self.keys:
                columns["key_0"] = pc.utf8_trim(pc.binary_join(rows, separator), separator + " ")
            yield pa.record_batch(columns)

    def _separator(self, head: Preview) -> str:
        """The first file's separator, unless this file plainly has another."""
        if declared := dialect.declaration(head)[0]:
            return declared
        if self.stated or is_spmf(head):
            return self.separator
        own = separator_of(head)
        lines = dialect.bare_lines(head.text)
        return own if 2 * sum(own in line for line in lines) > len(lines) and own != " " else self.separator


def _preamble(head: Preview, separator: str) -> int:
    """How many lines at the top are not baskets."""
    if is_spmf(head):
        return len(_matched(_SPMF_PREAMBLE, head.text).removesuffix("\n").split("\n"))
    rows, ends = dialect.head_rows(head, separator, 200)
    if rows and numbered(rows[0]) == rows[0] and dialect.evident_header(rows) == 0:
        return ends[0]
    return dialect.declaration(head)[1] or _matched(_COMMENTS, head.text).count("\n")


def _matched(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return found[0] if found else ""


def _named(rows: pa.ListArray, names: dict[str, str]) -> pa.ListArray:
    found = pa.array(list(names.values())).take(pc.index_in(rows.values, pa.array(list(names))))
    return pa.ListArray.from_arrays(rows.offsets, pc.coalesce(found, rows.values), ROWS)
