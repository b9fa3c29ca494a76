"""Ideal Fermi and Bose gases on given levels, in the grand canonical ensemble."""

import functools
import math
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from qnet._core.checks import check_beta, check_real, check_vector
from qnet._core.scalars import has_symbols, is_symbolic, stays_exact, to_sympy
from qnet._core.types import Scalar
from qnet._core.value import Value
from qnet.fock import gases


def _as_list(name: str, values: Any) -> Any:
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values if values.ndim else _as_list(name, values.item())
    if not isinstance(values, Iterable) or isinstance(values, str | dict | set):
        raise TypeError(f"{name} must be a sequence of real numbers")
    return list(values)


def _exact(name: str, value: Any, **limits: Any) -> Scalar:
    if not has_symbols(value):
        check_real(name, value, **limits)
    return to_sympy(value)


def _wants_exact(groups: list[Any]) -> bool:
    """Tell whether the arguments hold a symbol, or else an exact value and no finite float."""
    listed = (value for group in groups if isinstance(group, list) for value in group)
    if not any(type(value) is Fraction or is_symbolic(value) for value in listed):
        return False
    return stays_exact([value for group in groups for value in group if value != math.inf])


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    from scipy.optimize import brentq

    return float(brentq(function, low, high, xtol=1e-15, maxiter=500))


class IdealGas(Value):
    """Independent particles on given levels, in the grand canonical ensemble."""

    _fields = ("levels", "degeneracies", "beta", "chemical_potential", "_anchor")
    _statistics: ClassVar[str]
    levels: Any
    degeneracies: Any
    beta: Scalar
    chemical_potential: Scalar
    # An energy and its x. Unlike μ, they fix the occupations at β = 0 and ∞, and in a condensate.
    _anchor: tuple[Scalar, Scalar]

    def __init__(
        self,
        levels: Iterable[Scalar],
        *,
        beta: Scalar,
        chemical_potential: Scalar | None = None,
        particles: float | None = None,
        degeneracies: Iterable[Scalar] | None = None,
    ) -> None:
        if chemical_potential is None:
            chemical_potential = 0
        elif particles is not None:
            raise ValueError("give chemical_potential or particles, not both")
        energies = _as_list("levels", levels)
        if degeneracies is None:
            degeneracies = np.ones(len(energies), dtype=np.int64)
        counts = _as_list("degeneracies", degeneracies)
        if len(counts) != len(energies):
            raise ValueError(f"degeneracies must have {len(energies)} values, not {len(counts)}")
        if particles is None and _wants_exact([[beta, chemical_potential], energies, counts]):
            self._set(
                levels=tuple(_exact("levels", value) for value in energies),
                degeneracies=tuple(_exact("degeneracies", value) for value in counts),
                beta=_exact("beta", beta, minimum=0, infinite=True),
                chemical_potential=_exact("chemical_potential", chemical_potential),
            )
            negative = any(count.is_negative for count in self.degeneracies)
        else:
            self._set(
                levels=check_vector("levels", energies),
                degeneracies=check_vector("degeneracies", counts),
                beta=check_beta(beta),
                chemical_potential=check_real("chemical_potential", chemical_potential),
            )
            negative = (self.degeneracies < 0).any()
        if negative:
            raise ValueError("degeneracies must not be negative")
        energy, x = self.chemical_potential, 0.0
        if particles is not None:
            energy, x = self._anchor_for(
                check_real("particles", particles, minimum=1e-100, maximum=1e100)
            )
            offset = x / self.beta if self.beta else math.copysign(math.inf, x)
            self._set(chemical_potential=energy - offset if x else energy)
        self._set(_anchor=(energy, x))
        self._check_converges()

    def _check_converges(self) -> None:
        """Refuse a gas whose 𝒵 diverges."""

    def _anchor_for(self, particles: float) -> tuple[float, float]:
        """Return an energy near μ, and the x that it has in a gas of so many particles."""
        raise NotImplementedError

    def _above(self, energy: Scalar) -> Any:
        """Return β(ε − energy), which is 0 for a level at that energy even at β = ∞."""
        gaps = np.asarray(self.levels) - energy
        with np.errstate(over="ignore"):
            return np.multiply(gaps, self.beta, out=gaps, where=gaps != 0)

    @property
    def _is_exact(self) -> bool:
        return isinstance(self.levels, tuple)

    @functools.cached_property
    def _reduced(self) -> Any:
        """The values of x."""
        energy, x = self._anchor
        return self._above(energy) + x if x else self._above(energy)

    def _each(self, quantity: str) -> Any:
        law = getattr(gases, f"{self._statistics}_{quantity}")
        if self._is_exact:
            return np.array([law(x) for x in self._reduced], dtype=object)
        return law(self._reduced)

    def _total(self, values: Any) -> Scalar:
        counts = np.asarray(self.degeneracies)
        terms = counts[counts != 0] * values[counts != 0]
        return sys.modules["sympy"].Add(*terms) if self._is_exact else float(terms.sum())

    def log_partition(self) -> Scalar:
        """Return ln 𝒵 = ±Σ g ln(1 ± e^(−β(ε − μ))), with the upper signs for fermions."""
        return self._total(self._each("log_partition"))

    def occupation(self) -> Any:
        """Return an array of the mean occupation of one state of each level."""
        return self._each("occupation")

    def particle_number(self) -> Scalar:
        """Return N = Σ g ⟨n⟩."""
        return self._total(self.occupation())

    def number_variance(self) -> Scalar:
        """Return the variance of the particle number, Σ g n (1 ∓ n)."""
        return self._total(self._each("variance"))

    def energy(self) -> Scalar:
        """Return U = Σ g ε ⟨n⟩."""
        return self._total(np.asarray(self.levels) * self.occupation())

    def entropy(self) -> Scalar:
        """Return S = ln 𝒵 + β(U − μN) in nats, summed level by level so that nothing cancels."""
        return self._total(self._each("entropy"))

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({len(self.levels)} levels, beta={self.beta}, "
            f"chemical_potential={self.chemical_potential})"
        )


