"""The commands that run on Spark. Each refuses what it can before Spark starts."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql import SparkSession

from basketry.cli import printing
from basketry.cli.interrupts import interruptible
from basketry.cli.progress import silence_libraries
from basketry.engine.spark import session
from basketry.engine.spark.failures import unmarked_errors
from basketry.input import check_input, layout_flags
from basketry.options import (
    CatalogOptions,
    Connection,
    InputOptions,
    Ranking,
    Request,
    RuleFilter,
    Tuning,
    plain_values,
    split_options,
)
from basketry.run_log import RunLog
from basketry.store.provenance import check_has_counts
from basketry.store.result import Stored, check_target, open_result, writing


@dataclass(frozen=True)
class Setting:
    connection: Connection
    verbose: bool
    output: str | None = None
    overwrite: bool = False

    @property
    def sees_local_files(self) -> bool:
        """Whether a bare path is sure to mean a file on this machine."""
        elsewhere = self.connection.remote or {"SPARK_REMOTE", "HADOOP_CONF_DIR"} & os.environ.keys()
        return not (
            elsewhere or session.submitted() or any("defaultFS" in each for each in self.connection.conf)
        )

    def check_output(self, inputs: list[str], spark: SparkSession | None = None) -> None:
        if self.output is not None:
            check_target(self.output, self.overwrite, inputs, spark)

    def peek(self, result: str) -> Stored | None:
        """The result, if it can be opened without Spark."""
        return open_result(result) if self.sees_local_files and "://" not in result else None


def mine(paths: list[str], request: Request, setting: Setting) -> None:
    if not setting.connection.remote:
        check_input(paths, request.reading, request.naming)
    setting.check_output(paths)
    with _spark(setting) as spark:
        from basketry.pipeline.mine import run

        setting.check_output(paths, spark)
        _finish(run(paths, spark, request), setting)


def rules(path: str, wanted: RuleFilter, naming: CatalogOptions, tuning: Tuning, setting: Setting) -> None:
    if stored := setting.peek(path):
        check_has_counts(stored.manifest, wanted.given())
    setting.check_output([])
    with _spark(setting) as spark:
        from basketry.pipeline.load import load

        setting.check_output([], spark)
        result = load(spark, path, catalog=naming.catalog, **tuning.given()).with_rules(**wanted.given())
        result.require(tuning.min_results)
        _finish(result, setting)


def recommend(path: str, carts: list[str], options: dict[str, Any], setting: Setting) -> None:
    _, reading, naming = split_options(options, Ranking, InputOptions, CatalogOptions)
    if stored := setting.peek(path):
        stored.rows("rules")
        check_input(carts, reading, naming)
    setting.check_output([path, *carts])
    with _spark(setting) as spark:
        from basketry.pipeline.load import load
        from basketry.pipeline.recommend import suggestions

        open_result(path, spark).rows("rules")
        result, run_log, output = load(spark, path), RunLog(), str(setting.output)
        kept = {name: result.manifest[name] for name in ("min_count", "algorithm", "exact", "by")}
        described = {"request": plain_values(options), "input": {"paths": carts}, "rules_from": path}
        with unmarked_errors(), ExitStack() as stack:
            with run_log.timed("Score the carts"):
                rows, seen, unserved = stack.enter_context(suggestions(result, carts, options).counted())
            counts = {"baskets": seen, "carts_without_suggestions": unserved, "recommendations": rows.size}
            with run_log.timed("Write"), writing(spark, output, setting.overwrite, [path, *carts]) as draft:
                draft.write("recommendations", rows)
                draft.manifest = kept | described | counts | {"passes": list(map(vars, run_log.passes))}
        printing.show_recommended(draft.manifest, output)


def inspect(
    paths: list[str], reading: InputOptions, naming: CatalogOptions, tuning: Tuning, setting: Setting
) -> None:
    if not setting.connection.remote:
        reading = replace(reading, **layout_flags(paths, reading))
        check_input(paths, reading, naming)
    with _spark(setting) as spark:
        from basketry.cli.inspection import show_inspection
        from basketry.pipeline.inspect import inspect

        reading = replace(reading, **layout_flags(paths, reading, spark))
        options = (
            reading.given()
            | naming.given()
            | {k: v for k, v in setting.connection.given().items() if k != "conf"}
        )
        show_inspection(inspect(spark, paths, reading, naming, tuning), paths, options)


def _finish(result: Any, setting: Setting) -> None:
    # Saving may replace the very folder that these rows are read from.
    tops = {name: rows.top(printing.TOP_ROWS) for name, rows in result.rows.items()}
    if setting.output is not None:
        result.save(setting.output, setting.overwrite)
    printing.show_result(result.manifest, tops, result.label_table, setting.output)
    result.unpersist()


@contextmanager
def _spark(setting: Setting) -> Iterator[SparkSession]:
    """A session that ends with the block. One that was running already is used, and left running."""
    if running := SparkSession.getActiveSession():
        yield running
        return
    # The JVM takes seconds to start, in which Python can import and compile.
    preparing = threading.Thread(target=_prepare, daemon=True)
    with RunLog().timed("Start Spark"):
        preparing.start()
        try:
            spark = session.start(setting.connection, setting.verbose)
        finally:
            preparing.join()
    if not setting.verbose:
        silence_libraries()
    try:
        with interruptible():
            yield spark
    except KeyboardInterrupt:
        with suppress(Exception):
            spark.sparkContext.cancelAllJobs() if session.is_classic(spark) else spark.interruptAll()
        raise
    finally:
        with suppress(Exception):
            spark.stop()


def _prepare() -> None:
    import pandas  # noqa: F401  mapInArrow would import it later.

    from basketry.api import mining  # noqa: F401
    from basketry.core.warm_up import warm_up

    warm_up()
