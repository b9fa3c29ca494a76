"""The ensemble averaged over uniform angles. See `link_law` for reach and depth."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from qnet._core.errors import ConvergenceError
from qnet._core.types import Floats
from qnet._numerics.quadrature import FERMI_EDGES, Rule, even_edges, project, refined, tabulated
from qnet.ensemble import link_law
from qnet.ensemble._clustering.uniform import UniformClustering, relative_change
from qnet.ensemble._solvers.base import Solver
from qnet.ensemble._solvers.levels import Levels, PerLink, solve_log_mu
from qnet.ensemble.link_law import ORDER, mean_probabilities, occupations, unit_reach

_TINY, _LONGEST = 1e-300, 1e200  # Stand-ins for 0 and for an endless arc, with finite logarithms.

Chance = Callable[[float, Floats], Floats]  # Of β and the reach.


def _reach_rule(beta: float, measure: Rule, shift: float, order: int = ORDER) -> Rule:
    """Thin a measure, to average functions of the reach, which is its points plus `shift`."""
    points, _ = measure
    if len(points) <= order:
        return measure
    low, high = points.min(), points.max()
    step = np.clip(FERMI_EDGES / beta - shift, low, high) if beta > 1 else []
    return project(measure, np.union1d(even_edges(low, high, 2), step), order)


def _averaged(chance: Chance, beta: float, measure: Rule, shifts: Floats) -> Floats:
    """Return the mean of a chance over the measure, for each of a vector of shifts."""
    if len(measure[0]) == 1 and len(shifts):
        return chance(beta, shifts + measure[0])
    rules = ((shift, *_reach_rule(beta, measure, shift)) for shift in shifts)
    return np.array([weights @ chance(beta, points + shift) for shift, points, weights in rules])


class AveragedAngles(Solver):
    """Quadrature over the depth and the reach of a pair. A node enters through its κ alone.

    A *member* is one of the nodes whose κ are given, and so is not among its own neighbours.
    """

    def _levels_at(self, log_mu: float, order: int) -> Levels:
        shift = unit_reach(self.beta, self.n, log_mu)
        products, shares = _reach_rule(self.beta, self.hidden.pairs, shift, order)
        depths, gaps, weights = link_law.depth_rule(self.beta, products + shift, order)
        weights *= (self.n * (self.n - 1) / 2 * shares)[:, None]
        return Levels(self.beta, weights, gaps, math.log(self.n / 2) - depths, products[:, None])

    @cached_property
    def log_mu(self) -> float:
        if self.given_log_mu is not None:
            return self.given_log_mu

        def excess(log_mu: float, order: int = ORDER) -> float:
            return self._levels_at(log_mu, order).links() / self.links - 1

        # The dilute limits, kept from vanishing at β = 1. The larger is the nearer.
        hot = math.log(max(1 - self.beta, 0.02)) - unit_reach(self.beta, self.n, math.log(self.n))
        cold = math.log(max(1 - 1 / self.beta, 0.02) / 2) if self.beta > 1 else -math.inf
        guess = max(hot, cold) + math.log(self.mean_degree / self.hidden.mean**2)
        log_mu = solve_log_mu(excess, guess, 1e-14)
        if not abs(excess(log_mu, ORDER - 2)) < 1e-7:
            raise ConvergenceError("the quadrature for the mean degree has not converged")
        return log_mu

    @cached_property
    def totals(self) -> Levels | PerLink:
        return refined(
            "the quadrature for the entropy",
            (self._levels_at(self.log_mu, order) for order in (ORDER - 2, ORDER, ORDER + 4)),
            lambda coarse, fine: relative_change(coarse.entropy(), fine.entropy()),
            1e-6,
        )

    def _degrees(self, log_kappa: Floats, member: bool) -> Floats:
        def log_degrees(points: Floats) -> Floats:
            shifts = points + unit_reach(self.beta, self.n, self.log_mu)
            means = _averaged(mean_probabilities, self.beta, self.hidden.singles, shifts)
            own = mean_probabilities(self.beta, shifts + points) if member else means
            return np.log(float(self.n) * means - own)

        # A step as sharp as the lattice of ln κ leaves ripples, which a spline should not chase.
        rippled = self.hidden.spacing > 0 and self.beta > 100
        return np.exp(tabulated(log_degrees, log_kappa, 1e-5 if rippled else 1e-7))

    @property
    def clustering(self) -> UniformClustering:
        """The quadrature for triangles."""
        return UniformClustering(self.beta, self.hidden, float(self.n), self.log_mu)

    def _by_kappa(self, function: Callable[[Floats, bool], Floats], kappa: Floats | None) -> Floats:
        member = kappa is None and self.hidden.given is not None
        if kappa is None and (kappa := self.hidden.known) is None:
            raise TypeError("kappa is needed, as the hidden degrees are not all equal")
        return function(np.log(kappa).ravel(), member).reshape(kappa.shape) if kappa.size else kappa

    def expected_degrees(self, kappa: Floats | None = None) -> Floats:
        return self._by_kappa(self._degrees, kappa)

    def local_clustering(self, kappa: Floats | None = None) -> Floats:
        return self._by_kappa(self.clustering.local, kappa)

    @cached_property
    def mean_clustering(self) -> Floats:
        return self.clustering.means()

    def length_cdf(self, lengths: Floats) -> Floats:
        within = np.minimum(lengths, min(self.n / 2, _LONGEST))
        return within * self._per_link(mean_probabilities, self.beta, within)

    def length_density(self, lengths: Floats) -> Floats:
        beta, spacing = self.beta, self.hidden.spacing
        if beta * spacing > 2:
            beta = max(2 / spacing, 1)  # A sharper step would show the lattice of ln κ.
        if beta == math.inf:  # Pairs link if their reach exceeds the length.
            points, weights = self.hidden.pairs
            order = np.argsort(-points)
            beyond = np.searchsorted(-points[order], self.log_mu - np.log(lengths.clip(_TINY)))
            density = np.append(0, np.cumsum(weights[order]))[beyond] * self._pairs_per_link
        else:
            density = self._per_link(lambda beta, w: occupations(beta, -w), beta, lengths)
        return np.where(lengths <= self.n / 2, density, 0)

    @property
    def _pairs_per_link(self) -> float:
        """The pairs in a unit of length, over the links."""
        return 2 * (1 - 1 / self.n) / self.mean_degree

    def _per_link(self, chance: Chance, beta: float, lengths: Floats) -> Floats:
        """Average a chance over κκ′, as if the antipode were at each of the lengths."""
        if self.log_mu == -math.inf:  # On a hot line, no finite length holds a share of the links.
            return np.zeros_like(lengths)

        def log_means(logs: Floats) -> Floats:
            means = _averaged(chance, beta, self.hidden.pairs, self.log_mu - min(1.0, beta) * logs)
            return np.log(np.maximum(means, _TINY))

        means = np.exp(tabulated(log_means, np.log(np.clip(lengths, _TINY, _LONGEST)), 1e-6))
        return np.where(means > 10 * _TINY, means, 0) * self._pairs_per_link


class InfiniteLine(AveragedAngles):
    """The limit n = ∞, with closed forms. `qnet.ensemble.symbolic` has the same in SymPy."""

    @cached_property
    def log_mu(self) -> float:
        mu_hat = link_law.limiting_mu_hat(math.inf, self.beta, self.mean_degree, self.hidden.mean)
        return math.log(mu_hat) if mu_hat else -math.inf

    @cached_property
    def totals(self) -> PerLink:
        return PerLink(self.beta, self.log_mu)

    def _degrees(self, log_kappa: Floats, member: bool) -> Floats:
        return np.exp(log_kappa + math.log(self.mean_degree / self.hidden.mean))
