from typing import TYPE_CHECKING, Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given, taken
from basketry.options import EngineOptions, InputOptions, Ranking, TimedOptions, Tuning
from basketry.options.commands.serving import HistoryOptions

if TYPE_CHECKING:
    from basketry.store.manifest import Manifest


@click.command("recommend")
@click.argument("result")
@click.argument("input", nargs=-1)
@flags_of(Ranking)
@general("Store the suggestions for every basket of INPUT here.")
@flags_of(HistoryOptions)
@flags_of(InputOptions)
@flags_of(TimedOptions, only=("catalog", "join", "on", "level", "by", "customer", "time"))
@flags_of(EngineOptions)
@flags_of(Tuning, only=("min_results",))
def command(result: str, input: tuple[str, ...], **values: Any) -> None:
    """Rank items to add to one cart, or to every basket of INPUT.

    basketry recommend out/shop --cart gin limes --limit 5

    After `mine --predict`, each row gets one value of that column.
    """
    invocation, limits = Invocation.of(values), taken(Tuning, values)
    options = given(values)
    if ("cart" in options) == (invocation.output is not None):
        raise click.UsageError("Give --cart ITEM... for one cart, or INPUT with -o for many.")
    if "cart" in options:
        # A flag takes one value, so the cart's further items arrive as arguments.
        options["cart"] += input
    from basketry.cli import running
    from basketry.pipeline.serving.recommend import Asked, recommend_all

    asked = Asked.of(options)
    if asked.ranking.cart:
        _one_cart(result, asked.ranking, invocation)
    else:
        running.finish(
            invocation, lambda engine: recommend_all(engine, result, list(input), asked, limits), show=_show
        )


def _one_cart(path: str, ranking: Ranking, invocation: Invocation) -> None:
    from basketry.cli import printing
    from basketry.engine.embedded import EmbeddedEngine
    from basketry.output.display import shown_columns
    from basketry.pipeline.serving.recommend import recommend_one
    from basketry.results import RECOMMENDATIONS
    from basketry.store.result import open_result

    result = open_result(path)
    rows, unused, labels = recommend_one(EmbeddedEngine(invocation.engine.memory), result, ranking)
    if invocation.json:
        printing.show_json(
            {"suggestions": rows.to_pylist(), "unused": unused, "exact": result.manifest["exact"]}
        )
    elif not len(rows):
        printing.say("No rule suggests anything for this cart. --fill --limit 5 would give best sellers.")
    else:
        names = ("rank", "item", "confidence", "lift", "antecedent")
        columns = shown_columns(rows, labels, RECOMMENDATIONS, result.manifest, names)
        if "source" in rows.column_names:
            columns["source"] = [source.replace("_", " ") for source in rows["source"].to_pylist()]
        printing.show_table(f"Suggestions{_approximate(result.manifest)}", columns, RECOMMENDATIONS.figures)


def _show(manifest: dict[str, Any], _tops: Any, _labels: Any, output: str) -> None:
    from basketry.cli.printing import show_facts

    show_facts(
        {
            "Carts": manifest["baskets"],
            "Carts with no suggestion": manifest["carts_without_suggestions"],
            "Suggestions": f"{manifest['recommendations']:,}{_approximate(manifest)}",
            "Stored in": output,
        }
    )


def _approximate(manifest: "Manifest | dict[str, Any]") -> str:
    return "" if manifest["exact"] else " (from approximate rules)"
