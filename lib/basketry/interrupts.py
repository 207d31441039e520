"""Stopping on Ctrl-C or SIGTERM: with cleaning up, never in the middle of a swap, and with a true report."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NoReturn

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@dataclass
class Stop:
    """What stopped the command, and what it had put in place by then."""

    signal: int = signal.SIGINT
    written: str | None = None

    def reset(self) -> None:
        self.signal, self.written = signal.SIGINT, None


# Signals belong to the process, and so does this.
stop = Stop()
# Only the main thread gets signals. These events tell another thread that its work is no longer wanted.
abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


class Abandoned(BaseException):
    """Ends a thread's work, after an error or a signal in the thread that waits for it."""


def checkpoint() -> None:
    """Long work calls this many times a second, so that it can be stopped on any thread."""
    if any(event.is_set() for event in abandoned.get()):
        raise Abandoned


@contextmanager
def interruptible() -> Iterator[None]:
    """Each signal arrives as KeyboardInterrupt. PySpark's own handler reuses the connection that it broke."""
    pressed = threading.Event()

    def interrupt(number: int, _: object) -> NoReturn:
        stop.signal = number
        pressed.set()
        raise KeyboardInterrupt

    try:
        with _handled_by(interrupt):
            yield
    except Exception as error:
        # Py4J drops its connection on Ctrl-C, so the cleaning up may fail with an error of its own.
        if pressed.is_set():
            raise KeyboardInterrupt from error
        raise


@contextmanager
def putting_in_place(place: object) -> Iterator[None]:
    """Hold signals back until the block has ended, so that it is known whether `place` was written."""
    held: list[int] = []
    try:
        with _handled_by(lambda number, _: held.append(number)):
            yield
            stop.written = str(place)
    finally:
        for number in held[:1]:
            signal.raise_signal(number)


@contextmanager
def _handled_by(handler: Callable[[int, object], None]) -> Iterator[None]:
    # A signal stays ignored, as under nohup. None stands for a handler that Python could not put back.
    mine = threading.current_thread() is threading.main_thread()
    numbers = [each for each in _SIGNALS if mine and signal.getsignal(each) not in (signal.SIG_IGN, None)]
    earlier = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)
