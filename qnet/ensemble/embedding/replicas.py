"""The graphs against which a fitted map is checked.

A fitted κ follows the noise of its node's degree. Graphs sampled from it have that noise twice, and
angles drawn beside it lose the crowding that caused the noise. So the angles are drawn again, with
each κ drawn too. Then κ is taken out altogether: among the graphs with the network's degrees,
the model's law does not depend on κ, and it is the law of rewiring.
"""

import math

import numpy as np

from qnet._core.progress import progress
from qnet._core.types import Floats
from qnet._core.workers import thread_map
from qnet.ensemble.embedding._fit.chain import PROPOSALS, Chain
from qnet.ensemble.embedding._fit.prior import fit_prior
from qnet.ensemble.inference.check import sample_count
from qnet.ensemble.rewiring import chain as rewiring
from qnet.graph.core import Graph

_DRAWING_SWEEPS, _REWIRING_SWEEPS = 60, 16


def redraw(
    graph: Graph,
    theta: Floats,
    kappa: Floats,
    beta: float,
    mu_hat: float,
    generator: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Return θ and κ drawn together, starting from these, with the degrees' law as κ's prior."""
    linked = np.flatnonzero(graph.degrees)
    linked = linked[np.argsort(theta[linked])]  # So that neighbours are near in memory.
    adjacency = graph.to_scipy()[linked][:, linked]
    adjacency.sort_indices()
    root_mu = math.sqrt(mu_hat * (len(linked) / graph.n) ** min(1, beta))
    start, prior = (theta[linked], kappa[linked] * root_mu), fit_prior(graph, beta)
    with progress("drawing", _DRAWING_SWEEPS, "sweep") as bar:
        chain = Chain(adjacency, *start, beta, generator, bar.update)
        for sweep in range(_DRAWING_SWEEPS):
            chain.sweep(1, PROPOSALS, prior, tune=2 * sweep < _DRAWING_SWEEPS)
    theta, kappa = theta.copy(), kappa.copy()
    theta[linked], kappa[linked] = chain.angles(), chain.strengths / root_mu
    return theta, kappa


def rewired(
    graph: Graph, theta: Floats, beta: float, generator: np.random.Generator, workers: int
) -> list[Graph]:
    """Return graphs with the network's degrees, on these angles.

    One run leads away from the network, and all the others start at its end. A network of the model
    is then just one more of them, however slowly they mix (Besag and Clifford, *Generalized Monte
    Carlo significance tests*).
    """

    def run(start: Graph, seed: int) -> Graph:
        chain = rewiring.Chain(start, theta, np.random.default_rng(seed))
        chain.advance(beta, _REWIRING_SWEEPS)
        return chain.graph()

    first, *seeds = generator.integers(2**63, size=1 + sample_count(graph))
    if rewiring.is_rigid(graph.degrees):
        return [graph] * len(seeds)
    graphs, middle = [], run(graph, first)
    with progress("rewiring", len(seeds), "graph") as bar:
        for each in thread_map(lambda seed: run(middle, seed), seeds, workers):
            graphs.append(each)
            bar.update()
    return graphs
