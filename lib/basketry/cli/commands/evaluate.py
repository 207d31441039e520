from typing import TYPE_CHECKING, Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given
from basketry.options import EngineOptions, InputOptions, TimedOptions
from basketry.options.commands.serving import HistoryOptions, Trial

if TYPE_CHECKING:
    from basketry.pipeline.serving.evaluation import Evaluation, PredictionEvaluation

_SETTINGS_SHOWN = 12
_VERDICTS = {"beats": "beats", "loses": "loses to", "ties": "is within the noise of"}
_RIVALS = {
    "best_sellers": "best sellers",
    "buy_again": "buying again",
    "rules_alone": "the rules alone",
    "commonest": "the commonest value",
}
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
@flags_of(HistoryOptions)
@flags_of(InputOptions)
@flags_of(TimedOptions, only=("catalog", "join", "on", "level", "by", "customer", "time"))
@general(overwrite=False)
@flags_of(EngineOptions)
def command(result: str, input: tuple[str, ...], **values: Any) -> None:
    """Hide an item in each basket of INPUT, and count how often RESULT suggests it.

    basketry evaluate out/trained sales.csv --where "date >= '2024-11-01'"

    Baskets that were mined are left out. After `mine --predict`, each row hides that column.
    """
    invocation = Invocation.of(values)
    from basketry.cli import printing, running
    from basketry.pipeline.serving.evaluate import evaluate_result
    from basketry.pipeline.serving.evaluation import Evaluation

    evaluation = running.on_engine(
        invocation, lambda engine: evaluate_result(engine, result, list(input), given(values))
    )
    if invocation.json:
        printing.show_json(evaluation.summary)
    elif isinstance(evaluation, Evaluation):
        _show(evaluation)
    else:
        _show_predictions(evaluation)


def _show(evaluation: "Evaluation") -> None:
    from basketry.cli.printing import say, show_facts, show_table

    best, shown = evaluation.best, evaluation.settings[:_SETTINGS_SHOWN]
    show_facts(
        {
            "Carts": f"{evaluation.carts:,}, each with one item hidden",
            "Left out": _left_out(evaluation.mined, "basket"),
            "Suggestions": f"{evaluation.limit:,} for a cart",
            "Best sellers": f"{evaluation.best_sellers:.1%} hits",
        }
    )
    columns = {name: [format(getattr(each, name), spec) for each in shown] for name, spec in _FORMATS.items()}
    columns["interval"] = ["{:.1%} to {:.1%}".format(*each.interval) for each in shown]
    more = f" (--json has all {len(evaluation.settings)})" if len(evaluation.settings) > len(shown) else ""
    show_table(f"Settings, the chosen one first{more}", columns, set(columns) - {"rank_by"})
    if methods := evaluation.methods:
        parts = dict(zip(("hits", "repeated", "new"), zip(*methods.values(), strict=True), strict=True))
        rates = {name: [f"{rate:.1%}" for rate in each] for name, each in parts.items()}
        names = [name.replace("_", " ") for name in methods]
        show_table(
            "Hits on items that the customer had bought, and on new ones", {"method": names} | rates, rates
        )
    say(f"\nThe chosen setting {_verdicts(evaluation.against)}.")
    if "rules_alone" in methods and methods["rules_alone"].hit_rate >= best.hit_rate_filled:
        say("The history adds no hits here. Evaluate without it.")
    elif evaluation.is_worth_serving:
        history = "a history and " if methods else ""
        say(f"Serve it with {history}--rank-by {best.rank_by} --fill, from this result:")
        say(f"  {evaluation.command}")
    else:
        say("These rules are not shown to help. More baskets, or lower thresholds, may give better ones.")


def _show_predictions(evaluation: "PredictionEvaluation") -> None:
    from basketry.cli.printing import say, show_facts, show_table

    commonest, confusion = evaluation.commonest, evaluation.confusion
    empty = f"; {evaluation.without_value:,} with no {evaluation.column}" if evaluation.without_value else ""
    show_facts(
        {
            "Rows": f"{evaluation.rows:,}, each with its {evaluation.column} hidden",
            "Left out": _left_out(evaluation.mined, "row") + empty,
            "Accuracy": "{:.1%} ({:.1%} to {:.1%})".format(evaluation.accuracy, *evaluation.interval),
            "Commonest value": f"{commonest.accuracy:.1%}, by always answering {commonest.value}",
            "Decided by a rule": f"{evaluation.served:.1%} of the rows",
        }
    )
    answers = list(next(iter(confusion.values())))
    counts = {answer: [f"{row[answer]:,}" for row in confusion.values()] for answer in answers}
    show_table(
        "Rows by their actual value (down) and their prediction (across)",
        {"actual": confusion} | counts,
        answers,
    )
    say(f"\nThe list of rules {_verdicts(evaluation.against)}.")
    if evaluation.is_worth_serving:
        say(f"To predict new rows, mine all that you have:\n  {evaluation.command}")


def _left_out(mined: int | None, noun: str) -> str:
    from basketry.run_log import plural

    return f"nothing; the mined {noun}s were not found" if mined is None else plural(mined, f"mined {noun}")


def _verdicts(against: dict[str, str]) -> str:
    *first, last = (f"{_VERDICTS[verdict]} {_RIVALS[rival]}" for rival, verdict in against.items())
    return f"{', '.join(first)} and {last}" if first else last
