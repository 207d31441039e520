"""All that one run of `mine` is asked."""

from dataclasses import dataclass, field, fields
from typing import Any

from basketry.errors import InputError
from basketry.options.catalog import CatalogOptions
from basketry.options.commands.serving import Prediction, with_defaults_for_predicting
from basketry.options.declaring import split_options
from basketry.options.input import InputOptions
from basketry.options.running import Tuning
from basketry.options.search import RuleFilter, Search


@dataclass(frozen=True)
class Request:
    """All that one run of `mine` was asked."""

    search: Search
    rules: RuleFilter
    input: InputOptions
    catalog: CatalogOptions
    tuning: Tuning
    prediction: Prediction = field(default_factory=Prediction)

    @classmethod
    def of(cls, **values: Any) -> "Request":
        groups = (Search, RuleFilter, InputOptions, CatalogOptions, Tuning, Prediction)
        return cls(*split_options(with_defaults_for_predicting(values), *groups))

    def __post_init__(self) -> None:
        if self.rules.min_customers and not self.catalog.customer:
            raise InputError("--min-customers needs --customer COLUMN, which says who bought each basket.")
        if self.catalog.by and self.search.top_k:
            raise InputError(
                "--top-k does not go with --by. Give --min-support, which scales to each segment."
            )
        if self.search.by_value and self.tuning.algorithm not in ("auto", "projection"):
            raise InputError(
                f"--algorithm {self.tuning.algorithm} builds sets from their frequent subsets, and a set can "
                "be worth more than any of its subsets. A search by value has its own: drop --algorithm."
            )
        if self.tuning.algorithm == "naive" and self.search.kind != "all":
            raise InputError("--algorithm naive sees only pairs, so it cannot tell --kind. Use another one.")
        if self.tuning.no_verify and self.search.kind != "all":
            raise InputError("--kind compares exact counts, and --no-verify only estimates them. Drop one.")
        if self.tuning.algorithm == "naive" and self.search.min_length > 2:
            raise InputError("--algorithm naive finds only items and pairs. Lower --min-length.")
        if self.prediction.predict:
            if self.input.layout != "attributes":
                raise InputError("--predict needs a table with a value in each column: --layout attributes.")
            if clash := [name for name in ("by", "consequent", "level") if name in self.given()]:
                raise InputError(f"--predict makes one list of rules for one column. Drop --{clash[0]}.")

    @property
    def wants_rules(self) -> bool:
        return bool(self.rules.given().keys() - {"min_customers"})

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults. `Request.of` takes them back."""
        return {k: v for group in fields(self) for k, v in getattr(self, group.name).given().items()}
