"""How often a result finds what held-out baskets hide: an item of each, or their value of one column."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.chance import LEVEL
from basketry.core.chance.differences import mcnemar, wilson_interval
from basketry.core.serving.ladder import Setting
from basketry.engine import Engine
from basketry.errors import InputError
from basketry.input import Input
from basketry.options import InputOptions, TimedOptions, split_options
from basketry.options.commands.serving import HistoryOptions, Trial
from basketry.passes.serving.baskets import Baskets
from basketry.passes.serving.history import History
from basketry.passes.serving.trials import HidingAnItem, HidingTheTarget
from basketry.pipeline.outcome import Data
from basketry.pipeline.serving.carts import open_carts, open_history, with_segments
from basketry.pipeline.serving.evaluation import Commonest, Evaluation, Hits, PredictionEvaluation, Tried
from basketry.pipeline.serving.holdout import unmined
from basketry.pipeline.serving.items import KnownItems
from basketry.pipeline.serving.rules import RuleRows, readable
from basketry.pipeline.serving.settings import (
    command_for,
    different_settings,
    final_request,
    ladder_of,
    longest_rule,
)
from basketry.run_log import RunLog
from basketry.store.provenance import command_of
from basketry.store.readable import Readable

# On few carts the test misses real losses, so a smaller setting must also keep this share of the hits.
_CLOSE = 0.99


def evaluate_result(
    engine: Engine, given: Any, data: Data, options: dict[str, Any]
) -> Evaluation | PredictionEvaluation:
    """`given` is a result or its path."""
    result = readable(engine, given)
    trial, reading, catalog, earlier = split_options(
        options, Trial, InputOptions, TimedOptions, HistoryOptions
    )
    rows = RuleRows.of_result(result)
    asked = Input(engine, data, reading, with_segments(catalog, rows.by, result), keys=True)
    history, baskets = open_history(asked, earlier, result), open_carts(asked, result)
    if "predicted" in result.manifest:
        return _of_predictions(result, rows, baskets, trial)
    return _of_suggestions(result, rows, baskets, history, trial)


class _Counts(NamedTuple):
    """Different outcomes, and the carts that had each. A method's hits are a mask over those."""

    outcomes: pa.Table

    def marked(self, word: str, setting: int) -> np.ndarray:
        return np.asarray(self.outcomes[word].to_numpy() >> setting & 1, bool)

    def carts(self, mask: Any = True) -> int:
        return int((self.outcomes["carts"].to_numpy() * mask).sum())

    def rate(self, mask: np.ndarray) -> float:
        return self.carts(mask) / self.carts()

    def verdict(self, ours: np.ndarray, theirs: np.ndarray, level: float) -> str:
        """By McNemar's test, which looks only at the carts on which the two differ."""
        won, lost = self.carts(ours & ~theirs), self.carts(theirs & ~ours)
        if won == lost or mcnemar(won, lost) > (level if won > lost else LEVEL):
            return "ties"
        return "beats" if won > lost else "loses"


def _of_suggestions(
    result: Readable, rows: RuleRows, baskets: Baskets, history: History | None, trial: Trial
) -> Evaluation:
    ladder, run_log = ladder_of(result), RunLog()
    with run_log.timed("Index the rules"):
        rules = rows.gather(all_baskets=True, settings=ladder, engine=baskets.input.engine)
        settings, longest = different_settings(ladder, rules), longest_rule(rules)
        # One more setting keeps no rule, which leaves the best sellers and the history.
        no_rules = len(ladder)
        rules = rules.with_best_sellers(KnownItems(result).counts, result.manifest["baskets"], no_rules + 1)
        hiding = HidingAnItem(rules.scorer("confidence"), baskets, history, trial.limit)
        del rules
    held_out = unmined(result, baskets, trial, hiding.columns())
    with run_log.timed("Score the carts"):
        outcomes = hiding.outcomes(held_out.rows)
    held_out.release()
    if outcomes is None:
        among = " that was not mined" if held_out.mined else ""
        raise InputError(f"No basket{among} has two items, so none can hide one. Check the --basket key.")
    counts, blends = _Counts(outcomes.combine_chunks()), history is not None and not history.new_only
    words = {"confidence": "second_hits"} if blends else {"confidence": "first_hits", "lift": "second_hits"}
    tried = [
        _tried(counts, at, setting, rank_by, word, size)
        for at, setting, size in settings
        for rank_by, word in words.items()
    ]
    (chosen, hits), *others = _chosen_first(counts, tried)
    rivals = {"best_sellers": counts.marked("first_hits", no_rules)}
    repeated, by_history = counts.marked("bought_before", 0), {}
    if history:
        rivals["buy_again"] = counts.marked("second_hits", no_rules) & repeated
        if blends:
            rivals["rules_alone"] = max(
                (counts.marked("first_hits", at) for at, *_ in settings), key=counts.carts
            )
        by_history = {
            name: Hits(*map(counts.rate, (mask, mask & repeated, mask & ~repeated)))
            for name, mask in {"with_history": hits, **rivals}.items()
            if name != "best_sellers"
        }
    request = final_request(result, baskets.input.options.where, held_out.same_input)
    return Evaluation(
        counts.carts(),
        trial.limit,
        counts.rate(rivals["best_sellers"]),
        [chosen, *(each for each, _ in others)],
        command_for(result, request, chosen, longest),
        held_out.mined,
        # The setting was chosen on these very carts, so a win must allow for all that were tried.
        {name: counts.verdict(hits, theirs, LEVEL / len(tried)) for name, theirs in rivals.items()},
        **by_history,
    )


