"""Telling whether text holds a basket on each line or a table, and planning how to cut it into cells."""

import re
from dataclasses import replace

from basketry.input.columns import has_column
from basketry.input.detect import separators
from basketry.input.detect.repairs import have_affix, item_repairs
from basketry.input.detect.text.doubts import refuse_other_readings
from basketry.input.detect.text.header import WITNESSES, evident_header, likeliest_header
from basketry.input.detect.text.miners import miner_of
from basketry.input.layouts.literals import BRACKETED
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.records import NO_SEPARATOR, SEPARATORS
from basketry.input.readers.text.splits import Preview, Rows, SheetSplit
from basketry.input.readers.text.text import Text
from basketry.input.readers.text.top import (
    COMMENT,
    below_titles,
    column_names,
    header_at,
    row_naming,
    top_of_lines,
    trimmed,
)
from basketry.input.steps.repairs import KINDS, Repair, doubt
from basketry.input.values import has_repeats, kind_of, numbered
from basketry.options import InputOptions


def text_plan(text: Text, plan: ReadPlan, options: InputOptions, known: str | None = None) -> ReadPlan:
    """The plan of a table has `columns`. That of lines is complete."""
    is_unchosen = not (plan.sheet or plan.named_columns or plan.layout == "lines" or plan.header is False)
    if is_unchosen and text.workbook and len(text.workbook) > 1:
        rows = text.workbook.largest.head.cells or []
        if (at := evident_header(rows)) is not None:
            # These names choose the sheets.
            return _table_plan(text, replace(plan, columns=tuple(column_names(rows[at]))), options)
    first = text.sample(plan)[0]
    if isinstance(first, SheetSplit) and first.kind == "arff":
        layout = plan.layout or "attributes"
        plan = replace(plan, format="arff", layout=layout, header=True, title_rows=0, footer_rows=0)
    may_be_lines = plan.format != "arff" and not plan.basket and plan.layout in (None, "lines")
    if may_be_lines and (lines := _lines_plan(text, replace(plan, layout="lines"), options, known)):
        return lines
    return _table_plan(text, plan, options)


def _table_plan(text: Text, plan: ReadPlan, options: InputOptions) -> ReadPlan:
    has_comments = plan.header is False or bool(plan.title_rows) or plan.layout == "lines"
    declared, head = below_titles(text.sample(plan)[0].head, plan, has_comments)
    stated = declared or (options.separator if options.separator != "\n" else None)
    # With --items, the stated separator may be meant for the cell.
    tried = [stated, *SEPARATORS * bool(plan.items and not declared)] if stated else [*SEPARATORS, " "]
    named = [name for name in plan.named_columns if not has_column(text.files.folder_columns, name)]
    found = row_naming(head, named, tried) if plan.header is not False else None
    marks = [found[0]] if found else [stated] if stated else _separators(head)
    if plan.header is False:
        separator = marks[0]
        heads = [head, *(split.head for split in text.sample(plan)[1:])]
        width = max((len(trimmed(row)) for each in heads for row in each.rows(separator)[0]), default=1)
        columns = [f"column_{at + 1}" for at in range(max(width, 1))]
    else:
        top = header_at(head, *(found or likeliest_header(head, marks, plan)), plan)
        separator, columns = top.separator, list(top.columns)
    is_split = head.cells is None and separator != NO_SEPARATOR
    header = plan.header is not False
    return replace(plan, header=header, separator=separator if is_split else None, columns=tuple(columns))