class FermiGas(IdealGas):
    """An ideal Fermi gas, with ⟨n⟩ = 1 / (e^(β(ε − μ)) + 1).

    Results are SymPy expressions if an argument holds a symbol, or if one is a Fraction or a SymPy
    number and none is a float. Otherwise they are floats.

    Parameters
    ----------
    levels : sequence
        The one-particle energies ε.
    beta : number or expression
        From 0 to ∞ inclusive. At β = ∞ a level at a given μ is half filled.
    chemical_potential : number or expression
        The default is 0.
    particles : float, optional
        The mean number N, below that of the states, in place of μ. Then μ is solved for, in floats.
    degeneracies : sequence, optional
        The number g of states on each level, or any weights that are not negative.

    Examples
    --------
    >>> import qnet
    >>> qnet.FermiGas([-1, 0, 1], beta=float("inf")).occupation().tolist()
    [1.0, 0.5, 0.0]
    """

    _statistics = "fermi"

    def _anchor_for(self, particles: float) -> tuple[float, float]:
        from scipy.special import log_expit, logsumexp

        held = self.degeneracies > 0
        energies, which = np.unique(self.levels[held], return_inverse=True)
        states = np.append(0, np.cumsum(np.bincount(which, self.degeneracies[held])))
        if particles >= states[-1]:
            raise ValueError(f"particles must be below the number of states, {states[-1]:g}")
        last = np.searchsorted(states, particles) - 1  # The highest level in use at β = ∞.
        shell = np.argmin(np.abs(states - particles))  # So many levels hold most nearly N.
        surplus = particles - states[shell]
        energy = float(energies[last] if surplus else energies[last : last + 2].mean())
        if self.beta == math.inf and not surplus:
            return energy, 0.0
        gaps, logs = self._above(energy)[held], np.log(self.degeneracies[held])
        below = which < shell

        # N itself hardly moves with μ in a gap, so balance the few particles against the few holes.
        def excess(x: float) -> float:
            raised = logsumexp(logs[~below] + log_expit(-gaps[~below] - x))
            holes = logsumexp(logs[below] + log_expit(gaps[below] + x))
            with np.errstate(divide="ignore"):
                lacking, spare = np.log(np.maximum([-surplus, surplus], 0))
            return float(np.logaddexp(raised, lacking) - np.logaddexp(holes, spare))

        reach = 1.0
        while excess(-reach) < 0 or excess(reach) > 0:
            reach *= 4
        return energy, _root(excess, -reach, reach)


class BoseGas(IdealGas):
    """An ideal Bose gas, with ⟨n⟩ = 1 / (e^(β(ε − μ)) − 1).

    Results are exact or floats as those of `FermiGas` are.

    Parameters
    ----------
    levels : sequence
        The one-particle energies ε.
    beta : number or expression
        Above 0.
    chemical_potential : number or expression
        Below every level, or 𝒵 would diverge. The default is 0.
    particles : float, optional
        The mean number N, in place of μ. Then μ is solved for, in floats, and β may be 0.
    degeneracies : sequence, optional
        The number g of states on each level, or any weights that are not negative.

    Examples
    --------
    >>> import qnet, sympy
    >>> qnet.BoseGas([1], beta=sympy.Symbol("beta", positive=True)).particle_number()
    1/(exp(beta) - 1)
    """

    _statistics = "bose"

    def _anchor_for(self, particles: float) -> tuple[float, float]:
        lowest = float(self.levels.min(initial=math.inf))
        if not self.degeneracies[self.levels == lowest].any():
            raise ValueError("with particles, the lowest level must have a degeneracy above 0")
        # With q = e^(−β(ε − lowest)) and u = N (e^x − 1), a level holds g q / (u + N (1 − q)) of
        # all particles. So a step of the search for u takes no exponential and no new array.
        work = -self._above(lowest)
        weights, offsets = np.exp(work) * self.degeneracies, np.expm1(work) * -particles

        def log_shares(log_u: float) -> float:
            np.add(offsets, math.exp(log_u), out=work)
            return math.log(np.divide(weights, work, out=work).sum())

        low, high = math.log(weights[offsets == 0].sum()) - 1, math.log(weights.sum()) + 1
        return lowest, math.log1p(math.exp(_root(log_shares, low, high)) / particles)

    def _check_converges(self) -> None:
        if self._is_exact:
            diverges = any(x.is_extended_nonpositive for x in self._reduced)
        else:
            diverges = (self._reduced <= 0).any()
        if diverges:
            raise ValueError("a Bose gas needs beta > 0 and chemical_potential below every level")
