"""The simple undirected graph that every part returns."""

import operator
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnet._core.checks import check_count, check_type
from qnet._core.labels import comparable, in_node_order
from qnet._core.types import Integers
from qnet._core.value import Value, frozen
from qnet._core.workers import run_whole

if TYPE_CHECKING:
    import igraph
    import networkx
    import pandas
    from scipy import sparse

MAX_NODES = 2**31 - 1


def link_keys(edges: Integers) -> NDArray[np.int64]:
    """Return one integer for each link, the same in either direction."""
    keys: NDArray[np.int64] = np.minimum(edges[:, 0], edges[:, 1], dtype=np.int64)
    keys <<= 32
    keys |= np.maximum(edges[:, 0], edges[:, 1])
    return keys


def _plain_labels(labels: Iterable[Hashable]) -> tuple[Hashable, ...]:
    if isinstance(labels, set | frozenset | dict):
        raise TypeError(f"labels must be a list in the nodes' order, not a {type(labels).__name__}")
    try:
        names = tuple(labels.tolist() if isinstance(labels, np.ndarray) else labels)
        hash(names)
    except TypeError:
        raise TypeError("labels must be a sequence of hashable names, such as strings") from None
    return names


class Graph(Value):
    """A simple undirected graph on the nodes 0 … n − 1.

    Parameters
    ----------
    edges : array_like of shape (E, 2)
        Pairs of node indices, with no loop and no repeat.
    n : int, optional
        The number of nodes: by default the number of labels, or the largest index plus one.
    labels : iterable, optional
        A distinct name for each node. The default is ``range(n)``.
    node_data : mapping, optional
        Named values, one for each node: an array in the nodes' order, or a dict or pandas Series,
        which is aligned by label.

    Notes
    -----
    Two graphs are equal when their nodes, labels, node data and sets of links are. The order and
    direction in which the links are listed do not count, and NaN equals NaN.

    Examples
    --------
    >>> import qnet
    >>> heights = {"oak": 30, "ash": 25, "elm": 20}
    >>> graph = qnet.Graph([(0, 1), (1, 2)], labels=["ash", "elm", "oak"], node_data={"h": heights})
    >>> graph.degrees.tolist(), graph.node_data["h"].tolist()
    ([1, 2, 1], [25, 20, 30])
    """

    _fields = ("n", "edges", "labels", "_node_data")
    n: int
    edges: NDArray[np.int32]
    labels: Sequence[Hashable]
    _node_data: dict[str, NDArray[Any]]

    def __init__(
        self,
        edges: ArrayLike,
        n: int | None = None,
        *,
        labels: Iterable[Hashable] | None = None,
        node_data: Mapping[str, ArrayLike | Mapping[Any, object]] | None = None,
    ) -> None:
        try:
            pairs = np.asarray(list(edges) if isinstance(edges, Iterator | Set) else edges)
        except ValueError:
            raise ValueError("edges must have shape (E, 2); its rows differ in length") from None
        if pairs.size == 0:
            pairs = np.empty((0, 2), np.int32)
        if pairs.dtype.kind not in "iu":
            raise TypeError("edges must be pairs of integer node indices; names go in labels")
        if pairs.ndim != 2 or pairs.shape[1] != 2:
            raise ValueError(f"edges must have shape (E, 2), not {pairs.shape}")
        names = None if labels is None else _plain_labels(labels)
        needed = int(pairs.max()) + 1 if len(pairs) else 0
        if n is None:
            n = needed if names is None else len(names)
        n = check_count("n", n, maximum=MAX_NODES)
        if needed > n or pairs.min(initial=0) < 0:
            raise ValueError(f"edges must hold node indices from 0 to n - 1 = {n - 1}")
        if names is not None and not len(names) == len(set(names)) == n:
            raise ValueError(f"labels must be {n} distinct names, one for each node")
        given = {} if node_data is None else check_type("node_data", node_data, Mapping)  # type: ignore[type-abstract]
        nodes = range(n) if names is None or all(map(operator.eq, names, range(n))) else names
        data = {}
        for name, values in given.items():
            check_type("each name in node_data", name, str)
            data[name] = np.array(in_node_order(f"node_data[{name!r}]", values, nodes))
            if data[name].shape[:1] != (n,):
                raise ValueError(f"node_data[{name!r}] must have one value for each of {n} nodes")
        self._set(n=n, edges=pairs.astype(np.int32, order="C"), labels=nodes, _node_data=data)
        self._check_simple()

    @classmethod
    def _unchecked(
        cls,
        edges: NDArray[np.int32],
        n: int,
        labels: Sequence[Hashable] | None = None,
        node_data: Mapping[str, NDArray[Any]] | None = None,
    ) -> "Graph":
        """Take over arrays that qnet made, which hold a simple graph in C order."""
        names = range(n) if labels is None or n == 0 else labels
        return cls._trusted(n=n, edges=edges, labels=names, _node_data=dict(node_data or {}))

    def _check_simple(self) -> None:
        loops = self.edges[self.edges[:, 0] == self.edges[:, 1]]
        if len(loops):
            raise ValueError(f"edges must hold no loop, but node {loops[0, 0]} links to itself")
        keys = np.sort(link_keys(self.edges))
        repeats = keys[1:][keys[1:] == keys[:-1]]
        if len(repeats):
            raise ValueError(f"edges holds the link {divmod(int(repeats[0]), 2**32)} twice")

    @property
    def node_data(self) -> Mapping[str, NDArray[Any]]:
        """Named read-only arrays with one value for each node."""
        return MappingProxyType(self._node_data)

    @cached_property
    def degrees(self) -> NDArray[np.int64]:
        """The number of links at each node."""
        counts = run_whole(len(self.edges), np.bincount, self.edges.ravel(), None, self.n)
        return frozen(counts.astype(np.int64, copy=False))

    def to_scipy(self) -> "sparse.csr_array":
        """Return the symmetric adjacency matrix, in floats, whose powers do not wrap around."""
        from scipy import sparse

        ends = self.edges.ravel(), self.edges[:, ::-1].ravel()
        return sparse.csr_array((np.ones(self.edges.size), ends), (self.n, self.n))

    def to_pandas(self) -> "pandas.DataFrame":
        """Return a row for each link, with its labels as ``source`` and ``target``.

        Isolated nodes and node data are not in it.
        """
        import pandas

        labels = pandas.Index(self.labels, tupleize_cols=False)
        first, second = (labels.take(ends) for ends in self.edges.T)
        return pandas.DataFrame({"source": first, "target": second})

    def to_networkx(self) -> "networkx.Graph":
        """Return a `networkx.Graph` with the labels as nodes and the node data as attributes."""
        import networkx

        graph = networkx.Graph()
        graph.add_nodes_from(self.labels)
        for name, values in self._node_data.items():
            by_label = dict(zip(self.labels, values.tolist(), strict=True))
            networkx.set_node_attributes(graph, by_label, name)
        ends = np.fromiter(self.labels, object, self.n)[self.edges.T].tolist()
        graph.add_edges_from(zip(*ends, strict=True))
        return graph

    def to_igraph(self) -> "igraph.Graph":
        """Return an `igraph.Graph` with the node data as attributes, and any labels as ``name``.

        Node data that is itself called ``name`` then becomes ``name_``.
        """
        import igraph

        attributes = {name: values.tolist() for name, values in self._node_data.items()}
        if not isinstance(self.labels, range):
            if "name" in attributes:
                attributes["name_"] = attributes["name"]
            attributes["name"] = list(self.labels)
        graph = igraph.Graph(n=self.n, vertex_attrs=attributes)
        graph.add_edges(zip(*self.edges.T.tolist(), strict=True))
        return graph

    def _identity(self) -> tuple[Any, ...]:
        data = {
            name: np.frompyfunc(comparable, 1, 1)(values) if values.dtype == object else values
            for name, values in self._node_data.items()
        }
        return self.n, np.sort(link_keys(self.edges)), comparable(self.labels), data

    def __repr__(self) -> str:
        data = f", node_data={list(self._node_data)}" if self._node_data else ""
        return f"Graph(n={self.n}, links={len(self.edges)}{data})"
