"""A scan's means with their error bars, fitted exponents and data collapse, with the theory."""

import functools
import itertools
import re
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import xarray
from matplotlib import colormaps
from matplotlib.axes import Axes

from qnet._core.checks import check_type
from qnet._core.types import Floats
from qnet.plot._canvas import add_legend, axes_or_new, legend_label, plain
from qnet.study.analysis import check_values, mean_error
from qnet.study.scaling import Collapse

_SYMBOLS = {"beta": "β", "gamma": "γ", "cutoff_exponent": "α", "mu_hat": "μ̂"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MARKERS = "osD^v<>p"
_MARKS = {"markersize": 4, "linewidth": 1, "capsize": 2}
_THEORY_POINTS = 80


def _words(name: Hashable) -> str:
    """Return a name as text, with spaces for the underscores between its words."""
    return _SYMBOLS.get(str(name), re.sub(r"(?<=[^_])_(?=[^_])", " ", str(name)))


def _title(name: Hashable) -> str:
    return plain(_words(name))


def _setting(name: Hashable, value: Any) -> str:
    """Return name = value, with large and small numbers written as 10⁴ or 2×10⁻⁷."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        mantissa, _, power = f"{value:.6g}".partition("e")
        if 1000 <= value < 1e6 and np.log10(value).is_integer():
            mantissa, power = "1", f"{np.log10(value):.0f}"
        tens = f"10{str(int(power)).translate(_SUPERSCRIPTS)}" if power else ""
        value = tens if tens and mantissa == "1" else "×".join(filter(None, [mantissa, tens]))
    return f"{_words(name)} = {value}"


def _spans_decades(values: Any) -> bool:
    finite = np.asarray(values, float)[np.isfinite(values)]
    return bool(len(finite) and finite.min() > 0 and finite.max() >= 30 * finite.min())


def _pick_axis(array: xarray.DataArray, x: str | None) -> str:
    numeric = [d for d in array.dims if d != "replica" and array[d].dtype.kind in "iuf"]
    if x is None and not numeric:
        raise ValueError("there is no numeric parameter to plot against")
    return x or str(max(numeric, key=lambda dim: array.sizes[dim]))


def _theory_line(
    ax: Axes, law: Callable[..., Any], x: Floats, name: str = "", **style: Any
) -> None:
    """Draw a law over the range of x, which it takes as the keyword `name`, if there is one."""
    space = np.geomspace if ax.get_xscale() == "log" else np.linspace
    finite = x[np.isfinite(x)]
    places = space(finite.min(), finite.max(), _THEORY_POINTS)
    if x.dtype.kind in "iu":
        places = np.unique(np.round(places)).astype(int)
    values = [float(law(**{name: at}) if name else law(at)) for at in places.tolist()]
    ax.plot(places, values, linewidth=1.2, **style)


def _draw(
    ax: Axes, points: list[xarray.DataArray], along: str, theory: Any = None, line: str = "-"
) -> None:
    """Draw the points (x, y, error) as one curve for each value of the axes other than `along`."""
    table = [column.sortby(along).transpose(..., along) for column in xarray.broadcast(*points)]
    others = table[0].dims[:-1]
    settings = list(itertools.product(*(table[0][dim].to_numpy().tolist() for dim in others)))
    curves = (column.to_numpy().reshape(len(settings), -1) for column in table)
    shades = colormaps["viridis"](np.linspace(0, 0.75, len(settings)))
    for i, (setting, x, y, error) in enumerate(zip(settings, *curves, strict=True)):
        shown = np.isfinite(x) & np.isfinite(y)
        bars = np.where(np.isfinite(error), error, np.nan)[shown]
        marker = _MARKERS[i % len(_MARKERS)] + line * (theory is None)
        style: dict[str, Any] = {"fmt": marker, "color": shades[i] if len(settings) > 1 else None}
        style |= _MARKS | {"label": legend_label(", ".join(map(_setting, others, setting)))}
        drawn = ax.errorbar(x[shown], y[shown], None if np.isnan(bars).all() else bars, **style)
        if theory is not None and shown.any():
            law = functools.partial(theory, **dict(zip(map(str, others), setting, strict=True)))
            _theory_line(ax, law, x[shown], along, color=drawn.lines[0].get_color())
    if theory is not None:
        ax.plot([], [], color="0.3", linewidth=1.2, label="theory")


def _finish(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return add_legend(ax, fontsize="small", ncols=1 + len(ax.get_legend_handles_labels()[1]) // 9)


def means(
    values: xarray.DataArray,
    x: str | None = None,
    *,
    theory: Callable[..., Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the means of one variable of a scan, with their standard errors.

    Parameters
    ----------
    values : xarray.DataArray
        There is one curve for each value of the other parameters. An axis that spans decades is
        logarithmic.
    x : str, optional
        The parameter to plot against; by default the one with the most values.
    theory : callable, optional
        A function of the parameters, by keyword, which is drawn as a line through each curve.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> import xarray
    >>> grid = {"beta": [1, 2], "n": [10, 100, 1000]}
    >>> values = xarray.DataArray([[1e-1, 1e-2, 1e-3], [1e-2, 1e-4, 1e-6]], grid, name="c")
    >>> ax = qnet.plot.means(values, theory=lambda beta, n: n**-beta)
    """
    along = _pick_axis(check_values(values), x)
    samples = check_values(values, along)
    mean, error = mean_error(samples.to_numpy())
    y = samples.isel(replica=0, drop=True).copy(data=mean)
    ax = axes_or_new(ax)
    if _spans_decades(y[along].to_numpy()):
        ax.set_xscale("log")
    if _spans_decades(mean):
        ax.set_yscale("log")
    _draw(ax, [y[along], y, y.copy(data=error)], along, theory)
    return _finish(ax, _title(along), _title(values.name or "value"))


def exponents(
    fit: xarray.Dataset,
    x: str | None = None,
    *,
    decay: bool = False,
    theory: Callable[..., Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the result of `fit_exponent`, with its intervals, against another parameter.

    The title says where a power law does not fit.

    Parameters
    ----------
    fit : xarray.Dataset
    x : str, optional
        As for `means`.
    decay : bool
        Draw σ = −exponent.
    theory : callable, optional
        As for `means`.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> import xarray
    >>> grid = {"beta": [1, 2], "n": [10, 100, 1000]}
    >>> values = xarray.DataArray([[1e-1, 1e-2, 1e-3], [1e-2, 1e-4, 1e-6]], grid, name="c")
    >>> ax = qnet.plot.exponents(qnet.fit_exponent(values), decay=True)
    """
    if not {"exponent", "low", "high", "fits"} <= set(check_type("fit", fit, xarray.Dataset)):
        raise TypeError("fit must be the result of fit_exponent")
    exponent, width = fit["exponent"], (fit["high"] - fit["low"]) / 2
    along = _pick_axis(exponent, x)
    check_values(exponent, along)
    ax = axes_or_new(ax)
    _draw(ax, [fit[along], -exponent if decay else exponent, width], along, theory)
    if misfits := int((~fit["fits"]).sum()):
        where = f"{misfits} of {fit['fits'].size} points"
        least = float(fit["p_value"].min())
        ax.set_title(f"a power law does not fit at {where} (least p = {least:.2g})", size="medium")
    size = "ln " * fit.attrs.get("logarithmic", 0) + _title(fit.attrs.get("against", "n"))
    return _finish(ax, _title(along), f"{'decay exponent σ in' if decay else 'exponent of'} {size}")


def collapsed(
    fit: Collapse, *, theory: Callable[[float], Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the result of `collapse`. If the curves do not collapse, the title says so.

    Parameters
    ----------
    fit : Collapse
    theory : callable, optional
        The scaling function of x, which is drawn as a line.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    curves = check_type("fit", fit, Collapse).curves
    ax = axes_or_new(ax)
    if _spans_decades(curves["y"].to_numpy()):
        ax.set_yscale("log")
    _draw(ax, [curves["x"], curves["y"], curves["error"]], fit.control, line="")
    if theory is not None:
        places = curves["x"].where(curves["y"].notnull()).to_numpy().ravel()
        _theory_line(ax, theory, places, color="0.2", label="theory")
    scale = f"(ln {_title(fit.size)})" if fit.logarithmic else _title(fit.size)
    doubt = "" if fit.fits else f"\nthe form does not fit: p = {fit.p_value:.2g}"
    ax.set_title(f"η/ν = {fit.eta_over_nu:.3g},  ν = {fit.nu:.3g}{doubt}", size="medium")
    distance = f"({_title(fit.control)} {'−+'[fit.critical < 0]} {abs(fit.critical):.4g})"
    height = rf"{_title(fit.name)} × {scale}$^{{\eta/\nu}}$"
    return _finish(ax, rf"{distance} {scale}$^{{1/\nu}}$", height)
