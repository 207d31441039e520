"""The embedded engine's API: paths or data in memory in, Arrow tables out. It needs no Java."""

import glob
import os
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError
from basketry.input.readers.memory import memory_table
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
from basketry.pipeline.outcome import Data
from basketry.pipeline.pairs.companions import companions as find_companions
from basketry.pipeline.pairs.substitutes import substitutes as find_substitutes
from basketry.pipeline.result import BaseResult
from basketry.pipeline.sequences import sequences as find_sequences
from basketry.pipeline.serving.evaluate import evaluate_result
from basketry.pipeline.serving.evaluation import Evaluation, PredictionEvaluation
from basketry.pipeline.serving.recommend import suggestions

__all__ = [
    "Result",
    "baskets",
    "bundles",
    "companions",
    "compare",
    "evaluate",
    "export",
    "inspect",
    "load",
    "mine",
    "recommend",
    "report",
    "rules",
    "sequences",
    "substitutes",
]


class Result(BaseResult[pa.Table]):
    """A result whose tables are Arrow tables, with the columns that the Spark API gives."""

    def table(self, name: str) -> pa.Table:
        return self.outcome.table(name)


def inspect(data: Any, **options: Any) -> Inspection:
    """Look at any data that `mine` takes. `mine(data, **inspect(data).options)` follows its advice."""
    call = _Call(data, options)
    return inspect_input(call.engine, call.data, call.options)


def mine(data: Any, **options: Any) -> Result:
    """Mine paths, lists of items, a pandas, Polars or Arrow table or column, or a NumPy or SciPy matrix.

    Keywords mirror the flags of `basketry mine`. `columns` names the items of a matrix.
    """
    call = _Call(data, options)
    return Result(mining.mine(call.engine, call.data, Request.of(**call.options)))


def companions(data: Any, **options: Any) -> Result:
    """Find what sells with each item, in any data that `mine` takes. The table is the result's `companions`.

    Keywords mirror the flags of `basketry companions`, with `for_` for `--for`.
    """
    call = _Call(data, options)
    return Result(find_companions(call.engine, call.data, PairRequest.of(CompanionOptions, **call.options)))


def bundles(data: Any, **options: Any) -> Result:
    """Find sets that sell together beyond their best part. The table is the result's `bundles`.

    Keywords mirror the flags of `basketry bundles`: `value="price"`, ...
    """
    call = _Call(data, options)
    return Result(find_bundles(call.engine, call.data, BundleRequest.of(**call.options)))


def substitutes(data: Any, **options: Any) -> Result:
    """Find what customers buy in place of each item. The table is the result's `substitutes`.

    Keywords mirror the flags of `basketry substitutes`: `customer="card", within="aisle"`, ...
    """
    call = _Call(data, options)
    return Result(find_substitutes(call.engine, call.data, PairRequest.of(SubstituteOptions, **call.options)))


def sequences(data: Any, **options: Any) -> Result:
    """Find what customers do in order: in a table, or in a list of each customer's steps or single items.

    Keywords mirror the flags of `basketry sequences`. The table is the result's `sequences`.
    """
    call = _Call(data, options)
    return Result(find_sequences(call.engine, call.data, SequenceRequest.of(**call.options)))


def load(path: AnyPath, **options: Any) -> Result:
    """Open a stored result. `catalog`, `memory` and `max_results` serve rules that are made from it."""
    call = _Call(path, options)
    catalog = call.options.pop("catalog", ())
    return Result(loading.load(call.engine, path, catalog, *split_options(call.options, Tuning)))


def rules(result: Result | AnyPath, **filters: Any) -> pa.Table:
    """The rules of a result, or of that at a path."""
    return _opened(result).rules(**filters)


def export(result: Result | AnyPath, to: AnyPath, **options: Any) -> int:
    """Write one table of a result to a file. Returns how many rows."""
    return _opened(result).export(to, **options)


def report(result: Result | AnyPath, to: AnyPath, **options: Any) -> None:
    """Write one self-contained HTML page about a result."""
    _opened(result).report(to, **options)


def compare(
    result: Result | AnyPath,
    a: Any,
    b: Any = None,
    *,
    table: str | None = None,
    to: AnyPath | None = None,
    overwrite: bool = False,
) -> pa.Table:
    """Test which rules, or with `table="items"` which items, differ between two segments of a result.

    Without `b`, segment `a` is compared with all the others. `to` and `overwrite` write the rows to a file.
    """
    return compare_segments(_opened(result).outcome, a, b, table, to, overwrite)[1]


def baskets(result: Result | AnyPath, data: Any = None, **options: Any) -> pa.Table:
    """The baskets that hold all the items `with_`, from the result's own input or from `data`.

    A row has the basket's key, its customer if there is one, and `items`. Keywords mirror the flags of
    `basketry baskets`.
    """
    call = _Call(data, options)
    return list_baskets(call.engine, result, call.data, call.options).first()


def recommend(rules: Any, carts: Any = None, **options: Any) -> pa.Table:
    """Rank items to add to each cart: the cart's key, `rank`, `item`, `confidence`, `lift`, `antecedent`.

    `rules` is a result, its path or a table of rules, and `carts` anything that `mine` takes.
    Keywords mirror the flags of `basketry recommend`.
    """
    call = _Call(carts, options)
    rules = rules if isinstance(rules, BaseResult | str | os.PathLike) else memory_table(rules, None)
    batches, schema = suggestions(call.engine, rules, call.data, call.options)
    return pa.Table.from_batches(batches.collect(), schema)


def evaluate(result: Any, baskets: Any, **options: Any) -> Evaluation | PredictionEvaluation:
    """Hide an item in each of the baskets, and count how often a result, or that at a path, suggests it.

    Baskets that were mined are left out. After `mine(..., predict=COLUMN)`, each row hides that column.
    """
    call = _Call(baskets, options)
    return evaluate_result(call.engine, result, call.data, call.options)


class _Call:
    """The arguments of one call, with data in memory as tables and the engine's options taken out."""

    def __init__(self, data: Any, options: dict[str, Any]) -> None:
        self.options = with_catalogs(options, _data)
        self.data = [] if data is None else _data(data, self.options.pop("columns", None))
        asked = engine_options(self.options)
        if asked.engine == "spark" or asked.master or asked.remote or asked.conf:
            raise InputError("basketry.local is the embedded engine. For Spark, use basketry.mine.")
        self.engine = EmbeddedEngine(asked.memory, asked.threads, asked.task_memory)
        self.engine.reason = "this is basketry.local"


def _opened(result: Result | AnyPath) -> Result:
    return result if isinstance(result, Result) else load(result)


def _data(data: Any, columns: Sequence[Any] | None = None) -> Data:
    paths = as_paths(data)
    # Strings in a list may also be baskets that were not split, which `memory_table` refuses as such.
    if paths and (not isinstance(data, list | tuple) or any(map(_looks_like_path, data[:10]))):
        return paths
    return memory_table(data, columns)


def _looks_like_path(given: AnyPath) -> bool:
    return (
        not isinstance(given, str)
        or "://" in given
        or bool(glob.glob(os.path.expanduser(given)))
        or os.path.exists(given)
    )
