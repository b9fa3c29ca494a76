"""Small sets of numbers, kept as rows of 64-bit words."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnet._numerics.compile import inline

Bits: TypeAlias = NDArray[np.uint64]
ONE = np.uint64(1)


@inline
def count_ones(word: np.uint64) -> int:
    """Count the bits that are set. The compiler knows this idiom, and emits one instruction."""
    pairs, nibbles = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
    word = word - ((word >> ONE) & pairs)
    word = (word & nibbles) + ((word >> np.uint64(2)) & nibbles)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))


@inline
def lowest_one(word: np.uint64) -> int:
    """Return the place of the lowest bit that is set."""
    return count_ones(~word & (word - ONE))


@inline
def bit_of(place: int) -> np.uint64:
    """Return the bit that stands for `place` in word ``place >> 6``."""
    return ONE << np.uint64(place & 63)
