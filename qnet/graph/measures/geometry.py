"""Combinatorial curvature and the Euler characteristic."""

from typing import Literal, TypeAlias

import numpy as np

from qnet._core.checks import check_choice, check_count
from qnet._core.types import Floats, Integers
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph
from qnet.graph.measures._cliques.sums import clique_curvature, clique_euler_characteristic
from qnet.graph.measures._triangles import count_triangles
from qnet.graph.measures.connectivity import with_nodes

Fill: TypeAlias = Literal["cliques", "triangles"]
_ROUNDING = 1e-10


def _fills_cliques(fill: Fill) -> bool:
    return check_choice("fill", fill, ("cliques", "triangles")) == "cliques"


def _sixths(graph: Graph) -> Integers:
    """Return six times the curvature, with only the triangles filled."""
    degrees, triangles = count_triangles(graph)
    return 6 - 3 * degrees.astype(np.int64) + 2 * triangles


def curvature(graph: GraphLike, *, fill: Fill = "cliques") -> Floats:
    """Return the combinatorial curvature of each node, R_i = 1 − k_i/2 + T_i/3 − ⋯.

    In full, R_i = Σ_j (−1)^(j−1) V_j(i) / j, where V_j(i) counts the simplices of j nodes that
    hold node i. The curvatures sum to the Euler characteristic.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes
    fill : {"cliques", "triangles"}
        The simplices of the complex. By default every clique is one, so a grown network of any
        dimension gives the complex that was grown. With "triangles" the sum stops at T_i/3, and
        four mutually linked nodes are a hollow tetrahedron. The two agree on a graph that has no
        such four nodes.

    Returns
    -------
    ndarray
        One value for each node, in node order.

    Examples
    --------
    >>> import qnet
    >>> four = qnet.Graph([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)])
    >>> qnet.curvature(four).tolist()
    [0.25, 0.25, 0.25, 0.25]
    """
    graph = as_graph(graph)
    return clique_curvature(graph) if _fills_cliques(fill) else _sixths(graph) / 6


def euler_characteristic(graph: GraphLike, *, fill: Fill = "cliques") -> int:
    """Return χ = nodes − links + triangles − tetrahedra + ⋯ of the graph's clique complex.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes
    fill : {"cliques", "triangles"}
        The simplices of the complex; see `curvature`.

    Returns
    -------
    int

    Examples
    --------
    >>> import qnet
    >>> four = qnet.Graph([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)])
    >>> qnet.euler_characteristic(four), qnet.euler_characteristic(four, fill="triangles")
    (1, 2)
    """
    graph = as_graph(graph)
    if _fills_cliques(fill):
        return clique_euler_characteristic(graph)
    return int(_sixths(graph).sum()) // 6


def curvature_distribution(graph: GraphLike, *, fill: Fill = "cliques") -> tuple[Floats, Floats]:
    """Return the curvatures R that occur, ascending, and the fraction of nodes P(R) with each.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes
    fill : {"cliques", "triangles"}
        The simplices of the complex; see `curvature`.

    Returns
    -------
    curvatures, fractions : ndarray

    Examples
    --------
    >>> import qnet
    >>> r, p = qnet.curvature_distribution(qnet.Graph([(0, 1), (1, 2), (2, 3)]))
    >>> r.tolist(), p.tolist()
    ([0.0, 0.5], [0.5, 0.5])
    """
    values, nodes = np.unique(curvature(with_nodes(graph), fill=fill), return_counts=True)
    # Very large cliques leave rounding errors, which must not split one value into two.
    firsts = np.flatnonzero(np.diff(values, prepend=-np.inf) > _ROUNDING)
    return values[firsts], np.add.reduceat(nodes, firsts) / nodes.sum()


def curvature_moment(graph: GraphLike, order: int = 2, *, fill: Fill = "cliques") -> float:
    """Return ⟨R^order⟩, the moment about zero of the curvature over the nodes.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes
    order : int
    fill : {"cliques", "triangles"}
        The simplices of the complex; see `curvature`.

    Returns
    -------
    float

    Examples
    --------
    >>> import qnet
    >>> qnet.curvature_moment(qnet.Graph([(0, 1), (1, 2), (2, 3)]), 2)
    0.125
    """
    order = check_count("order", order)
    return float(np.mean(curvature(with_nodes(graph), fill=fill) ** order))
