"""Finding sequences on any engine.

Where the packed customers fit in a task, every task gets them all and searches under its own first items.
Where they do not, they stay where they are, and one pass over them counts each length.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from basketry.algorithms.sequences.by_length import by_length, judged_links
from basketry.algorithms.sequences.job import SequenceJob
from basketry.core.sequences.miner import SequenceMiner, forecast
from basketry.core.sequences.miner.state import Gaps
from basketry.core.sequences.order import links_of, united
from basketry.core.sequences.rows import sequence_rows, wanted
from basketry.core.sequences.tokens import Histories, Sequences, steps_of
from basketry.engine import Cache, Rows, Stream
from basketry.errors import TooManySequencesError

_FOUND, _COUNTS = range(2)
_SHARES_PER_THREAD = 32
# Past so many bytes, a task only counts its sequences until it is known that they are within the limit.
_MOST_KEPT_UNCOUNTED = 2**28
# A count that is offered in place of one that exploded comes from so many cells, and gives so many sequences.
_SAMPLED_CELLS = 2**21
_COMFORTABLE = 1_000_000


class Found(NamedTuple):
    """Sequences, as they wait in the tasks to be listed."""

    sequences: Stream[Sequences]
    size: int
    cache: Cache
    algorithm: str


def find(job: SequenceJob, limit: int) -> Found:
    """Raises TooManySequencesError past the limit."""
    engine, goal = job.items.engine, job.goal
    # The miner tells closed sequences by order alone. Under a span they are compared with the longer ones.
    if job.cells > job.capacity or (goal.closed and goal.gaps != Gaps()):
        batches = by_length(job)
        shares = [batches[at :: engine.cores] for at in range(min(engine.cores, len(batches)))]
        found = _kept(job, engine.over(shares), limit, math.inf, "by length")
    else:
        with job.items.run_log.timed("Search the sequences") as this:
            room = min(engine.task_memory // 2, _MOST_KEPT_UNCOUNTED)
            found = _kept(job, _by_first_item(job, limit), limit, room, "by first item")
            found = found or _kept(job, _by_first_item(job, limit), limit, math.inf, "by first item")
            this.survivors = found and found.size
    assert found is not None
    return found


def rows_of(job: SequenceJob, found: Stream[Sequences], size: int) -> Rows:
    """The table `sequences`. One more pass counts the links of its rows both ways round."""
    vocabulary, customers = job.items.vocabulary, job.items.baskets

    def links_in(batches: Iterator[Sequences]) -> Iterator[np.ndarray]:
        keys = united()
        for batch in batches:
            keys = united(keys, links_of(*steps_of(batch.tokens), vocabulary.size)[1])
        yield keys

    with job.items.run_log.timed("Judge their order") as this:
        keys = united(*found.pipe(links_in).collect())
        links, this.candidates = judged_links(job, keys), len(keys)
    schema = sequence_rows(Sequences.join([]), vocabulary, links, customers).schema
    return Rows(found.map(lambda batch: sequence_rows(batch, vocabulary, links, customers)), schema, size)


def workable_count(job: SequenceJob, limit: int) -> int:
    """A higher count than the job's, which by a wide margin gives no more sequences than the limit."""
    fraction, most = (
        min(1, min(job.capacity, _SAMPLED_CELLS) / max(job.cells, 1)),
        min(limit / 4, _COMFORTABLE),
    )
    goal = job.goal._replace(min_count=max(1, int(fraction * job.goal.min_count)))
    if goal.gaps != Gaps() or job.cells > job.capacity:
        goal = goal._replace(closed=False)
    counts = job.miners(1, fraction).map(lambda task: forecast.workable_count(task[1], goal, most))
    return math.ceil(counts.collect()[0] / fraction)


def _by_first_item(job: SequenceJob, limit: int) -> Stream[Sequences]:
    engine, goal = job.items.engine, job.goal
    # A later item of the first step may be the one that starts a sequence, and those have higher ids.
    firsts = job.items.order[job.items.order <= np.flatnonzero(goal.may_start).max(initial=-1)]
    if not engine.shares_memory:
        tasks = max(1, min(engine.cores, len(firsts)))
        return job.miners(tasks).flat_map(
            lambda task: forecast.watched(task[1], goal, [firsts[task[0] :: tasks]], limit)
        )
    histories = Histories.join(histories for _, histories in job.histories.collect())
    miner, count = SequenceMiner(histories, job.size, engine.task_memory), _SHARES_PER_THREAD * engine.cores
    # Threads search one copy of the histories, and draw first items until none is left.
    shares = iter([firsts[start::count] for start in range(min(count, len(firsts)))])
    threads = engine.over([[thread] for thread in range(engine.cores)])
    return threads.flat_map(lambda _: forecast.watched(miner, goal, shares, limit))


def _kept(job: SequenceJob, search: Stream[Sequences], limit: int, room: float, name: str) -> Found | None:
    """Cache the wanted sequences. None if they are within the limit, but a task found over `room` bytes."""
    goal, min_length = job.goal, job.items.search.min_length
    # Threads share these lists, and so stop together. Each of Spark's tasks has copies.
    sizes: list[int] = []
    excesses: list[str] = []

    def counted(batches: Iterator[Sequences]) -> Iterator[tuple[int, Any]]:
        size = nbytes = 0
        try:
            for batch in (wanted(each, goal, min_length) for each in batches):
                sizes.append(batch.size)
                size, nbytes = size + batch.size, nbytes + batch.nbytes
                if excesses or sum(sizes) > limit:
                    break
                yield _FOUND, batch if nbytes <= room else Sequences.join([])
        except TooManySequencesError as error:
            # Spark would try the task again.
            excesses.append(str(error))
        yield _COUNTS, (size, nbytes, excesses[:1])

    cache = search.pipe(counted).cache()
    tasks = cache.collect(_COUNTS)
    size, excess = sum(task[0] for task in tasks), [text for task in tasks for text in task[2]]
    if size <= limit and not excess and all(task[1] <= room for task in tasks):
        return Found(
            cache.stream(_FOUND).pipe(lambda batches: (b for b in batches if b.size)), size, cache, name
        )
    cache.release()
    if size > limit or excess:
        raise TooManySequencesError(excess[0] if excess else f"more than {limit:,} sequences (--max-results)")
    return None
