"""Suggestions for one cart, straight from a stored result. No JVM starts."""

import pyarrow as pa
import pyarrow.compute as pc

from basketry.cli.printing import say, show_rows
from basketry.core.items.labels import places_in
from basketry.core.serving.recommender import Recommender
from basketry.errors import InputError
from basketry.options import Ranking
from basketry.output.labels import as_text
from basketry.run_log import log
from basketry.store.provenance import cleaning_of
from basketry.store.result import Stored, open_result


def recommend_for(path: str, cart: list[str], segment: str | None, ranking: Ranking) -> None:
    stored = open_result(path)
    rules, cleaning = _rules(stored, segment), cleaning_of(stored.manifest)
    labels = stored.table("labels") if stored.has("labels") else None
    items = cleaning.spelled(pa.array(cart))
    if labels is not None:
        ids = as_text(labels["item"].combine_chunks())
        by_label = places_in(items, cleaning.spelled(labels["label"].combine_chunks()))
        named = ids.take(pa.array(by_label, mask=by_label < 0))
        items = pc.if_else(pc.is_in(items, ids), items, pc.coalesce(named, items))
    known = pc.list_flatten(rules["antecedent"]).unique()
    if unused := [name for name, place in zip(cart, places_in(items, known), strict=True) if place < 0]:
        log.warning("No rule starts from %s.", ", ".join(map(repr, unused)))
    carts = pa.chunked_array([pa.ListArray.from_arrays([0, len(items)], items)])
    ((_, rows),) = Recommender(rules, ranking, cleaning).suggestions(carts)
    if not len(rows):
        say("No rule suggests anything for this cart.")
        return
    title = "Suggestions" + ("" if stored.manifest["exact"] else " (from approximate rules)")
    show_rows(title, pa.Table.from_batches([rows]), rows.schema.names, labels)


def _rules(stored: Stored, segment: str | None) -> pa.Table:
    rules, by = stored.table("rules"), stored.manifest["by"]
    if by is None:
        if segment is not None:
            raise InputError("This result was mined without --by, so it has no segments. Drop --segment.")
        return rules
    names = [str(each["segment"]) for each in stored.manifest["segments"]]
    if segment not in names:
        raise InputError(
            f"This result has rules for each {by}. Choose one with --segment: {', '.join(names[:20])}."
        )
    return rules.filter(pc.and_(rules["frequent"], pc.equal(as_text(rules[by].combine_chunks()), segment)))
