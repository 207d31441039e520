"""Finding the baskets that a result was mined from, so that an evaluation leaves them out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from basketry.core.serving.holdout import Match
from basketry.engine import Stream
from basketry.errors import InputError, NeedsSparkError
from basketry.input import Input
from basketry.input.replay import replaying
from basketry.input.where.stored import UntrustedError
from basketry.options.commands.serving import Trial
from basketry.passes.serving.baskets import Baskets
from basketry.passes.serving.holdout import Columns, HeldOut, Mined
from basketry.pipeline.outcome import Outcome
from basketry.pipeline.serving.carts import as_data
from basketry.run_log import RunLog, log, plural
from basketry.store.readable import Readable

_SAY_WHERE = "--mined INPUT says where the mined baskets are now."


class Unmined(NamedTuple):
    rows: Stream[pa.RecordBatch]
    # How many baskets were left out, or None if the mined ones could not be found.
    mined: int | None
    # Whether the baskets come from the input that was mined.
    same_input: bool
    release: Callable[[], None]


class _Found(NamedTuple):
    baskets: Mined
    same_input: bool
    is_unchanged: bool


def unmined(result: Readable, baskets: Baskets, trial: Trial, columns: Columns) -> Unmined:
    """The baskets that the result has not seen. It holds no baskets, so its input is read again."""
    manifest, run_log = result.manifest, RunLog()
    with run_log.timed("Read the mined baskets"):
        found = _mined_baskets(result, baskets, trial)
    max_size = baskets.input.options.max_basket_size or manifest["request"].get("max_basket_size")
    with run_log.timed("Read the held-out baskets"):
        held_out = HeldOut.read(baskets, max_size, columns, found.baskets if found else None, trial.seed)
    overlap, release = held_out.overlap, held_out.cache.release
    if found:
        found.baskets.cache.release()
    if not overlap.baskets:
        raise InputError("The input has no baskets: it is empty, or --where or --max-basket-size keeps none.")
    if found is None:
        log.warning(
            "The mined baskets cannot be read again. If some are among these, the rates are too high. %s",
            _SAY_WHERE,
        )
        return Unmined(held_out.below(Match.MORE_THAN_ANY), None, False, release)
    match = overlap.least_match(baskets.is_long, bool(baskets.key_columns), found.same_input)
    advice = "Hold some out: mine with one --where, and evaluate with its opposite."
    if not found.is_unchanged:
        if f"{(found.baskets.fingerprint.checksum - overlap.checksum) % 2**64:016x}" == manifest.get(
            "fingerprint"
        ):
            # The input has only grown, and by these very baskets.
            match = Match.MORE_THAN_ANY
        else:
            advice = (
                f"The input has changed since it was mined, so all that it holds now counts. {_SAY_WHERE}"
            )
            log.warning("%s", advice)
    mined = {Match.KEY: overlap.same_key, Match.IDENTITY: overlap.same_identity}.get(match, 0)
    if mined == overlap.baskets:
        raise InputError(f"Nothing is left to evaluate on: {plural(mined, 'basket')}, all mined. {advice}")
    return Unmined(held_out.below(match), mined, found.same_input, release)


def _mined_baskets(result: Readable, baskets: Baskets, trial: Trial) -> _Found | None:
    """From the first input that has the result's fingerprint, or else from its own as that is now."""
    manifest, changed = result.manifest, None
    for is_own, opened in _inputs(result, baskets.input, trial):
        try:
            input = opened()
            mined = Mined.read(Baskets(input, input.cleaning), manifest["request"].get("max_basket_size"))
        except UntrustedError as error:
            if trial.mined_where or "where" not in manifest["request"]:
                raise
            raise UntrustedError(
                f"{error.message}\n  The mined baskets must be read again, to leave them out. If you trust "
                "their condition, give it yourself.",
                {"mined_where": manifest["request"]["where"]},
            ) from None
        except InputError as error:
            if is_own and (trial.mined or trial.mined_where or isinstance(error, NeedsSparkError)):
                raise
            log.debug("The mined baskets cannot be read: %s", error)
            continue
        is_unchanged = mined.fingerprint.text == manifest.get("fingerprint")
        found = _Found(mined, _share_data(input, baskets.input), is_unchanged)
        if is_unchanged or trial.mined:
            return found
        changed = found if is_own else changed
    return changed


def _inputs(result: Readable, held_out: Input, trial: Trial) -> Iterator[tuple[bool, Callable[[], Input]]]:
    """Where the mined baskets should be, and then the held-out input, to which they may have moved."""
    engine, given = held_out.engine, {"where": trial.mined_where} if trial.mined_where else {}

    def replayed(data: Any) -> Callable[[], Input]:
        return lambda: replaying(engine, result.manifest, data, given, keys=True)

    if trial.mined:
        yield True, replayed(as_data(trial.mined, "--mined"))
    elif isinstance(result, Outcome) and result.input.data and not given:
        yield True, lambda: replace(result.input, engine=engine, keys=True, value=None)
    else:
        yield True, replayed(None)
    if held_out.data and held_out.paths != (result.manifest["input"]["paths"] or None):
        yield False, replayed(held_out.data)


def _share_data(one: Input, other: Input) -> bool:
    """Whether they are the same table, or a path of one is or holds a path of the other."""
    if one.data is other.data or (
        one.options.from_table and one.options.from_table == other.options.from_table
    ):
        return True
    ours, theirs = (
        [f"{path if '://' in path else each.engine.locate(path)}".rstrip("/") + "/" for path in each.paths]
        for each in (one, other)
    )
    return any(a.startswith(b) or b.startswith(a) for a in ours for b in theirs)
