from typing import Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, taken
from basketry.options import CatalogOptions, EngineOptions, InputOptions, Tuning


@click.command("inspect")
@click.argument("input", nargs=-1)
@general(overwrite=False)
@flags_of(InputOptions)
@flags_of(CatalogOptions, only=("catalog", "level"))
@flags_of(EngineOptions)
@flags_of(Tuning, only=("seed",))
def command(input: tuple[str, ...], **values: Any) -> None:
    """Show how an input is read, and how many itemsets each support would give."""
    invocation, paths = Invocation.of(values), list(input)
    options, catalog, tuning = (taken(group, values) for group in (InputOptions, CatalogOptions, Tuning))
    from basketry.cli import running
    from basketry.cli.inspection import show_inspection
    from basketry.pipeline.inspect import inspect

    found = running.on_engine(invocation, lambda engine: inspect(engine, paths, options, catalog, tuning))
    show_inspection(found, paths, options.given() | catalog.given())
