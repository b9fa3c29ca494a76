"""A network's map, and what can be asked of it."""

import math
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.checks import check_count, check_real, check_type
from qnet._core.labels import in_node_order
from qnet._core.memory import check_memory
from qnet._core.randomness import as_generator
from qnet._core.types import Floats, Integers, RandomSource
from qnet._core.value import Value, frozen
from qnet._core.workers import resolve_workers
from qnet.ensemble._solvers.pairs import PlacedPairs
from qnet.ensemble.circle import check_angles
from qnet.ensemble.coordinates import NodeValues, hyperbolic_radii
from qnet.ensemble.embedding.calibration import calibration_table
from qnet.ensemble.embedding.placement import (
    Neighbours,
    Placement,
    check_pairs,
    ends_of,
    indices_of,
    neighbours_of,
    placement_of,
)
from qnet.ensemble.embedding.prediction import top_pairs
from qnet.ensemble.embedding.replicas import redraw, rewired
from qnet.ensemble.embedding.routing import Routing, connected_pairs, route
from qnet.ensemble.embedding.scores import power_for, probabilities, scores
from qnet.ensemble.embedding.spread import angular_margin, angular_spread
from qnet.ensemble.hidden import check_hidden_degrees
from qnet.ensemble.inference.check import compare, sample_count
from qnet.ensemble.model import S1Ensemble
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph

if TYPE_CHECKING:
    import pandas

COORDINATES = ("theta", "kappa", "radius", "angular_spread")
_BYTES_PER_MESSAGE = 100


def _hidden_degrees(name: str, values: NodeValues, graph: Graph) -> Floats:
    kappa = check_hidden_degrees(name, in_node_order(name, values, graph.labels))
    if len(kappa) != graph.n:
        raise ValueError(f"{name} must have {graph.n} values, not {len(kappa)}")
    return kappa


