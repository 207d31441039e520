"""What a cluster's settings leave for the tasks: how many run at once, and with how much memory."""

import re
from collections.abc import Callable
from typing import Any

from basketry.errors import InputError

# Gives a setting of Spark's, or else the default.
Setting = Callable[[str, Any], Any]

TASK_MEMORY = 512 * 2**20
OVERHEAD = "spark.executor.memoryOverhead"
# As many tasks as Spark's own shuffles have.
_MOST_CORES_TO_COME = 200
# The JVM's own use of the overhead, as Spark estimates it, and what Basketry allows it where it may choose.
_JVM_LEAST, _JVM_AMPLE = 384 * 2**20, 2**30
# With less, twice a task's memory does not cover the interpreter and its libraries.
_LEAST_TASK_MEMORY = 128 * 2**20


def cores_to_come(setting: Setting) -> int:
    """The cores to expect of dynamic allocation. Spark reports only 2 until executors have arrived."""
    if str(setting("spark.dynamicAllocation.enabled", "false")).lower() != "true":
        return 0
    least, most = (setting(f"spark.dynamicAllocation.{end}Executors", None) for end in ("min", "max"))
    tasks = _tasks_at_once(setting)
    # The most is a ceiling, which a site may set far above all that it has.
    hoped_for = min(int(most) * tasks, _MOST_CORES_TO_COME) if most else _MOST_CORES_TO_COME
    return max(int(least or 0) * tasks, hoped_for)


def overhead_to_ask(setting: Setting, task_memory: int | None) -> dict[str, str]:
    """The setting that gives the tasks their memory, unless the user or the site has chosen one."""
    if not _enforces_memory(setting) or setting(OVERHEAD, None):
        return {}
    needed = max(_needed(setting, task_memory or TASK_MEMORY), _default_overhead(setting))
    return {OVERHEAD: f"{needed // 2**20}m"}


def fitted_task_memory(setting: Setting, asked: int | None) -> int:
    """The memory for one task: what was asked, or else as much of the default as the overhead holds."""
    if not _enforces_memory(setting):
        return asked or TASK_MEMORY
    overhead = _bytes(setting(OVERHEAD, None)) or _default_overhead(setting)
    for_python = max(overhead - _JVM_LEAST, 0) + _bytes(setting("spark.executor.pyspark.memory", None))
    room = for_python // (2 * _tasks_at_once(setting))
    if room < max(asked or 0, _LEAST_TASK_MEMORY):
        needed = _needed(setting, max(asked or TASK_MEMORY, _LEAST_TASK_MEMORY))
        raise InputError(
            f"The executors have {overhead // 2**20:,} MiB beside their heap, which is too little for the "
            "tasks, so the cluster would kill them. Start Spark with "
            f"--conf {OVERHEAD}={needed // 2**20}m."
        )
    return asked or min(room, TASK_MEMORY)


def _enforces_memory(setting: Setting) -> bool:
    """YARN and Kubernetes kill an executor that outgrows its share. A standalone worker does not."""
    return str(setting("spark.master", "")).startswith(("yarn", "k8s://"))


def _tasks_at_once(setting: Setting) -> int:
    return max(1, int(setting("spark.executor.cores", "1")) // int(setting("spark.task.cpus", "1")))


def _needed(setting: Setting, task_memory: int) -> int:
    return 2 * task_memory * _tasks_at_once(setting) + _JVM_AMPLE


def _default_overhead(setting: Setting) -> int:
    on_kubernetes = str(setting("spark.master", "")).startswith("k8s://")
    usual = setting("spark.kubernetes.memoryOverheadFactor", "0.4") if on_kubernetes else "0.1"
    share = float(setting("spark.executor.memoryOverheadFactor", usual))
    least = _bytes(setting("spark.executor.minMemoryOverhead", None)) or _JVM_LEAST
    return max(int(share * _bytes(setting("spark.executor.memory", "1g"))), least)


def _bytes(size: str | None) -> int:
    """In these settings a bare number counts MiB."""
    number, unit = re.findall(r"(\d+)\s*([bkmgt]?)", str(size or 0).lower())[0]
    return int(int(number) * 1024 ** "bkmgt".index(unit or "m"))
