"""The columns of an attribute table, whose items are `column=value` or a bin such as `18<=age<65`."""

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_LOWER_CUT = r"(?:[-+.\deE]+<=)?"


class Attributes(NamedTuple):
    # Spelled as the items are. A result of format 1 does not list them.
    names: tuple[str, ...] = ()
    # The column that the rules predict, if they were mined for that.
    target: str | None = None

    def columns(self, items: pa.Array) -> pa.Array:
        """Each item's column, or null."""
        longest_first = sorted(self.names, key=len, reverse=True)
        names = "|".join(re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", name) for name in longest_first) or ".+?"
        found = pc.extract_regex(items, f"(?s)^{_LOWER_CUT}(?P<column>{names})(?:=|<|>=)")
        return pc.struct_field(found, [0])

    def of_target(self, items: pa.Array) -> pa.Array:
        """Which items are values of the predicted column."""
        return pc.equal(self.columns(items), pa.scalar(self.target, items.type)).fill_null(False)
