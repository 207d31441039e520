"""Cutting some rows of text into clean columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of, stored_values, text_bytes
from basketry.core.items.labels import cleaned_text
from basketry.errors import InputError
from basketry.input.columns import folded
from basketry.input.readers.text.records import are_blank, without
from basketry.input.readers.text.splits import Piece
from basketry.input.readers.text.top import Top, trimmed


def without_headers(piece: Piece, written: Sequence[str]) -> pa.ListArray:
    """The rows, with null for the blank ones, and for the headers of files that were joined end to end."""
    rows = piece.rows()
    dropped, names = are_blank(rows), [folded(name) for name in trimmed(written)]
    if names:
        named = min(at for at, name in enumerate(names) if name)
        suspects = pc.is_in(one_column(rows, named), pa.array(list(filter(None, written)), pa.string()))
        for row in np.flatnonzero(suspects):
            cells = [folded(cell) for cell in trimmed(cleaned_text(rows[row].values).to_pylist())]
            dropped[row] = cells == names
            if cells != names and len(names) > 1 and set(cells) >= set(names) and not cells[named].isdigit():
                raise InputError(
                    f"{piece.place(int(row))}: the header comes again with other columns, or in another "
                    "order. Give the files that were joined here one by one."
                )
    return without(rows, dropped)


def quick_cells(piece: Piece, top: Top, places: list[int], encoded: list[int]) -> list[pa.Array] | None:
    """The columns, if every row is an ordinary one. Those at `encoded` come as dictionaries."""
    width, usual = len(top.columns), top.width
    columns = piece.records and piece.records.columns(usual, places + [width] * (usual > width), encoded)
    if not columns:
        return None
    cells = list(map(_cleaned, columns))
    if usual > width and (beyond := cells.pop()).null_count < len(beyond):
        return None
    names = [top.written[at] for at in places[:2] if at < len(top.written)]
    return None if any(_holds(column, name) for column in cells[:2] for name in names) else cells


def _holds(column: pa.Array, text: str) -> bool:
    """A column of numbers has no byte as high as a letter, which is quicker to see."""
    cells = stored_values(column)
    may_hold = text and text.encode()[0] <= text_bytes(cells).max(initial=0)
    return bool(may_hold and pc.equal(cells, text).true_count)


def one_column(rows: pa.ListArray, column: int) -> pa.StringArray:
    """One column. A row that stops short of it has null there."""
    offsets = rows.offsets.to_numpy()
    return _cleaned(rows.values.take(pa.array(offsets[:-1] + column, mask=np.diff(offsets) <= column)))


def _cleaned(cells: pa.Array) -> pa.Array:
    """Clean cells, and null for the empty ones. Most columns show at a glance that they are clean."""
    if pa.types.is_dictionary(cells.type):
        distinct = _cleaned(cells.dictionary).dictionary_encode()
        is_same = len(distinct.dictionary) == len(distinct)
        codes = cells.indices if is_same else distinct.indices.take(cells.indices)
        return pa.DictionaryArray.from_arrays(codes, distinct.dictionary, safe=False)
    text = text_bytes(cells)
    least, most = text.min(initial=126), text.max(initial=33)
    if least < ord(" ") or most > ord("~"):
        distinct = cells.dictionary_encode()
        cells = cleaned_text(distinct.dictionary).take(distinct.indices)
    elif least == ord(" "):
        cells = pc.ascii_trim_whitespace(cells)
    ends = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset :][: len(cells) + 1]
    empty = ends[1:] == ends[:-1]
    return pc.if_else(pa.array(empty), None, cells) if empty.any() else cells


def other_cells(rows: pa.ListArray, apart: list[int]) -> pa.ListArray:
    offsets = rows.offsets.to_numpy() - rows.offsets[0].as_py()
    kept = ~np.isin(np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets)), apart)
    others = pa.ListArray.from_arrays(offsets_of(kept)[offsets].astype(np.int32), rows.flatten().filter(kept))
    return without(others, are_blank(others))


def refuse_wide_rows(piece: Piece, rows: pa.ListArray, top: Top) -> None:
    lengths, width = np.diff(rows.offsets.to_numpy()), len(top.columns)
    # Empty cells at the end are harmless only as the file's habit. In one row, they mean shifted cells.
    shifted = lengths > max(top.width, len(top.written))
    if len(bad := np.flatnonzero(shifted | np.asarray(one_column(rows, width).is_valid()))):
        row = int(bad[0])
        raise InputError(
            f"{piece.place(row)}: a row has {lengths[row]} fields and the header has {width}: "
            f"{top.separator.join(rows[row].as_py())[:120]!r}. Put quotes around a cell that holds "
            f"{top.separator!r}, or give the right --separator."
        )
