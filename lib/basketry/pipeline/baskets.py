"""One run of `baskets`: from some items of a result back to the baskets that hold them."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from basketry.core.items.blocks import Fingerprint
from basketry.core.items.labels import Cleaning
from basketry.core.items.names import ItemNames, is_pattern
from basketry.engine import Engine, Rows
from basketry.errors import InputError
from basketry.input import Input
from basketry.input.replay import replaying
from basketry.input.table import find
from basketry.options import CatalogOptions, InputOptions, split_options
from basketry.options.commands.baskets import BasketQuery
from basketry.options.commands.sequences import durations_in
from basketry.passes.holding import Following, Holding
from basketry.passes.packing import Packing
from basketry.pipeline.outcome import Data, Outcome
from basketry.pipeline.result import BaseResult
from basketry.pipeline.sequences import packing_of
from basketry.pipeline.serving.items import KnownItems
from basketry.results.baskets import BasketsKind
from basketry.run_log import RunLog, log, plural
from basketry.store.readable import Readable
from basketry.store.result import open_result

_ASKING_CATALOGS = {"level", "exclude", "where", "by", "customer", "time"}


class Listing(NamedTuple):
    result: Readable
    kind: BasketsKind
    rows: Rows
    # How many baskets were searched.
    among: int
    # Whether the result's own input now gives other baskets. None if another input or reading was asked for.
    changed: bool | None
    release: Callable[[], None]

    def first(self, limit: int | None = None) -> pa.Table:
        rows = self.kind.leading(self.rows.batches.iterate(), self.result.manifest, limit)
        return self.rows.schema.empty_table() if rows is None else rows


def list_baskets(engine: Engine, given: Any, data: Data, options: dict[str, Any]) -> Listing:
    """`given` is a result of either API, or its path. `options` may have `to` and `overwrite`."""
    options = {"with_" if name == "with" else name: value for name, value in options.items()}
    to, overwrite = options.pop("to", None), options.pop("overwrite", False)
    query, reading, catalog = split_options(options, BasketQuery, InputOptions, CatalogOptions)
    result = given.outcome if isinstance(given, BaseResult) else open_result(given, engine)
    if result.has("recommendations"):
        raise InputError("This result holds suggestions. Give the result that they were made from.")
    flags = reading.given() | catalog.given()
    input = _input(engine, result, data, flags)
    if to is not None:
        _check_target(to, input)
    columns, item_type = _columns(input), input.cleaning(pa.array([], input.source.item_type)).type
    schema = pa.schema(
        [*columns.values(), ("items", pa.list_(pa.list_(item_type) if input.histories else item_type))]
    )
    steps = _steps(query.with_, result) if input.histories else [query.with_]
    names = [name for step in steps for name in step]
    choices = _choices(names, result, input, is_same_input=not data and not flags)
    if input.histories:
        gaps, packing = packing_of(input, durations_in(result.manifest["request"]))
        holding: Holding = Following(
            choices, query.exactly, packing, list(columns), schema, list(map(len, steps)), gaps
        )
    else:
        packing = Packing(input.cleaning, input.options.max_basket_size)
        holding = Holding(choices, query.exactly, packing, list(columns), schema)
    with RunLog().timed("Find the baskets"):
        rows, seen, cache = holding.holders(input.source)
    changed = None if data or flags else _warn_if_changed(result, seen, input.histories)
    kind = BasketsKind(schema.names[:-1])
    if to is not None:
        from basketry.output.export import write_rows

        write_rows(rows, kind, to, overwrite, result)
    return Listing(result, kind, rows, seen.baskets, changed, cache.release)


def _warn_if_changed(result: Readable, seen: Fingerprint, has_histories: bool) -> bool:
    """The oldest results have no fingerprint, and only their count can tell."""
    noun = "customer" if has_histories else "basket"
    count = result.manifest["customers"] if has_histories else result.manifest["baskets"]
    if seen.baskets == count and seen.text == result.manifest.get("fingerprint", seen.text):
        return False
    log.warning(
        "The input has changed since this result was made, so the baskets may not be those that it "
        "counted. It had %s then, and has %s now.",
        plural(count, noun),
        "as many, with other contents," if seen.baskets == count else f"{seen.baskets:,}",
    )
    return True


def _input(engine: Engine, result: Readable, data: Data, flags: dict[str, Any]) -> Input:
    if isinstance(result, Outcome) and result.input.data:
        # A result that this process made still has its tables in memory, and its own expressions.
        own = result.input
        data, flags = data or own.data, own.options.given() | own.catalog.given() | flags
        if flags.get("bins") == own.options.bins:
            del flags["bins"]
    elif not (result.manifest["request"] | flags).keys() & _ASKING_CATALOGS:
        # The result has its labels, so a catalog that gave nothing else need not be there any more.
        flags = {"catalog": (), "label": None} | flags
    return replaying(engine, result.manifest, data, flags, keys=True, histories=result.has("sequences"))


def _check_target(to: str | os.PathLike[str], input: Input) -> None:
    from basketry.output.export import extension_of

    extension_of(to)
    if os.path.realpath(os.path.expanduser(to)) in map(os.path.realpath, input.files):
        raise InputError(f"--to {os.fspath(to)} is among the files that are read. Choose another name.")


def _columns(input: Input) -> dict[str, pa.Field]:
    """The columns that stand before the items, by their names in the source's batches."""
    source, customer = input.source, input.catalog.customer
    # Baskets without a key of their own have their items in its place, under the name `cart`.
    has_keys = source.table is not None and all(each.name in source.table.names for each in source.key_fields)
    found = {f"key_{at}": each for at, each in enumerate(source.key_fields) if has_keys}
    if customer and source.table is not None:
        found["customer"] = source.table.schema.field(find(source.table, customer))
    elif input.plan.miner == "cspade":
        found["customer"] = pa.field("customer", pa.string())
    found |= {"segment": source.segment_field} if source.segment_field else {}
    # The customer or the segment may be part of the key as well.
    first = {each.name.lower(): name for name, each in reversed(found.items())}
    return {
        name: pa.field("basket_items" if each.name.lower() == "items" else each.name, each.type)
        for name, each in found.items()
        if name in first.values()
    }


