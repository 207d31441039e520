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
