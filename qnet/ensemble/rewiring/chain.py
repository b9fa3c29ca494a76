"""The Markov chain of rewiring: a graph on its angles, and what the compiled sweeps need."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from qnet._core.memory import check_memory
from qnet._core.types import Floats, Integers
from qnet._core.workers import run_whole
from qnet._numerics.intrinsics import LANES, new_stream
from qnet.ensemble.rewiring.plan import plan_sweep
from qnet.ensemble.rewiring.swaps import END, State, list_links, pair_ends
from qnet.ensemble.rewiring.sweeps import run_sweeps
from qnet.graph.core import Graph

MAX_LINKS = 2**30 - 1
BYTES_PER_LINK = 100
_ATTEMPTS_PER_CALL = 2**22  # Then a kernel returns, so that Python sees Ctrl-C.
_FEWEST_HUB_BITS = 6  # Below 64 ends, reading them all is as quick as the matrix.

Tick = Callable[[int], object]  # Told of the sweeps done, for a progress bar.


def is_rigid(degrees: Integers) -> bool:
    """Tell whether only one simple graph has these degrees, so that no swap is ever possible.

    These are the threshold graphs: the r-th largest degree, where it is at least r, is one less
    than the number of nodes of degree r or more.
    """
    largest = np.sort(degrees)[::-1]
    head = largest[largest > np.arange(len(largest))]
    at_least = np.cumsum(np.bincount(largest)[::-1])[::-1]
    return np.array_equal(head + 1, at_least[1 : len(head) + 1])


def has_ties(graph: Graph, theta: Floats) -> bool:
    """Tell whether two nodes that have links lie at the same angle."""
    return not np.diff(np.sort(theta[graph.degrees > 0])).all()


def draw_angles(graph: Graph, generator: np.random.Generator) -> Floats:
    """Return uniform angles, distinct among the nodes that have links."""
    while has_ties(graph, theta := math.tau * generator.random(graph.n)):
        pass
    return theta


def _hub_bits(links: int) -> int:
    """Return log₂ of the least degree of a hub: the least for which `hub_links` takes 8E bytes."""
    return max(_FEWEST_HUB_BITS, math.ceil(math.log2(links / 16) / 2))


class Chain:
    """A graph with at least one link, on fixed angles, that is rewired in place."""

    def __init__(self, graph: Graph, theta: Floats, generator: np.random.Generator) -> None:
        links = len(graph.edges)
        if links > MAX_LINKS:
            raise ValueError(f"graph must have at most {MAX_LINKS} links, not {links}")
        check_memory(f"rewiring a graph of {links} links", BYTES_PER_LINK * links)
        self.sweeps_per_call = max(1, _ATTEMPTS_PER_CALL // (2 * links))
        # One pass over a large graph takes seconds. A chain is never used again after Ctrl-C.
        self._call = partial(run_whole, 2 * links)
        self._start, self._theta = graph, theta
        self._by_angle = np.argsort(theta).astype(np.int32)
        degrees = graph.degrees[self._by_angle]
        nodes = np.empty(graph.n, END)
        nodes["angle"], nodes["degree"] = theta[self._by_angle], degrees
        nodes["first"] = np.cumsum(degrees) - degrees
        hub_bits = _hub_bits(links)
        hub_rows = (2 * links >> hub_bits) + 1 if degrees.max() >> hub_bits else 0
        self._state = State(
            ends=np.repeat(nodes, degrees),
            mate=np.zeros(2 * links + LANES, np.uint32),
            hub_bits=hub_bits,
            hub_links=np.zeros((hub_rows, hub_rows // 8 + 1), np.uint8),
            stream=new_stream(generator),
            spare=np.empty((2, 2 * links), np.uint32),
        )
        first_ends = np.empty(graph.n, np.uint32)
        first_ends[self._by_angle] = nodes["first"]
        self._call(pair_ends, self._state, graph.edges.astype(np.uint32).ravel(), first_ends)
        self._owner = np.repeat(np.arange(graph.n, dtype=np.int32), degrees)
        self._mean_degree, self._max_degree = degrees[degrees > 0].mean(), int(degrees.max())

    def advance(
        self, beta: float, sweeps: int, *, moves: str = "local", tick: Tick = lambda _: None
    ) -> tuple[Floats, Integers]:
        """Return ⟨ln Δθ⟩ and the swaps accepted, for each sweep."""
        energy, accepted = np.empty(sweeps), np.empty(sweeps, np.int64)
        plan = plan_sweep(beta, len(self._owner), self._mean_degree, self._max_degree)
        local = moves == "local"
        for start in range(0, sweeps, self.sweeps_per_call):
            part = slice(start, start + self.sweeps_per_call)
            self._call(run_sweeps, self._state, beta, local, plan, energy[part], accepted[part])
            tick(len(energy[part]))
        return energy, accepted

    def graph_by_angle(self) -> Graph:
        """Return the present graph with its nodes numbered by angle, which is quick to measure."""
        edges = np.empty((len(self._owner) // 2 + 1, 2), np.int32)
        self._call(list_links, self._state.mate, self._owner, edges)
        return Graph._unchecked(edges[:-1], self._start.n)

    def graph(self) -> Graph:
        """Return the present graph, on the nodes of the first."""
        return with_links(self._start, self._by_angle[self.graph_by_angle().edges], self._theta)


def with_links(graph: Graph, edges: NDArray[np.int32], theta: Floats) -> Graph:
    """Return the nodes of `graph`, with their labels and data, on new links and angles."""
    return Graph._unchecked(edges, graph.n, graph.labels, {**graph.node_data, "theta": theta})
