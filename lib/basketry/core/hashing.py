"""Hashes that are the same in every task, and bit counting."""

from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.jit import kernel, step


def mixed(value: Any) -> Any:
    """Scramble an int64, or an array of them, so that every bit depends on all the others."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0x7FB5D329728EA185)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x2545F4914F6CDD1D)
    return np.int64(bits ^ (bits >> np.uint64(33)))


mix = step(mixed)


@step
def wrapping(value: Any, times: Any, plus: Any) -> np.int64:
    """value * times + plus in 64 bits. Numba's compiler assumes that signed arithmetic never overflows."""
    return np.int64(np.uint64(value) * np.uint64(times) + np.uint64(plus))


@step
def popcount(word: np.uint64) -> np.int64:
    # LLVM knows this pattern, and emits the processor's own instruction for it.
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


def label_hashes(labels: pa.Array) -> np.ndarray:
    """An int64 for each label, which depends on nothing but the label."""
    binary = pa.types.is_binary(labels.type) or pa.types.is_large_binary(labels.type)
    written = (labels if binary else labels.cast(pa.large_string())).cast(pa.large_binary()).fill_null(b"")
    _, offsets, data = written.buffers()
    hashes = np.empty(len(labels), np.int64)
    if len(labels):
        ends = np.frombuffer(offsets, np.int64)[written.offset :][: len(labels) + 1]
        _hash_bytes(ends.copy(), np.frombuffer(data or b"", np.uint8).copy(), hashes)
    return mixed(hashes)


@kernel
def _hash_bytes(offsets: np.ndarray, data: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(hashes)):
        value = np.int64(0x4BF29CE484222325)
        for position in range(offsets[row], offsets[row + 1]):
            value = wrapping(value ^ np.int64(data[position]), 0x100000001B3, 0)
        hashes[row] = value
