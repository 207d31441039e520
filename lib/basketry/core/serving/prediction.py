"""Choosing, of all the rules for a column, the few that predict it well together.

A row gets the value of the first chosen rule that it meets, or else the commonest value. Rules are added
one at a time, each the one that gains the most rows, for as long as some rule mends clearly more rows than
it spoils.
"""

import math
from typing import NamedTuple

import numpy as np

from basketry.core.chance import LEVEL
from basketry.core.chance.binomial import evidence_of_imbalance
from basketry.core.hashing import popcount
from basketry.core.jit import kernel
from basketry.core.sets import Sets

# Between two looks at all the rules, only so many of the most promising are tried.
_SHORTLIST = 2**10
# One call of the kernel takes about so many words, so that a signal can stop the choosing.
_WORDS_AT_ONCE = 2**26


class Candidates(NamedTuple):
    """Rules, in the order in which they would decide."""

    conditions: Sets
    values: np.ndarray


class _List(NamedTuple):
    """Chosen rules, and sets of rows as bits."""

    chosen: np.ndarray  # rising
    undecided: np.ndarray  # before each chosen rule, and after the last
    right: np.ndarray


def choose(candidates: Candidates, rows: Sets, commonest: int, item_count: int) -> list[int]:
    """The places of the chosen rules. Each row holds its own value of the column."""
    chooser, everything = _Chooser(candidates, rows, commonest, item_count), np.arange(len(candidates.values))
    chosen: list[int] = []
    while len(shortlist := chooser.worth_adding(chosen, everything)[:_SHORTLIST]):
        while len(better := chooser.worth_adding(chosen, shortlist)):
            chosen = chooser.without_needless([*chosen, int(better[0])])
    return sorted(chosen)


class _Chooser:
    def __init__(self, candidates: Candidates, rows: Sets, commonest: int, item_count: int) -> None:
        self.candidates, self.commonest, owners = candidates, commonest, rows.owners
        self.holders = np.zeros((item_count, rows.size // 64 + 1), np.uint64)
        np.bitwise_or.at(
            self.holders, (rows.items, owners >> 6), np.uint64(1) << (owners & 63).astype(np.uint64)
        )
        self.lengths = candidates.conditions.lengths

    def worth_adding(self, chosen: list[int], rules: np.ndarray) -> np.ndarray:
        """Those that mend more rows than they spoil, by McNemar's test. The best come first."""
        listed, counts = self._list(chosen), np.empty((len(rules), 2), np.int64)
        step, rows = _WORDS_AT_ONCE // self.holders.shape[1], np.empty_like(listed.right)
        for start in range(0, len(rules), step):
            part = slice(start, start + step)
            places = np.searchsorted(listed.chosen, rules[part])
            _count_changes(self.candidates, self.holders, listed, rules[part], places, rows, counts[part])
        gaining = counts[:, 0] > counts[:, 1]
        rules, (mended, spoiled) = rules[gaining], counts[gaining].T
        lengths = self.lengths[rules]
        # The first rule claims that the column can be predicted at all, so it must stand out among all those
        # of its length or less. To ask as much of the later ones would cost accuracy.
        log_tests = 0.0 if chosen else np.log(np.cumsum(np.bincount(self.lengths))[lengths])
        evidence = evidence_of_imbalance(mended, spoiled, 0.5, log_tests)
        order = np.lexsort((rules, lengths, spoiled - mended))
        return rules[order[evidence[order] > -math.log10(LEVEL)]]

    def without_needless(self, chosen: list[int]) -> list[int]:
        """A later rule may have taken over the rows of an earlier one."""
        for rule in list(chosen):
            others = [each for each in chosen if each != rule]
            if self._right_rows(others) >= self._right_rows(chosen):
                chosen = others
        return chosen

    def _right_rows(self, chosen: list[int]) -> int:
        return int(np.unpackbits(self._list(chosen).right.view(np.uint8)).sum())

    def _list(self, chosen: list[int]) -> _List:
        (offsets, items), holders = self.candidates.conditions, self.holders
        undecided, right = [~np.zeros_like(holders[0])], np.zeros_like(holders[0])
        for rule in sorted(chosen):
            meeting = np.bitwise_and.reduce(holders[items[offsets[rule] : offsets[rule + 1]]])
            right |= meeting & undecided[-1] & holders[self.candidates.values[rule]]
            undecided.append(undecided[-1] & ~meeting)
        right |= undecided[-1] & holders[self.commonest]
        return _List(np.array(sorted(chosen), np.int64), np.array(undecided), right)


@kernel
def _count_changes(
    candidates: Candidates,
    holders: np.ndarray,
    listed: _List,
    rules: np.ndarray,
    places: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
) -> None:
    """For each rule at its place in the list: the rows that it would mend, and those that it would spoil."""
    conditions = candidates.conditions
    for at in range(len(rules)):
        rule, undecided = rules[at], listed.undecided[places[at]]
        for word in range(len(rows)):
            rows[word] = undecided[word]
        for position in range(conditions.offsets[rule], conditions.offsets[rule + 1]):
            meeting = holders[conditions.items[position]]
            for word in range(len(rows)):
                rows[word] &= meeting[word]
        mended = spoiled = np.int64(0)
        having = holders[candidates.values[rule]]
        for word in range(len(rows)):
            mended += popcount(rows[word] & having[word] & ~listed.right[word])
            spoiled += popcount(rows[word] & ~having[word] & listed.right[word])
        counts[at, 0], counts[at, 1] = mended, spoiled
