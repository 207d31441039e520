from typing import TYPE_CHECKING, Any

import rich_click as click

from basketry.cli.flags import general, value_flag

if TYPE_CHECKING:
    import pyarrow as pa

    from basketry.output.comparison import Comparison
    from basketry.store.readable import Readable

_SHOWN = 10


@click.command("compare")
@click.argument("result")
@click.argument("a")
@click.argument("b", required=False)
@value_flag("--to", metavar="FILE", help="Write every row to a .csv, .jsonl, .parquet or .xlsx file.")
@value_flag("--table", metavar="items", help="Write the items, and not the rules, itemsets or companions.")
@general()
def command(result: str, a: str, b: str | None, to: str | None, table: str | None, **values: Any) -> None:
    """Test which items and links differ between segments A and B. B defaults to all the others.

    basketry compare out/stores Harbour University
    """
    from basketry.cli import printing
    from basketry.pipeline.compare import compare_segments
    from basketry.store.result import open_result

    stored = open_result(result)
    found, _ = compare_segments(stored, a, b, table, to, values["overwrite"])
    if values["json"]:
        printing.show_json(_summary(found, stored) | {"to": to})
        return
    printing.show_facts(_facts(found, stored) | ({"Written to": to} if to else {}))
    labels = stored.table("labels") if stored.has("labels") else None
    for title, rows, name in (
        ("Items that moved", found.moved_items, "items"),
        ("Links that changed", found.changed_links, found.table),
    ):
        if len(rows):
            _show(title, rows[:_SHOWN], name, found, labels, stored)


def _summary(found: "Comparison", stored: "Readable") -> dict[str, Any]:
    manifest, moved, changed = stored.manifest, found.moved_items, found.changed_links
    return {
        "by": manifest["by"],
        "a": found.a,
        "b": found.b,
        "table": found.table,
        "exact": manifest["exact"],
        "has_customers": found.has_customers,
        "items": {"compared": len(found.items), "moved": len(moved), "clearest": moved[:_SHOWN].to_pylist()},
        "links": {"changed": len(changed), "clearest": changed[:_SHOWN].to_pylist()},
        "compared": len(found.rows),
        "differing": found.differing,
        "clearest": found.rows[: min(found.differing, _SHOWN)].to_pylist(),
    }


def _facts(found: "Comparison", stored: "Readable") -> dict[str, Any]:
    from basketry.core.chance import LEVEL
    from basketry.output.comparison import SHAPES

    approximate = "" if stored.manifest["exact"] else " (approximate)"
    facts = {
        "A": found.a,
        "B": found.b,
        "Compared": f"{len(found.items):,} items and {len(found.rows):,} {found.table}{approximate}",
        "Items that moved": len(found.moved_items),
        "Links that changed": len(found.changed_links),
        "Differing": f"{found.differing:,} {found.table} in {SHAPES[found.table].share}, for either reason",
        "Test": f"a false discovery rate of {LEVEL:.0%}",
    }
    unknown = {"Shoppers": "every basket was taken as another shopper; --customer allows for repeat buyers"}
    return facts | ({} if found.has_customers else unknown)


def _show(
    title: str,
    rows: "pa.Table",
    table: str,
    found: "Comparison",
    labels: "pa.Table | None",
    stored: "Readable",
) -> None:
    from basketry.cli.printing import show_table
    from basketry.output.comparison import SHAPES
    from basketry.output.display import shown_columns
    from basketry.results.comparison import ComparisonKind

    (sides, base, share), values = SHAPES[table], rows.to_pylist()
    numbers = {
        f"{share} in {side.upper()}": [
            f"{row[f'{share}_{side}']:.1%} of {row[f'{base}_{side}']:,}" for row in values
        ]
        for side in "ab"
    }
    if table == "items":
        layouts = {
            "B - A (95% interval)": "{difference:+.1%} ({difference_low:+.1%} to {difference_high:+.1%})"
        }
    else:
        layouts = {"adjusted_lift in A, B": "{adjusted_lift_a:.2f}, {adjusted_lift_b:.2f}"}
    layouts |= {"customers in A, B": "{customers_a:,}, {customers_b:,}"} if found.has_customers else {}
    layouts |= {"q_value": "{q_value:.2g}"} if table == "items" else {"link_q_value": "{link_q_value:.2g}"}
    numbers |= {heading: [layout.format_map(row) for row in values] for heading, layout in layouts.items()}
    named = shown_columns(rows, labels, ComparisonKind(found.a, found.b), stored.manifest, sides)
    show_table(title, named | numbers, numbers)
