"""One descriptor for each kind of result table. Stores, exports, workbooks and summaries all ask these."""

from collections.abc import Callable

from basketry.results.bundles import BUNDLES
from basketry.results.companions import COMPANIONS
from basketry.results.itemsets import ITEMSETS
from basketry.results.kind import TableKind
from basketry.results.recommendations import RECOMMENDATIONS
from basketry.results.rules import RULES
from basketry.results.sequences import SEQUENCES
from basketry.results.substitutes import SUBSTITUTES

__all__ = [
    "BUNDLES",
    "COMPANIONS",
    "ITEMSETS",
    "KINDS",
    "RECOMMENDATIONS",
    "RULES",
    "SEQUENCES",
    "SUBSTITUTES",
    "main_kind",
]

# A result is about the last of these that it has.
KINDS: dict[str, TableKind] = {
    kind.name: kind
    for kind in (ITEMSETS, RULES, COMPANIONS, BUNDLES, SUBSTITUTES, SEQUENCES, RECOMMENDATIONS)
}


def main_kind(has: Callable[[str], bool]) -> TableKind:
    """The kind of table that a result is about. `has` says whether it has a table of some name."""
    return next((kind for kind in reversed(KINDS.values()) if has(kind.name)), ITEMSETS)
