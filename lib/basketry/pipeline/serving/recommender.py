"""A result, loaded to answer one cart at a time."""

import os
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.arrays import NO_ITEM
from basketry.core.items.labels import places_in
from basketry.core.serving.scorer import SOURCES, Scorer
from basketry.core.serving.search import ALL_BASKETS, NO_NODE
from basketry.errors import InputError
from basketry.options import Ranking
from basketry.output.comparison import Segments
from basketry.output.labels import labelled
from basketry.pipeline.serving.items import KnownItems
from basketry.pipeline.serving.rules import RuleRows
from basketry.store.readable import Readable
from basketry.store.result import open_result

_REMEMBERED = 2**16


class Suggestion(NamedTuple):
    """An item, and the rule behind it. A best seller has no antecedent, and its confidence is its support."""

    item: Any
    label: str
    confidence: float
    lift: float
    antecedent: tuple[Any, ...]
    source: str  # segment, all_baskets or best_sellers


class Recommender:
    """Suggestions from a result. It needs no Java, and threads and forked processes may share one."""

    def __init__(self, scorer: Scorer, items: KnownItems, segments: Segments | None) -> None:
        self._scorer, self._known, self._segments, self.labels = scorer, items, segments, items.labels
        self._items, self._labels = scorer.items.to_pylist(), labelled(scorer.items, items.labels).to_pylist()
        # The scorer's id for each place among the known items.
        self._codes = places_in(items.counts.labels, scorer.items).tolist()
        self._ids = {name: self._codes[place] for name, place in items.places().items()}
        # Arrow takes longer over one value than the search takes over a cart.
        self._id = lru_cache(_REMEMBERED)(self._find_id)
        self._root = lru_cache(_REMEMBERED)(partial(root_of, scorer, segments))
        self._suggestion = lru_cache(_REMEMBERED)(self._describe)
        # This loads the compiled search, so that no request waits for it.
        self.suggest([])

    def __reduce__(self) -> tuple[Any, ...]:
        return Recommender, (self._scorer, self._known, self._segments)

    @staticmethod
    def load(path: str | os.PathLike[str], rank_by: str = "confidence") -> "Recommender":
        """Read a stored result of `mine` or `companions`. The folder is not needed afterwards."""
        result, rank_by = open_result(path), Ranking(rank_by=rank_by).rank_by
        rules, items = RuleRows.of_result(result).gather(all_baskets=True), KnownItems(result)
        rules = rules.with_best_sellers(items.counts, result.manifest["baskets"])
        return Recommender(rules.scorer(rank_by), items, segments_of(result))

    @staticmethod
    def for_cart(result: Readable, ranking: Ranking) -> "Recommender":
        """With no more than `ranking.cart` needs, which is quick however many rules there are."""
        rows, items = RuleRows.of_result(result), KnownItems(result)
        places = [place for place in map(items.place, ranking.cart) if place is not None]
        rules = rows.fired_by(items.counts.labels.take(np.array(places, int))).gather(all_baskets=True)
        best = items.counts.top(ranking.limit + len(places) if ranking.fill else 1)
        rules = rules.with_best_sellers(best, result.manifest["baskets"])
        return Recommender(rules.scorer(ranking.rank_by), items, segments_of(result))

    def suggest(
        self, cart: Iterable[Any], limit: int | str = 5, segment: Any = None, fill: bool = False
    ) -> list[Suggestion]:
        """The best items to add to a cart of ids or labels. Those that the result lacks are ignored.

        Without `segment`, the rules of all baskets are used. With `fill`, a short list is made up to the
        limit: after the segment's rules come those of all baskets, and then the best sellers.
        """
        return list(map(self._suggestion, self._ranks(cart, limit, segment, fill)))

    def rows(self, ranking: Ranking) -> pa.RecordBatch:
        """The suggestions for `ranking.cart`, with the columns that a batch of carts gets."""
        ranks = np.array(self._ranks(ranking.cart, ranking.limit, ranking.segment, ranking.fill), np.int64)
        return self._scorer.rows(np.zeros_like(ranks), ranks, ranking.fill)

    def unused(self, cart: Iterable[Any]) -> dict[Any, str]:
        """The cart's items that start no rule, each with the reason: unknown, rare or without a rule."""
        names = list(cart)
        starts = np.isin(list(map(self._id, names)), self._scorer.antecedents.items)
        return {
            name: self._known.why_unused(name) for name, used in zip(names, starts, strict=True) if not used
        }

    def _ranks(self, cart: Iterable[Any], limit: int | str, segment: Any, fill: bool) -> list[int]:
        if isinstance(cart, str):
            raise InputError(f"A cart is a list of items. For one item, write [{cart!r}].")
        known = self._ids
        ids = [known[item] if item in known else self._id(item) for item in cart]
        return self._scorer.trie.best(ids, self._root(segment, fill), _limit(limit, fill), bool(fill))

    def _find_id(self, name: Any) -> int:
        place = None if name is None else self._known.place(name)
        return NO_ITEM if place is None else int(self._codes[place])

    def _describe(self, rank: int) -> Suggestion:
        scorer = self._scorer
        item, rule, (offsets, ids) = scorer.offered.item(rank), scorer.rules.item(rank), scorer.antecedents
        antecedent = ids[offsets.item(rule) : offsets.item(rule + 1)].tolist()
        return Suggestion(
            self._items[item],
            self._labels[item],
            scorer.confidence.item(rule),
            scorer.lift.item(rule),
            tuple(map(self._items.__getitem__, antecedent)),
            SOURCES[scorer.sources.item(rule)],
        )


def segments_of(result: Readable) -> Segments | None:
    table = "companions" if result.has("companions") else "rules"
    return Segments(result, table) if result.manifest["by"] else None


def root_of(scorer: Scorer, mined: Segments | None, segment: Any, fill: bool) -> int:
    """Where the rules of a segment start. One that was not mined is refused, except with `fill`."""
    if segment is None:
        return ALL_BASKETS
    if scorer.segments is None:
        raise InputError("This result was mined without --by, so it has no segments. Drop --segment.")
    if (root := int(scorer.roots(pa.array([segment]))[0])) != NO_NODE or mined is None:
        return root
    try:
        place = mined.place(None if segment == "None" and None in mined.values.to_pylist() else segment)
    except InputError:
        if fill:
            return NO_NODE
        raise
    return int(scorer.roots(mined.values.slice(place, 1))[0])


@lru_cache(typed=True)
def _limit(limit: int | str, fill: bool) -> int:
    return Ranking(limit=limit, fill=fill).limit  # type: ignore[arg-type]  # It parses "all".
