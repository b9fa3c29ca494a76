"""The clustering of rewired graphs, by chance and at a given β. See `curve` for levels."""

import math
from collections.abc import Sequence
from operator import methodcaller
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qnet._core.progress import progress
from qnet._core.types import Floats
from qnet._core.workers import thread_map
from qnet.ensemble.inference.curve import to_clustering, to_level
from qnet.ensemble.rewiring.chain import Chain, Tick, draw_angles, is_rigid
from qnet.ensemble.rewiring.convergence import MIN_SWEEPS
from qnet.graph.core import Graph
from qnet.graph.measures.clustering import mean_clustering, triangle_counts

# Fewer than 3 of 299 random graphs as clustered as the network is an exact test at the 1% level.
_CHANCE_DRAWS, _CHANCE_RIVALS = 299, 3
MOST_SWEEPS = 8192  # At any one β.


def clustering_to_fit(graph: Graph) -> float:
    """Return the mean clustering, or refuse a graph that has none."""
    if graph.degrees.max(initial=0) < 2:
        raise ValueError("graph has no node with two links, so it has no clustering to fit")
    return mean_clustering(graph)


def _clustering(chain: Chain) -> float:
    return mean_clustering(chain.graph_by_angle())


def _heaviest_triangle(graph: Graph) -> float:
    """Return a bound on what one triangle adds to the sum of the local clusterings."""
    k = graph.degrees.astype(float)
    weights = (triangle_counts(graph) > 0) / np.maximum(k * (k - 1) / 2, 1)
    first, second = weights[graph.edges.T]
    lighter = np.minimum(first, second)  # The third node weighs no more than the heaviest two.
    return float(np.max((first + second + lighter) * (lighter > 0)))


def against_chance(graph: Graph, clustering: float, rng: Generator) -> tuple[float, bool]:
    """Return the mean clustering at β = 0, and whether the graph's beats it."""
    if is_rigid(graph.degrees):
        return clustering, False
    with progress("shuffling", None, "sweep") as bar:
        chain = Chain(graph, draw_angles(graph, rng), rng)
        draws, geometric = compare_with_chance(chain, graph, clustering, bar.update)
    return float(draws.mean()), geometric


