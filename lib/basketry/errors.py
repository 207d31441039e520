"""The failures that a user can do something about."""

from collections.abc import Mapping
from typing import Any


class BasketryError(Exception):
    """A failure whose message names its cause and the way out."""

    status = 1


class InputError(BasketryError, ValueError):
    """Bad arguments or input. Each of `tries` has the options of a plausible reading, the likeliest first."""

    status = 2

    def __init__(self, message: str, *tries: Mapping[str, Any]) -> None:
        super().__init__(message, *tries)
        self.message, self.tries = message, tries

    def __str__(self) -> str:
        """With keywords. The command line writes the same options as flags."""
        keywords = (", ".join(f"{name}={value!r}" for name, value in each.items()) for each in self.tries)
        return "\nTry: ".join([self.message, *keywords])


class NeedsSparkError(InputError):
    """Only Spark can do what was asked. The message says what that is, as in "Only Spark reads Avro"."""

    @property
    def reason(self) -> str:
        return self.message[0].lower() + self.message[1:].rstrip(".")


class LimitError(BasketryError):
    """A limit on memory or on results was reached."""

    status = 3


class OutgrownError(LimitError):
    """The embedded engine would need more memory than it may use."""

    def __init__(self, memory: int) -> None:
        self.memory = memory
        allowed = f"{memory // 2**20:,} MiB" if memory >= 2**20 else f"{memory // 2**10:,} KiB"
        self.reason = f"the run needs more than the {allowed} that the embedded engine may use"
        # Any command may end here, so the advice names only the flag that they all have.
        super().__init__(f"T{self.reason[1:]}.\n  Raise --memory, or ask for less. Spark has no such limit.")


class TooManyItemsetsError(LimitError):
    """There are more itemsets than the run may report."""


class TooManySequencesError(LimitError):
    """A search for sequences exploded. The message says what there are too many of."""


class CandidatesDoNotFitError(LimitError):
    """An algorithm's candidates or tables outgrew the memory for them. Projection has none."""

    @classmethod
    def of(cls, what: str) -> "CandidatesDoNotFitError":
        return cls(
            f"{what} would not fit in --task-memory.\n"
            "  --algorithm projection needs no candidates, and a higher --task-memory allows more.\n"
            "  A higher --min-count, --max-length, --max-basket-size for long baskets, or --kind closed "
            "under the default algorithm, gives fewer."
        )
