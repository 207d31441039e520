from typing import Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given
from basketry.options import CatalogOptions, EngineOptions, InputOptions, Tuning
from basketry.options.commands.companions import LIMITS, PairRequest
from basketry.options.commands.substitutes import SubstituteOptions


@click.command("substitutes")
@click.argument("input", nargs=-1)
@flags_of(SubstituteOptions)
@flags_of(InputOptions)
@flags_of(CatalogOptions)
@general("Store the result here.")
@flags_of(EngineOptions)
@flags_of(Tuning, only=LIMITS)
def command(input: tuple[str, ...], **values: Any) -> None:
    """Find what the same customers buy in place of each item.

    basketry substitutes sales.csv --basket receipt --item sku --customer card --within category
    """
    invocation, paths = Invocation.of(values), list(input)
    request = PairRequest.of(SubstituteOptions, **given(values))
    from basketry.cli import running
    from basketry.cli.explaining import show_explained
    from basketry.pipeline.pairs.substitutes import substitutes

    reads = running.Reads(paths, request.items.input, request.items.catalog)
    running.finish(
        invocation,
        lambda engine: substitutes(engine, paths, request),
        reads,
        show=show_explained,
        rows=request.shown,
    )
