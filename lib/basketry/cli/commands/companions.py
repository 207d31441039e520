from typing import Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given
from basketry.options import CatalogOptions, EngineOptions, InputOptions, Tuning
from basketry.options.commands.companions import LIMITS, CompanionOptions, PairRequest


@click.command("companions")
@click.argument("input", nargs=-1)
@flags_of(CompanionOptions)
@flags_of(InputOptions)
@flags_of(CatalogOptions)
@general("Store the result here.")
@flags_of(EngineOptions)
@flags_of(Tuning, only=LIMITS)
def command(input: tuple[str, ...], **values: Any) -> None:
    """Find what sells with each item, rare ones included, with no support to choose.

    basketry companions sales.csv --basket receipt --item sku --value price --for gin
    """
    invocation, paths = Invocation.of(values), list(input)
    request = PairRequest.of(CompanionOptions, **given(values))
    from basketry.cli import running
    from basketry.pipeline.pairs.companions import companions

    reads = running.Reads(paths, request.items.input, request.items.catalog)
    running.finish(invocation, lambda engine: companions(engine, paths, request), reads, rows=request.shown)
