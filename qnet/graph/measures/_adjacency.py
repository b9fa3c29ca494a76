"""Sorted lists of neighbours, for the kernels that look for cycles."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnet._core.types import Integers
from qnet._core.workers import run_whole
from qnet._numerics.compile import inline, kernel
from qnet.graph.core import Graph

Nodes: TypeAlias = NDArray[np.int32]


class Adjacency(NamedTuple):
    """A graph renumbered by rising degree.

    Node i has the *slots* from ``starts[i]`` up to ``starts[i + 1]``, one for each of its links.
    """

    starts: Integers
    neighbours: Nodes  # By slot, ascending within each node.
    links: Integers  # By slot: the row of `Graph.edges`.


def adjacency_by_degree(graph: Graph) -> Adjacency:
    """Return the graph with its hubs last."""
    order = np.argsort(graph.degrees, kind="stable")
    rank, starts = np.empty(graph.n, np.int32), np.zeros(graph.n + 1, np.int64)
    rank[order], starts[1:] = np.arange(graph.n), np.cumsum(graph.degrees[order])
    return run_whole(len(graph.edges), _sorted_lists, starts, rank.take(graph.edges.reshape(-1)))


@kernel
def _sorted_lists(starts: Integers, ends: Nodes) -> Adjacency:
    """Group the ends of the links by node. Dealing them out again in that order sorts each list."""
    free, grouped = starts.copy(), np.empty(len(ends), np.int64)
    for end, node in enumerate(ends):
        grouped[free[node]] = end
        free[node] += 1
    free, neighbours, links = starts.copy(), np.empty_like(ends), np.empty_like(grouped)
    for dealt in grouped:
        other = ends[dealt ^ 1]
        neighbours[free[other]], links[free[other]] = ends[dealt], dealt >> 1
        free[other] += 1
    return Adjacency(starts, neighbours, links)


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
