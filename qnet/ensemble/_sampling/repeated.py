"""Measuring many samples of one ensemble."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from qnet._core.progress import progress
from qnet._core.workers import thread_map
from qnet.ensemble._sampling.draw import sample_graph
from qnet.ensemble._solvers.base import Solver
from qnet.graph.core import Graph
from qnet.graph.measures.clustering import mean_clustering

T = TypeVar("T")


def measure_samples(
    solver: Solver, measure: Callable[[Graph], T], count: int, rng: Generator, workers: int | None
) -> list[T]:
    """Return a measure of each of some samples, which do not depend on `workers`."""

    def one(seed: int) -> T:
        sample = sample_graph(solver, rng=seed, workers=1)
        # Numbered by angle, linked nodes are mostly near in memory, which is quicker to measure.
        places = np.empty(sample.n, np.int32)
        places[np.argsort(sample.node_data["theta"])] = np.arange(sample.n)
        return measure(Graph._unchecked(places.take(sample.edges), sample.n))

    solver.mu_hat  # noqa: B018  Solved once, before the threads start.
    results = []
    with progress("sampling", count, "graph") as bar:
        for result in thread_map(one, rng.integers(2**63, size=count).tolist(), workers):
            results.append(result)
            bar.update()
    return results


def sampled_clustering(
    solver: Solver, count: int, rng: Generator, workers: int | None
) -> tuple[float, float]:
    """Return the clustering of all the samples' nodes with two links, and its standard error."""

    def totals(sample: Graph) -> tuple[float, int]:
        nodes = int(np.count_nonzero(sample.degrees > 1))
        return nodes and nodes * mean_clustering(sample), nodes

    sums, nodes = np.array(measure_samples(solver, totals, count, rng, workers)).T
    if not sums.any():
        raise ValueError(f"none of {count} samples has a triangle; ask for more samples")
    value = float(sums.sum() / nodes.sum())
    return value, float((sums - value * nodes).std(ddof=1) / nodes.mean()) / math.sqrt(count)
