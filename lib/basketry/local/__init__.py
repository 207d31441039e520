"""The in-memory miner. It uses all cores and starts no JVM."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from basketry.core.items.labels import Cleaning
from basketry.engine.threads import Threads
from basketry.errors import InputError
from basketry.input.formats.memory import to_lists
from basketry.local.rules import rules_of
from basketry.local.search import Dataset, Mined
from basketry.options import InputOptions, RuleFilter, Search, Tuning, split_options

__all__ = ["Result", "mine"]

_SPARK_ONLY = {"where", "encoding", "format", "from_table", "catalog", "label", "level", "across", "by"}


class Result:
    """`itemsets` and `rules()` are Arrow tables with the columns that the Spark API gives."""

    def __init__(self, mined: Mined, asked: RuleFilter) -> None:
        self._mined, self._asked = mined, asked
        self.baskets, self.min_count = mined.dataset.baskets, mined.min_count
        self.itemsets = mined.table()

    def rules(self, **options: Any) -> pa.Table:
        """Rules, filtered by keywords such as `min_confidence=0.5`, or else by those given to `mine`."""
        _refuse_spark_options(options)
        return rules_of(self._mined, split_options(options, RuleFilter)[0] if options else self._asked)

    def __repr__(self) -> str:
        return f"<basketry.local.Result: {len(self.itemsets):,} itemsets from {self.baskets:,} baskets>"


def mine(
    data: Any,
    *,
    columns: Sequence[Any] | None = None,
    threads: int | None = None,
    max_results: int = Tuning.max_results,
    **options: Any,
) -> Result:
    """Mine lists of items, a pandas, Polars or Arrow table or column, or a NumPy or SciPy matrix.

    Keywords mirror the flags of `basketry mine`. `columns` names the items of a matrix.
    """
    _refuse_spark_options(options)
    search, asked, reading = split_options(options, Search, RuleFilter, InputOptions)
    limit, pool = Tuning(max_results=max_results).max_results, Threads(threads)
    cleaning = Cleaning(False, reading.fold_case, reading.exclude)
    dataset = Dataset(to_lists(data, reading, pool, columns), cleaning, reading.max_basket_size, pool)
    return Result(dataset.mine(search, limit, with_rules=bool(asked.given())), asked)


def _refuse_spark_options(options: dict[str, Any]) -> None:
    if given := sorted(_SPARK_ONLY & options.keys()):
        raise InputError(
            f"{given[0]} is an option of basketry.mine, on Spark. In memory, prepare the data first."
        )
