"""Finding the segments that a user names."""

import difflib
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import InputError
from basketry.store.chance import segment_values
from basketry.store.readable import Readable

OTHERS = "all the others"
_LISTED_SEGMENTS = 12


class Segments:
    """A result's segments, by their places in its manifest."""

    def __init__(self, result: Readable, table: str) -> None:
        described = result.manifest["segments"]
        self.column = str(result.manifest["by"])
        self.baskets = np.array([each["baskets"] for each in described])
        self.names = ["null" if each["segment"] is None else str(each["segment"]) for each in described]
        self.values = segment_values(result, table)

    def places(self, batch: pa.RecordBatch | pa.Table) -> np.ndarray:
        return np.asarray(pc.index_in(batch[self.column], self.values).fill_null(-1))

    def pair(self, a: Any, b: Any) -> tuple[int, int | None]:
        if len(self.names) == 1:
            raise InputError(f"This result has only one segment, {self.names[0]}, so nothing to compare.")
        first, second = self.place(a), None if b is None else self.place(b)
        if first == second:
            raise InputError(f"Both segments are {a}. Name two, or one to compare with {OTHERS}.")
        return first, second

    def place(self, given: Any) -> int:
        with suppress(pa.ArrowException):
            value = pa.array([None if given is None else str(given)], pa.string()).cast(self.values.type)
            if (place := pc.index_in(value, self.values)[0].as_py()) is not None:
                return int(place)
        folded, typed = [name.casefold() for name in self.names], str(given).strip().casefold()
        if folded.count(typed) == 1:
            return folded.index(typed)
        few = len(self.names) <= _LISTED_SEGMENTS
        offered = self.names if few else difflib.get_close_matches(str(given), self.names, 5, 0)
        raise InputError(
            f"There is no segment {given} in {self.column}. "
            f"The {'segments' if few else 'nearest'} are: {', '.join(offered)}."
        )
