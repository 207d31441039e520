from typing import TYPE_CHECKING, Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given
from basketry.options import CatalogOptions, EngineOptions, InputOptions
from basketry.options.serving import Trial

if TYPE_CHECKING:
    from basketry.pipeline.serving.evaluate import Evaluation

_SETTINGS_SHOWN = 12
_FORMATS = {
    "min_count": ",",
    "min_confidence": "g",
    "max_length": "d",
    "rank_by": "",
    "rules": ",",
    "served": ".1%",
    "hit_rate": ".1%",
    "hit_rate_filled": ".1%",
}


@click.command("evaluate")
@click.argument("result")
@click.argument("input", nargs=-1)
@flags_of(Trial)
@flags_of(InputOptions)
@flags_of(CatalogOptions, only=("catalog", "level", "by"))
@general(overwrite=False)
@flags_of(EngineOptions)
def command(result: str, input: tuple[str, ...], **values: Any) -> None:
    """Hide an item in each basket of INPUT, and count how often RESULT suggests it."""
    invocation = Invocation.of(values)
    from basketry.cli import printing, running
    from basketry.pipeline.serving.evaluate import evaluate_result

    evaluation = running.on_engine(
        invocation, lambda engine: evaluate_result(engine, result, list(input), given(values))
    )
    if invocation.json:
        printing.show_json(evaluation.summary)
    else:
        _show(evaluation)


def _show(evaluation: "Evaluation") -> None:
    from basketry.cli.printing import say, show_facts, show_table

    best, shown = evaluation.best, evaluation.settings[:_SETTINGS_SHOWN]
    show_facts(
        {
            "Carts": f"{evaluation.carts:,}, each with one item hidden",
            "Suggestions": f"{evaluation.limit:,} for a cart",
            "Best sellers": f"{evaluation.best_sellers:.1%} hits",
        }
    )
    columns = {name: [format(getattr(each, name), spec) for each in shown] for name, spec in _FORMATS.items()}
    columns["interval"] = ["{:.1%} to {:.1%}".format(*each.interval) for each in shown]
    more = f" (--json has all {len(evaluation.settings)})" if len(evaluation.settings) > len(shown) else ""
    show_table(f"Settings, the chosen one first{more}", columns, set(columns) - {"rank_by"})
    (low, high), baseline = best.interval, evaluation.best_sellers
    verdict = "beats" if low > baseline else "loses to" if high < baseline else "is within the noise of"
    say(f"\nThe chosen setting {verdict} best sellers.")
    say(f"Serve it with --rank-by {best.rank_by} --fill, from this result:\n  {evaluation.command}")
