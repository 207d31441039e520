from typing import TYPE_CHECKING, Any

import rich_click as click

from basketry.cli.flags import general, value_flag

if TYPE_CHECKING:
    import pyarrow as pa

    from basketry.output.comparison import Comparison

_SHOWN = 10


@click.command("compare")
@click.argument("result")
@click.argument("a")
@click.argument("b", required=False)
@value_flag("--to", metavar="FILE", help="Write every row to a .csv, .jsonl, .parquet or .xlsx file.")
@general()
def command(result: str, a: str, b: str | None, to: str | None, **values: Any) -> None:
    """Test which rules differ between segments A and B of a --by result. B defaults to all the others."""
    from basketry.cli import printing
    from basketry.core.rules.differences import LEVEL
    from basketry.pipeline.compare import compare_segments
    from basketry.store.result import open_result

    stored = open_result(result)
    found = compare_segments(stored, a, b, to, values["overwrite"])
    clearest, exact = found.rows[: min(found.differing, _SHOWN)], stored.manifest["exact"]
    if values["json"]:
        about = {
            "by": stored.manifest["by"],
            "a": found.a,
            "b": found.b,
            "table": found.table,
            "exact": exact,
        }
        counts = {"compared": len(found.rows), "differing": found.differing}
        printing.show_json(about | counts | {"to": to, "clearest": clearest.to_pylist()})
        return
    facts = {
        "A": found.a,
        "B": found.b,
        "Compared": f"{len(found.rows):,} {found.table}{'' if exact else ' (approximate)'}",
        "Differing": f"{found.differing:,}, at a false discovery rate of {LEVEL:.0%}",
    }
    printing.show_facts(facts | ({"Written to": to} if to else {}))
    if len(clearest):
        _show(found, clearest, stored.table("labels") if stored.has("labels") else None)


def _show(found: "Comparison", clearest: "pa.Table", labels: "pa.Table | None") -> None:
    from basketry.cli.printing import show_table
    from basketry.output.comparison import COLUMNS
    from basketry.output.display import shown_columns
    from basketry.results.comparison import ComparisonKind

    (sides, base, share), rows = COLUMNS[found.table], clearest.to_pylist()
    numbers = {
        f"{share} in {side.upper()}": [
            f"{row[f'{share}_{side}']:.1%} of {row[f'{base}_{side}']:,}" for row in rows
        ]
        for side in "ab"
    }
    numbers["B - A (95% interval)"] = [
        f"{row['difference']:+.1%} ({row['difference_low']:+.1%} to {row['difference_high']:+.1%})"
        for row in rows
    ]
    numbers["q_value"] = [f"{row['q_value']:.2g}" for row in rows]
    named = shown_columns(clearest, labels, ComparisonKind(found.a, found.b), {}, sides)
    show_table("Clearest differences", named | numbers, numbers)
