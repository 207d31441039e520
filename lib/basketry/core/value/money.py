"""Money as whole numbers of ticks, so that it adds up exactly in any order.

A tick is the smallest decimal place that any amount uses: a cent for most prices, and at least a millionth.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from basketry.core.jit import kernel
from basketry.core.sets import Sets
from basketry.errors import LimitError

MOST_DECIMALS = 6
# No sum, and no bound of the search, exceeds this.
MOST_TICKS = 2**62
_POWERS = 10 ** np.arange(MOST_DECIMALS + 1)
# An amount needs no more decimals if it is off by less than the last one allowed, or than a double can tell.
_NEGLIGIBLE, _DOUBLE_ERROR = 0.5 / 10**MOST_DECIMALS, 2.0**-52


class Money(NamedTuple):
    """The size of a tick, and how much money there is when losses count as gains."""

    decimals: int = 0
    turnover: float = 0.0

    def plus(self, other: "Money") -> "Money":
        return Money(max(self.decimals, other.decimals), self.turnover + other.turnover).checked()

    def checked(self) -> "Money":
        if self.turnover >= (most := MOST_TICKS / 10**self.decimals):
            raise LimitError(
                f"The amounts of --value come to more than {most:.2g}, the most that adds up exactly with "
                f"{self.decimals} decimals. Round them, as in round(amount, 2), or divide them by 1000."
            )
        return self

    def amounts(self, ticks: np.ndarray) -> np.ndarray:
        """Ticks in the user's own unit, as the nearest doubles."""
        return np.asarray(ticks / 10**self.decimals)

    def ticks_to_reach(self, amount: Fraction) -> int:
        return max(-MOST_TICKS, min(math.ceil(amount * 10**self.decimals), MOST_TICKS))


class ValuedBaskets(NamedTuple):
    """Baskets, and the ticks of each entry of `baskets.items`."""

    baskets: Sets
    values: np.ndarray  # int64

    def recode(self, codes: np.ndarray) -> "ValuedBaskets":
        """As `Sets.recode` does. The money of a dropped item goes with it."""
        if (kept := codes >= 0).all():
            return ValuedBaskets(self.baskets.recode(codes), self.values)
        return ValuedBaskets(self.baskets.recode(codes), self.values[kept[self.baskets.items]])


def in_ticks(amounts: np.ndarray) -> tuple[np.ndarray, Money]:
    """Finite doubles as ticks. Each is rounded on its own, so its neighbours do not change it."""
    ticks, turnover = np.empty(len(amounts), np.int64), float(np.abs(amounts).sum())
    Money(0, turnover).checked()
    decimals = _round(np.require(amounts, np.float64, ["C", "W"]), ticks, np.empty(len(amounts), np.int8))
    return ticks, Money(int(decimals), turnover).checked()


@kernel
def _round(amounts: np.ndarray, ticks: np.ndarray, own_decimals: np.ndarray) -> int:
    most = 0
    for row in range(len(amounts)):
        decimals, scaled = 0, amounts[row]
        error = max(_NEGLIGIBLE, abs(scaled) * _DOUBLE_ERROR)
        while decimals < MOST_DECIMALS and abs(scaled - np.rint(scaled)) >= error * _POWERS[decimals]:
            decimals += 1
            scaled = amounts[row] * _POWERS[decimals]
        ticks[row], own_decimals[row], most = np.int64(np.rint(scaled)), decimals, max(most, decimals)
    for row in range(len(amounts)):
        ticks[row] *= _POWERS[most - own_decimals[row]]
    return most
