"""Eigenvalue counts, with the fit of the spectral dimension."""

import numpy as np
from matplotlib.axes import Axes

from qnet._core.checks import check_type
from qnet.plot._canvas import add_legend, axes_or_new, legend_label
from qnet.spectra.dimension import SpectralDimension


def spectral_fit(
    fit: SpectralDimension, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the counts N(λ) as points, and the fitted power as a line across its window.

    The line is dashed, and the legend says so, if the counts are no power law.

    Parameters
    ----------
    fit : SpectralDimension
    label : str, optional
        For the legend, before the dimension.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> history = qnet.FermiDiracNetwork(beta=0).grow(10_000, rng=1)
    >>> ax = qnet.plot.spectral_fit(qnet.spectral_dimension(history))
    """
    check_type("fit", fit, SpectralDimension)
    ax, shown = axes_or_new(ax), fit.counts > 1
    found = [f"$d_s$ = {fit.value:.3g} ± {fit.error:.1g}"] * (not np.isnan(fit.value))
    words = [legend_label(label)] if label else []
    words += found + ["no power law"] * (not fit.fits)
    (points,) = ax.loglog(fit.levels[shown], fit.counts[shown], ".", alpha=0.4)
    inside = (fit.levels >= fit.window[0]) & (fit.levels <= fit.window[1])
    powers = fit.levels[inside] ** (fit.value / 2)
    line = 0.5 + powers * np.exp(np.mean(np.log((fit.counts[inside] - 0.5) / powers)))
    style = "-" if fit.fits else "--"
    ax.plot(fit.levels[inside], line, style, c=points.get_color(), label=", ".join(words))
    ax.set(xlabel="λ", ylabel="eigenvalues below λ")
    return add_legend(ax, fontsize="small")
