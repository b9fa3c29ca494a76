"""The quantum statistics that emerge in a model's endless history."""

import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from qnet._core.checks import check_count, check_real, check_type, check_vector
from qnet._core.errors import ConvergenceError
from qnet._core.progress import chunks, each
from qnet._core.scalars import checked_exp
from qnet._core.types import Floats, Scalar
from qnet._core.value import Value
from qnet.growth.models import GrowthModel
from qnet.growth.statistics.branching import MAX_KINDS, Branching
from qnet.growth.statistics.cuts import Discretization
from qnet.growth.statistics.discretization import converged, discretizations
from qnet.growth.statistics.occupation import Occupations, can_multiply, occupations_of
from qnet.growth.statistics.tails import falling_share, farthest_energies

_CHEAP_KINDS = 150_000  # Up to this many kinds of face, levels are summed as they are.


class EnergyLaw(NamedTuple):
    """Distinct energies in rising order, and the probability of each.

    Parameters
    ----------
    energies, probabilities : ndarray
    """

    energies: Floats
    probabilities: Floats


def energy_law(energies: Floats, weights: Floats | None = None) -> EnergyLaw:
    """Return the normalised total weight of each distinct energy."""
    distinct, positions = np.unique(energies, return_inverse=True)
    totals = np.bincount(positions, weights)
    return EnergyLaw(distinct, totals / totals.sum())


def statistics_name(slope: float | Fraction) -> str:
    """Name the statistics of a face whose attachment rate changes by `slope` with each simplex."""
    return "Boltzmann" if slope == 0 else "Bose-Einstein" if slope > 0 else "Fermi-Dirac"


def chemical_potential(beta: float, log_growth_rate: float) -> float:
    """Return μ from λ = e^(−βμ)."""
    if beta == 0:
        raise ValueError("the chemical potential has no value at beta = 0; use log_growth_rate")
    return -log_growth_rate / beta


