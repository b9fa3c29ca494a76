"""All the other nodes as one node sees them: the near ones singly, and the far ones in groups.

Nodes are sorted by angle within one *ring* for each octave of κ. From any angle, a walk goes both
ways round each ring in groups whose size grows in proportion to the nodes passed. A group acts from
a node near its middle, with its mean strength. So O(log n) terms stand for a whole ring.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._core.types import Floats
from qnet._numerics.compile import inline, kernel
from qnet.ensemble.embedding._fit.terms import Indices, Others, Singles, Ticks, sort_nodes

VECTOR = 16  # Lists are padded to a multiple of this, which spares the sums a scalar remainder.
_MAX_RINGS = 24
# On [1, 3], 1/x takes its mean so far along. It is in 16-bit fixed point.
_FAR_LEAD = round(2**16 * (1 / math.log(3) - 0.5))


class Rings(NamedTuple):
    """The nodes as they stood when a sweep began.

    Each ring is stored twice over, so that no walk has to wrap.
    """

    order: Indices  # The nodes by rising angle.
    sorted_angles: Ticks
    starts: NDArray[np.int64]  # By ring: its first slot.
    passed: Indices  # By rank in `order`, then by ring: its nodes of lower rank.
    slots: Indices  # By node: its two slots.
    angles: Ticks  # By slot.
    strengths: Singles
    strength_sums: Floats  # Over all the earlier slots.


class Moved(NamedTuple):
    """By slot of the rings: the nodes as they stand, after one thread's moves."""

    angles: Ticks
    strengths: Singles

    @classmethod
    def at_start(cls, rings: Rings) -> "Moved":
        return cls(rings.angles.copy(), rings.strengths.copy())


def build_rings(angles: Ticks, strengths: Floats) -> Rings:
    """Return the rings of these nodes."""
    n, order = len(angles), sort_nodes(angles)
    octaves = np.minimum(np.log2(strengths.max() / strengths), _MAX_RINGS - 1).astype(np.int64)
    starts = 2 * np.concatenate([[0], np.cumsum(np.bincount(octaves))])
    rings = Rings(
        order,
        angles[order],
        starts,
        np.zeros((n + 1, len(starts) - 1), np.uint32),
        np.empty((n, 2), np.uint32),
        np.empty(2 * n, np.uint32),
        np.empty(2 * n, np.float32),
        np.zeros(2 * n + 1),
    )
    _fill(rings, octaves, strengths)
    return rings


@kernel
def _fill(rings: Rings, octaves: NDArray[np.int64], strengths: Floats) -> None:
    for rank, node in enumerate(rings.order):
        ring = octaves[node]
        for each in range(len(rings.starts) - 1):
            rings.passed[rank + 1, each] = rings.passed[rank, each] + (each == ring)
        size = (rings.starts[ring + 1] - rings.starts[ring]) // 2
        for copy in range(2):
            slot = rings.starts[ring] + rings.passed[rank, ring] + copy * size
            rings.slots[node, copy] = slot
            rings.angles[slot], rings.strengths[slot] = rings.sorted_angles[rank], strengths[node]
    for slot, strength in enumerate(rings.strengths):
        rings.strength_sums[slot + 1] = rings.strength_sums[slot] + strength


@inline
def _rank_of(ascending: Ticks, angle: int) -> int:
    """Return how many entries are below `angle`, by a bisection with no branch to mispredict."""
    low, size = 0, len(ascending)
    while size > 1:
        half = size >> 1
        low += half * (ascending[np.uint64(low + half - 1)] < angle)
        size -= half
    return int(low + (ascending[low] < angle))


@inline
def put(others: Others, index: int, angle: int, strength: Any, count: Any) -> None:
    """Write one entry of a list."""
    at = np.uint64(index)
    others.angles[at], others.strengths[at], others.counts[at] = angle, strength, count


@inline
def _put_groups(
    others: Others, index: int, rings: Rings, centre: int, passed: int, size: int, lead: int
) -> None:
    """Write the next group on either side. Each acts from the node that has `lead` before it."""
    sums, count = rings.strength_sums, np.float32(size)
    ahead = sums[np.uint64(centre + passed + size)] - sums[np.uint64(centre + passed)]
    behind = sums[np.uint64(centre - passed)] - sums[np.uint64(centre - passed - size)]
    share, offset = np.float32(1) / count, passed + lead
    put(others, index, rings.angles[np.uint64(centre + offset)], np.float32(ahead) * share, count)
    put(
        others,
        index + 1,
        rings.angles[np.uint64(centre - 1 - offset)],
        np.float32(behind) * share,
        count,
    )


@inline
def list_others(
    rings: Rings, moved: Moved, angle: Any, detail: Any, others: Others, size: int
) -> int:
    """Append all the nodes, as seen from `angle`, to a list of `size`, and return its new size.

    In each ring, the 2 × `detail` nearest on either side are single, and where `moved` has them.
    Then a group holds 1 / `detail` of the nodes passed. A node of degree `detail`² reaches about
    that many, so well beyond them its terms follow a power law, and a group holds twice as many.
    """
    rank = _rank_of(rings.sorted_angles, angle)
    growth = (1 << 16) // detail + 1  # Of the groups, in 16-bit fixed point.
    for ring in range(len(rings.starts) - 1):
        nodes = (rings.starts[ring + 1] - rings.starts[ring]) >> 1
        half, centre = nodes >> 1, np.int64(rings.passed[rank, ring])
        centre += rings.starts[ring] + nodes * (centre < half)
        passed = min(2 * detail, half)
        for slot in range(centre - passed, centre + passed):
            put(others, size, moved.angles[np.uint64(slot)], moved.strengths[np.uint64(slot)], 1.0)
            size += 1
        while passed < min(half, 4 * detail * detail):
            group = min(passed * growth >> 16, half - passed)
            _put_groups(others, size, rings, centre, passed, group, (group - 1) >> 1)
            passed, size = passed + group, size + 2
        while passed < half:
            group = min(2 * passed, half - passed)
            _put_groups(others, size, rings, centre, passed, group, group * _FAR_LEAD >> 16)
            passed, size = passed + group, size + 2
        if nodes & 1:
            put(others, size, moved.angles[centre + half], moved.strengths[centre + half], 1.0)
            size += 1
    while size % VECTOR:
        put(others, size, 0, 1.0, 0.0)
        size += 1
    return size
