"""Finite-size scaling: the exponents that collapse curves for several sizes onto one."""

import math
import warnings
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import xarray
from scipy import interpolate, ndimage, optimize, special

from qnet._core.checks import check_real
from qnet._core.errors import FitWarning
from qnet._core.progress import each
from qnet._core.randomness import as_generator
from qnet._core.types import Floats, RandomSource
from qnet._core.value import Value
from qnet.study.analysis import MISFIT, ROUNDING, check_values, log_scale, mean_error, student

_NU_RANGE = (0.1, 20.0)
# A best ν within this factor of an end of its range has run off, and is no minimum.
_NU_MARGIN = 1.02
# The search starts from the best of this many values of each parameter, and ends within this
# share of their spacing.
_LATTICE = 41
_PRECISION = 1 / 600
# Curves closer than this, relatively, are not told apart: the search is no more precise.
_RESOLUTION = 1e-3
_RESAMPLES = 60
# Neighbouring points pool their variances until these have so many degrees of freedom.
_POOLED_FREEDOM = 12
# Differences of this order vanish on a cubic, and so leave the noise of a smooth curve.
_ROUGHNESS_ORDER = 4
_NAMES = ("eta_over_nu", "nu", "critical")
_LABELS = ("name", "control", "size")


class Collapse(Value):
    """The result of `collapse`: values = L^(−η/ν) f((β − β_c) L^(1/ν)), with L = n or ln n.

    Attributes
    ----------
    eta_over_nu, nu, critical : float
    intervals : mapping
        (low, high) for each of those three that was fitted.
    scatter : float
        The root mean square of the relative distance that is left between the curves.
    p_value : float
        The chance of curves so far apart if the form held, given their errors.
    fits : bool
        False if `p_value` is below 0.01. The parameters and their intervals then mean little.
    name, control, size : str
        The names of the variable and of its two axes.
    logarithmic : bool
    """

    _fields = (*_NAMES, "_intervals", "scatter", "p_value", *_LABELS, "logarithmic", "_table")
    eta_over_nu: float
    nu: float
    critical: float
    _intervals: dict[str, tuple[float, float]]
    scatter: float
    p_value: float
    name: str
    control: str
    size: str
    logarithmic: bool
    _table: dict[str, Floats]

    @property
    def intervals(self) -> Mapping[str, tuple[float, float]]:
        """(low, high) for each fitted parameter."""
        return MappingProxyType(self._intervals)

    @property
    def fits(self) -> bool:
        """Whether the curves agree with the form, within their errors."""
        return self.p_value >= MISFIT

    @property
    def curves(self) -> xarray.Dataset:
        """The scaled points: x = (β − β_c) L^(1/ν), y = L^(η/ν) · mean, and y's "error"."""
        table, dims = self._table, (self.size, self.control)
        scale = np.exp(table["scale"])[:, None]
        x = (table["control"] - self.critical) * scale ** (1 / self.nu)
        y, error = (table[name] * scale**self.eta_over_nu for name in ("mean", "error"))
        coords = {self.size: table["size"], self.control: table["control"]}
        return xarray.Dataset({"x": (dims, x), "y": (dims, y), "error": (dims, error)}, coords)

    def __repr__(self) -> str:
        def shown(name: str) -> str:
            interval = self._intervals.get(name)
            spread = " [{:.4g}, {:.4g}]".format(*interval) if interval else ""
            return f"{name}={getattr(self, name):.4g}{spread}"

        quality = f"scatter={self.scatter:.2g}, p_value={self.p_value:.2g}"
        verdict = "" if self.fits else ": the form does not fit"
        return f"Collapse({', '.join(map(shown, _NAMES))}, {quality}{verdict})"


class _Fit(NamedTuple):
    eta_over_nu: float
    nu: float
    critical: float
    scatter: float


