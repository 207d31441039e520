"""The in-memory miner. It uses all cores and starts no JVM."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from basketry.core import census
from basketry.core.blocks import Block, pack
from basketry.core.counter import Trie
from basketry.core.families import Families, Lengths, listed
from basketry.core.index import FreqIndex, distinct
from basketry.core.kinds import generator_steps
from basketry.core.labels import Cleaning, LabelCounts
from basketry.core.lookup import FreqOf, run_steps
from basketry.core.miner import Miner, by_frequency
from basketry.core.pairs import Tally
from basketry.core.redundancy import drop_redundant
from basketry.core.rules import RuleMaker, Rules, too_many_rules
from basketry.core.sets import Itemsets, Sets
from basketry.core.top_k import search_top_k, top_freqs
from basketry.core.vocabulary import Vocabulary
from basketry.errors import InputError, LimitError, TooManyItemsetsError
from basketry.io.memory import to_lists
from basketry.options import split_options
from basketry.request import Reading, RuleFilter, Search, Tuning

T = TypeVar("T")
U = TypeVar("U")
_SPARK_ONLY = {"where", "encoding", "format", "from_table", "across"}
_BASKETS_PER_BLOCK = (20_000, 1_000_000)


@dataclass(frozen=True)
class Threads:
    size: int

    def map(self, function: Callable[[T], U], values: Sequence[T]) -> list[U]:
        if self.size == 1 or len(values) <= 1:
            return list(map(function, values))
        with ThreadPoolExecutor(self.size) as pool:
            return list(pool.map(function, values))


@dataclass(frozen=True)
class Mined:
    """The itemsets at one threshold."""

    vocabulary: Vocabulary
    baskets: Sets
    families: list[Families]


@dataclass(frozen=True, repr=False)
class Result:
    """`itemsets` and `rules()` are Arrow tables with the columns that the Spark API gives."""

    itemsets: pa.Table
    baskets: int
    min_count: int
    _rules: Callable[[RuleFilter], pa.Table]
    _asked: RuleFilter

    def rules(self, **options: Any) -> pa.Table:
        """Rules, filtered by keywords such as `min_confidence=0.5`, or else by those given to `mine`."""
        _refuse_spark_options(options)
        return self._rules(*split_options(options, RuleFilter)) if options else self._rules(self._asked)

    def __repr__(self) -> str:
        return f"<basketry.local.Result: {len(self.itemsets):,} itemsets from {self.baskets:,} baskets>"


def mine(
    data: Any,
    *,
    columns: Sequence[Any] | None = None,
    threads: int | None = None,
    max_results: int = Tuning.max_results,
    **options: Any,
) -> Result:
    """Mine lists of items, a pandas, Polars or Arrow table or column, or a NumPy or SciPy matrix.

    Keywords mirror the flags of `basketry mine`. `columns` names the items of a matrix.
    """
    _refuse_spark_options(options)
    search, asked, reading = split_options(options, Search, RuleFilter, Reading)
    limit, pool = Tuning(max_results=max_results).max_results, Threads(max(1, threads or _cores()))
    cleaning, lengths = (
        Cleaning(False, reading.fold_case, reading.exclude),
        Lengths(search.min_length, search.max_length),
    )
    blocks = pool.map(
        lambda lists: pack(lists, cleaning, reading.max_basket_size),
        _cut(to_lists(data, reading, columns), pool),
    )
    if not (total := sum(block.baskets.size for block in blocks)):
        raise InputError("The input has no baskets.")
    items, min_count = LabelCounts.sum(block.items for block in blocks), search.count_for(total)

    def at(min_count: int, limit: int) -> Mined:
        return _search(blocks, Vocabulary.of(items, min_count, total), search, limit, pool)

    def trial(min_count: int, limit: int) -> tuple[Mined, Tally]:
        mined = at(min_count, limit)
        return mined, top_freqs(
            mined.families, lengths._replace(least=max(lengths.least, 1 + bool(asked.given()))), search.top_k
        )

    try:
        if search.top_k:
            mined, min_count = search_top_k(
                trial, search.top_k, min_count, items.top(search.top_k).counts, limit
            )
            mined = Mined(
                mined.vocabulary,
                mined.baskets,
                [each.take(each.freq >= min_count) for each in mined.families],
            )
        else:
            mined = at(min_count, limit)
    except TooManyItemsetsError:
        raise _explosion(blocks, Vocabulary.of(items, min_count, total), search, limit) from None
    rows = mined.vocabulary.itemset_rows
    batches = pool.map(lambda families: list(map(rows, families.itemsets(lengths))), mined.families)
    itemsets = pa.Table.from_batches(
        (batch for each in batches for batch in each), rows(Itemsets.join([])).schema
    )
    return Result(
        itemsets, total, min_count, functools.partial(_rules, mined, search, cleaning, limit, pool), asked
    )


def _search(blocks: list[Block], vocabulary: Vocabulary, search: Search, limit: int, pool: Threads) -> Mined:
    baskets = Sets.join(
        pool.map(lambda block: block.baskets.recode(vocabulary.ids(block.items.labels)), blocks)
    )
    order = by_frequency(vocabulary.counts)
    miner, lock = Miner(baskets, order, vocabulary.size), threading.Lock()
    counted = census.Census(Lengths(search.min_length, search.max_length), limit)
    # Threads draw small shares of the roots until none is left, which evens out their load.
    shares = min(len(order), 16 * pool.size)
    roots = iter([order[start::shares] for start in reversed(range(shares))])

    def work(_: int) -> list[Families]:
        found = []
        for families in miner.mine(vocabulary.min_counts, search.kind, search.max_length, roots):
            by_length = families.tally(counted.lengths)[1]
            with lock:
                counted.add(by_length, families.sets.size)
            if counted.exceeded:
                raise TooManyItemsetsError
            found.append(families)
        return found

    found = [families for each in pool.map(work, range(pool.size)) for families in each]
    if search.kind == "generators":
        superset = list(listed(found, Lengths(1, search.max_length)))
        steps = generator_steps(counted.longest, vocabulary.baskets)
        found = list(map(Families.of, run_steps(steps, superset, FreqIndex(Itemsets.join(superset)))))
    return Mined(vocabulary, baskets, found)


def _rules(
    mined: Mined, search: Search, cleaning: Cleaning, limit: int, pool: Threads, wanted: RuleFilter
) -> pa.Table:
    lengths, every_length = Lengths(search.min_length, search.max_length), Lengths(1, search.max_length)
    maker = RuleMaker(wanted, mined.vocabulary, census.Census(lengths).of(mined.families).by_length, cleaning)
    freq_of: FreqOf
    if search.kind == "all" and not census.Census(every_length, limit).of(mined.families).exceeded:
        freq_of = FreqIndex(Itemsets.join(listed(mined.families, every_length)))
    else:
        freq_of = functools.partial(_count, mined)
    made, lock = [0], threading.Lock()

    def work(families: Families) -> list[Rules]:
        found = []
        for rules in run_steps(maker.steps(), maker.start(families.itemsets(lengths)), freq_of):
            with lock:
                made[0] += rules.size
            if made[0] > limit:
                raise too_many_rules(limit)
            found.append(rules)
        return found

    batches = [rules for each in pool.map(work, mined.families) for rules in each]
    if wanted.drop_redundant:
        batches = list(drop_redundant(Rules.join(batches)).batches())
    return pa.Table.from_batches(pool.map(maker.rows, batches), maker.rows(Rules.join([])).schema)


def _count(mined: Mined, sets: Sets) -> np.ndarray:
    different, places = distinct(sets)
    return Trie.of(different, mined.vocabulary.counts).freq_in(mined.baskets)[places]


def _explosion(blocks: list[Block], vocabulary: Vocabulary, search: Search, limit: int) -> LimitError:
    longest, min_count = max(block.shape.longest for block in blocks), int(vocabulary.min_counts[0])
    if search.top_k:
        return LimitError(census.explosion(search, limit, None, longest, []))
    baskets = Sets.join(block.baskets.recode(vocabulary.ids(block.items.labels)) for block in blocks)
    miner = Miner(baskets, by_frequency(vocabulary.counts), vocabulary.size)
    thresholds = census.thresholds_above(min_count, int(vocabulary.counts.max()))
    rungs = census.ladder(
        miner, thresholds, search.kind, Lengths(search.min_length, search.max_length), limit
    )
    return LimitError(census.explosion(search, limit, min_count, longest, rungs))


def _cut(lists: pa.ChunkedArray, pool: Threads) -> list[pa.ChunkedArray]:
    size = int(np.clip(-(-len(lists) // pool.size), *_BASKETS_PER_BLOCK))
    return [lists.slice(start, size) for start in range(0, len(lists), size)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _refuse_spark_options(options: dict[str, Any]) -> None:
    if given := sorted(_SPARK_ONLY & options.keys()):
        raise InputError(
            f"{given[0]} is an option of basketry.mine, on Spark. In memory, prepare the data first."
        )
