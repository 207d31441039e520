"""What every input layout is turned into."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from basketry.engine import Stream
from basketry.engine.table import Table

Batches = Iterator[pa.RecordBatch]


@dataclass(frozen=True)
class Source:
    """Baskets that have not been read yet.

    `batches` have these columns:

    - `items`: a list of `item_type`, which may be dictionary-encoded. A null row is not a basket. Items
      may be repeated, null or empty.
    - `skipped`, optional: how many input rows were dropped on the way to this row. Without it, each
      null in `items` counts as one.
    - `segment`, if `segment_field` is set: the basket's value of `--by`.
    - `customer`, with `--customer`: who bought the basket, or null.
    - `time`, if `time_field` is set: when it was bought, or null.
    - `values`, if a value was asked for: a list of float64 with the money of each entry of `items`.
    - `key_0`, `key_1`, ..., one for each of `key_fields`.
    """

    batches: Stream[pa.RecordBatch]
    item_type: pa.DataType
    # Items that were typed as text get trimmed and normalised; typed sources are left alone.
    from_text: bool = False
    # The user's own names and types for those columns.
    segment_field: pa.Field | None = None
    # Its type is int64, float64, date32, or timestamp[us] on the wall clock of the engine's zone.
    time_field: pa.Field | None = None
    key_fields: tuple[pa.Field, ...] = ()
    # How the input was understood (format, layout, separator, ...), for the manifest and `inspect`.
    description: dict[str, Any] = field(default_factory=dict)
    # The rows that the baskets are made from, if they have columns.
    table: Table | None = None
    # Whether a row is all of one customer's baskets, as `layouts.histories` describes.
    has_histories: bool = False
