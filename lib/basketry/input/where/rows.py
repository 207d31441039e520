"""What a query does to each batch, in the tasks."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import is_blank
from basketry.engine.sql.numbers import double, is_number
from basketry.engine.sql.steps import Step, decoded, evaluated
from basketry.engine.sql.zones import TIME, wall_clock
from basketry.errors import InputError
from basketry.input.where.readings import TextReader, is_missing, read_as


class ReadColumn(NamedTuple):
    """Text that may not be readable: its name for the user, and the positions of it and of its reading."""

    column: str
    reading: TextReader
    text: int
    value: int
    is_hidden: bool


def with_reading(reading: TextReader, text: int, batch: pa.RecordBatch) -> pa.RecordBatch:
    return _with(batch, read_as(reading, batch[text]))


def with_values(what: str, step: Step | pa.Scalar, batch: pa.RecordBatch) -> pa.RecordBatch:
    try:
        return _with(batch, evaluated(step, batch))
    except (pa.ArrowInvalid, TypeError, OverflowError) as error:
        raise InputError(f"{what}: {error}.") from None


def checked(
    place: str,
    read_columns: Sequence[ReadColumn],
    answer: int,
    items_lead: bool,
    money_row: Sequence[str],
    batch: pa.RecordBatch,
) -> pa.RecordBatch:
    """A value that cannot be read matters only in a row that has an item, and whose answer depends on it.

    For money, `money_row` names the first columns, which tell the row. NaN is then not an empty cell.
    """
    for column, reading, text, value, is_hidden in read_columns:
        if batch[value].null_count == batch[text].null_count:
            continue
        unread = (
            batch[value].is_null() if is_hidden else pc.and_(batch[value].is_null(), batch[answer].is_null())
        )
        cells = decoded(batch[text].filter(unread))
        harmless = is_missing(cells)
        if money_row and not is_hidden:
            harmless = pc.and_not(
                harmless, pc.match_substring(cells, "nan", ignore_case=True).fill_null(False)
            )
        if items_lead:
            harmless = pc.or_(harmless, is_blank(decoded(batch[0].filter(unread))))
        if (at := pc.index(harmless, False).as_py()) >= 0:
            cell, row = cells[at].as_py(), _row(money_row, batch.filter(unread), at)
            raise InputError(
                f"{place}, {column} holds {cell!r}{row}, not {reading.wanted(cell.strip(), column)}."
            )
    return batch


def finite(place: str, money_row: Sequence[str], money: int, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Refuse an amount that is NaN or infinite, in a row that has an item."""
    if pc.all(is_finite := pc.is_finite(batch[money])).as_py() is False:
        harmless = pc.or_(is_finite.fill_null(True), is_blank(decoded(batch[0])))
        if (at := pc.index(harmless, False).as_py()) >= 0:
            raise InputError(
                f"{place}, the amount is {batch[money][at]}{_row(money_row, batch, at)}. Correct it, leave "
                "it empty, or drop such rows with --where."
            )
    return batch


def _row(names: Sequence[str], batch: pa.RecordBatch, at: int) -> str:
    cells = [f"{name} is {batch[column][at]}" for column, name in enumerate(names)]
    return f" in the row where {' and '.join(cells)}" if cells else ""


def filtered(passes: int, kept: int, batch: pa.RecordBatch) -> pa.RecordBatch:
    mask, rows = batch[passes].cast(pa.bool_()), batch.select(range(kept))
    return rows if mask.true_count == len(mask) else rows.filter(mask)


def common_type(kind: pa.DataType) -> pa.DataType:
    """One type for those in which the engines give the same value."""
    if pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale):
        return pa.float64()
    if pa.types.is_integer(kind):
        return pa.int64()
    return TIME if pa.types.is_timestamp(kind) else pa.string() if pa.types.is_null(kind) else kind


def arranged(
    places: Sequence[int], schema: pa.Schema, plain: int, zone: str, batch: pa.RecordBatch
) -> pa.RecordBatch:
    """The table's own columns as they are, and the expressions in the types of `schema`."""

    def typed(values: pa.Array, kind: pa.DataType) -> pa.Array:
        if kind == TIME:
            return wall_clock(values, zone)
        return double(values) if kind == pa.float64() and is_number(values.type) else values.cast(kind)

    added = [
        typed(decoded(batch[at]), kind) for at, kind in list(zip(places, schema.types, strict=True))[plain:]
    ]
    return pa.record_batch([*(batch[at] for at in places[:plain]), *added], schema.names)


def _with(batch: pa.RecordBatch, values: pa.Array) -> pa.RecordBatch:
    return pa.record_batch([*batch.columns, values], [*batch.schema.names, f"added {batch.num_columns}"])
