"""A result, loaded to answer one cart at a time."""

import itertools
import os
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.arrays import NO_ITEM
from basketry.core.serving.scorer import HISTORY, Scorer
from basketry.core.serving.sweep import FADING, Histories
from basketry.core.serving.trie import Carts, Found
from basketry.core.serving.walk import ALL_BASKETS, NO_NODE
from basketry.core.sets import Sets
from basketry.engine import Engine
from basketry.errors import InputError
from basketry.options import Ranking
from basketry.output.comparison import Segments
from basketry.output.labels import labelled
from basketry.pipeline.serving.carts import NO_HISTORY_OF_ATTRIBUTES
from basketry.pipeline.serving.items import KnownItems
from basketry.pipeline.serving.rules import RuleRows
from basketry.store.readable import Readable
from basketry.store.result import open_result

_REMEMBERED = 2**16


class Suggestion(NamedTuple):
    """An item, and the reason for it.

    Only a rule has an antecedent. The confidence of a best seller is its support, and that of an item from
    the history is its share of the customer's baskets.
    """

    item: Any
    label: str
    confidence: float
    lift: float
    antecedent: tuple[Any, ...]
    source: str  # segment, all_baskets, history or best_sellers; for a prediction, rule or commonest


class Recommender:
    """Suggestions from a result. It needs no Java, and threads and forked processes may share one."""

    def __init__(self, scorer: Scorer, items: KnownItems, segments: Segments | None) -> None:
        self._scorer, self._known, self._segments, self.labels = scorer, items, segments, items.labels
        self._items, self._labels = scorer.items.to_pylist(), labelled(scorer.items, items.labels).to_pylist()
        # The scorer's id for each place among the known items.
        self._codes = scorer.ids(items.counts.labels).tolist()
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
        recommender = Recommender(rules.scorer(rank_by), items, segments_of(result))
        if rules.attributes is None:
            recommender.suggest([], history=[[]])
        return recommender

    @staticmethod
    def for_cart(result: Readable, ranking: Ranking, engine: Engine) -> "Recommender":
        """With no more than `ranking.cart` needs, which is quick however many rules there are."""
        rows, items = RuleRows.of_result(result), KnownItems(result)
        places = [place for place in map(items.place, ranking.cart) if place is not None]
        rules = rows.fired_by(items.counts.labels.take(np.array(places, int))).gather(True, engine=engine)
        # Any number of an attribute table's best sellers may be values of the cart's own columns.
        wanted = ranking.limit + len(places) if ranking.fill else 1
        best = items.counts if rows.attributes else items.counts.top(wanted)
        rules = rules.with_best_sellers(best, result.manifest["baskets"])
        return Recommender(rules.scorer(ranking.rank_by), items, segments_of(result))

    def suggest(
        self,
        cart: Iterable[Any],
        limit: int | str = 5,
        segment: Any = None,
        fill: bool = False,
        history: Iterable[Iterable[Any]] | None = None,
        new_only: bool = False,
    ) -> list[Suggestion]:
        """The best items to add to a cart of ids or labels. Those that the result lacks are ignored.

        Without `segment`, the rules of all baskets are used. With `fill`, a short list is made up to the
        limit: after the segment's rules come those of all baskets, and then the best sellers.

        `history` has the customer's earlier baskets, the oldest first. Their items are then suggested too,
        or with `new_only` never.
        """
        if history is None or not (
            baskets := [self._ids_of(each, "basket of a history") for each in history]
        ):
            return list(map(self._suggestion, self._ranks(cart, limit, segment, fill)))
        if self._scorer.attributes:
            raise InputError(NO_HISTORY_OF_ATTRIBUTES)
        carts = Carts(
            _sets([self._ids_of(cart)]), np.array([self._root(segment, fill)]), _history(baskets, new_only)
        )
        (found,) = self._scorer.trie.best_of_each(carts, _limit(limit, fill), bool(fill))
        assert found.shares is not None
        return list(map(self._from_history, found.ranks.tolist(), found.shares.tolist()))

    def rows(self, ranking: Ranking) -> pa.RecordBatch:
        """The suggestions for `ranking.cart`, with the columns that a batch of carts gets."""
        ranks = np.array(self._ranks(ranking.cart, ranking.limit, ranking.segment, ranking.fill), np.int64)
        return self._scorer.rows(Found(np.zeros_like(ranks), ranks), ranking.fill or self._scorer.predicts)

    def unused(self, cart: Iterable[Any]) -> dict[Any, str]:
        """The cart's items that start no rule, each with the reason: unknown, rare or without a rule."""
        starts = np.append(self._scorer.starts_a_rule, False)
        if self._scorer.predicts:
            # A short list of rules leaves most values out on purpose.
            cart = [name for name in cart if self._known.place(name) is None]
        return {name: self._known.why_unused(name) for name in cart if not starts[self._id(name)]}

    def _ranks(self, cart: Iterable[Any], limit: int | str, segment: Any, fill: bool) -> list[int]:
        length, filled = self._scorer.length_and_fill(_limit(limit, fill), fill)
        return self._scorer.trie.best(self._ids_of(cart), self._root(segment, fill), length, filled)

    def _ids_of(self, items: Iterable[Any], what: str = "cart") -> list[int]:
        if isinstance(items, str | int):
            raise InputError(f"A {what} is a list of items. For one item, write [{items!r}].")
        known = self._ids
        return [known[item] if item in known else self._id(item) for item in items]

    def _find_id(self, name: Any) -> int:
        place = None if name is None else self._known.place(name)
        if place is None and self._scorer.attributes:
            return int(self._scorer.ids(self._known.cleaning.named([name], pa.string()))[0])
        return NO_ITEM if place is None else int(self._codes[place])

    def _from_history(self, rank: int, share: float) -> Suggestion:
        """With a share, the offer is the item's as a best seller."""
        found = self._suggestion(rank)
        if not share:
            return found
        return Suggestion(
            found.item, found.label, share, share / found.confidence, (), self._scorer.sources[HISTORY]
        )

    def _describe(self, rank: int) -> Suggestion:
        offers, (offsets, ids) = self._scorer.offers, self._scorer.antecedents
        item, rule = offers.items.item(rank), offers.rules.item(rank)
        antecedent = ids[offsets.item(rule) : offsets.item(rule + 1)].tolist()
        return Suggestion(
            self._items[item],
            self._labels[item],
            offers.confidence.item(rank),
            offers.lift.item(rank),
            tuple(map(self._items.__getitem__, antecedent)),
            self._scorer.sources[offers.sources.item(rank)],
        )


def _sets(lists: list[list[int]]) -> Sets:
    offsets = np.array([0, *itertools.accumulate(map(len, lists))], np.int64)
    return Sets(offsets, np.fromiter(itertools.chain.from_iterable(lists), np.int32, offsets[-1]))


def _history(baskets: list[list[int]], new_only: bool) -> Histories:
    """Of one cart, each basket at a time of its own."""
    fading = np.full(len(baskets), FADING)
    return Histories(*_sets(baskets), fading, np.array([0]), np.array([len(baskets)]), bool(new_only))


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
