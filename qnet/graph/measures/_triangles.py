"""Counting the triangles at each node, over links that point towards the higher degree."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnet._core.types import Integers
from qnet._core.workers import run_whole
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import LANES, prefetch
from qnet._numerics.overlap import PROBES, tally_shared
from qnet.graph.core import Graph
from qnet.graph.measures._resumable import run_in_parts

Unsigned: TypeAlias = NDArray[np.uint32]
Tallies: TypeAlias = NDArray[np.uint16]  # All zero between nodes.
_LOOKAHEAD = 12  # How many links ahead of its use a value is prefetched.
_PADDING = 2 * _LOOKAHEAD + LANES
_ONE = np.uint64(1)


class Oriented(NamedTuple):
    """Node i points to ``heads[starts[i]:starts[i + 1]]``, at most √(2E) nodes.

    Indices are unsigned, which spares Numba its test for negative ones.
    """

    degrees: Unsigned
    starts: Unsigned
    heads: Unsigned


def orient(graph: Graph) -> Oriented:
    """Point each link to its end of higher degree, or of higher index in a tie."""
    n, links = graph.n, len(graph.edges)
    if links >= 2**31:  # Below that, a node's heads can be counted in 16 bits.
        raise ValueError("graph must have fewer than 2³¹ links")
    degrees, starts = np.zeros(n, np.uint32), np.zeros(n + 2, np.uint32)
    heads, tails = np.zeros(links + _PADDING, np.uint32), np.empty(links, np.uint32)
    run_whole(links, _orient, graph.edges.ravel().view(np.uint32), tails, degrees, starts, heads)
    return Oriented(degrees, starts, heads)


def count_triangles(graph: Graph) -> tuple[Unsigned, NDArray[np.int64]]:
    """Return each node's degree and number of triangles, in O(E^(3/2)) at worst."""
    degrees, starts, heads = orient(graph)
    triangles, tallies = np.zeros(graph.n, np.int64), np.zeros(graph.n + LANES, np.uint16)
    run_in_parts("triangles", graph.n, _count, starts, heads, tallies, triangles)
    return degrees, triangles


@inline
def _tail(ends: Unsigned, degrees: Unsigned, link: int) -> np.uint32:
    """Return the end of a link that has the lower degree, or the lower index in a tie."""
    a, b = ends[2 * link], ends[2 * link + 1]
    rank_a = np.uint64(degrees[a]) << np.uint64(32) | np.uint64(a)
    rank_b = np.uint64(degrees[b]) << np.uint64(32) | np.uint64(b)
    return np.uint32(min(rank_a, rank_b))


@kernel
def _orient(
    ends: Unsigned, tails: Unsigned, degrees: Unsigned, starts: Unsigned, heads: Unsigned
) -> None:
    """Fill the arrays of `Oriented` by a counting sort of the links on their tails."""
    links = len(tails)
    for node in ends:
        degrees[node] += 1
    for link in range(links):
        tails[link] = _tail(ends, degrees, link)
    for tail in tails:
        starts[tail] += 1
    for index in range(1, len(starts)):
        starts[index] += starts[index - 1]
    for link in range(links):
        if link + _LOOKAHEAD < links:
            prefetch(heads, np.int64(starts[tails[link + _LOOKAHEAD]]) - 1)
        tail = tails[link]
        starts[tail] -= 1
        heads[starts[tail]] = ends[2 * link] ^ ends[2 * link + 1] ^ tail


@kernel
def _count(
    first: int,
    budget: int,
    starts: Unsigned,
    heads: Unsigned,
    tallies: Tallies,
    triangles: Integers,
) -> int:
    """Find each triangle from its lowest node: its *middle* is a head, and its top one of both."""
    work = 0
    for node in range(first, len(triangles)):
        if work > budget:
            return node
        begin, end = np.uint64(starts[node]), np.uint64(starts[node + 1])
        if end - begin > LANES:
            work += _by_marks(node, starts, heads, tallies, triangles)
        elif end - begin > 1:
            work += _by_pairs(node, starts, heads, tallies, triangles)
    return len(triangles)


@inline
def prefetch_heads(starts: Unsigned, heads: Unsigned, slot: Any, by_node: NDArray[Any]) -> None:
    """Start loading the heads of a later slot's node, and its entry in one more array."""
    soon = np.int64(heads[slot + np.uint64(2 * _LOOKAHEAD)])
    prefetch(starts, soon)
    prefetch(by_node, soon)
    soon = np.int64(starts[heads[slot + np.uint64(_LOOKAHEAD)]])
    prefetch(heads, soon)
    prefetch(heads, soon + PROBES - 1)


@inline
def _by_pairs(
    node: int,
    starts: Unsigned,
    heads: Unsigned,
    tallies: Tallies,
    triangles: Integers,
) -> int:
    """Count the triangles of a node with at most LANES heads, and return the steps.

    Comparing all pairs spares short loops, whose ends are mispredicted. Tallies are by lane.
    """
    begin, end, total, steps = np.uint64(starts[node]), np.uint64(starts[node + 1]), 0, 0
    for slot in range(begin, end):
        prefetch_heads(starts, heads, slot, triangles)
        middle, found = heads[slot], 0
        low, high = np.uint64(starts[middle]), np.uint64(starts[middle + _ONE])
        while True:
            found += tally_shared(heads, (begin, end), (low, high), tallies)
            low, steps = low + np.uint64(PROBES), steps + PROBES
            if low >= high:
                break
        triangles[middle] += found
        total += found
    for lane in range(end - begin):
        triangles[heads[begin + lane]] += tallies[lane]
    for lane in range(LANES):
        tallies[lane] = 0
    triangles[node] += total
    return steps


@inline
def _by_marks(
    node: int,
    starts: Unsigned,
    heads: Unsigned,
    tallies: Tallies,
    triangles: Integers,
) -> int:
    """Count the triangles of any node, and return the steps. Tallies are by node, from 1."""
    begin, end, total, steps = np.uint64(starts[node]), np.uint64(starts[node + 1]), 0, 0
    for slot in range(begin, end):
        tallies[heads[slot]] = 1
    for slot in range(begin, end):
        prefetch_heads(starts, heads, slot, triangles)
        middle, found = heads[slot], 0
        for onward in range(np.uint64(starts[middle]), np.uint64(starts[middle + _ONE])):
            closes = tallies[heads[onward]] != 0
            tallies[heads[onward]] += closes
            found, steps = found + closes, steps + 1
        triangles[middle] += found
        total += found
    for slot in range(begin, end):
        triangles[heads[slot]] += np.int64(tallies[heads[slot]]) - 1
        tallies[heads[slot]] = 0
    triangles[node] += total
    return steps
