"""The distribution g(ω) of the nodes' energies."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnet._core.freezing import freeze
from qnet._core.parameters import as_float, check_nonnegative, check_number
from qnet._core.pickling import Portable
from qnet._core.progress import chunks
from qnet._core.scalars import MAX_EXPONENT, TINY, has_floats, has_symbols, is_symbolic, log
from qnet._core.types import Floats, Scalar
from qnet._core.value import Value, same
from qnet._numerics.distributions import SciPyLaw

MAX_LEVELS = 2**16
NEW_STYLE = ("Normal", "Uniform", "Logistic", "Binomial")
_DEFAULT_MEAN = 10  # of the Poisson law that energies have unless another is given
_MAX_FINITE = 1024  # levels up to which a bounded SciPy distribution becomes a dict
_UNDRAWABLE = -50.0  # ln g below which a level is rarer than a 64-bit random number can show
_QUANTILES = np.r_[1e-9, 1e-6, 1e-3, np.linspace(0, 1, 33)[1:-1], 1 - 1e-3, 1 - 1e-6, 1 - 1e-9]


def look_up(keys: Any, wanted: Any) -> tuple[Any, Any]:
    """Return the positions of `wanted` in the sorted `keys`, and whether each is there."""
    positions = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return positions, keys[positions] == wanted


class EnergyDistribution(Portable, ABC):
    """The law g(ω) from which each node draws its energy.

    Attributes
    ----------
    discrete : bool
    support : tuple of float
        The least and the greatest energy, which may be infinite.
    probes : ndarray
        Sorted energies that span the distribution.
    tabulated : bool
        Whether `probes` holds every level that can be drawn.
    finite : bool
        Whether `items` lists all the levels.
    law : SciPyLaw or None
        The SciPy distribution behind it, unless it is `finite` or a file lacked it.
    fingerprint : str
        Tells apart distributions that agree on their probes.
    """

    _fields: ClassVar[tuple[str, ...]] = ("description", "discrete", "support")
    _fields += ("probes", "tabulated", "fingerprint")
    description: str
    discrete: bool
    support: tuple[float, float]
    probes: Floats
    tabulated: bool
    fingerprint: str
    finite: ClassVar[bool] = False
    law: SciPyLaw | None = None

    def items(self) -> list[tuple[Scalar, Scalar]]:
        """Return the pairs (ω, g(ω)) of a `finite` law, exact where they were given so."""
        raise ValueError(f"this needs finitely many levels, not {self}; use model.truncated")

    def candidate_levels(self) -> Floats:
        """Return the sorted levels of a discrete law, far into its tails. Some may have g = 0."""
        return self.probes

    @abstractmethod
    def log_probability(self, energies: ArrayLike) -> Floats:
        """Return ln g at each energy. For a continuous distribution g is the density."""

    @abstractmethod
    def entropy(self) -> float:
        """Return −Σ g ln g, or the differential entropy of a continuous distribution."""

    def quantiles(self, fractions: Floats) -> Floats:
        """Return the energies below which these fractions of the nodes lie."""
        return self.probes[look_up(self._cumulative, fractions)[0]]  # type: ignore[no-any-return]

    def truncated(self, levels: int) -> dict[Scalar, Scalar]:
        """Return weights for the lowest levels, or for the medians of equally likely bins."""
        if not self.discrete:
            return dict.fromkeys(self.quantiles((np.arange(levels) + 0.5) / levels), 1.0)
        low = self.support[0] if math.isfinite(self.support[0]) else self.probes[0]
        ladder: Any = np.union1d(low + np.arange(levels), self.probes)
        kept = ladder[self.contains(ladder)][:levels]
        logs = self.log_probability(kept)
        return dict(zip(map(self.exact, kept), np.exp(logs - logs.max()), strict=True))

    def contains(self, energies: Floats) -> Any:
        """Say for each energy whether a node can have it."""
        return self.log_probability(energies) > -np.inf

    def require(self, name: str, energies: Floats) -> None:
        """Refuse energies that a node cannot have."""
        if not (possible := self.contains(energies)).all():
            node = np.argmin(possible)
            raise ValueError(f"{name}[{node}] = {energies[node]} is not in {self}")

    def exact(self, energy: Any) -> Scalar:
        """Return the level that a float stands for, in the form in which it was given."""
        if isinstance(energy, float):
            return int(energy) if self.discrete and energy.is_integer() else float(energy)
        return check_number("energy", energy)

    def exact_levels(self, energies: Floats) -> NDArray[np.object_]:
        """Return `exact` of each energy."""
        return np.array(list(map(self.exact, energies.tolist())), object)

    def probability(self, energy: Any) -> Scalar:
        """Return g at one energy, exact or symbolic where it was given so."""
        return math.exp(self.log_probability([float(energy)])[0])

    def draw(self, n: int, generator: np.random.Generator) -> Floats:
        """Return n independent energies."""
        from qnet._numerics.intrinsics import new_stream
        from qnet.growth._sampler.levels import draw_levels

        cumulative, stream, energies = self._cumulative, new_stream(generator), np.empty(n)
        for start, stop in chunks("drawing energies", n, 2**24):
            draw_levels(self.probes, cumulative, stream, energies[start:stop])
        return energies

    @cached_property
    def _cumulative(self) -> Floats:
        return np.cumsum(np.exp(self.log_probability(self.probes)))

    def _identity(self) -> tuple[Any, ...]:
        return self.fingerprint, self.support, self.probes, self.log_probability(self.probes)

    def __eq__(self, other: object) -> bool:
        # A distribution that was loaded from a file may be of another class than its original.
        if not isinstance(other, EnergyDistribution) or other.finite != self.finite:
            return NotImplemented
        return self is other or all(map(same, self._identity(), other._identity()))

    __hash__ = Value.__hash__

    def __repr__(self) -> str:
        return self.description


class FiniteEnergies(EnergyDistribution):
    """Finitely many `levels` in rising order, with their `probabilities`, exact where given so."""

    _fields = (*EnergyDistribution._fields, "levels", "probabilities")
    finite = discrete = tabulated = True
    fingerprint = ""  # Its levels and probabilities are all that there is to it.
    levels: tuple[Scalar, ...]
    probabilities: tuple[Scalar, ...]

    def __init__(self, table: Mapping[Any, Any]) -> None:
        pairs = [
            (check_number("a level of energies", level), check_nonnegative("energies' g", weight))
            for level, weight in table.items()
        ]
        total: Scalar = sum(weight for _, weight in pairs)
        total = total.simplify() if is_symbolic(total) else total
        slack = 1e-9 if has_floats(total) else 0
        if (total - 1).is_zero is False if has_symbols(total) else abs(total - 1) > slack:
            raise ValueError(f"the probabilities in energies must sum to 1, not {total}")
        pairs = sorted((pair for pair in pairs if pair[1] != 0), key=lambda pair: float(pair[0]))
        levels, probabilities = zip(*pairs, strict=True)
        probes = np.array(levels, dtype=np.float64)
        if (np.diff(probes) == 0).any():
            raise ValueError("the levels of energies must differ as floats")
        shown = ", ".join(f"{level}: {weight}" for level, weight in pairs[:6])
        self._set(description=f"{{{shown}{', …' * (len(pairs) > 6)}}}")
        self._set(levels=levels, probabilities=probabilities, probes=probes)
        self._set(support=(float(probes[0]), float(probes[-1])))

    def items(self) -> list[tuple[Scalar, Scalar]]:
        return list(zip(self.levels, self.probabilities, strict=True))

    def truncated(self, levels: int) -> dict[Scalar, Scalar]:
        return dict(self.items()[:levels])

    @cached_property
    def _logs(self) -> Floats:
        """ln g of each level. An exact g may be too small for a float."""
        weights = np.array([as_float("energies' g", weight) for weight in self.probabilities])
        logs = np.log(weights.clip(min=TINY))
        for level in np.flatnonzero(weights < TINY):
            logs[level] = log(self.probabilities[level])
        return np.asarray(logs)

    def log_probability(self, energies: ArrayLike) -> Floats:
        positions, found = look_up(self.probes, np.asarray(energies, dtype=np.float64))
        return np.where(found, self._logs[positions], -np.inf)

    def entropy(self) -> float:
        return float(abs(np.exp(self._logs) @ self._logs))

    def contains(self, energies: Floats) -> Any:
        return look_up(self.probes, energies)[1]

    def exact(self, energy: Any) -> Scalar:
        position, found = look_up(self.probes, float(energy))
        return self.levels[position] if found else super().exact(energy)

    def probability(self, energy: Any) -> Scalar:
        position, found = look_up(self.probes, float(energy))
        return self.probabilities[position] if found else 0

    def _identity(self) -> tuple[Any, ...]:
        return self.levels, self.probabilities


class SciPyEnergies(EnergyDistribution):
    """A SciPy distribution, classic or new style, with a continuum or a long ladder of levels."""

    _fields = (*EnergyDistribution._fields, "law")

    def __init__(self, law: SciPyLaw, fingerprint: str) -> None:
        self._set(law=law, fingerprint=fingerprint, description=repr(law))
        self._set(discrete=law.discrete, support=law.support)
        if law.discrete:
            probes, tabulated = self._drawable_levels()
            # Levels are found by adding whole numbers to other levels, which must not round.
            if law.median * (2**20 if tabulated else 1) % 1:
                raise ValueError(f"give the energies {law} a whole loc, or use a dict")
        else:
            probes, tabulated = np.unique(self.quantiles(_QUANTILES)), False
        self._set(probes=probes[np.isfinite(probes)], tabulated=tabulated)

    @cached_property
    def law(self) -> SciPyLaw:  # type: ignore[override]
        """Stored by the constructor. Only `_default_energies` leaves it until it is asked for."""
        from scipy import stats

        return SciPyLaw("energies", stats.poisson(_DEFAULT_MEAN))

    def candidate_levels(self) -> Floats:
        (low, high), first = self.support, self.probes[0]
        reach = 8 * len(self.probes) + 256 if self.tabulated else MAX_LEVELS
        levels = np.arange(max(low, first - reach), min(high, first + 2 * reach) + 0.5)
        ends = np.array([low, high] if self.tabulated else [low])
        return np.union1d(levels, ends[np.isfinite(ends)])

    def _drawable_levels(self) -> tuple[Floats, bool]:
        """Return the levels that can be drawn and True, or if too many, a sample and False."""
        (low, high), median = self.support, self.law.median
        for reach in 64, 1024, MAX_LEVELS // 2:
            levels = np.arange(max(low, median - reach), min(high, median + reach) + 0.5)
            logs = self.log_probability(levels)
            drawable = levels[logs > _UNDRAWABLE]
            clear_below = levels[0] == low or drawable[0] > levels[0] + reach / 8
            clear_above = levels[-1] == high or drawable[-1] < levels[-1] - reach / 8
            if clear_below and clear_above and abs(np.exp(logs).sum() - 1) < 1e-9:
                return drawable, True
        return np.unique(np.r_[drawable[:128], self.quantiles(_QUANTILES[:-2])]), False

    def log_probability(self, energies: ArrayLike) -> Floats:
        if not self.discrete:
            return self.law.log_density(energies)
        levels, positions = np.unique(energies, return_inverse=True)
        return self.law.log_density(levels)[positions]

    def entropy(self) -> float:
        if not self.discrete:
            return float(self.law.source.entropy())
        levels, spans = self.probes, np.ones(len(self.probes))
        if not self.tabulated:
            # SciPy stops a long sum early. Far out, one level can stand for those around it.
            offsets = np.unique(
                np.rint(np.r_[:MAX_LEVELS, np.geomspace(MAX_LEVELS, 1e100, 3 * 10**5)])
            )
            low, high = self.support
            anchors = [end for end in (low, self.law.median, high) if math.isfinite(end)]
            levels = np.unique(np.add.outer(anchors, np.r_[-offsets, offsets]))
            levels = levels[(levels >= low - 1) & (levels <= high + 1)]
            spans = np.gradient(levels)
        logs = self.log_probability(levels)
        shares = np.exp(logs + np.log(spans))
        if not abs(shares.sum() - 1) < 1e-7:
            raise ValueError(f"the entropy of the energies {self} could not be summed")
        return float(abs(shares[shares > 0] @ logs[shares > 0]))

    def quantiles(self, fractions: Floats) -> Floats:
        return self.law.quantiles(fractions)

    def draw(self, n: int, generator: np.random.Generator) -> Floats:
        if self.tabulated:
            return super().draw(n, generator)
        energies = np.empty(n)
        for start, stop in chunks("drawing energies", n, 2**16):
            energies[start:stop] = self.law.draw(stop - start, generator)
        if not np.isfinite(energies).all():
            raise ValueError(f"energies {self} drew a value that is not finite")
        return energies


def _default_energies() -> SciPyEnergies:
    """Return Poisson(10), ready to be drawn from without the slow import of `scipy.stats`."""
    mean = _DEFAULT_MEAN
    logs = np.array([k * math.log(mean) - mean - math.lgamma(k + 1) for k in range(10 * mean)])
    drawable = np.flatnonzero(logs > _UNDRAWABLE)
    energies = SciPyEnergies._trusted(description=f"poisson({mean})", fingerprint="poisson")
    energies._set(discrete=True, tabulated=True, support=(0.0, math.inf), probes=1.0 * drawable)
    energies._set(_cumulative=np.cumsum(np.exp(logs[drawable])))
    return energies


def scipy_name(law: Any) -> str | None:
    """Return the name under which `scipy.stats` has this distribution's family, if it does."""
    from scipy import stats

    family = getattr(law, "dist", law)
    if isinstance(family, stats.rv_continuous | stats.rv_discrete):
        name: str = family.name
        return name if type(getattr(stats, name, None)) is type(family) else None
    name = type(family).__name__.removeprefix("Standard")
    return name if name in NEW_STYLE and type(family).__module__.startswith("scipy.") else None


def as_energies(energies: Any) -> EnergyDistribution:
    """Return the distribution that a model's `energies` argument describes."""
    if isinstance(energies, EnergyDistribution):
        return energies
    if isinstance(energies, Mapping):
        return FiniteEnergies(energies)
    if energies is None:
        return _default_energies()
    law = SciPyLaw("energies", energies)
    low, high = law.support
    if law.table is not None:
        levels, weights = law.table
    else:
        distribution = SciPyEnergies(law, scipy_name(energies) or freeze(energies).fingerprint)
        if not (law.discrete and high - low < _MAX_FINITE):
            return distribution
        levels = np.arange(low, high + 0.5)
        logs = law.log_density(levels)
        if (np.isfinite(logs) & (logs < -MAX_EXPONENT)).any():  # A float cannot hold g.
            return distribution
        weights = np.exp(logs)
    exact = [int(level) if level.is_integer() else level for level in levels.tolist()]
    return FiniteEnergies(dict(zip(exact, weights, strict=True)))
