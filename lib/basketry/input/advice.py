"""The layout flags that would fit a table."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input import values
from basketry.input.columns import folded, listed
from basketry.input.table import is_flat, own_columns
from basketry.input.text.dialect import are_spaced_codes, commonest_separator
from basketry.options import InputOptions


def array_columns(table: Table) -> list[str]:
    return [table.names[at] for at in own_columns(table) if pa.types.is_list(table.type_of(at))]


def guess_flags(table: Table) -> dict[str, Any]:
    if arrays := array_columns(table):
        return {"items": _named(arrays, values.LIST_WORDS) or arrays[0]}
    samples = {name: table.sample(at) for at, name in enumerate(table.names) if is_flat(table.type_of(at))}
    if len(samples) < 2:
        return {"items": next(iter(samples))} if samples else {}
    marks = [name for name, sample in samples.items() if _are_marks(sample) and not values.is_key_name(name)]
    marks = [name for name in marks if name.casefold() not in values.TOTALS]
    item = _item_column(list(samples))
    if len(marks) > 1 and 2 * len(marks) >= len(samples) and not item:
        return _wide("one-hot", table, marks)
    if slots := values.numbered(table.names):
        return _wide("lines", table, slots)
    texts = [name for name, sample in samples.items() if values.kind_of(sample) == "text"]
    lists = [name for name in texts if _are_lists(samples[name])]
    if cell := _named(lists, values.LIST_WORDS) or (not item and lists and lists[0]):
        return {"items": cell}
    item = item or _named(list(samples), values.LIST_WORDS)
    basket = _basket_columns({name: sample for name, sample in samples.items() if name != item})
    others = [name for name in samples if name not in basket]
    item = item or max(others, key=lambda name: (name in texts, len(set(samples[name]))), default=None)
    if item in lists and len(set(samples[basket[0]])) == len(samples[basket[0]]):
        return {"items": item}
    return {"basket": basket, "item": item} if item else {"basket": basket[:1], "item": basket[-1]}


def no_layout(table: Table, reading: InputOptions) -> InputError:
    missing = "--item or --items" if reading.basket else "flag"
    lines = [
        f"{table.name} is a table, and no {missing} says where its items are.",
        f"Its columns are: {listed(table.names)}.",
    ]
    if table.from_text:
        lines.append("If there is no header and every line is a basket, give --layout lines.")
    return InputError("\n".join(lines), *filter(None, [guess_flags(table)]))


def _wide(layout: str, table: Table, items: list[str]) -> dict[str, Any]:
    keys = tuple(name for name in table.names if name not in items)
    return {"layout": layout, **({"basket": keys} if keys else {})}


def _item_column(names: list[str]) -> str | None:
    described = (name for name in names if values.words(name)[-1:] in (["name"], ["description"]))
    return _named(names, values.ITEM_WORDS) or next(
        (name for name in described if values.words(name)[0] in values.ITEM_WORDS), None
    )


def _basket_columns(samples: dict[str, list[str]]) -> tuple[str, ...]:
    names = list(samples)
    if basket := _named(names, values.BASKET_WORDS):
        return (basket,)
    if person := _named(names, values.PERSON_WORDS):
        # One customer on one day is the nearest thing to a receipt.
        dates = [name for name in names if values.kind_of(samples[name]) == "date"]
        return (person, *dates[:1])
    keys = [name for name in names if values.is_key_name(name) and folded(name) != "column_1"]
    return ((keys or names)[0],)


def _named(names: Sequence[str], nouns: Sequence[str]) -> str | None:
    return next((name for noun in nouns for name in names if values.names_one_of(name, [noun])), None)


def _are_marks(sample: list[str]) -> bool:
    """Whether the values could say that an item is there: yes and no, or quantities that are often 0."""
    kind = values.kind_of(sample)
    present = {value.casefold() for value in sample} - values.MISSING
    small = all(len(value.removesuffix(".0")) <= 2 for value in present)
    return not present or kind == "switch" or (kind == "number" and (small or bool(present & {"0", "0.0"})))


def _are_lists(sample: list[str]) -> bool:
    bracketed = bool(sample) and all(value.startswith("[") for value in sample)
    return bracketed or commonest_separator(sample, least_share=0.3) is not None or are_spaced_codes(sample)
