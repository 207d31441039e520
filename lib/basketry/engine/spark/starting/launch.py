"""A Spark session for the length of one command."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyspark.sql import SparkSession

from basketry.engine.spark.engine import SparkEngine
from basketry.engine.spark.failures import unmarked_errors
from basketry.engine.spark.starting import session
from basketry.interrupts import interruptible
from basketry.options import EngineOptions
from basketry.run_log import RunLog


@contextmanager
def running_spark(options: EngineOptions, verbose: bool) -> Iterator[SparkEngine]:
    """A session that ends with the block. One that was running already is used, and left running."""
    if running := SparkSession.getActiveSession():
        with unmarked_errors():
            yield SparkEngine(running, options.task_memory)
        return
    # The JVM takes seconds to start, in which Python can import and compile.
    preparing = threading.Thread(target=_prepare, daemon=True)
    with RunLog().timed("Start Spark"):
        preparing.start()
        try:
            spark = session.start(options, verbose)
        finally:
            preparing.join()
    if not verbose:
        silence_libraries()
    try:
        with interruptible(), unmarked_errors():
            yield SparkEngine(spark, options.task_memory)
    except KeyboardInterrupt:
        with suppress(Exception):
            spark.sparkContext.cancelAllJobs() if session.is_classic(spark) else spark.interruptAll()
        raise
    finally:
        with suppress(Exception):
            spark.stop()


def silence_libraries() -> None:
    """Py4J and PySpark log tracebacks of failures, and of Ctrl-C, that we report in our own words."""
    # The root's level reaches every logger that has none of its own, such as all of Py4J's.
    logging.getLogger().setLevel(logging.CRITICAL)
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).disabled = True


def _prepare() -> None:
    import pandas  # noqa: F401  mapInArrow would import it later.

    from basketry.core.warm_up import warm_up

    warm_up()
