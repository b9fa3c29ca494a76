"""The Markov chain over the angles, which also draws or fits the hidden degrees."""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from qnet._core.types import Floats
from qnet._core.workers import thread_map
from qnet._numerics.intrinsics import Stream, new_stream
from qnet.ensemble.embedding._fit.moves import Nodes, Sweep, Workspace, move_nodes
from qnet.ensemble.embedding._fit.prior import Prior
from qnet.ensemble.embedding._fit.rings import VECTOR, Moved, build_rings
from qnet.ensemble.embedding._fit.terms import TICKS_PER_TURN, Indices, Others, to_ticks

PROPOSALS = 3  # For each node, in a usual sweep.
_LEAST_ARC, _MOST_ARCS = 1024, 16  # Nodes in an arc, and arcs in a sweep.
_MAX_EXCESS = 4.0  # The factor by which one sweep may correct an expected degree.


class Chain:
    """The angles and strengths of a graph with no isolated node, on a circle of length n.

    A sweep cuts the circle into arcs, whose number depends on n alone. Given any `workers`, they
    move side by side, and each sees the others as they were when the sweep began. That heats the
    chain slightly, so one that draws has none, and takes the arcs in turn.
    """

    def __init__(
        self,
        adjacency: sparse.csr_array,
        theta: Floats,
        strengths: Floats,
        beta: float,
        generator: np.random.Generator,
        advance: Callable[[float], object] = lambda _: None,
        workers: int | None = None,
    ) -> None:
        n = len(theta)
        self.strengths, self._degrees = strengths.copy(), np.diff(adjacency.indptr)
        self._beta, self._generator, self._workers = beta, generator, workers
        self._advance = advance  # Told of each share of a sweep that is done.
        # The error of a node's sum goes as k / detail², so this keeps it the same for hubs.
        details = np.maximum(2, np.sqrt(self._degrees)).astype(np.uint32)
        links = adjacency.indptr.astype(np.uint32), adjacency.indices.astype(np.uint32)
        steps = np.full(n, TICKS_PER_TURN / n)
        self._nodes = Nodes(*links, details, to_ticks(theta), self.strengths, steps, np.empty(n))
        self._streams = [
            new_stream(generator) for _ in range(min(n // _LEAST_ARC or 1, _MOST_ARCS))
        ]

    def angles(self) -> Floats:
        """Return the angles in radians. A random part of a tick keeps any two from coinciding."""
        ticks = self._nodes.angles + self._generator.random(len(self._degrees))
        return ticks * (math.tau / TICKS_PER_TURN)

    def expected_degrees(self) -> Floats:
        """Return those that the last sweep found, each just before its node moved."""
        return self._nodes.expected_degrees

    def sweep(
        self, temperature: float, proposals: int, prior: Prior | None = None, *, tune: bool = False
    ) -> None:
        """Offer each node so many moves, and a strength from any `prior`, at this temperature."""
        offers = biases = self.strengths
        if prior:
            degrees = self._degrees
            offers = prior.draw(degrees, self._generator)
            biases = prior.log_bias(degrees, offers) - prior.log_bias(degrees, self.strengths)
        rings = build_rings(self._nodes.angles, self.strengths)
        settings = Sweep(self._beta, float(temperature), proposals, tune, offers, biases)
        n, most = len(rings.order), int(self._degrees.max())

        shared = None if self._workers else Moved.at_start(rings)

        def move(arc: tuple[Indices, Stream]) -> None:
            lists = _new_list(most), _new_list(most + 1 + n + VECTOR)
            space = Workspace(shared or Moved.at_start(rings), *lists, arc[1])
            move_nodes(arc[0], self._nodes, rings, settings, space)
            self._advance(len(arc[0]) / n)

        arcs = np.array_split(np.roll(rings.order, self._generator.integers(n)), len(self._streams))
        list(thread_map(move, list(zip(arcs, self._streams, strict=True)), self._workers or 1))

    def fit_strengths(self) -> None:
        """Step towards the most likely κ, at which each expected degree is the true one.

        Both ends of a link move at once, so each goes half of the way. Above β = 2 it goes less
        far, as a node with few links then gains or loses them too sharply for that to settle.
        """
        excess = np.clip(self.expected_degrees() / self._degrees, 1 / _MAX_EXCESS, _MAX_EXCESS)
        self.strengths *= excess ** -((2 * max(2, self._beta)) ** -0.5)


def _new_list(size: int) -> Others:
    return Others(np.empty(size, np.uint32), np.empty(size, np.float32), np.empty(size, np.float32))
