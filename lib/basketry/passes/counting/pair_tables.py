"""Choosing how a pass holds its pair counts."""

from basketry.core.counting.pairs import TRIANGLE_BYTES, TRIPLE_BYTES, Triangle
from basketry.passes.counting import CountPlan
from basketry.passes.job import Job

# Each stripe of a triangular array is a pass over the baskets.
MOST_STRIPES = 16


def stripes(job: Job, triangle: Triangle) -> float:
    return triangle.size * TRIANGLE_BYTES / (job.engine.task_memory // 2)


def pair_table(job: Job, triangle: Triangle) -> CountPlan:
    """The triangular array, unless too few of the pairs can occur for it to be the smaller table."""
    occurring = min(triangle.size, job.dataset.stats.pairs)
    choice = job.tuning.pair_table
    if choice == "auto":
        smaller = triangle.size * TRIANGLE_BYTES <= occurring * TRIPLE_BYTES
        choice = "triangular" if smaller and stripes(job, triangle) <= MOST_STRIPES else "triples"
    job.run_log.details["pair_table"] = choice
    return CountPlan(triangle.keys, triangle.size, occurring if choice == "triples" else None, job.min_count)
