"""The thermodynamic limit in floats. `qnet.ensemble.symbolic` has the same results in SymPy."""

import math
from dataclasses import dataclass

import numpy as np

from qnet._core.types import Floats
from qnet.ensemble._clustering.uniform import LineClustering
from qnet.ensemble._solvers.uniform import UniformAngles
from qnet.ensemble.link_law import limiting_mu_hat, line_integral

_SERIES_BETA = 4.0  # Above it the closed forms cancel, and twenty terms of a series are exact.


@dataclass(frozen=True)
class _PerLink:
    """The `Totals` of one link on the line, which do not depend on the hidden degrees."""

    beta: float
    log_mu: float

    def links(self) -> float:
        return 1.0

    def link_variance(self) -> float:
        return 1 / max(1.0, self.beta)

    def pressure(self) -> float:
        return 1.0

    def _series(self, slope: int) -> float:
        """Return 2 Σ (2k − 1)^slope ζ(2k) β^(1 − 2k): S/E, or C/E with slope 1."""
        from scipy.special import zeta

        powers = np.arange(1, 40, 2)
        return float(2 * np.sum(powers**slope * zeta(powers + 1) * (1 / self.beta) ** powers))

    def entropy(self) -> float:
        if self.beta <= 1:
            return math.inf
        if self.beta > _SERIES_BETA:
            return self._series(0)
        return self.beta + math.pi / math.tan(math.pi * (self.beta - 1) / self.beta)

    def heat_capacity(self) -> float:
        if self.beta > _SERIES_BETA:
            return self._series(1)
        if self.beta > 1:
            return self.beta * (line_integral(self.beta) ** 2 - 1)
        return math.inf if self.beta == 1 else (self.beta / (1 - self.beta)) ** 2

    def energy(self) -> float:
        return self.log_mu + self.entropy() / self.beta - 1 if self.beta > 1 else math.inf


class InfiniteLine(UniformAngles):
    """The ensemble at n = ∞, in closed form."""

    @property
    def log_mu(self) -> float:
        mu_hat = limiting_mu_hat(math.inf, self.beta, self.mean_degree, self.hidden.mean)
        return math.log(mu_hat) if mu_hat else -math.inf

    @property
    def totals(self) -> _PerLink:
        return _PerLink(self.beta, self.log_mu)

    @property
    def clustering(self) -> LineClustering:
        return LineClustering(self.beta, self.hidden, self.mean_degree)

    def _degrees(self, log_kappa: Floats, member: bool) -> Floats:
        return np.exp(log_kappa + math.log(self.mean_degree / self.hidden.mean))
