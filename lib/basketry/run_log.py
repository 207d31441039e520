"""What a run did, for its manifest and for whoever watches the `basketry` logger."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

log = logging.getLogger("basketry")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def money(amount: float) -> str:
    """With cents, and with further decimals only if it has them."""
    return f"{amount:,.2f}" if round(amount, 2) == amount else f"{amount:,.6f}".rstrip("0")


def percent(share: float) -> str:
    """Never 0% for some, or 100% for not quite all."""
    if 0.995 <= share < 1:
        return "over 99%"
    if 0 < share < 1e-6:
        return "under 0.0001%"
    return f"{share:.0%}" if share >= 0.1 else f"{share * 100:.2g}%"


@dataclass
class Pass:
    name: str
    seconds: float | None = None
    candidates: int | None = None
    survivors: int | None = None


@dataclass
class RunLog:
    passes: list[Pass] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def timed(self, name: str, candidates: int | None = None) -> Iterator[Pass]:
        current, start = Pass(name, candidates=candidates), time.perf_counter()
        log.debug(name, extra={"started": current})
        try:
            yield current
        finally:
            current.seconds = round(time.perf_counter() - start, 3)
            self.passes.append(current)
        log.info("%s: %.1f s", name, current.seconds, extra={"finished": current})

    def note(self, text: str, level: int = logging.INFO) -> None:
        if text not in self.notes:
            self.notes.append(text)
            log.log(level, "%s", text)

    def warn(self, text: str) -> None:
        self.note(text, logging.WARNING)
