"""What a graph's own angles and hidden degrees say: link lengths, and hyperbolic radii."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.checks import check_real
from qnet._core.labels import in_node_order
from qnet._core.types import Floats
from qnet.ensemble.circle import angular_separation, check_angles
from qnet.ensemble.hidden import check_hidden_degrees
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph

# A number for each node: in the nodes' order, or keyed by label in a mapping or a pandas Series.
NodeValues = ArrayLike | Mapping[Any, float]


def node_angles(graph: Graph, theta: NodeValues | None) -> Floats:
    """Return `theta`, or else the graph's own angles, checked, in node order and in [0, 2π)."""
    if theta is not None:
        return check_angles("theta", in_node_order("theta", theta, graph.labels), length=graph.n)
    if "theta" not in graph.node_data:
        raise ValueError("theta is needed, as the graph has no node_data['theta']")
    return check_angles("graph.node_data['theta']", graph.node_data["theta"])


def link_lengths(graph: GraphLike, *, theta: NodeValues | None = None) -> Floats:
    """Return the arc x = nΔθ/2π that each link spans, in the order of ``graph.edges``.

    The circle has length n, so x is in units of the mean spacing of the nodes, and at most n/2.
    The n is this graph's, so measure a whole sample and not its `giant_component`.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes
    theta : sequence, or dict or Series by label, optional
        The angles in radians. The default is ``graph.node_data["theta"]``.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import qnet
    >>> path = qnet.Graph([(0, 1), (1, 2)], labels="abc")
    >>> qnet.link_lengths(path, theta={"c": 3.0, "a": 0.0, "b": 1.0}).round(2)
    array([0.48, 0.95])
    """
    graph = as_graph(graph)
    angles = node_angles(graph, theta)
    return len(angles) / math.tau * angular_separation(*angles[graph.edges.T])


def hyperbolic_radii(graph: GraphLike, *, mu_hat: float | None = None) -> Floats:
    """Return each node's distance from the centre of the hyperbolic disc.

    It is r = R − 2 ln(κ/κ₀), with R = 2 ln(n / (π μ̂ κ₀²)) and κ₀ the least hidden degree. For
    β > 1 and large n, two nodes a hyperbolic distance d apart then link with probability
    1 / (1 + e^(β(d − R)/2)). A hub for which r would be negative is put at the centre.

    Parameters
    ----------
    graph : Graph, or any form that `as_graph` takes
        κ is its ``node_data["kappa"]``, or else its degrees, with 1 for an isolated node.
    mu_hat : float, optional
        The ensemble's μ̂. The default is ⟨k⟩ / 2⟨κ⟩², its value at β = ∞ and large n. Another
        value adds a constant to the radii.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import qnet
    >>> ensemble = qnet.S1Ensemble(n=1000, beta=2, mean_degree=10, gamma=2.5)
    >>> graph = ensemble.sample(rng=1)
    >>> radii = qnet.hyperbolic_radii(graph, mu_hat=ensemble.mu_hat)
    >>> bool(radii.argmin() == graph.node_data["kappa"].argmax())
    True
    """
    from qnet.graph.measures.connectivity import with_nodes  # It loads Numba.

    graph = with_nodes(graph)
    own = graph.node_data.get("kappa", np.maximum(graph.degrees, 1))
    kappa = check_hidden_degrees("graph.node_data['kappa']", own)
    if mu_hat is None:
        mu_hat = max(len(graph.edges), 1) / graph.n / kappa.mean() ** 2
    log_mu = math.log(check_real("mu_hat", mu_hat, above=0))
    radii: Floats = 2 * (math.log(graph.n / math.pi) - log_mu - np.log(kappa * kappa.min()))
    return np.maximum(radii, 0)
