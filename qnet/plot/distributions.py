"""The distributions of a network's degrees, clustering and curvature."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter

from qnet._core.checks import check_real, check_type
from qnet._core.types import Floats, Integers
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.measures import clustering, connectivity, geometry
from qnet.growth.history import History
from qnet.plot._canvas import add_legend, axes_or_new, legend_label

_AGAINST_DEGREE = {"xscale": "log", "yscale": "log", "xlabel": "degree k"}


def _graph_of(network: History | GraphLike) -> GraphLike:
    return network.graph if isinstance(network, History) else network


def _degree_label(k: float, _position: float) -> str:
    return f"{k:g}" if k < 1000 else f"$10^{{{math.log10(k):.3g}}}$"


def against_degree(ax: Axes) -> None:
    """Label a logarithmic axis of degrees, on which 2 × 10¹ and the like would collide."""
    ax.xaxis.set_major_formatter(_degree_label)
    ax.xaxis.set_minor_formatter(LogFormatter())


def _pooled(
    k: Integers, sums: Floats, log_bins: float | None, cumulative: bool
) -> tuple[Floats, Floats, Floats]:
    """Return the degrees to plot at, the sums that each stands for, and the widths of the bins.

    The last axis of `sums` runs over k. With `cumulative`, each takes in all higher degrees too.
    """
    check_type("cumulative", cumulative, bool)
    low = high = k
    if log_bins is not None:
        per_decade = check_real("log_bins", log_bins, above=0, maximum=1000)
        edges = connectivity.logarithmic_bins(int(k.max(initial=1)), per_decade)
        bins, firsts = np.unique(np.searchsorted(edges, k, side="right"), return_index=True)
        low, high, sums = edges[bins - 1], edges[bins] - 1, np.add.reduceat(sums, firsts, axis=-1)
    if cumulative:
        return low.astype(float), np.cumsum(sums[..., ::-1], axis=-1)[..., ::-1], np.ones(len(low))
    return np.sqrt(low * high), sums, high - low + 1.0


def _points(
    ax: Axes | None, x: Any, y: Any, label: str | None, style: dict[str, Any], **settings: Any
) -> Axes:
    ax = axes_or_new(ax)
    dots: dict[str, Any] = {"marker": "o", "linestyle": "none", "markersize": 3.5, "alpha": 0.8}
    (line,) = ax.plot(x, y, **dots | normalize_kwargs(style, Line2D))
    # Matplotlib cannot draw a logarithmic axis with no point on it, as for a tree's clustering.
    ax.set(**{key: value for key, value in settings.items() if len(x) or value != "log"})
    if ax.get_xscale() == "log":
        against_degree(ax)
    if label is not None:
        line.set_label(legend_label(label))
        add_legend(ax)
    return ax


def degree_distribution(
    network: History | GraphLike,
    *,
    log_bins: float | None = None,
    cumulative: bool = False,
    label: str | None = None,
    ax: Axes | None = None,
    **style: object,
) -> Axes:
    """Plot P(k) of a history or a graph on logarithmic axes, which leave out k = 0.

    Parameters
    ----------
    network : History, Graph, NetworkX or igraph graph, or sparse matrix
    log_bins : float, optional
        The number of bins for each factor of ten in k. Each point is then the mean of P(k)
        over the whole numbers in its bin.
    cumulative : bool
        Plot the share of the nodes that have degree k or more.
    label : str, optional
        Its entry in the legend, shown as plain text.
    ax : matplotlib.axes.Axes, optional
    **style
        Keywords of Matplotlib's ``plot``, such as `color`, `marker` and `linestyle`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> history = qnet.FermiDiracNetwork(beta=0.1).grow(200, rng=1)
    >>> ax = qnet.plot.degree_distribution(history, label="β = 0.1")
    """
    k, share = connectivity.degree_distribution(_graph_of(network))
    x, shares, widths = _pooled(k[k > 0], share[k > 0], log_bins, cumulative)
    name = "P(degree ≥ k)" if cumulative else "P(k)"
    return _points(ax, x, shares / widths, label, style, ylabel=name, **_AGAINST_DEGREE)


def clustering_by_degree(
    network: History | GraphLike,
    *,
    log_bins: float | None = None,
    cumulative: bool = False,
    label: str | None = None,
    ax: Axes | None = None,
    **style: object,
) -> Axes:
    """Plot C(k) of a history or a graph on logarithmic axes, which leave out C = 0.

    Parameters
    ----------
    network : History, Graph, NetworkX or igraph graph, or sparse matrix
    log_bins : float, optional
        The number of bins for each factor of ten in k. Each point is then the mean over
        the nodes in its bin.
    cumulative : bool
        Plot the mean clustering of the nodes that have degree k or more.
    label : str, optional
        Its entry in the legend, shown as plain text.
    ax : matplotlib.axes.Axes, optional
    **style
        Keywords of Matplotlib's ``plot``, such as `color`, `marker` and `linestyle`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> history = qnet.FermiDiracNetwork(beta=0.1).grow(200, rng=1)
    >>> ax = qnet.plot.clustering_by_degree(history, label="β = 0.1")
    """
    graph = as_graph(_graph_of(network))
    k, mean = clustering.clustering_by_degree(graph)
    nodes = np.bincount(graph.degrees)[k]
    x, (sums, nodes), _ = _pooled(k, np.array([mean * nodes, nodes]), log_bins, cumulative)
    shown, name = sums > 0, "C(degree ≥ k)" if cumulative else "C(k)"
    mean = (sums / nodes)[shown]
    return _points(ax, x[shown], mean, label, style, ylabel=name, **_AGAINST_DEGREE)


def curvature_distribution(
    network: History | GraphLike,
    *,
    label: str | None = None,
    ax: Axes | None = None,
    **style: object,
) -> Axes:
    """Plot P(R) of a history of triangles or of a graph, logarithmic in P and beyond |R| = 1.

    Parameters
    ----------
    network : History, Graph, NetworkX or igraph graph, or sparse matrix
    label : str, optional
        Its entry in the legend, shown as plain text.
    ax : matplotlib.axes.Axes, optional
    **style
        Keywords of Matplotlib's ``plot``, such as `color`, `marker` and `linestyle`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> history = qnet.FermiDiracNetwork(beta=0.1).grow(200, rng=1)
    >>> ax = qnet.plot.curvature_distribution(history, label="β = 0.1")
    """
    if isinstance(network, History):
        network._require_triangles("the curvature")
    curvature, share = geometry.curvature_distribution(_graph_of(network))
    ax = axes_or_new(ax)
    ax.set_xscale("symlog", linthresh=1)
    axes = {"yscale": "log", "xlabel": "curvature R", "ylabel": "P(R)"}
    return _points(ax, curvature, share, label, style, **axes)
