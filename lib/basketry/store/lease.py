"""Letting one run at a time write a result, on file systems that have no locks.

A run leaves a file beside the result and then looks for the files of others. Of two runs that do so
at once, at least one sees the other and steps back. A killed run's file is known by its process
being gone or, from another machine, by not being renewed.
"""

import hashlib
import logging
import os
import random
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from basketry.errors import BasketryError, InputError
from basketry.locations.location import Location
from basketry.store.commit import aside

RENEW_SECONDS = 5.0
EXPIRY_SECONDS = 60.0
# Longer than the expiry, so that a run outlasts the claim of one that was killed elsewhere.
PATIENCE_SECONDS = 75.0

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")

log = logging.getLogger(__name__)


@contextmanager
def claiming(target: Location) -> Iterator[Location]:
    """Hold the right to write `target`. Yields the claim's file."""
    claim = aside(target, f"claim-{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:8]}")
    released = threading.Event()
    renewer = threading.Thread(target=_renew, args=(claim, released), daemon=True)
    try:
        _acquire(claim, target)
        renewer.start()
        yield claim
    finally:
        released.set()
        if renewer.is_alive():
            renewer.join()
        with suppress(Exception):  # Ctrl-C may have ended the JVM. The next run clears the file.
            claim.delete()


def check_held(claim: Location, target: Location) -> None:
    if claim.entry() is None:
        raise BasketryError(f"This run stalled for so long that another took over {target}. Run it again.")


def _acquire(claim: Location, target: Location) -> None:
    deadline, told = time.monotonic() + PATIENCE_SECONDS, False
    while True:
        claim.write(b"")
        if not _has_rival(claim, target):
            return
        claim.delete()
        if time.monotonic() > deadline:
            raise InputError(
                f"Another run is writing {target}. Wait for it to end, or choose another folder."
            )
        if not told:
            log.warning("Another run has claimed %s. Waiting up to %.0f s for it.", target, PATIENCE_SECONDS)
            told = True
        time.sleep(random.SystemRandom().uniform(0.05, 0.5))


def _has_rival(claim: Location, target: Location) -> bool:
    """Whether a live run has a claim too. Deletes the claims of dead ones."""
    prefix, entries = aside(target, "claim-").name, target.parent.entries()
    if claim.name not in entries:
        return True
    # Ages are taken from the file system's own clock, since machines disagree about the time.
    now = entries.pop(claim.name).modified
    for name, entry in entries.items():
        if name.startswith(prefix):
            if _is_live(name.removeprefix(prefix), entry.modified, now):
                return True
            (target.parent / name).delete()
    return False


def _is_live(owner: str, renewed: float, now: float) -> bool:
    fresh = now - renewed < EXPIRY_SECONDS
    # This process is alive whether or not the write that made such a claim still is.
    if not owner.startswith(f"{_machine()}-") or owner.startswith(f"{_machine()}-{os.getpid()}-"):
        return fresh
    import psutil

    try:
        process = psutil.Process(int(owner.split("-")[1]))
        # A process that started after the last renewal has only inherited the number.
        return process.status() != psutil.STATUS_ZOMBIE and (fresh or process.create_time() <= renewed)
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return fresh


def _renew(claim: Location, released: threading.Event) -> None:
    while not released.wait(RENEW_SECONDS):
        with suppress(Exception):  # A renewal that fails is made up for by the next.
            if claim.entry() is not None:
                claim.write(b"")


def _machine() -> str:
    """Names the space in which process ids mean the same.

    Two hosts may share a name, so it includes their boot. Containers share that too, but not their namespace.
    """
    namespace = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return hashlib.sha256(f"{socket.gethostname()} {_boot()} {namespace}".encode()).hexdigest()[:10]


def _boot() -> str:
    if _BOOT_ID.exists():
        return _BOOT_ID.read_text()
    import psutil

    return str(psutil.boot_time())
