"""A map, or a graph with angles, drawn on its circle or in the hyperbolic disc."""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, ListedColormap, LogNorm, Normalize, to_rgba
from matplotlib.patches import Circle
from numpy.typing import ArrayLike, NDArray

from qnet._core.checks import check_choice, check_count
from qnet._core.types import Floats
from qnet.ensemble.circle import separation
from qnet.ensemble.coordinates import NodeValues, hyperbolic_radii, node_angles
from qnet.ensemble.embedding.result import COORDINATES, Embedding
from qnet.graph.convert import GraphLike
from qnet.graph.core import Graph
from qnet.graph.measures.connectivity import with_nodes
from qnet.plot._canvas import add_shapes, axes_or_new, thinning_for
from qnet.plot._colors import NEUTRAL, Coloring, by_community, by_values
from qnet.plot._names import MAX_NAMES, Names

MAX_DRAWN = 100_000
_ALL_NODES = 30_000  # Of a larger graph, only the ends of the drawn links are shown.
_NAMED_HUBS = 10
_AVOIDED_NODES = 1000  # The largest, which labels try not to cover.
_INK = 80  # The most that all links may have of length, in radii, times width times opacity.
# Plasma without its palest end, which is lost on white.
_LINK_COLORS = ListedColormap(colormaps["plasma"](np.linspace(0, 0.85, 256)))

Points = NDArray[np.complex128]
Colors = str | ArrayLike | Mapping[Any, object] | Sequence[Set[Hashable]]


