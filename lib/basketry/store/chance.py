"""What a result's rows are judged against, from the result alone."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance.baseline import Baseline
from basketry.core.chance.links import Chance
from basketry.core.chance.searched import Searched
from basketry.options import RuleFilter
from basketry.store.readable import Readable


def chance_of(result: Readable, items: pa.Array | None = None) -> Chance:
    """Segments go by their places in the manifest. Items get their ids from `items`, if that is given."""
    sizes = result.table("sizes") if result.has("sizes") else _one_size(result)
    items = sizes["item"].drop_null().unique() if items is None else items
    return Chance(Baseline.of_rows(sizes, items), searched_by(result))


def searched_by(result: Readable) -> Searched:
    """The whole search, as if no --antecedent or --consequent had narrowed it."""
    manifest = result.manifest
    longest = RuleFilter(max_consequent=manifest["request"].get("max_consequent")).longest_consequent
    return Searched(manifest["frequent_items"], len(manifest.get("segments", ())) or 1, longest)


def segment_values(result: Readable, table: str = "itemsets") -> pa.Array:
    """The values of --by, in the manifest's order."""
    manifest = result.manifest
    # The manifest is JSON, so it has a date or a decimal as text.
    written = [None if each["segment"] is None else str(each["segment"]) for each in manifest["segments"]]
    return pa.array(written, pa.string()).cast(result.schema(table).field(manifest["by"]).type)


def _one_size(result: Readable) -> pa.Table:
    """Format 1 stored no sizes, so its baskets are taken to be all alike."""
    manifest, by = result.manifest, result.manifest["by"]
    baskets = [each["baskets"] for each in manifest["segments"]] if by else [manifest["baskets"]]
    nothing = pa.nulls(len(baskets), result.schema("itemsets").field("items").type.value_type)
    parts = [(nothing, np.arange(len(baskets)), np.array(baskets))]
    for batch in result.batches("itemsets"):
        singles = batch.filter(pc.equal(batch["items"].value_lengths(), 1))
        places = pc.index_in(singles[by], segment_values(result)) if by else np.zeros(len(singles), int)
        parts.append((singles["items"].flatten(), np.asarray(places), np.asarray(singles["freq"])))
    items, segments, freq = zip(*parts, strict=True)
    columns = {"segment": np.concatenate(segments), "freq": np.concatenate(freq)}
    return pa.table(columns | {"item": pa.concat_arrays(items), "size": np.zeros_like(columns["freq"])})
