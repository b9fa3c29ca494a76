"""The inverse temperature and the flavor of a history, by maximum likelihood."""

import math
import warnings
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType

import numpy as np
from scipy import optimize, special

from qnet._core.checks import check_count, check_real, check_type
from qnet._core.errors import FitWarning
from qnet._core.progress import forecast
from qnet._core.types import Floats
from qnet._core.value import Value
from qnet.growth.face_energy import SummedEnergy
from qnet.growth.history import History
from qnet.growth.models import GrowthModel
from qnet.growth.networks import MAX_FLAVOR, FlavorNetwork, flavored_family

_INVERTED = "this history prefers faces of high energy, which no beta from 0 up describes"
_FROZEN = 800.0  # β times an energy gap, at which floats cannot tell β from ∞
_NO_GAIN = 1e-7  # in the log-likelihood
_CLEAR_GAIN = 12.5  # in the log-likelihood, which is five standard deviations
_SECONDS_PER_NODE = 3e-5  # roughly, for a whole fit
_WIDENING = 4.0  # of each step in the search for a bracket


class GrowthFit(Value):
    """What `fit_growth` found.

    Attributes
    ----------
    beta : float
        It is ∞ if every step took an open face of least energy, and NaN if the history cannot
        tell, as when all faces have one energy.
    flavor : float or None
        None if the history's own φ was held fixed, and NaN if the history cannot tell.
    model : GrowthModel
        The history's model with these values, and with 0 in place of a NaN.
    log_likelihood : float
        ln of the probability of the fitted steps under `model`, given the nodes' energies.
    level : float
        The confidence of the `intervals`.
    fits : bool
        False if the history clearly prefers faces of high energy, so that β would be below 0.
    """

    _fields = ("beta", "flavor", "_intervals", "level", "log_likelihood", "model", "fits")
    beta: float
    flavor: float | None
    _intervals: dict[str, tuple[float, float]]
    level: float
    log_likelihood: float
    model: GrowthModel
    fits: bool

    @property
    def intervals(self) -> Mapping[str, tuple[float, float]]:
        """(low, high) for "beta", and for "flavor" if it was fitted. An end may be infinite."""
        return MappingProxyType(self._intervals)

    def _identity(self) -> tuple[object, ...]:
        return self._intervals, self.level, self.log_likelihood, self.model

    def __repr__(self) -> str:
        listed = ", ".join(
            f"{name}={getattr(self, name):.4g} in [{low:.4g}, {high:.4g}]"
            for name, (low, high) in self._intervals.items()
        )
        doubt = "" if self.fits else f"; {_INVERTED}"
        return f"GrowthFit({listed}, level={self.level:g}{doubt})"


class _Likelihood:
    """ℓ(β, u) of the steps from `first` on, for the ladders φ(ν) = base(ν) + uν with u ≥ 0.

    For flavors the base is 1 − ν/j, where j is the highest occupation, and u = s + 1/j. No lower
    flavor allows the history, and Z is then a sum of two terms that cannot cancel.
    """

    def __init__(self, history: History, energies: Floats, first: int, flavored: bool) -> None:
        self.history, self.energies, self.first, self.flavored = history, energies, first, flavored
        self.top = int(history.occupations.max())
        self.picked = energies[history._choices[first:]]
        self.counts = np.bincount(history._step_occupations[first:], minlength=self.top)
        self.rungs = np.arange(self.top + 1.0)
        with np.errstate(divide="ignore"):
            lines = np.log((self.top - self.rungs) / self.top), np.log(self.rungs)
        self.ladders = list(lines) if flavored else [history._log_ladder]
        gaps = np.diff(np.unique(energies))
        self.warm = 1 / float(energies.std()) if len(gaps) else 1.0
        steepest = float(np.ptp(self.ladders[0][np.isfinite(self.ladders[0])]))
        self.coldest = min((_FROZEN + steepest) / float(gaps.min()), 1e300) if len(gaps) else 1.0
        self.at = lru_cache(2)(lambda beta: _Slice(self, beta))

    def sums(self, beta: float, log_ladder: Floats) -> tuple[Floats, Floats]:
        """Return ln Σ φ e^(−β(ε − ε′)) and ⟨ε − ε′⟩ at each step, where ε′ is the picked face's."""
        from qnet.growth.replay import normalization

        faces = self.history.dimension, self.energies, self.history._choices
        origin, log_total, excess, _ = normalization(beta, *faces, log_ladder)[self.first : -1].T
        above = origin - self.picked
        return log_total - beta * above, np.nan_to_num(above + excess)


