"""What this machine, or the container on it, has to offer. Nothing here imports PySpark."""

import functools
import math
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Linux has two versions of control groups. The second has one tree, and the first a tree for each resource.
_CONTROL_GROUPS = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")


@functools.cache
def usable_cores() -> int:
    """The cores that this process may run on, or fewer if its container has a quota of their time."""
    cores = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min(cores + [math.ceil(quota / period) for quota, period in quotas if quota > 0])


@functools.cache
def usable_memory() -> int:
    import psutil

    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return int(min([psutil.virtual_memory().total, *(limit for (limit,) in limits)]))


def _limits(tree: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each control group around this process that sets them."""
    groups = [Path("/")]
    with suppress(OSError):
        groups += [Path(line.split(":")[-1]) for line in _OWN_GROUPS.read_text().splitlines()]
    for group in {each for own in groups for each in (own, *own.parents)}:
        folder = Path(f"{_CONTROL_GROUPS / tree}{group}")
        # A group with no limit says "max".
        with suppress(OSError, ValueError):
            yield [int(word) for name in files for word in (folder / name).read_text().split()]


@functools.cache
def reuse_freed_memory() -> None:
    """Have malloc keep arrays of a few MiB for reuse, where it would fetch fresh pages for each batch.

    glibc keeps blocks up to the size of the largest that it has freed, to at most 32 MiB. This one is never
    touched, so it costs nothing.
    """
    bytes(2**25 - 2**16)


def missing_java() -> str | None:
    """What to tell a user who has no Java, and None if there is one."""
    home = os.environ.get("JAVA_HOME")
    if shutil.which("java", path=str(Path(home, "bin")) if home else None):
        return None
    looked = f"in JAVA_HOME ({home})" if home else "on the PATH"
    return f"Spark needs Java 17 or later, and there is no `java` {looked}. Install a JDK and set JAVA_HOME."


def site_settings() -> list[str]:
    """The names that the site's spark-defaults.conf sets."""
    home = os.environ.get("SPARK_HOME")
    if folder := os.environ.get("SPARK_CONF_DIR") or (home and Path(home, "conf")):
        with suppress(OSError):
            text = Path(folder, "spark-defaults.conf").read_text(errors="replace")
            return re.findall(r"^\s*(spark\.[^\s=:]+)", text, re.MULTILINE)
    return []


def submitted() -> bool:
    """Whether spark-submit started this process, and so chose its settings."""
    return "PYSPARK_GATEWAY_PORT" in os.environ
