"""Forecasting how many closed or maximal sets a long search will find."""

from collections.abc import Iterator

import numpy as np

from basketry.core.miner import Miner, Wanted
from basketry.core.miner.compact import CompactItemsets
from basketry.errors import TooManyItemsetsError
from basketry.run_log import log

# After about half a second's work, a forecast gets four parts to the search's one, until it is complete.
LONG_WORK, _FORECAST_PARTS = 2**29, 4
_SAMPLES = 8
# If the sets are within the limit, each estimate over the limit is at most 1 on average. The product of those
# ratios then ever reaches these odds at most one time in as many (Ville's inequality), and in practice never.
_ODDS = 10_000


def with_forecast(
    miner: Miner, wanted: Wanted, roots: Iterator[np.ndarray], all_roots: np.ndarray, limit: int
) -> Iterator[CompactItemsets]:
    """Mine `roots`. If that takes long, forecast the sets of `all_roots`, and give up far past the limit."""
    search, spent = miner.search(wanted), LONG_WORK
    forecast = (
        _forecast(miner, wanted, all_roots, limit) if wanted.kind in ("closed", "maximal") else iter(())
    )
    for families in search.run(roots):
        yield families
        while spent <= search.worked and (worked := next(forecast, None)) is not None:
            spent += worked // _FORECAST_PARTS


def _forecast(miner: Miner, wanted: Wanted, roots: np.ndarray, limit: int) -> Iterator[int]:
    """Yields the work that it has done since it last did."""
    estimates, odds = [], 1.0
    for seed in range(_SAMPLES):
        sample, before = miner.search(wanted), 0
        for _ in sample.sample(roots, seed):
            yield sample.worked - before
            before = sample.worked
        estimates.append(sample.estimate)
        if (odds := odds * sample.estimate / limit) >= _ODDS:
            break
    log.info(
        f"Forecast from a sample: roughly {float(f'{np.mean(estimates):.1g}'):,.0f} {wanted.kind} itemsets."
    )
    if odds >= _ODDS:
        raise TooManyItemsetsError