class _Slice:
    """The likelihood at one β, as a function of u."""

    def __init__(self, whole: _Likelihood, beta: float) -> None:
        self.whole = whole
        self.log_base, self.base_excess = whole.sums(beta, whole.ladders[0])
        self.at_base = float(whole.counts @ whole.ladders[0][:-1] - self.log_base.sum())
        if whole.flavored:
            log_rise, self.rise_excess = whole.sums(beta, whole.ladders[1])
            largest = np.maximum(self.log_base, log_rise)
            self.base, self.rise = np.exp(self.log_base - largest), np.exp(log_rise - largest)
            self.offset = float(largest.sum())

    def value(self, u: float) -> float:
        if u == 0:
            return self.at_base
        whole = self.whole
        ladder = np.exp(whole.ladders[0][:-1]) + u * whole.rungs[:-1]
        log_totals = np.log(self.base + u * self.rise).sum() + self.offset
        return float(whole.counts @ np.log(ladder) - log_totals)

    def score(self, u: float) -> float:
        """Return ∂ℓ/∂β."""
        if u == 0:
            return float(self.base_excess.sum())
        share = u * self.rise / (self.base + u * self.rise)
        return float((1 - share) @ self.base_excess + share @ self.rise_excess)

    def best(self) -> float:
        """Return the u of the highest likelihood."""
        if not self.whole.flavored:
            return 0.0
        grid = np.linspace(math.log(1e-3 / len(self.base) ** 2), math.log(MAX_FLAVOR), 12)
        peak = int(np.argmax([self.value(math.exp(log)) for log in grid]))
        bounds = grid[max(peak - 1, 0)], grid[min(peak + 1, len(grid) - 1)]
        found = optimize.minimize_scalar(
            lambda log: -self.value(math.exp(log)), bounds=bounds, options={"xatol": 1e-7}
        )
        return max(0.0, MAX_FLAVOR, math.exp(found.x), key=self.value)


def _crossing(excess: Callable[[float], float], inside: float, step: float, end: float) -> float:
    """Return where `excess` first falls to 0 on the way from `inside` to `end`, or else `end`."""
    excess = lru_cache(None)(excess)
    while inside != end:
        outside = min(inside + step, end) if end > inside else max(inside - step, end)
        if excess(outside) < 0:
            if excess(inside) <= 0:
                return inside
            return float(optimize.brentq(excess, inside, outside, xtol=1e-6 * step, rtol=1e-10))
        inside, step = outside, step * _WIDENING
    return end


