"""The thermodynamic limit in floats. `qnet.ensemble.symbolic` has the same results in SymPy."""

import math
from typing import Any

import numpy as np

from qnet._types import Floats
from qnet.ensemble.averaged import mean_probabilities, reach_rule
from qnet.ensemble.hidden import HiddenDegrees
from qnet.ensemble.levels import occupations
from qnet.ensemble.quadrature import tabulated


def line_integral(beta: float) -> float:
    """Return ∫ dx / (1 + x^β) over x > 0, which is (π/β) / sin(π/β), for β > 1."""
    if beta > 1e9:
        return 1.0
    return math.pi / beta / math.sin(math.pi * min(1, beta - 1) / beta)


def limiting_mu_hat(n: float, beta: float, mean_degree: float, mean_kappa: float) -> float:
    """Return the leading term of μ̂ as n → ∞."""
    scale = mean_degree / mean_kappa**2
    if beta > 1:
        return scale / (2 * line_integral(beta))
    if beta == 1:
        return scale / (2 * math.log(n))
    return float(scale * (1 - beta) * 2**-beta * n ** (beta - 1))


class InfiniteLine:
    """The ensemble at n = ∞. Its thermodynamics are per link."""

    def __init__(self, beta: float, mean_degree: float, hidden: HiddenDegrees) -> None:
        self.beta, self.mean_degree, self.hidden = beta, mean_degree, hidden
        mu_hat = limiting_mu_hat(math.inf, beta, mean_degree, hidden.mean)
        self.log_mu = math.log(mu_hat) if mu_hat else -math.inf

    @property
    def levels(self) -> "InfiniteLine":
        """It answers for its own levels."""
        return self

    def links(self) -> float:
        return 1.0

    def link_variance(self) -> float:
        return 1 / max(1.0, self.beta)

    def pressure(self) -> float:
        return 1.0

    def _series(self, slope: int) -> float:
        """Return 2 Σ (1 + slope (2k − 2)) ζ(2k) β^(1 − 2k): S/E, or C/E with slope 1."""
        from scipy.special import zeta

        powers = np.arange(1, 40, 2)
        return float(2 * np.sum(powers**slope * zeta(powers + 1) * (1 / self.beta) ** powers))

    def entropy(self) -> float:
        if self.beta <= 1:
            return math.inf
        if self.beta > 4:  # The closed form cancels.
            return self._series(0)
        return self.beta + math.pi / math.tan(math.pi * (self.beta - 1) / self.beta)

    def heat_capacity(self) -> float:
        if self.beta > 4:
            return self._series(1)
        if self.beta > 1:
            return self.beta * (line_integral(self.beta) ** 2 - 1)
        return math.inf if self.beta == 1 else (self.beta / (1 - self.beta)) ** 2

    def energy(self) -> float:
        return self.log_mu + self.entropy() / self.beta - 1 if self.beta > 1 else math.inf

    def expected_degrees(self, log_kappa: Floats, *, member: bool = False) -> Floats:
        return np.exp(log_kappa + math.log(self.mean_degree / self.hidden.mean))

    def _over_lengths(self, lengths: Floats, law: Any) -> Floats:
        def value(log_length: float) -> float:
            shift = self.log_mu - log_length
            points, weights = reach_rule(self.beta, self.hidden.pairs, shift)
            return math.log(max(weights @ law(points + shift), 1e-300))

        if self.beta <= 1:  # No finite length holds any share of the links.
            return np.zeros_like(lengths)
        logs = tabulated(np.vectorize(value, otypes=[float]), np.log(lengths), 1e-7)
        return np.where(logs > -690, 2 / self.mean_degree * np.exp(logs), 0)

    def length_cdf(self, lengths: Floats) -> Floats:
        lengths = np.clip(lengths, 1e-200, 1e200)
        return lengths * self._over_lengths(lengths, lambda w: mean_probabilities(self.beta, w))

    def length_density(self, lengths: Floats) -> Floats:
        lengths = np.maximum(lengths, 1e-300)
        return self._over_lengths(lengths, lambda w: occupations(self.beta, -w))
