"""Suggestions for one cart, or for every basket of an input."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple, cast

import pyarrow as pa

from basketry.engine import Engine, Rows, Stream
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input import Input
from basketry.options import InputOptions, Ranking, TimedOptions, Tuning, plain_values, split_options
from basketry.options.commands.serving import HistoryOptions
from basketry.output.labels import with_labels
from basketry.passes.serving.suggesting import Scoring
from basketry.pipeline.outcome import Data, Outcome
from basketry.pipeline.serving.carts import open_carts, open_history, with_segments
from basketry.pipeline.serving.items import KnownItems, attributes_of, labels_of
from basketry.pipeline.serving.recommender import Recommender, root_of, segments_of
from basketry.pipeline.serving.rules import RuleRows, readable
from basketry.run_log import RunLog, log
from basketry.store.manifest import Manifest
from basketry.store.readable import Readable
from basketry.store.result import open_result


@dataclass(frozen=True)
class Asked:
    """The options of one run of `recommend`."""

    ranking: Ranking
    input: InputOptions
    catalog: TimedOptions
    history: HistoryOptions

    def __post_init__(self) -> None:
        if self.ranking.cart and self.history.history:
            raise InputError(
                "--history goes with an INPUT of carts, which names their customers. For one cart, use "
                "Recommender.suggest(cart, history=...) in Python."
            )

    @staticmethod
    def of(options: dict[str, Any]) -> "Asked":
        return Asked(*split_options(options, Ranking, InputOptions, TimedOptions, HistoryOptions))


class OneCart(NamedTuple):
    suggestions: pa.Table
    # Its items that start no rule, each with the reason.
    unused: dict[Any, str]
    labels: pa.Table | None


def suggestions(
    engine: Engine, rules: Any, carts: Data, options: dict[str, Any]
) -> tuple[Stream[pa.RecordBatch], pa.Schema]:
    """For the Python APIs. `rules` is a result, its path, or a table of rules."""
    asked, rules = Asked.of(options), rules if isinstance(rules, Table) else readable(engine, rules)
    if not asked.ranking.cart:
        scoring = recommend(engine, rules, carts, asked)
        return scoring.batches, scoring.schema
    if carts or isinstance(rules, Table):
        raise InputError("`cart` goes with a result and no other carts: recommend(result, cart=[...]).")
    table = recommend_one(engine, rules, asked.ranking).suggestions
    return engine.over([table.to_batches()]), table.schema


def recommend(engine: Engine, rules: Readable | Table, carts: Data, asked: Asked) -> Scoring:
    """The carts are not read until the suggestions are asked for."""
    ranking, result = asked.ranking, rules if isinstance(rules, Readable) else None
    if ranking.fill and not result:
        raise InputError("`fill` needs the best sellers, which rules alone lack. Give the result itself.")
    rows = (
        RuleRows.of_result(rules)
        if isinstance(rules, Readable)
        else RuleRows.of_table(engine, rules, asked.catalog.by)
    )
    catalog = asked.catalog if ranking.segment is not None else with_segments(asked.catalog, rows.by, result)
    input = Input(engine, carts, asked.input, catalog, keys=True)
    history, baskets = open_history(input, asked.history, result), open_carts(input, result)
    if not result:
        read = {"input": baskets.input.source.description, "request": asked.input.given()}
        rows = replace(rows, attributes=attributes_of(read))
    gathered, labels = rows.gather(ranking.fill, engine=engine), labels_of(result) if result else None
    if result and (ranking.fill or history or "predicted" in result.manifest):
        gathered = gathered.with_best_sellers(KnownItems(result).counts, result.manifest["baskets"])
    scorer = gathered.scorer(ranking.rank_by)
    root = root_of(scorer, segments_of(result) if result else None, ranking.segment, ranking.fill)
    scoring = Scoring.of(baskets, history, scorer, ranking, root)
    return scoring if labels is None else scoring.then(partial(with_labels, labels=labels))


def recommend_one(engine: Engine, result: Readable, ranking: Ranking) -> OneCart:
    """The suggestions for `ranking.cart`."""
    recommender = Recommender.for_cart(result, ranking, engine)
    for reason in (unused := recommender.unused(ranking.cart)).values():
        log.warning("%s", reason)
    rows, labels = recommender.rows(ranking), recommender.labels
    return OneCart(pa.table(rows if labels is None else with_labels(rows, labels)), unused, labels)


def recommend_all(engine: Engine, path: str, carts: list[str], asked: Asked, limits: Tuning) -> Outcome:
    """The suggestions for every basket, counted and ready to store."""
    result = open_result(path, engine)
    with RunLog().timed("Score the carts") as this:
        counted = recommend(engine, result, carts, asked).counted()
    mined = cast(dict[str, Any], result.manifest)
    groups = (asked.ranking, asked.input, asked.catalog, asked.history, limits)
    manifest = {
        **{name: mined[name] for name in ("min_count", "algorithm", "exact", "by")},
        "engine": engine.name,
        "engine_reason": engine.reason,
        "request": plain_values({name: value for each in groups for name, value in each.given().items()}),
        "input": {"paths": carts},
        "rules_from": path,
        "baskets": counted.carts,
        "carts_without_suggestions": counted.unserved,
        "recommendations": counted.rows.size,
        "passes": [asdict(this)],
    }
    # The result and the history are read too, and so must not be replaced either.
    read = Input(engine, [*carts, path, *asked.history.history], asked.input, asked.catalog)
    tables: dict[str, Rows | pa.Table] = {"recommendations": counted.rows}
    outcome = Outcome(engine, cast(Manifest, manifest), tables, read, release=counted.release)
    outcome.require(limits.min_results)
    return outcome
