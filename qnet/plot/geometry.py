"""A grown network laid out in the disc."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize, SymLogNorm

from qnet._core.checks import check_choice, check_count, check_type
from qnet._core.types import Floats
from qnet.growth.history import History
from qnet.plot._canvas import add_shapes, axes_or_new, plain, thinning_for

MAX_DRAWN = 50_000


def _disc_layout(history: History) -> Floats:
    """Give each simplex a sector in proportion to what grew on it, with its node in the middle.

    The radius rises with the number of gluings between a node and the first simplex.
    """
    d, count, faces = history.dimension, len(history.simplices), len(history.faces())
    owner, chosen = history._owners(np.arange(faces)), history._choices
    # Angles are in units of one node. The sector of a face holds those of its simplices.
    sizes, offsets, widths = np.ones(count), np.zeros(count), np.zeros(faces)
    for simplex in range(count - 1, 0, -1):
        offsets[simplex] = widths[face := chosen[simplex - 1]]
        widths[face] += sizes[simplex]
        sizes[owner[face]] += sizes[simplex]

    angles, depth, starts = np.zeros(history.n), np.zeros(history.n), np.zeros(faces)
    cursor, turn = 0.0, count + d
    # Going round the first simplex: a node, then the face that leads to the next node.
    for node in range(d + 1):
        face = d - (node + 2) % (d + 1)
        angles[node], starts[face], cursor = cursor + 0.5, cursor + 1, cursor + 1 + widths[face]
    for simplex in range(1, count):
        base, cursor = history.parents[simplex - 1], starts[chosen[simplex - 1]] + offsets[simplex]
        depth[simplex + d] = depth[base].max() + 1
        # A face goes to the side on which its older nodes lie.
        behind = (cursor - angles[base]) % turn
        for place, face in enumerate(simplex * d + d - np.argsort(-behind)):
            if place == d // 2:
                angles[simplex + d], cursor = cursor + 0.5, cursor + 1
            starts[face], cursor = cursor, cursor + widths[face]
    radii = (depth + 1) / (depth.max() + 1)
    points = radii**0.75 * np.exp(2j * np.pi * angles / turn)
    return np.column_stack([points.real, points.imag])


def network(
    history: History, *, color: str = "energy", max_nodes: int = 3000, ax: Axes | None = None
) -> Axes:
    """Draw a history's network and triangles in the disc.

    The first simplex is at the centre, and the radius counts gluings from it. A node's area grows
    with its degree.

    Parameters
    ----------
    history : History
    color : {"energy", "curvature"}
        What colours the nodes and the triangles.
    max_nodes : int
        A larger network is drawn as it stood at this size, and says so.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import qnet
    >>> history = qnet.FermiDiracNetwork(beta=0.1).grow(200, rng=1)
    >>> ax = qnet.plot.network(history, color="curvature")
    """
    check_type("history", history, History)
    check_choice("color", color, ["energy", "curvature"])
    limit = check_count("max_nodes", max_nodes, minimum=history.dimension + 1, maximum=MAX_DRAWN)
    shown = history.until(min(history.n, limit))
    if color == "energy":
        values, label, colors = shown.energies, "node energy ω", "plasma"
        norm = Normalize(values.min(), values.max())
    else:
        values, label, colors = shown.curvature(), "curvature R", "viridis"
        norm = SymLogNorm(1, vmin=min(values.min(), -1), vmax=values.max())
    points, degrees = _disc_layout(shown), shown.graph.degrees
    ax = axes_or_new(ax, (7.4, 6.8))
    thinning = thinning_for(shown.n)
    tinted: dict[str, Any] = {"cmap": colors, "norm": norm}
    if shown.dimension >= 2:
        triangles = shown.faces(2)
        tints = values[triangles].mean(axis=1)
        opacity = 0.55 * min(1.0, 1.5 * shown.n / len(triangles))
        style = tinted | {"alpha": opacity, "linewidths": 0}
        add_shapes(ax, PolyCollection, points[triangles], {"array": tints}, **style)
    # A hub's links fade, or they would hide its triangles.
    fading = 0.6 * np.minimum(1, 30 / degrees[shown.graph.edges].max(axis=1)) ** 0.6
    links, width = points[shown.graph.edges], 0.6 * thinning
    add_shapes(ax, LineCollection, links, {"alpha": fading}, colors="0.15", linewidths=width)
    order = np.argsort(degrees, kind="stable")
    (x, y), areas = points[order].T, 6 * thinning * degrees[order] ** 0.8
    outline: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.4 * thinning, "zorder": 3}
    nodes = ax.scatter(x, y, areas, values[order], **tinted, **outline)
    ax.figure.colorbar(nodes, ax=ax, label=label, shrink=0.6)
    size = f"{history.n:,} nodes"
    caption = size if shown.n == history.n else f"the first {shown.n:,} of {size}"
    ax.set(xlim=(-1.03, 1.03), ylim=(-1.03, 1.03), aspect="equal")
    ax.set_title(f"{plain(history.model._title())}\n{caption}")
    ax.set_axis_off()
    return ax
