from typing import Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given
from basketry.options import CatalogOptions, EngineOptions, InputOptions, Request, RuleFilter, Search, Tuning
from basketry.options.commands.serving import Prediction

_PREDICTING_RULES_SHOWN = 100
_MAIN = ("min_support", "min_confidence", "basket", "item", "label", "by", "output")


@click.command("mine")
@click.argument("input", nargs=-1)
@click.option_panel("Most runs need only these", options=["--" + name.replace("_", "-") for name in _MAIN])
@flags_of(Search, apart=_MAIN)
@flags_of(RuleFilter, apart=_MAIN)
@flags_of(Prediction)
@flags_of(InputOptions, apart=_MAIN)
@flags_of(CatalogOptions, apart=_MAIN)
@general("Store the result here.", apart=_MAIN)
@flags_of(EngineOptions)
@flags_of(Tuning)
def command(input: tuple[str, ...], **values: Any) -> None:
    """Mine itemsets, and rules too when a rule flag is given.

    basketry mine sales.csv --basket receipt --item sku --min-support 1% --min-confidence 0.5 -o out/shop
    """
    invocation, request, paths = Invocation.of(values), Request.of(**given(values)), list(input)
    from basketry.cli import running
    from basketry.pipeline.mine import mine

    running.finish(
        invocation,
        lambda engine: mine(engine, paths, request),
        running.Reads(paths, request.input, request.catalog),
        request.tuning.algorithm,
        *((_show_predicting_rules, _PREDICTING_RULES_SHOWN) if request.prediction.predict else ()),
    )


def _show_predicting_rules(manifest: Any, tops: dict[str, Any], labels: Any, output: str | None) -> None:
    from basketry.cli import printing

    printing.show_result(manifest, {"rules": tops["rules"]}, labels, output)
    first = "The first rule that a row meets decides. With none, it" if manifest["rules"] else ""
    none = "No rule does better than the commonest value, beyond chance. Every row"
    printing.say(f"\n{first or none} gets {manifest['predicted']['commonest']}.")
