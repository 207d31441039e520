"""Counting how often the suggestions for held-out baskets are right."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.hashing import label_hashes
from basketry.core.serving.holdout import hide
from basketry.core.serving.scorer import Scorer
from basketry.core.serving.sweep import Histories
from basketry.core.serving.trial import OUTCOME
from basketry.core.serving.trie import Carts
from basketry.core.serving.walk import ALL_BASKETS
from basketry.core.sets import Sets
from basketry.engine import Stream
from basketry.passes.serving.baskets import Baskets, as_lists, as_sets
from basketry.passes.serving.history import History
from basketry.passes.serving.holdout import Columns, Tidy


class HidingAnItem(NamedTuple):
    """Each basket of two items or more hides one, which `limit` suggestions should find."""

    scorer: Scorer
    baskets: Baskets
    history: History | None
    limit: int

    def columns(self) -> Columns:
        scorer, stamp = self.scorer, self.history and self.history.stamp(self.baskets, self.baskets)

        def columns(tidy: Tidy) -> dict[str, Any]:
            offsets, items = tidy.baskets
            hashes = as_lists(Sets(offsets, label_hashes(tidy.labels).astype(np.int32)[items]))
            return _carts(scorer, tidy) | {"hashes": hashes} | (stamp(tidy.batch) if stamp else {})

        return columns

    def outcomes(self, rows: Stream[pa.RecordBatch]) -> pa.Table | None:
        """Each different outcome, with its `carts`. The second ranking is by history, or else by lift."""
        scorer, history = self.scorer, self.history
        blends = history is not None and not history.new_only
        limit, second_rank_by = min(self.limit, len(scorer.items) + 1), "confidence" if blends else "lift"
        trial = scorer.trial(limit, second_rank_by)

        def counted(matched: tuple[pa.RecordBatch, Histories | None]) -> Iterator[pa.Table]:
            batch, histories = matched
            carts = Carts(as_sets(batch["ids"]), np.array(batch["root"]), histories)
            for words in scorer.trie.outcomes(carts, np.array(batch["hidden"]), trial.with_own_memory()):
                yield _counted(pa.table(list(words), OUTCOME))

        carts = rows.map(_with_hidden_items)
        if history:
            return _added_up(history.beside(carts, self.baskets, scorer).flat_map(counted).collect())
        return _added_up(carts.flat_map(lambda batch: counted((batch, None))).collect())


class HidingTheTarget(NamedTuple):
    """Each row hides its value of the predicted column."""

    scorer: Scorer

    def columns(self) -> Columns:
        scorer = self.scorer

        def columns(tidy: Tidy) -> dict[str, Any]:
            assert scorer.attributes is not None
            is_target = np.asarray(scorer.attributes.of_target(tidy.labels))[tidy.baskets.items]
            values = np.full(tidy.baskets.size, -1)
            values[tidy.baskets.owners[is_target]] = tidy.baskets.items[is_target]
            return _carts(scorer, tidy) | {"actual": tidy.labels.take(pa.array(values, mask=values < 0))}

        return columns

    def outcomes(self, rows: Stream[pa.RecordBatch]) -> pa.Table | None:
        """Each different `actual` value, or null, `predicted` value and `by_rule`, with its `carts`."""
        scorer = self.scorer

        def predict(batch: pa.RecordBatch) -> Iterator[pa.Table]:
            carts = Carts(as_sets(batch["ids"]), np.array(batch["root"]))
            for found in scorer.trie.best_of_each(carts, 1, fill=True):
                columns = {
                    "actual": batch["actual"].take(found.carts),
                    "predicted": scorer.items.take(scorer.offers.items[found.ranks]),
                    "by_rule": scorer.offers.sources[found.ranks] == ALL_BASKETS,
                }
                yield _counted(pa.table(columns))

        return _added_up(rows.flat_map(predict).collect())


def _carts(scorer: Scorer, tidy: Tidy) -> dict[str, Any]:
    batch, (offsets, items) = tidy.batch, tidy.baskets
    has_segments = "segment" in batch.schema.names
    return {
        "ids": as_lists(Sets(offsets, scorer.ids(tidy.labels)[items])),
        "root": scorer.roots(batch["segment"]) if has_segments else np.full(len(batch), ALL_BASKETS),
    }


def _with_hidden_items(rows: pa.RecordBatch) -> pa.RecordBatch:
    rows = rows.filter(pc.greater(rows["ids"].value_lengths(), 1))
    carts = as_sets(rows["ids"])
    hidden = hide(carts, np.array(rows["hashes"].flatten()), np.array(rows["draw"]))
    kept = {name: rows[name] for name in rows.schema.names if name != "hashes"}
    return pa.record_batch(kept | {"ids": as_lists(carts), "hidden": hidden})


def _counted(rows: pa.Table) -> pa.Table:
    return _grouped(rows.append_column("carts", pa.array(np.ones(len(rows), np.int64))))


def _added_up(parts: Iterable[pa.Table]) -> pa.Table | None:
    return _grouped(pa.concat_tables(listed)) if (listed := list(parts)) else None


def _grouped(rows: pa.Table) -> pa.Table:
    names = rows.column_names[:-1]
    summed = rows.group_by(names, use_threads=False).aggregate([("carts", "sum")])
    return summed.select([*names, "carts_sum"]).rename_columns(rows.column_names)
