"""The failures that a user can do something about."""


class BasketryError(Exception):
    """A failure whose message names its cause and the way out."""

    status = 1


class InputError(BasketryError, ValueError):
    """Bad arguments or bad input."""

    status = 2


class LimitError(BasketryError):
    """A limit on memory or on results was reached."""

    status = 3


class TooManyItemsetsError(LimitError):
    """There are more itemsets than the run may report."""


class CandidatesDoNotFitError(LimitError):
    """An algorithm's candidates or tables outgrew the memory for them. Projection has none."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} would not fit in --task-memory.\n"
            "  --algorithm projection needs no candidates, and a higher --task-memory allows more.\n"
            "  A higher --min-count, --max-length, --max-basket-size for long baskets, or --kind closed "
            "under the default algorithm, gives fewer."
        )