class _Curves:
    """The logarithms of the means, ready to be read at any value of the control parameter."""

    def __init__(self, control: Floats, scale: Floats, mean: Floats, variance: Floats) -> None:
        self.rows, columns = np.nonzero(np.isfinite(mean))
        self.control, self.scale = control[columns], scale
        self.height, self.variance = np.log(mean[self.rows, columns]), variance[self.rows, columns]
        both = np.c_[self.height, self.variance]
        self.splines = [
            interpolate.PchipInterpolator(self.control[own], both[own], extrapolate=False)
            for own in np.arange(len(scale))[:, None] == self.rows
        ]

    def _pairs(self, nu: float, critical: float) -> tuple[Floats, Floats, Floats, Any]:
        """Set each point against every other size's curve that reaches its x.

        Return for each such pair the gap in height, its weight, and ln of the ratio of their L;
        and where over (size, point) the pairs are.
        """
        ratios = self.scale[self.rows] - self.scale[:, None]
        with np.errstate(over="ignore", invalid="ignore"):
            places = critical + (self.control - critical) * np.exp(ratios / nu)
        read = np.array([spline(at) for spline, at in zip(self.splines, places, strict=True)])
        gaps, variances = read[..., 0] - self.height, read[..., 1] + self.variance
        overlap = np.isfinite(gaps) & (ratios != 0)
        return gaps[overlap], 1 / variances[overlap], ratios[overlap], overlap

    def p_value(self, fit: _Fit, fitted: int, noise_freedom: float) -> float:
        """Return the F test of the gaps between the curves against the curves' variances."""
        gaps, weights, ratios, overlap = self._pairs(fit.nu, fit.critical)
        # A point that meets k other curves is one of k + 1 there, which differ in k ways.
        shares = 1 / (overlap.sum(axis=0) + 1)[overlap.nonzero()[1]]
        statistic = shares @ (weights * (gaps - fit.eta_over_nu * ratios) ** 2)
        freedom = max(1, shares.sum() - fitted)
        return float(special.fdtrc(freedom, noise_freedom, statistic / freedom))

    def compare(self, eta_over_nu: float | None, nu: float, critical: float) -> _Fit:
        """Return the scatter that these parameters leave. η/ν enters linearly, so is solved."""
        gaps, weights, ratios, overlap = self._pairs(nu, critical)
        # A collapse in which few points meet another curve shows nothing.
        if overlap.any(axis=0).sum() < max(3, len(self.rows) / 3):
            return _Fit(math.nan, nu, critical, math.inf)
        if eta_over_nu is None:
            eta_over_nu = float(weights @ (gaps * ratios) / (weights @ ratios**2))
        squares = weights @ (gaps - eta_over_nu * ratios) ** 2 / weights.sum()
        return _Fit(eta_over_nu, nu, critical, math.sqrt(squares))

    def best(self, given: Mapping[str, Any], start: _Fit | None = None) -> _Fit:
        """Return the best collapse, searching near `start`, or by default everywhere."""
        ranges = {"nu": np.log(_NU_RANGE), "critical": (self.control.min(), self.control.max())}
        free: dict[str, Any] = {name: ranges[name] for name in ranges if given[name] is None}

        def at(position: Any) -> _Fit:
            tried = {**given, **dict(zip(free, map(float, position), strict=True))}
            nu = given["nu"] or math.exp(tried["nu"])
            return self.compare(given["eta_over_nu"], nu, tried["critical"])

        def scatter(position: Floats) -> float:
            return min(at(position).scatter, 1e300)  # Nelder-Mead cannot subtract infinities.

        if not (bounds := list(free.values())):
            return at([])
        if start is None:
            origin = np.ravel(optimize.brute(scatter, bounds, Ns=_LATTICE, finish=None))
        else:
            origin = np.array([math.log(start.nu) if n == "nu" else start.critical for n in free])
        spacing = np.ptp(bounds, axis=1) / (_LATTICE - 1)
        simplex = np.vstack([origin, origin + np.diag(spacing / 2)])
        # Only the position ends the search.
        options = {"initial_simplex": simplex, "xatol": spacing.min() * _PRECISION, "fatol": 1}
        end = optimize.minimize(scatter, origin, (), "Nelder-Mead", bounds=bounds, options=options)
        return at(end.x)


