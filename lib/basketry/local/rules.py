"""Making rules, on threads."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from basketry.core.counting.counter import Trie
from basketry.core.index import FreqIndex, distinct
from basketry.core.lookup import FreqOf, run_steps
from basketry.core.miner.compact import CompactItemsets, Lengths, listed
from basketry.core.miner.itemset_count import ItemsetCount
from basketry.core.rules.maker import RuleLimit, RuleMaker, Rules
from basketry.core.rules.redundancy import drop_redundant
from basketry.core.sets import Itemsets, Sets
from basketry.local.search import Mined
from basketry.options import RuleFilter


def rules_of(mined: Mined, wanted: RuleFilter) -> pa.Table:
    lengths, threads, freq_of = Lengths.of(mined.search), mined.dataset.threads, _subset_counts(mined)
    maker = RuleMaker(
        wanted, mined.vocabulary, ItemsetCount(lengths).of(mined.families).by_length, mined.dataset.cleaning
    )
    limit = RuleLimit(mined.limit)

    def work(families: CompactItemsets) -> Iterator[Rules]:
        return limit(run_steps(maker.steps(), maker.start(families.itemsets(lengths)), freq_of))

    batches = threads.flat_map(work, mined.families)
    if wanted.drop_redundant:
        batches = list(drop_redundant(Rules.join(batches)).batches())
    return pa.Table.from_batches(threads.map(maker.rows, batches), maker.rows(Rules.join([])).schema)


def _subset_counts(mined: Mined) -> FreqOf:
    """A look-up if every subset was mined, and otherwise a count in the baskets."""
    every_length = Lengths(1, mined.search.max_length)
    if mined.search.kind == "all" and not ItemsetCount(every_length, mined.limit).of(mined.families).exceeded:
        return FreqIndex(Itemsets.join(listed(mined.families, every_length)))
    baskets = mined.dataset.ranked(mined.vocabulary)

    def count(sets: Sets) -> np.ndarray:
        different, places = distinct(sets)
        return Trie.of(different, mined.vocabulary.counts).freq_in(baskets)[places]

    return count
