"""Carrying our errors from a task, through Spark's exceptions, to the caller."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.errors import AnalysisException
from pyspark.sql import Column
from pyspark.sql import functions as F

from basketry.errors import BasketryError, CandidatesDoNotFitError, InputError, LimitError

_KINDS = {kind.status: kind for kind in (BasketryError, InputError, LimitError)}
_OPEN, _CLOSE = "[basketry:{}]", "[/basketry]"
_MARKED = re.compile(r"\[basketry:(\d)\](.*?)\[/basketry\]", re.DOTALL)
_BAD_DATA = re.compile(
    r"\[(CAST_INVALID_INPUT|CAST_OVERFLOW|CANNOT_PARSE_TIMESTAMP|DIVIDE_BY_ZERO|FAILED_READ_FILE).*"
)


def refuse(message: Column) -> Column:
    """An expression that ends the job with an InputError when it is evaluated."""
    return F.raise_error(F.concat(F.lit(_OPEN.format(InputError.status)), message, F.lit(_CLOSE)))


@contextmanager
def marked_errors() -> Iterator[None]:
    """Inside a task: mark our errors, because only their text reaches the driver."""
    try:
        yield
    except BasketryError as error:
        raise RuntimeError(_OPEN.format(error.status) + str(error) + _CLOSE) from None


@contextmanager
def unmarked_errors() -> Iterator[None]:
    """Around Spark actions: raise a marked error as what it was."""
    try:
        yield
    except (BasketryError, AnalysisException):
        # The latter prints the plan, with the text of refusals that did not happen.
        raise
    except Exception as error:
        if found := _MARKED.search(str(error)):
            raise _KINDS[int(found[1])](found[2]) from error
        if found := _BAD_DATA.search(str(error)):
            raise InputError(
                f"Spark could not read the input, or evaluate --where on it: {found[0]}"
            ) from error
        if "spark.driver.maxResultSize" in str(error):
            raise CandidatesDoNotFitError("What the tasks found") from error
        raise
