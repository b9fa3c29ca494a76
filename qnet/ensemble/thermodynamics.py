"""The thermodynamic functions of `S1Ensemble`."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

from qnet._core.checks import check_type
from qnet._core.types import Floats
from qnet._core.value import Value
from qnet.ensemble._solvers import solver_for
from qnet.ensemble._solvers.base import Solver
from qnet.ensemble._solvers.levels import over_beta
from qnet.ensemble.hidden import HiddenDegrees
from qnet.ensemble.link_law import limiting_mu_hat


class LinkGas(Value):
    """The links of an S¹ ensemble as an ideal Fermi gas.

    Totals are infinite at n = ∞, where ``per_link=True`` gives their limit for each link.
    """

    n: Any  # An int, or math.inf.
    beta: float
    mean_degree: float
    theta: Floats | None
    _hidden: HiddenDegrees
    _mu_hat: float | None  # If it was given, and so set the mean degree.

    @cached_property
    def _solver(self) -> Solver:
        solver = solver_for(self.n, self.beta, self.mean_degree, self._hidden, self.theta)
        return replace(solver, given_log_mu=math.log(self._mu_hat)) if self._mu_hat else solver

    @property
    def mu_hat(self) -> float:
        """μ̂, for which the expected mean degree at this n is `mean_degree`."""
        return self._mu_hat or self._solver.mu_hat

    @property
    def limiting_mu_hat(self) -> float:
        """The leading term of μ̂ as n → ∞. Near β = 1 it is far from `mu_hat` at any real n."""
        return limiting_mu_hat(self.n, self.beta, self.mean_degree, self._hidden.mean)

    @property
    def chemical_potential(self) -> float:
        """μ = ln μ̂ / min(1, β), which diverges as β → 0."""
        return over_beta(self._solver.log_mu, min(1.0, self.beta))

    def _extensive(self, total: float, per_link: bool) -> float:
        if check_type("per_link", per_link, bool):
            return total / self._solver.totals.links()
        return math.copysign(math.inf, total) if total and self.n == math.inf else total

    def expected_links(self) -> float:
        """Return E = Σ p, which is n⟨k⟩/2."""
        return self._extensive(self._solver.totals.links(), False)

    def link_variance(self, *, per_link: bool = False) -> float:
        """Return Σ p(1 − p): the variance of the number of links at fixed angles and κ.

        Parameters
        ----------
        per_link : bool
            Divide by the expected number of links, which gives a limit at n = ∞.

        Returns
        -------
        float
        """
        return self._extensive(self._solver.totals.link_variance(), per_link)

    def log_partition(self, *, per_link: bool = False) -> float:
        """Return ln 𝒵 = −Σ ln(1 − p). It is infinite at β = ∞.

        Parameters
        ----------
        per_link : bool
            Divide by the expected number of links, which gives a limit at n = ∞.

        Returns
        -------
        float
        """
        return max(1.0, self.beta) * self._extensive(self._solver.totals.pressure(), per_link)

    def grand_potential(self, *, per_link: bool = False) -> float:
        """Return Ξ = −ln 𝒵 / β, which is U − μE at β = ∞ and diverges as β → 0.

        Parameters
        ----------
        per_link : bool
            Divide by the expected number of links, which gives a limit at n = ∞.

        Returns
        -------
        float
        """
        pressure = self._extensive(self._solver.totals.pressure(), per_link)
        return over_beta(-pressure, min(1.0, self.beta))

    def energy(self, *, per_link: bool = False) -> float:
        """Return U = Σ pε, with ε = ln x − ln κκ′ / min(1, β). It diverges as β → 0.

        Parameters
        ----------
        per_link : bool
            Divide by the expected number of links, which gives a limit at n = ∞.

        Returns
        -------
        float
        """
        return self._extensive(self._solver.totals.energy(), per_link)

    def entropy(self, *, per_link: bool = False) -> float:
        """Return S = ln 𝒵 + β(U − μE), the sum of the pairs' Bernoulli entropies, in nats.

        Parameters
        ----------
        per_link : bool
            Divide by the expected number of links, which gives a limit at n = ∞.

        Returns
        -------
        float
        """
        return self._extensive(self._solver.totals.entropy(), per_link)

    def entropy_per_link(self) -> float:
        """Return S/E. At n = ∞ it is β − π cot(π/β) for β > 1, and infinite otherwise."""
        return self.entropy(per_link=True)

    def heat_capacity(self, *, per_link: bool = False) -> float:
        """Return C = −β ∂S/∂β at fixed n, hidden degrees and mean degree.

        For unequal hidden degrees S has a corner at β = 1, where this is the slope from below.

        Parameters
        ----------
        per_link : bool
            Divide by the expected number of links, which gives a limit at n = ∞.

        Returns
        -------
        float
        """
        return self._extensive(self._solver.heat_capacity, per_link)
