"""From an input and its options to a Source: detect, read, steps, layout."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import has_column
from basketry.input.detect.keys import KeyChecks
from basketry.input.detect.separators import stated_separator
from basketry.input.detect.table import table_plan
from basketry.input.files import FORMATS, TEXT
from basketry.input.items.rows import ItemRows
from basketry.input.layouts.by_row import row_source
from basketry.input.layouts.histories import histories_of
from basketry.input.layouts.lines import lines_source
from basketry.input.layouts.long import long_source
from basketry.input.layouts.selection import Wanted
from basketry.input.layouts.sequence_files import SEQUENCE_FILES
from basketry.input.layouts.utilities import utilities_source
from basketry.input.opening import Data, Opened, open_input
from basketry.input.plan import ReadPlan, Replay
from basketry.input.source import Source
from basketry.input.steps.own_rows import (
    Step,
    SteppedTable,
    clean_keys,
    fill_down,
    on_column,
    repaired_column,
)
from basketry.input.table import find
from basketry.options import CatalogOptions, InputOptions, flag


def open_baskets(
    engine: Engine,
    data: Data,
    options: InputOptions,
    catalog: CatalogOptions,
    join: Callable[[Table], Table],
    replay: Replay | None = None,
) -> Opened:
    """The input with its whole plan, and for a table the rows after the steps."""
    _check(options, catalog)
    layout = "long" if options.item else "list" if options.items else options.layout
    options = replace(options, layout=layout, separator=stated_separator(options.separator))
    opened = open_input(engine, data, options, replay)
    table, options, plan = opened.data, opened.options, opened.plan
    if options.bins and plan.layout != "attributes":
        raise InputError("--bins belongs to --layout attributes.", *[{"layout": "attributes"}] * (not layout))
    if isinstance(table, Table):
        joined = join(table)
        if replay:
            # Carts may lack the very column that the rules predict.
            bins = [each for each in options.bins if has_column(joined.names, each.rpartition("=")[0])]
            options = replace(options, bins=tuple(bins))
        wanted = Wanted(joined, replace(options, layout=plan.layout), catalog)
        if not (replay and replay.plan):
            plan = table_plan(engine, wanted, plan, replay and replay.separator)
        table = join(_after_steps(engine, table, wanted, plan))
    else:
        given = options.given() | catalog.given()
        for name in given.keys() & {"by", "where", "customer", "time", "join", "fill_down"}:
            raise InputError(
                f"{flag(name)} needs columns, and {table.files.name} is read as one basket on each line. "
                "If it has a header, name its columns with --basket and --item, or with --items."
            )
    return Opened(table, replace(options, layout=plan.layout, items=plan.items), plan, opened.files)


def _after_steps(engine: Engine, table: Table, wanted: Wanted, plan: ReadPlan) -> Table:
    """`wanted` also has the joined columns, which stand after the table's own."""
    # Spark's own tables have no order, and so no first rows.
    if plan.format in ("DataFrame", "table"):
        if plan.fill_down:
            raise InputError(f"--fill-down needs rows in order, and {table.name} has none. Fill it in Spark.")
        return table
    origins, names = wanted.table.origins, table.names
    key, steps = origins(wanted.basket) if plan.layout == "long" else [], list[Step]()
    filled = Wanted(table, wanted.options, wanted.catalog).columns(plan.fill_down, "--fill-down")
    for at in set(key).intersection(wanted.basket) if table.from_text else ():
        steps.append(
            on_column(at, partial(clean_keys, names[at] in plan.coded_keys, names[at] in plan.float_keys))
        )
    for repair in (each for each in plan.repairs if each.column and table.from_text):
        steps.append(on_column(find(table, repair.column), partial(repaired_column, [repair], table.name)))
    steps += [partial(fill_down, key, filled)] if filled else []
    if key:
        checks = KeyChecks.of(table, wanted, plan)
        checks.on_sample(engine, table)
        # Rows that one of Spark's connectors reads stay in the JVM, which can then skip files for --where.
        steps += [checks] if plan.format in ("memory", "arff", *FORMATS.values()) else []
    return SteppedTable(table, steps, key if filled else None) if steps else table


def source_of(
    engine: Engine,
    opened: Opened,
    catalog: CatalogOptions,
    keys: bool = False,
    value: str | None = None,
    on_rows: ItemRows | None = None,
    histories: bool = False,
) -> Source:
    data, plan = opened.data, opened.plan
    if value and plan.layout != "long":
        raise InputError("--value needs a table with one item on each row. Give --basket and --item.")
    if isinstance(data, Table):
        wanted = Wanted(data, opened.options, catalog, keys, value, on_rows, histories)
        source = long_source(engine, wanted) if plan.layout == "long" else row_source(engine, wanted, plan)
        source = replace(source, table=data)
    elif plan.miner in SEQUENCE_FILES:
        if not histories:
            raise InputError(
                f"{data.files.name} holds sequences in {'cSPADE' if plan.miner == 'cspade' else 'SPMF'}'s "
                "format, and this command reads baskets. `basketry sequences` finds what follows what in it."
            )
        source = SEQUENCE_FILES[plan.miner](engine, data, plan)
    elif plan.miner == "spmf-utilities":
        source = utilities_source(data, plan, keys)
    else:
        source = lines_source(data, plan, keys)
    source = histories_of(engine, source, catalog.customer, plan.layout) if histories else source
    return replace(source, description=_description(opened) | source.description | {"plan": plan.to_json()})


def _description(opened: Opened) -> dict[str, Any]:
    """The plan in brief, for the manifest."""
    plan = opened.plan
    facts = {
        "format": plan.format,
        "files": opened.files,
        "encoding": plan.encoding or ("utf-8" if plan.format in (TEXT, "arff") else None),
        "separator": plan.separator or (plan.item_separator if plan.layout == "lines" else None),
        "layout": plan.layout,
        "items": plan.items,
        "item_separator": plan.cell and plan.item_separator,
        "bins": list(plan.bins),
    }
    return {name: value for name, value in facts.items() if value}


def _check(options: InputOptions, catalog: CatalogOptions) -> None:
    """Refuse options that contradict each other, whatever the input."""
    if options.item and options.items:
        raise InputError("Give --item for one item on each row, or --items for a list of them, not both.")
    for name, value, layout in (("--item", options.item, "long"), ("--items", options.items, "list")):
        if value and options.layout not in (None, layout):
            raise InputError(f"{name} belongs to --layout {layout}, not to --layout {options.layout}.")
    if (options.item or options.layout == "long") and not (options.item and options.basket):
        raise InputError("A table with one item on each row needs both --basket COLUMN and --item COLUMN.")
    for name in (*options.item, *filter(None, [options.items])):
        if has_column(options.basket, name):
            raise InputError(f"--basket and --item both name {name}. They must be different columns.")
        if has_column(catalog.by, name):
            raise InputError(f"--by {name} names the items' own column. Give a column such as the store.")
    if options.separator and stated_separator(options.separator) == "\n" and not options.items:
        raise InputError("--separator newline parts the items in a cell. Name its column with --items.")
    if options.where is not None and not options.where.strip():
        raise InputError('--where is empty. Give a condition, such as "Quantity > 0".')