class QuantumStatistics(Value):
    """What a model's faces settle to as t → ∞.

    Z grows as λt, with λ = e^(−βμ) fixed by the condition that each step makes as many faces as
    the process does. A face of weight w = e^(−βε) then has the mean occupation w/(λ − sw) for
    φ = 1 + sν: the Fermi-Dirac law at s = −1 and the Bose-Einstein law at s = 1. For any φ it is
    Σ_j Π_{i<j} wφ(i)/(wφ(i) + λ). If φ grows faster than ν there is no λ, and the error says so.

    These are limits. Once the best hub's exponent is close to 1, Z/t at any practical n stays
    below λ. Where a limit exists at every β there is a crossover, and no critical β is given.

    Parameters
    ----------
    model : GrowthModel
        With a finite, numeric β.
    tolerance : float
        The error allowed in ln λ where the energies are integrated over.

    Examples
    --------
    >>> import qnet
    >>> law = qnet.QuantumStatistics(qnet.FermiDiracNetwork(beta=0.02))
    >>> round(law.growth_rate, 4)
    0.673
    >>> print(law.occupation(law.chemical_potential))
    0.5
    """

    _fields = ("model", "tolerance")
    model: GrowthModel
    tolerance: float

    def __init__(self, model: GrowthModel, *, tolerance: float = 1e-8) -> None:
        self._set(model=check_type("model", model, GrowthModel))
        self._set(tolerance=check_real("tolerance", tolerance, above=0, maximum=1))

    def __repr__(self) -> str:
        return f"QuantumStatistics({self.model})"

    @property
    def _occupations(self) -> Occupations:
        return occupations_of(self.model.family)

    @property
    def _has_hubs(self) -> bool:
        return can_multiply(self.model.family, self.model.dimension - 1)

    @cached_property
    def _unbounded(self) -> bool:
        """Whether ever better hubs keep appearing, so that Z outgrows t."""
        family, (share, anywhere) = self.model.family, falling_share(self.model)
        if self._occupations.can_condense:
            return anywhere
        # Each face of a hub must beget more than one that is as cold.
        offspring = share * (self.model.dimension - 1)
        return offspring > 0 and offspring * ((family.levels or math.inf) - 1) > 1 + 1e-9

    @cached_property
    def _branching(self) -> Branching:
        model = self.model
        if model._numeric_beta == math.inf:
            raise ValueError("the growth rate has no value at beta = inf; use a large beta")
        if not can_multiply(model.family, model.dimension):
            raise ValueError("dimension 1 with flavor -1 is a chain, which has no growth rate")
        if self._occupations.ladder.power > 1:
            raise ValueError(
                f"φ of {model.family} grows faster than ν, so there is no growth "
                "rate λ: where Σ 1/φ converges, one face takes almost all steps"
            )
        if self._unbounded:
            raise ValueError("ε has no lower bound, so Z/t diverges and nothing settles")

        def solve(levels: Discretization) -> tuple[Branching, float]:
            branching = Branching(model, levels)
            return branching, branching.log_rate

        # Without hubs and with a constant φ, λ is a mean of e^(−βε): a sum over one step.
        steps = None if self._has_hubs or self._occupations.flavor != 0 else 1
        # On an endless ladder, even a face without offspring can outweigh any rarity.
        bounded = bool(model.family.levels) or model.link_energy.summed
        candidates = discretizations(
            model,
            steps=steps,
            tolerance=1e-4 * self.tolerance,  # The cut should add nothing to the rule's error.
            cheap=_CHEAP_KINDS,
            most=MAX_KINDS,
            hubless=steps is None and not self._has_hubs and bounded,
        )
        branching = converged(solve, candidates, self.tolerance)
        branching.check_sharp()
        if len(self._occupations.ladder.far):
            self._check_ladder_tail(branching)
        if self._has_hubs and not model.link_energy.rises_from(branching.levels.energies.min()):
            for hub in farthest_energies(model):
                rate = Branching(model, branching.levels, hub).log_rate
                if rate > branching.log_rate + 10 * self.tolerance:
                    raise ValueError(
                        f"λ is set by hubs too rare to sum, far in a tail of {model.energies}; "
                        "use model.truncated"
                    )
        return branching

    def _check_ladder_tail(self, branching: Branching) -> None:
        """Refuse a λ that depends on how an endless ladder is continued."""
        family, error = self.model.family, math.inf
        if (occupations_of(family, True).ladder.power == 1) == self._occupations.can_condense:
            rough = Branching(self.model, branching.levels, rough=True)
            error = abs(rough.log_rate - branching.log_rate)
        if error > 10 * self.tolerance:
            raise ConvergenceError(
                f"λ depends on φ far up the ladder of {family}, which leaves ln λ uncertain by "
                f"{error:.1g}; pass a larger tolerance, or write φ as a formula with no branch"
            )

    @property
    def log_growth_rate(self) -> float:
        """ln λ."""
        return math.inf if self._unbounded else self._branching.log_rate

    @property
    def growth_rate(self) -> float:
        """λ = lim Z/t."""
        return checked_exp(self.log_growth_rate, "the growth rate", "use log_growth_rate")

    @property
    def chemical_potential(self) -> float:
        """μ = −ln λ / β."""
        return chemical_potential(self.model._numeric_beta, self.log_growth_rate)

    def _reduced(self, energy: ArrayLike) -> Floats:
        energies = check_vector("energy", np.ravel(energy)).reshape(np.shape(energy))
        reduced = self._branching.reduced(energies)
        if self._occupations.can_condense and (reduced <= 0).any():
            raise ValueError("energy is at or below the chemical potential, where ⟨ν⟩ diverges")
        return np.asarray(reduced)

    def occupation(self, energy: ArrayLike) -> float | Floats:
        """Return ⟨ν|ε⟩, the mean occupation of the faces with this energy or these energies."""
        return self._occupations.mean(self._reduced(energy))[()]

    def occupation_distribution(self, energy: float, largest: int | None = None) -> Floats:
        """Return P(ν|ε) for ν = 0 … `largest`, by default the top level or else 100."""
        family = self.model.family
        largest = min((family.levels or 101) - 1, 10**6) if largest is None else largest
        reduced = float(self._reduced(check_real("energy", energy)))
        return self._occupations.law(reduced, check_count("largest", largest, maximum=10**8))

    def link_energy_distribution(self) -> EnergyLaw:
        """Return the law of ε over all the faces.

        Where the energies were integrated over, these are the weighted points of that rule:
        right for averages of smooth functions, and not themselves levels.
        """
        return energy_law(self._branching.energies, self._branching.created())

    def hub_exponent(self, energy: ArrayLike | None = None) -> float | Floats:
        """Return x in k ~ t^x for a node of this energy, by default for the best node."""
        branching = self._branching
        if energy is None:
            return float(self.hub_exponent(self._best_hub))
        energies = check_vector("energy", np.ravel(energy))
        low, high = self.model.energies.support
        if ((energies < low) | (energies > high)).any():
            raise ValueError(f"energy must lie between {low} and {high}, as the nodes' do")
        exponents = np.exp(np.minimum(self._hub_rates(energies) - branching.log_rate, 0))
        return np.reshape(exponents, np.shape(energy))[()]

    def _hub_rates(self, hubs: Floats) -> Floats:
        """Return ln of the rate at which the faces around a node multiply, for each energy."""
        model, levels = self.model, self._branching.levels
        return np.array([Branching(model, levels, hub).log_rate for hub in each("hubs", hubs, 8)])

    @cached_property
    def _best_hub(self) -> float:
        """The energy of the node whose degree grows fastest."""
        model, levels = self.model, self._branching.levels
        if model.link_energy.rises_from(levels.energies.min()) or not self._has_hubs:
            return float(levels.energies[0])

        hubs = np.union1d(levels.energies, farthest_energies(model))
        if model.energies.discrete:
            hubs = np.union1d(hubs[model.energies.contains(hubs)], model.energies.probes)
        best = int(self._hub_rates(hubs).argmax())
        if model.energies.discrete or best in (0, len(hubs) - 1):
            return float(hubs[best])
        low, high = hubs[best - 1], hubs[best + 1]
        found = optimize.minimize_scalar(
            lambda hub: -Branching(model, levels, hub).log_rate,
            bounds=(low, high),
            options={"xatol": 1e-9 * (high - low)},
        )
        return float(found.x)

    @cached_property
    def condenses(self) -> bool:
        """Whether the best hubs take a finite share of all steps, in the limit.

        That needs a continuum of energies so thin at its best end that λ meets the rate of the
        best hub. With a best level that is an atom the share of any one node tends to 0.
        """
        model = self.model
        if self._occupations.ladder.power > 1 or self._unbounded:
            return True
        best = self._branching.levels.energies[0]
        if model.energies.discrete or model.beta == 0:
            return False
        return bool(1 - self.hub_exponent(best) <= 10 * self.tolerance) and self._thins_out()

    def _thins_out(self) -> bool:
        """Say whether Σ g/(ε − ε_best) converges at the best end of a continuum.

        If not, λ stays above the best hub's rate, though perhaps by too little to resolve. It
        converges if ε rises from that end more slowly than the share of the nodes does.
        """
        model, (energies, weights, _) = self.model, self._branching.levels
        shares = np.array([1e-9, 1e-6, 1e-3])
        near = model.energies.quantiles(shares if energies[0] < energies[-1] else 1 - shares)
        best, *table = model.link_energy.of_nodes(np.r_[energies[0], near][:, None], energies)
        # The partners count as often as the best hub is glued to them.
        weights = weights * self._occupations.mean(self._branching.reduced(best))
        rises = (np.array(table) - best) @ weights
        # Compare the nearest two shares, unless rounding has swamped the first rise.
        nearer, farther = rises[1:] if rises[0] < 1e-11 * weights @ np.abs(best) else rises[:2]
        return bool(farther / 1000 < 0.99 * nearer)

    def attachment_slope(self, dimension: int | None = None) -> Scalar:
        """Return a = d − δ − 1 + s: what one more simplex adds to the Σφ/φ(0) around a δ-face."""
        d, family = self.model.dimension, self.model.family
        delta = d - 1 if dimension is None else check_count("dimension", dimension, maximum=d - 1)
        if (flavor := family._flavor()) is None:
            raise ValueError(
                f"{family} obeys none of the three statistics, as its φ is cut off or not 1 + sν"
            )
        return Fraction(d - delta - 1) + flavor

    def face_statistics(self, dimension: int | None = None) -> str:
        """Return "Fermi-Dirac", "Boltzmann" or "Bose-Einstein" for the faces of a dimension.

        As a law in the energy this is exact for dimension d − 1, and holds at small β below it.
        """
        return statistics_name(self.attachment_slope(dimension))

    def generalized_degree_distribution(self, dimension: int, largest: int = 100) -> Floats:
        """Return P(κ) for κ = 0 … `largest` simplices on a face of a dimension. For β = 0 only."""
        if self.model.beta != 0:
            raise ValueError("the law of the generalized degrees is known for beta = 0 only")
        d = self.model.dimension
        dimension = check_count("dimension", dimension, maximum=d - 1)
        largest = check_count("largest", largest, minimum=1, maximum=10**8)
        if dimension == d - 1:
            return np.append(0, self.occupation_distribution(0, largest - 1))
        slope, shares, reached = Fraction(self.attachment_slope(dimension)), [np.zeros(1)], 1.0
        rate = self.growth_rate / math.exp(self._occupations.ladder.logs[0])
        for start, stop in chunks("degrees", largest, 2**16):
            steps = np.arange(start, stop, dtype=float)
            weights = (slope.denominator * (d - dimension) + slope.numerator * steps).clip(min=0)
            rates = weights / (slope.denominator * rate)
            passed = np.cumprod(np.append(reached, rates / (1 + rates)))
            shares.append(passed[:-1] / (1 + rates))
            reached = passed[-1]
        return np.concatenate(shares)
