"""Superpositions of any graphs, and what can be measured on them."""

import functools
import itertools
import math
import numbers
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from typing import Any, Literal, Self

import numpy as np

from qnet._core import scalars
from qnet._core.checks import check_choice, check_count, check_type
from qnet._core.memory import no_collection
from qnet._core.progress import each
from qnet._core.types import Integers, RandomSource, Scalar
from qnet.fock._algebra.action import basis_state
from qnet.fock._algebra.coverage import Coverage
from qnet.fock._algebra.keys import ModeKey, merge_families
from qnet.fock._matrices.table import distinct_rows
from qnet.fock.families import ModeFamily
from qnet.fock.measurement import cumulative, draw
from qnet.fock.occupations import number_products, projector
from qnet.fock.operators import Mode, Operator
from qnet.fock.states import FockState
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph

# A curvature lists the simplices of every graph on the nodes if they are at most so many.
_FEW_SIMPLICES = 2048
_MAX_TERMS = 200_000  # Of a curvature. So many take several seconds to write down.


def _check_links(links: Any) -> ModeFamily:
    if not check_type("links", links, ModeFamily).symmetric:
        raise ValueError(f"links must be a family with symmetric=True, and {links} is not")
    return links  # type: ignore[no-any-return]


def _likeliest_first(graphs: Iterable[Graph], shares: list[Scalar]) -> list[tuple[Graph, Scalar]]:
    """Pair graphs with their probabilities, and sort them unless these hold symbols."""
    pairs = list(zip(graphs, shares, strict=True))
    if any(map(scalars.has_symbols, shares)):
        return pairs
    return sorted(pairs, key=lambda pair: -scalars.magnitude(pair[1]))


def _cliques(later: dict[int, set[int]], largest: float) -> Iterator[tuple[int, ...]]:
    """Yield the cliques of up to `largest` nodes, given each node's later neighbours."""
    pending: list[tuple[tuple[int, ...], set[int]]] = [((), set(later))]
    while pending:
        clique, candidates = pending.pop()
        yield clique
        if len(clique) < largest:
            pending += [((*clique, node), candidates & later[node]) for node in candidates]