def collapse(
    values: xarray.DataArray,
    *,
    critical: float | None = None,
    control: str = "beta",
    size: str = "n",
    logarithmic: bool = False,
    eta_over_nu: float | None = None,
    nu: float | None = None,
    confidence: float = 0.95,
    rng: RandomSource = 0,
) -> Collapse:
    """Fit the scaling form values = L^(−η/ν) f((β − β_c) L^(1/ν)), with L = n or ln n.

    The fit minimises the distance, in the logarithm of the values, between each point and the other
    sizes' curves, weighted by the errors. Each interval is the wider of two: from resampling the
    replicas, and from leaving out one size at a time. Neither knows how the exponents drift beyond
    the sizes given, and neither holds if the form does not fit.

    Parameters
    ----------
    values : xarray.DataArray
        One positive variable of a scan, over `control`, `size` and perhaps replicas. NaNs are left
        out, so each size may have its own values of β.
    critical, eta_over_nu, nu : float, optional
        Whichever is given is held fixed. ν is sought from 0.1 to 20.
    control, size : str
        The axes that play the parts of β and n.
    logarithmic : bool
        Take L = ln n, as for the S¹ ensemble.
    confidence : float
        The probability with which each interval should hold its parameter.
    rng : int or numpy.random.Generator
        For the resampling.

    Returns
    -------
    Collapse

    Warns
    -----
    FitWarning
        If the scaled curves lie further apart than their errors allow.

    Examples
    --------
    >>> import numpy as np, qnet
    >>> def measure(beta, n):
    ...     return n**-0.5 * np.exp(np.tanh((beta - 1) * n**0.25))
    >>> grid = {"beta": np.linspace(0.5, 1.5, 21), "n": [10, 30, 100]}
    >>> fit = qnet.collapse(qnet.scan(measure, grid, workers=1)["value"], critical=1)
    >>> round(fit.eta_over_nu, 2), round(fit.nu, 1), fit.fits
    (0.5, 4.0, True)
    """
    student(confidence, 1)
    table = check_values(values, size, control).sortby([size, control])
    if table.ndim > 3:
        raise ValueError(f"values has more axes, {table.dims[:-3]}; pick one of each with .sel")
    given = {
        name: None if value is None else check_real(name, value, above=0 if name == "nu" else None)
        for name, value in zip(_NAMES, (eta_over_nu, nu, critical), strict=True)
    }
    samples, scale = table.to_numpy(), log_scale(table[size], logarithmic)
    places = table[control].to_numpy().astype(float)
    mean, error = mean_error(samples)
    present = ~np.isnan(mean)
    if len(scale) < 2 or present.sum(axis=1).min() < 3 or not np.isfinite(places).all():
        raise ValueError(f"values needs two sizes or more, each at 3 finite values of {control}")
    if not (np.isfinite(mean) & (mean > 0))[present].all():
        raise ValueError("values must have positive, finite means to collapse")
    noisy = bool((error > ROUNDING * mean)[present].all())
    # A few replicas can agree by chance, which must not give their point all the weight.
    variance = (error / mean) ** 2 if noisy else np.ones_like(mean)
    variance = variance + np.nanmedian(variance, axis=1, keepdims=True)
    fit = _Curves(places, scale, mean, variance).best(given)
    if math.isinf(fit.scatter):
        raise ValueError(f"the scaled curves do not overlap; measure on both sides of {critical=}")
    if nu is None and not _NU_RANGE[0] * _NU_MARGIN < fit.nu < _NU_RANGE[1] / _NU_MARGIN:
        raise ValueError(f"values do not collapse for any nu from {_NU_RANGE[0]} to {_NU_RANGE[1]}")

    free = [name for name in _NAMES if given[name] is None]
    replicas, widths = samples.shape[-1], []

    def refit(means: Floats, rows: Any = ...) -> tuple[float, ...]:
        return _Curves(places, scale[rows], means[rows], variance[rows]).best(given, fit)[:3]

    if noisy and free:  # The bootstrap, over whole replicas and where their mean stays positive.
        draws = as_generator(rng).integers(replicas, size=(_RESAMPLES, replicas))
        drawn = (mean_error(samples[..., draw])[0] for draw in each("collapse", draws, 1))
        spread = np.std([refit(np.where(m > 0, m, mean)) for m in drawn], axis=0, ddof=1)
        spread *= math.sqrt(replicas / (replicas - 1))
        widths.append(student(confidence, min(replicas, _RESAMPLES) - 1) * spread)
    if len(scale) > 2:  # The jackknife, over sizes.
        spread = np.std([refit(mean, kept) for kept in ~np.eye(len(scale), dtype=bool)], axis=0)
        widths.append(student(confidence, len(scale) - 1) * math.sqrt(len(scale) - 1) * spread)
    half = np.nan_to_num(np.max(widths or [[np.nan] * 3], axis=0), nan=math.inf, posinf=math.inf)
    ends = zip(_NAMES, (fit[:3] - half).tolist(), (fit[:3] + half).tolist(), strict=True)
    uncertainty, noise_freedom = _uncertainty(places, samples, noisy)
    sizes = table[size].to_numpy().copy()
    result = Collapse._trusted(
        **fit._asdict(),
        p_value=_Curves(places, scale, mean, uncertainty).p_value(fit, len(free), noise_freedom),
        _intervals={name: (low, high) for name, low, high in ends if name in free},
        name=str(values.name or "value"),
        control=control,
        size=size,
        logarithmic=bool(logarithmic),
        _table={"size": sizes, "control": places, "scale": scale, "mean": mean, "error": error},
    )
    if not result.fits:
        advice = "larger sizes" if logarithmic else "logarithmic=True, larger sizes"
        message = (
            f"scaling with a power of {'ln ' * logarithmic}{size} does not fit {result.name} "
            f"(p = {result.p_value:.2g}), so the fitted values and their intervals cannot be "
            f"trusted; try {advice} or a narrower range of {control}"
        )
        warnings.warn(message, FitWarning, stacklevel=2)
    return result


