"""What the tables that list some other items for each item have in common."""

from abc import abstractmethod

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.ordering import distinct_keys
from basketry.results.kind import Facts, TableKind, by_keys, clear_first


class PairKind(TableKind):
    @abstractmethod
    def score(self, rows: pa.Table) -> str:
        """The column whose highest rows people see first."""

    def has_mirrors(self, manifest: Facts) -> bool:
        return not manifest.get("companion_level")

    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        keys = [*filter(None, [manifest["by"]]), "item", "rank"]
        if not (sort and self.has_mirrors(manifest)):
            return by_keys(rows, keys, sort, limit)
        return self._without_mirrors(by_keys(rows, keys, sort, None), manifest)[:limit]

    def for_people(self, rows: pa.Table, manifest: Facts, limit: int | None = None) -> pa.Table:
        keys = [*self.item_columns, *filter(None, [manifest["by"]])]
        # No pair has more than two rows.
        rows = clear_first(rows, self.score(rows), keys, limit and 2 * limit)
        return (self._without_mirrors(rows, manifest) if self.has_mirrors(manifest) else rows)[:limit]

    def _without_mirrors(self, rows: pa.Table, manifest: Facts) -> pa.Table:
        """The first row of each pair in each segment, whichever way round it is."""
        if not len(rows):
            return rows
        both = pa.concat_arrays([rows[name].combine_chunks() for name in self.item_columns])
        sides = np.asarray(pc.dictionary_encode(both).indices).reshape(2, -1)
        segment = [rows[manifest["by"]].combine_chunks()] if manifest["by"] else []
        return rows.take(np.sort(distinct_keys([*map(pa.array, np.sort(sides, axis=0)), *segment])[0]))
