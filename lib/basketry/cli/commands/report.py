from typing import Any

import rich_click as click

from basketry.cli.flags import general, value_flag


@click.command("report")
@click.argument("result")
@value_flag("--to", required=True, metavar="FILE.html", help="The page to write.")
@value_flag("--title", metavar="TEXT", help="The page's heading. By default it names the input.")
@general()
def command(result: str, to: str, title: str | None, **values: Any) -> None:
    """Write one self-contained HTML page about a result.

    basketry report result --to report.html --title "Spring range review"
    """
    from basketry.cli.printing import say, show_json
    from basketry.output.report import write_report
    from basketry.store.result import open_result

    write_report(open_result(result), to, values["overwrite"], title)
    if values["json"]:
        show_json({"to": to})
    else:
        say(f"Wrote {to}")
