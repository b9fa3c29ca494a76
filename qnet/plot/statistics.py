"""Measured occupations over the predicted quantum statistics."""

import numpy as np
from matplotlib.axes import Axes

from qnet.growth.history import History
from qnet.growth.statistics.emergent import QuantumStatistics
from qnet.growth.statistics.measured import MeasuredStatistics
from qnet.plot._canvas import add_legend, axes_or_new, legend_label

_FEWEST_FACES = 30


def occupations(history: History, *, bins: int | None = None, ax: Axes | None = None) -> Axes:
    """Plot a history's ⟨ν|ε⟩ with error bars, and its model's prediction for t → ∞ as a line.

    An energy that fewer than 30 faces have is left out.

    Parameters
    ----------
    history : History
    bins : int, optional
        Passed to `MeasuredStatistics.occupation`.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> history = qnet.FermiDiracNetwork(beta=0.1).grow(2000, rng=1)
    >>> ax = qnet.plot.occupations(history)
    """
    energies, means, errors, counts = MeasuredStatistics(history).occupation(bins=bins)
    shown = counts >= min(_FEWEST_FACES, counts.max())
    grid = np.linspace(energies[shown][0], energies[shown][-1], 200)
    predicted = QuantumStatistics(history.model, tolerance=1e-4).occupation(grid)
    ax = axes_or_new(ax)
    (line,) = ax.plot(grid, predicted, label=legend_label(history.model._title()))
    ax.errorbar(energies[shown], means[shown], errors[shown], fmt="o", ms=3.5, c=line.get_color())
    face = "link" if history.dimension == 2 else "face"
    ax.set(xlabel=f"{face} energy ε", ylabel="mean occupation ⟨ν|ε⟩")
    key = "lines: theory; points: measured"
    return add_legend(ax, title=key, fontsize="small", title_fontsize="small")
