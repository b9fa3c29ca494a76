"""The stationary law of a face's occupation ν, read from its ladder φ.

A face of weight w in a complex whose Z grows as λt has the reduced energy x = ln(λ/w). The laws
take u = x − `threshold`, so that a face close to condensing loses no digits.
"""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy import integrate

from qnet._core.parameters import as_float
from qnet._core.scalars import MAX_EXPONENT
from qnet._core.types import Floats
from qnet.fock.families import ModeFamily
from qnet.fock.gases import bose_occupation, fermi_log_partition, fermi_occupation
from qnet.growth.statistics.ladder_tail import POINTS_PER_DOUBLING, Ladder, read_ladder

_FINE, _ROUGH = (2048, 30), (1024, 22)  # rungs of an endless ladder that are listed; doublings
_SHORT = 16  # rungs, which are quicker to sum for every face than to interpolate
_DEGREE = 15  # of the polynomial for ln ⟨ν⟩ on each unit of energy, which is good to 13 digits
_ASYMPTOTIC = 60  # units of energy beyond the ladder's, where ln ⟨ν⟩ is straight


def can_multiply(family: ModeFamily, offspring: int) -> bool:
    """Say whether the Σφ of some faces can grow, if each gluing to one adds `offspring` more."""
    return offspring * ((family.levels or 3) - 1) > 1 or occupations_of(family).can_condense


@lru_cache(32)
def occupations_of(family: ModeFamily, rough: bool = False) -> "Occupations":
    """Return a family's laws. If `rough`, less of an endless ladder is read, to show the error."""
    return Occupations(family, _ROUGH if rough else _FINE)


class Occupations:
    """The laws of ν for one family.

    Attributes
    ----------
    flavor : float or None
        The s for which φ = φ(0)(1 + sν), which has closed forms.
    can_condense : bool
        Whether one face can take a finite share of all steps.
    threshold : float
        The x at which the mean occupation diverges, or ln φ(0) if it never does.
    """

    def __init__(self, family: ModeFamily, reach: tuple[int, int]) -> None:
        self.family, flavor = family, family._flavor()
        self.flavor = None if flavor is None else as_float("the flavor", flavor)
        if self.flavor is None:
            self.ladder = read_ladder(family, *reach)
        else:
            logs, rising = family.log_ladder(1), self.flavor > 0
            self.ladder = Ladder(logs, power=rising, slope=rising * self.flavor * math.exp(logs[0]))
        self.can_condense = self.ladder.power >= 1
        self.threshold = math.log(self.ladder.slope) if self.ladder.slope else self.ladder.logs[0]
        self.interpolated = len(self.ladder.logs) > _SHORT
        self._piece = cache(lambda unit: chebyshev.chebinterpolate(self._summed, _DEGREE, [unit]))

    def mean(self, u: Floats) -> Floats:
        """Return ⟨ν⟩ = Σ_j Π_{i<j} wφ(i)/(wφ(i) + λ), which is w/(λ − sw) for φ = 1 + sν."""
        if self.flavor is None:
            if self.interpolated:
                return np.exp(np.minimum(self._log_mean(np.asarray(u)), MAX_EXPONENT - 50))
            return np.exp(_log_passing(self.ladder.logs, u + self.threshold).cumsum(-1)).sum(-1)  # type: ignore[no-any-return]
        if self.flavor > 0:
            return np.asarray(bose_occupation(u) / self.flavor)
        if self.flavor < 0:
            return np.asarray(fermi_occupation(u - math.log(-self.flavor)) / -self.flavor)
        return np.exp(-np.maximum(u, -MAX_EXPONENT))

    def law(self, u: float, largest: int) -> Floats:
        """Return P(ν) for ν = 0 … `largest`."""
        passing = _log_passing(self.family.log_ladder(largest + 1), np.asarray(u + self.threshold))
        return np.asarray(np.exp(np.append(0, passing[:-1].cumsum())) * -np.expm1(passing))

    def _log_mean(self, u: Floats) -> Floats:
        """Interpolate ln ⟨ν⟩ in the gap ln(λ/w − slope), in which it has no singularity."""
        ladder = self.ladder
        with np.errstate(divide="ignore"):
            gaps = self.threshold + u + (np.log(-np.expm1(-u)) if ladder.slope else 0)
        low = min(ladder.logs.min(), self.threshold) - _ASYMPTOTIC
        inside = gaps.clip(low, max(ladder.logs[:2].max(), self.threshold) + _ASYMPTOTIC)
        units, which = np.unique(np.floor(inside), return_inverse=True)
        table = np.array(list(map(self._piece, units.tolist()))).reshape(-1, _DEGREE + 1)
        logs = chebyshev.chebval(2 * (inside - units[which]) - 1, table.T[:, which], tensor=False)
        beyond = gaps - inside  # Below the range, a finite ladder is full.
        return np.asarray(logs - (beyond if len(ladder.far) else beyond.clip(min=0)))

    def _summed(self, points: Floats, unit: float) -> Any:
        """Return ln ⟨ν⟩ on a unit of the gap, which `points` span from −1 to 1.

        It is a sum over the listed rungs, and an integral over those beyond.
        """
        ladder, gaps = self.ladder, unit + (points + 1) / 2
        x = np.logaddexp(gaps, self.threshold) if ladder.slope else gaps
        reached = _log_passing(ladder.logs, x).cumsum(-1)
        total = np.exp(reached - reached[:, :1]).sum(-1)
        if len(ladder.far):
            step, losses = math.log(2) / POINTS_PER_DOUBLING, -_log_passing(ladder.far_logs, x)
            lost = integrate.cumulative_simpson(losses * ladder.far, dx=step, initial=0).clip(min=0)
            tail = integrate.simpson(np.exp(-lost) * ladder.far, dx=step)
            tail += np.minimum(losses[:, 0], 1) / 12 - 1 / 2  # by Euler and Maclaurin
            # Past the horizon φ is a line, which has a closed form.
            tail += np.exp(np.minimum(ladder.far_logs[-1] - gaps - lost[:, -1], MAX_EXPONENT))
            total += np.exp(reached[:, -1] - reached[:, 0]) * tail
        return np.asarray(reached[:, 0] + np.log(total))


def _log_passing(log_ladder: Floats, x: Floats) -> Floats:
    """Return ln of the chance wφ/(wφ + λ) that a face climbs each rung, along a new last axis."""
    return -np.asarray(fermi_log_partition(log_ladder - np.asarray(x)[..., None]))
