"""A map's link probability, measured against the model's."""

import numpy as np
from matplotlib.axes import Axes

from qnet._core.checks import check_type
from qnet.ensemble.embedding.result import Embedding
from qnet.plot._canvas import add_legend, axes_or_new, legend_label


def calibration(embedding: Embedding, *, label: str = "network", ax: Axes | None = None) -> Axes:
    """Draw the share of the pairs that are linked, against the probability that a map gives them.

    The points are the rows of `Embedding.calibration`, with their 95% intervals. If the model
    holds, they lie on the diagonal.

    Parameters
    ----------
    embedding : Embedding
    label : str
        Its name in the legend. Draw several on one `ax` to compare them.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> ensemble = qnet.S1Ensemble(n=300, beta=2, mean_degree=8, gamma=2.5)
    >>> graph = ensemble.sample(rng=1)
    >>> true = qnet.Embedding(graph, **graph.node_data, beta=2, mu_hat=ensemble.mu_hat)
    >>> ax = qnet.plot.calibration(true)
    """
    from scipy.stats import binomtest

    table = check_type("embedding", embedding, Embedding).calibration().query("links > 0")
    ax = axes_or_new(ax, (5.2, 4.8))
    intervals = [binomtest(row.links, row.pairs).proportion_ci() for row in table.itertuples()]
    errors = np.abs(np.reshape(intervals, (-1, 2)).T - table["observed"].to_numpy())
    if not ax.lines:
        ax.axline((0.1, 0.1), (1, 1), color="0.6", linewidth=1, label="model")
    ax.errorbar(table["expected"], table["observed"], errors, fmt="o", label=legend_label(label))
    ax.set(xscale="log", xlabel="link probability on the map")
    ax.set(yscale="log", ylabel="share of the pairs that are linked")
    return add_legend(ax)