class GraphState(FockState):
    """Any `FockState`, read as a superposition of graphs.

    Two nodes are linked in a basis state if their mode ``links(i, j)`` holds a particle or more.
    The state may hold other modes too, which probabilities sum over. An operator times it, or
    `evolve`, gives a plain `FockState`, which ``GraphState(state, links)`` reads again.

    Parameters
    ----------
    state : FockState
    links : ModeFamily
        A symmetric family, whose modes have two different nodes as their labels.
    nodes : int or sequence of labels, optional
        A number n stands for 0 … n − 1. By default they are the nodes that have a link in some
        basis state, in the order of labels.

    Attributes
    ----------
    links : ModeFamily
    nodes : tuple

    Examples
    --------
    >>> import qnet
    >>> link = qnet.Boson("l", levels=2, symmetric=True)
    >>> path = qnet.GraphState.from_graph([(0, 1), (1, 2)], link)
    >>> psi = qnet.GraphState((1 + 2 * link(0, 2).dag()) * path, link)
    >>> [(graph.degrees.tolist(), probability) for graph, probability in psi.graphs()]
    [([2, 2, 2], Fraction(4, 5)), ([1, 2, 1], Fraction(1, 5))]
    >>> psi.expect(psi.degree(0)), psi.expect(psi.curvature(0))
    (Fraction(9, 5), Fraction(11, 30))
    """

    _fields = (*FockState._fields, "links", "nodes")
    links: ModeFamily
    nodes: tuple[Hashable, ...]

    def __init__(
        self, state: FockState, links: ModeFamily, nodes: int | Iterable[Hashable] | None = None
    ) -> None:
        check_type("state", state, FockState)._check_nonzero()
        families = merge_families(state._families, {_check_links(links).name: links})
        self._set(**state._held(), _keys=state._keys, _families=families, links=links)
        for key in self._link_keys:
            if len(key.labels) != 2 or key.labels[0] == key.labels[1]:
                raise ValueError(f"the state holds {key!r}, which is no link of two nodes")
        linked = {node for key in self._link_keys for node in key.labels}
        if nodes is None:
            if not linked:
                raise ValueError(f"the state holds no mode of {links}; if that is so, give nodes")
            nodes = ModeKey(links, tuple(linked)).labels  # Which sorts labels of any types.
        elif isinstance(nodes, numbers.Number):
            nodes = range(check_count("nodes", nodes))
        self._set(nodes=tuple(Graph([], labels=nodes).labels))  # type: ignore[arg-type]
        for node in linked.difference(self.nodes):
            raise ValueError(f"nodes must include {node!r}, which has a link")

    @classmethod
    @no_collection()
    def from_graph(cls, graph: GraphLike, links: ModeFamily) -> Self:
        """Return the basis state with one particle on each link, whose labels are the nodes'."""
        simple, family = as_graph(graph), _check_links(links)
        labels = simple.labels
        keys = (ModeKey(family, (labels[i], labels[j])) for i, j in simple.edges.tolist())
        amplitudes = {basis_state(dict.fromkeys(keys, 1)): 1}
        return cls(FockState._trusted(_amplitudes=amplitudes, _families={}), family, labels)

    def subs(self, *substitutions: Any) -> Self:
        """Replace symbols in the amplitudes and in the families."""
        state = super().subs(*substitutions)
        state._set(links=state._families[self.links.name])
        return state

    @functools.cached_property
    def _link_keys(self) -> list[ModeKey]:
        return [key for key in self._keys if key.family.name == self.links.name]

    @functools.cached_property
    def _index(self) -> dict[Hashable, int]:
        return {node: index for index, node in enumerate(self.nodes)}

    def _ends(self, key: ModeKey) -> list[int]:
        return sorted(self._index[node] for node in key.labels)

    @functools.cached_property
    def _law(self) -> tuple[list[Integers], list[Scalar]]:
        """The edges of the different graphs, in a fixed order, and their probabilities."""
        links = self._table.restricted(set(self._link_keys))
        links = links._trusted(**links.__getstate__() | {"counts": np.ones_like(links.counts)})
        firsts, which = distinct_rows(links.fingerprints)
        if self._listed:
            shares = np.bincount(which, abs(self._unit_floats()) ** 2).tolist()
        else:
            graph_of = dict(zip(self._amplitudes, which.tolist(), strict=True))
            law = self._distribution(graph_of.__getitem__)
            shares = [law.get(index, 0) for index in range(len(firsts))]
        ends = {key: self._ends(key) for key in self._link_keys}
        pairs = np.array([ends.get(key, (0, 0)) for key in links.keys], np.int32).reshape(-1, 2)
        links = links.take(firsts)
        edges = np.split(pairs[links.modes], links.starts[1:-1])
        order = sorted(range(len(edges)), key=lambda index: edges[index].astype(">u4").tobytes())
        return [edges[index] for index in order], [shares[index] for index in order]

    def _graph(self, edges: Integers) -> Graph:
        return Graph._unchecked(edges, len(self.nodes), self._labels)

    @functools.cached_property
    def _labels(self) -> tuple[Hashable, ...] | None:
        return None if self.nodes == tuple(range(len(self.nodes))) else self.nodes

    def graphs(self) -> list[tuple[Graph, Scalar]]:
        """Return the pairs (graph, Born probability), likeliest first."""
        edges, shares = self._law
        return _likeliest_first(map(self._graph, edges), shares)

    @no_collection()
    def geometries(self) -> list[tuple[Graph, Scalar]]:
        """Return `graphs` with the isomorphic ones merged. Each is labelled as one of them is."""
        import igraph

        (edges, shares), classes = self._law, defaultdict(list)
        for index in each("comparing graphs", range(len(edges)), 1024):
            graph = igraph.Graph(len(self.nodes), edges[index].tolist())
            if len(edges) > 1:
                graph = graph.permute_vertices(graph.canonical_permutation())
            classes[frozenset(graph.get_edgelist())].append(index)
        graphs = [self._graph(edges[members[0]]) for members in classes.values()]
        totals = [scalars.total(shares[i] for i in members) for members in classes.values()]
        return _likeliest_first(graphs, totals)

    @functools.cached_property
    def _sums(self) -> Any:
        return cumulative(self._law[1])

    def sample_graph(self, *, rng: RandomSource = None) -> Graph:
        """Draw a graph by the Born rule."""
        return self._graph(self._law[0][draw(self._sums, 1, rng)[0]])

    def _node(self, node: Hashable) -> int:
        if node not in self._index:
            raise ValueError(f"{node!r:.60} is none of the state's nodes")
        return self._index[node]

    def _key(self, i: int, j: int) -> ModeKey:
        return ModeKey(self.links, (self.nodes[i], self.nodes[j]))

    def _star(self, index: int) -> list[ModeKey]:
        return [self._key(index, other) for other in range(len(self.nodes)) if other != index]

    @no_collection()
    def link_modes(self, nodes: Iterable[Hashable] | None = None) -> list[Mode]:
        """Return the state's modes of the links that touch these nodes, or of all."""
        chosen = set(map(self._node, self.nodes if nodes is None else nodes))
        return [Mode._of(key) for key in self._link_keys if not chosen.isdisjoint(self._ends(key))]

    def _counting(
        self, terms: Iterable[tuple[list[ModeKey], Scalar]], covered: Coverage
    ) -> Operator:
        """Return the sum of the weights of those sets of links that are all present."""
        if self.links.levels == 2:
            return number_products(terms, covered)
        present = functools.cache(lambda key: 1 - projector(Mode._of(key), 0))
        products = (math.prod(map(present, keys), start=weight) for keys, weight in terms)
        return Operator.sum([number_products([], covered), *products])

    def link(self, i: Hashable, j: Hashable) -> Operator:
        """Return the operator that is 1 if two nodes are linked, and 0 if not."""
        if self._node(i) == self._node(j):
            raise ValueError(f"a link needs two different nodes, not {i!r} twice")
        return self._counting([([self._key(self._node(i), self._node(j))], 1)], {})

    @no_collection()
    def degree(self, node: Hashable) -> Operator:
        """Return the operator k of a node. It holds for every graph on the state's nodes."""
        star = self._star(self._node(node))
        return self._counting((([key], 1) for key in star), {(self.links.name, node): set(star)})

    @functools.cached_property
    def _neighbours(self) -> dict[int, set[int]]:
        """Each node's neighbours in any of the graphs."""
        neighbours = defaultdict(set)
        for i, j in map(self._ends, self._link_keys):
            neighbours[i].add(j)
            neighbours[j].add(i)
        return neighbours

    @no_collection()
    def curvature(
        self, node: Hashable, *, fill: Literal["cliques", "triangles"] = "cliques"
    ) -> Operator:
        """Return the operator R = 1 − k/2 + T/3 − ⋯ of a node, as `qnet.curvature` defines it.

        With up to 12 nodes, or 64 for "triangles", it holds for every graph on the nodes. With
        more it lists only the links that this state holds, and refuses a state that has others.

        Parameters
        ----------
        node : label
        fill : {"cliques", "triangles"}
            With "triangles" the sum stops at T/3. That needs far fewer terms, and is the same for
            graphs in which no four nodes are mutually linked.

        Returns
        -------
        Operator
        """
        centre, others = self._node(node), len(self.nodes) - 1
        cliques = check_choice("fill", fill, ("cliques", "triangles")) == "cliques"
        covered: Coverage
        if (2**others if cliques else 1 + math.comb(others + 1, 2)) <= _FEW_SIMPLICES:
            around = set(range(others + 1)) - {centre}
            later = {i: {j for j in around if j > i} for i in around}
            covered = {(self.links.name, node): set(self._star(centre))}
        else:
            around = self._neighbours[centre]
            later = {i: {j for j in around & self._neighbours[i] if j > i} for i in around}
            covered = {(self.links.name,): self._scopes.get((self.links.name,), frozenset())}
        simplices, size = [], 0
        for clique in _cliques(later, math.inf if cliques else 2):
            simplices.append((centre, *clique))
            # Where a link can hold several particles, its presence is 1 − P₀, which is two terms.
            size += 1 if self.links.levels == 2 else 2 ** math.comb(len(clique) + 1, 2)
            if size > _MAX_TERMS + 2 * len(around):  # A hub of glued triangles has 2k terms.
                advice = '; fill="triangles" needs far fewer' * cliques
                raise ValueError(f"this curvature needs over {_MAX_TERMS:,} terms{advice}")
        key = functools.cache(self._key)
        links = ([key(*pair) for pair in itertools.combinations(x, 2)] for x in simplices)
        weights = (scalars.reduced(Fraction((-1) ** (len(x) - 1), len(x))) for x in simplices)
        return self._counting(zip(links, weights, strict=True), covered)

    def __repr__(self) -> str:
        count = f"{len(self):,} basis state{'s' * (len(self) != 1)}"
        return f"GraphState({len(self.nodes):,} nodes, {count}, links={self.links})"

    def __str__(self) -> str:
        return FockState.__repr__(self)