def _uncertainty(places: Floats, samples: Floats, noisy: bool) -> tuple[Floats, float]:
    """Return the variance of each curve's logarithm near each point, and its degrees of freedom.

    It is that of the noise, plus that of reading the curve between its points, where two ways of
    interpolating differ. Without replicas the noise is judged by the roughness of the curve.
    """
    mean, error = mean_error(samples)
    variance, freedom = np.full_like(mean, np.nan), 0.0
    for row, present in enumerate(np.isfinite(mean)):
        x, y = places[present], np.log(mean[row, present])
        if noisy:
            noise = (error[row, present] / mean[row, present]) ** 2
            width = max(3, _POOLED_FREEDOM // (samples.shape[-1] - 1) | 1)
            noise = ndimage.uniform_filter1d(noise, width)
            freedom += (np.isfinite(samples[row, present]).sum() - len(x)) / 2
        else:
            roughness = _roughness(x, y)
            noise, freedom = np.mean(roughness**2), freedom + len(roughness) / 2
        middles = (x[1:] + x[:-1]) / 2
        cubic, monotone = interpolate.CubicSpline(x, y), interpolate.PchipInterpolator(x, y)
        reading = np.interp(x, middles, (cubic(middles) - monotone(middles)) ** 2)
        variance[row, present] = noise + reading + _RESOLUTION**2
    return variance, freedom


def _roughness(x: Floats, y: Floats) -> Floats:
    """Return high divided differences, scaled so that each has the variance of white noise in y."""
    width = min(_ROUGHNESS_ORDER + 1, len(x))
    xs, ys = (np.lib.stride_tricks.sliding_window_view(values, width) for values in (x, y))
    weights = 1 / np.prod(xs[:, :, None] - xs[:, None, :] + np.eye(width), axis=2)
    return np.asarray((weights * ys).sum(axis=1) / np.linalg.norm(weights, axis=1))
