"""Whole spectra, by dense diagonalisation."""

from typing import Literal

import numpy as np

from qnet._core.checks import check_choice
from qnet._core.memory import check_memory
from qnet._core.types import Floats
from qnet._numerics.dense import factorise
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph
from qnet.graph.measures.connectivity import components
from qnet.growth.history import History

_OF_GRAPHS, _OF_HISTORIES = ("laplacian", "normalized", "adjacency"), ("hodge", "dirac")
_ADVICE = "for a history of any size, use eigenvalue_counts"


def graph_of(geometry: GraphLike | History) -> Graph:
    """Return a history's graph, or a graph in any form as a `Graph`."""
    return geometry.graph if isinstance(geometry, History) else as_graph(geometry)


def check_dense(rows: int, columns: int, copies: int = 2) -> None:
    """Refuse a dense matrix that cannot fit, with LAPACK's copies of it."""
    size = 8.0 * rows * columns * copies
    check_memory(f"diagonalising a dense matrix of {rows:,} × {columns:,}", size, _ADVICE)


def dense_matrix(graph: Graph, matrix: str, copies: int = 2) -> Floats:
    """Return a matrix of the graph, if so many `copies` of it fit."""
    check_dense(graph.n, graph.n, copies)
    dense, (first, second) = np.zeros((graph.n, graph.n), order="F"), graph.edges.T
    degrees, entries = graph.degrees, 1.0 if matrix == "adjacency" else -1.0
    if matrix == "normalized":
        entries /= np.sqrt(degrees[first] * degrees[second])
    dense[first, second] = dense[second, first] = entries
    if matrix != "adjacency":
        np.fill_diagonal(dense, degrees if matrix == "laplacian" else degrees > 0)
    return dense


def with_ties(values: Floats) -> Floats:
    """Give one value to rising eigenvalues that differ by no more than LAPACK's rounding."""
    rounding = 8 * np.finfo(float).eps * np.abs(values).max(initial=0) * len(values) ** 0.5
    groups = np.cumsum(np.diff(values, prepend=values[:1]) > rounding)
    means: Floats = (np.bincount(groups, values) / np.bincount(groups))[groups]
    return means


def _eigenvalues(dense: Floats, zero_modes: int) -> Floats:
    values = with_ties(factorise(np.linalg.eigvalsh, dense))
    values[:zero_modes] = 0
    return values


def _dirac_spectrum(history: History) -> Floats:
    """Return ± the singular values of each ∂, and the one zero mode of a contractible complex."""
    counts, rank, positive = history.face_counts(), 1, []
    for k in range(1, history.dimension + 1):
        check_dense(int(counts[k - 1]), int(counts[k]))
    for k in range(1, history.dimension + 1):
        rank = counts[k - 1] - rank
        boundary = history.boundary_matrix(k).toarray(order="F")
        positive.append(factorise(np.linalg.svdvals, boundary)[:rank])
    values = with_ties(np.sort(np.concatenate(positive)))
    return np.concatenate([-values[::-1], [0.0], values])


def spectrum(
    geometry: GraphLike | History,
    *,
    matrix: Literal["laplacian", "normalized", "adjacency", "hodge", "dirac"] = "laplacian",
    dimension: int | None = None,
) -> Floats:
    """Return all the eigenvalues, rising. It costs the cube of their number.

    Eigenvalues that differ by rounding alone are returned as equal, and a Laplacian's zeros as 0.

    Parameters
    ----------
    geometry : History, or a graph in any form that `as_graph` takes
    matrix : {"laplacian", "normalized", "adjacency", "hodge", "dirac"}
        L = K − A with the degrees K; K^(−1/2) L K^(−1/2), in which an isolated node has 0; or A.
        A history also has its Hodge Laplacians, and the Dirac operator ∂ + ∂ᵀ on all its faces.
    dimension : int, optional
        Of the faces, for "hodge" only.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import qnet
    >>> qnet.spectrum(qnet.Graph([(0, 1), (1, 2)])).round(12).tolist()
    [0.0, 1.0, 3.0]
    >>> triangle = qnet.FermiDiracNetwork(beta=0).grow(3, rng=1)
    >>> qnet.spectrum(triangle, matrix="hodge", dimension=1).round(12).tolist()
    [3.0, 3.0, 3.0]
    """
    check_choice("matrix", matrix, _OF_GRAPHS + _OF_HISTORIES)
    if (dimension is None) == (matrix == "hodge"):
        raise ValueError('give dimension with matrix="hodge", and with no other matrix')
    if matrix in _OF_GRAPHS:
        graph = graph_of(geometry)
        zero_modes = 0 if matrix == "adjacency" else int(components(graph).max(initial=-1)) + 1
        return _eigenvalues(dense_matrix(graph, matrix), zero_modes)
    if not isinstance(geometry, History):
        raise TypeError(f'matrix="{matrix}" needs the faces of a History, and a graph has none')
    if dimension is None:
        return _dirac_spectrum(geometry)
    faces = int(geometry.face_counts()[geometry._check_dimension(dimension)])
    check_dense(faces, faces)
    return _eigenvalues(geometry.hodge_laplacian(dimension).toarray(order="F"), int(dimension == 0))
