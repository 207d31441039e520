"""A summary that ends by saying its first row in words."""

import pyarrow as pa

from basketry.cli import printing
from basketry.core.chance import LEVEL
from basketry.output.labels import joined_names, named_rows
from basketry.results import KINDS
from basketry.store.manifest import Manifest


def show_explained(
    manifest: Manifest, tops: dict[str, pa.Table], labels: pa.Table | None, output: str | None
) -> None:
    printing.show_result(manifest, tops, labels, output)
    for name, rows in tops.items():
        if not len(rows):
            continue
        kind = KINDS[name]
        named = named_rows(rows[:1], labels, kind, manifest)
        items = {side: joined_names(named[side].combine_chunks())[0].as_py() for side in kind.item_columns}
        first = named.to_pylist()[0] | items
        printing.say(
            "\n"
            + (kind.in_words(first) if first["p_value"] <= LEVEL else f"All these {name} could be chance.")
        )
