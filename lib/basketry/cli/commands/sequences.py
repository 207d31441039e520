from dataclasses import fields
from typing import Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given
from basketry.options import EngineOptions, InputOptions, TimedOptions, Tuning
from basketry.options.commands.companions import LIMITS
from basketry.options.commands.sequences import SequenceOptions, SequenceRequest


@click.command("sequences")
@click.argument("input", nargs=-1)
@flags_of(SequenceOptions)
@flags_of(InputOptions)
@flags_of(TimedOptions, only={each.name for each in fields(TimedOptions)} - {"by"})
@general("Store the result here.")
@flags_of(EngineOptions)
@flags_of(Tuning, only=LIMITS)
def command(input: tuple[str, ...], **values: Any) -> None:
    """Find what customers buy, or visitors and patients do, in order.

    basketry sequences sales.csv --customer card --time date --item sku --min-support 1% --max-gap 14d
    """
    invocation, request, paths = Invocation.of(values), SequenceRequest.of(**given(values)), list(input)
    from basketry.cli import running
    from basketry.pipeline.sequences import sequences

    reads = running.Reads(paths, request.input, request.catalog, histories=True)
    running.finish(invocation, lambda engine: sequences(engine, paths, request), reads)