def _steps(given: Sequence[Any], result: Readable) -> list[Sequence[Any]]:
    """Each that was given is a step: a list, an item, or text as results show it, such as `a + b → c`."""
    known = KnownItems(result)
    items, steps = ItemNames(known.counts.labels, known.labels, Cleaning()), list[Sequence[Any]]()
    for each in given:
        if isinstance(each, str) and not len(items.places(each, patterns=False)):
            steps += [re.split(r" +\+ +", step.strip()) for step in re.split("→|->", each) if step.strip()]
        else:
            steps.append(each if isinstance(each, list | tuple) else [each])
    if not steps or not all(steps):
        raise InputError("--with: each step of the sequence needs an item.")
    return steps


def _choices(names: Sequence[Any], result: Readable, input: Input, is_same_input: bool) -> list[pa.Array]:
    """For each name, the mined items that it means. A shared label, or a pattern, means any of several."""
    known = KnownItems(result)
    items, cleaning = known.counts.labels, input.cleaning
    listed = ItemNames(items, known.labels, Cleaning(cleaning.from_text, cleaning.fold_case))

    def items_named(name: Any) -> pa.Array:
        if len(places := listed.places(name)):
            return items.take(places)
        if (place := known.place(name)) is not None:
            # Under --level, a product means its category.
            return items.take([place])
        if is_pattern(name) or (is_same_input and len(items) == result.manifest["items"]):
            raise InputError(f"--with: {listed.unknown(name, 'item of this result')}")
        return cleaning(cleaning.named([name], input.source.item_type)).drop_null()

    return list(map(items_named, names))
