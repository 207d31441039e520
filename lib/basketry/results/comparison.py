"""The rows of `compare`. They are written to files, and never stored in a result."""

import pyarrow as pa

from basketry.results import columns as shared
from basketry.results.columns import POINTS, Column, folded
from basketry.results.companions import COMPANIONS
from basketry.results.kind import Facts, TableKind, by_keys
from basketry.run_log import percent


class ComparisonKind(TableKind):
    """Its headings name the two segments, so each comparison has a descriptor of its own."""

    name, title = "comparison", "Comparison"
    order = "The clearest differences come first."

    def __init__(self, a: str, b: str) -> None:
        self._sides = {"a": a, "b": b}
        columns = {"items": shared.ITEMS, "antecedent": shared.FIRST, "consequent": shared.SECOND}
        columns |= {name: COMPANIONS.columns[name] for name in ("item", "companion")}
        columns["item"] = columns["item"]._replace(meaning="The item whose baskets are compared.")
        for side, name in self._sides.items():
            columns |= {f"{figure}_{side}": column for figure, column in _columns_in(name).items()}
        self.columns = columns | {
            "difference": Column("Gap", POINTS, f"The share in {b}, less that in {a}, in points."),
            "difference_low": Column("Gap, at least", POINTS, "The low end of the gap's 95% interval."),
            "difference_high": Column("Gap, at most", POINTS, "The high end of that interval."),
            "q_value": shared.P_VALUE._replace(
                meaning="Of the gaps as clear as this one, the share that chance alone may give (q-value). "
                "Trust those under 5%."
            ),
            "link_q_value": Column(
                "Risk of chance for the link",
                shared.CHANCE,
                "The same for the gap between the lifts. Under 5%, the link itself has changed, and not "
                "only how popular the items are or how large the baskets.",
            ),
        }

    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        return by_keys(rows, ["q_value"], sort, limit)

    def labelled_columns(self, manifest: Facts) -> list[str]:
        return [
            name for name in self.item_columns if name != "companion" or not manifest.get("companion_level")
        ]

    def in_words(self, row: Facts) -> str:
        share = "support" if "support_a" in row else "confidence"
        a, b = (f"{percent(row[f'{share}_{side}'])} in {name}" for side, name in self._sides.items())
        first, *second = (row[name] for name in self.item_columns if name in row)
        if not second:
            return f"The share of baskets with {first} is {a}, and {b}."
        return f"Of the baskets with {first}, the share with {second[0]} is {a}, and {b}."


def _columns_in(segment: str) -> dict[str, Column]:
    return {
        "confidence": shared.HOW_OFTEN._replace(heading=f"How often in {segment}"),
        "support": shared.SUPPORT._replace(
            heading=f"Share in {segment}", meaning="The share of baskets there."
        ),
        "freq": shared.BASKETS._replace(heading=f"Baskets in {segment}"),
        "customers": Column(
            f"Customers in {segment}",
            shared.COUNT,
            "Who bought those baskets. Each counts once in each segment.",
        ),
        "adjusted_lift": shared.LIFT._replace(heading=f"Lift in {segment}"),
        "item_freq": shared.FIRST_FREQ._replace(heading=f"Baskets with the item in {segment}"),
        "antecedent_freq": shared.FIRST_FREQ._replace(heading=f"Baskets with the first in {segment}"),
        "baskets": folded(f"All baskets in {segment}", "The baskets that were counted there.", shared.COUNT),
    }
