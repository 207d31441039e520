from typing import Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, taken
from basketry.options import CatalogOptions, EngineOptions, InputOptions, Tuning


@click.command("inspect")
@click.argument("input", nargs=-1)
@general(overwrite=False)
@flags_of(InputOptions)
@flags_of(CatalogOptions, only=("catalog", "join", "on", "label", "level"))
@flags_of(EngineOptions)
@flags_of(Tuning, only=("seed",))
def command(input: tuple[str, ...], **values: Any) -> None:
    """Show how an input is read, what stands out in it, and the command to mine it with.

    basketry inspect sales.csv
    """
    invocation = Invocation.of(values)
    groups = [taken(group, values) for group in (InputOptions, CatalogOptions, Tuning)]
    options = {name: value for group in groups for name, value in group.given().items()}
    from basketry.cli import printing, running
    from basketry.cli.inspection import show_inspection
    from basketry.pipeline.inspect import inspect_input

    found = running.on_engine(invocation, lambda engine: inspect_input(engine, list(input), options))
    if invocation.json:
        printing.show_json(found.summary())
    else:
        show_inspection(found)
