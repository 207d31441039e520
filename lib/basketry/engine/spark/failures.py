"""Carrying our errors from a task, through Spark's exceptions, to the caller."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.errors import AnalysisException

from basketry import errors
from basketry.errors import BasketryError, CandidatesDoNotFitError, InputError

_KINDS = {
    kind.__name__: kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, BasketryError)
}
_MARKED = re.compile(r"\[basketry:(\w+):([0-9a-f]+)\]")
_BAD_DATA = re.compile(
    r"\[(CAST_INVALID_INPUT|CAST_OVERFLOW|CANNOT_PARSE_TIMESTAMP|DIVIDE_BY_ZERO|FAILED_READ_FILE).*"
)


@contextmanager
def marked_errors() -> Iterator[None]:
    """Inside a task: mark our errors, because only their text reaches the driver."""
    try:
        yield
    except BasketryError as error:
        arguments = json.dumps(error.args, default=str).encode().hex()
        raise RuntimeError(f"{error}\n[basketry:{type(error).__name__}:{arguments}]") from None


@contextmanager
def unmarked_errors() -> Iterator[None]:
    """Around Spark actions: raise a marked error as what it was."""
    try:
        yield
    except (BasketryError, AnalysisException):
        # The latter prints the plan, with the text of refusals that did not happen.
        raise
    except Exception as error:
        # The last mark is ours: the message before it may quote the user's text.
        for kind, arguments in _MARKED.findall(str(error))[-1:]:
            raise _KINDS.get(kind, BasketryError)(*json.loads(bytes.fromhex(arguments))) from error
        if found := _BAD_DATA.search(str(error)):
            raise InputError(
                f"Spark could not read the input, or evaluate --where on it: {found[0]}"
            ) from error
        if "spark.driver.maxResultSize" in str(error):
            raise CandidatesDoNotFitError.of("What the tasks found") from error
        raise
