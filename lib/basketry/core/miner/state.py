"""What the search works on. All of it lives in arrays, so that the search can stop and resume."""

from typing import NamedTuple

import numpy as np

from basketry.core.jit import records
from basketry.core.miner.compact import CompactItemsets
from basketry.core.occurrences import Occurrences
from basketry.core.sets import Sets

ALL, GENERATORS, CLOSED, MAXIMAL = range(4)
KINDS = {"all": ALL, "generators": GENERATORS, "closed": CLOSED, "maximal": MAXIMAL}
MASK_BITS = 64
_BATCH_FAMILIES = 2**15

# A frequent item of a projection. `place` is its place in the parent while a frame is being built.
_MEMBER = ("item_id", "freq", "bit", "place")

# One projection on the stack. Its members run from the most frequent to the least. Those before
# `branches` extend the itemset; the others are kept only to tell whether a set is closed or maximal.
_FRAME = (
    *("members", "width", "branches"),  # where the members start, and how many there are
    "next",  # the branches that are still to visit
    *("fixed", "optional"),  # the lengths of the itemset's two parts
    "reach",  # the length of the longest set under the branch being visited
    "in_sheet",  # whether the baskets are rows of a sheet, not lists
    *("cells", "starts", "occurrences", "cells_end"),  # where the parts of its Layout start
    *("rows", "columns", "shifts", "words"),  # where the parts of its sheet start, and a column's length
    *("held", "sheets_end"),  # where the column of its own rows is
    "others",  # for closed sets, the bits of its sheet's items that may not be added. They are no members
)

_CURSOR = (
    *("depth", "min_count", "found", "worked"),
    *("cells_needed", "masks_needed", "sheets_needed", "members_needed"),
    "random",  # the state of a sample's random numbers
)


class Root(NamedTuple):
    """The baskets, with ranks for items: as masks if there are few enough items, and else as a layout."""

    layout: Occurrences
    masks: np.ndarray
    weights: np.ndarray
    freq: np.ndarray  # of each rank
    names: np.ndarray  # the item id of each rank
    longest: int


class Goal(NamedTuple):
    roots: np.ndarray  # ranks
    min_counts: np.ndarray  # for each rank
    kind: int
    min_length: int
    max_length: int
    is_sample: bool  # whether to follow only some branches, and estimate in place of listing


class Workspace(NamedTuple):
    cursor: np.recarray
    frames: np.recarray
    # These three are stacks, shared by all frames, that grow on demand.
    members: np.recarray
    cells: np.ndarray
    sheets: np.ndarray
    # The rows of the sheet being made, and for each power of two, the word where its rows end.
    masks: np.ndarray
    weights: np.ndarray
    power_ends: np.ndarray
    # The current itemset.
    fixed: np.ndarray
    optional: np.ndarray
    # For each place in a frame, after one spare entry. They are zero between steps.
    counts: np.ndarray
    codes: np.ndarray
    # The places that are frequent in the projection being made.
    frequent: np.ndarray
    # In a sample: each frame's probes, the frames that it stands for, and the sets so far.
    probes: np.ndarray
    stands_for: np.ndarray
    estimate: np.ndarray


def workspace(root: Root, sheet_size: int) -> Workspace:
    size = len(root.names)
    work = Workspace(
        cursor=records(1, *_CURSOR),
        frames=records(root.longest + 2, *_FRAME),
        members=records(2 * size, *_MEMBER),
        cells=np.empty(0, np.int32),
        sheets=np.empty(sheet_size, np.int64),
        masks=root.masks.copy(),
        weights=root.weights.copy(),
        power_ends=np.empty(64, np.int64),
        fixed=np.empty(size, np.int32),
        optional=np.empty(size, np.int32),
        counts=np.zeros(size + 1, np.int32),
        codes=np.zeros(size + 1, np.int64),
        frequent=np.empty(size + 1, np.int32),
        probes=np.full(root.longest + 2, np.inf),
        stands_for=np.ones(root.longest + 2),
        estimate=np.zeros(1),
    )
    members, frame = work.members[:size], work.frames[0]
    members["item_id"], members["freq"], members["bit"] = root.names, root.freq, np.arange(size)
    frame.width = frame.branches = size
    frame.in_sheet = size <= MASK_BITS
    return work


def grown(stack: np.ndarray, used: int, needed: int) -> np.ndarray:
    if len(stack) >= needed:
        return stack
    # Pages that are never written cost nothing.
    larger = np.empty_like(stack, shape=max(needed + needed // 2, 2**16))
    larger[:used] = stack[:used]
    return larger


def enlarged(work: Workspace) -> Workspace:
    """The workspace with the room that the search asked for."""
    cursor, frame = work.cursor[0], work.frames[work.cursor[0].depth]
    return work._replace(
        members=grown(work.members, frame.members + frame.width, cursor.members_needed).view(np.recarray),
        cells=grown(work.cells, frame.cells_end, cursor.cells_needed),
        sheets=grown(work.sheets, frame.sheets_end, cursor.sheets_needed),
        masks=grown(work.masks, 0, cursor.masks_needed),
        weights=grown(work.weights, 0, cursor.masks_needed),
    )


def output(root: Root) -> CompactItemsets:
    items = np.empty(16 * _BATCH_FAMILIES + root.longest, np.int32)
    offsets = np.empty(_BATCH_FAMILIES + 1, np.int64)
    offsets[0] = 0
    return CompactItemsets(Sets(offsets, items), *(np.empty(_BATCH_FAMILIES, np.int64) for _ in range(2)))


def drain(work: Workspace, found: CompactItemsets) -> CompactItemsets:
    """A copy of the filled part of the output."""
    count, work.cursor[0].found = work.cursor[0].found, 0
    (offsets, items), fixed, freq = found.slice(0, count)
    return CompactItemsets(Sets(offsets, items.copy()), fixed.copy(), freq.copy())
