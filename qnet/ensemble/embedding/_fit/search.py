"""The whole search: one chain that is cooled to the best map, and one for each posterior draw.

One chain alone would understate the uncertainty. It keeps the order in which it first laid out each
tight group, and evens out crowded stretches only slowly. So each drawing chain starts afresh, from
an order of its own and from stretches as unevenly crowded as those of uniform angles.
"""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cache, partial
from operator import call
from typing import NamedTuple

import numpy as np
from scipy import sparse

from qnet._core.progress import progress
from qnet._core.types import Floats, Integers
from qnet._core.workers import interruptible, thread_map
from qnet.ensemble.embedding._fit.chain import PROPOSALS, Chain
from qnet.ensemble.embedding._fit.coarsening import link_affinities
from qnet.ensemble.embedding._fit.ordering import Care, Network, ranks_in
from qnet.ensemble.embedding._fit.prior import fit_prior
from qnet.graph.core import Graph
from qnet.graph.measures.connectivity import components

DRAWS = 19  # The truth is like one more, so it lies beyond them all once in 20 times.
_BEST_CARE, _ROUGH_CARE = Care(passes=20, rounds=10), Care(passes=2, rounds=1)
_COOLING_SWEEPS, _SETTLING_SWEEPS = 110, 5
_FITTING_SWEEPS = 3  # After the cooling, these fit only the hidden degrees.
_HOTTEST = 0.7  # Cooling starts at this times β. At β itself, links would no longer hold a node.
_LEAST_START = 0.9  # From any colder, the hubs of a hot network are frozen where they begin.
_LOOSENING = 2  # A drawing chain starts at least this hot, as its first order is too tight.
# Over this many mean degrees of nodes, the links set the spacings. Only slower changes are drawn.
_SPAN = 3

_BEST_SWEEPS = sum(_BEST_CARE) + _COOLING_SWEEPS + _FITTING_SWEEPS
_ALL_SWEEPS = sum(_ROUGH_CARE) + _BEST_SWEEPS + DRAWS * (sum(_ROUGH_CARE) + _SETTLING_SWEEPS + 1)


class Coordinates(NamedTuple):
    """Angles, and κ√μ̂ on a circle as long as the linked nodes are many."""

    angles: Floats
    strengths: Floats


def search(
    graph: Graph, beta: float, generator: np.random.Generator, workers: int
) -> tuple[Integers, Coordinates, Coordinates]:
    """Return the linked nodes, their best map, and draws turned and mirrored to match it."""
    _load_kernels()
    stopped = threading.Event()
    with progress("map", _ALL_SWEEPS, "sweep") as bar:

        def advance(sweeps: float) -> None:
            if stopped.is_set():
                raise CancelledError
            with bar.get_lock():
                bar.update(sweeps)

        try:
            return interruptible(lambda: _Search(graph, beta, generator, advance).run(workers))
        finally:
            stopped.set()  # On Ctrl-C, the threads end at their next report.


@cache
def _load_kernels() -> None:
    """Draw a small map, so that compiling is not taken for the pace of the work."""
    generator, path = np.random.default_rng(0), Graph(np.c_[0:120, 1:121])
    _Search(path, 2.0, generator, lambda _: None).draw(generator)


class _Search:
    """The linked nodes, numbered in a rough order so that neighbours are near in memory."""

    def __init__(
        self,
        graph: Graph,
        beta: float,
        generator: np.random.Generator,
        advance: Callable[[float], None],
    ) -> None:
        self.beta, self.generator, self.advance = beta, generator, advance
        component = components(graph)
        sizes = np.bincount(component[graph.degrees > 0])
        linked = np.argsort(component, kind="stable")[: sizes.sum()]
        adjacency = _renumbered(graph.to_scipy(), linked)
        adjacency.sort_indices()  # So that the order in which the links are listed does not count.
        given = Network(link_affinities(adjacency), sizes)
        order = given.order(_ROUGH_CARE, generator, advance)
        order = order[np.argsort(given.components[order], kind="stable")]
        self.nodes, self.prior = linked[order], fit_prior(graph, beta)
        self.network = Network(_renumbered(given.affinities, order), sizes)

    def run(self, workers: int) -> tuple[Integers, Coordinates, Coordinates]:
        first, *others = map(np.random.default_rng, self.generator.integers(2**63, size=1 + DRAWS))
        # The best map is nearly half of the work.
        jobs = [partial(self.best, first, max(1, workers // 2))]
        best, *draws = thread_map(call, jobs + [partial(self.draw, e) for e in others], workers)
        angles = np.array([_aligned(draw.angles, best.angles) for draw in draws])
        return self.nodes, best, Coordinates(angles, np.mean([d.strengths for d in draws], axis=0))

    def best(self, generator: np.random.Generator, workers: int) -> Coordinates:
        chain, ranks = self._start(_BEST_CARE, np.ones(len(self.nodes)), generator, workers)
        cooling = np.linspace(max(_LEAST_START, _HOTTEST * self.beta), 0, _COOLING_SWEEPS)
        for temperature in cooling:
            chain.sweep(temperature, PROPOSALS, tune=True)
            chain.fit_strengths()
        for _ in range(_FITTING_SWEEPS):
            chain.sweep(0, proposals=0)
            chain.fit_strengths()
        return Coordinates(chain.angles()[ranks], chain.strengths[ranks])

    def draw(self, generator: np.random.Generator) -> Coordinates:
        from scipy.ndimage import uniform_filter1d

        n = len(self.nodes)
        span = _SPAN * self.network.affinities.nnz // n
        spacings = uniform_filter1d(generator.exponential(size=n), span, mode="wrap")
        chain, ranks = self._start(_ROUGH_CARE, spacings, generator, workers=None)
        settling = np.linspace(max(_LOOSENING, _HOTTEST * self.beta), 1, _SETTLING_SWEEPS)
        for temperature in settling:
            chain.sweep(temperature, PROPOSALS, self.prior, tune=True)
        chain.sweep(1, PROPOSALS, self.prior)
        return Coordinates(chain.angles()[ranks], chain.strengths[ranks])

    def _start(
        self, care: Care, spacings: Floats, generator: np.random.Generator, workers: int | None
    ) -> tuple[Chain, Integers]:
        """Return a chain on the nodes in a new order, and each node's number in it."""
        order = self.network.order(care, generator, self.advance)
        links = _renumbered(self.network.affinities, order)
        start = (
            self.network.spaced(order, spacings),
            self.prior.draw(np.diff(links.indptr), generator),
        )
        return Chain(links, *start, self.beta, generator, self.advance, workers), ranks_in(order)


def _renumbered(matrix: sparse.csr_array, order: Integers) -> sparse.csr_array:
    return matrix[order][:, order]


def _aligned(draw: Floats, theta: Floats) -> Floats:
    """Return a draw under the rotation or reflection that best matches `theta`."""
    matches = {way: np.exp(1j * (theta - way * draw)).sum() for way in (1, -1)}
    way = max(matches, key=lambda way: abs(matches[way]))
    return way * draw + float(np.angle(matches[way]))
