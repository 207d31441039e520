"""Opening a stored result."""

import functools
import math
import os
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.index import distinct
from basketry.core.items.labels import Cleaning, LabelCounts, places_in
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.core.rules.segments import Segmented
from basketry.core.sets import Itemsets
from basketry.engine import Engine, Rows
from basketry.errors import InputError
from basketry.input import Input
from basketry.options import CatalogOptions, InputOptions, Tuning, split_options
from basketry.passes.itemsets import MinedItemsets
from basketry.passes.tables import PlainTables, SegmentTables, Tables
from basketry.pipeline.outcome import Outcome
from basketry.results import KINDS
from basketry.store.manifest import Manifest
from basketry.store.provenance import check_has_counts, cleaning_of
from basketry.store.result import Stored, open_result


def load(engine: Engine, path: str | os.PathLike[str], catalog: Sequence[Any], tuning: Tuning) -> Outcome:
    stored = open_result(path, engine)
    request = stored.manifest["request"]
    tables: dict[str, Rows | pa.Table] = {
        name: stored.read(engine, name) if name in KINDS else stored.table(name)
        for name in stored.manifest["tables"]
    }
    asked = {
        "item": request.get("level") or request.get("item"),
        "encoding": request.get("encoding"),
        "catalog": catalog or request.get("catalog"),
    }
    input = Input(engine, [], *split_options(asked, InputOptions, CatalogOptions))
    counts = functools.cache(lambda: _tables(stored, stored.read(engine, "itemsets"), tuning))
    # Whether this run may store an empty result is not for the earlier one to say.
    manifest = stored.manifest.copy()
    manifest["request"] = {name: value for name, value in request.items() if name != "min_results"}
    manifest["request"] |= {} if tuning.min_results is None else {"min_results": tuning.min_results}
    return Outcome(engine, manifest, tables, input, counts)


def _tables(stored: Stored, itemsets: Rows, tuning: Tuning) -> Tables:
    manifest = stored.manifest
    check_has_counts(manifest)
    if manifest["by"]:
        segmented = _segmented(stored.table("itemsets"), manifest)
        return SegmentTables(itemsets.batches.engine, segmented, cleaning_of(manifest), tuning, _cannot_count)

    def singles(batch: pa.RecordBatch) -> LabelCounts:
        batch = batch.filter(pc.equal(batch["items"].value_lengths(), 1))
        return LabelCounts(batch["items"].flatten(), batch["freq"].to_numpy())

    items = itemsets.batches.map(singles).collect() or [
        singles(pa.RecordBatch.from_pylist([], itemsets.schema))
    ]
    vocabulary = Vocabulary.of(LabelCounts.sum(items), 1, manifest["baskets"])

    def families(batch: pa.RecordBatch) -> CompactItemsets:
        sets = vocabulary.sets(pa.chunked_array([batch["items"]]), Cleaning())
        return CompactItemsets.of(Itemsets(sets, np.array(batch["freq"])))

    found = MinedItemsets.count(itemsets.batches.map(families), Lengths(), math.inf)
    return PlainTables(vocabulary, found, cleaning_of(manifest), tuning)


def _segmented(table: pa.Table, manifest: Manifest) -> Segmented:
    column = str(manifest["by"])
    labels, names = pc.list_flatten(table["items"]).unique().sort(), table[column].unique().sort()
    vocabulary = Vocabulary.of(LabelCounts(labels, np.ones(len(labels), int)), 1, 1)
    sets, rows = distinct(vocabulary.sets(table["items"], Cleaning()))
    # The manifest lists the segments in this order too.
    baskets = np.array([segment["baskets"] for segment in manifest["segments"]])[: len(names)]
    cells = rows, places_in(table[column].combine_chunks(), names)
    freq, frequent = np.zeros((sets.size, len(names)), np.int64), np.zeros((sets.size, len(names)), bool)
    freq[cells], frequent[cells] = table["freq"].to_numpy(), table["frequent"].to_numpy()
    return Segmented(column, labels, LabelCounts(names, baskets), sets, freq, frequent)


def _cannot_count(_: object) -> NoReturn:
    raise InputError("This result lacks the counts of some subsets. Mine again, with the rule flags.")
