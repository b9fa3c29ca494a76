"""Conversions from other libraries' graphs, and from tables and matrices."""

import itertools
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from typing import Any, Protocol, TypeAlias

import numpy as np

from qnet.graph._matrices import from_matrix
from qnet.graph._reduce import Links, by_name, warn_reduced
from qnet.graph.core import Graph


class _IgraphLike(Protocol):
    def get_edgelist(self) -> list[tuple[int, int]]: ...


# NetworkX's graphs, DataFrames, matrices and pairs of labels are all iterable.
GraphLike: TypeAlias = Graph | _IgraphLike | Iterable[Any]


def as_graph(graph: GraphLike, columns: Sequence[Hashable] | None = None) -> Graph:
    """Return a network in any of the usual forms as a `Graph`.

    NetworkX's nodes, or igraph's ``name`` attribute, become the labels, in their order. The other
    node attributes become `node_data`, in which a missing number is NaN and any other missing value
    is None. Each entry of a matrix that is not zero is a link.

    In a DataFrame or pairs, the values are labels, and keep their type and the order of their first
    mention. Integers are labels too, and are put in order only if they are all of 0 … n − 1.

    Parameters
    ----------
    graph : Graph, NetworkX or igraph graph, DataFrame, pairs of labels, or matrix
        A DataFrame has a link in each row, or is a matrix with labels. A matrix is dense or sparse.
    columns : pair, optional
        The two node columns of a table, by name or else by position from 0. By default they are
        those with known names, such as ``source`` and ``target``, or else the first two.

    Returns
    -------
    Graph

    Warns
    -----
    ReductionWarning
        If directions, weights, repeated links or loops were dropped. It says which.

    Examples
    --------
    >>> import pandas, qnet
    >>> qnet.as_graph([(10, 30), (30, 20)]).labels
    (10, 30, 20)
    >>> qnet.as_graph(pandas.DataFrame({"from": ["ash", "elm"], "to": ["elm", "oak"]}))
    Graph(n=3, links=2)
    """
    if isinstance(graph, Graph) and columns is None:
        return graph
    simple, notes = _links(graph, columns).reduced()
    warn_reduced("graph", notes)
    return simple


def _is_instance(item: object, module: str, name: str) -> bool:
    """Return whether an item is of a library's class. One that was never imported made none."""
    return module in sys.modules and isinstance(item, getattr(sys.modules[module], name))


def _links(graph: Any, columns: Sequence[Hashable] | None) -> Links:
    # NetworkX's views of links are mappings, but yield pairs.
    is_mapping = isinstance(graph, Mapping) and not isinstance(graph, Set)
    convert: Callable[[Any], Links] | None = None
    if _is_instance(graph, "networkx", "Graph"):
        convert = _from_networkx
    elif _is_instance(graph, "igraph", "Graph"):
        convert = from_igraph
    elif any(_is_instance(graph, "scipy.sparse", name) for name in ("sparray", "spmatrix")):
        convert = from_matrix
    elif isinstance(graph, Iterable) and not (is_mapping or isinstance(graph, str | bytes)):
        from qnet.graph._tables import from_table  # pandas is slow to import.

        return from_table(graph, columns)
    if columns is not None:
        raise TypeError(f"columns is for tables, and graph is a {type(graph).__name__}")
    if convert is None:
        raise TypeError(
            "graph must be a Graph, a NetworkX or igraph graph, a DataFrame, pairs of labels or a "
            f"matrix, not {type(graph).__name__}; use read_graph(path) for a file"
        )
    return convert(graph)


def _from_networkx(graph: Any) -> Links:
    index = {node: position for position, node in enumerate(graph)}
    links = list(graph.edges(data="weight", default=1))
    ends = np.fromiter((index[node] for link in links for node in link[:2]), np.int32)
    attributes = by_name([record for _, record in graph.nodes(data=True)])
    weighted = [link[2] for link in links].count(1) < len(links)
    return Links(ends.reshape(-1, 2), tuple(index), attributes, graph.is_directed(), weighted)


def from_igraph(graph: Any, numbers: Sequence[Hashable] = (), *, named: bool = True) -> Links:
    """Return the links between nodes that have their names if distinct, or else `numbers`."""
    attributes = {name: graph.vs[name] for name in graph.vs.attributes() if graph.vcount()}
    labels = numbers or range(graph.vcount())
    if named and "name" in attributes and len(set(attributes["name"]) - {None}) == len(labels):
        labels = attributes.pop("name")
    ends = np.fromiter(itertools.chain.from_iterable(graph.get_edgelist()), np.int32)
    weights = {"weight", "value"} & set(graph.es.attributes())
    weighted = any(graph.es[name].count(1) < graph.ecount() for name in weights)
    return Links(ends.reshape(-1, 2), labels, attributes, graph.is_directed(), weighted)
