"""The table `companions`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.ordering import distinct_keys
from basketry.results import columns as shared
from basketry.results.columns import COUNT, ESTIMATE, NAMES, Column, folded
from basketry.results.kind import Facts, TableKind, by_keys, clear_first
from basketry.run_log import plural

_COLUMNS = {
    "item": Column("Item", NAMES, "The item whose companions were looked for."),
    "companion": Column("Companion", NAMES, "What sells with it."),
    "confidence": shared.HOW_OFTEN._replace(
        meaning="The share of the item's baskets that have the companion."
    ),
    "freq": shared.BASKETS,
    "customers": shared.CUSTOMERS,
    "expected_freq": shared.EXPECTED,
    "excess": Column("Extra baskets", ESTIMATE, "The baskets with both, less those expected."),
    "adjusted_lift": shared.LIFT,
    "excess_value": Column(
        "Estimated extra value",
        shared.MONEY,
        "The extra baskets, times what a basket with both spent on the companion. It is an estimate.",
    ),
    "p_value": shared.P_VALUE,
    "rank": folded("Rank", "The companion's place among those of the item.", shared.WHOLE),
    "evidence": shared.EVIDENCE,
    "effective_customers": shared.EFFECTIVE_CUSTOMERS,
    "lift": shared.PLAIN_LIFT,
    "item_freq": folded("Baskets with the item", "The baskets that have the item.", COUNT),
    "companion_freq": folded("Baskets with the companion", "The baskets that have the companion.", COUNT),
    "frequent": shared.PASSES._replace(is_main=False),
}


class _Companions(TableKind):
    name, title, columns = "companions", "Companions", _COLUMNS
    brief = (
        *("item", "companion", "confidence", "freq", "expected_freq", "adjusted_lift"),
        *("excess", "excess_value", "customers", "p_value"),
    )
    order = "The most extra value, or else extra baskets, come first. What could be chance comes last."

    def has_mirrors(self, manifest: Facts) -> bool:
        return not manifest["companion_level"]

    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        keys = [*filter(None, [manifest["by"]]), "item", "rank"]
        if not (sort and self.has_mirrors(manifest)):
            return by_keys(rows, keys, sort, limit)
        return _without_mirrors(by_keys(rows, keys, sort, None), manifest)[:limit]

    def for_people(self, rows: pa.Table, manifest: Facts, limit: int | None = None) -> pa.Table:
        return each_pair_once(rows, manifest, limit)

    def labelled_columns(self, manifest: Facts) -> list[str]:
        return ["item"] if manifest["companion_level"] else self.item_columns

    def in_words(self, row: Facts) -> str:
        return (
            f"{row['item']} and {row['companion']} are together in {plural(row['freq'], 'basket')}. "
            f"With no link between them, baskets of the same sizes would give {row['expected_freq']:,.1f}."
        )


def each_pair_once(rows: pa.Table, manifest: Facts, limit: int | None = None) -> pa.Table:
    """The rows from the best down, with only the better of a with b and b with a."""
    score = "excess_value" if "excess_value" in rows.column_names else "excess"
    segment = [manifest["by"]] if manifest["by"] else []
    # No pair has more than two rows.
    rows = clear_first(rows, score, ["item", "companion", *segment], limit and 2 * limit)
    return (rows if manifest["companion_level"] else _without_mirrors(rows, manifest)).slice(0, limit)


def _without_mirrors(rows: pa.Table, manifest: Facts) -> pa.Table:
    """The first row of each pair in each segment, whichever way round it is."""
    if not len(rows):
        return rows
    items, companions = (rows[name].combine_chunks() for name in ("item", "companion"))
    sides = np.asarray(pc.dictionary_encode(pa.concat_arrays([items, companions])).indices).reshape(2, -1)
    segment = [rows[manifest["by"]].combine_chunks()] if manifest["by"] else []
    return rows.take(np.sort(distinct_keys([*map(pa.array, np.sort(sides, axis=0)), *segment])[0]))


COMPANIONS = _Companions()
