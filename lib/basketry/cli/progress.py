"""Progress, warnings and failures. They all go to stderr, without credentials."""

import logging
import re
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from basketry.redact import redact
from basketry.run_log import log

stderr = Console(stderr=True, highlight=False, soft_wrap=True)
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(text: object, style: str = "") -> Text:
    """Text that the terminal shows as it is: no markup, and no escape sequences."""
    return Text(_CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text)), style)


class _Progress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.spinner = stderr.status("")

    def emit(self, record: logging.LogRecord) -> None:
        message = redact(record.getMessage())
        if hasattr(record, "started"):
            if stderr.is_terminal:
                self.spinner.update(plain(message))
                self.spinner.start()
            return
        self.spinner.stop()
        if finished := getattr(record, "finished", None):
            counts = [
                f"{n:,} {name}"
                for n, name in ((finished.candidates, "tried"), (finished.survivors, "kept"))
                if n
            ]
            stderr.print(plain(f"{finished.seconds:7.1f} s  " + ", ".join([finished.name, *counts]), "dim"))
        elif record.levelno >= logging.WARNING:
            stderr.print(plain(f"Warning: {message}", "yellow"))
        else:
            stderr.print(plain(message))


@contextmanager
def showing_progress() -> Iterator[None]:
    handler, level, propagated = _Progress(), log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    log.propagate = False
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pyspark")
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
            yield
    finally:
        handler.spinner.stop()
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagated


def report_failure(message: str, verbose: bool) -> None:
    if verbose:
        stderr.print(plain(redact(traceback.format_exc()).expandtabs(4), "dim"))
    stderr.print(Text.assemble(("Error: ", "bold red"), plain(redact(message))))
