"""Triangles and the clustering coefficient."""

import numpy as np
from numpy.typing import NDArray

from qnet._checks import check_count
from qnet._types import Floats
from qnet.graph._triangles import count_triangles
from qnet.graph.convert import GraphLike, as_graph


def _degrees_and_clustering(graph: GraphLike) -> tuple[NDArray[np.uint32], Floats]:
    degrees, triangles = count_triangles(as_graph(graph))
    pairs = degrees - 1.0
    pairs *= degrees
    pairs *= 0.5
    np.maximum(pairs, 1.0, out=pairs)
    return degrees, np.divide(triangles, pairs, out=pairs)


def triangle_counts(graph: GraphLike) -> NDArray[np.int64]:
    """Return the number of triangles T_i at each node."""
    return count_triangles(as_graph(graph))[1]


def local_clustering(graph: GraphLike) -> Floats:
    """Return each node's clustering, c_i = 2 T_i / (k_i (k_i − 1)), and 0 where k_i < 2."""
    return _degrees_and_clustering(graph)[1]


def mean_clustering(graph: GraphLike, *, min_degree: int = 2) -> float:
    """Return the mean of the local clustering over the nodes of degree `min_degree` or more.

    Parameters
    ----------
    graph : Graph, NetworkX or igraph graph, or sparse matrix
    min_degree : int
        The default leaves out nodes with fewer than two links, which have no clustering.
        With 0 they count as c = 0, as in NetworkX's ``average_clustering``.

    Raises
    ------
    ValueError
        If no node has that many links.
    """
    min_degree = check_count("min_degree", min_degree)
    degrees, clustering = _degrees_and_clustering(graph)
    counted = degrees >= min_degree
    nodes = np.count_nonzero(counted)
    if nodes == 0:
        raise ValueError(
            f"graph has no node of degree min_degree = {min_degree} or more, "
            "so it has no mean clustering"
        )
    clustering *= counted
    return float(clustering.sum() / nodes)


def clustering_by_degree(graph: GraphLike) -> tuple[NDArray[np.int64], Floats]:
    """Return the degrees k ≥ 2 that occur, ascending, and the mean clustering C(k) of each."""
    degrees, clustering = _degrees_and_clustering(graph)
    nodes = np.bincount(degrees)
    present = np.flatnonzero(nodes[2:]) + 2
    return present, np.bincount(degrees, clustering)[present] / nodes[present]
