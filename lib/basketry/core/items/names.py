"""The items that a user means by an id, a label or a pattern."""

import difflib
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import Cleaning, cleaned_text, places_or_null, written
from basketry.errors import InputError
from basketry.run_log import log, plural

_NEAREST = 3
_SHARERS_SHOWN = 10
# difflib is slow, so it sees only the names that share the most runs of letters with what was typed.
_SHORTLIST = 200
_LONGEST_COMPARED = 60


class ItemNames:
    """Finds places in `items`. `labels` has `item` and `label`, and `counts` each item's baskets.

    An id counts before a label, both before one in another letter case, and a pattern last. An item may
    stand in `items` more than once.
    """

    def __init__(
        self,
        items: pa.Array,
        labels: pa.Table | None,
        cleaning: Cleaning,
        counts: np.ndarray | None = None,
    ) -> None:
        self._items, self._cleaning, self._counts = items, cleaning, counts
        self._labels = pa.nulls(len(items), pa.string())
        if labels is not None:
            self._labels = labels["label"].take(places_or_null(items, labels["item"])).combine_chunks()

    def places(self, name: Any, patterns: bool = True, any_case: bool = True) -> np.ndarray:
        """Of every item that the name means."""
        found = pc.equal(self._items, self._cleaning.named([name], self._items.type)[0])
        if not found.true_count:
            typed = self._spelled(pa.array([str(name)]))[0]
            found = pc.or_(*(pc.equal(names, typed).fill_null(False) for names in self._spelled_labels))
        if not found.true_count and any_case:
            for names in self._in_any_case(name):
                if names.null_count < len(names):
                    # Of `Tea` and `TEA`, `tea` means neither.
                    found = names.is_valid() if pc.count_distinct(names).as_py() == 1 else found
                    break
        if not found.true_count and patterns and is_pattern(name):
            pattern = ".*".join(map(_literal, cleaned_text(pa.array([name]))[0].as_py().split("*")))
            found = self._matching(f"(?s)^{pattern}$")
        return np.flatnonzero(found.fill_null(False).to_numpy(zero_copy_only=False))

    def candidates(self, name: Any) -> np.ndarray:
        """The places that the name means, or that decide whether it is ambiguous among further items."""
        alike = (np.flatnonzero(names.is_valid()) for names in self._in_any_case(name))
        return np.concatenate([self.places(name), *alike])

    def chosen(
        self, names: Sequence[Any], flag: str, among: str = "item", required: bool = False
    ) -> np.ndarray:
        """Which items any of the names means. One that means none is refused if `required`, or warned of."""
        chosen = np.zeros(len(self._items), bool)
        for name in names:
            chosen[places := self.places(name)] = True
            if not len(places):
                message = f"{flag}: {self.unknown(name, among)}"
                if required:
                    raise InputError(message)
                log.warning("%s", message)
        return chosen

    def one(self, name: Any, flag: str = "--cart") -> int | None:
        """The place of the one item with this id or label, if there is any."""
        places = self.places(name, patterns=False)
        if len(self._items.take(places).unique()) <= 1:
            return int(places[0]) if len(places) else None
        if self._counts is not None:
            places = places[np.argsort(-self._counts[places], kind="stable")]
        sharers = [
            f"{self._ids[at]}" + ("" if self._counts is None else f" ({plural(self._counts[at], 'basket')})")
            for at in places[:_SHARERS_SHOWN].tolist()
        ]
        more = ", ..." if len(places) > _SHARERS_SHOWN else ""
        raise InputError(
            f"{flag}: {len(places):,} items have the label {name!r}: {', '.join(sharers)}{more}. "
            "Give the id of the one that you mean."
        )

    def unknown(self, name: Any, among: str = "item") -> str:
        """Says that the name means no item, and offers the nearest names."""
        missing = f"no {among} {'matches' if is_pattern(name) else 'is named'} {name!r}."
        nearest = self.nearest(name)
        return f"{missing} The nearest: {', '.join(map(repr, nearest))}." if nearest else missing

    def nearest(self, name: Any) -> list[str]:
        typed = str(name).replace("*", " ").strip().lower()[:_LONGEST_COMPARED]
        names = pa.concat_arrays([self._labels, self._ids]).drop_null().unique()
        lowered, shared = pc.utf8_lower(names), np.zeros(len(names), np.int64)
        for run in {typed[at : at + 2] for at in range(max(len(typed) - 1, 1))}:
            shared += pc.match_substring(lowered, run).to_numpy(zero_copy_only=False)
        shortlist = names.take(np.lexsort((np.asarray(pc.utf8_length(names)), -shared))[:_SHORTLIST])

        def likeness(other: str) -> float:
            ratio = difflib.SequenceMatcher(None, typed, other.lower()[:_LONGEST_COMPARED]).ratio()
            return max(ratio, 0.6 + ratio / 3) if typed and typed in other.lower() else ratio

        ranked = sorted((-likeness(other), other) for other in shortlist.to_pylist())
        return [other for rank, other in ranked[:_NEAREST] if rank <= -0.6]

    @cached_property
    def _ids(self) -> pa.Array:
        return written(self._items)

    @cached_property
    def _spelled_labels(self) -> tuple[pa.Array, pa.Array]:
        """Alone, and with the id, as results show the items that would look alike: tea (17)."""
        with_id = pc.binary_join_element_wise(self._labels, " (", self._ids, ")", "")
        return self._spelled(self._labels), self._spelled(with_id)

    @cached_property
    def _lowered(self) -> list[tuple[pa.Array, pa.Array]]:
        return [(names, pc.utf8_lower(names)) for names in (self._ids, *self._spelled_labels)]

    def _in_any_case(self, name: Any) -> list[pa.Array]:
        """The ids, and then the labels, with null for those that differ from the name in more than case."""
        typed = pc.utf8_lower(self._spelled(pa.array([str(name)])))[0]
        return [pc.if_else(pc.equal(lowered, typed), names, None) for names, lowered in self._lowered]

    def _spelled(self, text: pa.Array) -> pa.Array:
        return Cleaning(True, self._cleaning.fold_case).spelled(text)

    def _matching(self, pattern: str) -> pa.Array:
        by_id, by_label = (
            pc.match_substring_regex(names, pattern, ignore_case=True) for names in (self._ids, self._labels)
        )
        return pc.or_kleene(by_id, by_label)


def is_pattern(name: Any) -> bool:
    return isinstance(name, str) and "*" in name


def _literal(text: str) -> str:
    # Arrow's regular expressions refuse some of the escapes that re.escape writes.
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)
