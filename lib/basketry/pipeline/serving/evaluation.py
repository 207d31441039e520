"""What `evaluate` finds."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Tried(NamedTuple):
    """One setting and ranking. Rates are shares of all the carts, and the interval is the filled rate's."""

    min_count: int
    min_confidence: float
    max_length: int
    rank_by: str
    rules: int
    served: float
    hit_rate: float
    hit_rate_filled: float
    interval: tuple[float, float]


class Hits(NamedTuple):
    """A hit rate, and its parts: items that the customer had bought before, and those new to them."""

    hit_rate: float
    repeated: float
    new: float


@dataclass(frozen=True)
class Evaluation:
    """How often suggestions found the item that a basket hid."""

    carts: int
    limit: int
    # The hit rate of suggesting the best sellers that a cart lacks.
    best_sellers: float
    # The chosen one first, and then by the filled hit rate.
    settings: list[Tried]
    # What gives the rules of the chosen setting, from the held-out baskets too.
    command: str
    # The baskets that were left out because they were mined, or None if that could not be checked.
    mined: int | None
    # For each rival, whether the chosen setting `beats` it, `loses` to it or `ties` with it, cart by cart.
    against: dict[str, str]
    # With a history: the chosen setting, the best one that ignores the history, and the history alone.
    with_history: Hits | None = None
    rules_alone: Hits | None = None
    buy_again: Hits | None = None

    @property
    def best(self) -> Tried:
        return self.settings[0]

    @property
    def methods(self) -> dict[str, Hits]:
        """Those of the last three that were scored."""
        return {name: hits for name, hits in vars(self).items() if isinstance(hits, Hits)}

    @property
    def is_worth_serving(self) -> bool:
        return self.against["best_sellers"] == "beats" and "loses" not in self.against.values()

    @property
    def summary(self) -> dict[str, Any]:
        """What `basketry evaluate --json` prints."""
        return {
            "carts": self.carts,
            "limit": self.limit,
            "best_sellers": {"hit_rate": self.best_sellers},
            "settings": [each._asdict() | {"interval": list(each.interval)} for each in self.settings],
            **{name: hits._asdict() for name, hits in self.methods.items()},
            "mined": self.mined,
            "against": self.against,
            "command": self.command if self.is_worth_serving else None,
        }

    def __repr__(self) -> str:
        rates = f"{self.best.hit_rate_filled:.1%} hits against {self.best_sellers:.1%} for best sellers"
        again = f" and {self.buy_again.hit_rate:.1%} for buying again" if self.buy_again else ""
        return f"<basketry.Evaluation: {rates}{again}, in {self.carts:,} carts>"


class Commonest(NamedTuple):
    """Always answering the value that most of the mined rows had."""

    value: str
    accuracy: float


@dataclass(frozen=True)
class PredictionEvaluation:
    """How often the rules gave a row's own value of the predicted column."""

    column: str
    rows: int
    accuracy: float
    interval: tuple[float, float]
    commonest: Commonest
    # The share of the rows that a rule decided.
    served: float
    # For each actual value, the rows that got each predicted one.
    confusion: dict[str, dict[str, int]]
    # Rows that were left out, because they were mined or have no value in the column.
    mined: int | None
    without_value: int
    against: dict[str, str]
    command: str

    @property
    def is_worth_serving(self) -> bool:
        return self.against["commonest"] == "beats"

    @property
    def summary(self) -> dict[str, Any]:
        """What `basketry evaluate --json` prints."""
        plain = {"interval": list(self.interval), "commonest": self.commonest._asdict()}
        return vars(self) | plain | {"command": self.command if self.is_worth_serving else None}

    def __repr__(self) -> str:
        rates = f"{self.accuracy:.1%} right against {self.commonest.accuracy:.1%} for the commonest value"
        return f"<basketry.PredictionEvaluation: {rates}, in {self.rows:,} rows>"