class _Fit:
    """The maximum of a likelihood, and the extent of the region within `drop` of it."""

    def __init__(self, likelihood: _Likelihood, drop: float) -> None:
        self.likelihood, self.drop = likelihood, drop
        self.profile = lru_cache(None)(self._profile)
        self.beta = self.best_beta(None)
        self.u, self.peak, _ = self.profile(self.beta, None)

    def _profile(self, beta: float, u: float | None) -> tuple[float, float, float]:
        """Return u, ℓ and ∂ℓ/∂β, at this u or else at the best one."""
        here = self.likelihood.at(beta)
        u = here.best() if u is None else u
        return u, here.value(u), here.score(u)

    def best_beta(self, u: float | None) -> float:
        coldest = self.likelihood.coldest
        frozen = self.profile(coldest, u)[1]

        def rising(beta: float) -> float:
            _, value, score = self.profile(beta, u)
            # Close to β = ∞ the score is all rounding.
            return -1.0 if abs(value - frozen) < _NO_GAIN else score

        beta = _crossing(rising, 0.0, self.likelihood.warm, coldest) if rising(0.0) > 0 else 0.0
        return coldest if frozen > self.profile(beta, u)[1] - 2 * _NO_GAIN else beta

    def _room(self, value: float) -> float:
        """Return a number that is positive inside the region, and nearly linear in a parameter."""
        return math.sqrt(self.drop) - math.sqrt(max(self.peak - value, 0))

    def beta_interval(self) -> tuple[float, float]:
        def room(beta: float) -> float:
            return self._room(self.profile(beta, None)[1])

        warm, coldest = self.likelihood.warm, self.likelihood.coldest
        if self.beta == coldest:
            low = 0.0 if room(0.0) >= 0 else _crossing(lambda b: -room(b), 0.0, warm, coldest)
            return low, coldest
        step = 4 * (warm + self.beta) / math.sqrt(len(self.likelihood.picked))
        return _crossing(room, self.beta, step, 0.0), _crossing(room, self.beta, step, coldest)

    def u_interval(self, low_beta: float, high_beta: float) -> tuple[float, float]:
        """Return the extremes, over β, of the u at which each slice leaves the region."""
        warm = self.likelihood.warm

        @lru_cache(None)
        def reach(position: float, end: float) -> float:
            here = self.likelihood.at(warm * math.expm1(position))
            best = here.best()
            if self._room(here.value(best)) < 0:
                return -math.inf
            step = (best + 1 / self.likelihood.top) / math.sqrt(len(self.likelihood.picked))
            found = _crossing(lambda u: self._room(here.value(u)), best, step, end)
            return found if end else -found

        ends, start = [], math.log1p(self.beta / warm)
        low, high = (math.log1p(beta / warm) for beta in (low_beta, high_beta))
        for end in 0.0, float(MAX_FLAVOR):
            farthest = max(reach(start, end), self.u if end else -self.u)
            if abs(farthest) != end and low < high:
                found = optimize.minimize_scalar(
                    lambda position, end=end: -max(reach(position, end), -2 * MAX_FLAVOR),
                    bounds=(low, high),
                    options={"xatol": (high - low) / 50},
                )
                farthest = max(farthest, -found.fun)
            ends.append(float(abs(farthest)))
        return ends[0], ends[1]


def _allowed_flavor(fit: _Fit) -> Fraction:
    """Return the likelier of the two flavors next to the best u that a model can have."""
    top = fit.likelihood.top
    flavor = min(fit.u - 1 / top, MAX_FLAVOR)
    if abs(flavor) < 1 / MAX_FLAVOR:
        return Fraction(0)
    if flavor > 0:
        return Fraction(flavor).limit_denominator(10**9)
    nearest = (Fraction(-1, max(top, side(-1 / flavor))) for side in (math.floor, math.ceil))
    return max(nearest, key=lambda s: fit.profile(fit.beta, float(s + Fraction(1, top)))[1])


def _is_inverted(fit: _Fit) -> bool:
    """Say whether a β below 0 is clearly likelier, since β = 0 would say that ε plays no part."""
    given = fit.likelihood
    inverted = _Fit(_Likelihood(given.history, -given.energies, given.first, given.flavored), 0)
    return bool(inverted.peak > fit.peak + _CLEAR_GAIN)


def _with_flavor(model: GrowthModel, flavor: Fraction, beta: float) -> GrowthModel:
    if isinstance(model.link_energy, SummedEnergy) and model.link_energy.name == "linear":
        return FlavorNetwork(model.dimension, flavor, beta=beta, energies=model.energies)
    family, energies, rule = flavored_family(flavor), model.energies, model.link_energy
    return GrowthModel(family, model.dimension, beta=beta, energies=energies, link_energy=rule)


