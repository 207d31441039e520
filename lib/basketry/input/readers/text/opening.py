"""Telling whether text holds a basket on each line, or a table."""

from dataclasses import replace
from typing import Any

from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.input.detect.advice.doubts import check_lines
from basketry.input.detect.shape.lines import has_table_header, lines_of
from basketry.input.files import WORKBOOK, Files
from basketry.input.readers.text.delimited import TextTable
from basketry.input.readers.text.splits import SheetSplit
from basketry.input.readers.text.text import Text
from basketry.options import InputOptions


def open_text(
    engine: Engine, files: Files, options: InputOptions
) -> tuple[Table | Text, InputOptions, dict[str, Any]]:
    """The input, the options with what its text settles, and a description. A separator is then a cell's."""
    text = Text(engine, files, options)
    described = {} if files.format == WORKBOOK else {"encoding": options.encoding or "utf-8"}
    if isinstance(text.first, SheetSplit) and text.first.kind == "arff":
        options = replace(
            options, header=True, title_rows=0, footer_rows=0, layout=options.layout or "attributes"
        )
        described["format"] = "arff"
    elif not options.basket and options.layout in (None, "lines"):
        unsaid = replace(options, header=None)
        if options.layout or options.header is False or not has_table_header(lines_of(text.head, unsaid)):
            check_lines(lines_of(text.head, options), options)
            return text, replace(options, layout="lines"), described
    table = TextTable(text, options)
    if text.head.cells is None and len(table.header.names) > 1:
        described["separator"] = table.header.separator
        if options.separator == table.header.separator:
            options = replace(options, separator=None)
    return table, options, described
