"""A look at an input before mining it, which ends in the options to mine it with."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from basketry.core.items.blocks import BasketStats
from basketry.engine import Engine
from basketry.errors import InputError, NeedsSparkError
from basketry.input import Input
from basketry.input.readers.text.decoding import UndecodableError
from basketry.options import CatalogOptions, InputOptions, Tuning, as_flags, plain_values, split_options
from basketry.passes.dataset import Dataset, ItemStats
from basketry.passes.packing import with_dataset
from basketry.pipeline.inspect.examples import SHOWN, Basket, examples
from basketry.pipeline.inspect.findings import Finding, conditions_of, findings_in, with_findings
from basketry.pipeline.inspect.reading import both_readings
from basketry.pipeline.inspect.sales import Sales
from basketry.pipeline.inspect.thresholds import Ladder, Thresholds, ladder_of, thresholds_for
from basketry.pipeline.inspect.visits import customer_and_time
from basketry.pipeline.outcome import Data
from basketry.redact import redact
from basketry.run_log import RunLog

Options = dict[str, Any]
_MOST_GUESSES = 3
# A first look at sequences, which always finds some and never too many.
_SEQUENCES = {"top_k": 100, "min_length": 2, "max_length": 3, "no_repeats": True}


@dataclass(frozen=True)
class Inspection:
    """`options` are the keywords for `mine`. The counts are those of the input as it is."""

    options: Options
    findings: list[Finding]
    # Why `options` will find little, if they will.
    doubt: str | None
    # The keywords for `sequences`, if the input has customers who came back, and times.
    sequences: Options | None
    paths: list[str]
    description: dict[str, Any]
    # The options that were guessed to read the input at all, and the other readings that are plausible.
    guessed: Options
    other_readings: list[Mapping[str, Any]]
    stats: BasketStats = field(repr=False)
    totals: ItemStats = field(repr=False)
    first: list[Basket] = field(repr=False)
    longest: list[Basket] = field(repr=False)
    ladder: Ladder = field(repr=False)
    # For the baskets that `options` give, if those are others.
    advised: Ladder | None = field(repr=False)

    @property
    def command(self) -> str:
        return self._command("mine", self.options)

    @property
    def sequences_command(self) -> str | None:
        return self._command("sequences", self.sequences) if self.sequences else None

    def _command(self, name: str, options: Options) -> str:
        paths = self.paths or ["INPUT"] * ("from_table" not in options)
        return redact(shlex.join(["basketry", name, *paths, *as_flags(options)]))

    def summary(self) -> dict[str, Any]:
        """What --json prints."""
        stats, top = self.stats, self.totals.top
        return {
            "input": {"paths": list(map(redact, self.paths)), **self.description},
            "guessed": plain_values(self.guessed),
            "other_readings": [plain_values(dict(each)) for each in self.other_readings],
            **self.ladder.summary(),
            "items": self.totals.distinct,
            "skipped": {"rows": stats.skipped_rows, "large_baskets": stats.large_baskets},
            "lengths": [{"length": at, "baskets": n} for at, n in enumerate(stats.lengths.tolist()) if n],
            "top_items": [
                {"item": item, "freq": freq}
                for item, freq in zip(top.labels.to_pylist(), top.counts.tolist(), strict=True)
            ],
            "first_baskets": [basket._asdict() for basket in self.first],
            "longest_baskets": [basket._asdict() for basket in self.longest],
            "findings": [each._asdict() for each in self.findings],
            "advised": (self.advised or self.ladder).summary(),
            "doubt": self.doubt,
            "options": plain_values(self.options),
            "command": self.command,
            "sequences_command": self.sequences_command,
        }


def inspect_input(engine: Engine, data: Data, options: Options) -> Inspection:
    """Where `mine` would refuse with advice, this follows the likeliest, and says so."""
    reading, catalog, tuning = split_options(options, InputOptions, CatalogOptions, Tuning)
    given = reading.given() | catalog.given()
    guessed: Options = {}
    others: list[Mapping[str, Any]] = []
    for _ in range(_MOST_GUESSES):
        try:
            return _inspected(engine, data, given, guessed, others, tuning)
        except InputError as error:
            if isinstance(error, NeedsSparkError | UndecodableError) or not error.tries:
                raise
            likeliest, *further = error.tries
            others += [guessed | dict(each) for each in further]
            guessed = guessed | _added(given | guessed, likeliest)
    return _inspected(engine, data, given, guessed, others, tuning)


def _added(options: Options, advice: Mapping[str, Any]) -> Options:
    """A repeatable flag that is added to a command keeps its earlier values."""
    return {
        name: tuple(dict.fromkeys([*own, *([value] if isinstance(value, str) else value)]))
        if isinstance(own := options.get(name), tuple)
        else value
        for name, value in advice.items()
    }


def _inspected(
    engine: Engine,
    data: Data,
    given: Options,
    guessed: Options,
    others: list[Mapping[str, Any]],
    tuning: Tuning,
) -> Inspection:
    def opened(options: Options) -> Input:
        reading, catalog = split_options(options, InputOptions, CatalogOptions)
        return Input(engine, data, reading, catalog, keys=bool(reading.basket))

    def advice(dataset: Dataset) -> tuple[Ladder, Thresholds]:
        ladder = ladder_of(dataset, tuning)
        return ladder, thresholds_for(dataset, ladder, tuning)

    def inspected(dataset: Dataset) -> Inspection:
        if all(each.options.keys() <= {"label"} for each in findings):
            (ladder, thresholds), advised = advice(dataset), None
        else:
            ladder = ladder_of(dataset, tuning)
            advised, thresholds = with_dataset(*as_advised, advice, RunLog())
        first, longest = examples(as_it_is, dataset.stats.lengths)
        return Inspection(
            options=options | thresholds.options,
            findings=findings,
            doubt=thresholds.doubt,
            sequences=visits and options | visits | _SEQUENCES,
            paths=plain.paths,
            description=plain.source.description,
            guessed=guessed,
            other_readings=others,
            stats=dataset.stats,
            totals=dataset.items(dataset.stats.baskets + 1, top=2 * SHOWN),
            first=first,
            longest=longest,
            ladder=ladder,
            advised=advised,
        )

    plain = opened(given | guessed)
    sales = Sales.of(plain)
    findings, visits = findings_in(sales, plain), customer_and_time(sales)
    rows = sales.rows if sales.is_whole else None
    del sales
    options = with_findings(given | guessed, findings)
    # Labels change no basket, unless --exclude names them.
    with_advice = opened(options | {"label": plain.catalog.label})
    # This refuses what `mine` would, with the advice that can then be followed.
    _ = with_advice.source
    condition = " AND ".join(conditions_of(findings))
    with both_readings(plain, with_advice, condition, rows) as (as_it_is, as_advised):
        return with_dataset(*as_it_is, inspected, RunLog())
