from typing import TYPE_CHECKING, Any

import rich_click as click

from basketry.cli.flags import Invocation, flags_of, general, given, value_flag
from basketry.options import CatalogOptions, EngineOptions, InputOptions
from basketry.options.commands.baskets import BasketQuery

if TYPE_CHECKING:
    from basketry.engine import Engine

_SHOWN = 20


class _WithSeveral(click.RichCommand):
    """--with takes all the words up to the next flag, where Click would take one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            follows_item = words[-2:-1] == ["--with"] or "".join(words[-1:]).startswith("--with=")
            words += ["--with", word] if follows_item and not word.startswith("-") else [word]
        return super().parse_args(ctx, words)


@click.command("baskets", cls=_WithSeveral)
@click.argument("result")
@click.argument("input", nargs=-1)
@flags_of(BasketQuery)
@value_flag("--to", metavar="FILE", help="Write every row to a .csv, .jsonl, .parquet or .xlsx file.")
@general()
@flags_of(InputOptions)
@flags_of(CatalogOptions, only=("catalog", "join", "on", "customer"))
@flags_of(EngineOptions)
def command(result: str, input: tuple[str, ...], **values: Any) -> None:
    """List the baskets that hold some items, from the result's own input or from INPUT.

    basketry baskets out/shop --with gin tonic

    On a result of `sequences`, it lists the customers who have those as steps, in that order.
    """
    invocation = Invocation.of(values)
    options = given(values) | {"overwrite": invocation.overwrite}
    from basketry.cli import printing, running
    from basketry.output.display import shown_columns
    from basketry.pipeline.baskets import list_baskets

    def work(engine: "Engine") -> None:
        found = list_baskets(engine, result, list(input), options)
        first, count, stored, to = found.first(_SHOWN), found.rows.size, found.result, options.get("to")
        found.release()
        if invocation.json:
            counts = {"baskets": count, "searched": found.among, "input_changed": found.changed}
            printing.show_json(counts | {"to": to, "first_baskets": first.to_pylist()})
            return
        more = {"Written to": to or "nothing; --to FILE writes them all"} if to or count > _SHOWN else {}
        noun = "Customers" if stored.has("sequences") else "Baskets"
        printing.show_facts({noun: f"{count:,} of {found.among:,}"} | more)
        if count:
            labels = stored.table("labels") if stored.has("labels") else None
            columns = shown_columns(first, labels, found.kind, stored.manifest, found.kind.brief)
            printing.show_table(f"First {noun.lower()}" if count > _SHOWN else noun, columns, ())

    running.on_engine(invocation, work)
