"""Choosing the engine, and starting again on a larger one when a smaller one cannot finish."""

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
TooMuch = NeedsSparkError | OutgrownError
_HADOOP_VARIABLES = ("HADOOP_CONF_DIR", "YARN_CONF_DIR")


def or_larger(smaller: Callable[[], T], larger: Callable[[TooMuch], T]) -> T:
    """Do the work on a smaller engine, or else again on a larger one, which is told why.

    This is the only place where work changes engine: from the embedded one to Spark, and from a Spark
    driver's threads to its executors.
    """
    try:
        return smaller()
    except (NeedsSparkError, OutgrownError) as error:
        # The traceback would keep all that the first attempt held.
        cause = error.with_traceback(None)
    return larger(cause)


def on_engine(
    options: EngineOptions,
    work: Callable[[Engine], T],
    algorithm: str = "auto",
    check: Callable[[Engine], object] | None = None,
    verbose: bool = False,
) -> T:
    """Do the work on the engine that suits it. `check` refuses what it can before a JVM starts."""
    embedded = EmbeddedEngine(options.memory, options.threads, options.task_memory)

    def on_spark(reason: str) -> T:
        from basketry.engine.spark.starting.launch import running_spark

        log.info("Using Spark: %s.", reason)
        with running_spark(options, verbose) as engine:
            engine.reason = reason
            return work(engine)

    def on_spark_instead(cause: TooMuch) -> T:
        if (
            advice := "Drop --engine embedded to let Spark do it."
            if options.engine == "embedded"
            else missing_java()
        ):
            raise (LimitError if isinstance(cause, OutgrownError) else InputError)(f"{cause}\n  {advice}")
        return on_spark(cause.reason)

    if reason := why_spark(options, algorithm):
        if check and not _has_other_files(options):
            with suppress(NeedsSparkError, OutgrownError):
                check(embedded)
        return on_spark(reason)
    if options.engine == "auto":
        embedded.reason = "nothing here needs Spark"
    log.info("Using the embedded engine: %s.", embedded.reason)
    return or_larger(lambda: work(embedded), on_spark_instead)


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
