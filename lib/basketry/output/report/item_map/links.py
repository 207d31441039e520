"""Each item's strongest links, from a stream of pairs of any length."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance import LEVEL
from basketry.output.labels import as_text
from basketry.output.report.judging import Judge
from basketry.output.report.scopes import is_mined
from basketry.output.report.shortlist import items_in, places_in_queues
from basketry.results import COMPANIONS
from basketry.store.readable import Readable

Link = dict[str, Any]

# With more, a few best sellers tie everything into one ball.
LINKS_OF_AN_ITEM = 3
FIGURES = ("freq", "expected_freq", "adjusted_lift", "p_value")


def why_no_map(result: Readable) -> str | None:
    """None if the result can have a map, and no words if it is not about pairs of items."""
    if not is_mined(result):
        return None if result.kind is COMPANIONS and COMPANIONS.has_mirrors(result.manifest) else ""
    if not result.has("sizes"):
        return (
            "This result was stored without the sizes of its baskets, and large baskets make unrelated items "
            "look linked. Mine it again for a map, and for lifts that allow for size."
        )
    return None


def companions_as_pairs(judge: Judge) -> Iterator[pa.Table]:
    names = {"item": "antecedent", "companion": "consequent"}
    names |= {f"{own}_freq": f"{side}_freq" for own, side in names.items()}
    for rows in judge.passing(COMPANIONS):
        yield rows.rename_columns([names.get(name, name) for name in rows.column_names])


class Links:
    """Keeps the links that are beyond chance and among the strongest of either of their items."""

    def __init__(self) -> None:
        self._kept: list[pa.Table] = []

    def add(self, pairs: pa.Table) -> pa.Table:
        """Returns the pairs, so that one pass can serve others too."""
        clear = pairs.filter(pc.less_equal(pairs["p_value"], LEVEL))
        if len(clear):
            self._kept = [_strongest(pa.concat_tables([*self._kept, _as_links(clear)]))]
        return pairs

    def of(self, scope: int) -> list[Link]:
        """The strongest first. Each has its items' ids as text in `a` and `b`, a `strength` and FIGURES."""
        return [row for kept in self._kept for row in kept.filter(pc.equal(kept["scope"], scope)).to_pylist()]


def _as_links(pairs: pa.Table) -> pa.Table:
    ends = [as_text(items_in(pairs[side])[0]) for side in ("antecedent", "consequent")]
    freq, expected, left, right = (
        pairs[name].to_numpy().astype(float)
        for name in ("freq", "expected_freq", "antecedent_freq", "consequent_freq")
    )
    return pa.table(
        {
            "scope": pairs["scope"],
            "a": pc.min_element_wise(*ends),
            "b": pc.max_element_wise(*ends),
            # The extra baskets as a share of those of the two items. Rounding keeps ties as ties.
            "strength": np.round((freq - expected) / np.sqrt(left * right), 9),
        }
        | {name: pairs[name] for name in FIGURES}
    )


def _strongest(links: pa.Table) -> pa.Table:
    ties = [(name, "ascending") for name in ("a", "b", "p_value")]
    links = links.sort_by([("strength", "descending"), *ties])
    ends = pa.concat_arrays([links[end].combine_chunks() for end in "ab"]).dictionary_encode()
    items = len(ends.dictionary)
    a, b = ends.indices.to_numpy().reshape(2, -1) + items * links["scope"].to_numpy()
    # A companion may come once from each of its two items.
    once = np.sort(np.unique(a * items + b % items, return_index=True)[1])
    places = places_in_queues(np.column_stack([a, b])[once].ravel()).reshape(-1, 2)
    return links.take(once[places.min(axis=1) < LINKS_OF_AN_ITEM])
