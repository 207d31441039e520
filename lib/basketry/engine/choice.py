"""Choosing the engine, and starting again on Spark when the embedded one cannot finish."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from basketry.engine.base import Engine
from basketry.engine.embedded import EmbeddedEngine
from basketry.engine.machine import missing_java, site_settings, submitted
from basketry.errors import InputError, LimitError, NeedsSparkError, OutgrownError
from basketry.options import EngineOptions
from basketry.run_log import log

T = TypeVar("T")
_HADOOP_VARIABLES = ("HADOOP_CONF_DIR", "YARN_CONF_DIR")


def on_engine(
    options: EngineOptions,
    work: Callable[[Engine], T],
    algorithm: str = "auto",
    check: Callable[[Engine], object] | None = None,
    verbose: bool = False,
) -> T:
    """Do the work on the engine that suits it. `check` refuses what it can before a JVM starts."""
    embedded = EmbeddedEngine(options.memory, options.threads, options.task_memory)
    reason = why_spark(options, algorithm)
    if reason is None:
        if options.engine == "auto":
            embedded.reason = "nothing here needs Spark"
        log.info("Using the embedded engine: %s.", embedded.reason)
        try:
            return work(embedded)
        except (NeedsSparkError, OutgrownError) as error:
            if options.engine == "embedded":
                raise _without_spark(error, "Drop --engine embedded to let Spark do it.") from None
            if advice := missing_java():
                raise _without_spark(error, advice) from None
            reason = error.reason
    elif check and not _has_other_files(options):
        with suppress(NeedsSparkError, OutgrownError):
            check(embedded)
    from basketry.engine.spark.starting.launch import running_spark

    log.info("Using Spark: %s.", reason)
    with running_spark(options, verbose) as engine:
        engine.reason = reason
        return work(engine)


def why_spark(options: EngineOptions, algorithm: str) -> str | None:
    """Why Spark is the engine whatever the input is, or None if the embedded one comes first."""
    if options.engine != "auto":
        return "it was asked for" if options.engine == "spark" else None
    reasons = {
        "spark-submit started this job": submitted(),
        "--master, --remote or --conf was given": options.master or options.remote or options.conf,
        **{f"{name} is set": os.environ.get(name) for name in ("SPARK_REMOTE", *_HADOOP_VARIABLES)},
        "spark-defaults.conf sets up file systems": any(".fs." in name for name in site_settings()),
        f"--algorithm {algorithm} is a Spark job": algorithm != "auto",
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _has_other_files(options: EngineOptions) -> bool:
    """Whether Spark may take a plain path to mean a file that is not on this machine."""
    named = options.remote or any(".fs." in setting for setting in (*options.conf, *site_settings()))
    return bool(named or submitted() or {"SPARK_REMOTE", *_HADOOP_VARIABLES} & os.environ.keys())


def _without_spark(error: NeedsSparkError | OutgrownError, advice: str) -> InputError | LimitError:
    return (LimitError if isinstance(error, OutgrownError) else InputError)(f"{error}\n  {advice}")