class Embedding(Value):
    """A network with an angle and a hidden degree for each node: its map in the S¹ model.

    `embed` and `read_embedding` return one. Build it yourself for coordinates from elsewhere.

    Parameters
    ----------
    graph : Graph, or anything that `as_graph` takes
    theta, kappa : sequence, or dict or Series by label
        The angles in radians, and the hidden degrees.
    beta, mu_hat : float
        Nodes an arc x = nΔθ/2π apart link with probability 1 / (1 + x^β / (μ̂κκ′)^max(1, β)).
    draws : array_like of shape (draws, n), optional
        Angles drawn from the posterior, in node order and in the frame of `theta`.
    draw_kappa : sequence, or dict or Series by label, optional
        The hidden degrees that go with the draws, if not `kappa`.
    beta_capped : bool
        Whether the network is colder than the range of the fit, so that `beta` is the top of it.

    Attributes
    ----------
    graph, theta, kappa, beta, mu_hat, draws, draw_kappa, beta_capped
        As given. Arrays are in the graph's node order, and `theta` is in [0, 2π).

    Examples
    --------
    >>> import qnet
    >>> path = qnet.Graph([(0, 1), (1, 2), (2, 3)], labels="abcd")
    >>> embedding = qnet.Embedding(path, [0, 1, 1.5, 3], [1, 2, 2, 1], beta=2, mu_hat=0.5)
    >>> embedding.predict_links(top=1).tolist()
    [[0, 2]]
    >>> embedding.link_probability([("a", "c")]).round(2)
    array([0.52])
    """

    _fields = ("graph", "theta", "kappa", "beta", "mu_hat", "draws", "draw_kappa", "beta_capped")
    graph: Graph
    theta: Floats
    kappa: Floats
    beta: float
    mu_hat: float
    draws: Floats | None
    draw_kappa: Floats
    beta_capped: bool

    def __init__(
        self,
        graph: GraphLike,
        theta: NodeValues,
        kappa: NodeValues,
        beta: float,
        mu_hat: float,
        *,
        draws: ArrayLike | None = None,
        draw_kappa: NodeValues | None = None,
        beta_capped: bool = False,
    ) -> None:
        graph = as_graph(graph)
        if graph.n < 2:
            raise ValueError(f"graph must have at least 2 nodes, not {graph.n}")
        kappa = _hidden_degrees("kappa", kappa, graph)
        if draw_kappa is not None and draws is None:
            raise ValueError("draw_kappa needs draws")
        if draws is not None:
            if (shape := np.shape(draws))[1:] != (graph.n,) or not shape[0]:
                raise ValueError(f"draws must have shape (draws, {graph.n}), not {shape}")
            draws = check_angles("draws", np.ravel(draws)).reshape(shape)
        self._set(
            graph=graph,
            theta=check_angles(
                "theta", in_node_order("theta", theta, graph.labels), length=graph.n
            ),
            kappa=kappa,
            beta=check_real("beta", beta, minimum=0),
            mu_hat=check_real("mu_hat", mu_hat, above=0),
            draws=draws,
            draw_kappa=kappa
            if draw_kappa is None
            else _hidden_degrees("draw_kappa", draw_kappa, graph),
            beta_capped=check_type("beta_capped", beta_capped, bool),
        )

    @cached_property
    def radius(self) -> Floats:
        """Each node's distance from the centre of the hyperbolic disc.

        It is 2 ln[(n/π)^min(1, β) / (μ̂κκ₀)], with κ₀ the least hidden degree, or 0 if that is less.
        """
        nodes = Graph([], self.graph.n, node_data={"kappa": self.kappa})
        scale = (self.graph.n / math.pi) ** (1 - min(1.0, self.beta))
        return frozen(hyperbolic_radii(nodes, mu_hat=self.mu_hat * scale))

    @cached_property
    def ensemble(self) -> S1Ensemble:
        """The `S1Ensemble` with these very coordinates, β and μ̂, whose samples keep the labels."""
        return S1Ensemble.from_hidden(
            self.kappa, self.theta, beta=self.beta, mu_hat=self.mu_hat, labels=self.graph.labels
        )

    @cached_property
    def log_likelihood(self) -> float:
        """The logarithm of P(graph | θ, κ, β, μ̂), over all pairs; sampled beyond 2,000 nodes."""
        pairs = PlacedPairs(self.beta, self.kappa, self.theta)
        return pairs.log_likelihood(math.log(self.mu_hat), self.graph.edges)

    @cached_property
    def angular_spread(self) -> Floats:
        """The root mean square error of each angle among its surroundings; NaN without draws."""
        if self.draws is None:
            return frozen(np.full(self.graph.n, math.nan))
        return frozen(angular_spread(self.theta, self.draws))

    def angular_margin(self, level: float = 0.95) -> Floats:
        """Return how far each true angle may be from `theta`, once the maps are aligned locally.

        Errors have heavier tails than a normal law, so this is no fixed multiple of the spread.

        Parameters
        ----------
        level : float
            The chance that the true angle is within the margin. With d draws, it may be from
            1/(d + 1) to d/(d + 1), which is 0.05 to 0.95 for a map of `embed`.

        Returns
        -------
        ndarray of shape (n,)
            In radians.
        """
        if self.draws is None:
            raise ValueError("this map has no posterior draws, and so no margins; embed gives them")
        gaps = len(self.draws) + 1
        level = check_real("level", level, minimum=1 / gaps, maximum=(gaps - 1) / gaps)
        return angular_margin(self.theta, self.draws, level)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return neighbours_of(self.graph)

    @cached_property
    def _power(self) -> float:
        return power_for(self.graph)

    @cached_property
    def _posterior(self) -> Placement:
        draws = self.theta[None] if self.draws is None else self.draws
        return placement_of(draws, self.draw_kappa, self.beta, self.mu_hat)

    def indices(self, pairs: Iterable[Iterable[Hashable]]) -> Integers:
        """Return the node indices of pairs of labels, for the methods that take pairs.

        Those methods refuse a list of integers that could be either labels or indices.

        Parameters
        ----------
        pairs : iterable of pairs of labels, or a table with two columns

        Returns
        -------
        ndarray of shape (m, 2)
        """
        return indices_of(self.graph, ends_of(pairs))

    def link_probability(self, pairs: ArrayLike) -> Floats:
        """Return the model's probability of a link, averaged over the posterior draws, if any.

        Parameters
        ----------
        pairs : array_like of shape (m, 2)
            Node indices, or labels that are not numbers. `indices` takes any labels.

        Returns
        -------
        ndarray of shape (m,)
        """
        return probabilities(self._posterior, check_pairs(self.graph, pairs))

    def link_scores(self, pairs: ArrayLike) -> Floats:
        """Return scores that rank missing links, by the map and by common neighbours together.

        A score is (A + 0.02) p^a, and is not a probability. Here p is the `link_probability` and A
        the sum of 1/k over the pair's common neighbours. With T the network's `transitivity`,
        a = min(1/(4T)², 4), so the map counts for more where common neighbours seldom link.

        Parameters
        ----------
        pairs : array_like of shape (m, 2)
            Node indices, or labels that are not numbers. `indices` takes any labels.

        Returns
        -------
        ndarray of shape (m,)
        """
        nodes = check_pairs(self.graph, pairs)
        return scores(self._posterior, self._neighbours, self._power, nodes)

    def predict_links(self, top: int = 100) -> Integers:
        """Return the unlinked pairs with the highest `link_scores`, best first.

        The search is exact, and does not visit all the pairs. `link_table` names the result.

        Parameters
        ----------
        top : int
            How many to return, if there are so many.

        Returns
        -------
        ndarray of shape (top, 2)
            Node indices, the lower first.
        """
        top = check_count("top", top)
        return top_pairs(self._posterior, self._neighbours, self._power, top)

    def greedy_routing(
        self, pairs: int | ArrayLike = 10_000, *, rng: RandomSource = None
    ) -> Routing:
        """Send messages, each node passing them to its neighbour nearest the target on the map.

        The nearest has the least min(1, β) ln x − ln κ. A message fails if it would step back.

        Parameters
        ----------
        pairs : int or array_like of shape (m, 2)
            The sources and targets, or how many to draw from the pairs that some path joins.
        rng : int or numpy.random.Generator, optional

        Returns
        -------
        Routing
            With its ``success_rate`` and ``stretch``.
        """
        if np.isscalar(pairs):
            count = check_count("pairs", pairs, minimum=1)
            check_memory(f"pairs = {count}", _BYTES_PER_MESSAGE * count)
            pairs = connected_pairs(self.graph, count, as_generator(rng))
        if not len(nodes := check_pairs(self.graph, pairs)):
            raise ValueError("pairs must hold at least one pair")
        best = placement_of(self.theta[None], self.kappa, self.beta, self.mu_hat)
        return route(best, self._neighbours, nodes)

    def _calibration(
        self, generator: np.random.Generator, workers: int
    ) -> tuple["pandas.DataFrame", list[Graph]]:
        """Return the table, and the rewired graphs behind it if the map has draws."""
        graph, theta, kappa, beta, replicas = self.graph, self.theta, self.kappa, self.beta, []
        if self.draws is not None and len(graph.edges):
            start = self.draws[-1], self.draw_kappa
            theta, kappa = redraw(graph, *start, beta, self.mu_hat, generator)
            replicas = rewired(graph, theta, beta, generator, workers)
        pairs = PlacedPairs(beta, kappa, theta)
        return calibration_table(pairs, math.log(self.mu_hat), graph, replicas), replicas

    def calibration(
        self, *, rng: RandomSource = 0, workers: int | None = None
    ) -> "pandas.DataFrame":
        """Return the measured link probability against the model's.

        Parameters
        ----------
        rng, workers : optional
            As for `check`, whose last rows these are.

        Returns
        -------
        pandas.DataFrame
            A row for each range of the model's probability, with the ``pairs`` in that range, the
            ``links`` among them, and their ratio as ``observed``. The other columns are those of
            `check`. Beyond 2,000 nodes, the pairs are counted by sampling.
        """
        return self._calibration(as_generator(rng), resolve_workers(workers))[0]

    def check(self, *, rng: RandomSource = 0, workers: int | None = None) -> "pandas.DataFrame":
        """Compare the network with the graphs that its map gives.

        A map with draws was fitted to these very links, so it is checked at a fresh posterior draw,
        against graphs with the network's degrees. Any other map is taken as it is, and sampled.

        Parameters
        ----------
        rng : int or numpy.random.Generator, optional
            By default the same graphs are sampled each time.
        workers : int, optional
            The number of threads, which does not change the result.

        Returns
        -------
        pandas.DataFrame
            The rows are the statistics of `BetaFit.check`, with the mean clustering in place of the
            spread of the degrees and the largest component, and for a map with draws without the
            second eigenvalue, to which it was fitted; then the ranges of `calibration`. The
            columns are the ``observed`` value, the ``expected`` one, the ends ``low`` and ``high``
            of its 95% range, their distance ``z`` in standard deviations, and whether the network
            ``departs`` from the model by more than chance would in so many rows.
        """
        import pandas

        if len(self.graph.edges) == 0:
            raise ValueError("a check needs a graph with at least one link")
        generator, count = as_generator(rng), sample_count(self.graph)
        measured, replicas = self._calibration(generator, resolve_workers(workers))
        samples = (self.ensemble.sample(rng=generator, workers=workers) for _ in range(count))
        statistics = compare(self.graph, replicas or samples).table()
        # A map is fitted to the degrees, and says nothing of where one component lies from another.
        fitted = ["degree_spread", "largest_component"]
        # `embed` lays the slowest eigenvectors round the circle, and no short chain undoes that.
        fitted += ["second_eigenvalue"] if replicas else []
        statistics = statistics.drop(index=fitted, errors="ignore")
        names = [f"linked where p is {each.left:g} to {each.right:g}" for each in measured.index]
        measured.index = pandas.Index(names, name=statistics.index.name)
        return pandas.concat([statistics, measured[statistics.columns]])

    def node_table(self) -> "pandas.DataFrame":
        """Return each node's degree, theta, kappa, radius and angular_spread, by label."""
        import pandas

        labels = pandas.Index(self.graph.labels, name="node", tupleize_cols=False)
        columns = {name: getattr(self, name) for name in COORDINATES}
        return pandas.DataFrame({"degree": self.graph.degrees, **columns}, labels)

    def link_table(self, pairs: ArrayLike) -> "pandas.DataFrame":
        """Return the labels, scores and probabilities of pairs, such as those of `predict_links`.

        Parameters
        ----------
        pairs : array_like of shape (m, 2)
            Node indices, or labels that are not numbers. `indices` takes any labels.

        Returns
        -------
        pandas.DataFrame
            With the columns ``source``, ``target``, ``score`` and ``probability``.
        """
        import pandas

        nodes = check_pairs(self.graph, pairs)
        source, target = ([self.graph.labels[node] for node in end] for end in nodes.T.tolist())
        values = {"score": self.link_scores(nodes), "probability": self.link_probability(nodes)}
        return pandas.DataFrame({"source": source, "target": target, **values})

    def __repr__(self) -> str:
        capped = " (capped: the network is colder)" * self.beta_capped
        return (
            f"Embedding(n={self.graph.n}, links={len(self.graph.edges)}, "
            f"beta={self.beta:.4g}{capped}, mu_hat={self.mu_hat:.4g})"
        )
