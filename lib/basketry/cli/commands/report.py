from typing import Any

import rich_click as click

from basketry.cli.flags import general


@click.command("report")
@click.argument("result")
@click.option("--to", required=True, metavar="FILE.html", help="The page to write.")
@general()
def command(result: str, to: str, **values: Any) -> None:
    """Write one self-contained HTML page about a result."""
    from basketry.cli.printing import say
    from basketry.output.report import write_report
    from basketry.store.result import open_result

    write_report(open_result(result), to, values["overwrite"])
    say(f"Wrote {to}")
