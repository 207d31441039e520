"""What differs between the segments of a result, from its counts alone: the items, and the links."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance import LEVEL
from basketry.core.chance.binomial import Numbers
from basketry.core.chance.differences import Shares, difference_interval, q_values
from basketry.core.ordering import distinct_itemsets, item_order
from basketry.errors import InputError
from basketry.output.comparison.segments import OTHERS, Segments
from basketry.output.comparison.totals import SHAPES, Totals, counted_rows, summed
from basketry.store.chance import chance_of
from basketry.store.readable import Readable

__all__ = ["SHAPES", "Comparison", "Segments", "compare"]


class Comparison(NamedTuple):
    """Segment `a` against `b`. In both tables the clearest differences come first."""

    a: str
    b: str
    # What `rows` are: rules, or else itemsets or companions.
    table: str
    rows: pa.Table
    items: pa.Table
    has_customers: bool

    @property
    def differing(self) -> int:
        return int(np.sum(self.rows["q_value"].to_numpy() <= LEVEL))

    @property
    def moved_items(self) -> pa.Table:
        return self.items.filter(pc.less_equal(self.items["q_value"], LEVEL))

    @property
    def changed_links(self) -> pa.Table:
        """The rows whose link differs beyond chance: the clearest first, and one for each set of items."""
        changed = self.rows.filter(pc.less_equal(self.rows["link_q_value"], LEVEL)).sort_by("link_q_value")
        return changed.take(np.sort(distinct_itemsets(changed))) if len(changed) else changed


def compare(result: Readable, pairs: Sequence[tuple[Any, Any]]) -> Iterator[Comparison]:
    """Compare each pair of segments, in one read. A second that is None stands for all the others."""
    table = _compared_table(result)
    segments, chance = Segments(result, "itemsets"), chance_of(result)
    places = [segments.pair(a, b) for a, b in pairs]
    named = sorted({place for pair in places for place in pair if place is not None})
    totals = {
        name: summed(counted_rows(result, name, segments, chance.baseline), segments, named)
        for name in (table, "items")
    }
    has_customers = "customers" in result.schema("pairs" if table == "companions" else table).names
    searched = chance.searched._replace(segments=1)

    def log_tests(name: str, rows: pa.Table) -> Numbers:
        if name == "items":
            return math.log(max(result.manifest["items"], 1))
        if name == "companions":
            return float(searched.log_rules(np.array([2]))[0])
        lengths = sum(pc.list_value_length(side).to_numpy().astype(int) for side in rows.columns)
        return (searched.log_rules if name == "rules" else searched.log_itemsets)(np.asarray(lengths))

    def compared(name: str, a: int, b: int | None) -> pa.Table:
        rows, sums = totals[name]
        first = sums[:, named.index(a)]
        second = np.delete(sums, named.index(a), 1).sum(axis=1) if b is None else sums[:, named.index(b)]
        both = Totals(*first), Totals(*second)
        covered = (both[0].passes + both[1].passes > 0) & (both[0].base > 0) & (both[1].base > 0)
        rows, both = rows.filter(covered), (Totals(*first[:, covered]), Totals(*second[:, covered]))
        return _judged(rows, name, *both, log_tests(name, rows), has_customers)

    return (
        Comparison(
            segments.names[a],
            OTHERS if b is None else segments.names[b],
            table,
            compared(table, a, b),
            compared("items", a, b),
            has_customers,
        )
        for a, b in places
    )


def _compared_table(result: Readable) -> str:
    if not result.manifest.get("by"):
        raise InputError("This result has no segments to compare. Mine it with --by COLUMN.")
    if result.kind.name in ("rules", "itemsets"):
        return "rules" if result.has("rules") and result.rows("rules") else "itemsets"
    if result.has("pairs"):
        return "companions"
    raise InputError(
        "This result lacks the counts that a comparison needs. Make it again with `basketry mine --by` or "
        "`basketry companions --by`."
    )


def _judged(
    rows: pa.Table, table: str, a: Totals, b: Totals, log_tests: Numbers, has_customers: bool
) -> pa.Table:
    shape, columns = SHAPES[table], dict[str, Any]()
    for side, totals in (("a", a), ("b", b)):
        columns |= {
            f"freq_{side}": totals.freq.astype(np.int64),
            f"{shape.base}_{side}": totals.base.astype(np.int64),
            f"{shape.share}_{side}": totals.freq / totals.base,
        }
    shares = Shares(a.freq, a.base), Shares(b.freq, b.base)
    repeats = np.maximum((a.squares + b.squares) / np.maximum(a.freq + b.freq, 1), 1)
    low, high = difference_interval(*shares, repeats)
    columns |= {
        "difference": shares[1].share - shares[0].share,
        "difference_low": low,
        "difference_high": high,
    }
    columns["q_value"] = q_values(*shares, log_tests, repeats)
    if table != "items":
        columns |= _link_columns(a, b, np.broadcast_to(log_tests, len(rows)), repeats)
    if has_customers:
        columns |= {"customers_a": a.customers.astype(np.int64), "customers_b": b.customers.astype(np.int64)}
    # Many rows share a q_value. Of those, the clearest has the interval that lies furthest from 0.
    order = np.lexsort([item_order(rows), np.minimum(-low, high), columns["q_value"]])
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | columns).take(order)


def _link_columns(a: Totals, b: Totals, log_tests: np.ndarray, repeats: np.ndarray) -> dict[str, pa.Array]:
    """Whether the baskets fall on the two sides as the expected ones do. That needs some on each.

    One customer's few huge baskets can multiply what one side expects. So a link must differ with and without
    the allowance for size: it is tested against whichever share between those two is nearest.
    """
    tested, chances = (a.expected > 0) & (b.expected > 0), np.zeros(len(repeats))
    first, second = (Totals(*(column[tested] for column in side)) for side in (a, b))
    sized, plain = (
        own / (own + other)
        for own, other in (
            (first.expected, second.expected),
            (first.plainly_expected, second.plainly_expected),
        )
    )
    seen = first.freq / np.maximum(first.freq + second.freq, 1)
    share = np.clip(seen, np.minimum(sized, plain), np.maximum(sized, plain))
    shares = Shares(first.freq, share), Shares(second.freq, 1 - share)
    chances[tested] = q_values(*shares, log_tests[tested], repeats[tested])
    lifts = {
        f"adjusted_lift_{side}": pa.array(
            each.freq / np.maximum(each.expected, 1e-300), mask=each.expected == 0
        )
        for side, each in (("a", a), ("b", b))
    }
    return lifts | {"link_q_value": pa.array(np.where(tested, chances, 1.0))}
