"""What this machine, or the container on it, has to offer. Nothing here imports PySpark."""

import functools
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

# Where the two versions of Linux's control groups state a limit on memory.
_MEMORY_LIMITS = (("/sys/fs/cgroup", "memory.max"), ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_memory() -> int:
    import psutil

    limits, groups = [psutil.virtual_memory().total], [Path("/")]
    with suppress(OSError):
        groups += [Path(line.split(":")[-1]) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    for group in {each for own in groups for each in (own, *own.parents)}:
        for root, name in _MEMORY_LIMITS:
            with suppress(OSError, ValueError):
                limits.append(int(Path(f"{root}{group}", name).read_text()))
    return int(min(limits))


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
