"""Why a run has no rules: which threshold removed them, and what value would give some."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import LimitError
from basketry.options import RuleFilter, Tuning, as_flags, flag
from basketry.passes.dataset import Dataset
from basketry.pipeline.outcome import Outcome
from basketry.pipeline.search import frequent_pairs, job_for
from basketry.run_log import log, plural

OPENING = "No rules: "
# The thresholds, and the column that each one tests.
_MEASURES = {
    "min_confidence": "confidence",
    "min_lift": "lift",
    "min_interest": "interest",
    "max_p_value": "p_value",
    "min_customers": "customers",
}
# Finding out makes the rules again with fewer filters, which would take long for more itemsets.
_MOST_ITEMSETS = 1_000_000

Maker = Callable[[Outcome, RuleFilter], Outcome]


def explained(outcome: Outcome, wanted: RuleFilter, make: Maker, dataset: Dataset | None = None) -> Outcome:
    """The outcome, with a note if it has no rules. With the `dataset`, it can name a lower count."""
    if outcome.passing("rules"):
        return outcome
    try:
        with _quietly():
            reason = _filter_at_fault(outcome, wanted, make) or _lack_of_pairs(outcome, wanted, dataset)
    except LimitError:
        reason = f"none passes {_flags(wanted) or 'the support'}. Loosen that."
    log.warning("%s%s", OPENING, reason)
    manifest = outcome.manifest.copy()
    manifest["notes"] = [*manifest.get("notes", ()), OPENING + reason]
    return replace(outcome, manifest=manifest)


@contextmanager
def _quietly() -> Iterator[None]:
    """The trial runs would repeat the run's own progress and warnings."""
    thread = threading.get_ident()

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    log.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        log.removeFilter(is_from_elsewhere)


def _filter_at_fault(outcome: Outcome, wanted: RuleFilter, make: Maker) -> str | None:
    """None if there would be no rule even without the filters."""
    if outcome.rows("itemsets") > _MOST_ITEMSETS:
        raise LimitError("There are too many itemsets to try each filter.")
    # The named items stay, since the itemsets may be only theirs.
    given = [name for name in (*_MEASURES, "across") if name in wanted.given()]

    def without(*names: str) -> Outcome:
        kept = {name: value for name, value in wanted.given().items() if name not in names}
        return make(outcome, RuleFilter(**kept))

    for name in given:
        if count := (found := without(name)).passing("rules"):
            removed = f"{_flags(wanted, name)} removed all {plural(count, 'rule')}."
            return f"{removed} {_reached(found, name)} would give some." if name in _MEASURES else removed
    if len(given) > 1 and (found := without(*given)).passing("rules"):
        best = " or ".join(_reached(found, name) for name in given if name in _MEASURES)
        alone = f" On its own, {best} would give some." if best else ""
        return f"none passes {_flags(wanted, *given)}, and dropping just one of those is not enough.{alone}"
    return None


def _reached(outcome: Outcome, name: str) -> str:
    """The flag with the strictest value, in two digits, that one of the rules passes."""
    is_ceiling, by = name.startswith("max"), outcome.manifest["by"]

    def best(rules: pa.RecordBatch) -> Any:
        values = pc.abs((rules.filter(rules["frequent"]) if by else rules)[_MEASURES[name]])
        return (pc.min if is_ceiling else pc.max)(values).as_py()

    found = [each for each in outcome.stream("rules").batches.map(best).collect() if each is not None]
    digits = Context(2, ROUND_CEILING if is_ceiling else ROUND_FLOOR)
    value = digits.create_decimal(repr(min(found) if is_ceiling else max(found)))
    return f"{flag(name)} {value.normalize():f}"


def _lack_of_pairs(outcome: Outcome, wanted: RuleFilter, dataset: Dataset | None) -> str:
    manifest = outcome.manifest
    request, least = manifest["request"], manifest["min_count"]
    if request.get("max_length") == 1:
        return "a rule needs two items, and --max-length is 1."
    if "min_value" in request:
        return "no set of two or more items reaches the thresholds. Lower --min-value or the support."
    count = _commonest_pair(dataset, least) if dataset and not manifest["by"] else None
    if count is not None and count < least:
        way = f"--min-count {count} would give a pair." if count else "No basket has two items."
        return f"no two items are together in {plural(least, 'basket')}. {way}"
    if customers := manifest.get("min_customers"):
        return f"no frequent pair was bought by {plural(customers, 'customer')}. Lower --min-customers."
    named = f" for {_flags(wanted, *wanted.named)}" if wanted.named else ""
    return f"no pair{named} reaches the minimum count. Mine with a lower --min-support or --min-count."


def _commonest_pair(dataset: Dataset, count: int) -> int:
    """Its baskets. The search starts at `count`, and goes lower only while it finds nothing."""
    while dataset.stats.longest > 1:
        if (pairs := frequent_pairs(job_for(dataset, Tuning(), min_count=count, max_length=2))).size:
            return int(pairs.freq.max())
        count = max(count // 4, 1)
    return 0


def _flags(wanted: RuleFilter, *names: str) -> str:
    return " ".join(
        as_flags({name: value for name, value in wanted.given().items() if not names or name in names})
    )
