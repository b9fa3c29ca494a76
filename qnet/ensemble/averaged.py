"""The ensemble averaged over uniform angles, at a finite n.

A pair enters through its reach w = ln μ̂κκ′ − min(1, β) ln(n/2), which is minus its gap at the
antipode. Its depth t = −ln(2x/n) is exponentially distributed, and its gap is −w − min(1, β) t.
"""

import math
from functools import cached_property

import numpy as np

from qnet._types import Floats
from qnet.ensemble.hidden import HiddenDegrees
from qnet.ensemble.levels import Levels, occupations, solve_log_mu
from qnet.ensemble.quadrature import (
    FERMI_EDGES,
    ConvergenceError,
    Rule,
    even_edges,
    panel_rule,
    project,
    tabulated,
)

_ORDER = 12
_DECAY = 42.0  # An integrand is followed until it has fallen by e to this power.
_ROWS = 2048


def depth_rule(beta: float, reaches: Floats, order: int = _ORDER) -> tuple[Floats, Floats, Floats]:
    """Return depths, gaps and probabilities, in a row for each reach, that average over angles."""
    slope, reaches = min(1.0, beta), reaches[:, None]
    # Towards the Fermi surface, e^(−t) p goes as e^((β − 1) t). Beyond it, as e^(−t).
    far = _DECAY / (1 - beta) if beta < 1 else math.inf
    with np.errstate(over="ignore"):
        surface = -reaches / slope if beta else np.full_like(reaches, np.inf)
    # Depths are counted from the surface, so that the gaps stay exact at any β.
    origin = np.where(surface < far + _DECAY, np.maximum(surface, 0), 0)
    low = -np.minimum(origin, _DECAY / (beta - 1) if beta > 1 else math.inf)
    high = np.minimum(np.maximum(surface, 0) + _DECAY, max(far, _DECAY)) - origin
    edges = low + (high - low) * even_edges(0, 1, 6 / np.max(high - low))
    if beta > 0.1:
        edges = np.hstack([edges, surface - origin + FERMI_EDGES / beta])
        edges = np.sort(np.clip(edges, low, high))
    offsets, weights = panel_rule(edges, order)
    gaps = np.where(origin > 0, 0, -reaches) - slope * offsets
    return origin + offsets, gaps, weights * np.exp(-origin - offsets)


def mean_probabilities(beta: float, reaches: Floats) -> Floats:
    """Return ⟨p⟩ over angles for an array of reaches."""
    means = []
    for part in np.array_split(reaches.ravel(), reaches.size // _ROWS + 1):
        _, gaps, weights = depth_rule(beta, part)
        means.append(np.sum(weights * occupations(beta, gaps), axis=1))
    return np.concatenate(means).reshape(reaches.shape)


def reach_rule(beta: float, measure: Rule, shift: float, order: int = _ORDER) -> Rule:
    """Thin a measure, to average functions of the reach, which is its points plus `shift`."""
    points, _ = measure
    if len(points) <= order:
        return measure
    low, high = points.min(), points.max()
    step = np.clip(FERMI_EDGES / beta - shift, low, high) if beta > 1 else []
    return project(measure, np.union1d(even_edges(low, high, 2), step), order)


class AveragedAngles:
    """Solves for μ̂ and lists the levels, when the angles are uniform and independent."""

    def __init__(self, n: int, beta: float, mean_degree: float, hidden: HiddenDegrees) -> None:
        self.n, self.beta, self.hidden = float(n), beta, hidden
        self.links = self.n * mean_degree / 2
        self._antipode = min(1.0, beta) * math.log(self.n / 2)

    def _levels_at(self, log_mu: float, order: int = _ORDER) -> Levels:
        shift = log_mu - self._antipode
        products, shares = reach_rule(self.beta, self.hidden.pairs, shift, order)
        depths, gaps, weights = depth_rule(self.beta, products + shift, order)
        weights *= (self.n * (self.n - 1) / 2 * shares)[:, None]
        return Levels(self.beta, weights, gaps, math.log(self.n / 2) - depths, products[:, None])

    @cached_property
    def log_mu(self) -> float:
        guess = math.log(2 * self.links / self.n**2) - 2 * math.log(self.hidden.mean)
        log_mu = solve_log_mu(
            lambda log_mu: self._levels_at(log_mu).links() / self.links - 1, guess + self._antipode
        )
        if not abs(self._levels_at(log_mu, _ORDER - 2).links() / self.links - 1) < 1e-7:
            raise ConvergenceError("the quadrature for the mean degree has not converged")
        return log_mu

    @cached_property
    def levels(self) -> Levels:
        fine, coarse = (self._levels_at(self.log_mu, order) for order in (_ORDER, _ORDER - 2))
        if not math.isclose(fine.entropy(), coarse.entropy(), rel_tol=1e-6):
            raise ConvergenceError("the quadrature for the entropy has not converged")
        return fine

    @property
    def shift(self) -> float:
        """The reach of a pair with κκ′ = 1."""
        return self.log_mu - self._antipode

    def _mean_probability(self, measure: Rule, shift: float) -> float:
        points, weights = reach_rule(self.beta, measure, shift)
        return float(weights @ mean_probabilities(self.beta, points + shift))

    def expected_degrees(self, log_kappa: Floats, *, member: bool) -> Floats:
        """Return the degrees of nodes. A `member` of the given nodes does not link to itself."""

        def log_degrees(points: Floats) -> Floats:
            if len(self.hidden.singles[0]) == 1:
                means = mean_probabilities(self.beta, points + self.hidden.singles[0] + self.shift)
            else:
                singles = self.hidden.singles
                means = np.array([self._mean_probability(singles, y + self.shift) for y in points])
            if member:
                own = mean_probabilities(self.beta, 2 * points + self.shift)
                return np.log(self.n * means - own)
            return np.log((self.n - 1) * means)

        return np.exp(tabulated(log_degrees, log_kappa, 1e-7))

    def _over_lengths(self, lengths: Floats, *, cumulative: bool) -> Floats:
        def log_value(log_length: float) -> float:
            shift = self.log_mu - min(1.0, self.beta) * log_length
            if cumulative:
                return log_length + math.log(self._mean_probability(self.hidden.pairs, shift))
            points, weights = reach_rule(self.beta, self.hidden.pairs, shift)
            return math.log(max(float(weights @ occupations(self.beta, -points - shift)), 1e-300))

        logs = tabulated(np.vectorize(log_value, otypes=[float]), np.log(lengths), 1e-7)
        return np.where(logs > -690, np.exp(logs), 0) * (self.n - 1) / self.links

    def length_cdf(self, lengths: Floats) -> Floats:
        return self._over_lengths(np.clip(lengths, 1e-200, self.n / 2), cumulative=True)

    def length_density(self, lengths: Floats) -> Floats:
        density = self._over_lengths(np.maximum(lengths, 1e-300), cumulative=False)
        return np.where(lengths <= self.n / 2, density, 0)
