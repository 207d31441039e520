from typing import Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given
from basketry.options import CatalogOptions, EngineOptions, InputOptions, Tuning
from basketry.options.commands.bundles import BundleOptions, BundleRequest
from basketry.options.commands.companions import LIMITS


@click.command("bundles")
@click.argument("input", nargs=-1)
@flags_of(BundleOptions)
@flags_of(InputOptions)
@flags_of(CatalogOptions)
@general("Store the result here.")
@flags_of(EngineOptions)
@flags_of(Tuning, only=LIMITS)
def command(input: tuple[str, ...], **values: Any) -> None:
    """Find sets that sell together beyond what their best part explains, by the money in that excess.

    basketry bundles sales.csv --basket receipt --item sku --value price
    """
    invocation, request, paths = Invocation.of(values), BundleRequest.of(**given(values)), list(input)
    from basketry.cli import running
    from basketry.cli.explaining import show_explained
    from basketry.pipeline.bundles import bundles

    reads = running.Reads(paths, request.rules.input, request.rules.catalog)
    running.finish(invocation, lambda engine: bundles(engine, paths, request), reads, show=show_explained)
