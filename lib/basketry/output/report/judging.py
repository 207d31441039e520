"""What a result's counts say of its items, pairs and rules in each scope, where it does not store that."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance.links import Chance, link_columns, repeats_in
from basketry.core.chance.searched import Searched
from basketry.core.ordering import distinct_keys
from basketry.output.report.scopes import Scope, scoped_rows
from basketry.results import RULES
from basketry.results.kind import TableKind
from basketry.store.chance import chance_of
from basketry.store.readable import Readable

# A pair under a segment's threshold is still shown there, if it is in so many baskets.
_FEW_BASKETS = 5
_PAIR_COLUMNS = ("scope", "antecedent", "consequent", "freq", "antecedent_freq", "consequent_freq")
_CUSTOMERS = ("customers", "effective_customers")


def has_every_pair(result: Readable) -> bool:
    """Whether the itemsets have each pair that reaches the threshold."""
    asked = result.manifest.get("request") or {}
    is_cut = any(asked.get(name) is not None for name in ("top_k", "min_value", "min_customers"))
    return (
        asked.get("kind", "all") == "all"
        and asked.get("min_length", 1) <= 2 <= asked.get("max_length", 2)
        and not (is_cut or result.manifest.get("narrowed"))
    )


class Judge:
    def __init__(self, result: Readable, scopes: list[Scope]) -> None:
        self._result, self._scopes = result, scopes

    @cached_property
    def _chance(self) -> Chance:
        return chance_of(self._result)

    @cached_property
    def _pooled(self) -> Chance:
        return Chance(self._chance.baseline.pooled(), self._chance.searched._replace(segments=1))

    @cached_property
    def singles(self) -> pa.Table:
        """The `scope`, `item` and `freq` of each item that was counted there, frequent or not."""
        result, parts = self._result, []
        if result.has("items") and not self._scopes[0].name:
            sellers = result.table("items", ["item", "freq"])
            parts.append(sellers.append_column("scope", [np.zeros(len(sellers), np.int64)]))
        if result.has("itemsets"):
            counts, items = self._chance.baseline.item_freq(), self._chance.baseline.items
            for at, scope in enumerate(self._scopes):
                freq = counts[scope.place] if scope.name else counts.sum(axis=0)
                parts.append(
                    pa.table({"item": items, "freq": freq, "scope": np.full(len(freq), at)}).filter(freq > 0)
                )
        rows = pa.concat_tables(parts, promote_options="permissive")
        first, _ = distinct_keys([rows[name].combine_chunks() for name in ("scope", "item")])
        return rows.take(first)

    def passing(self, kind: TableKind) -> Iterator[pa.Table]:
        """A table's rows that pass in their scope. Totals, and the links of format 1, are judged here."""
        for rows in scoped_rows(self._result, kind.name, self._scopes):
            if not len(rows := rows.filter(rows["frequent"])):
                continue
            if "evidence" in rows.column_names or "evidence" not in kind.columns:
                yield rows
            else:
                yield (
                    self._judged(rows)
                    if kind is RULES
                    else _with(rows, self._tested(rows, "item_freq", self._chance.searched))
                )

    def pairs(self) -> Iterator[pa.Table]:
        """Each pair once, as a rule from its rarer item. `own_p_value` answers a question about one item."""
        found = self._pairs_of_itemsets()
        if self._result.has("rules") and not has_every_pair(self._result):
            found = self._each_once([*found, *self._pairs_of_rules()])
        for rows in filter(len, found):
            rows = self._judged(rows)
            one_item = self._pooled.searched._replace(antecedents=1)
            yield rows.append_column(
                "own_p_value", [self._tested(rows, "antecedent_freq", one_item)["p_value"]]
            )

    def _tested(self, pairs: pa.Table, trials: str, searched: Searched) -> dict[str, np.ndarray]:
        freq, among, expected = (pairs[name].to_numpy() for name in ("freq", trials, "expected_freq"))
        return link_columns(freq, among, expected, searched.log_rules(np.array([2])), repeats_in(pairs))

    def _judged(self, rules: pa.Table) -> pa.Table:
        """The rows come from one batch, so they are all totals or all in segments."""
        scopes = rules["scope"].to_numpy()
        if self._scopes[scopes[0]].name:
            judged = self._chance.of_rules(rules, np.array([each.place for each in self._scopes])[scopes])
        else:
            judged = self._pooled.of_rules(rules)
        judged["confidence"] = rules["freq"].to_numpy() / rules["antecedent_freq"].to_numpy()
        return _with(rules, judged)

    def _pairs_of_itemsets(self) -> Iterator[pa.Table]:
        known, scopes = self.singles["item"].combine_chunks(), len(self._scopes)

        def keys(items: pa.Array, scope: np.ndarray) -> pa.Array:
            return pc.add(pc.multiply(pc.index_in(items, known).cast(pa.int64()), scopes), scope)

        known_keys = keys(known, self.singles["scope"].to_numpy())
        for rows in scoped_rows(self._result, "itemsets", self._scopes):
            is_shown = pc.or_(rows["frequent"], pc.greater_equal(rows["freq"], _FEW_BASKETS))
            rows = rows.filter(pc.and_(pc.equal(pc.list_value_length(rows["items"]), 2), is_shown))
            if not len(rows):
                continue
            items = rows["items"].combine_chunks().flatten()
            places = pc.index_in(keys(items, np.repeat(rows["scope"].to_numpy(), 2)), known_keys)
            freq = self.singles["freq"].take(places).fill_null(0).to_numpy()
            rarer = 2 * np.arange(len(rows)) + (freq[1::2] < freq[::2])
            for side, at in (("antecedent", rarer), ("consequent", rarer ^ 1)):
                alone = pa.ListArray.from_arrays(np.arange(len(at) + 1, dtype=np.int32), items.take(at))
                rows = rows.append_column(side, alone).append_column(f"{side}_freq", [freq[at]])
            # A condensed result of format 1 may lack an item's own count.
            yield _pair_columns(rows).filter(freq[rarer] > 0)

    def _pairs_of_rules(self) -> Iterator[pa.Table]:
        for rows in scoped_rows(self._result, RULES.name, self._scopes):
            items = pc.add(*(pc.list_value_length(rows[side]) for side in ("antecedent", "consequent")))
            yield _pair_columns(rows.filter(pc.and_(rows["frequent"], pc.equal(items, 2))))

    def _each_once(self, parts: list[pa.Table]) -> Iterator[pa.Table]:
        """Totals and the rows of segments stay apart, since they have other columns."""
        are_totals = [(not self._scopes[rows["scope"][0].as_py()].name, rows) for rows in parts if len(rows)]
        for wanted in {is_total for is_total, _ in are_totals}:
            own = [rows for is_total, rows in are_totals if is_total == wanted]
            rows = pa.concat_tables(own, promote_options="permissive").sort_by("antecedent_freq")
            sides = [pc.list_flatten(rows[side]).combine_chunks() for side in ("antecedent", "consequent")]
            codes = np.asarray(pa.concat_arrays(sides).dictionary_encode().indices).reshape(2, -1)
            yield rows.take(
                distinct_keys([*map(pa.array, np.sort(codes, axis=0)), rows["scope"].combine_chunks()])[0]
            )


def _with(rows: pa.Table, columns: dict[str, np.ndarray]) -> pa.Table:
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | columns)


def _pair_columns(rows: pa.Table) -> pa.Table:
    return rows.select([name for name in (*_PAIR_COLUMNS, *_CUSTOMERS) if name in rows.column_names])
