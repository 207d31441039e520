from typing import Any

import rich_click as click

from basketry.cli.flags import general, value_flag

_KEYWORDS = ("sort", "limit", "overwrite", "where", "memory")


@click.command("export")
@click.argument("result")
@value_flag("--table", metavar="NAME", help="The table to write. Default: the last that the result has.")
@value_flag("--to", required=True, metavar="FILE", help="A .csv, .jsonl, .parquet, .xlsx or .graphml file.")
@value_flag("--where", metavar="SQL", help='Write only the rows that pass, such as "lift > 2".')
@value_flag("--sort", metavar="MEASURE", help="Put the highest of this column first.")
@value_flag("--limit", type=click.IntRange(1), metavar="N", help="Write only the first N rows.")
@value_flag("--memory", metavar="SIZE", help="What the rows may take, such as 256m. More are sorted on disk.")
@general()
def command(result: str, table: str | None, to: str, **values: Any) -> None:
    """Write a table of a result as CSV, JSON Lines, Parquet or Excel, or its map as GraphML.

    basketry export result --to rules.xlsx --where "adjusted_lift > 2"
    """
    from basketry.cli.printing import say, show_json
    from basketry.output.export import export, is_graph
    from basketry.store.result import open_result

    stored = open_result(result)
    rows = export(stored, table, to, **{name: values[name] for name in _KEYWORDS})
    table, exact = "links" if is_graph(to) else table or stored.kind.name, stored.manifest.get("exact", True)
    if values["json"]:
        show_json({"table": table, "rows": rows, "exact": exact, "to": to})
    else:
        say(f"Wrote {rows:,} {'' if exact else 'approximate '}{table} to {to}")
