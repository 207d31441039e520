"""The ids that --exclude means, which it may give as labels or patterns."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import Cleaning, written
from basketry.core.items.names import ItemNames
from basketry.engine import Stream
from basketry.engine.arrow_types import conformed
from basketry.errors import InputError
from basketry.run_log import log

# Of the items that no name means, each task gives so many, to find the nearest names among.
_OFFERED = 100_000


class Items(NamedTuple):
    """The products, or the categories of --level."""

    column: str
    type: pa.DataType
    # As the input has them, repeats included.
    values: Stream[pa.Array]


def excluded_ids(
    names: Sequence[Any],
    cleaning: Cleaning,
    products: Items,
    categories: Items | None,
    labels: Callable[[], pa.Table | None],
) -> tuple[list[Any], list[Any]]:
    """Those of the products, and those of the categories. `labels` gives the products' `item` and `label`."""
    may_clash = categories is not None and any(str(name).isdigit() for name in names)
    if not may_clash and _are_early_ids(names, cleaning, products):
        return list(names), list(names)
    kinds = [_Found(products, labels, names, cleaning)]
    kinds += [_Found(categories, lambda: None, names, cleaning)] if categories else []
    for name in names:
        told = [kind for kind in kinds if categories and kind.is_told(name)]
        matching = [kind for kind in told or kinds if kind.add(name, any_case=False)]
        matching = matching or [kind for kind in told or kinds if kind.add(name, any_case=True)]
        if not matching:
            log.warning("--exclude: %s", _names_in(kinds, cleaning).unknown(name))
        elif len(matching) > 1 and str(name).isdigit():
            ways = " or ".join(f"{kind.column}={name}" for kind in kinds)
            raise InputError(f"--exclude {name} is the id of both an item and a category. Write {ways}.")
    return kinds[0].ids, kinds[-1].ids if categories else []


def _are_early_ids(names: Sequence[Any], cleaning: Cleaning, products: Items) -> bool:
    """What is excluded is mostly common, and then the first rows spare a pass over the input."""
    for values in products.values.pipe(lambda values: itertools.islice(values, 1)).iterate():
        return _are_among(names, _distinct(values, products.type, cleaning), cleaning)
    return False


def _are_among(names: Sequence[Any], ids: pa.Array, cleaning: Cleaning) -> bool:
    return bool(pc.is_in(cleaning.named(names, ids.type), ids).false_count == 0)


class _Found:
    """The items that the names mean, among others."""

    def __init__(
        self, items: Items, labels: Callable[[], pa.Table | None], names: Sequence[Any], cleaning: Cleaning
    ) -> None:
        self.column, self._prefix, kind = items.column, f"{items.column}=".lower(), items.type
        sought = [*names, *(self._bare(name) for name in names if self.is_told(name))]

        def candidates(arrays: Iterator[pa.Array]) -> Iterator[pa.Array]:
            seen = pa.chunked_array([_distinct(each, kind, cleaning) for each in arrays], kind).unique()
            own = ItemNames(seen, None, cleaning)
            yield seen.take(
                np.concatenate([np.arange(min(len(seen), _OFFERED)), *map(own.candidates, sought)])
            )

        found = pa.chunked_array(items.values.pipe(candidates).collect(), kind)
        self.labels = None if _are_among(names, found, cleaning) else labels()
        labelled = [] if self.labels is None else self.labels["item"].chunks
        self.items = pa.chunked_array([*found.chunks, *labelled], kind).unique()
        self._names = ItemNames(self.items, self.labels, cleaning)
        self.ids: list[Any] = []

    def is_told(self, name: Any) -> bool:
        """Whether the name says that it is of this kind, as sku=1 does."""
        return str(name).lower().startswith(self._prefix)

    def add(self, name: Any, any_case: bool) -> bool:
        places = self._names.places(name, any_case=any_case)
        if not len(places) and self.is_told(name):
            places = self._names.places(self._bare(name), any_case=any_case)
        self.ids += self.items.take(places).to_pylist()
        return len(places) > 0

    def _bare(self, name: Any) -> str:
        return str(name)[len(self._prefix) :]


def _names_in(kinds: list[_Found], cleaning: Cleaning) -> ItemNames:
    return ItemNames(pa.concat_arrays([written(kind.items) for kind in kinds]), kinds[0].labels, cleaning)


def _distinct(values: pa.Array, kind: pa.DataType, cleaning: Cleaning) -> pa.Array:
    return cleaning.spelled(conformed(values.unique(), kind)).drop_null()
