"""Spark's complaints about an input, as short messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException

from basketry.engine.spark.failures import unmarked_errors
from basketry.errors import InputError
from basketry.redact import redact


@contextmanager
def explained(what: str, advice: str = "") -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        # An analysis error prints the plan, in which our own refusals stand without having happened.
        if not isinstance(error, AnalysisException):
            with suppress(type(error)), unmarked_errors():
                raise
        raise InputError(redact(f"{what}: {_gist(str(error))} {advice}".strip())) from error


def _gist(message: str) -> str:
    """The first sentences of the most telling line, without Java's class names or the query plan."""
    lines = [line.strip() for line in message.splitlines() if line.strip() and not line.startswith("\t")]
    causes = [line for line in lines if line.startswith(("Caused by", ": "))]
    line = (causes[-1:] or lines or ["Spark gave no reason"])[0]
    line = re.sub(
        r"^.*(?:Exception|Error): |\[[A-Z_.\d]+\] | ?(?:SQLSTATE|Did you mean one of).*|; line \d+ pos.*",
        "",
        line,
    )
    return line[:300].rstrip(".;: ") + "."