def fit_growth(
    history: History,
    *,
    fit_flavor: bool | None = None,
    since: int | None = None,
    level: float = 0.95,
) -> GrowthFit:
    """Estimate β and the flavor s of φ(ν) = 1 + sν from the steps of a history.

    The energies and the link energy are those of the history's model. Its β plays no part. Each
    interval holds the values whose likelihood, at the best value of the other parameter, passes
    the likelihood-ratio test. A negative flavor is given as the likeliest −1/j.

    Parameters
    ----------
    history : History
    fit_flavor : bool, optional
        If False, φ is held at that of the history's model. By default the flavor is fitted if that
        φ has the form 1 + sν.
    since : int, optional
        Use only the steps after the history had this many nodes. The default is all steps, or
        after a quench those that followed it.
    level : float
        The confidence of the intervals.

    Returns
    -------
    GrowthFit

    Warns
    -----
    FitWarning
        If the history clearly prefers faces of high energy, so that β would be below 0.

    Examples
    --------
    >>> import qnet
    >>> fit = qnet.fit_growth(qnet.FermiDiracNetwork(beta=0.3).grow(2000, rng=1))
    >>> low, high = fit.intervals["beta"]
    >>> low < 0.3 < high, fit.flavor
    (True, -1.0)
    """
    model, d = check_type("history", history, History).model, history.dimension
    if not 0 < check_real("level", level) < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level}")
    if since is None:
        since = history._stages[-1][1] if history._stages else d + 1
    if (since := check_count("since", since, minimum=d + 1)) >= history.n:
        raise ValueError(f"the history has no step to fit after its first {since} nodes")
    if fit_flavor is None:
        fit_flavor = model.family._flavor() is not None
    check_type("fit_flavor", fit_flavor, bool)
    forecast("fitting", _SECONDS_PER_NODE * history.n)
    likelihood = _Likelihood(history, history.face_energies, since - d - 1, fit_flavor)
    fit = _Fit(likelihood, drop=special.ndtri((1 + level) / 2) ** 2 / 2)
    if inverted := bool(fit.beta == 0) and _is_inverted(fit):
        message = f"{_INVERTED}; change the sign of the link energy, and fit again"
        warnings.warn(message, FitWarning, stacklevel=2)

    def shown(beta: float) -> float:
        return math.inf if beta == likelihood.coldest else beta

    low, high = fit.beta_interval()
    beta, u, flavor, intervals = fit.beta, 0.0, None, {}
    if fit_flavor:
        least, most = fit.u_interval(low, high)
        top, allowed = likelihood.top, _allowed_flavor(fit)
        here = likelihood.at(fit.beta)
        flat = fit.peak - min(here.value(0), here.value(MAX_FLAVOR)) < _NO_GAIN
        allowed, flavor = (Fraction(0), math.nan) if flat else (allowed, float(allowed))
        most = math.inf if most == MAX_FLAVOR else most - 1 / top
        intervals["flavor"] = min(least - 1 / top, float(allowed)), max(most, float(allowed))
        u = float(allowed + Fraction(1, top))
        beta = fit.best_beta(u) if allowed < 0 and u != fit.u else beta
    flat = fit.peak - min(fit.profile(end, u)[1] for end in (0.0, likelihood.coldest)) < _NO_GAIN
    beta = 0.0 if flat else beta
    intervals = {"beta": (min(low, shown(beta)), shown(max(high, beta)))} | intervals
    found = shown(beta)
    model = _with_flavor(model, allowed, found) if fit_flavor else model.replace(beta=found)
    return GrowthFit._trusted(
        beta=math.nan if flat else found,
        flavor=flavor,
        _intervals=intervals,
        level=float(level),
        log_likelihood=fit.profile(beta, u)[1],
        model=model,
        fits=not inverted,
    )
