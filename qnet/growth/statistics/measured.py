"""The quantities of `QuantumStatistics`, measured in one history."""

import math
from typing import NamedTuple

import numpy as np

from qnet._core.checks import check_count, check_real, check_type
from qnet._core.scalars import checked_exp
from qnet._core.types import Floats, Integers
from qnet._core.value import Value
from qnet.growth.history import History
from qnet.growth.statistics import emergent


class Profile(NamedTuple):
    """A measurement at each energy, its standard error, and the number of things behind it."""

    energies: Floats
    values: Floats
    errors: Floats
    counts: Integers


class MeasuredSlope(NamedTuple):
    """A measured attachment slope and its standard error."""

    value: float
    error: float


def _grouped(
    energies: Floats, bins: int | None, discrete: bool
) -> tuple[Floats, Integers, Integers]:
    """Group by energy, or in equally full bins; return mean energies, memberships and sizes."""
    if bins is None and discrete:
        return np.unique(energies, return_inverse=True, return_counts=True)
    bins = check_count("bins", 30 if bins is None else bins, minimum=1, maximum=10**6)
    edges = np.sort(energies)[np.arange(1, bins) * (len(energies) - 1) // bins]
    bin_of = np.searchsorted(edges, energies)
    _, members, sizes = np.unique(bin_of, return_inverse=True, return_counts=True)
    return np.bincount(members, energies) / sizes, members, sizes


class MeasuredStatistics(Value):
    """Z/t, occupations and hubs' growth as one history shows them.

    The errors treat faces as independent. Around a large hub they are not, so for Bose-Einstein
    networks take the spread over several histories.

    Parameters
    ----------
    history : History

    Examples
    --------
    >>> import qnet
    >>> model = qnet.FermiDiracNetwork(beta=0, energies={0: 1})
    >>> measured = qnet.MeasuredStatistics(model.history([0, 0, 0, 0], [(0, 1)]))
    >>> round(measured.growth_rate, 9)  # Four open links at t = 2.
    2.0
    """

    _fields = ("history",)
    history: History

    def __init__(self, history: History) -> None:
        self._set(history=check_type("history", history, History))

    def __repr__(self) -> str:
        return f"MeasuredStatistics({self.history})"

    @property
    def log_growth_rate(self) -> float:
        """ln(Z/t) at the end."""
        return self.history._final_log_normalization() - math.log(len(self.history._bases))

    @property
    def growth_rate(self) -> float:
        """Z/t at the end."""
        return checked_exp(self.log_growth_rate, "the growth rate", "use log_growth_rate")

    @property
    def chemical_potential(self) -> float:
        """μ = −ln(Z/t) / β at the end; at β = ∞, the least open energy."""
        beta = self.history.model._numeric_beta
        if beta == math.inf:
            return float(self.history._open_faces()[1])
        return emergent.chemical_potential(beta, self.log_growth_rate)

    def occupation(self, *, bins: int | None = None) -> Profile:
        """Return the mean ν at each face energy; continuous energies go in 30 equally full bins.

        The error of an energy that only one face has is infinite.
        """
        history = self.history
        occupations, discrete = history.occupations, history.model.energies.discrete
        energies, members, sizes = _grouped(history.face_energies, bins, discrete)
        means = np.bincount(members, occupations) / sizes
        squares = np.bincount(members, (occupations - means[members]) ** 2)
        errors = np.sqrt(squares / (sizes * np.maximum(sizes - 1.0, 1)))
        return Profile(energies, means, np.where(sizes > 1, errors, np.inf), sizes)

    def occupation_distribution(self, energy: float, *, width: float = 0.0) -> Floats:
        """Return the share of each ν from 0 up, among the faces within `width` of an energy."""
        distance = np.abs(self.history.face_energies - check_real("energy", energy))
        near = distance <= check_real("width", width, minimum=0) + 1e-12 * abs(float(energy))
        if not near.any():
            raise ValueError(f"no face has an energy within width = {width} of {energy}")
        return np.bincount(self.history.occupations[near]) / near.sum()  # type: ignore[no-any-return]

    def link_energy_distribution(self) -> emergent.EnergyLaw:
        """Return the share of each ε among all the faces."""
        return emergent.energy_law(self.history.face_energies)

    def hub_exponents(self, *, bins: int | None = None) -> Profile:
        """Return x in k ~ t^x at each node energy at which the first sixteenth of the nodes grew.

        2^x is the ratio of the links that they gained in the last half and in the quarter before.
        """
        history = self.history
        old, times = history.n // 16, len(history.parents)
        if old < 1:
            raise ValueError("the history must have at least 16 nodes")
        discrete = history.model.energies.discrete
        energies, members, sizes = _grouped(history.energies[:old], bins, discrete)
        earlier, later = (
            np.bincount(members[nodes[nodes < old]], minlength=len(sizes))
            for nodes in (history.parents[times // 4 : times // 2], history.parents[times // 2 :])
        )
        grew = (earlier > 0) & (later > 0)
        earlier, later = earlier[grew], later[grew]
        errors = np.sqrt(1 / earlier + 1 / later) / math.log(2)
        return Profile(energies[grew], np.log2(later / earlier), errors, sizes[grew])

    def attachment_slope(self, dimension: int | None = None) -> MeasuredSlope:
        """Return the a for which δ-faces with κ simplices gain more at a rate ∝ d − δ + a(κ − 1).

        It is fitted to the gains in the last fifth of the history, with each face's rate also in
        proportion to its own Boltzmann factor. For δ < d − 1 that is right at small β only.
        """
        history = self.history
        d, beta = history.dimension, history.model._numeric_beta
        delta = d - 1 if dimension is None else check_count("dimension", dimension, maximum=d - 1)
        before = history.until(max(history.n - history.n // 5, d + 1))
        earlier = before.generalized_degrees(delta)
        gains = history.generalized_degrees(delta)[: len(earlier)]
        gains -= earlier
        energies = (
            before.face_energies if delta == d - 1 else before.energies[before.faces(delta)].sum(1)
        )
        fresh, used = np.flatnonzero(earlier == 1), np.flatnonzero(earlier > 1)
        if beta == math.inf or not (len(used) and gains[fresh].any()):
            raise ValueError("the history is too short or too cold to measure a slope")
        exposure = np.exp(-beta * (energies - energies.min()))
        rate = gains[fresh].sum() / exposure[fresh].sum()
        spread = np.linalg.norm(gains[fresh] - rate * exposure[fresh]) / gains[fresh].sum()
        surplus = gains[used] / rate - exposure[used]
        leverage = exposure[used] * (earlier[used] - 1)
        slope = surplus.sum() / leverage.sum()
        noise = np.linalg.norm(surplus - slope * leverage), spread * gains[used].sum() / rate
        error = math.hypot(*noise) / leverage.sum()
        return MeasuredSlope(float((d - delta) * slope), float((d - delta) * error))

    def face_statistics(self, dimension: int | None = None) -> str:
        """Name the statistics by the measured slope: "Boltzmann" if it is within 4 errors of 0."""
        slope, error = self.attachment_slope(dimension)
        return emergent.statistics_name(slope if abs(slope) > 4 * error else 0)
