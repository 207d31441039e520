"""The support and the confidence that suit some baskets."""

from fractions import Fraction
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from basketry.algorithms.forecast import forecast
from basketry.core.miner.supports import SupportEstimate
from basketry.errors import LimitError
from basketry.options import Search, Tuning
from basketry.passes.dataset import Dataset
from basketry.passes.job import Job
from basketry.pipeline.search import LOW_COUNT, frequent_pairs, job_for

_PERCENTS = (95, 90, 80, 70, 50, 30, 20, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_CONFIDENCES = (0.9, 0.8, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.001)
# So many itemsets, and their rules, are made and stored in moments.
_COMFORTABLE = 100_000
# The confidence lets this share of the sales keep so many suggestions.
_SERVED, _SUGGESTIONS = 0.9, 5
_SINGLE_ITEMS = 100
# The ladder is estimated from a sample of so many items.
_LADDER_ITEMS = 2_000_000


class Ladder(NamedTuple):
    """How many itemsets each support gives among some baskets."""

    baskets: int
    # By support, as a percentage.
    rungs: dict[str, SupportEstimate]
    # Whether those are counts, and not estimates from a sample.
    exact: bool

    def summary(self) -> dict[str, Any]:
        supports = [{"support": support, **each._asdict()} for support, each in self.rungs.items()]
        return {"baskets": self.baskets, "supports": supports, "exact": self.exact}


class Thresholds(NamedTuple):
    options: dict[str, Any]
    # Why they will find little, if they will.
    doubt: str | None


def ladder_of(dataset: Dataset, tuning: Tuning) -> Ladder:
    baskets = dataset.stats.baskets
    # Of supports that mean the same count, the last and lowest one stands.
    supports = {Search(min_support=Fraction(str(p)) / 100).count_for(baskets): f"{p}%" for p in _PERCENTS}
    counts = [count for count in supports if count > 1] or [1]
    job = job_for(dataset, tuning, min_count=counts[-1])
    with job.run_log.timed("Try each support"):
        estimates, exact = forecast(job, counts, _LADDER_ITEMS)
    return Ladder(baskets, {supports[estimate.min_count]: estimate for estimate in estimates}, exact)


def thresholds_for(dataset: Dataset, ladder: Ladder, tuning: Tuning) -> Thresholds:
    """The first of the supports in which some items go together, and the confidence that suits it."""
    for options in _supports(ladder) if dataset.stats.longest > 1 else ():
        try:
            job = job_for(dataset, tuning, **options | {"max_length": 2})
            confidence = _confidence(job)
        except LimitError:
            break
        if confidence:
            is_low = options.get("min_count", LOW_COUNT) < _least(ladder)
            doubt = f"No two items share {_least(ladder)} baskets, so the rules may well be chance"
            return Thresholds(options | {"min_confidence": confidence}, doubt if is_low else None)
    cause = "No two items share a basket twice" if dataset.stats.longest > 1 else "No basket has two items"
    doubt = (
        f"{cause}, so only single items can be counted. Check that the baskets above are those that you mean"
    )
    return Thresholds({"top_k": _SINGLE_ITEMS, "max_length": 1}, doubt)


def _least(ladder: Ladder) -> int:
    return min(LOW_COUNT, max(2, ladder.baskets // 10))


def _supports(ladder: Ladder) -> list[dict[str, Any]]:
    """First the lowest that gives a comfortable number of itemsets, from enough baskets each.

    Where that finds no pair, lower ones follow. Their itemsets may explode, but their pairs do not.
    """
    least, rungs = _least(ladder), ladder.rungs
    settings: list[dict[str, Any]] = [
        {"min_support": name} for name in rungs if rungs[name].min_count >= least
    ]
    comfortable = len(
        list(takewhile(lambda each: each.complete and each.itemsets <= _COMFORTABLE, rungs.values()))
    )
    best = [*settings, {"min_count": least}][:comfortable][-1:]
    lower = [*settings[comfortable:], *({"min_count": count} for count in (least, 5, 3, 2) if count <= least)]
    return [*best, *(each | {"max_length": 2} for each in lower if each not in best)]


def _confidence(job: Job) -> float | None:
    """The highest at which most items keep the best of the companions that they make likelier."""
    if not (found := frequent_pairs(job)).size:
        return None
    pairs = found.sets.items.reshape(-1, 2)
    left, right = np.concatenate([pairs, pairs[:, ::-1]]).T
    counts = job.vocabulary.counts
    confidence = np.tile(found.freq, 2) / counts[left]
    if (helps := confidence > counts[right] / job.baskets).any():
        left, confidence = left[helps], confidence[helps]
    order = np.lexsort((-confidence, left))
    items, starts, companions = np.unique(left[order], return_index=True, return_counts=True)
    needed = confidence[order][starts + np.minimum(companions, _SUGGESTIONS) - 1]
    served = (c for c in _CONFIDENCES if np.average(needed >= c, weights=counts[items]) >= _SERVED)
    return next(served, _CONFIDENCES[-1])
