"""Lists of neighbours, for the kernels that search a graph."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnet._core.types import Integers
from qnet._core.workers import run_whole
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import prefetch
from qnet.graph.core import Graph

Nodes: TypeAlias = NDArray[np.int32]
_LOOKAHEAD = 24  # How many ends ahead of its use a slot is prefetched.


class Adjacency(NamedTuple):
    """Node i has the *slots* from ``starts[i]`` up to ``starts[i + 1]``, one for each link."""

    starts: Integers
    neighbours: Nodes  # By slot, in the order of the links.


def adjacency_of(edges: Nodes, n: int) -> Adjacency:
    """Return the neighbours of n nodes."""
    lists = Adjacency(np.zeros(n + 1, np.int64), np.empty(edges.size, np.int32))
    run_whole(len(edges), _group_ends, edges.reshape(-1).view(np.uint32), *lists)
    return lists


def adjacency_by_degree(graph: Graph) -> Adjacency:
    """Return the graph renumbered so that its hubs come last, with each list ascending."""
    rank = np.empty(graph.n, np.int64)
    rank[np.argsort(graph.degrees, kind="stable")] = np.arange(graph.n)
    a, b = rank.take(graph.edges).T
    links = run_whole(len(a), np.sort, np.minimum(a, b) << 32 | np.maximum(a, b))
    return adjacency_of(links.view(np.int32).reshape(-1, 2), graph.n)


@kernel
def _group_ends(ends: NDArray[np.uint32], starts: Integers, neighbours: Nodes) -> None:
    """Sort the ends of the links by counting. Unsigned indices spare Numba a test of the sign."""
    for end, node in enumerate(ends):
        prefetch(starts, np.int64(ends[np.uint64(min(end + 2 * _LOOKAHEAD, len(ends) - 1))]))
        starts[node] += 1
    for node in range(1, len(starts)):
        starts[node] += starts[node - 1]
    for end in range(len(ends) - 1, -1, -1):
        prefetch(starts, np.int64(ends[np.uint64(max(end - 2 * _LOOKAHEAD, 0))]))
        prefetch(neighbours, starts[ends[np.uint64(max(end - _LOOKAHEAD, 0))]] - 1)
        node = ends[np.uint64(end)]
        starts[node] -= 1
        neighbours[np.uint64(starts[node])] = ends[np.uint64(end ^ 1)]


@inline
def slots_of(graph: Adjacency, node: int) -> slice:
    """Return a node's slots."""
    return slice(graph.starts[node], graph.starts[node + 1])


@inline
def degree_of(graph: Adjacency, node: int) -> int:
    """Return a node's number of links."""
    return int(graph.starts[node + 1] - graph.starts[node])


@inline
def count_below(ascending: Integers, value: int) -> int:
    """Return how many entries are less than `value`, by bisection."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low
