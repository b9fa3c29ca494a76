"""Conversions between `Graph` and other libraries' graphs."""

from typing import Any, TypeAlias

from qnet._checks import check_type
from qnet.graph.core import Graph

# A Graph, a NetworkX or igraph graph, or a SciPy sparse matrix.
GraphLike: TypeAlias = Any


def as_graph(graph: GraphLike) -> Graph:
    """Return `graph` as a `Graph`."""
    return check_type("graph", graph, Graph)