def compare_with_chance(
    chain: Chain, graph: Graph, clustering: float, tick: Tick
) -> tuple[Floats, bool]:
    """Return the clustering of graphs drawn at β = 0, and whether the graph's beats it at 1%.

    It must do so without any one triangle, as a detached one alone can outweigh all of chance.
    """
    links, nodes = len(graph.edges), np.count_nonzero(graph.degrees >= 2)
    observed = clustering - _heaviest_triangle(graph) / nodes
    # A small graph is noisy and slow to mix, and can afford more draws and sweeps.
    fewest = min(max(200_000 // links, 4), 20)
    trial_sweeps = min(max(100_000 // links, 2), MIN_SWEEPS)
    swaps_per_sweep = chain.advance(0.0, trial_sweeps, tick=tick)[1].mean()
    # A link outlives 1.5 E swaps with probability e⁻³. Where swaps are rare, most links are forced.
    spacing = math.ceil(1.5 * links / max(swaps_per_sweep, links / 100))
    chain.advance(0.0, min(fewest // 2, 5) * spacing, tick=tick)
    draws = np.empty(0)
    while True:
        chain.advance(0.0, spacing, tick=tick)
        draws = np.append(draws, _clustering(chain))
        if len(draws) < fewest:
            continue
        if np.count_nonzero(draws >= observed * (1 - 1e-12)) >= _CHANCE_RIVALS:
            return draws, False
        # One triangle adds at most 3 / nodes, so this margin holds even if the draws had none.
        deviations = max(10 * math.sqrt(fewest / len(draws)), 5)
        out_of_reach = observed > draws.mean() + deviations * draws.std() + 15 / nodes
        if out_of_reach or len(draws) == _CHANCE_DRAWS:
            return draws, True


class Measurement(NamedTuple):
    """The levels of some chains at one β, over the second half of their run."""

    beta: float
    levels: Floats  # by chain and time
    converged: bool

    @property
    def lag(self) -> float:
        """The rise still to come if the run was cut short, taking it to fall as 1 / time."""
        if self.converged:
            return 0.0
        # Under that law, about three times the step between the last two quarters is left.
        early, late = np.array_split(self.levels, 2, axis=1)
        return max(0.0, 3 * float(late.mean() - early.mean()))

    @property
    def level(self) -> float:
        """The estimate of the mean level in equilibrium."""
        return float(self.levels.mean()) + self.lag

    @property
    def clustering(self) -> float:
        """The clustering at `level`."""
        return to_clustering(self.level)

    def margin(self, confidence: float) -> float:
        """Return how far from `level` one more network, on new angles, may lie.

        This is Student's prediction interval, with Satterthwaite's degrees of freedom for the sum
        of the variance between chains and the variance along one.
        """
        from scipy.special import stdtrit

        chains, times = self.levels.shape
        apart = self.levels - self.levels.mean(axis=0)
        along = apart - apart.mean(axis=1, keepdims=True)
        between = apart.mean(axis=1).var(ddof=1) * (1 + 1 / chains)
        within = along.var() * chains / (chains - 1)
        freedom = chains - 1.0
        if within >= 1e-30:  # Otherwise no chain has moved.
            memory = (np.mean(along[:, 1:] * along[:, :-1]) / along.var()) ** 2
            independent = max(1.0, (times - 1) * (1 - memory) / (1 + memory))
            freedom = freedom * (between + within) ** 2 / (between**2 + within**2 / independent)
        quantile = stdtrit(freedom, (1 + confidence) / 2)
        return float(quantile * math.sqrt(between + within)) + self.lag


def _stopping_rule(beta: float, links: int, rough: bool) -> tuple[float, int, int]:
    """Return the drift in energy that may be left, and the fewest and the most sweeps.

    The numbers were tuned for the coverage that benchmarks/calibration.py measures. A small graph
    is noisy and its sweeps are cheap, so it gets more of them.
    """
    # Spreads fall as 1 / √E, and in the cold the same drift leaves more still to come.
    tolerance = 1.3 / math.sqrt(links) / min(max(beta, 1), 6) ** 2
    fewest, most = max(MIN_SWEEPS, min(256, 500_000 // links)), max(1024, 10**7 // links)
    if rough:
        tolerance, most = max(2 * tolerance, 0.01 / max(beta, 1)), most // 4
    return tolerance, fewest, min(most, MOST_SWEEPS)


def measure(
    chains: Sequence[Chain], beta: float, *, rough: bool, links: int, workers: int, tick: Tick
) -> Measurement:
    """Run the chains side by side until what drift is left is small beside their spread.

    The energy is watched, because it drifts with the clustering and is far less noisy. A `rough`
    run only has to place a point of the curve.
    """
    tolerance, fewest, most = _stopping_rule(beta, links, rough)
    energy, times, levels = np.empty(0), [], []
    while True:
        # Steps of a fixed ratio put about 17 counts of triangles in the second half of any run.
        stop = len(energy) + max(2, len(energy) // 24)
        while len(energy) < stop:
            sweeps = min(stop - len(energy), chains[0].sweeps_per_call)
            made = thread_map(methodcaller("advance", beta, sweeps), chains, workers)
            energy = np.append(energy, np.mean([trace for trace, _ in made], axis=0))
            tick(sweeps * len(chains))
        if 2 * stop > fewest:
            times.append(stop)
            levels.append(to_level(list(thread_map(_clustering, chains, workers))))
        if stop >= fewest:
            early, late = np.array_split(energy[stop // 2 :], 2)
            converged = bool(abs(late.mean() - early.mean()) < tolerance)
            if converged or stop >= most:
                return Measurement(beta, np.array(levels)[2 * np.array(times) > stop].T, converged)
