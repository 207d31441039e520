"""The table `recommendations`."""

import pyarrow as pa

from basketry.results.columns import HOW_OFTEN, NAMES, PLAIN_LIFT, WHOLE, WORDS, Column
from basketry.results.kind import Facts, TableKind, by_keys

_COLUMNS = {
    "rank": Column("Rank", WHOLE, "1 is the best suggestion for the basket."),
    "item": Column("Suggestion", NAMES, "An item that the basket does not have."),
    "antecedent": Column("Because it has", NAMES, "The items of the basket that lead to the suggestion."),
    "confidence": HOW_OFTEN._replace(meaning="The share of baskets with those that have the suggestion."),
    "lift": PLAIN_LIFT._replace(is_main=True),
    "source": Column("Source", WORDS, "Whose rules gave the suggestion, or that it is a best seller."),
}
_LABELS = {"item": "label", "antecedent": "antecedent_labels"}


class _Recommendations(TableKind):
    name, title, columns, stored_labels = "recommendations", "Suggestions", _COLUMNS, _LABELS
    order = "Each basket's suggestions stand together, the best first."

    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        # The cart's key stands before its rank.
        return by_keys(rows, rows.column_names[: rows.column_names.index("rank") + 1], sort, limit)

    def in_words(self, row: Facts) -> str:
        reason = f", because it has {row['antecedent']}" if row.get("antecedent") else ""
        return f"Suggest {row['item']} to this basket{reason}."


RECOMMENDATIONS = _Recommendations()