def on_circle(
    graph: Embedding | GraphLike,
    *,
    theta: NodeValues | None = None,
    color: Colors | None = None,
    cmap: str | Colormap | None = None,
    norm: str | Normalize | None = None,
    labels: int | Iterable[Hashable] | None = None,
    max_links: int = 5000,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph or a map on its circle.

    A longer link dips deeper, and a node's area grows with its degree.

    Parameters
    ----------
    graph : Embedding, Graph, or anything that `as_graph` takes
    theta : array_like, mapping or pandas.Series, optional
        Angles in radians, in node order or keyed by label. The default is an embedding's own, or
        ``graph.node_data["theta"]``.
    color, cmap, norm, labels, max_links : optional
        As for `hyperbolic_disc`.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> graph = qnet.S1Ensemble(n=100, beta=2, mean_degree=6, gamma=2.5).sample(rng=1)
    >>> ax = qnet.plot.on_circle(graph)
    """
    shown = _Picture(graph, theta, color, cmap, norm, labels, max_links)
    start, end = np.exp(1j * shown.theta[shown.links.T, None])
    depth = np.sqrt(shown.separations / math.pi)[:, None]
    middle = np.exp(1j * np.angle(start + end)) * (1 - depth)
    t = np.linspace(0, 1, 25)  # Along a quadratic Bézier curve.
    curves = (1 - t) ** 2 * start + 2 * t * (1 - t) * middle + t**2 * end
    return shown.draw(np.exp(1j * shown.theta), curves, ax)


def hyperbolic_disc(
    graph: Embedding | GraphLike,
    *,
    theta: NodeValues | None = None,
    mu_hat: float | None = None,
    color: Colors | None = None,
    cmap: str | Colormap | None = None,
    norm: str | Normalize | None = None,
    labels: int | Iterable[Hashable] | None = None,
    geodesics: bool = False,
    max_links: int = 5000,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph or a map in the hyperbolic disc, with its hubs near the centre.

    The distance from the centre is in proportion to `Embedding.radius`, or for a graph to
    `qnet.hyperbolic_radii`. A node's area grows with its degree, and many links are drawn fainter.

    Parameters
    ----------
    graph : Embedding, Graph, or anything that `as_graph` takes
    theta : array_like, mapping or pandas.Series, optional
        Angles in radians, in node order or keyed by label. The default is an embedding's own, or
        ``graph.node_data["theta"]``.
    mu_hat : float, optional
        Passed to `qnet.hyperbolic_radii`. An embedding has its own.
    color : str, array_like, mapping or pandas.Series, optional
        A value for each node, in node order or keyed by label, or a list of sets of labels. Floats
        get a colour bar, and other values a legend of the 12 commonest. Or a name: "community" (the
        default for an embedding), "degree", a column of `Embedding.node_table`, or some node data.
        With "length", the default for a graph, the links are coloured by their arc instead.
    cmap, norm : optional
        Matplotlib's colour map and scale, such as "magma" and "log". Either gives a colour bar to
        integers too.
    labels : int or list, optional
        How many hubs to name, or the labels of the nodes to name, or a dict from those labels to
        the text to show; at most 200. By default a graph has none, and an embedding names the
        hub of each coloured community, or else 10 hubs.
    geodesics : bool
        Draw links as the true shortest paths. Otherwise they are straight, which shows the hubs
        best, except for equal hidden degrees, which put every node on the rim.
    max_links : int
        Of more links than this, a fixed random selection is drawn, and the picture says so.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> graph = qnet.S1Ensemble(n=100, beta=2, mean_degree=6, gamma=2.5).sample(rng=1)
    >>> ax = qnet.plot.hyperbolic_disc(graph, color="community", labels=5, geodesics=True)
    """
    shown = _Picture(graph, theta, color, cmap, norm, labels, max_links)
    if not isinstance(graph, Embedding):
        radii = hyperbolic_radii(shown.graph, mu_hat=mu_hat)
    elif mu_hat is None:
        radii = graph.radius
    else:
        raise ValueError("an embedding has its own mu_hat, so leave that out")
    rim = radii.max() or 1.0
    points = radii * np.exp(1j * shown.theta)
    if geodesics or radii.min() == radii.max():
        curves = _geodesics(radii[shown.links.T, None], shown.theta[shown.links.T, None])
    else:
        curves = points[shown.links]
    return shown.draw(points / rim, curves / rim, ax)


def _geodesics(radii: Floats, angles: Floats) -> Points:
    """Return points r e^(iθ) along the geodesics between two rows of ends, via the hyperboloid."""
    sines = np.sinh(radii)
    across = 2 * sines[0] * sines[1] * np.sin((angles[0] - angles[1]) / 2) ** 2
    length = np.maximum(np.arccosh(np.cosh(radii[0] - radii[1]) + across), 1e-9)
    start, end = sines * np.exp(1j * angles) / np.sinh(length)
    t = np.linspace(0, 1, 81)
    lifted = np.sinh((1 - t) * length) * start + np.sinh(t * length) * end
    points: Points = np.arcsinh(np.abs(lifted)) * np.exp(1j * np.angle(lifted))
    return points


def _named_nodes(graph: Graph, labels: Any) -> dict[int, object]:
    if isinstance(labels, numbers.Number):
        count = check_count("labels", labels, maximum=MAX_NAMES)
        hubs = np.argsort(-graph.degrees, kind="stable")[:count]
        return {node: graph.labels[node] for node in hubs.tolist()}
    if not isinstance(labels, Mapping):
        labels = {label: label for label in ([labels] if isinstance(labels, str) else labels)}
    check_count("the number of labels", len(labels), maximum=MAX_NAMES)
    index = {label: node for node, label in enumerate(graph.labels)}
    try:
        return {index[label]: text for label, text in labels.items()}
    except KeyError as error:
        raise ValueError(f"labels holds {error}, which is the label of no node") from None


def check_color_name(argument: str, name: str, graph: Graph, *, is_map: bool) -> None:
    """Refuse a name that stands for no colouring of this graph, or of its map."""
    names = ["community", "length", "degree", *COORDINATES * is_map, *graph.node_data]
    check_choice(argument, name, dict.fromkeys(names))


def _coloring(given: Any, graph: Graph, color: Any, cmap: Any, norm: Any) -> Coloring | None:
    """Return the nodes' colours, or None if the links have theirs by length."""
    is_map = isinstance(given, Embedding)
    if color is None:
        color = "community" if is_map else "length"
    elif not isinstance(color, str):
        return by_values(graph, color, getattr(color, "name", None) or "", cmap, norm)
    check_color_name("color", color, graph, is_map=is_map)
    if color == "degree" or (is_map and color in COORDINATES):
        values = graph.degrees.astype(float) if color == "degree" else getattr(given, color)
        return by_values(graph, values, color.replace("_", " "), cmap, norm)
    if color in graph.node_data:
        return by_values(graph, graph.node_data[color], color, cmap, norm)
    if cmap is not None or norm is not None:
        raise ValueError(f"cmap and norm are for values of the nodes, not for {color!r}")
    return by_community(graph) if color == "community" else None


def _some(shown: int, total: int, things: str) -> str:
    return f"{total:,} {things}" if shown == total else f"{shown:,} of {total:,} {things}"


class _Picture:
    """What is shown of a graph or a map.

    Attributes
    ----------
    links, separations : numpy.ndarray
        Pairs of nodes and their arcs, longest first, so that short links are drawn on top.
    coloring : Coloring or None
        None if the links are coloured by their length.
    named : dict
        The text to show, by node.
    """

    def __init__(
        self, given: Any, theta: Any, color: Any, cmap: Any, norm: Any, labels: Any, max_links: int
    ) -> None:
        is_map = isinstance(given, Embedding)
        self.graph = graph = given.graph if is_map else with_nodes(given)
        self.theta = given.theta if is_map and theta is None else node_angles(graph, theta)
        limit = check_count("max_links", max_links, maximum=MAX_DRAWN)
        self.coloring = _coloring(given, graph, color, cmap, norm)
        if labels is None and is_map:
            labels = (self.coloring and self.coloring.hubs) or _NAMED_HUBS
        self.named = {} if labels is None else _named_nodes(graph, labels)
        links, self.nodes = graph.edges, np.arange(graph.n)
        if len(links) > limit:
            links = links[np.random.default_rng(0).choice(len(links), limit, replace=False)]
        if graph.n > max(_ALL_NODES, 2 * limit):
            self.nodes = np.union1d(links, np.fromiter(self.named, int))
        separations = separation(*self.theta[links.T])
        order = np.argsort(-separations)
        self.links, self.separations = links[order], separations[order]

    def _draw_links(self, curves: Points, ax: Axes) -> None:
        coloring, thinning = self.coloring, thinning_for(len(curves))
        if coloring is None:
            n = self.graph.n
            scale = ScalarMappable(LogNorm(min(1, n / 20), n / 2, clip=True), _LINK_COLORS)
            colors = scale.to_rgba(np.maximum(self.separations * n / math.tau, 1e-3))
            ax.figure.colorbar(scale, ax=ax, label="link length x, in node spacings", shrink=0.6)
        else:
            first, second = coloring.colors[self.links.T]
            colors = np.where((first == second).all(axis=1)[:, None], first, to_rgba(NEUTRAL))
        width, length = 0.25 + thinning / 2, np.abs(np.diff(curves)).sum()
        colors[:, 3] = np.clip(_INK / max(width * length, 1), 0.02, 0.7)
        paths = np.stack([curves.real, curves.imag], axis=-1)
        add_shapes(ax, LineCollection, paths, {"colors": colors}, linewidths=width)

    def draw(self, points: Points, curves: Points, ax: Axes | None) -> Axes:
        """Draw the nodes at these points of the unit disc, and the links along these curves."""
        graph, nodes, coloring = self.graph, self.nodes, self.coloring
        ax = axes_or_new(ax, (8.2, 6.8))
        ax.add_patch(Circle((0, 0), 1, fill=False, color="0.8", linewidth=0.8))
        self._draw_links(curves, ax)
        areas = np.maximum(graph.degrees, 1) ** 0.7
        areas *= min(30 * thinning_for(len(nodes)) / areas[nodes].mean(), 170 / areas.max())
        marks = np.c_[points.real, points.imag, np.sqrt(areas) / 2]
        colors: Any = "0.12" if coloring is None else coloring.colors[nodes]
        style: Any = {"edgecolors": "white", "linewidths": 0.1 * marks[nodes, 2], "zorder": 3}
        ax.scatter(marks[nodes, 0], marks[nodes, 1], s=areas[nodes], color=colors, **style)
        if coloring is not None:
            coloring.explain(ax)
        if self.named:
            largest = nodes[np.argsort(-areas[nodes])[:_AVOIDED_NODES]]
            texts, named = list(self.named.values()), marks[list(self.named)]
            ax.add_artist(Names(ax, texts, named, marks[largest]))
        counts = _some(len(nodes), graph.n, "nodes"), _some(len(curves), len(graph.edges), "links")
        ax.set(title=", ".join(counts), xlim=(-1.04, 1.04), ylim=(-1.04, 1.04), aspect="equal")
        ax.set_axis_off()
        return ax
