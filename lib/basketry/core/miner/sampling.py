"""Estimating how many sets a search finds, by following a few of its branches (after Knuth, 1975).

A frame deals its probes to its branches. One that is due less than a probe is followed with that chance, and
then stands for all those that were passed over. On average, the estimate is the true number.
"""

import numpy as np

from basketry.core.hashing import mix, wrapping
from basketry.core.jit import step
from basketry.core.miner.state import Workspace


@step
def is_followed(branch: int, branches: int, work: Workspace) -> bool:
    """Whether to follow the `branch`-th of the current frame's branches, counted from 1."""
    cursor = work.cursor[0]
    # A later branch can add more items. Its share grows with the square of their number.
    due = work.probes[cursor.depth] * branch * branch * 6 / (branches * (branches + 1.0) * (2 * branches + 1))
    work.probes[cursor.depth + 1] = max(due, 1)
    work.stands_for[cursor.depth + 1] = work.stands_for[cursor.depth] / min(due, 1)
    cursor.random = wrapping(cursor.random, 1, 0x2545F4914F6CDD1D)
    return bool((mix(cursor.random) & (2**53 - 1)) < due * np.float64(2**53))
