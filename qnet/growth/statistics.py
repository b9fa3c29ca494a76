"""The quantum statistics that emerge in a model's endless history."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qnet._checks import check_count, check_real, check_type, check_vector
from qnet._types import Floats
from qnet._value import Value
from qnet.growth.branching import MAX_KINDS, Branching
from qnet.growth.face_energy import SummedEnergy
from qnet.growth.models import GrowthModel
from qnet.growth.occupation import (
    can_condense,
    can_multiply,
    mean_occupation,
    occupation_law,
)
from qnet.growth.quadrature import Levels, converged, discretizations


class EnergyLaw(NamedTuple):
    """Distinct energies in rising order, and the probability of each."""

    energies: Floats
    probabilities: Floats


def energy_law(energies: Floats, weights: Floats | None = None) -> EnergyLaw:
    """Return the normalised total weight of each distinct energy."""
    distinct, positions = np.unique(energies, return_inverse=True)
    totals = np.bincount(positions, weights)
    return EnergyLaw(distinct, totals / totals.sum())


def statistics_name(slope: Any) -> str:
    """Name the statistics of a face whose attachment rate changes by `slope` with each simplex."""
    return "Boltzmann" if slope == 0 else "Bose-Einstein" if slope > 0 else "Fermi-Dirac"


def chemical_potential(beta: float, log_growth_rate: float) -> float:
    """Return μ from λ = e^(−βμ)."""
    if beta == 0:
        raise ValueError("the chemical potential has no value at beta = 0; use log_growth_rate")
    return -log_growth_rate / beta


def exponential(log_growth_rate: float) -> float:
    """Return λ from its logarithm, unless a float cannot hold it."""
    if 700 < abs(log_growth_rate) < math.inf:
        raise ValueError("the growth rate is beyond the range of a float; use log_growth_rate")
    return math.exp(log_growth_rate)


class QuantumStatistics(Value):
    """What a model's faces settle to as t → ∞.

    Z grows as λt, with λ = e^(−βμ) fixed by the condition that each step makes as many faces as
    the process does. A face of weight w = e^(−βε) then has the mean occupation w/(λ − sw) for
    φ = 1 + sν: the Fermi-Dirac law at s = −1 and the Bose-Einstein law at s = 1.

    These are limits. Once the best hub's exponent is close to 1, Z/t at any practical n stays
    below λ. Where a limit exists at every β there is a crossover, and no critical β is given.

    Parameters
    ----------
    model : GrowthModel
        With a finite, numeric β.
    tolerance : float
        The error allowed in ln λ where the energies are integrated over.
    """

    _fields = ("model", "tolerance")
    model: GrowthModel
    tolerance: float

    def __init__(self, model: GrowthModel, *, tolerance: float = 1e-8) -> None:
        self._set(
            model=check_type("model", model, GrowthModel),
            tolerance=check_real("tolerance", tolerance, above=0),
        )

    def __repr__(self) -> str:
        return f"QuantumStatistics({self.model})"

    @property
    def _unbounded(self) -> bool:
        """Whether ever better hubs keep appearing, so that Z outgrows t."""
        model = self.model
        hubs = can_multiply(model.family, model.dimension - 1)
        linear = isinstance(model.link_energy, SummedEnergy) and model.link_energy.name == "linear"
        return hubs and linear and model._numeric_beta > 0 and model.energies.support[0] == -np.inf

    @cached_property
    def _branching(self) -> Branching:
        model = self.model
        if model._numeric_beta == math.inf:
            raise ValueError("the growth rate has no value at beta = inf; use a large beta")
        if not can_multiply(model.family, model.dimension):
            raise ValueError("dimension 1 with flavor -1 is a chain, which has no growth rate")
        if self._unbounded:
            raise ValueError(
                "the energies have no lower bound, so Z/t diverges and nothing settles"
            )

        def solve(levels: Levels) -> tuple[Branching, float]:
            branching = Branching(model, levels)
            return branching, branching.log_rate

        options = {"tolerance": self.tolerance, "cheap": 150_000, "most": MAX_KINDS}
        branching = converged(solve, discretizations(model, steps=None, **options), self.tolerance)
        branching.check_sharp()
        return branching

    @property
    def log_growth_rate(self) -> float:
        """ln λ."""
        return math.inf if self._unbounded else self._branching.log_rate

    @property
    def growth_rate(self) -> float:
        """λ = lim Z/t."""
        return exponential(self.log_growth_rate)

    @property
    def chemical_potential(self) -> float:
        """μ = −ln λ / β."""
        return chemical_potential(self.model._numeric_beta, self.log_growth_rate)

    def _reduced(self, energy: ArrayLike) -> Floats:
        energies = check_vector("energy", np.ravel(energy)).reshape(np.shape(energy))
        branching = self._branching
        reduced = branching.beta * (energies - branching.least) + branching.lift
        if can_condense(self.model.family) and (reduced <= 0).any():
            raise ValueError("energy is at or below the chemical potential, where ⟨ν⟩ diverges")
        return np.asarray(reduced)

    def occupation(self, energy: ArrayLike) -> Any:
        """Return ⟨ν|ε⟩, the mean occupation of the faces with this energy or these energies."""
        return mean_occupation(self.model.family, self._reduced(energy))[()]

    def occupation_distribution(self, energy: float, largest: int | None = None) -> Floats:
        """Return P(ν|ε) for ν = 0 … `largest`, by default the top level or else 100."""
        family = self.model.family
        largest = min((family.levels or 101) - 1, 10**6) if largest is None else largest
        reduced = float(self._reduced(check_real("energy", energy)))
        return occupation_law(family, reduced, check_count("largest", largest, maximum=10**8))

    def link_energy_distribution(self) -> EnergyLaw:
        """Return the law of ε over all the faces.

        Where the energies were integrated over, these are the weighted points of that rule:
        right for averages of smooth functions, and not themselves levels.
        """
        return energy_law(self._branching.energies, self._branching.created())

    def hub_exponent(self, energy: ArrayLike | None = None) -> Any:
        """Return x in k ~ t^x for a node of this energy, by default for the best node."""
        branching = self._branching
        if energy is None:
            return float(max(self.hub_exponent(branching.levels.energies[self._best_levels])))
        energies = check_vector("energy", np.ravel(energy))
        low, high = self.model.energies.support
        if ((energies < low) | (energies > high)).any():
            raise ValueError(f"energy must lie between {low} and {high}, as the nodes' do")
        rates = [Branching(self.model, branching.levels, hub).log_rate for hub in energies]
        return np.exp(np.minimum(np.reshape(rates, np.shape(energy)) - branching.log_rate, 0))

    @property
    def _best_levels(self) -> Any:
        rule, levels = self.model.link_energy, self._branching.levels
        rising = isinstance(rule, SummedEnergy) and (
            rule.name == "linear" or levels.energies[0] >= 0
        )
        return [0] if rising else slice(None)

    @cached_property
    def condenses(self) -> bool:
        """Whether the best hubs take a finite share of all steps, in the limit.

        That needs a continuum of energies so thin at its best end that λ meets the rate of the
        best hub. With a best level that is an atom the share of any one node tends to 0.
        """
        model = self.model
        if self._unbounded:
            return True
        levels = self._branching.levels
        if model.energies.discrete or model.beta == 0:
            return False
        if 1 - self.hub_exponent(levels.energies[0]) > 10 * self.tolerance:
            return False
        # A gap too small to resolve is still a gap if Σ g/(ε − ε_best) diverges.
        probes = model.energies.probes
        near = probes[:2] if levels.energies[0] < levels.energies[-1] else probes[:-3:-1]
        energies = np.r_[levels.energies, near]
        count, d = len(levels.energies), model.dimension
        others = np.repeat(np.arange(count)[:, None], d - 1, axis=1)
        best, nearest, next_nearest = (
            model.link_energy.of_faces(energies, np.column_stack([others, np.full(count, node)]))
            for node in (0, count, count + 1)
        )
        rises = levels.weights @ (nearest - best), levels.weights @ (next_nearest - best)
        return bool(rises[1] < 900 * rises[0])

    def attachment_slope(self, dimension: int | None = None) -> Fraction:
        """Return a = d − δ − 1 + s: what one more simplex adds to the Σφ around a δ-face."""
        d, family = self.model.dimension, self.model.family
        delta = d - 1 if dimension is None else check_count("dimension", dimension, maximum=d - 1)
        if family.slope > 0 and family.levels is not None:
            raise ValueError("a cut-off oscillator obeys none of the three statistics")
        return d - delta - 1 + family.slope

    def face_statistics(self, dimension: int | None = None) -> str:
        """Return "Fermi-Dirac", "Boltzmann" or "Bose-Einstein" for the faces of a dimension.

        As a law in the energy this is exact for dimension d − 1, and holds at small β below it.
        """
        return statistics_name(self.attachment_slope(dimension))

    def generalized_degree_distribution(self, dimension: int, largest: int = 100) -> Floats:
        """Return P(κ) for κ = 0 … `largest` simplices on a face of a dimension. For β = 0 only."""
        if self.model.beta != 0:
            raise ValueError("the law of the generalized degrees is known for beta = 0 only")
        d, slope = self.model.dimension, self.attachment_slope(dimension)
        steps = np.arange(check_count("largest", largest, minimum=1, maximum=10**8))
        weights = (slope.denominator * (d - dimension) + slope.numerator * steps).clip(min=0)
        rates = weights / (slope.denominator * self.growth_rate)
        reached = np.append(1, np.cumprod(rates / (1 + rates))[:-1])
        return np.append(0, reached / (1 + rates))
