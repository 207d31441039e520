"""Making the rules of mined itemsets, in the tasks."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from basketry.core.index import MISSING, SetIndex, distinct
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.lookup import FreqOf
from basketry.core.rules.constraints import Constraints
from basketry.core.rules.maker import RuleMaker, Rules
from basketry.core.sets import Itemsets, Sets
from basketry.engine import Stream
from basketry.errors import LimitError
from basketry.options import RuleFilter, Tuning
from basketry.passes.itemsets import MinedItemsets
from basketry.passes.rules.limits import check_feasible, memory_limit
from basketry.passes.rules.made import MadeRules, made
from basketry.passes.rules.redundancy import without_redundant
from basketry.passes.subset_counts import look_up, look_up_shipped


@dataclass(frozen=True)
class RuleSource:
    """Itemsets, and where the freq of their rules' sides comes from."""

    vocabulary: Vocabulary
    found: MinedItemsets
    # Itemsets among which every side is, if they were mined.
    sides: MinedItemsets | None
    # A pass that gives the freq of any subsets.
    count: FreqOf

    def maker(
        self, wanted: RuleFilter, constraints: Constraints, p_values: Callable[[Rules], np.ndarray]
    ) -> RuleMaker:
        longest, memory = self.found.itemset_count.longest, self.found.families.engine.task_memory
        return RuleMaker(wanted, constraints, self.vocabulary, longest, p_values, memory)

    def rules(self, maker: RuleMaker, tuning: Tuning) -> MadeRules:
        check_feasible(maker, self.found, self.count, tuning)
        splits, steps = self.found.itemsets().pipe(maker.start), maker.steps(maker.levels)
        if self.sides is None:
            rules = look_up_shipped(steps, splits, _counted_sides(maker, splits, self.count))
        else:
            rules = look_up(steps, splits, self.sides, splits.engine.budget)
        return (without_redundant if maker.wanted.drop_redundant else made)(rules, tuning.max_results)


def _counted_sides(maker: RuleMaker, splits: Stream[Rules], count: FreqOf) -> Itemsets:
    """Count the sides that the rules will ask for, with a pass for each length of consequent."""
    known = Itemsets.join([])
    for level in range(1, maker.levels + 1):
        reached = look_up_shipped(maker.steps(level - 1), splits, known) if level > 1 else splits
        united = functools.partial(_united, known, splits.engine.budget)
        sides = reached.flat_map(_open_sides).pipe(united).map(lambda sets: (0, sets))
        if not (asked := sides.shuffle(1).pipe(united).collect()):
            break
        if asked[0].size:
            known = Itemsets.join([known, Itemsets(asked[0], count(asked[0]))])
    return known


def _open_sides(rules: Rules) -> list[Sets]:
    """Complete rules ask for nothing, and the vocabulary has the freq of a single consequent."""
    return [rules.antecedents, rules.consequents][: rules.level]


def _united(known: Itemsets, budget: int, batches: Iterator[Sets]) -> list[Sets]:
    """The different sets that are not known yet, in one batch, if any came at all."""
    index, held = SetIndex(known.sets), list[Sets]()

    def merged() -> list[Sets]:
        sets, _ = distinct(Sets.join(held))
        if known.nbytes + sets.nbytes + 8 * sets.size > budget:
            raise LimitError(
                f"These rules need the counts of more subsets than fit in {memory_limit(budget)}.\n"
                "  Raise --task-memory or --min-count, or lower --max-length or --max-consequent.\n"
                "  Itemsets that are mined without --kind, --min-length, --antecedent and --consequent "
                "have all the counts, and `basketry rules` makes any rules from them."
            )
        return [sets]

    for sets in batches:
        held.append(sets.take(index.find(sets) == MISSING) if known.size else sets)
        # Merging only once the total has doubled keeps the work linear.
        if sum(each.nbytes for each in held) > 2 * held[0].nbytes:
            held = merged()
    return merged() if held else []
