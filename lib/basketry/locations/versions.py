"""Reading one version of a file. Tasks open it many times, and someone may replace it meanwhile."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from basketry.errors import BasketryError
from basketry.locations.location import Entry, Location


@dataclass(frozen=True)
class Version:
    """A file as a listing showed it."""

    location: Location
    entry: Entry
    machine: str = field(default_factory=platform.node, kw_only=True)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """A seekable binary file. If it has changed, that is the error, whatever else went wrong."""
        with self.location.open() as file:
            if self.location.is_local:
                self._check()
            try:
                yield file
            except Exception:
                self._check()
                raise
        self._check()

    def _check(self) -> None:
        then, now = self.entry, self.location.entry()
        if now is None or now.size != then.size or self._is_later(now):
            raise BasketryError(
                f"{self.location} changed while it was being read. Run again when nothing writes to it."
            )

    def _is_later(self, now: Entry) -> bool:
        then = self.entry
        if not self.location.is_local:
            # An object store's listing may be finer than its answer about one object.
            return abs(now.modified - then.modified) >= 1
        # Some mounts number their files anew, and a new link moves the time of change. A rename does both.
        is_replaced = now.number != then.number and now.changed != then.changed
        # Another machine may have a copy of its own at that path.
        return self.machine == platform.node() and (now.modified != then.modified or is_replaced)
