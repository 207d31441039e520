"""The Spark API: DataFrames or paths in, DataFrames out. `basketry` has these names."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from basketry.engine import Engine
from basketry.engine.choice import or_larger
from basketry.engine.spark.engine import DriverThreads, SparkEngine
from basketry.engine.spark.failures import unmarked_errors
from basketry.engine.spark.reading.frames import FrameTable
from basketry.errors import InputError
from basketry.options import Request, Tuning, split_options
from basketry.options.commands.bundles import BundleRequest
from basketry.options.commands.companions import CompanionOptions, PairRequest
from basketry.options.commands.sequences import SequenceRequest
from basketry.options.commands.substitutes import SubstituteOptions
from basketry.pipeline import load as loading
from basketry.pipeline import mine as mining
from basketry.pipeline.arguments import AnyPath, as_paths, engine_options, with_catalogs
from basketry.pipeline.baskets import list_baskets
from basketry.pipeline.bundles import bundles as find_bundles
from basketry.pipeline.compare import compare_segments
from basketry.pipeline.inspect import Inspection, inspect_input
from basketry.pipeline.outcome import Data, Outcome
from basketry.pipeline.pairs.companions import companions as find_companions
from basketry.pipeline.pairs.substitutes import substitutes as find_substitutes
from basketry.pipeline.result import BaseResult
from basketry.pipeline.sequences import sequences as find_sequences
from basketry.pipeline.serving.evaluate import evaluate_result
from basketry.pipeline.serving.evaluation import Evaluation, PredictionEvaluation
from basketry.pipeline.serving.recommend import suggestions


class Result(BaseResult[DataFrame]):
    """A result whose tables are DataFrames."""

    def table(self, name: str) -> DataFrame:
        engine, rows = self.outcome.engine, self.outcome.stream(name)
        assert isinstance(engine, SparkEngine)
        return engine.frame(rows.batches, rows.schema)


def inspect(data: Any = (), *, spark: SparkSession | None = None, **options: Any) -> Inspection:
    """Look at a DataFrame or paths. `mine(data, **inspect(data).options)` follows its advice."""
    call = _Call(data, spark, options)
    with unmarked_errors():
        return inspect_input(call.engine, call.data, call.options)


def mine(data: Any, *, spark: SparkSession | None = None, **options: Any) -> Result:
    """Mine frequent itemsets from a Spark DataFrame, or from paths.

    Keywords mirror the flags of `basketry mine`: `min_support=0.01`, `basket="order", item="sku"`, ...
    """
    call = _Call(data, spark, options)
    request = Request.of(**call.options)
    return call.result(lambda engine: mining.mine(engine, call.data, request), request.tuning.algorithm)


def companions(data: Any, *, spark: SparkSession | None = None, **options: Any) -> Result:
    """Find what sells with each item. The table is the result's `companions`.

    Keywords mirror the flags of `basketry companions`, with `for_` for `--for`.
    """
    call = _Call(data, spark, options)
    request = PairRequest.of(CompanionOptions, **call.options)
    return call.result(lambda engine: find_companions(engine, call.data, request))


def bundles(data: Any, *, spark: SparkSession | None = None, **options: Any) -> Result:
    """Find sets that sell together beyond their best part. The table is the result's `bundles`.

    Keywords mirror the flags of `basketry bundles`: `value="price"`, ...
    """
    call = _Call(data, spark, options)
    request = BundleRequest.of(**call.options)
    return call.result(lambda engine: find_bundles(engine, call.data, request))


def substitutes(data: Any, *, spark: SparkSession | None = None, **options: Any) -> Result:
    """Find what customers buy in place of each item. The table is the result's `substitutes`.

    Keywords mirror the flags of `basketry substitutes`: `customer="card", within="aisle"`, ...
    """
    call = _Call(data, spark, options)
    request = PairRequest.of(SubstituteOptions, **call.options)
    return call.result(lambda engine: find_substitutes(engine, call.data, request))


def sequences(data: Any, *, spark: SparkSession | None = None, **options: Any) -> Result:
    """Find what customers do in order. The table is the result's `sequences`.

    Keywords mirror the flags of `basketry sequences`: `customer="card", time="date", item="sku"`, ...
    """
    call = _Call(data, spark, options)
    request = SequenceRequest.of(**call.options)
    return call.result(lambda engine: find_sequences(engine, call.data, request))


def load(spark: SparkSession, path: AnyPath, **options: Any) -> Result:
    """Open a stored result. `catalog`, `task_memory` and `max_results` serve rules that are made from it."""
    call = _Call([], spark, options)
    catalog = call.options.pop("catalog", ())
    with unmarked_errors():
        return Result(loading.load(call.engine, path, catalog, *split_options(call.options, Tuning)))


def rules(result: Result | AnyPath, *, spark: SparkSession | None = None, **filters: Any) -> DataFrame:
    """The rules of a result, or of that at a path."""
    return _opened(result, spark).rules(**filters)


def export(
    result: Result | AnyPath, to: AnyPath, *, spark: SparkSession | None = None, **options: Any
) -> int:
    """Write one table of a result to a file. Returns how many rows."""
    return _opened(result, spark).export(to, **options)


def report(
    result: Result | AnyPath, to: AnyPath, *, spark: SparkSession | None = None, **options: Any
) -> None:
    """Write one self-contained HTML page about a result."""
    _opened(result, spark).report(to, **options)


def compare(
    result: Result | AnyPath,
    a: Any,
    b: Any = None,
    *,
    table: str | None = None,
    to: AnyPath | None = None,
    overwrite: bool = False,
    spark: SparkSession | None = None,
) -> DataFrame:
    """Test which rules, or with `table="items"` which items, differ between `a` and `b`, or the rest."""
    outcome = _opened(result, spark).outcome
    _, rows = compare_segments(outcome, a, b, table, to, overwrite)
    return Result(replace(outcome, tables={"comparison": rows})).table("comparison")


def baskets(
    result: Result | AnyPath, data: Any = (), *, spark: SparkSession | None = None, **options: Any
) -> DataFrame:
    """The baskets that hold all the items `with_`, from the result's own input or from `data`.

    A row has the basket's key, its customer if there is one, and `items`. Keywords mirror the flags of
    `basketry baskets`.
    """
    call = _Call(data, spark or _session_of(result), options)
    with unmarked_errors():
        rows = list_baskets(call.engine, result, call.data, call.options).rows
        return call.engine.frame(rows.batches, rows.schema)


def recommend(rules: Any, carts: Any = (), *, spark: SparkSession | None = None, **options: Any) -> DataFrame:
    """Rank items to add to each cart: the cart's key, `rank`, `item`, `confidence`, `lift`, `antecedent`.

    `rules` is a result, its path or a DataFrame of rules, and `carts` a DataFrame or paths, in any layout.
    Keywords mirror the flags of `basketry recommend`.
    """
    call = _Call(carts, spark or _session_of(rules), options)
    rules = _data(rules) if _is_frame(rules) else rules
    with unmarked_errors():
        return call.engine.frame(*suggestions(call.engine, rules, call.data, call.options))


def evaluate(
    result: Any, baskets: Any = (), *, spark: SparkSession | None = None, **options: Any
) -> Evaluation | PredictionEvaluation:
    """Hide an item in each of the baskets, and count how often a result, or that at a path, suggests it.

    Baskets that were mined are left out. After `mine(..., predict=COLUMN)`, each row hides that column.
    """
    call = _Call(baskets, spark or _session_of(result), options)
    with unmarked_errors():
        return evaluate_result(call.engine, result, call.data, call.options)


class _Call:
    """The arguments of one call, with DataFrames as tables and the engine's options taken out."""

    def __init__(self, data: Any, spark: SparkSession | None, options: dict[str, Any]) -> None:
        self.data, self.options = _data(data), with_catalogs(options, _data)
        self._asked = asked = engine_options(self.options)
        if asked.engine == "embedded" or asked.master or asked.remote or asked.conf:
            raise InputError("This runs on your SparkSession. For the embedded engine, use basketry.local.")
        session = data.sparkSession if _is_frame(data) else spark or SparkSession.active()
        self.engine = SparkEngine(session, asked.task_memory)
        self.engine.reason = "this is the Spark API"

    def result(self, work: Callable[[Engine], Outcome], algorithm: str = "auto") -> Result:
        """A local driver has the same cores as its executors, so its threads try first and spare the jobs."""

        def on_executors() -> Outcome:
            with unmarked_errors():
                return work(self.engine)

        def on_driver() -> Outcome:
            outcome = work(DriverThreads(self.engine, self._asked))
            return replace(outcome, engine=self.engine, on_executors=on_executors)

        if self.engine.is_local and algorithm == self._asked.engine == "auto":
            return Result(or_larger(on_driver, lambda _: on_executors()))
        return Result(on_executors())


def _opened(result: Result | AnyPath, spark: SparkSession | None) -> Result:
    return result if isinstance(result, Result) else load(spark or SparkSession.active(), result)


def _data(data: Any) -> Data:
    if _is_frame(data):
        return FrameTable(data)
    if (paths := as_paths(data)) is None:
        raise InputError("Give a Spark DataFrame or paths. For data in memory, use basketry.local.mine.")
    return paths


def _session_of(rules: Any) -> SparkSession | None:
    return (
        getattr(rules.outcome.engine, "spark", None)
        if isinstance(rules, Result)
        else getattr(rules, "sparkSession", None)
    )


def _is_frame(data: object) -> bool:
    # On Spark 3.5, a Connect DataFrame is not a pyspark.sql.DataFrame.
    return hasattr(data, "sparkSession")
