"""Refusing rules that are too many, or too much work, before they are made."""

import math

import numpy as np

from basketry.core.lookup import FreqOf
from basketry.core.rules.constraints import split_count
from basketry.core.rules.maker import RuleMaker, Rules
from basketry.core.sets import Itemsets, Sets
from basketry.errors import LimitError
from basketry.options import Tuning
from basketry.passes.itemsets import MinedItemsets

# Splits with several items on the right may be tried this many times as often as there may be rules.
_SPLITS_PER_RULE = 4
# Fewer splits are made sooner than forecast.
_FEW_SPLITS = 10**7
_SAMPLED_ITEMS = 2**21
# A sample refuses only what is past a limit by this many standard deviations. The rest is counted.
_DEVIATIONS = 6

_FEWER = (
    "  Raise --min-confidence or --min-support, lower --max-length or --max-consequent, "
    "or name the --consequent that you care about."
)


def too_many_rules(max_results: int, what: str = "rules") -> LimitError:
    return LimitError(
        f"There are more than {max_results:,} {what} (--max-results). An itemset of k items splits into "
        f"k rules, or 2^k - 2 with --max-consequent all.\n{_FEWER}"
    )


def memory_limit(budget: int) -> str:
    size = f"{budget / 2**20:,.0f} MiB" if budget >= 2**20 else f"{budget:,} bytes"
    return f"the {size} that --task-memory leaves for them"


def check_feasible(maker: RuleMaker, found: MinedItemsets, count: FreqOf, tuning: Tuning) -> None:
    """If the itemsets have more splits than there may be rules, try the filters on a sample of those."""
    by_length, levels, limit = found.itemset_count.by_length, maker.levels, tuning.max_results
    lengths = np.flatnonzero(by_length).tolist()
    splits = sum(by_length[length] * split_count(length, levels) for length in lengths)
    if splits <= max(limit, _FEW_SPLITS):
        return
    rate = min(_SAMPLED_ITEMS / maker.longest / splits, 1)
    sample = Rules.join(found.itemsets().map(lambda each: _sampled(each, levels, rate)).collect())
    sample = sample.take(maker.constraints.allow(sample.antecedents, sample.consequents))
    left, right = count(Sets.join([sample.antecedents, sample.consequents])).reshape(2, -1)
    promising = maker.promising(sample._replace(antecedent_freq=left, consequent_freq=right))

    def at_least(drawn: int) -> float:
        return (drawn - _DEVIATIONS * math.sqrt(drawn)) / rate

    if at_least(maker.passing(promising).size) > limit:
        raise too_many_rules(limit)
    grown, most = (
        int(np.sum(promising.consequents.lengths > 1)),
        _SPLITS_PER_RULE * max(limit, Tuning.max_results),
    )
    if at_least(grown) > most:
        raise LimitError(
            f"Finding these rules would take about {float(f'{grown / rate:.2g}'):,.0f} splits of their "
            f"itemsets, and the limit is {most:,}. Past that, --max-results allows {_SPLITS_PER_RULE} for "
            f"each rule. Of the filters, --min-confidence spares the most splits.\n{_FEWER}"
        )


def _sampled(itemsets: Itemsets, levels: int, rate: float) -> Rules:
    """Random splits, each drawn `rate` times on average. The freq of their sides is still to be found."""
    (sets, freq), lengths, drawn = itemsets, itemsets.sets.lengths, []
    random = np.random.default_rng([sets.size, int(sets.items.sum()), int(freq.sum())])
    for length in np.flatnonzero(np.bincount(lengths)).tolist():
        candidates = np.flatnonzero(lengths == length)
        for size in range(1, min(levels, length - 1) + 1):
            rows = random.choice(candidates, random.poisson(rate * len(candidates) * math.comb(length, size)))
            items = random.permuted(sets.take(rows).items.reshape(-1, length), axis=1)
            left, right = (Sets.of_rows(np.sort(side)) for side in (items[:, size:], items[:, :size]))
            drawn.append(Rules(left, right, freq[rows], freq[rows], freq[rows]))
    return Rules.join(drawn)
