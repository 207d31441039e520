"""The layout with a column for each item."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import InputError
from basketry.input.layouts.cells import Columns, coded_lists
from basketry.input.values import truth_of


@dataclass(frozen=True)
class OneHot:
    origin: str
    names: tuple[str, ...]

    def __call__(self, columns: Columns) -> pa.ListArray:
        present = np.empty((len(columns), len(columns[0])), bool)
        texts = [at for at, column in enumerate(columns) if pa.types.is_string(column.type)]
        if texts:
            # All at once, since there may be thousands of columns with two values between them.
            distinct = pa.concat_arrays([columns[at] for at in texts]).dictionary_encode(
                null_encoding="encode"
            )
            truths = [truth_of(value or "") for value in distinct.dictionary.to_pylist()]
            if None in truths:
                at = int(np.argmax(np.asarray(distinct.indices) == truths.index(None)))
                raise self._no_mark(self.names[texts[at // len(columns[0])]], distinct[at].as_py())
            present[texts] = np.array(truths, bool)[np.asarray(distinct.indices)].reshape(len(texts), -1)
        for at in set(range(len(columns))).difference(texts):
            marks = columns[at]
            if not pa.types.is_boolean(marks.type):
                marks = pc.greater(marks.cast(pa.float64(), safe=False), 0)
            present[at] = np.asarray(marks.fill_null(False))
        codes = np.where(present.T, np.arange(len(columns), dtype=np.int32), np.int32(-1))
        return coded_lists(codes, pa.array(self.names))

    def _no_mark(self, name: str, value: str) -> InputError:
        return InputError(
            f"{self.origin}: the column {name!r} holds {value[:60]!r}, which is not 0/1, true/false, yes/no "
            "or a quantity. If the column is not an item, name it with --basket."
        )