def _lines_plan(text: Text, plan: ReadPlan, options: InputOptions, known: str | None) -> ReadPlan | None:
    """None if the text has the header of a table."""
    heads = [split.head.above_footer(plan.footer_rows) for split in text.sample(plan)]
    name, has_names = heads[0].name, top_of_lines(heads[0], plan).names is not None
    comments = () if has_names else _comments(heads, plan, options)
    plan = replace(plan, repairs=comments)
    bodies = [head.below(top_of_lines(head, replace(plan, header=None)).lines) for head in heads]
    lines = [line for body in bodies for line in body.text.split("\n")[bool(plan.header) : -1]]
    skipped = "[@#%]" if has_names else COMMENT if any(each.is_on for each in comments) else None
    lines = [line.strip() for line in lines if line.strip() and not (skipped and re.match(skipped, line))]
    miner = None if options.separator else miner_of(name, lines)
    if miner or has_names:
        miner, footer_rows = miner or "spmf", plan.footer_rows or 0
        return replace(plan, miner=miner, item_separator=options.separator or " ", footer_rows=footer_rows)

    stated = below_titles(heads[0], plan, False)[0] or options.separator
    joined = replace(bodies[0], text="".join(line + "\n" for line in lines))
    marks = [stated] if stated else _separators(joined, options.layout == "lines", known)
    top = bodies[0].rows(marks[0], WITNESSES)[0]
    if top and numbered(top[0]) == top[0] and plan.header is not False and _heads_items(top):
        plan, is_table = replace(plan, numbered_header=not plan.header), False
    else:
        is_table = any(evident_header(bodies[0].rows(mark, WITNESSES)[0]) is not None for mark in marks)
    if is_table and not options.layout and plan.header is not False:
        return None
    is_stated = stated or joined.cells or marks == [NO_SEPARATOR]
    how = "stated" if is_stated else "seen" if marks[0] in separators.bare(joined.text) else "assumed"
    plan = replace(plan, item_separator=marks[0], item_separator_is=how)
    tops = [top_of_lines(head, plan) for head in heads]
    files = [head.below(top.lines).rows(top.separator)[0] for head, top in zip(heads, tops, strict=True)]
    rows = [row for rows in files for row in rows if not (skipped and re.match(skipped, marks[0].join(row)))]
    if not (is_table and options.layout and not plan.header):
        asked = replace(options, separator=known) if known == marks[0] else options
        refuse_other_readings(joined, rows, tops[0].written, marks, asked)
    return replace(plan, repairs=comments + item_repairs(name, rows, options))


def _comments(heads: list[Preview], plan: ReadPlan, options: InputOptions) -> tuple[Repair, ...]:
    """Lines that start with # and a space are comments if the first line is one."""
    if options.comments is False or heads[0].cells is not None:
        return (Repair("comments", "off"),) * (options.comments is False)
    untitled = replace(plan, title_rows=None)
    lines = [line for head in heads for line in below_titles(head, untitled, False)[1].text.split("\n")[:-1]]
    found = list(filter(re.compile(COMMENT).match, lines))
    if not (found or options.comments):
        return (Repair("comments", "watched"),)
    if not options.comments and found[0] != lines[0]:
        raise doubt(heads[0].name, KINDS["comments"], found[0], True)
    state, example = "forced" if options.comments else "applied", "".join(found[:1])[:60]
    return (Repair("comments", state, changed=len(found), sampled=len(lines), before=example),)


def _separators(head: Preview, as_it_stands: bool = False, known: str | None = None) -> list[str]:
    """A line in brackets is one cell. So is one with affixes, unless it is to be read `as_it_stands`."""
    lines = [line for line in map(str.strip, separators.bare(head.text).split("\n")) if line]
    if (lines and all(map(BRACKETED.fullmatch, lines))) or (not as_it_stands and have_affix(lines)):
        return [NO_SEPARATOR]
    return separators.plausible_separators(lines, head.usual, known=known)


def _heads_items(rows: Rows) -> bool:
    """Item 1, Item 2, ... needs no flag, unless marks stand below it."""
    cells = {cell for row in rows[1:] for cell in row}
    are_switches = kind_of(list(cells - {"0", "1"})) == "switch" or cells <= {"", "0", "1"}
    return evident_header(rows) == 0 and not are_switches and 2 * sum(map(has_repeats, rows)) < len(rows)
