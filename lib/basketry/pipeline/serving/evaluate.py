"""How often a result suggests the item that a basket hides, under its own and stricter thresholds."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from basketry.core.serving.holdout import HITS, HITS_FILLED, SERVED, bit_counts
from basketry.core.serving.ladder import Setting, rule_lengths
from basketry.core.serving.search import ALL_BASKETS
from basketry.engine import Engine
from basketry.errors import InputError
from basketry.input import Input
from basketry.options import UNLIMITED, CatalogOptions, InputOptions, split_options
from basketry.options.parsers import number
from basketry.options.serving import RANKINGS, Trial
from basketry.passes.dataset import Dataset
from basketry.passes.packing import Packing, with_dataset
from basketry.passes.scoring import count_hits
from basketry.pipeline.outcome import Data
from basketry.pipeline.serving.carts import open_carts, with_segments
from basketry.pipeline.serving.items import KnownItems
from basketry.pipeline.serving.rules import Gathered, RuleRows, readable
from basketry.run_log import RunLog
from basketry.store.manifest import Manifest
from basketry.store.provenance import command_of
from basketry.store.readable import Readable

_Z = NormalDist().inv_cdf(0.975)


class Tried(NamedTuple):
    """One setting and ranking. Rates are shares of all the carts, and the interval is the filled rate's."""

    min_count: int
    min_confidence: float
    max_length: int
    rank_by: str
    rules: int
    served: float
    hit_rate: float
    hit_rate_filled: float
    interval: tuple[float, float]

    @staticmethod
    def of(setting: Setting, rank_by: str, rules: int, counts: list[int], carts: int) -> "Tried":
        rates = counts[SERVED] / carts, counts[HITS] / carts, counts[HITS_FILLED] / carts
        return Tried(*setting, rank_by, rules, *rates, _interval(counts[HITS_FILLED], carts))


@dataclass(frozen=True)
class Evaluation:
    carts: int
    limit: int
    # The hit rate of suggesting the best sellers that a cart lacks.
    best_sellers: float
    # The chosen one first, and then by the filled hit rate.
    settings: list[Tried]
    # What gives the rules of the chosen setting.
    command: str

    @property
    def best(self) -> Tried:
        return self.settings[0]

    @property
    def summary(self) -> dict[str, Any]:
        """What `basketry evaluate --json` prints."""
        settings = [each._asdict() | {"interval": list(each.interval)} for each in self.settings]
        baseline = {"hit_rate": self.best_sellers}
        return {"carts": self.carts, "limit": self.limit, "best_sellers": baseline, "settings": settings}

    def __repr__(self) -> str:
        rates = f"{self.best.hit_rate_filled:.1%} hits against {self.best_sellers:.1%} for best sellers"
        return f"<basketry.Evaluation: {rates}, in {self.carts:,} carts>"


def evaluate_result(engine: Engine, given: Any, data: Data, options: dict[str, Any]) -> Evaluation:
    """`given` is a result or its path."""
    result = readable(engine, given)
    trial, reading, catalog = split_options(options, Trial, InputOptions, CatalogOptions)
    rows, manifest, run_log = RuleRows.of_result(result), result.manifest, RunLog()
    input, cleaning = open_carts(
        Input(engine, data, reading, with_segments(catalog, rows.by, result)), result
    )
    ladder = _ladder(result)
    with run_log.timed("Index the rules"):
        rules = rows.gather(all_baskets=True, settings=ladder)
        # One more setting keeps no rule, and so is the baseline.
        filled = rules.with_best_sellers(KnownItems(result).counts, manifest["baskets"], len(ladder) + 1)
        scorers = [filled.scorer(rank_by) for rank_by in RANKINGS]

    def work(dataset: Dataset) -> tuple[int, np.ndarray]:
        if _was_mined(manifest, input, dataset):
            run_log.warn(
                "These baskets were mined for this result, so the rates are too high. "
                "Hold some out: mine with one --where, and evaluate with its opposite."
            )
        if dataset.stats.longest < 2:
            raise InputError("No basket has two items, so none can hide one. Check the --basket key.")
        with run_log.timed("Score the carts"):
            return count_hits(dataset, scorers, min(trial.limit, UNLIMITED), trial.seed, len(ladder) + 1)

    packing = Packing(cleaning, reading.max_basket_size or manifest["request"].get("max_basket_size"))
    carts, counts = with_dataset(input.source, packing, work, run_log)
    tried = _chosen_first(
        [
            Tried.of(setting, rank_by, size, hits[:, at].tolist(), carts)
            for at, setting, size in _different(ladder, rules)
            for rank_by, hits in zip(RANKINGS, counts, strict=True)
        ]
    )
    baseline = float(counts[0, HITS_FILLED, -1] / carts)
    return Evaluation(carts, trial.limit, baseline, tried, _command(result, tried[0], _longest(rules)))


