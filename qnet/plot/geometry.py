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
    d, faces = history.dimension, history.faces()
    count = len(history.simplices)
    owner = history._owners(np.arange(len(faces)))
    glued: list[list[int]] = [[] for _ in faces]  # The simplices glued to each face.
    sizes, depth = np.ones(count), np.zeros(history.n)  # A size counts all that grew on it.
    for simplex in range(count - 1, 0, -1):
        face = history._choices[simplex - 1]
        glued[face].append(simplex)
        sizes[owner[face]] += sizes[simplex]

    angles, starts = np.zeros(history.n), np.zeros(count)
    cursor, turn = 0.0, count + d  # Angles are in units of one node.
    # Going round the first simplex: a node, then the face that leads to the next node.
    for node in range(d + 1):
        angles[node] = cursor + 0.5
        cursor += 1
        for child in glued[d - (node + 2) % (d + 1)]:
            starts[child], cursor = cursor, cursor + sizes[child]
    for simplex in range(1, count):
        base, cursor = history.parents[simplex - 1], starts[simplex]
        depth[simplex + d] = depth[base].max() + 1
        # A face goes to the side on which its older nodes lie.
        behind = (cursor - angles[base]) % turn
        own = simplex * d + d - np.argsort(-behind)
        for place, face in enumerate(own):
            if place == d // 2:
                angles[simplex + d] = cursor + 0.5
                cursor += 1
            for child in glued[face]:
                starts[child], cursor = cursor, cursor + sizes[child]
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
