"""The search for the β at which rewired graphs are as clustered as a network."""

import math
from collections.abc import Callable
from functools import partial

from numpy.random import Generator

from qnet._core.memory import check_memory
from qnet._core.progress import progress
from qnet.ensemble.inference.curve import CONFIDENCE, Curve, ladders, to_level
from qnet.ensemble.inference.fit import Crossing, CurvePoint, Findings
from qnet.ensemble.inference.runs import Measurement, compare_with_chance, measure
from qnet.ensemble.rewiring.chain import BYTES_PER_LINK, Chain, draw_angles, is_rigid
from qnet.graph.core import Graph

_MOST_ROUNDS = 5


def fit_by_rewiring(
    graph: Graph, clustering: float, beta_max: float, full_curve: bool, rng: Generator, workers: int
) -> Findings:
    """Test the graph's clustering against chance, and find the β at which rewiring matches it."""
    if is_rigid(graph.degrees):
        return Findings((CurvePoint(0.0, clustering, True),), None)
    links = len(graph.edges)
    replicas = min(max(4, 120_000 // links), 8)  # A small graph can afford more.
    check_memory(f"a fit to {links} links", BYTES_PER_LINK * links * replicas)
    with progress("fitting", None, "sweep") as bar:
        tracer = Chain(graph, draw_angles(graph, rng), rng)
        chance, geometric = compare_with_chance(tracer, graph, clustering, bar.update)
        run = partial(measure, links=links, workers=workers, tick=bar.update)
        search = _Search(tracer, float(to_level(chance).mean()), beta_max, run)
        crossing = search.cross(to_level(clustering), replicas, rng) if geometric else None
        while full_curve and (ladder := search.cold or search.hot):
            search.trace_next(ladder)
    return Findings((CurvePoint(0.0, float(chance.mean()), True), *search.points()), crossing)


class _Search:
    """One chain traces the curve of level against β roughly.

    Replicas, each on its own angles, then fix its height and the spread about it at one β.
    """

    def __init__(
        self, tracer: Chain, chance_level: float, beta_max: float, run: Callable[..., Measurement]
    ) -> None:
        self._tracer, self._chance_level, self._beta_max = tracer, chance_level, beta_max
        self._run = run
        # The replicas start from a random graph, so that they hold no memory of the network.
        self._shuffled = tracer.graph()
        self.cold, self.hot = ladders(beta_max)  # What is left to trace.
        self._traced: dict[float, Measurement] = {}
        self._precise: Measurement | None = None

    def points(self) -> list[CurvePoint]:
        """Return what was measured above β = 0, in order."""
        runs = self._traced | ({self._precise.beta: self._precise} if self._precise else {})
        return sorted(CurvePoint(b, run.clustering, run.converged) for b, run in runs.items() if b)

    def cross(self, target: float, replicas: int, rng: Generator) -> Crossing:
        """Find where the curve reaches the level `target`."""
        self.trace_next(self.cold)
        beta, start = self._solve(target), self._shuffled
        if math.isinf(beta):
            top = self._traced[self._beta_max]
            beyond_doubt = 0.03 + 4 / math.sqrt(len(start.edges))  # Far wider than a rough error.
            if target > top.level + top.lag + beyond_doubt:
                return Crossing(beta, beta, beta, top.converged)
        others = [Chain(start, draw_angles(start, rng), rng) for _ in range(1, replicas)]
        for _ in range(_MOST_ROUNDS):
            precise = self._run([self._tracer, *others], min(beta, self._beta_max), rough=False)
            self._precise = precise
            beta, margin = self._solve(target), precise.margin(CONFIDENCE)
            # The slope is known to about a tenth, so it is trusted for a short step only.
            near = bool(abs(precise.level - target) <= 2 * margin)
            if near or min(beta, self._beta_max) == precise.beta:
                break
        low, high = self._solve(target - margin), self._solve(target + margin)
        beta = min(max(self._solve(target), low), high)
        return Crossing(beta, low, high, precise.converged and (near or math.isinf(beta)))

    def trace_next(self, ladder: list[float]) -> None:
        """Take the first β off a ladder, and measure it roughly."""
        beta = ladder.pop(0)
        self._traced[beta] = self._run([self._tracer], beta, rough=True)

    def _solve(self, level: float) -> float:
        """Return the β of a level, after tracing the curve on both sides of it.

        The curve rises through the traced points, and is shifted to meet the precise one.
        """
        anchor = self._precise and (self._precise.beta, self._precise.level)
        while True:
            levels = {0.0: self._chance_level} | {b: run.level for b, run in self._traced.items()}
            beta = Curve(levels, anchor).beta(level)
            if self.cold and math.isinf(beta):
                self.trace_next(self.cold)
            elif self.hot and beta < min(self._traced):
                self.trace_next(self.hot)
            else:
                return beta
