"""The S¹ ensemble: its parameters, and what can be asked of it."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.checks import check_beta, check_choice, check_count, check_real
from qnet._core.randomness import as_generator
from qnet._core.types import Floats, RandomSource
from qnet._numerics.distributions import SciPyDistribution
from qnet.ensemble import parameters
from qnet.ensemble._solvers.pairs import PlacedPairs
from qnet.ensemble.circle import check_angles
from qnet.ensemble.coordinates import NodeValues
from qnet.ensemble.hidden import Given, check_hidden_degrees
from qnet.ensemble.thermodynamics import LinkGas, plain
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph


class S1Ensemble(LinkGas):
    """Random graphs on a circle, whose links are free fermions.

    The n nodes have uniform angles on a circle of length n, and hidden degrees κ. Two of them, an
    arc x apart, are linked with probability p = 1 / (1 + x^β / (μ̂κκ′)^max(1, β)). Every result is
    the exact expectation at this n over the angles and the hidden degrees, unless those are given.

    Parameters
    ----------
    n : int or math.inf
        From 2 to 10¹⁰⁰, or ``math.inf`` for the thermodynamic limit.
    beta : float
        The inverse temperature, from 0 to ∞ inclusive.
    mean_degree : float
        The expected mean degree, below n − 1. With `hidden_degrees` it defaults to their mean.
    gamma : float, optional
        Draw κ from ρ(κ) ∝ κ^(−γ) on [κ₀, κ₀ n^(α/2)], with κ₀ set so that ⟨κ⟩ is `mean_degree`.
        By default every κ is `mean_degree`.
    cutoff_exponent : float, optional
        α. The default is the natural cutoff, 2/(γ − 1). With 0, all κ are equal.
    hidden_degrees : SciPy distribution or dict of probabilities, optional
        Draw κ from this law, which must be positive and have a finite mean. The ensemble keeps its
        own copy.

    Attributes
    ----------
    n, beta, mean_degree
    kappa, theta, labels
        What `from_hidden` was given, in node order, or None.

    References
    ----------
    van der Kolk, Serrano and Boguñá, *An anomalous topological phase transition in spatial random
    graphs*.

    Examples
    --------
    >>> import qnet
    >>> ensemble = qnet.S1Ensemble(n=1000, beta=2, mean_degree=10)
    >>> round(ensemble.entropy_per_link(), 3), round(ensemble.clustering(), 3)
    (1.955, 0.336)
    >>> ensemble.sample(rng=1).n
    1000
    """

    _fields = ("n", "beta", "mean_degree", "_hidden", "theta", "labels", "_mu_hat")
    labels: parameters.Labels

    def __init__(
        self,
        *,
        n: float,
        beta: float,
        mean_degree: float | None = None,
        gamma: float | None = None,
        cutoff_exponent: float | None = None,
        hidden_degrees: SciPyDistribution | Mapping[float, float] | None = None,
    ) -> None:
        n = parameters.check_size(n)
        hidden = parameters.hidden_law(n, mean_degree, gamma, cutoff_exponent, hidden_degrees)
        self._set(n=n, _hidden=hidden, theta=None, labels=None)
        self._set_state(beta, mean_degree)

    def _set_state(self, beta: float, mean_degree: float | None) -> Self:
        """Finish an ensemble that has its nodes."""
        name = "mean_degree"
        if mean_degree is None:
            name = "the mean hidden degree, which is the default mean_degree,"
            mean_degree = self._hidden.mean
        self._set(mean_degree=parameters.check_mean_degree(mean_degree, self.n, name))
        self._set(beta=check_beta(beta), _mu_hat=None)
        return self

    @classmethod
    def from_hidden(
        cls,
        kappa: NodeValues,
        theta: NodeValues | None = None,
        *,
        beta: float,
        mean_degree: float | None = None,
        mu_hat: float | None = None,
        labels: Iterable[Hashable] | None = None,
    ) -> Self:
        """Return the ensemble of nodes with given hidden degrees and, optionally, given angles.

        Parameters
        ----------
        kappa : sequence, or dict or Series by label
            The hidden degrees, from 10⁻¹⁰⁰ to 10¹⁰⁰.
        theta : sequence, or dict or Series by label, optional
            Angles in radians, between −4π and 4π. Every result is then that of these very angles:
            an exact sum up to 2,000 nodes, and within 10⁻³ beyond. By default they are uniform.
        beta : float
            The inverse temperature, from 0 to ∞ inclusive.
        mean_degree : float, optional
            What μ̂ is solved for. The default is the mean of `kappa`.
        mu_hat : float, optional
            μ̂ itself, such as a map's, in place of `mean_degree`, which then follows from it.
        labels : iterable, optional
            Names of the nodes, which samples keep. The default is the keys of `kappa`.

        Returns
        -------
        S1Ensemble

        Examples
        --------
        >>> import qnet
        >>> kappa, theta = {"a": 1, "b": 2, "c": 1}, {"c": 3.0, "a": 0.0, "b": 1.0}
        >>> ensemble = qnet.S1Ensemble.from_hidden(kappa, theta, beta=2)
        >>> ensemble.labels, ensemble.theta
        (('a', 'b', 'c'), array([0., 1., 3.]))
        """
        degrees, angles, names = parameters.given_nodes(kappa, theta, labels)
        nodes = cls._trusted(n=len(degrees), _hidden=Given(degrees), theta=angles, labels=names)
        if mu_hat is None:
            return nodes._set_state(beta, mean_degree)
        if mean_degree is not None:
            raise ValueError("give mean_degree or mu_hat, not both")
        mu_hat = check_real("mu_hat", mu_hat, above=0)
        # The totals at a given μ̂ do not depend on the mean degree.
        state = {"beta": check_beta(beta), "mean_degree": math.nan, "_mu_hat": mu_hat}
        mean_degree = 2 * cls._trusted(**vars(nodes), **state).expected_links() / nodes.n
        parameters.check_mean_degree(mean_degree, nodes.n, "the mean degree that mu_hat gives")
        nodes._set_state(beta, mean_degree)._set(_mu_hat=mu_hat)
        return nodes

    def replace(self, *, beta: float | None = None, mean_degree: float | None = None) -> Self:
        """Return the ensemble of the same nodes at another temperature or mean degree.

        The hidden degrees, or their law, are not rescaled: only μ̂ follows the mean degree, so
        changing that gives derivatives by μ.

        Parameters
        ----------
        beta, mean_degree : float, optional
            The new values. What is left out stays.

        Returns
        -------
        S1Ensemble
        """
        return self._trusted(**self.__getstate__())._set_state(
            self.beta if beta is None else beta,
            self.mean_degree if mean_degree is None else mean_degree,
        )

    @property
    def kappa(self) -> Floats | None:
        """The given hidden degrees, or None."""
        return self._hidden.given

    def expected_degree(self, kappa: ArrayLike | None = None) -> float | Floats:
        """Return the expected degree of a node with hidden degree κ, which tends to κ as n → ∞.

        With given angles it costs n², for at most 100,000 nodes.

        Parameters
        ----------
        kappa : array_like, optional
            Hidden degrees to ask about, unless the angles are given. The default is that of each
            given node, in node order, or the one that all nodes share.

        Returns
        -------
        float or ndarray
            A float for scalar arguments, and otherwise an array of their shape.

        Examples
        --------
        >>> import qnet
        >>> ensemble = qnet.S1Ensemble(n=1000, beta=2, mean_degree=10, gamma=2.5)
        >>> ensemble.expected_degree([5, 300]).round(1)
        array([  5.2, 230.3])
        """
        own = None if kappa is None else parameters.hidden_array("kappa", kappa)
        return plain(self._solver.expected_degrees(own))

    def clustering(self, *, average: Literal["measured", "paper"] = "measured") -> float:
        """Return the expected mean clustering, by quadrature of c(κ) = ⟨p p p⟩ / ⟨p⟩².

        It is accurate to 10⁻⁶ for equal hidden degrees and to 10⁻³ or better otherwise. With given
        angles it is a sum that costs n³, for at most 5,000 nodes; see `estimate_clustering`.

        Parameters
        ----------
        average : {"measured", "paper"}
            "measured" is what `mean_clustering` of a sample estimates: the mean over the nodes
            with at least two links, which weights c(κ) by ρ(κ) P(k ≥ 2 | κ). "paper" is the c̄ of
            van der Kolk et al., which weights it by ρ(κ) alone.

        Returns
        -------
        float

        Examples
        --------
        >>> import math, qnet
        >>> round(qnet.S1Ensemble(n=math.inf, beta=2, mean_degree=10).clustering(), 5)
        0.33333
        """
        check_choice("average", average, ("measured", "paper"))
        return float(self._solver.mean_clustering[int(average == "paper")])

    def estimate_clustering(
        self, samples: int = 100, *, rng: RandomSource = None, workers: int | None = None
    ) -> tuple[float, float]:
        """Estimate `clustering` from samples, at a cost that is about linear in their links.

        Parameters
        ----------
        samples : int
            How many graphs to draw, at least 10. The error falls as 1/√samples.
        rng, workers
            As for `sample`.

        Returns
        -------
        clustering, error : float
            The estimate and its standard error.

        Examples
        --------
        >>> import numpy as np, qnet
        >>> theta = np.random.default_rng(1).vonmises(0, 1, 300)
        >>> placed = qnet.S1Ensemble.from_hidden(np.full(300, 8), theta, beta=2)
        >>> clustering, error = placed.estimate_clustering(rng=1)
        >>> abs(clustering - placed.clustering()) < 4 * error
        True
        """
        from qnet.ensemble._sampling.repeated import sampled_clustering  # It loads Numba.

        samples = check_count("samples", samples, minimum=10, maximum=10**8)
        return sampled_clustering(self._solver, samples, as_generator(rng), workers)

    def local_clustering(self, kappa: ArrayLike | None = None) -> float | Floats:
        """Return c(κ), the expected clustering of a node that has at least two links.

        A node that cannot have two links gets 0.

        Parameters
        ----------
        kappa : array_like, optional
            Hidden degrees to ask about, unless the angles are given. The default is that of each
            given node, in node order, or the one that all nodes share.

        Returns
        -------
        float or ndarray
            A float for scalar arguments, and otherwise an array of their shape.
        """
        own = None if kappa is None else parameters.hidden_array("kappa", kappa)
        return plain(self._solver.local_clustering(own))

    def log_likelihood(self, graph: GraphLike) -> float:
        """Return ln P(graph | angles, hidden degrees) = Σ_links ln p + Σ_others ln(1 − p).

        Parameters
        ----------
        graph : Graph, or any form that `as_graph` takes
            Its nodes are matched by label, or by position if either side has no labels. Angles and
            hidden degrees that the ensemble does not fix are read from its ``node_data["theta"]``
            and ``node_data["kappa"]``, which a sample has.

        Returns
        -------
        float
            It is −∞ for a graph that cannot occur.

        Examples
        --------
        >>> import qnet
        >>> cold = qnet.S1Ensemble(n=200, beta=3, mean_degree=6)
        >>> graph = cold.sample(rng=1)
        >>> cold.log_likelihood(graph) > cold.replace(beta=1.5).log_likelihood(graph)
        True
        """
        graph = as_graph(graph)
        if graph.n != self.n:
            raise ValueError(f"graph must have n = {self.n} nodes, not {graph.n}")
        # Nodes that draw their κ are all alike, and so need no matching.
        alike = self.kappa is None
        positions = np.arange(self.n) if alike else parameters.node_positions(graph, self.labels)

        def recorded(name: str) -> Any:
            if name not in graph.node_data:
                raise ValueError(f"graph needs node_data[{name!r}], which the ensemble leaves open")
            return graph.node_data[name][np.argsort(positions)]

        if (kappa := self._hidden.known) is None:
            kappa = check_hidden_degrees("kappa", recorded("kappa"))
        theta = check_angles("theta", recorded("theta")) if self.theta is None else self.theta
        pairs = PlacedPairs(self.beta, np.broadcast_to(kappa, self.n), theta)
        return pairs.log_likelihood(self._solver.log_mu, positions[graph.edges])

    def sample(self, *, rng: RandomSource = None, workers: int | None = None) -> Graph:
        """Draw a graph exactly, in time linear in its nodes and links.

        Parameters
        ----------
        rng : int or numpy.random.Generator, optional
            One seed gives one graph, whatever `workers` is.
        workers : int, optional
            The number of threads. The default is the usable cores.

        Returns
        -------
        Graph
            Its ``node_data`` holds "theta" and "kappa". Given nodes keep their order and labels,
            and others come by rising angle.

        Examples
        --------
        >>> import qnet
        >>> graph = qnet.S1Ensemble(n=10_000, beta=2, mean_degree=10).sample(rng=1)
        >>> round(graph.degrees.mean()), sorted(graph.node_data)
        (10, ['kappa', 'theta'])
        """
        from qnet.ensemble._sampling.draw import sample_graph  # It loads Numba.

        return sample_graph(self._solver, self.labels, rng=rng, workers=workers)

    def __repr__(self) -> str:
        size = self.n if self.n < 1e9 else f"{self.n:g}"
        angles = "" if self.theta is None else ", theta=<given>"
        return (
            f"S1Ensemble(n={size}, beta={self.beta:.12g}, mean_degree={self.mean_degree:g}, "
            f"{self._hidden.describe(self.mean_degree)}{angles})"
        )
