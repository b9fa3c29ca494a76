"""Degrees, distances and components."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnet._core.checks import check_count
from qnet._core.types import Floats
from qnet._core.workers import run_whole
from qnet._numerics.compile import kernel
from qnet._numerics.intrinsics import prefetch
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph
from qnet.graph.measures._adjacency import Adjacency, adjacency_of

_LOOKAHEAD = 6  # How many places ahead in the queue a node's neighbours are prefetched.


def with_nodes(graph: GraphLike) -> Graph:
    """Return `graph` as a `Graph`, for a measure that has no value without nodes."""
    checked = as_graph(graph)
    if checked.n == 0:
        raise ValueError("graph must have at least one node")
    return checked


def bare_igraph(graph: Graph) -> Any:
    """Return the links alone as an `igraph.Graph`, in their order."""
    return Graph._unchecked(graph.edges, graph.n).to_igraph()


def degree_distribution(graph: GraphLike) -> tuple[NDArray[np.int64], Floats]:
    """Return the degrees k that occur, ascending, and the fraction of nodes P(k) with each.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes

    Returns
    -------
    degrees, fractions : ndarray

    Examples
    --------
    >>> import qnet
    >>> paw = qnet.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])
    >>> k, p = qnet.degree_distribution(paw)
    >>> k.tolist(), p.tolist()
    ([1, 2, 3], [0.25, 0.5, 0.25])
    """
    graph = with_nodes(graph)
    nodes = np.bincount(graph.degrees)
    present = np.flatnonzero(nodes)
    return present, nodes[present] / graph.n


def logarithmic_bins(largest: int, per_decade: float) -> NDArray[np.int64]:
    """Return the least degree of each bin from 1 up, and last ``largest + 1``."""
    starts = np.ceil(10 ** np.arange(0, np.log10(largest + 1), 1 / per_decade) - 1e-9)
    return np.unique(np.append(starts, largest + 1)).astype(np.int64)


def distances(graph: GraphLike, source: int) -> Floats:
    """Return the number of hops from `source` to each node, and ∞ where there is no path.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes
    source : int
        A node's index; ``graph.labels.index(label)`` finds it from a label.

    Returns
    -------
    ndarray of float
        One value for each node, in node order.

    Examples
    --------
    >>> import qnet
    >>> graph = qnet.Graph([(0, 1), (2, 3), (3, 4)], labels="abcde")
    >>> qnet.distances(graph, graph.labels.index("c")).tolist()
    [inf, inf, 0.0, 1.0, 2.0]
    """
    graph = with_nodes(graph)
    source = check_count("source", source, maximum=graph.n - 1)
    hops, adjacency = np.full(graph.n, np.inf), adjacency_of(graph.edges, graph.n)
    run_whole(len(graph.edges), _breadth_first, adjacency, source, hops)
    return hops


@kernel
def _breadth_first(graph: Adjacency, source: int, hops: Floats) -> None:
    """Fill in the `hops`. Most tests are of the `reached` flags, which stay in the cache."""
    starts, neighbours = graph.starts, graph.neighbours.view(np.uint32)
    queue, reached = np.empty(len(hops), np.uint32), np.zeros(len(hops), np.bool_)
    hops[source], reached[source], queue[0], done, filled = 0, True, source, 0, 1
    while done < filled:
        if done + _LOOKAHEAD < filled:
            prefetch(neighbours, starts[queue[done + _LOOKAHEAD]])
            prefetch(neighbours, starts[queue[done + _LOOKAHEAD] + 1] - 1)
        node, done = queue[done], done + 1
        for slot in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            other = neighbours[slot]
            if not reached[other]:
                prefetch(starts, np.int64(other))
                hops[other], reached[other], queue[filled] = hops[node] + 1, True, other
                filled += 1


def components(graph: GraphLike) -> NDArray[np.int64]:
    """Return the connected component of each node, numbered from 0 in order of falling size.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes

    Returns
    -------
    ndarray of int
        One value for each node, in node order.

    Examples
    --------
    >>> import qnet
    >>> graph = qnet.Graph([(0, 1), (2, 3), (3, 4)], labels="abcde")
    >>> qnet.components(graph)
    array([1, 1, 0, 0, 0])
    """
    graph = as_graph(graph)
    found = np.arange(graph.n, dtype=np.int32)
    _number_components(graph.edges, found)
    by_size = np.argsort(-np.bincount(found), kind="stable")
    ranked: NDArray[np.int64] = np.argsort(by_size)[found]
    return ranked


@kernel
def _number_components(edges: NDArray[np.int32], parents: NDArray[np.int32]) -> None:
    """Join trees by Rem's method, in which a parent is below its child, and number the roots."""
    for link in range(len(edges)):
        a, b = edges[link, 0], edges[link, 1]
        while parents[a] != parents[b]:
            if parents[a] < parents[b]:
                a, b = b, a
            above = parents[a]
            parents[a] = parents[b]
            a = above
    count = 0
    for node in range(len(parents)):
        root = parents[node] == node
        parents[node] = count if root else parents[parents[node]]
        count += root


def giant_component(graph: GraphLike) -> Graph:
    """Return the largest connected component as a graph, with its labels and node data.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes

    Returns
    -------
    Graph
        Its nodes keep their order. Those that had no labels are labelled by their old indices.

    Examples
    --------
    >>> import qnet
    >>> graph = qnet.Graph([(0, 1), (2, 3), (3, 4)], labels="abcde")
    >>> qnet.giant_component(graph).labels
    ('c', 'd', 'e')
    """
    whole = with_nodes(graph)
    inside = components(whole) == 0
    if inside.all():
        return whole
    kept = np.flatnonzero(inside)
    new_index = np.cumsum(inside, dtype=np.int32) - np.int32(1)
    labels = tuple(map(whole.labels.__getitem__, kept.tolist()))
    return Graph._unchecked(
        new_index.take(whole.edges.compress(inside.take(whole.edges[:, 0]), axis=0)),
        len(kept),
        None if labels == tuple(range(len(kept))) else labels,
        {name: values[kept] for name, values in whole.node_data.items()},
    )


def giant_fraction(graph: GraphLike) -> float:
    """Return the fraction of the nodes that are in the largest connected component.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes

    Returns
    -------
    float

    Examples
    --------
    >>> import qnet
    >>> qnet.giant_fraction(qnet.Graph([(0, 1), (2, 3), (3, 4)]))
    0.6
    """
    return float(np.mean(components(with_nodes(graph)) == 0))


def cycle_space_dimension(graph: GraphLike) -> int:
    """Return the number of independent cycles, E − n + (number of components).

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes

    Returns
    -------
    int

    Examples
    --------
    >>> import qnet
    >>> paw = qnet.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])
    >>> qnet.cycle_space_dimension(paw)
    1
    """
    graph = as_graph(graph)
    return int(len(graph.edges) - graph.n + components(graph).max(initial=-1) + 1)
