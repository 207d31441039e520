"""How many sequences a search would go through, from a sample of each length (stochastic enumeration)."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from basketry.core.counting.pairs import Tally
from basketry.core.sequences.levels import Level, extend_freely
from basketry.core.sequences.miner import SequenceMiner
from basketry.core.sequences.miner.state import Goal, Guide
from basketry.core.sequences.tokens import Sequences
from basketry.errors import TooManySequencesError
from basketry.options import Tuning

_SAMPLE = 256
_DEEPEST = 64
# A search is forecast once it has paused so often, and has found so many sequences or one so long.
_PAUSES, _MANY, _LONG = 20, 500_000, 12
# It is given up if it would go through so many times the limit, or the default limit if that is higher.
_MARGIN, _DEFAULT_LIMIT = 3, Tuning().max_results


def watched(
    miner: SequenceMiner, goal: Goal, shares: Iterable[np.ndarray], limit: int
) -> Iterator[Sequences]:
    """What the miner finds, or TooManySequencesError as soon as it is plain that this is far too much."""
    count, longest, is_forecast, most = 0, 0, False, _MARGIN * max(limit, _DEFAULT_LIMIT)
    for pauses, found in enumerate(miner.mine(goal, shares)):
        yield found
        count, longest = count + found.size, found.tokens.lengths.max(initial=longest)
        if not is_forecast and pauses >= _PAUSES and (count >= _MANY or longest >= _LONG):
            is_forecast = True
            if estimate(miner, goal, most)[0] > most:
                raise TooManySequencesError(f"more than {most:,} sequences, by a sample of them")


def estimate(miner: SequenceMiner, goal: Goal, enough: float) -> tuple[float, bool]:
    """About how many sequences there are, and whether that is all. It stops once they are `enough`.

    The estimate has no bias, and is exact while no length has more sequences than the sample.
    """

    def count(guide: Guide, _: int) -> Tally:
        return Tally(*np.hstack([np.array(tally) for tally in miner.count(goal, guide)]))

    random, levels = np.random.default_rng(0), [Level.of_items(miner.freq, goal.min_count)]
    weights = np.ones(levels[0].size)
    total = weights.sum()
    while levels[-1].size and len(levels) < goal.max_length:
        if total > enough or len(levels) > _DEEPEST:
            return total, False
        # More frequent sequences have more that follow them, so they are drawn more often.
        chances = _chances(weights * (levels[-1].freq / goal.min_count) ** 2)
        rows = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + random.random()), prepend=0))
        levels.append(extend_freely(levels, rows, len(miner.freq), count))
        weights = (weights / chances)[levels[-1].parents]
        total += weights.sum()
    return total, True


def workable_count(miner: SequenceMiner, goal: Goal, most: float) -> int:
    """A count above the goal's that gives at most about so many sequences."""
    too_low, enough = goal.min_count, int(miner.freq.max(initial=goal.min_count)) + 1
    while enough > max(too_low + 1, 1.05 * too_low):
        count = max(too_low + 1, math.isqrt(too_low * enough))
        total, is_all = estimate(miner, goal._replace(min_count=count), most)
        if is_all and total <= most:
            enough = count
        else:
            too_low = count
    return enough


def _chances(sizes: np.ndarray) -> np.ndarray:
    """Chances in proportion to the sizes, none above 1, that draw about a sample."""
    return np.ones(len(sizes)) if len(sizes) <= _SAMPLE else np.minimum(_SAMPLE * sizes / sizes.sum(), 1)
