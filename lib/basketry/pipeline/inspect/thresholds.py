"""The support and the confidence that suit some baskets."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from basketry.algorithms import planner
from basketry.algorithms.forecast import forecast
from basketry.core.miner.supports import SupportEstimate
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


def ladder_of(dataset: Dataset, tuning: Tuning) -> Ladder:
    baskets = dataset.stats.baskets
    # Of supports that mean the same count, the last and lowest one stands.
    supports = {Search(min_support=Fraction(str(p)) / 100).count_for(baskets): f"{p}%" for p in _PERCENTS}
    counts = [count for count in supports if count > 1] or [1]
    job = _job(dataset, tuning, min_count=counts[-1])
    with job.run_log.timed("Try each support"):
        estimates, exact = forecast(job, counts)
    return Ladder(baskets, {supports[estimate.min_count]: estimate for estimate in estimates}, exact)


def thresholds_for(dataset: Dataset, ladder: Ladder, tuning: Tuning) -> dict[str, Any]:
    """The lowest support that gives a comfortable number of itemsets, from enough baskets each."""
    least = min(LOW_COUNT, max(2, ladder.baskets // 10))
    # Where even the highest support explodes, pairs do not.
    options: dict[str, Any] = {"min_support": next(iter(ladder.rungs), "95%"), "max_length": 2}
    for support, rung in ladder.rungs.items():
        if not rung.complete or rung.itemsets > _COMFORTABLE:
            break
        options = {"min_support": support} if rung.min_count >= least else {"min_count": least}
    confidence = _confidence(_job(dataset, tuning, **options | {"max_length": 2}))
    return options | ({"min_confidence": confidence} if confidence else {})


def _job(dataset: Dataset, tuning: Tuning, **search: Any) -> Job:
    request = Request.of(**search, **tuning.given())
    min_count = request.search.count_for(dataset.stats.baskets)
    return job_of(dataset, dataset.items(min_count), min_count, request, RunLog())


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
