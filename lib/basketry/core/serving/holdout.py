"""Telling which held-out baskets were mined after all, and hiding one item of each of the others.

A basket's `identity` is a hash of its key, its items and its segment.
"""

import enum
from typing import NamedTuple

import numpy as np

from basketry.core.hashing import mix, mixed, wrapping
from basketry.core.jit import kernel
from basketry.core.sets import NO_ITEM, Sets

# Below so many, baskets that were unique among the mined ones may well come again by chance.
_FEW_RETURNING = 20


class Match(enum.IntEnum):
    """How much a held-out basket has in common with a mined one."""

    NONE, KEY, IDENTITY, MORE_THAN_ANY = range(4)


class Overlap(NamedTuple):
    """Counts over held-out and mined baskets, which can be added up. The sums of hashes wrap around."""

    baskets: int = 0
    mined: int = 0
    # Held-out baskets with at least that Match.
    same_key: int = 0
    same_identity: int = 0
    # Identities that one mined basket has, those that two have, and those of the first that are held out too.
    once: int = 0
    twice: int = 0
    returning: int = 0
    # The sum of the held-out identities, less that of the mined ones.
    difference: int = 0
    # What the mined baskets that match a held-out one add to the fingerprint.
    checksum: int = 0

    def plus(self, other: "Overlap") -> "Overlap":
        return Overlap(*((mine + theirs) % 2**64 for mine, theirs in zip(self, other, strict=True)))

    def least_match(self, is_long: bool, has_key: bool, same_input: bool) -> Match:
        """From which Match on a basket is a mined one, and not an equal one that was bought later."""
        if is_long:
            # --where may take different rows of one basket. Another input may use the keys for other baskets.
            return Match.KEY if same_input or 2 * self.same_identity >= self.same_key else Match.IDENTITY
        is_copy = self.baskets == self.mined and not self.difference
        # Good and Turing: of new baskets, about 2 * twice / mined equal one that was mined once.
        by_chance = 2 * (self.twice + 1) * self.baskets / max(self.mined, 1)
        holds_copies = self.returning >= 2 * by_chance + _FEW_RETURNING
        if same_input or is_copy or holds_copies or (has_key and self.once == self.mined):
            return Match.IDENTITY
        return Match.MORE_THAN_ANY


class Copies(NamedTuple):
    """Hashes in order, each with how many equal ones come before it."""

    order: np.ndarray
    hashes: np.ndarray
    numbers: np.ndarray

    @staticmethod
    def of(hashes: np.ndarray, *ties: np.ndarray) -> "Copies":
        """`ties` put equal hashes in an order that does not depend on that of the rows."""
        order = np.lexsort((*ties, hashes)) if ties else np.argsort(hashes)
        ordered, rows = hashes[order], np.arange(len(hashes))
        is_first = np.ones(len(hashes), bool)
        is_first[1:] = ordered[1:] != ordered[:-1]
        return Copies(order, ordered, rows - np.maximum.accumulate(rows * is_first))

    def in_rows(self, values: np.ndarray) -> np.ndarray:
        """Values that are in the order of the hashes, back in that of the rows."""
        placed = np.empty_like(values)
        placed[self.order] = values
        return placed

    def partners(self, other: "Copies") -> tuple[np.ndarray, np.ndarray]:
        """The rows for which `other` has a copy, and its rows with those. Each copy serves one row."""
        places = np.searchsorted(other.hashes, self.hashes) + self.numbers
        found = np.flatnonzero(places < len(other.hashes))
        found = found[other.hashes[places[found]] == self.hashes[found]]
        return self.order[found], other.order[places[found]]

    def are_single(self) -> np.ndarray:
        """For each row, whether no other has its hash."""
        is_first = self.numbers == 0
        return self.in_rows(is_first & np.append(is_first[1:], True))


def draws(identities: np.ndarray, copies: Copies, seed: int) -> np.ndarray:
    """A random number for each basket. Equal ones each draw their own, whatever the order of the rows."""
    return np.asarray(mixed(mixed(identities ^ seed % 2**63) + copies.in_rows(copies.numbers)))


def hide(baskets: Sets, item_hashes: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Put NO_ITEM in the place of one item of each basket, and return those. No basket is empty."""
    hidden = np.empty(baskets.size, np.int32)
    _hide(baskets, item_hashes, draws, hidden)
    return hidden


@kernel
def _hide(baskets: Sets, item_hashes: np.ndarray, draws: np.ndarray, hidden: np.ndarray) -> None:
    for row in range(len(hidden)):
        chosen, lowest = baskets.offsets[row], np.int64(2**63 - 1)
        for position in range(baskets.offsets[row], baskets.offsets[row + 1]):
            lot = mix(wrapping(draws[row], 1, np.int64(item_hashes[np.uint64(position)])))
            chosen, lowest = position if lot < lowest else chosen, min(lot, lowest)
        hidden[row], baskets.items[chosen] = baskets.items[chosen], NO_ITEM
