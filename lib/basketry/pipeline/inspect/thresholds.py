"""The support and the confidence that suit some baskets."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from basketry.algorithms import planner
from basketry.algorithms.forecast import forecast
from basketry.core.miner.itemset_count import SupportEstimate
from basketry.options import Request, Search, Tuning
from basketry.passes.dataset import Dataset
from basketry.passes.job import Job
from basketry.pipeline.search import LOW_COUNT, job_of
from basketry.run_log import RunLog

_PERCENTS = (95, 90, 80, 70, 50, 30, 20, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_CONFIDENCES = (0.9, 0.8, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.001)
# So many itemsets, and their rules, are made and stored in moments.
_COMFORTABLE = 100_000
# The confidence lets this share of the sales keep so many suggestions.
_SERVED, _SUGGESTIONS = 0.9, 5


class Thresholds(NamedTuple):
    baskets: int
    # By support, as a percentage.
    ladder: dict[str, SupportEstimate]
    # Whether those are counts, and not estimates from a sample.
    exact: bool
    options: dict[str, Any]


def thresholds_for(dataset: Dataset, tuning: Tuning) -> Thresholds:
    baskets, run_log = dataset.stats.baskets, RunLog()
    # Of supports that mean the same count, the last and lowest one stands.
    supports = {Search(min_support=Fraction(str(p)) / 100).count_for(baskets): f"{p}%" for p in _PERCENTS}
    counts = [count for count in supports if count > 1] or [1]
    totals = dataset.items(counts[-1])

    def job(min_count: int, **search: Any) -> Job:
        return job_of(
            dataset, totals, min_count, Request.of(min_count=1, **search, **tuning.given()), run_log
        )

    with run_log.timed("Try each support"):
        estimates, exact = forecast(job(counts[-1]), counts)
    ladder = {supports[estimate.min_count]: estimate for estimate in estimates}
    options: dict[str, Any] = {"min_support": (support := _support(ladder, baskets))}
    if support not in ladder or ladder[support].itemsets > _COMFORTABLE:
        options["max_length"] = 2
    if confidence := _confidence(job(Search(min_support=support).count_for(baskets), max_length=2)):  # type: ignore[arg-type]
        options["min_confidence"] = confidence
    return Thresholds(baskets, ladder, exact, options)


def _support(ladder: dict[str, SupportEstimate], baskets: int) -> str:
    """The lowest that gives a comfortable number of itemsets, from enough baskets each."""
    least = min(LOW_COUNT, max(2, baskets // 10))
    working = [support for support, each in ladder.items() if each.complete]
    comfortable = [s for s in working if ladder[s].itemsets <= _COMFORTABLE and ladder[s].min_count >= least]
    return (comfortable or working[:1] or ["95%"])[-1]


def _confidence(job: Job) -> float | None:
    """The highest at which most items keep the best of the companions that they make likelier."""
    found = planner.find(job)[0]
    try:
        parts = [each.take(each.sets.lengths == 2) for each in found.itemsets().collect()]
    finally:
        found.release()
    if not sum(len(part.freq) for part in parts):
        return None
    pairs = np.concatenate([part.sets.items for part in parts]).reshape(-1, 2)
    left, right = np.concatenate([pairs, pairs[:, ::-1]]).T
    counts = job.vocabulary.counts
    confidence = np.tile(np.concatenate([part.freq for part in parts]), 2) / counts[left]
    if (helps := confidence > counts[right] / job.baskets).any():
        left, confidence = left[helps], confidence[helps]
    order = np.lexsort((-confidence, left))
    items, starts, companions = np.unique(left[order], return_index=True, return_counts=True)
    needed = confidence[order][starts + np.minimum(companions, _SUGGESTIONS) - 1]
    served = (c for c in _CONFIDENCES if np.average(needed >= c, weights=counts[items]) >= _SERVED)
    return next(served, _CONFIDENCES[-1])
