from typing import Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given
from basketry.options import CatalogOptions, EngineOptions, InputOptions, Tuning
from basketry.options.companions import LIMITS, CompanionOptions, CompanionRequest

_MOST_SHOWN = 100


@click.command("companions")
@click.argument("input", nargs=-1)
@flags_of(CompanionOptions)
@flags_of(InputOptions)
@flags_of(CatalogOptions)
@general("Store the result here.")
@flags_of(EngineOptions)
@flags_of(Tuning, only=LIMITS)
def command(input: tuple[str, ...], **values: Any) -> None:
    """Find what sells with each item, rare ones included, with no support to choose."""
    invocation, request, paths = Invocation.of(values), CompanionRequest.of(**given(values)), list(input)
    from basketry.cli import running
    from basketry.pipeline.companions import companions

    reads = running.Reads(paths, request.items.input, request.items.catalog)
    # Whoever names items wants to see their companions, and may store no result.
    rows = min(len(request.wanted.for_) * request.wanted.limit, _MOST_SHOWN)
    running.finish(invocation, lambda engine: companions(engine, paths, request), reads, rows=max(rows, 10))