def _ladder(result: Readable) -> list[Setting]:
    """Without the settings under which mining again would give rules that the result lacks."""
    request, companions = result.manifest["request"], result.has("companions")
    min_confidence = number(request.get("min_confidence", 0))
    stored = Setting(result.manifest["min_count"], float(min_confidence))
    keeps_counts = request.get("kind") == "maximal" or (companions and request.get("limit") != "all")
    keeps_lengths = companions or "kind" in request
    return [
        each
        for each in stored.ladder()
        if not (keeps_counts and each.min_count != stored.min_count)
        and not (companions and each.min_confidence != stored.min_confidence)
        and not (keeps_lengths and each.max_length != stored.max_length)
    ]


def _different(ladder: list[Setting], gathered: Gathered) -> list[tuple[int, Setting, int]]:
    """The stored setting and each that has some rules but fewer than any looser one, with place and rules."""
    own = gathered.rules["root"].to_numpy() > (-1 if gathered.segments is None else ALL_BASKETS)
    sizes = bit_counts(gathered.rules["settings"].to_numpy()[own], len(ladder)).tolist()
    longest = _longest(gathered)
    return [
        (at, setting._replace(max_length=min(setting.max_length, longest)), sizes[at])
        for at, setting in enumerate(ladder)
        if not at
        or (sizes[at] and all(sizes[at] < sizes[i] for i in range(at) if setting.is_within(ladder[i])))
    ]


def _longest(gathered: Gathered) -> int:
    return int(rule_lengths(gathered.rules).max(initial=2))


def _interval(hits: int, carts: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    middle, spread = hits + _Z**2 / 2, _Z * math.sqrt(hits * (carts - hits) / carts + _Z**2 / 4)
    low, high = ((middle + side * spread) / (carts + _Z**2) for side in (-1, 1))
    # Rounding must not leave a rate of 0 or 1 outside its own interval.
    return low if hits else 0.0, high if hits < carts else 1.0


def _chosen_first(tried: list[Tried]) -> list[Tried]:
    """Of those inside the interval of the highest rate, the one with the fewest rules is chosen."""
    ordered = sorted(tried, key=lambda each: (-each.hit_rate_filled, each.rules))
    chosen = min(
        (each for each in ordered if each.hit_rate_filled >= ordered[0].interval[0]),
        key=lambda each: each.rules,
    )
    return [chosen, *(each for each in ordered if each is not chosen)]


def _was_mined(manifest: Manifest, input: Input, dataset: Dataset) -> bool:
    """Whether these are the very baskets, or those of the same files with no --where to keep them apart."""
    wheres = {manifest["request"].get("where"), input.options.where}
    mined, read = (
        {path if "://" in path else str(input.engine.locate(path)) for path in paths}
        for paths in (manifest["input"]["paths"], input.paths)
    )
    overlap = bool(mined & read) and (None in wheres or len(wheres) == 1)
    return overlap or manifest.get("fingerprint") == dataset.stats.fingerprint.text


def _command(result: Readable, chosen: Tried, longest: int) -> str:
    manifest = result.manifest
    request = dict(manifest["request"])
    if chosen.min_count > manifest["min_count"] or "top_k" in request:
        # With --by, the support still scales the threshold to each segment.
        replaced = {"top_k"} if manifest["by"] else {"top_k", "min_support"}
        request = {name: value for name, value in request.items() if name not in replaced}
        request["min_count"] = chosen.min_count
    if chosen.max_length < longest:
        request["max_length"] = chosen.max_length
    if result.has("companions"):
        return command_of(manifest, request, "companions")
    return command_of(manifest, request | {"min_confidence": chosen.min_confidence})
