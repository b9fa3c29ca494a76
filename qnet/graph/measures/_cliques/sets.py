"""Sets of one root's heads, as rows of bits, and how they split. A head's bit is its *place*."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnet._numerics.compile import inline
from qnet.graph.measures._bits import ONE, Bits, bit_of, count_ones, lowest_one
from qnet.graph.measures._triangles import Oriented, prefetch_heads

Row: TypeAlias = int | np.uint64  # An unsigned one spares Numba its test for a negative index.
_LOOSE = 0.7  # A node that lacks links to more than this share of a set has few neighbours in it.


class Sets(NamedTuple):
    """The missing links among a root's heads, and rows that each hold a set and its parts."""

    words: int  # In a row.
    places: NDArray[np.int32]  # By node: its place, or −1.
    unlinked: Bits  # By place.
    members: Bits  # The set, until `split` leaves only the pivot's piece, without the pivot.
    free: Bits
    paired: Bits
    others: Bits  # The remaining pieces.


def new_sets(nodes: int, most_heads: int) -> Sets:
    """Return room for the sets of any root."""
    words = most_heads // 64 + 1
    rows = np.zeros((5, most_heads + 2, words), np.uint64)
    return Sets(words, np.full(nodes, -1, np.int32), *rows)


@inline
def count_in(sets: Sets, rows: Bits, row: Row) -> int:
    """Count the members of one row."""
    size = count_ones(rows[row, 0])
    for word in range(1, sets.words):
        size += count_ones(rows[row, word])
    return size


@inline
def start_root(root: int, graph: Oriented, sets: Sets) -> int:
    """Put all the heads of `root` into row 0, and return the steps taken."""
    starts, heads, places, unlinked = graph.starts, graph.heads, sets.places, sets.unlinked
    first, steps = np.int64(starts[root]), 0
    size = int(np.int64(starts[root + 1]) - first)
    for word in range(sets.words):
        left = max(size - 64 * word, 0)
        sets.members[0, word] = bit_of(left) - ONE if left < 64 else ~np.uint64(0)
        for a in range(size):
            places[heads[first + a]] = a
            unlinked[a, word] = sets.members[0, word] ^ bit_of(a) * np.uint64(a >> 6 == word)
    for a in range(size):
        prefetch_heads(starts, heads, np.uint64(first + a), places)
        node = np.int64(heads[first + a])
        for slot in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            b, steps = places[heads[slot]], steps + 1
            b = np.uint64(a if b < 0 else b)  # Two flips of one bit cost less than a branch.
            unlinked[np.uint64(a), b >> np.uint64(6)] ^= ONE << (b & np.uint64(63))
            unlinked[b, np.uint64(a >> 6)] ^= bit_of(a)
    for a in range(size):
        places[heads[first + a]] = -1
    return steps


@inline
def _lacks(sets: Sets, place: int, among: Bits, row: Row) -> int:
    """Count the nodes of a set to which one has no link."""
    at, of = np.uint64(place), np.uint64(row)
    count = count_ones(sets.unlinked[at, 0] & among[of, 0])  # Most rows are one word.
    for word in range(1, sets.words):
        count += count_ones(sets.unlinked[at, word] & among[of, word])
    return count


@inline
def _loose_first(sets: Sets, row: Row) -> int:
    """Return a set's first node if it has so few links that it is a good pivot, or else −1.

    The rule for a pivot holds in any set, so a sparse one is spared the search for its pieces.
    """
    for word in range(sets.words):
        if sets.members[row, word]:
            first = 64 * word + lowest_one(sets.members[row, word])
            size = count_in(sets, sets.members, row)
            return first if _lacks(sets, first, sets.members, row) > _LOOSE * size else -1
    return -1


@inline
def split(sets: Sets, row: Row, with_free: bool) -> int:
    """Split a set into its parts and return the pivot, or −1 if it is only free nodes and pairs.

    The pivot lacks the most links, so that its piece soon falls apart. Without `with_free`, a free
    node makes Z zero and ends the search, so the pivot is one that comes nearest to freeing one.
    """
    members, paired, others = sets.members, sets.paired, sets.others
    pivot = _loose_first(sets, row)
    if pivot >= 0:
        for word in range(sets.words):
            sets.free[row, word] = paired[row, word] = others[row, word] = 0
        members[row, pivot >> 6] ^= bit_of(pivot)
        return pivot
    pivot, most, nearest, fewest, any_free = -1, 1, -1, 64 * sets.words, False
    for word in range(sets.words):
        rest, free, single = members[row, word], np.uint64(0), np.uint64(0)
        while rest:
            place, bit = 64 * word + lowest_one(rest), rest & ~(rest - ONE)
            rest ^= bit
            lacks = _lacks(sets, place, members, row)
            free |= bit * np.uint64(lacks == 0)
            single |= bit * np.uint64(lacks == 1)
            pivot, most = place if lacks > most else pivot, max(most, lacks)
            nearest, fewest = place if lacks < fewest else nearest, min(fewest, lacks)
        sets.free[row, word], others[row, word], any_free = free, single, any_free or free != 0
    for word in range(sets.words):
        rest, pairs = others[row, word], np.uint64(0)
        while rest:
            place, bit = 64 * word + lowest_one(rest), rest & ~(rest - ONE)
            rest ^= bit
            pairs |= bit * np.uint64(_lacks(sets, place, others, row))
        paired[row, word] = pairs
    if pivot < 0 or (any_free and not with_free):
        return -1
    if not with_free and not paired[row, nearest >> 6] & bit_of(nearest):
        for word in range(sets.words):
            apart = sets.unlinked[nearest, word] & members[row, word]
            if apart:
                pivot = 64 * word + lowest_one(apart)
    _gather_piece(sets, row, pivot)
    return pivot


@inline
def _gather_piece(sets: Sets, row: Row, pivot: int) -> None:
    """Keep as members those that missing links join to the pivot, and make the rest the others."""
    members, others = sets.members, sets.others
    members[row, pivot >> 6] ^= bit_of(pivot)
    for word in range(sets.words):
        left = members[row, word] & ~(sets.free[row, word] | sets.paired[row, word])
        members[row, word] = left & sets.unlinked[pivot, word]
        others[row, word] = left ^ members[row, word]
    grown = True
    while grown:
        joined, unjoined = np.uint64(0), np.uint64(0)
        for word in range(sets.words):
            rest = others[row, word]
            while rest:
                place, bit = 64 * word + lowest_one(rest), rest & ~(rest - ONE)
                rest ^= bit
                members[row, word] |= bit * np.uint64(_lacks(sets, place, members, row) > 0)
            joined |= others[row, word] & members[row, word]
            others[row, word] &= ~members[row, word]
            unjoined |= others[row, word]
        grown = joined != 0 and unjoined != 0


OTHERS, WITH_PIVOT, WITHOUT_PIVOT = range(3)  # The smaller sets whose Z is needed.


@inline
def copy_part(sets: Sets, row: Row, pivot: int, part: int, target: Row) -> None:
    """Make one of the smaller sets of a split row the members of the `target` row."""
    for word in range(sets.words):
        barred = sets.unlinked[pivot, word] if part == WITH_PIVOT else np.uint64(0)
        chosen = sets.others[row, word] if part == OTHERS else sets.members[row, word] & ~barred
        sets.members[target, word] = chosen
