"""The ensemble averaged over uniform angles, at a finite n. See `link_law` for reach and depth."""

import math
from functools import cached_property

import numpy as np

from qnet._core.errors import ConvergenceError
from qnet._core.types import Floats
from qnet._numerics.quadrature import refined, tabulated
from qnet.ensemble._clustering.uniform import CircleClustering, relative_change
from qnet.ensemble._solvers.levels import Levels, solve_log_mu
from qnet.ensemble._solvers.uniform import UniformAngles, reach_rule
from qnet.ensemble.link_law import ORDER, depth_rule, mean_probabilities


class AveragedAngles(UniformAngles):
    """Quadrature over the depth and the reach of a pair."""

    @property
    def _antipode(self) -> float:
        return min(1.0, self.beta) * math.log(self.n / 2)

    @property
    def _shift(self) -> float:
        """The reach of a pair with κκ′ = 1."""
        return self.log_mu - self._antipode

    def _levels_at(self, log_mu: float, order: int) -> Levels:
        shift = log_mu - self._antipode
        products, shares = reach_rule(self.beta, self.hidden.pairs, shift, order)
        depths, gaps, weights = depth_rule(self.beta, products + shift, order)
        weights *= (self.n * (self.n - 1) / 2 * shares)[:, None]
        return Levels(self.beta, weights, gaps, math.log(self.n / 2) - depths, products[:, None])

    @cached_property
    def log_mu(self) -> float:
        if self.given_log_mu is not None:
            return self.given_log_mu

        def excess(log_mu: float, order: int = ORDER) -> float:
            return self._levels_at(log_mu, order).links() / self.links - 1

        # The dilute limits, kept from vanishing at β = 1. The larger is the nearer.
        hot = self._antipode - math.log(self.n) + math.log(max(1 - self.beta, 0.02))
        cold = math.log(max(1 - 1 / self.beta, 0.02) / 2) if self.beta > 1 else -math.inf
        guess = max(hot, cold) + math.log(self.mean_degree / self.hidden.mean**2)
        log_mu = solve_log_mu(excess, guess, 1e-14)
        if not abs(excess(log_mu, ORDER - 2)) < 1e-7:
            raise ConvergenceError("the quadrature for the mean degree has not converged")
        return log_mu

    @cached_property
    def totals(self) -> Levels:
        return refined(
            "the quadrature for the entropy",
            (self._levels_at(self.log_mu, order) for order in (ORDER - 2, ORDER, ORDER + 4)),
            lambda coarse, fine: relative_change(coarse.entropy(), fine.entropy()),
            1e-6,
        )

    @property
    def clustering(self) -> CircleClustering:
        return CircleClustering(self.beta, self.hidden, float(self.n), self._shift)

    def _mean_probability(self, shift: float) -> float:
        points, weights = reach_rule(self.beta, self.hidden.singles, shift)
        return float(weights @ mean_probabilities(self.beta, points + shift))

    def _degrees(self, log_kappa: Floats, member: bool) -> Floats:
        def log_degrees(points: Floats) -> Floats:
            shifts, (others, _) = points + self._shift, self.hidden.singles
            if len(others) == 1:
                means = mean_probabilities(self.beta, shifts + others)
            else:
                means = np.array([self._mean_probability(shift) for shift in shifts])
            own = mean_probabilities(self.beta, shifts + points) if member else means
            return np.log(float(self.n) * means - own)

        # A step as sharp as the lattice of ln κ leaves ripples, which a spline should not chase.
        rippled = self.hidden.spacing > 0 and self.beta > 100
        return np.exp(tabulated(log_degrees, log_kappa, 1e-5 if rippled else 1e-7))
