"""The standard observables of both models, as functions that `scan` can run."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar, get_args

import numpy as np

import qnet.ensemble as s1
import qnet.graph as measures
from qnet import growth
from qnet._core.checks import check_choice, check_type
from qnet._core.randomness import as_generator
from qnet._core.types import RandomSource, Scalar

T = TypeVar("T")
Observables = Mapping[str, Callable[[T, np.random.Generator], float]]
Method = Literal["sampling", "rewiring", "integration"]

# These cost more than the network itself, so they are measured only when they are named.
_ON_REQUEST = {
    "modularity",
    "spectral_dimension",
    "squares",
    "pentagons",
    "clustering_over_all_nodes",
}

_OF_GRAPH: Observables[measures.Graph] = {
    "clustering": lambda graph, _: measures.mean_clustering(graph),
    "mean_degree_found": lambda graph, _: graph.edges.size / graph.n,
    "largest_degree": lambda graph, _: graph.degrees.max(),
    "giant_fraction": lambda graph, _: measures.giant_fraction(graph),
    "cycle_space_per_node": lambda graph, _: measures.cycle_space_dimension(graph) / graph.n,
    "triangles": lambda graph, _: measures.chordless_cycle_count(graph, 3) / graph.n,
    "squares": lambda graph, _: measures.chordless_cycle_count(graph, 4) / graph.n,
    "pentagons": lambda graph, _: measures.chordless_cycle_count(graph, 5) / graph.n,
    "modularity": lambda graph, rng: measures.modularity(graph, rng=rng),
}
_OF_HISTORY: Observables[Any] = {
    "largest_distance": lambda history, _: history.largest_distance()[-1],
    "largest_degree": lambda history, _: history.graph.degrees.max(),
    "hub_share": lambda history, _: history.graph.degrees.max() / len(history.graph.edges),
    "attachment_entropy": lambda history, _: history._final_attachment_entropy(),
    "log_normalization": lambda history, _: history._final_log_normalization(),
    "clustering": lambda history, _: measures.mean_clustering(history.graph, min_degree=0),
    "mean_square_curvature": lambda history, _: np.mean(history.curvature() ** 2),
    "modularity": lambda history, rng: measures.modularity(history.graph, rng=rng),
    "spectral_dimension": lambda history, _: _spectral_dimension(history),
}
_OF_ENSEMBLE: Observables[Any] = {
    "clustering": lambda ensemble, _: ensemble.clustering(),
    "clustering_over_all_nodes": lambda ensemble, _: ensemble.clustering(average="paper"),
    "entropy_per_link": lambda ensemble, _: ensemble.entropy_per_link(),
    "heat_capacity_per_link": lambda ensemble, _: ensemble.heat_capacity(per_link=True),
    "mu_hat": lambda ensemble, _: ensemble.mu_hat,
}


def _spectral_dimension(history: Any) -> float:
    from qnet.spectra.dimension import fit_dimension

    fit = fit_dimension(history)
    return fit.value if fit.fits else np.nan


def _chosen(table: Observables[T], names: Sequence[str] | None) -> Observables[T]:
    if names is None:
        return {name: each for name, each in table.items() if name not in _ON_REQUEST}
    listed = [names] if isinstance(names, str) else list(names)
    if not listed:
        raise ValueError("observables must name at least one observable")
    return {name: table[check_choice("observables", name, list(table))] for name in listed}


def _measure(table: Observables[T], item: T, generator: np.random.Generator) -> dict[str, float]:
    return {name: float(observable(item, generator)) for name, observable in table.items()}


def growth_observables(
    model: "growth.GrowthModel",
    *,
    n: int,
    beta: Scalar | None = None,
    observables: Sequence[str] | None = None,
    rng: RandomSource = None,
) -> dict[str, float]:
    """Grow one network and return its standard observables at the last step.

    Scan it as ``scan(functools.partial(growth_observables, model), {"beta": …, "n": …})``.

    Parameters
    ----------
    model : GrowthModel
    n : int
        The number of nodes.
    beta : float, optional
        In place of the model's own.
    observables : sequence of str, optional
        By default "largest_distance" (D), "largest_degree", "hub_share" (the largest degree over
        the number of links), "attachment_entropy" (H¹), "log_normalization" (ln Z), "clustering"
        and, for triangles, "mean_square_curvature". On request there are "modularity" and
        "spectral_dimension", which is NaN where the eigenvalue counts are no power law.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    dict

    Examples
    --------
    >>> import qnet
    >>> model = qnet.BoseEinsteinNetwork(beta=0.1)
    >>> qnet.growth_observables(model, n=4, observables=["largest_degree"], rng=1)
    {'largest_degree': 3.0}
    """
    table = dict(_OF_HISTORY)
    if check_type("model", model, growth.GrowthModel).dimension != 2:
        del table["mean_square_curvature"]
    chosen, generator = _chosen(table, observables), as_generator(rng)
    network = model if beta is None else model.replace(beta=beta)
    return _measure(chosen, network.grow(n, rng=generator), generator)


def ensemble_observables(
    *,
    n: float,
    beta: float,
    mean_degree: float = 10,
    gamma: float | None = None,
    cutoff_exponent: float | None = None,
    method: Method = "sampling",
    observables: Sequence[str] | None = None,
    rng: RandomSource = None,
) -> dict[str, float]:
    """Return the standard observables of the S¹ ensemble, from one graph or by integration.

    Parameters
    ----------
    n, beta, mean_degree, gamma, cutoff_exponent
        As for `S1Ensemble`.
    method : {"sampling", "rewiring", "integration"}
        Sampling draws a graph of the ensemble. Rewiring draws one at β = 0, and then rewires it at
        β with every degree fixed; it adds the run's "sweeps" and whether it "converged".
        Integration gives the ensemble's expectations, and needs no replicas.
    observables : sequence of str, optional
        Of a graph: "clustering", "mean_degree_found", "largest_degree", "giant_fraction",
        "cycle_space_per_node" and "triangles" per node; on request chordless "squares" and
        "pentagons" per node, and "modularity". By integration: "clustering", "entropy_per_link",
        "heat_capacity_per_link" and "mu_hat"; on request "clustering_over_all_nodes".
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    dict

    Examples
    --------
    >>> import qnet
    >>> found = qnet.ensemble_observables(n=1e30, beta=2, method="integration")
    >>> round(found["entropy_per_link"], 6)
    2.0
    """
    check_choice("method", method, get_args(Method))
    generator = as_generator(rng)
    shape: dict[str, Any] = {"gamma": gamma, "cutoff_exponent": cutoff_exponent}
    ensemble = s1.S1Ensemble(n=n, beta=beta, mean_degree=mean_degree, **shape)
    if method == "integration":
        return _measure(_chosen(_OF_ENSEMBLE, observables), ensemble, generator)
    chosen = _chosen(_OF_GRAPH, observables)
    if method == "sampling":
        return _measure(chosen, ensemble.sample(rng=generator), generator)
    start = s1.S1Ensemble(n=n, beta=0, mean_degree=mean_degree, **shape).sample(rng=generator)
    run = s1.rewire(start, beta, rng=generator)
    record = {"sweeps": float(run.sweeps), "converged": float(run.converged)}
    return _measure(chosen, run.graph, generator) | record
