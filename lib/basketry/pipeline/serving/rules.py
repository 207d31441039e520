"""Gathering what a scorer needs: each segment's rules, those of all baskets, and the best sellers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import plain_type
from basketry.core.index import distinct
from basketry.core.items.labels import LabelCounts
from basketry.core.rules import measures
from basketry.core.serving.attributes import Attributes
from basketry.core.serving.ladder import Setting, setting_bits
from basketry.core.serving.offers import RULE_COLUMNS, sides_of
from basketry.core.serving.scorer import Scorer
from basketry.core.serving.walk import ALL_BASKETS, BEST_SELLERS, FIRST_SEGMENT
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError, LimitError, OutgrownError
from basketry.options import Search
from basketry.options.parsers import number
from basketry.pipeline.result import BaseResult
from basketry.pipeline.serving.items import attributes_of
from basketry.results import RULES
from basketry.store.manifest import Manifest
from basketry.store.readable import Readable
from basketry.store.result import open_result

MOST_RULES = 5_000_000
# At the peak of indexing: for each rule, and for each byte that it has as Arrow data.
_INDEXING_BYTES, _INDEXING_COPIES = 250, 2
_FEWER_RULES = "`basketry rules` with a higher --min-confidence, or with --drop-redundant, makes fewer rules."
_SIDES, _COUNTS = RULE_COLUMNS[:2], ["freq", "antecedent_freq", "consequent_freq"]
_THRESHOLDS = {
    "min_confidence": measures.confidence,
    "min_lift": measures.lift,
    "min_interest": measures.absolute_interest,
}


class Gathered(NamedTuple):
    """The arguments of a Scorer."""

    rules: pa.Table
    segments: pa.Array | None
    attributes: Attributes | None

    def scorer(self, rank_by: str) -> Scorer:
        return Scorer(self.rules, rank_by, self.segments, self.attributes)

    def with_best_sellers(self, items: LabelCounts, baskets: int, settings: int = 1) -> "Gathered":
        """Each is a rule with no left side, so its confidence is its support. All the settings keep it."""
        if self.attributes and self.attributes.target:
            items = items.take(np.asarray(self.attributes.of_target(items.labels)))
        count = len(items.counts)
        sides = _lists(items.labels[:0], np.zeros(count + 1)), _lists(items.labels, np.arange(count + 1))
        numbers = items.counts / baskets, np.ones(count), items.counts
        marks = np.full(count, (1 << settings) - 1), np.full(count, BEST_SELLERS)
        best = pa.table([*sides, *numbers, *marks], self.rules.column_names).cast(self.rules.schema)
        return self._replace(rules=pa.concat_tables([self.rules, best]))


@dataclass(frozen=True)
class RuleRows:
    """Rules that have not been read yet. With `by`, their segment is in the column `segment`."""

    tables: Iterable[pa.Table]  # at least one
    by: str | None
    # If every rule has its counts in every segment: how they were mined.
    summable: Manifest | None = None
    # If they were mined from an attribute table.
    attributes: Attributes | None = None

    @staticmethod
    def of_result(result: Readable) -> "RuleRows":
        manifest, by = result.manifest, result.manifest["by"]
        segment, attributes = [by, "frequent"] if by else [], attributes_of(manifest)
        if not result.has("companions"):
            rules = _read(result, "rules", [*RULE_COLUMNS, *_COUNTS[1:] * bool(by)], segment)
            return RuleRows(rules, by, manifest, attributes)
        if manifest.get("companion_level"):
            raise InputError(
                "These companions are categories, which a cart cannot hold. Leave out --companion-level, "
                "or use --level to have categories on both sides."
            )
        pairs = _read(result, "companions", ["item", "companion", *RULE_COLUMNS[2:]], segment)
        return RuleRows(map(_as_rules, pairs), by, None, attributes)

    @staticmethod
    def of_table(engine: Engine, table: Table, by: Sequence[str]) -> "RuleRows":
        """Rules that the user may have filtered, or given other columns."""
        names = table.names
        if missing := [name for name in RULE_COLUMNS if name not in names]:
            raise InputError(f"These are not Basketry's rules: they have no column {', '.join(missing)}.")
        # The segment stands before `frequent`, and the columns that a user adds come after it.
        before = names[: names.index("frequent")] if "frequent" in names else []
        segment = [name for name in by if name in names] or [n for n in before if n not in RULES.columns][-1:]
        kept = [*RULE_COLUMNS, *["frequent"] * ("frequent" in names)]
        columns = [names.index(name) for name in (*kept, *segment[:1])]
        tables = _tables(table.read(engine, columns).iterate(), table.schema_of(columns), [*kept, "segment"])
        return RuleRows(tables, segment[0] if segment else None)

    def fired_by(self, cart: pa.Array) -> "RuleRows":
        """The rules whose left side the cart holds. A few more tell which of its items start any rule."""

        def fired(rules: pa.Table) -> pa.Table:
            left = rules["antecedent"]
            places = pc.index_in(pc.list_flatten(left), cart).fill_null(-1).to_numpy()
            rows, kept = pc.list_parent_indices(left).to_numpy(), np.ones(len(rules), bool)
            kept[rows[places < 0]] = False
            held = np.flatnonzero((places >= 0) & _passing(rules)[rows])
            kept[rows[held[np.unique(places[held], return_index=True)[1]]]] = True
            return rules.filter(kept)

        return replace(self, tables=map(fired, self.tables))

    def gather(
        self,
        all_baskets: bool = False,
        settings: Sequence[Setting] = (Setting(),),
        engine: Engine | None = None,
    ) -> Gathered:
        """With `all_baskets`, the segments' rules are also summed, where they can be.

        The reading stops as soon as `engine` has no room to index what was read.
        """
        own, sums, manifest = [], [], self.summable if all_baskets and self.by else None
        count = nbytes = 0
        for rules in self.tables:
            passing = _passing(rules)
            rules = rules.append_column("settings", pa.array(setting_bits(rules, settings) * passing))
            own.append(rules if passing.all() else rules.filter(passing))
            sums += [_summed(rules)] if manifest else []
            nbytes += sum(indexing_bytes(len(each), each.nbytes) for each in (own[-1], *sums[-1:]))
            if engine:
                require_room(engine, nbytes, _FEWER_RULES)
            if (count := count + len(own[-1])) > MOST_RULES:
                raise LimitError(
                    f"Recommending holds the rules in every task, and takes at most {MOST_RULES:,} of them. "
                    + _FEWER_RULES
                )
        rules = pa.concat_tables(own)
        if not self.by:
            return Gathered(_rooted(rules, ALL_BASKETS), None, self.attributes)
        segments = pc.dictionary_encode(rules["segment"].combine_chunks(), "encode")
        parts = [_rooted(rules, np.asarray(segments.indices) + FIRST_SEGMENT)]
        if manifest:
            parts += [
                _rooted(_of_all_baskets(_summed(pa.concat_tables(sums)), manifest, settings), ALL_BASKETS)
            ]
        return Gathered(pa.concat_tables(parts), segments.dictionary, self.attributes)


def indexing_bytes(rules: int, arrow_bytes: int) -> int:
    """About the most memory that it takes to index so many rules, with the table that holds them."""
    return _INDEXING_BYTES * rules + _INDEXING_COPIES * arrow_bytes


def require_room(engine: Engine, nbytes: int, advice: str) -> None:
    """Refuse to index rules in more than --memory. Spark is no help, since its driver indexes them too."""
    try:
        # No task is at work yet, so the tasks' half of the memory is free as well.
        engine.require(nbytes / 2)
    except OutgrownError as error:
        allowed = f"{error.memory / 2**20:,.4g} MiB"
        raise LimitError(f"The rules need more than {allowed}. Give a higher --memory.\n  {advice}") from None


def readable(engine: Engine, given: Any) -> Readable:
    """A result of either Python API, with the rules that its `rules()` gives, or the result at a path."""
    if isinstance(given, str | os.PathLike):
        return open_result(given, engine)
    if not isinstance(given, BaseResult):
        raise InputError("Give a result of `mine`, `companions` or `load`, or the path of a stored one.")
    has_rules = given.outcome.has("rules") or given.outcome.has("companions")
    return (given if has_rules else given.with_rules()).outcome


def _read(result: Readable, table: str, columns: list[str], segment: list[str]) -> Iterator[pa.Table]:
    asked = [*columns, *segment]
    schema = result.schema(table).empty_table().select(asked).schema
    return _tables(result.batches(table, asked), schema, [*columns, "segment", "frequent"])


def _tables(batches: Iterable[pa.RecordBatch], schema: pa.Schema, names: list[str]) -> Iterator[pa.Table]:
    """Under the first of these names, and in the same types whatever wrote them."""
    plain = pa.schema(zip(names, map(plain_type, schema.types), strict=False))
    yield plain.empty_table()
    for batch in batches:
        yield pa.table(batch.columns, plain.names).cast(plain)


def _as_rules(companions: pa.Table) -> pa.Table:
    offsets = np.arange(len(companions) + 1)
    sides = [_lists(side.combine_chunks(), offsets) for side in companions.columns[:2]]
    return pa.table([*sides, *companions.columns[2:]], [*_SIDES, *companions.column_names[2:]])


def _lists(items: pa.Array, offsets: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(offsets.astype(np.int32), items)


def _passing(rules: pa.Table) -> np.ndarray:
    return rules["frequent"].to_numpy() if "frequent" in rules.column_names else np.ones(len(rules), bool)


def _rooted(rules: pa.Table, roots: Any) -> pa.Table:
    column = np.broadcast_to(roots, len(rules)).astype(np.int64)
    return rules.select([*RULE_COLUMNS, "settings"]).append_column("root", pa.array(column))


def _summed(rules: pa.Table) -> pa.Table:
    """One row for each rule: its counts added up, and the settings that keep it in some segment."""
    left, right = (distinct(side)[1] for side in sides_of(rules)[1])
    _, first, places = np.unique(left << 32 | right, return_index=True, return_inverse=True)
    summed = rules.select(_SIDES).take(first)
    for name, combine in (*((name, np.add) for name in _COUNTS), ("settings", np.bitwise_or)):
        column = np.zeros(len(first), np.int64)
        combine.at(column, places, rules[name].to_numpy())
        summed = summed.append_column(name, pa.array(column))
    return summed


def _of_all_baskets(summed: pa.Table, manifest: Manifest, settings: Sequence[Setting]) -> pa.Table:
    """The summed rules that reach the thresholds among all baskets too."""
    request, baskets = manifest["request"], manifest["baskets"]
    min_count = Search(request.get("min_support"), request.get("min_count")).count_for(baskets)
    summed = summed.filter(pc.greater_equal(summed["freq"], min_count))
    freq, left, right = (summed[name].to_numpy() for name in _COUNTS)
    counts, passes = (
        measures.Counts(freq, left, right, np.full(len(summed), baskets)),
        np.ones(len(summed), bool),
    )
    for name, ratio in _THRESHOLDS.items():
        passes &= measures.at_least(ratio, counts, number(request.get(name, 0)))
    for name, ratio in (("confidence", measures.confidence), ("lift", measures.lift)):
        summed = summed.append_column(name, pa.array(np.divide(*ratio(counts.cast(float)))))
    bits = summed["settings"].to_numpy() & setting_bits(summed, settings) * passes
    return summed.drop_columns("settings").append_column("settings", pa.array(bits)).filter(bits != 0)
