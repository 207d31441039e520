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
    from basketry.output.comparison import SHAPES
    from basketry.output.display import shown_columns
    from basketry.pipeline.compare import compare_segments
    from basketry.results.comparison import ComparisonKind
    from basketry.store.result import open_result

    stored = open_result(result)
    found, _ = compare_segments(stored, a, b, table, to, values["overwrite"])
    if values["json"]:
        printing.show_json(_summary(found, stored) | {"to": to})
        return
    printing.show_facts(_facts(found, stored) | ({"Written to": to} if to else {}))
    labels = stored.table("labels") if stored.has("labels") else None
    for title, rows, name, about_links in (
        ("Items that moved", found.moved_items[:_SHOWN], "items", False),
        ("Links that changed", found.changed_links[:_SHOWN], found.table, True),
        ("Differing for either reason", found.rows[: min(found.differing, _SHOWN // 2)], found.table, False),
    ):
        if len(rows):
            kind, sides = ComparisonKind(found.a, found.b), SHAPES[name].sides
            numbers = _numbers(rows, name, about_links, found.has_customers)
            printing.show_table(
                title, shown_columns(rows, labels, kind, stored.manifest, sides) | numbers, numbers
            )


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


def _numbers(rows: "pa.Table", table: str, about_links: bool, has_customers: bool) -> dict[str, list[str]]:
    from basketry.output.comparison import SHAPES

    _, base, share = SHAPES[table]
    layouts = {
        f"{share} in {side.upper()}": f"{{{share}_{side}:.1%}} of {{{base}_{side}:,}}" for side in "ab"
    }
    if about_links:
        layouts["adjusted_lift in A, B"] = "{adjusted_lift_a:.2f}, {adjusted_lift_b:.2f}"
    else:
        layouts["B - A (95% interval)"] = (
            "{difference:+.1%} ({difference_low:+.1%} to {difference_high:+.1%})"
        )
    if has_customers:
        layouts["customers in A, B"] = "{customers_a:,}, {customers_b:,}"
    layouts |= {"link_q_value": "{link_q_value:.2g}"} if about_links else {"q_value": "{q_value:.2g}"}
    return {heading: list(map(layout.format_map, rows.to_pylist())) for heading, layout in layouts.items()}
