"""Packing baskets into blocks of small integers, once."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of, plain_type, with_one_zero
from basketry.core.hashing import label_hashes, mix, mixed, wrapping
from basketry.core.items.labels import Cleaning, LabelCounts, is_blank, places_in
from basketry.core.jit import kernel
from basketry.core.sets import NO_ITEM, Sets
from basketry.core.value.money import Money, ValuedBaskets, in_ticks
from basketry.errors import BasketryError, LimitError

# Work on one basket grows with the square of its length.
LONGEST_BASKET = 100_000


class Fingerprint(NamedTuple):
    """Tells whether two passes saw the same baskets."""

    baskets: int = 0
    checksum: int = 0  # the same in any order of baskets and items
    sequence: int = 0  # the same only if the baskets also came in the same order

    @staticmethod
    def of(hashes: np.ndarray) -> "Fingerprint":
        """From an int64 for each basket."""
        unsigned = hashes.view(np.uint64)
        return Fingerprint(len(hashes), int(unsigned.sum()), int(np.cumsum(unsigned).sum()))

    def plus(self, other: "Fingerprint") -> "Fingerprint":
        return Fingerprint(*((mine + theirs) % 2**64 for mine, theirs in zip(self, other, strict=True)))

    @property
    def text(self) -> str:
        """The same in any order of the baskets."""
        return f"{self.checksum:016x}"


class BasketStats(NamedTuple):
    """What packing learned about the baskets."""

    fingerprint: Fingerprint = Fingerprint()
    lengths: np.ndarray = np.zeros(1, np.int64)  # how many baskets have each length
    labels: int = 0  # the blocks' distinct items, added up
    label_bytes: int = 0
    skipped_rows: int = 0
    large_baskets: int = 0
    steps: int = 0  # for sequences, where a basket is all that a customer has
    money: Money = Money()

    def plus(self, other: "BasketStats") -> "BasketStats":
        size = max(len(self.lengths), len(other.lengths))
        lengths = sum(np.pad(stats.lengths, (0, size - len(stats.lengths))) for stats in (self, other))
        return BasketStats(
            self.fingerprint.plus(other.fingerprint),
            np.asarray(lengths),
            self.labels + other.labels,
            self.label_bytes + other.label_bytes,
            self.skipped_rows + other.skipped_rows,
            self.large_baskets + other.large_baskets,
            self.steps + other.steps,
            self.money.plus(other.money),
        )

    @property
    def baskets(self) -> int:
        return self.fingerprint.baskets

    @property
    def longest(self) -> int:
        return len(self.lengths) - 1

    @property
    def items(self) -> int:
        return int(self.lengths @ np.arange(len(self.lengths)))

    @property
    def nbytes(self) -> int:
        """The size of the blocks."""
        item_bytes = 12 if self.money.turnover else 4
        return 8 * self.baskets + item_bytes * self.items + 8 * self.labels + self.label_bytes

    @property
    def pairs(self) -> int:
        sizes = np.arange(len(self.lengths), dtype=float)
        return int(self.lengths @ (sizes * (sizes - 1) / 2))


class Block(NamedTuple):
    """Baskets whose ids are places in the block's own labels."""

    baskets: Sets
    items: LabelCounts
    stats: BasketStats
    segments: LabelCounts | None = None
    segment_ids: np.ndarray | None = None
    customers: pa.Array | None = None  # for each basket, and null where it has none
    values: np.ndarray | None = None  # for each entry of `baskets.items`, in the ticks of `stats.money`

    def valued(self, money: Money) -> ValuedBaskets:
        """The baskets with their values in the ticks that all the blocks share."""
        assert self.values is not None
        if (finer := money.decimals - self.stats.money.decimals) < 0:
            raise BasketryError("The input's values changed while it was being mined. Mine a copy of it.")
        return ValuedBaskets(self.baskets, self.values * 10**finer if finer else self.values)

    def segments_among(self, known: pa.Array) -> np.ndarray:
        """The place of each basket's segment."""
        assert self.segments is not None
        # A segment is unknown only if the input changed, which the fingerprint tells.
        return places_in(self.segments.labels, known)[self.segment_ids].clip(0)


def pack(rows: pa.Table, cleaning: Cleaning, max_basket_size: int | None = None) -> Block:
    """Pack rows with the columns of a Source. One whose `items` is null is not a basket."""
    if skipped_rows := rows["items"].null_count:
        rows = rows.filter(rows["items"].is_valid())
    raw, labels, codes = encode(rows["items"], cleaning)
    baskets, hashes = tidied(raw, labels, codes)
    values, money = None, Money()
    if "values" in rows.column_names:
        values, money = _values(raw, codes, rows["values"], baskets)
    rows = rows.select([name for name in ("segment", "customer") if name in rows.column_names])
    if max_basket_size:
        small = baskets.lengths <= max_basket_size
        values = None if values is None else values[np.repeat(small, baskets.lengths)]
        baskets, hashes, rows = baskets.take(small), hashes[small], rows.filter(small)
    lengths = np.bincount(baskets.lengths, minlength=1)
    if len(lengths) - 1 > LONGEST_BASKET:
        raise LimitError(
            f"A basket has {len(lengths) - 1:,} items, and the limit is {LONGEST_BASKET:,}. Check its key, "
            "since a placeholder such as 0 can join many orders, or skip it with --max-basket-size."
        )
    customers, segments = customers_of(rows), segments_of(rows)
    segment_counts = segment_ids = None
    if segments is not None:
        segment_ids = np.asarray(segments.indices)
        segment_counts = LabelCounts(segments.dictionary, np.bincount(segment_ids))
    stats = BasketStats(
        Fingerprint.of(checksums(hashes, customers, segments)),
        lengths,
        len(labels),
        labels.nbytes,
        skipped_rows,
        raw.size - baskets.size,
        money=money,
    )
    counts = np.zeros(len(labels), np.int64)
    _count_items(baskets.items, counts)
    return Block(baskets, LabelCounts(labels, counts), stats, segment_counts, segment_ids, customers, values)


