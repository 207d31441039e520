"""Which customers have one given sequence."""

import numpy as np

from basketry.core.jit import kernel
from basketry.core.sequences.miner.state import Gaps


def have_sequence(offsets: np.ndarray, times: np.ndarray, fits: list[np.ndarray], gaps: Gaps) -> np.ndarray:
    """`offsets` has each customer's steps. For each step of the sequence, `fits` marks those that hold it."""
    began = np.where(fits[0], np.arange(len(times)), -1)
    for fit in fits[1:]:
        _follow(offsets, times, began.copy(), fit, gaps, began)
    return np.asarray(np.diff(np.append(0, np.cumsum(began >= 0))[offsets]) > 0)


@kernel
def _follow(
    offsets: np.ndarray, times: np.ndarray, began: np.ndarray, fit: np.ndarray, gaps: Gaps, longer: np.ndarray
) -> None:
    """For each step where a match ends, `began` has the latest step where one starts, and else -1."""
    for customer in range(len(offsets) - 1):
        passed, latest = offsets[customer], -1
        for step in range(offsets[customer], offsets[customer + 1]):
            while passed < step and times[step] - times[passed] >= gaps.min_gap:
                passed, latest = passed + 1, passed if began[passed] >= 0 else latest
            is_near = latest >= 0 and times[step] - times[latest] <= gaps.max_gap
            is_match = fit[step] and is_near and times[step] - times[began[latest]] <= gaps.max_span
            longer[step] = began[latest] if is_match else -1
