from typing import Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, taken
from basketry.options import CatalogOptions, EngineOptions, RuleFilter, Tuning


@click.command("rules")
@click.argument("result")
@flags_of(RuleFilter, panel="Which rules")
@flags_of(CatalogOptions, only=("catalog",), panel="Which rules")
@general("Store the itemsets and the new rules here.")
@flags_of(EngineOptions)
@flags_of(Tuning, only=("max_results", "min_results"))
def command(result: str, **values: Any) -> None:
    """Make rules from stored itemsets, without mining again.

    basketry rules out/shop --min-confidence 0.7 --drop-redundant -o out/strong
    """
    invocation = Invocation.of(values)
    wanted, catalog, tuning = (taken(group, values) for group in (RuleFilter, CatalogOptions, Tuning))
    from basketry.cli import running
    from basketry.pipeline.rules import rules_of_stored

    running.finish(
        invocation, lambda engine: rules_of_stored(engine, result, wanted, catalog.catalog, tuning)
    )
