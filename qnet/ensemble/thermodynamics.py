"""The links of `S1Ensemble` as fermions: thermodynamics, the law of one link, and operators."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.checks import check_type
from qnet._core.memory import check_memory
from qnet._core.types import Floats
from qnet._core.value import Value
from qnet.ensemble import parameters
from qnet.ensemble._solvers import solver_for
from qnet.ensemble._solvers.base import Solver
from qnet.ensemble._solvers.levels import over_beta
from qnet.ensemble._solvers.pairs import PlacedPairs
from qnet.ensemble.hidden import HiddenDegrees
from qnet.ensemble.link_law import level_gaps, limiting_mu_hat, occupations
from qnet.fock.families import Fermion

if TYPE_CHECKING:
    from qnet.fock import Operator

MAX_OPERATOR_NODES = 100


def plain(values: Floats) -> float | Floats:
    """Return a float in place of an array with no axes."""
    return values if np.ndim(values) else float(values)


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

    def _pair_logs(self, x: ArrayLike, kappa: Any, other_kappa: Any) -> tuple[Floats, ...]:
        """Return ln x and ln κκ′, broadcast."""
        if kappa is None and other_kappa is None and self._hidden.equal:
            kappa = other_kappa = self._hidden.mean
        if kappa is None or other_kappa is None:
            raise TypeError("kappa and other_kappa are both needed, unless all κ are equal")
        products = np.log(parameters.hidden_array("kappa", kappa))
        products = products + np.log(parameters.hidden_array("other_kappa", other_kappa))
        with np.errstate(divide="ignore"):
            return np.broadcast_arrays(np.log(parameters.length_array("x", x)), products)

    def link_probability(
        self, x: ArrayLike, kappa: ArrayLike | None = None, other_kappa: ArrayLike | None = None
    ) -> float | Floats:
        """Return p = 1 / (1 + x^β / (μ̂κκ′)^max(1, β)) at the arc x = nΔθ/2π.

        Parameters
        ----------
        x : array_like
            The arc nΔθ/2π between the two nodes.
        kappa, other_kappa : array_like, optional
            Their hidden degrees, which may be left out where all are equal. All three broadcast.

        Returns
        -------
        float or ndarray
            A float for scalar arguments, and otherwise an array of their shape.

        Examples
        --------
        >>> import qnet
        >>> qnet.S1Ensemble(n=1000, beta=2, mean_degree=10).link_probability([1, 10]).round(3)
        array([0.911, 0.093])
        """
        lengths, products = self._pair_logs(x, kappa, other_kappa)
        scales = products + max(self._solver.log_mu, -1e300)  # μ̂ is 0 at n = ∞ if β ≤ 1.
        return plain(occupations(self.beta, level_gaps(self.beta, lengths, scales)))

    def link_energy(
        self, x: ArrayLike, kappa: ArrayLike | None = None, other_kappa: ArrayLike | None = None
    ) -> float | Floats:
        """Return ε = ln x − ln κκ′ / min(1, β), for which p = 1 / (e^(β(ε − μ)) + 1).

        Parameters
        ----------
        x : array_like
            The arc nΔθ/2π between the two nodes.
        kappa, other_kappa : array_like, optional
            Their hidden degrees, which may be left out where all are equal. All three broadcast.

        Returns
        -------
        float or ndarray
            A float for scalar arguments, and otherwise an array of their shape.
        """
        if self.beta == 0:
            raise ValueError("link energies diverge at beta = 0; use link_probability")
        lengths, products = self._pair_logs(x, kappa, other_kappa)
        return plain(lengths - products / min(1.0, self.beta))

    def link_length_cdf(self, x: ArrayLike) -> float | Floats:
        """Return the expected share of the links that span an arc of at most x.

        Parameters
        ----------
        x : array_like
            Arcs, on the circle of length n.

        Returns
        -------
        float or ndarray
            A float for scalar arguments, and otherwise an array of their shape.
        """
        lengths = parameters.length_array("x", x)
        shares = self._solver.length_cdf(lengths.ravel()).reshape(lengths.shape)
        return plain(np.minimum(shares, 1))

    def link_length_density(self, x: ArrayLike) -> float | Floats:
        """Return the probability density of the arc that a link spans, on 0 ≤ x ≤ n/2.

        There is none with given angles.

        Parameters
        ----------
        x : array_like
            Arcs, on the circle of length n.

        Returns
        -------
        float or ndarray
            A float for scalar arguments, and otherwise an array of their shape.
        """
        lengths = parameters.length_array("x", x)
        return plain(self._solver.length_density(lengths.ravel()).reshape(lengths.shape))

    def _placed_pairs(self, what: str) -> PlacedPairs:
        if (kappa := self._hidden.given) is None or self.theta is None:
            raise ValueError(f"{what} needs given angles: use S1Ensemble.from_hidden(kappa, theta)")
        return PlacedPairs(self.beta, kappa, self.theta)

    def probability_matrix(self) -> Floats:
        """Return the n × n matrix of link probabilities, for given angles."""
        pairs = self._placed_pairs("probability_matrix")
        check_memory(f"the probability matrix of n = {self.n} nodes", 8 * self.n**2)
        return pairs.probability_matrix(self._solver.log_mu)

    def link_modes(self, family: Fermion | None = None) -> list["Operator"]:
        """Return the annihilators c(i, j), i < j, of the links of at most 100 nodes.

        Parameters
        ----------
        family : Fermion, optional
            The default is ``Fermion("c", symmetric=True)``.

        Returns
        -------
        list of Operator
        """
        if self.n > MAX_OPERATOR_NODES:
            raise ValueError(f"operators need n <= {MAX_OPERATOR_NODES}, not {self.n}")
        family = Fermion("c", symmetric=True) if family is None else family
        check_type("family", family, Fermion)
        return [family(*pair) for pair in combinations(range(self.n), 2)]

    def hamiltonian(self, family: Fermion | None = None) -> "Operator":
        """Return H = Σ ε_ij c†_ij c_ij over `link_modes`, for given angles.

        With N = Σ c†c and μ = `chemical_potential`, Tr e^(−β(H − μN)) is 𝒵.

        Parameters
        ----------
        family : Fermion, optional
            The default is ``Fermion("c", symmetric=True)``.

        Returns
        -------
        Operator
        """
        from qnet.fock import Operator, number

        pairs, modes = self._placed_pairs("hamiltonian"), self.link_modes(family)
        if self.beta == 0 or pairs.coincident:
            raise ValueError("link energies diverge at beta = 0, and between nodes at one angle")
        energies = pairs.gaps(*np.triu_indices(self.n, 1), 0.0) / min(1.0, self.beta)
        terms = zip(energies.tolist(), modes, strict=True)
        return Operator.sum(energy * number(mode) for energy, mode in terms)
