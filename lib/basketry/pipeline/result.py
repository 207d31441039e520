"""What both Python APIs return. They differ only in the type of their tables."""

import html
import os
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pyarrow as pa

from basketry.engine import Rows
from basketry.errors import InputError
from basketry.options import RuleFilter, split_options
from basketry.pipeline.outcome import Outcome
from basketry.pipeline.rules import with_rules
from basketry.results import KINDS

if TYPE_CHECKING:
    from typing_extensions import Self

Frame = TypeVar("Frame")


class BaseResult(ABC, Generic[Frame]):
    """Frequent itemsets, the rules that were asked for with them, and a manifest that describes both."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome

    @abstractmethod
    def table(self, name: str) -> Frame:
        """One of the tables that `save` writes."""

    @property
    def manifest(self) -> dict[str, Any]:
        return dict(self.outcome.manifest)

    @property
    def baskets(self) -> int:
        return self.outcome.manifest["baskets"]

    @property
    def min_count(self) -> int:
        return self.outcome.manifest["min_count"]

    @cached_property
    def itemsets(self) -> Frame:
        """`items`, `freq` and `support`."""
        return self.table("itemsets")

    @cached_property
    def labels(self) -> Frame | None:
        """`item` and `label`, if a label column was named."""
        return self.table("labels") if self.outcome.has("labels") else None

    @cached_property
    def companions(self) -> Frame:
        """Each item's best companions, in a result of `companions`."""
        return self.table("companions")

    @cached_property
    def bundles(self) -> Frame:
        """`items`, `freq`, `expected_freq`, `excess_value` and more, in a result of `bundles`."""
        return self.table("bundles")

    @cached_property
    def substitutes(self) -> Frame:
        """What sells in place of each item, in a result of `substitutes`."""
        return self.table("substitutes")

    @cached_property
    def sequences(self) -> Frame:
        """`sequence`, `freq`, `support`, `confidence` and more, in a result of `sequences`."""
        return self.table("sequences")

    def labelled(self, name: str | None = None) -> Frame:
        """A table, or else the one that the result is about, with a column of labels after each of items."""
        from basketry.output.labels import Annotator

        outcome, name = self.outcome, name or self.outcome.kind.name
        if not outcome.has("labels"):
            raise InputError("This result has no labels. Make it with label=COLUMN.")
        if name not in KINDS:
            return self.table(name)
        rows, annotated = outcome.stream(name), Annotator(outcome, KINDS[name])
        schema = annotated(pa.RecordBatch.from_pylist([], rows.schema)).schema
        tables = outcome.tables | {name: Rows(rows.batches.map(annotated), schema, rows.size)}
        return type(self)(replace(outcome, tables=tables)).table(name)

    def rules(self, **filters: Any) -> Frame:
        """Rules, filtered by keywords such as `min_confidence=0.5`.

        Without keywords: the rules that were mined or stored with the itemsets, or else all of them.
        """
        return (self if self.outcome.has("rules") and not filters else self.with_rules(**filters)).table(
            "rules"
        )

    def with_rules(self, **filters: Any) -> "Self":
        """The same itemsets with these rules, ready to save."""
        return type(self)(with_rules(self.outcome, *split_options(filters, RuleFilter)))

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the result aside, and then swap it in."""
        self.outcome.save(path, overwrite)

    def export(self, path: str | os.PathLike[str], table: str | None = None, **options: Any) -> int:
        """Write one table to a file, with the keywords of `basketry export`. Returns how many rows."""
        from basketry.output.export import export

        return export(self.outcome, table, path, **options)

    def report(self, path: str | os.PathLike[str], overwrite: bool = False, title: str | None = None) -> None:
        """Write one self-contained HTML page."""
        from basketry.output.report import write_report

        write_report(self.outcome, path, overwrite, title)

    def unpersist(self) -> None:
        """Free what Spark caches for this result. Using it again then reads the input again."""
        self.outcome.release()

    def __repr__(self) -> str:
        sizes = ", ".join(f"{self.outcome.passing(name):,} {name}" for name in self.outcome.shown)
        approximate = "" if self.outcome.manifest["exact"] else ", approximate"
        package = type(self).__module__.removesuffix(".api")
        return f"<{package}.Result: {sizes} from {self.baskets:,} baskets{approximate}>"

    def _repr_html_(self) -> str:
        """A notebook shows the best rows, by name."""
        from basketry.output.display import html_table, shown_columns

        outcome, kind = self.outcome, self.outcome.kind
        columns = shown_columns(outcome.top(kind.name), outcome.labels, kind, outcome.manifest)
        return (
            f"<p>{html.escape(repr(self)[1:-1])}. The top {kind.name}:</p>{html_table(columns, kind.figures)}"
        )
