"""What the model of the items does with the rows of a long table, as they pass on their way into baskets."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import Cleaning, written
from basketry.input.items.levels import EXCLUDED
from basketry.input.items.pairs import Tally
from basketry.input.layouts.cells import compound


@dataclass(frozen=True)
class ItemRows:
    """Shows the rows to `tallies`. With `cleaning`, the category of a product that it drops is EXCLUDED."""

    tallies: Sequence[Tally] = ()
    product: Sequence[int] = ()
    cleaning: Cleaning | None = None

    @property
    def columns(self) -> list[int]:
        return list(dict.fromkeys([*self.product, *(at for each in self.tallies for at in each.columns)]))

    def item_type(self, own: pa.DataType) -> pa.DataType:
        return own if self.cleaning is None else pa.string()

    def items(self, own: pa.Array, columns: Sequence[pa.Array]) -> pa.Array:
        """The items to mine, from the rows' own and their cells in `columns`."""
        cells = dict(zip(self.columns, columns, strict=True))
        for tally in self.tallies:
            tally.see([cells[at] for at in tally.columns])
        if self.cleaning is None:
            return own
        products = compound([cells[at] for at in self.product]).dictionary_encode()
        is_out = self.cleaning.excluded(self.cleaning.spelled(products.dictionary)).take(products.indices)
        return pc.if_else(is_out.fill_null(False), EXCLUDED, written(own))

    def finished(self, baskets: pa.RecordBatch) -> pa.RecordBatch:
        """No basket is finished before every row has been seen."""
        for tally in self.tallies:
            tally.is_complete = True
        return baskets