def _tried(
    counts: _Counts, at: int, setting: Setting, rank_by: str, word: str, rules: int
) -> tuple[Tried, np.ndarray]:
    """The figures of the setting with the bit `at`, and its hits."""
    hits = counts.marked(word, at)
    unfilled = hits & (counts.marked("offered", at) | counts.marked("bought_before", at))
    served, hit_rate, hit_rate_filled = map(counts.rate, (counts.marked("served", at), unfilled, hits))
    interval = wilson_interval(counts.carts(hits), counts.carts())
    return Tried(*setting, rank_by, rules, served, hit_rate, hit_rate_filled, interval), hits


def _chosen_first(counts: _Counts, tried: list[tuple[Tried, np.ndarray]]) -> list[tuple[Tried, np.ndarray]]:
    """The chosen one has the fewest rules of those that are close to the most hits, and not beaten."""
    ordered = sorted(tried, key=lambda each: (-each[0].hit_rate_filled, each[0].rules))
    (top, top_hits), *_ = ordered
    chosen = next(
        each
        for each in sorted(ordered, key=lambda each: each[0].rules)
        if each[0].hit_rate_filled >= _CLOSE * top.hit_rate_filled
        and counts.verdict(top_hits, each[1], LEVEL) != "beats"
    )
    return [chosen, *(each for each in ordered if each is not chosen)]


def _of_predictions(result: Readable, rows: RuleRows, baskets: Baskets, trial: Trial) -> PredictionEvaluation:
    manifest = result.manifest
    rules = rows.gather(engine=baskets.input.engine)
    scorer = rules.with_best_sellers(KnownItems(result).counts, manifest["baskets"]).scorer("confidence")
    hiding, column = HidingTheTarget(scorer), manifest["request"]["predict"]
    held_out = unmined(result, baskets, trial, hiding.columns())
    outcomes = hiding.outcomes(held_out.rows)
    held_out.release()
    assert outcomes is not None
    counts = _Counts(known := outcomes.drop_null())
    if not len(known):
        raise InputError(f"No held-out row has a value in the column {column!r}, which the rules predict.")
    commonest = manifest["predicted"]["commonest"]
    actual, predicted = (np.asarray(known[name]) for name in ("actual", "predicted"))
    right, cells = actual == predicted, Counter[tuple[str, str]]()
    for row in known.to_pylist():
        cells[row["actual"], row["predicted"]] += row["carts"]
    answers = sorted(set(predicted))
    return PredictionEvaluation(
        column,
        counts.carts(),
        counts.rate(right),
        wilson_interval(counts.carts(right), counts.carts()),
        Commonest(commonest, counts.rate(actual == commonest)),
        counts.rate(np.asarray(known["by_rule"])),
        {value: {answer: cells[value, answer] for answer in answers} for value in sorted(set(actual))},
        held_out.mined,
        _Counts(outcomes).carts() - counts.carts(),
        {"commonest": counts.verdict(right, actual == commonest, LEVEL)},
        command_of(manifest, final_request(result, baskets.input.options.where, held_out.same_input)),
    )
