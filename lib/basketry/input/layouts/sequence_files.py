"""The sequence files of SPMF and cSPADE, as histories."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of
from basketry.engine import Engine
from basketry.engine.arrow_types import lengths_of
from basketry.errors import InputError
from basketry.input.layouts.histories import by_customer, history_lists
from basketry.input.layouts.lines import Lines, line_rows, named
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.text import Text
from basketry.input.source import Source

_WHOLE = r"\d{1,18}"


def spmf_source(_: Engine, text: Text, plan: ReadPlan) -> Source:
    """A line is a customer. -1 ends a step, and -2 the line. A step may start with its time, as in <7>."""
    return Source(line_rows(text, plan).map(_spmf_histories), pa.string(), from_text=True, has_histories=True)


def cspade_source(engine: Engine, text: Text, plan: ReadPlan) -> Source:
    """A line is a step: its customer, its time, the number of its items, and the items."""
    time = pa.field("the second number of each line", pa.int64())
    steps = Source(line_rows(text, plan).map(_cspade_steps), pa.string(), from_text=True, time_field=time)
    return by_customer(engine, steps, pa.string(), is_long=False)


SEQUENCE_FILES: dict[str | None, Callable[[Engine, Text, ReadPlan], Source]] = {
    "spmf-sequences": spmf_source,
    "cspade": cspade_source,
}


def _spmf_histories(lines: Lines) -> pa.RecordBatch:
    ends, words = _words(lines)
    is_line, lasts = ends[1:] > ends[:-1], ends[1:] - 1
    ends_step, ends_line, is_time = (_matching(words, form) for form in ("-1", "-2", f"<{_WHOLE}>"))
    is_whole = ~is_line
    is_whole[is_line] = (ends_step | ends_line)[lasts[is_line]]
    is_whole[is_line] &= np.diff(offsets_of(ends_line)[ends])[is_line] == ends_line[lasts[is_line]]
    _refuse(lines, ~is_whole, "one customer's steps, with -1 after each and -2 at the end")
    is_item = ~(ends_step | ends_line | is_time)
    times = np.cumsum(np.diff(np.cumsum(ends_step)[is_item], prepend=-1) != 0)
    if is_time.any():
        stated = np.asarray(pc.utf8_trim(words.filter(is_time).dictionary_decode(), "<>").cast(pa.int64()))
        opens = np.append(True, (ends_step | ends_line)[:-1])
        _refuse(lines, np.diff(offsets_of(opens & is_item)[ends]) > 0, "a time such as <7> in every step")
        times = stated[np.cumsum(is_time)[is_item] - 1]
    lists = history_lists(offsets_of(is_item)[ends], words.filter(is_item), times, pa.array(~is_line))
    if lines.names:
        lists["items"] = named(lists["items"].cast(pa.list_(pa.string())), lines.names)
    return pa.record_batch(lists)


def _cspade_steps(lines: Lines) -> pa.RecordBatch:
    ends, words = _words(lines)
    lengths, form = np.diff(ends), "a customer, a time, the number of items, and the items"
    _refuse(lines, (lengths > 0) & (lengths < 3), form)
    is_number, starts = _matching(words, _WHOLE), pa.array(ends[:-1], mask=lengths == 0)
    wrong = lengths > 0
    wrong[lengths > 0] = ~(is_number[ends[:-1][lengths > 0] + 1] & is_number[ends[:-1][lengths > 0] + 2])
    _refuse(lines, wrong, form)
    customer, time, size = (words.take(pc.add(starts, at)).dictionary_decode() for at in range(3))
    _refuse(lines, np.asarray(size.cast(pa.int64()).fill_null(-3)) != lengths - 3, form)
    is_item = np.arange(len(words)) - np.repeat(ends[:-1], lengths) >= 3
    offsets = pa.array(offsets_of(is_item)[ends], pa.int32())
    items = pa.ListArray.from_arrays(offsets, words.filter(is_item), mask=starts.is_null())
    return pa.record_batch({"items": items, "customer": customer, "time": time.cast(pa.int64())})


def _words(lines: Lines) -> tuple[np.ndarray, pa.DictionaryArray]:
    """Where each line's words end, and the words. Two spaces in a row are one."""
    words = lines.rows.flatten().dictionary_encode()
    is_word = _matching(words, r".*\S.*")
    return offsets_of(is_word)[offsets_of(lengths_of(lines.rows))], words.filter(is_word)


def _matching(words: pa.DictionaryArray, form: str) -> np.ndarray:
    matches = pc.match_substring_regex(words.dictionary, rf"^\s*{form}\s*$")
    return np.asarray(matches.take(words.indices).fill_null(False).to_numpy(zero_copy_only=False))


def _refuse(lines: Lines, is_wrong: np.ndarray, form: str) -> None:
    if is_wrong.any():
        line = " ".join(word or "" for word in lines.rows[int(is_wrong.argmax())].as_py())
        shown = line if len(line) <= 80 else f"{line[:40]} ... {line[-40:]}"
        raise InputError(f"{lines.origin}: the line {shown!r} does not have {form}, as the first lines do.")
