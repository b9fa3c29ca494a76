"""The curve of clustering against β that a fit rests on."""

import numpy as np
from matplotlib.axes import Axes

from qnet._core.checks import check_type
from qnet.ensemble.inference.fit import BetaFit
from qnet.plot._canvas import add_legend, axes_or_new, legend_label


def beta_fit(fit: BetaFit, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot a fit's clustering against β, with the observed value and the interval.

    A cross marks a point that has not converged, and the legend says if the fit has not.

    Parameters
    ----------
    fit : BetaFit
    label : str, optional
        Its entry in the legend, shown as plain text. Several fits can share the axes.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> graph = qnet.S1Ensemble(n=100, beta=2, mean_degree=6, gamma=2.5).sample(rng=1)
    >>> ax = qnet.plot.beta_fit(qnet.infer_beta(graph, rng=1))
    """
    check_type("fit", fit, BetaFit)
    ax = axes_or_new(ax)
    if not ax.lines:
        ax.axvline(1, c="0.7", lw=0.8, ls=":")
    betas, clusterings = fit.curve
    text = fit._headline().replace(", but", ",\nbut").replace(", and", ",\nand")
    text = text if label is None else f"{label}: {text}"
    (line,) = ax.plot(betas, clusterings, "o", ms=3.5, label=legend_label(text))
    colour = line.get_color()
    # A fit leaps from β = 0 to its first point, and the curve between them was not measured.
    ax.plot(betas[:2], clusterings[:2], c=colour, lw=0.8, ls=":")
    ax.plot(betas[1:], clusterings[1:], c=colour, lw=1.2)
    drifting = ~np.array(fit.curve_converged)
    ax.plot(betas[drifting], clusterings[drifting], "x", c=colour, ms=8)
    ax.axhline(fit.clustering, c=colour, lw=0.8, ls="--")
    if fit.beta is not None and fit.interval is not None:
        low, high = fit.interval
        ax.axvspan(low, min(high, fit.beta_max), color=colour, alpha=0.2, lw=0)
        ax.plot(fit.beta, fit.clustering, "D", c=colour, mec="black", ms=6)
    ax.set(xlabel="inverse temperature β", ylabel="mean clustering")
    key = "dots: model; dashes: observed; band: 95% interval"
    if any(each.get_marker() == "x" and len(each.get_xydata()) for each in ax.lines):  # type: ignore[arg-type]
        key += "\ncrosses: not converged, and extrapolated"
    return add_legend(ax, title=key, fontsize="small", title_fontsize="small")
