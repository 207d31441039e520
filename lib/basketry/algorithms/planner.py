"""Choosing an algorithm, running it, and giving its itemsets the asked kind."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from basketry.algorithms.apriori import apriori
from basketry.algorithms.naive import naive
from basketry.algorithms.pcy import pcy
from basketry.algorithms.projection import projection
from basketry.algorithms.sample import sample
from basketry.algorithms.son import son
from basketry.algorithms.son.plan import LEAST_LOCAL_COUNT
from basketry.algorithms.toivonen import toivonen
from basketry.core.miner.compact import CompactItemsets
from basketry.core.miner.kinds import generator_steps, of_kind
from basketry.core.sets import Itemsets, Sets
from basketry.errors import CandidatesDoNotFitError
from basketry.passes.itemsets import MinedItemsets
from basketry.passes.job import Job
from basketry.passes.subset_counts import look_up

WITH_CANDIDATES: dict[str, Callable[[Job], Itemsets]] = {
    "son": son,
    "apriori": apriori,
    "pcy": pcy,
    "toivonen": toivonen,
    "sample": sample,
    "naive": naive,
}


def choose(job: Job) -> tuple[str, str]:
    """An algorithm, and the reason for it."""
    if job.search.kind != "all":
        return "projection", f"it reaches --kind {job.search.kind} without listing all the other sets"
    if job.fits_one_miner:
        return (
            "projection",
            "the baskets fit in memory, so each core can search its own share with no candidates",
        )
    chunks = math.ceil(job.mining_tasks)
    local = job.min_count // chunks
    if local < LEAST_LOCAL_COUNT:
        return (
            "projection",
            f"a count of {local:,} in each of {chunks:,} chunks would give too many candidates",
        )
    return (
        "son",
        f"the baskets need {chunks:,} chunks, and a count of {local:,} in each gives few false candidates",
    )


def find(job: Job) -> tuple[MinedItemsets, str, str | None]:
    """The itemsets, the algorithm that found them, and, if it was chosen here, why."""
    if job.tuning.algorithm != "auto":
        return _run(job, job.tuning.algorithm), job.tuning.algorithm, None
    algorithm, reason = choose(job)
    job.run_log.note(f"Using {algorithm}: {reason}.")
    try:
        return _run(job, algorithm), algorithm, reason
    except CandidatesDoNotFitError:
        if algorithm == "projection":
            raise
    reason = f"the candidates of {algorithm} did not fit"
    job.run_log.note(f"Changing to projection: {reason}.")
    return _run(job, "projection"), "projection", reason


def _run(job: Job, algorithm: str) -> MinedItemsets:
    if not job.is_root.any():
        return MinedItemsets.ship(job.engine, Itemsets.join([]), job.lengths, job.tuning.max_results)
    if algorithm == "projection":
        return _generators(job) if job.search.kind == "generators" else projection(job)
    sought = job.sought
    # Emptying the baskets that hold no sought item leaves the counts of the wanted sets as they are.
    narrowed = job if sought is None else job.changed(lambda baskets: _emptied(baskets, sought))
    frequent = of_kind(WITH_CANDIDATES[algorithm](narrowed), job.search.kind, job.vocabulary.baskets)
    if sought is not None:
        frequent = frequent.take(frequent.sets.sums(sought[frequent.sets.items]) > 0)
    return MinedItemsets.ship(job.engine, frequent, job.lengths, job.tuning.max_results)


def _emptied(baskets: Sets, sought: np.ndarray) -> Sets:
    kept = baskets.sums(sought[baskets.items]) > 0
    return Sets.of_lengths(baskets.lengths * kept, baskets.take(kept).items)


def _generators(job: Job) -> MinedItemsets:
    """Projection finds a superset of the generators, whose own subsets weed it out."""
    superset = projection(replace(job, search=replace(job.search, min_length=1)))
    try:
        steps = generator_steps(superset.itemset_count.longest, job.vocabulary.baskets)
        with job.run_log.timed("Keep the generators", superset.itemset_count.rows) as this:
            generators = look_up(steps, superset.itemsets(), superset, job.budget).map(CompactItemsets.of)
            found = MinedItemsets.cached(generators, job.lengths, job.tuning.max_results)
            this.survivors = found.itemset_count.rows
        return found
    finally:
        superset.release()
