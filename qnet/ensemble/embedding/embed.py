"""`embed`, which checks its arguments, runs the search on the linked nodes, and adds the rest."""

import math

import numpy as np

from qnet._core.checks import check_real
from qnet._core.memory import check_memory
from qnet._core.randomness import as_generator
from qnet._core.types import Floats, RandomSource
from qnet._core.workers import resolve_workers
from qnet.ensemble.embedding._fit.search import DRAWS, search
from qnet.ensemble.embedding.result import Embedding
from qnet.ensemble.inference.by_ensemble import estimate_beta
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph

MAX_BETA = 100  # The most that `infer_beta` can give.
_ISOLATED_DEGREE = 0.1  # Expected, at most. The most likely κ is 0, which has no radius.
_COLD_MU = 0.2  # μ̂⟨k⟩ goes from about 0.1 at β = 1 to 0.5 at β = ∞.
_BYTES_PER_NODE, _BYTES_PER_LINK = 1200, 150  # The latter for each chain that is running.


def embed(
    graph: GraphLike,
    beta: float | None = None,
    *,
    rng: RandomSource = None,
    workers: int | None = None,
) -> Embedding:
    """Map a network: find the angles and hidden degrees under which it is most likely.

    The model is that of `S1Ensemble`. The search takes time nearly in proportion to the nodes and
    links. It finds a good local maximum, and another seed finds another. It also draws angles from
    the posterior, which give each node's uncertainty and the probabilities of missing links.

    Parameters
    ----------
    graph : Graph, or anything that `as_graph` takes
        It is taken whole. Each small component is kept together, at an arbitrary angle. An isolated
        node gets a random angle and a small κ. Any coordinates that the graph carries are ignored.
    beta : float, optional
        The inverse temperature, from 0 to 100. The default is the fit of `infer_beta`. A network
        colder than the fit's range is mapped at the top of it, and `beta_capped` says so.
    rng : int or numpy.random.Generator, optional
    workers : int, optional
        The threads to use. They do not change the result.

    Returns
    -------
    Embedding
        Its κ are scaled so that their mean over the linked nodes is those nodes' mean degree.

    Raises
    ------
    ValueError
        If the graph has no link, or if it shows no geometry and `beta` is not given.

    Examples
    --------
    >>> import qnet
    >>> network = qnet.S1Ensemble(n=300, beta=2, mean_degree=10, gamma=2.7).sample(rng=1)
    >>> embedding = qnet.embed(network, rng=1)
    >>> round(embedding.beta), embedding.greedy_routing(rng=1).success_rate > 0.8
    (2, True)
    """
    graph, generator, workers = as_graph(graph), as_generator(rng), resolve_workers(workers)
    if beta is not None:
        beta = check_real("beta", beta, minimum=0, maximum=MAX_BETA)
    if not len(graph.edges):
        raise ValueError("graph has no link, so there is nothing to map")
    size = _BYTES_PER_NODE * graph.n + _BYTES_PER_LINK * len(graph.edges) * (
        1 + min(workers, DRAWS)
    )
    check_memory(f"a map of {graph.n} nodes and {len(graph.edges)} links", size, "try workers=1")
    # The search has its own stream, so that giving the fitted β gives the same map.
    fitting, searching = map(np.random.default_rng, generator.integers(2**63, size=2))
    beta, capped = _fitted_beta(graph, fitting) if beta is None else (beta, False)

    linked, best, drawn = search(graph, beta, searching, workers)

    angles = searching.uniform(0, math.tau, (1 + DRAWS, graph.n))
    angles[0, linked], angles[1:, linked] = best.angles, drawn.angles
    mean_degree = graph.degrees[linked].mean()
    root_mu = best.strengths.mean() / mean_degree
    # μ̂ is far above its usual value where nearly all the pairs are linked.
    usual_mu = _COLD_MU / mean_degree * len(linked) ** min(0, beta - 1)
    isolated = _ISOLATED_DEGREE * min(1, usual_mu / root_mu**2)

    def hidden_degrees(strengths: Floats) -> Floats:
        kappa = np.full(graph.n, min(isolated, strengths.min() / root_mu))
        kappa[linked] = strengths / root_mu
        return kappa

    return Embedding(
        graph,
        angles[0],
        hidden_degrees(best.strengths),
        beta,
        root_mu**2 * (graph.n / len(linked)) ** min(1, beta),  # Isolated nodes lengthen the circle.
        draws=angles[1:],
        draw_kappa=hidden_degrees(drawn.strengths),
        beta_capped=capped,
    )


def _fitted_beta(graph: Graph, generator: np.random.Generator) -> tuple[float, bool]:
    """Return the ensemble's β, and whether it is only the top of the range."""
    if graph.degrees.max() < 2:
        raise ValueError("graph has no node with two links, so beta cannot be fitted; give one")
    verdict, beta = estimate_beta(graph, generator)
    if verdict == "no_geometry":
        raise ValueError(
            "graph is no more clustered than chance, so it shows no geometry and has no beta of "
            "its own; give one, such as beta=0.5, to map it all the same"
        )
    return beta, verdict == "above_range"
