"""What a result knows of its items: their counts, names and categories."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import NO_ITEM
from basketry.core.items.labels import Cleaning, LabelCounts
from basketry.core.items.matching import places_by_value
from basketry.core.items.names import ItemNames
from basketry.core.serving.attributes import Attributes
from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError
from basketry.input import Input
from basketry.options import CatalogOptions, InputOptions
from basketry.run_log import log, plural
from basketry.store.provenance import cleaning_of
from basketry.store.readable import Readable


class KnownItems:
    def __init__(self, result: Readable) -> None:
        self._manifest = manifest = result.manifest
        self.labels = labels_of(result)
        table = result.table("items") if _lists_items(result) else _items_of_itemsets(result)
        self.counts = LabelCounts(table["item"].combine_chunks(), table["freq"].to_numpy())
        self.cleaning = mined_cleaning(result)
        self._min_count, self._are_all = manifest["min_count"], len(table) == manifest["items"]

    def place(self, name: Any) -> int | None:
        """The place in `counts` of an id or a label. Under --level, a product means its category."""
        if self.cleaning.levels is not None:
            place = self._category(name, self.cleaning)
            return self._names.one(name) if place is None else place
        place, request = self._names.one(name), self._manifest["request"]
        if place is None and "level" in request and "catalog" in request:
            try:
                return self._category(name, self.cleaning._replace(levels=self._levels_in_catalogs(name)))
            except InputError as error:
                log.warning("The category of %r cannot be looked up. %s", name, error)
        return place

    def places(self) -> dict[Any, int]:
        """The same for every id at once."""
        ids, places = self.counts.labels, np.arange(len(self.counts.counts))
        if self.cleaning.levels is not None:
            ids = self.cleaning.levels["item"].combine_chunks()
            places = places_by_value(self.cleaning(ids), self.counts.labels)
        return dict(zip(ids.filter(places >= 0).to_pylist(), places[places >= 0].tolist(), strict=True))

    def why_unused(self, name: Any) -> str:
        """Says why no rule starts from this name."""
        if (place := self.place(name)) is None:
            among = "item in the mined baskets" if self._are_all else "item that the result lists"
            rare = "" if self._are_all else " It may be too rare to be listed."
            return f"Unknown item: {self._names.unknown(name, among)}{rare}"
        baskets = plural(count := int(self.counts.counts[place]), "basket")
        if count < self._min_count:
            return f"Rare item: {name!r} is in {baskets}, under the minimum count of {self._min_count:,}."
        return f"No rule starts from {name!r}, though it is in {baskets}. Lower thresholds may give it some."

    def _category(self, product: Any, cleaning: Cleaning) -> int | None:
        assert cleaning.levels is not None
        category = cleaning(cleaning.named([product], cleaning.levels["item"].type))
        place = int(places_by_value(category, self.counts.labels)[0])
        return None if place == NO_ITEM else place

    def _levels_in_catalogs(self, product: Any) -> pa.Table:
        """For a result that has no table `levels`."""
        request, spelled = self._manifest["request"], self.cleaning.spelled
        options = InputOptions(item=request.get("item", ()), encoding=request.get("encoding"))
        catalogs = Input(EmbeddedEngine(), [], options, CatalogOptions(catalog=request["catalog"]))
        (level, *_) = CatalogOptions(level=request["level"]).level
        found = catalogs.values(level, self.cleaning.named([product], pa.string()), self.cleaning)
        return pa.table({"item": found["item"], "value": spelled(found["value"].combine_chunks())})

    @cached_property
    def _names(self) -> ItemNames:
        return ItemNames(self.counts.labels, self.labels, self.cleaning, self.counts.counts)


def labels_of(result: Readable) -> pa.Table | None:
    if not result.has("labels"):
        return None
    return result.table("items", ["item", "label"]) if _lists_items(result) else result.table("labels")


def _lists_items(result: Readable) -> bool:
    return result.has("items") and result.rows("items") >= result.manifest["frequent_items"]


def _items_of_itemsets(result: Readable) -> pa.Table:
    """The frequent items. Each counts as its most frequent set does, since it may have no row alone."""
    by = result.manifest["by"]

    def highest(rows: pa.Table) -> pa.Table:
        found = rows.group_by(["item", "segment"]).aggregate([("freq", "max")])
        return found.select(["item", "segment", "freq_max"]).rename_columns(rows.column_names)

    def by_item(itemsets: pa.RecordBatch) -> pa.Table:
        sets = pc.list_parent_indices(itemsets["items"])
        segments = itemsets[by].take(sets) if by else np.zeros(len(sets), int)
        columns = itemsets["items"].flatten(), segments, itemsets["freq"].take(sets)
        return highest(pa.table(list(columns), ["item", "segment", "freq"]))

    parts = list(map(by_item, result.batches("itemsets")))
    parts = parts or [by_item(pa.RecordBatch.from_pylist([], result.schema("itemsets")))]
    summed = highest(pa.concat_tables(parts)).group_by("item").aggregate([("freq", "sum")])
    return pa.table({"item": summed["item"], "freq": summed["freq_sum"]})


def attributes_of(manifest: Mapping[str, Any]) -> Attributes | None:
    """The columns of the mined table, if its layout was that of attributes."""
    read, target = manifest["input"], manifest.get("predicted", {}).get("column")
    if read.get("layout") != "attributes":
        return None
    spelling = Cleaning(True, manifest["request"].get("fold_case", False))
    names = spelling.spelled(pa.array(read.get("attributes", []), pa.string()))
    return Attributes(tuple(names.to_pylist()), target)


def mined_cleaning(result: Readable) -> Cleaning:
    """What happened to the items of the mined baskets."""
    manifest, request = result.manifest, result.manifest["request"]
    return cleaning_of(manifest)._replace(
        exclude=tuple(manifest.get("excluded", request.get("exclude", ()))),
        levels=result.table("levels").combine_chunks() if result.has("levels") else None,
        item_column=" / ".join(InputOptions(item=request.get("item", ())).item) or "item",
    )
