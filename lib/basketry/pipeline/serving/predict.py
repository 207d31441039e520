"""`mine --predict`: the rules for one column of an attribute table, cut down to a short list."""

from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.items.labels import LabelCounts, places_in
from basketry.core.serving.attributes import Attributes
from basketry.core.serving.offers import RULE_COLUMNS, Offers, Paths, Rules
from basketry.core.serving.prediction import Candidates, choose
from basketry.core.serving.walk import ALL_BASKETS, FIRST_SEGMENT
from basketry.errors import InputError
from basketry.input import Input
from basketry.input.table import find
from basketry.options import Request, plain_values
from basketry.options.commands.serving import Prediction
from basketry.passes.dataset import Dataset
from basketry.passes.serving.sample import sample_of
from basketry.pipeline.outcome import Outcome
from basketry.pipeline.serving.items import attributes_of
from basketry.pipeline.serving.rules import indexing_bytes, require_room
from basketry.run_log import RunLog, plural

# The rules are chosen on about so many rows. Their counts are of all the rows.
CHOOSING_ROWS = 2**16


class Target(NamedTuple):
    """The column to predict, spelled as in its items, and its values, the commonest first."""

    column: str
    values: LabelCounts

    @staticmethod
    def of(input: Input, dataset: Dataset, request: Request) -> "Target":
        source, asked = input.source, str(request.prediction.predict)
        attributes = attributes_of({"input": source.description, "request": request.given()})
        assert attributes is not None
        assert source.table is not None
        try:
            name = source.table.names[find(source.table, asked)]
        except InputError as error:
            raise InputError(f"--predict {asked}: {error.message}") from None
        column = dataset.cleaning.spelled(pa.array([name]))[0].as_py()
        items = dataset.items(1).frequent
        values = items.take(np.asarray(Attributes(attributes.names, column).of_target(items.labels)))
        if len(values.counts) < 2:
            has = (
                f"only the value {values.labels[0]}"
                if len(values.counts)
                else "no value among the attributes"
            )
            raise InputError(f"--predict {asked}: the column has {has}, so there is nothing to tell apart.")
        return Target(column, values.top(len(values.counts)))

    def narrowed(self, request: Request, baskets: int) -> Request:
        """The request for every rule whose right side is one of the values."""
        min_count = request.search.count_for(baskets)
        if not (frequent := self.values.take(self.values.counts >= min_count).labels.to_pylist()):
            column = request.prediction.predict
            raise InputError(
                f"--predict {column}: no value is in {plural(min_count, 'row')}, the minimum count. "
                f"Lower that, or cut numbers into a few ranges with --bins {column}=4."
            )
        rules = replace(request.rules, consequent=tuple(frequent))
        return replace(request, rules=rules, prediction=Prediction())

    def with_short_list(self, outcome: Outcome, dataset: Dataset, request: Request) -> Outcome:
        """Only the chosen ones of the outcome's rules, in the order in which they decide."""
        with RunLog().timed("Choose the rules", outcome.rows("rules")) as this:
            advice = "A higher --min-support, or a lower --max-length, gives fewer to choose from."
            require_room(outcome.engine, indexing_bytes(outcome.rows("rules"), 0), advice)
            rules = outcome.table("rules").combine_chunks()
            rules = rules.take(self._chosen_rows(rules, dataset)) if len(rules) else rules
            this.survivors = len(rules)
        manifest = outcome.manifest.copy()
        manifest["request"], manifest["rules"] = plain_values(request.given()), len(rules)
        manifest["passes"] = [*manifest["passes"], asdict(this)]
        manifest["predicted"] = {"column": self.column, "commonest": self.values.labels[0].as_py()}
        return replace(outcome, manifest=manifest, tables=outcome.tables | {"rules": rules})

    def _chosen_rows(self, table: pa.Table, dataset: Dataset) -> np.ndarray:
        marks = {"root": np.full(len(table), ALL_BASKETS), "settings": np.ones(len(table), np.int64)}
        items, rules = Rules.of(pa.table({name: table[name] for name in RULE_COLUMNS} | marks))
        # The rows are judged in the very order in which the scorer would use the rules.
        kept = np.flatnonzero(~rules.outranked())
        rules = rules.take(kept)
        offers = Offers.ranked(
            rules, Paths.of(rules.antecedents, rules.roots, FIRST_SEGMENT).ends, "confidence"
        )
        items = pa.concat_arrays([items, self.values.labels[:1].cast(items.type)]).unique()
        rows = sample_of(dataset, items, CHOOSING_ROWS)
        candidates = Candidates(rules.antecedents.take(offers.rules), offers.items)
        chosen = choose(candidates, rows, int(places_in(self.values.labels[:1], items)[0]), len(items))
        return np.asarray(kept[offers.rules[chosen]])
