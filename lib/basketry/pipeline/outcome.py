"""What a command found, before it is shown or stored. Its large tables are still streams."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, NoReturn, cast

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import Cleaning, LabelCounts
from basketry.engine import Engine, Rows
from basketry.engine.table import Table
from basketry.errors import InputError, LimitError
from basketry.input import Input
from basketry.passes.dataset import Dataset
from basketry.passes.tables import Tables
from basketry.results import KINDS
from basketry.run_log import RunLog
from basketry.store.draft import Draft, writing
from basketry.store.manifest import Manifest
from basketry.store.readable import Readable
from basketry.store.result import open_result

# Paths, or a table that stands for a DataFrame or for data in memory.
Data = list[str] | Table
# The table `items` has at most so many.
LISTED_ITEMS = 100_000


def _no_counts() -> NoReturn:
    raise InputError("Rules are made from the itemsets of `mine`, and this result is of another command.")


@dataclass(frozen=True)
class Outcome(Readable):
    engine: Engine
    manifest: Manifest
    tables: dict[str, Rows | pa.Table]
    # Where the baskets came from, and what their catalogs say about the items.
    input: Input
    # What rules are made from. A stored result reads it only once they are asked for.
    counts: Callable[[], Tables] = _no_counts
    release: Callable[[], None] = lambda: None
    # If this is held by a Spark driver: the same run on the executors, for rules that outgrow it.
    on_executors: Callable[[], "Outcome"] | None = None

    def has(self, table: str) -> bool:
        return table in self.tables

    def stream(self, table: str) -> Rows:
        if table not in self.tables:
            raise InputError(f"This result has no {table}. It holds: {', '.join(self.tables)}.")
        rows = self.tables[table]
        return (
            rows
            if isinstance(rows, Rows)
            else Rows(self.engine.over([rows.to_batches()]), rows.schema, len(rows))
        )

    def rows(self, table: str) -> int:
        return self.stream(table).size

    def passing(self, table: str) -> int:
        """The rows less those that a segment has only for comparison."""
        return cast(int, self.manifest.get(table, self.rows(table)))

    def schema(self, table: str) -> pa.Schema:
        return self.stream(table).schema

    def batches(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        rows = self.tables.get(table)
        batches = rows.to_batches() if isinstance(rows, pa.Table) else self.stream(table).batches.iterate()
        return (batch.select(columns) if columns else batch for batch in batches)

    def table(self, table: str, columns: Sequence[str] | None = None) -> pa.Table:
        if not isinstance(held := self.tables.get(table), pa.Table):
            held = pa.Table.from_batches(self.stream(table).batches.collect(), self.schema(table))
        return held.select(columns) if columns else held

    @property
    def labels(self) -> pa.Table | None:
        return self.table("labels") if self.has("labels") else None

    @property
    def shown(self) -> list[str]:
        """The tables that a summary shows. The last matters most."""
        return [*self.kind.shown_after, self.kind.name] if self.kind.brief else []

    def top(self, table: str, limit: int = 10) -> pa.Table:
        """The first rows, in the order in which people read them."""
        manifest, kind = self.manifest, KINDS[table]

        def best(batches: Iterable[pa.RecordBatch]) -> list[pa.RecordBatch]:
            rows = kind.leading(batches, manifest, limit)
            return [] if rows is None else rows.combine_chunks().to_batches()

        rows = self.stream(table)
        return pa.Table.from_batches(
            best(rows.batches.pipe(best).collect()) if rows.size else [], rows.schema
        )

    def with_labels(self, column: str | None, items: pa.Array, cleaning: Cleaning) -> "Outcome":
        """With the table `labels` for these items, and labels in the table `items`, if a column was named."""
        if column is None:
            return self
        listed = self.table("items")["item"].chunks if self.has("items") else []
        with RunLog().timed("Look up labels") as this:
            asked = pa.chunked_array([items, *(each.cast(items.type) for each in listed)]).unique()
            found = self.input.values(column, asked, cleaning).rename_columns(["item", "label"])
        named = {"labels": (labels := found.filter(pc.is_in(found["item"], items)))}
        if self.has("items"):
            places = pc.index_in(self.table("items")["item"], found["item"])
            named["items"] = self.table("items").append_column("label", found["label"].take(places))
        manifest = self.manifest.copy()
        manifest["unlabelled"], manifest["passes"] = (
            len(items) - len(labels),
            [*manifest["passes"], asdict(this)],
        )
        return replace(self, manifest=manifest, tables=self.tables | named)

    def require(self, min_results: int | None) -> None:
        """Raise LimitError if there are fewer rows in the table that matters most."""
        name = self.kind.name
        if min_results and (size := self.passing(name)) < min_results:
            raise LimitError(
                f"There are {size:,} {name}, fewer than --min-results {min_results:,}. Nothing was written, "
                "so an earlier result is still in place. Check that the input is complete."
            )

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        with self.saving(path, overwrite):
            pass

    @contextmanager
    def saving(self, path: str | os.PathLike[str], overwrite: bool, model: bool = False) -> Iterator[Draft]:
        """Yield the written draft, for more to be added before it is swapped in."""
        if overwrite and not model:
            self._protect_from_emptying(path)
        with writing(self.engine, path, overwrite, self.input.files, model) as draft:
            for name, rows in self.tables.items():
                with RunLog().timed(f"Write {name}"):
                    draft.write(name, rows)
            draft.manifest = self.manifest
            yield draft

    def _protect_from_emptying(self, path: str | os.PathLike[str]) -> None:
        """No rows at all mostly mean that the input was cut short, or that a filter is wrong."""
        if self.passing(self.kind.name) or self.manifest["request"].get("min_results") == 0:
            return
        # Whatever else is there, the writer explains.
        with suppress(InputError):
            earlier = open_result(path, self.engine)
            if rows := earlier.rows(earlier.kind.name):
                raise LimitError(
                    f"There are no {self.kind.name}, and {earlier.folder} holds {rows:,} "
                    f"{earlier.kind.name}, so it was left in place. Check the input and the thresholds, "
                    "or add --min-results 0 to replace it all the same."
                )


def item_tables(best_sellers: LabelCounts, levels: pa.Table | None) -> dict[str, pa.Table]:
    """What lets a result serve carts without its input or catalogs: `items`, and under --level `levels`."""
    items = pa.table({"item": best_sellers.labels, "freq": best_sellers.counts}).slice(0, LISTED_ITEMS)
    return {"items": items} | ({} if levels is None else {"levels": levels})


def manifest_of(
    engine: Engine, input: Input, dataset: Dataset, run_log: RunLog, facts: dict[str, Any]
) -> Manifest:
    """The manifest of a run over baskets: `facts`, and what every such run has to say."""
    stats, source = dataset.stats, input.source
    joins = {"joins": input.joins} if input.catalog.join else {}
    for sentence in input.plan.changes:
        run_log.warn(sentence)
    common = {
        "engine": engine.name,
        "engine_reason": engine.reason,
        "by": None,
        "baskets": stats.baskets,
        "fingerprint": stats.fingerprint.text,
        "excluded": list(dataset.cleaning.exclude),
        "exact": True,
        "input": {"paths": input.paths, **source.description, "text": source.from_text, **joins},
        "skipped": {"rows": stats.skipped_rows, "large_baskets": stats.large_baskets},
    }
    logged = {"details": run_log.details, "notes": run_log.notes, "passes": list(map(asdict, run_log.passes))}
    return cast(Manifest, common | facts | logged)
