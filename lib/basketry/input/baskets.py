"""From an input and its options to a Source."""

import codecs
from collections.abc import Sequence
from dataclasses import replace

from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import has_column
from basketry.input.detect.advice import array_columns, no_layout
from basketry.input.detect.shape.dialect import stated_separator
from basketry.input.files import FORMATS
from basketry.input.layouts.by_row import row_source
from basketry.input.layouts.lines import lines_source
from basketry.input.layouts.long import long_source
from basketry.input.layouts.long.filling import FilledTable
from basketry.input.layouts.long.first_rows import refuse_first_row_values, watching_first_rows
from basketry.input.layouts.long.ids import Ids
from basketry.input.layouts.selection import Wanted
from basketry.input.opening import Data, Opened, open_input
from basketry.input.source import Source
from basketry.input.table import MappedTable, own_columns
from basketry.input.where import Watcher
from basketry.options import CatalogOptions, InputOptions


def settled(engine: Engine, data: Data, options: InputOptions, catalog: CatalogOptions) -> Opened:
    """The input, once it is certain that the options say how to read it. They then have its layout."""
    _check(options, catalog)
    layout = "long" if options.item else "list" if options.items else options.layout
    opened = open_input(
        engine, data, replace(options, layout=layout, separator=stated_separator(options.separator))
    )
    table, options = opened.data, opened.options
    if options.bins and options.layout != "attributes":
        raise InputError("--bins belongs to --layout attributes.", *[{"layout": "attributes"}] * (not layout))
    if not isinstance(table, Table):
        for flag, value in (
            ("--by", catalog.by),
            ("--where", options.where),
            ("--customer", catalog.customer),
            ("--fill-down", options.fill_down),
        ):
            if value:
                raise InputError(
                    f"{flag} needs columns, and {table.files.name} is read as one basket on each line. If it "
                    "has a header, name its columns with --basket and --item, or with --items."
                )
        return opened
    if options.layout in (None, "list") and not options.items and len(arrays := array_columns(table)) == 1:
        options = replace(options, layout="list", items=arrays[0])
    elif options.layout == "lines" and len(own_columns(table)) == 1:
        # What spark.read.text gives.
        options = replace(options, layout="list", items=table.names[0])
    if options.layout is None or (options.layout == "list" and not options.items):
        raise no_layout(engine, table, options)
    # Spark's own tables have no order, and so no first rows.
    if opened.description["format"] in ("DataFrame", "table"):
        if options.fill_down:
            raise InputError(f"--fill-down needs rows in order, and {table.name} has none. Fill it in Spark.")
    else:
        wanted = Wanted(table, options, catalog)
        if options.layout == "long":
            refuse_first_row_values(engine, wanted)
            table = MappedTable(table, Ids.of(wanted).mended) if table.from_text else table
        table = FilledTable(replace(wanted, table=table)) if options.fill_down else table
        # Rows that one of Spark's connectors reads stay in the JVM, which can then skip files for --where.
        if options.layout == "long" and opened.description["format"] in ("memory", *FORMATS.values()):
            table = MappedTable(table, watching_first_rows(wanted))
    return replace(opened, data=table, options=options)


def source_of(
    engine: Engine,
    opened: Opened,
    catalog: CatalogOptions,
    keys: bool = False,
    value: str | None = None,
    watchers: Sequence[Watcher] = (),
) -> Source:
    data, options = opened.data, opened.options
    if value and options.layout != "long":
        raise InputError("--value needs a table with one item on each row. Give --basket and --item.")
    if isinstance(data, Table):
        make = long_source if options.layout == "long" else row_source
        source = replace(make(engine, Wanted(data, options, catalog, keys, value, watchers)), table=data)
    else:
        source = lines_source(data, keys)
    return replace(source, description={**opened.description, "layout": options.layout, **source.description})


def _check(options: InputOptions, catalog: CatalogOptions) -> None:
    """Refuse options that contradict each other, whatever the input."""
    try:
        "\n".encode(codecs.lookup(options.encoding or "utf-8").name)
    except (LookupError, UnicodeError):
        raise InputError(f"--encoding {options.encoding} is unknown. Try utf-8, cp1252 or utf-16.") from None
    if options.item and options.items:
        raise InputError("Give --item for one item on each row, or --items for a list of them, not both.")
    for flag, value, layout in (("--item", options.item, "long"), ("--items", options.items, "list")):
        if value and options.layout not in (None, layout):
            raise InputError(f"{flag} belongs to --layout {layout}, not to --layout {options.layout}.")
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
