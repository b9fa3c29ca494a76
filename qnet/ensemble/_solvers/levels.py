"""The links of an S¹ ensemble as a Fermi gas on weighted levels. See `link_law` for the gap."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qnet._core.errors import ConvergenceError
from qnet._core.types import Floats
from qnet.ensemble.link_law import line_integral, reduced_energies
from qnet.fock.gases import fermi_entropy, fermi_log_partition, fermi_occupation, fermi_variance

_MAX_LOG_MU = 3000.0  # Beyond what any lengths and hidden degrees in floats can need.
_SERIES_BETA = 4.0  # Above it the closed forms cancel, and twenty terms of a series are exact.


@dataclass(frozen=True, eq=False)
class Levels:
    """Groups of pairs of nodes, as arrays that broadcast.

    `weights` counts the pairs, `log_lengths` is ln x and `log_products` is ln κκ′.
    """

    beta: float
    weights: Floats
    gaps: Floats
    log_lengths: Floats
    log_products: Floats

    @cached_property
    def reduced(self) -> Floats:
        return reduced_energies(self.beta, self.gaps)

    @cached_property
    def filled(self) -> Floats:
        """The expected links on each level."""
        return np.asarray(self.weights * fermi_occupation(self.reduced))

    def links(self) -> float:
        return float(self.filled.sum())

    def link_variance(self) -> float:
        return float(np.sum(self.weights * fermi_variance(self.reduced)))

    def entropy(self) -> float:
        return float(np.sum(self.weights * fermi_entropy(self.reduced)))

    def pressure(self) -> float:
        """Return ln 𝒵 / max(1, β), which has a limit at β = ∞."""
        thermal = fermi_log_partition(np.abs(self.reduced)) / max(1.0, self.beta)
        return float(np.sum(self.weights * (np.maximum(-self.gaps, 0) + thermal)))

    def energy(self) -> float:
        """Return U = Σ p (ln x − ln κκ′ / min(1, β))."""
        spatial = float(np.sum(self.filled * self.log_lengths))
        popular = float(np.sum(self.filled * self.log_products))
        return spatial if spatial == -math.inf else spatial - over_beta(popular, min(1, self.beta))

    def heat_capacity(self) -> float:
        """Return −β dS/dβ at a fixed number of links.

        A level has dS = −z p(1 − p) dz, and β dz/dβ is z if β > 1 and β ln x otherwise, less the
        constant that keeps the links fixed. So this is a covariance under the weights p(1 − p).
        """
        spread = self.weights * fermi_variance(self.reduced)
        active = spread != 0
        if self.beta == 0 or not active.any():
            return 0.0
        spread, reduced = spread[active], self.reduced[active]
        drift = reduced if self.beta > 1 else self.beta * self.log_lengths[active]
        reduced, drift = (values - spread @ values / spread.sum() for values in (reduced, drift))
        return float(np.sum(spread * reduced * drift))


@dataclass(frozen=True)
class PerLink:
    """The totals of `Levels` for one link at n = ∞, where hidden degrees do not matter."""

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


def over_beta(value: float, beta: float) -> float:
    """Return value / β, or its limit as β → 0⁺."""
    if beta:
        return value / beta
    return math.copysign(math.inf, value) if value else 0.0


def solve_log_mu(excess: Callable[[float], float], guess: float, tolerance: float = 0) -> float:
    """Return the ln μ̂ at which `excess`, the relative surplus of links, is within `tolerance` of 0.

    Secant steps are taken while they cut the surplus to a third. Otherwise the step grows until the
    root is passed, and the bracket is halved. SciPy's solvers take longer to import than this runs.
    """
    low, high, here = -math.inf, math.inf, guess
    before, step = math.inf, 0.0
    while abs(surplus := math.log1p(max(excess(here), -1 + 1e-15))) > tolerance:
        low, high = (here, high) if surplus < 0 else (low, here)
        if high - low < 2 * (least := 1e-14 + 1e-15 * abs(here)):
            break
        if abs(surplus) < abs(before) / 3:
            slope = (surplus - before) / step if step else 1  # Links grow about as fast as μ̂.
            step = -math.copysign(max(abs(surplus / slope), least), surplus)
        else:
            step = 3 * step if math.isinf(high - low) else math.inf
        if not low < here + step < high:
            step = (low + high) / 2 - here
        here, before = here + step, surplus
        if abs(here) > _MAX_LOG_MU:
            raise ConvergenceError("no chemical potential gives this mean_degree")
    return here
