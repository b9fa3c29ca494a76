"""Counting squares, with chords and without, and with them triangles and the links in those."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._core.types import Integers
from qnet._core.workers import run_whole
from qnet._numerics.compile import kernel
from qnet._numerics.intrinsics import prefetch
from qnet.graph.core import Graph
from qnet.graph.measures._bits import ONE, Bits, bit_of, count_ones, lowest_one
from qnet.graph.measures._resumable import run_in_parts
from qnet.graph.measures._triangles import Unsigned, orient, prefetch_heads

_LOOKAHEAD = 8  # How many links ahead of its use a value is prefetched.


class ShortCycles(NamedTuple):
    """The cycles of three and four nodes."""

    at_nodes: NDArray[np.int64]  # Triangles, in node order.
    closed_links: int  # Those that are in a triangle.
    squares: int  # With chords or without.


def count_short_cycles(graph: Graph) -> ShortCycles:
    """Count them in O(E^(3/2)) at worst, however large the hubs are."""
    if len(graph.edges) >= 2**30:
        raise ValueError("graph must have fewer than 2³⁰ links")
    order = np.argsort(graph.degrees, kind="stable")
    rank, bounds = np.empty(graph.n, np.uint32), np.zeros(2 * graph.n + 1, np.uint32)
    rank[order], bounds[2::2] = np.arange(graph.n), np.cumsum(graph.degrees[order])
    bounds[1::2], neighbours = bounds[:-1:2], np.zeros(graph.edges.size + 2 * _LOOKAHEAD, np.uint32)
    ends = rank.take(graph.edges.reshape(-1))
    run_whole(len(graph.edges), _list_neighbours, ends, bounds, bounds[2::2].copy(), neighbours)
    at_nodes, squares = np.zeros(graph.n, np.int64), np.zeros(1, np.int64)
    tallies = np.zeros(graph.n, np.uint32)
    run_in_parts("squares", graph.n, _count, bounds, neighbours, tallies, at_nodes, squares)
    return ShortCycles(at_nodes[rank], int(np.count_nonzero(neighbours & 1)), int(squares[0]))


def count_chordless_squares(graph: Graph) -> int:
    """Count the squares that no link cuts across, without visiting them.

    Two triangles on one link are a square and a chord. That counts twice each square with two
    chords, and four mutually linked nodes hold three of those.
    """
    squares = count_short_cycles(graph).squares
    _, starts, heads = orient(graph)
    width = int(np.diff(starts).max())
    scratch = np.full(graph.n, -1, np.int32), np.zeros((width, width // 64 + 1), np.uint64)
    on_links, tetrahedra = np.zeros(len(heads), np.int64), np.zeros(1, np.int64)
    run_in_parts("chords", graph.n, _count_chords, starts, heads, *scratch, on_links, tetrahedra)
    return squares - int(on_links @ (on_links - 1)) // 2 + 3 * int(tetrahedra[0])


@kernel
def _count_chords(
    first: int,
    budget: int,
    starts: Unsigned,
    heads: Unsigned,
    places: NDArray[np.int32],
    linked: Bits,
    on_links: Integers,
    tetrahedra: Integers,
) -> int:
    """Count the triangles on each link, and the cliques of four, each from its lowest node."""
    work = 0
    for node in range(first, len(places)):
        if work > budget:
            return node
        start = np.int64(starts[node])
        own = heads[start : starts[node + 1]]
        words, found = len(own) // 64 + 1, 0
        for a, middle in enumerate(own):
            places[middle] = a
            for word in range(words):
                linked[a, word] = 0
        for a, middle in enumerate(own):
            prefetch_heads(starts, heads, np.uint64(start + a), places)
            for slot in range(starts[middle], starts[np.int64(middle) + 1]):
                b, work = places[heads[slot]], work + 1
                if b >= 0:
                    linked[a, b >> 6] |= bit_of(b)
                    on_links[slot] += 1
                    on_links[start + a] += 1
                    on_links[start + b] += 1
        for a, middle in enumerate(own):
            places[middle] = -1
            for word in range(words):
                rest = linked[a, word]
                while rest:
                    b, work = 64 * word + lowest_one(rest), work + words
                    rest &= rest - ONE
                    for other in range(words):
                        found += count_ones(linked[a, other] & linked[b, other])
        tetrahedra[0] += found
    return len(places)


@kernel
def _list_neighbours(
    ends: Unsigned, bounds: Unsigned, backs: Unsigned, neighbours: Unsigned
) -> None:
    """List twice each neighbour's number, which leaves a bit to mark a link that is closed.

    Those above node i run from ``bounds[2 * i]`` to the next bound, which this fills in, and those
    below it from there to the bound after that, which is where its `backs` start.
    """
    for link in range(len(ends) // 2):
        soon = min(2 * link + 4 * _LOOKAHEAD, len(ends) - 2)
        a, b = ends[soon], ends[soon + 1]
        prefetch(neighbours, np.int64(bounds[2 * min(a, b) + 1]))
        prefetch(neighbours, np.int64(backs[max(a, b)]) - 1)
        a, b = ends[2 * link], ends[2 * link + 1]
        low, high = min(a, b), max(a, b)
        neighbours[bounds[2 * low + 1]] = 2 * high
        bounds[2 * low + 1] += 1
        backs[high] -= 1
        neighbours[backs[high]] = 2 * low


@kernel
def _count(
    first: int,
    budget: int,
    bounds: Unsigned,
    neighbours: Unsigned,
    tallies: Unsigned,
    at_nodes: NDArray[np.int64],
    squares: Integers,
) -> int:
    """Follow each path node - middle - top whose second link climbs.

    A square is a pair of them, from the node opposite its highest. The lowest bit of a tally marks
    a neighbour of the node, and the rest counts the paths that have ended there.
    """
    work, one = 0, np.uint64(1)
    tops = np.empty(len(neighbours) // 2 + 1, np.uint32)  # No link is climbed twice from one node.
    for node in range(first, len(at_nodes)):
        if work > budget:
            return node
        own = range(np.uint64(bounds[2 * node]), np.uint64(bounds[2 * node + 2]))
        for slot in own:
            tallies[neighbours[slot] >> one] = 1
        triangles = pairs = paths = 0
        for slot in own:
            prefetch(bounds, np.int64(neighbours[slot + np.uint64(2 * _LOOKAHEAD)]))
            soon = neighbours[slot + np.uint64(_LOOKAHEAD)] & ~one
            prefetch(neighbours, np.int64(bounds[soon]))
            middle = neighbours[slot] & ~one
            for onward in range(np.uint64(bounds[middle]), np.uint64(bounds[middle + one])):
                top = tops[np.uint64(paths)] = neighbours[onward] >> one
                tally = np.int64(tallies[top])
                tallies[top] = tally + 2
                neighbours[onward] |= tally & 1
                triangles += int(tally & 1)
                pairs += int((tally >> 1) * (np.int64(top) > node))
                paths += 1
        for slot in own:
            tallies[neighbours[slot] >> one] = 0
        for path in range(paths):
            tallies[tops[path]] = 0
        at_nodes[node] = triangles
        squares[0] += pairs
        work += paths + 4
    return len(at_nodes)
