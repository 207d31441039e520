"""What `basketry.mine` and `basketry.load` return."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from basketry.engine.embedded import Tasks
from basketry.engine.rows import Rows
from basketry.engine.spark.failures import unmarked_errors
from basketry.engine.spark.types import spark_schema
from basketry.errors import LimitError
from basketry.input.input import Origin
from basketry.options import RULE_OPTIONS, Request, RuleFilter, plain_values, split_options
from basketry.passes.tables import Tables
from basketry.run_log import RunLog
from basketry.store.result import Draft, writing


@dataclass(frozen=True)
class Result:
    """Frequent itemsets, the rules that were asked for with them, and a manifest that describes both."""

    spark: SparkSession
    manifest: dict[str, Any]
    # The tables that `save` writes, besides the labels.
    rows: dict[str, Rows]
    label_table: pa.Table | None
    _origin: Origin
    # A stored result reads its counts only once new rules are asked for.
    _tables: Callable[[], Tables]
    _release: Callable[[], None] = field(default=lambda: None)

    @staticmethod
    def mined(
        tables: Tables, origin: Origin, request: Request, run_log: RunLog, facts: dict[str, Any]
    ) -> "Result":
        labels, rows = None, tables.itemsets()
        if column := request.naming.label:
            with run_log.timed("Look up labels"):
                labels = origin.values(column, tables.items, tables.cleaning).rename_columns(
                    ["item", "label"]
                )
            facts = facts | {"unlabelled": len(tables.items) - len(labels)}
        manifest = {
            "by": None,
            **facts,
            "itemsets": rows.size,
            "details": run_log.details,
            "notes": run_log.notes,
        }
        manifest["passes"] = list(map(asdict, run_log.passes))
        result = Result(
            origin.spark, manifest, {"itemsets": rows}, labels, origin, lambda: tables, tables.release
        )
        result = result._with(request.rules) if request.wants_rules else result
        result.require(request.tuning.min_results)
        return result

    @cached_property
    def itemsets(self) -> DataFrame:
        """`items`, `freq` and `support`."""
        return self.rows["itemsets"].frame()

    @cached_property
    def labels(self) -> DataFrame | None:
        """`item` and `label`, if a label column was named."""
        if (table := self.label_table) is None:
            return None
        return Tasks.over(self.spark, [table.to_batches()]).to_frame(spark_schema(table.schema))

    def rules(self, **options: Any) -> DataFrame:
        """Rules, filtered by keywords such as `min_confidence=0.5`.

        Without keywords: the rules that were mined or stored with the itemsets, or else all of them.
        """
        return self.rule_rows(**options).frame()

    def rule_rows(self, **options: Any) -> Rows:
        return (self if "rules" in self.rows and not options else self.with_rules(**options)).rows["rules"]

    def with_rules(self, **options: Any) -> "Result":
        """The same itemsets with these rules, ready to save."""
        return self._with(*split_options(options, RuleFilter))

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the result aside, and then swap it in."""
        with self.saving(path, overwrite):
            pass

    @contextmanager
    def saving(self, path: str | os.PathLike[str], overwrite: bool) -> Iterator[Draft]:
        """Yield the written draft, for more to be added before it is swapped in."""
        inputs = [
            *self._origin.paths,
            *(each for each in self._origin.naming.catalog if isinstance(each, str)),
        ]
        with unmarked_errors(), writing(self.spark, path, overwrite, inputs) as draft:
            for name, rows in self.rows.items():
                with RunLog().timed(f"Write {name}"):
                    draft.write(name, rows)
            if self.label_table is not None:
                draft.write("labels", self.label_table)
            draft.manifest = self.manifest
            yield draft

    def require(self, min_results: int) -> None:
        """Raise LimitError if there are fewer rules, or, without rules, fewer itemsets."""
        name = "rules" if "rules" in self.rows else "itemsets"
        if (size := self.rows[name].size) < min_results:
            raise LimitError(
                f"There are {size:,} {name}, fewer than --min-results {min_results:,}. Nothing was written, "
                "so an earlier result is still in place. Check that the input is complete."
            )

    def unpersist(self) -> None:
        """Free what Spark caches for this result. Using it again then reads the input again."""
        self._release()

    def _with(self, wanted: RuleFilter) -> "Result":
        run_log = RunLog()
        with unmarked_errors(), run_log.timed("Make rules") as this:
            tables = self._tables()
            categories = (
                self._origin.values(wanted.across, tables.items, tables.cleaning) if wanted.across else None
            )
            rules = tables.rules(wanted, categories)
            this.survivors = rules.size
        request = {
            name: value for name, value in self.manifest["request"].items() if name not in RULE_OPTIONS
        }
        passes = [each for each in self.manifest["passes"] if each["name"] != this.name] + [asdict(this)]
        changed = {"request": request | plain_values(wanted.given()), "rules": rules.size, "passes": passes}
        return replace(self, manifest=self.manifest | changed, rows=self.rows | {"rules": rules})

    def __repr__(self) -> str:
        sizes = ", ".join(f"{rows.size:,} {name}" for name, rows in self.rows.items())
        approximate = "" if self.manifest["exact"] else ", approximate"
        return f"<basketry.Result: {sizes} from {self.manifest['baskets']:,} baskets{approximate}>"