def encode(lists: pa.ChunkedArray, cleaning: Cleaning) -> tuple[Sets, pa.Array, np.ndarray]:
    """Lists as ids of their raw values, the clean labels, and each raw id's place in those or NO_ITEM."""
    values = pc.list_flatten(lists)
    encoded = values if pa.types.is_dictionary(values.type) else pc.dictionary_encode(values)
    encoded = encoded.combine_chunks()
    ids = encoded.indices.cast(pa.int32())
    ids = ids.fill_null(len(encoded.dictionary)) if ids.null_count else ids
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    clean = cleaning(encoded.dictionary).dictionary_encode()
    codes = np.append(np.asarray(clean.indices.fill_null(NO_ITEM)), np.int32(NO_ITEM))
    return Sets(offsets_of(lengths), np.asarray(ids)), clean.dictionary, codes


def tidied(raw: Sets, labels: pa.Array, codes: np.ndarray) -> tuple[Sets, np.ndarray]:
    """What `encode` gives, as baskets with each clean label once, and a hash of each basket's items."""
    baskets = Sets(np.zeros(raw.size + 1, np.int64), np.empty(len(raw.items), np.int32))
    hashes = np.empty(raw.size, np.int64)
    _tidy(raw, codes, label_hashes(labels), np.full(len(labels), -1), baskets, hashes)
    return Sets(baskets.offsets, baskets.items[: baskets.offsets[-1]]), hashes


def customers_of(rows: pa.Table) -> pa.Array | None:
    """Each basket's customer, or null. None if the rows have no such column."""
    if "customer" not in rows.column_names:
        return None
    customers = with_one_zero(rows["customer"].cast(plain_type(rows["customer"].type)).combine_chunks())
    return pc.if_else(is_blank(customers), None, customers)


def segments_of(rows: pa.Table) -> pa.DictionaryArray | None:
    if "segment" not in rows.column_names:
        return None
    return pc.dictionary_encode(rows["segment"].combine_chunks(), "encode")


def checksums(
    hashes: np.ndarray, customers: pa.Array | None, segments: pa.DictionaryArray | None
) -> np.ndarray:
    """What each basket adds to the fingerprint, from the hash of its items."""
    if customers is not None:
        hashes = mixed(hashes + label_hashes(customers))
    if segments is not None:
        hashes = mixed(hashes + label_hashes(segments.dictionary)[np.asarray(segments.indices)])
    return hashes


def _values(raw: Sets, codes: np.ndarray, lists: pa.ChunkedArray, tidy: Sets) -> tuple[np.ndarray, Money]:
    """The money of each entry of `tidy`. Repeated items add up, and a missing amount adds nothing."""
    amounts = pc.list_flatten(lists).fill_null(0).to_numpy()
    if (codes[:-1] == NO_ITEM).any():
        # What is excluded must not set the size of a tick, or count towards the limit.
        amounts = np.where(codes[raw.items] == NO_ITEM, 0, amounts)
    ticks, money = in_ticks(amounts)
    if len(ticks) == len(tidy.items):
        return ticks, money
    values = np.zeros(len(tidy.items), np.int64)
    _add_values(raw, codes, ticks, np.empty(len(codes), np.int64), tidy, values)
    return values, money


@kernel
def _add_values(
    raw: Sets, codes: np.ndarray, ticks: np.ndarray, places: np.ndarray, tidy: Sets, values: np.ndarray
) -> None:
    for row in range(len(raw.offsets) - 1):
        for position in range(tidy.offsets[row], tidy.offsets[row + 1]):
            places[tidy.items[position]] = position
        for position in range(raw.offsets[row], raw.offsets[row + 1]):
            item = codes[raw.items[position]]
            if item != NO_ITEM:
                values[places[item]] += ticks[position]


@kernel
def _tidy(
    raw: Sets,
    codes: np.ndarray,
    item_hashes: np.ndarray,
    last_seen: np.ndarray,
    tidy: Sets,
    hashes: np.ndarray,
) -> None:
    """Recode the items, drop the repeated ones, and hash each basket whatever its order."""
    end = 0
    for row in range(len(hashes)):
        total = np.int64(1)
        for position in range(raw.offsets[row], raw.offsets[row + 1]):
            # Unsigned indexes spare Numba's test for negative ones.
            item = codes[np.uint64(raw.items[np.uint64(position)])]
            if item != NO_ITEM and last_seen[np.uint64(item)] != row:
                last_seen[np.uint64(item)] = row
                total = wrapping(total, 1, item_hashes[np.uint64(item)])
                tidy.items[np.uint64(end)] = item
                end += 1
        tidy.offsets[row + 1] = end
        hashes[row] = mix(total)


@kernel
def _count_items(items: np.ndarray, counts: np.ndarray) -> None:
    # np.bincount would first copy the items to 64 bits.
    for at in range(len(items)):
        counts[np.uint64(items[at])] += 1
