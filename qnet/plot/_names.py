"""Names of nodes, placed so that they cover neither each other nor the named nodes."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from qnet._core.types import Floats
from qnet.plot._canvas import plain

MAX_NAMES = 200
_DIRECTIONS = np.exp(2j * np.pi * np.arange(16) / 16)
_DISTANCES = 3 * 1.35 ** np.arange(14)  # In points, from a node's edge to its name's.
_PADDING = 1.5  # In points, around a name.
_BOX = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}
_LEADER = {"arrowstyle": "-", "color": "0.1", "linewidth": 0.5, "shrinkA": 0, "shrinkB": 0}


def _overlaps(boxes: Floats, others: Floats) -> Any:
    """Return which boxes overlap which others, for rows of (x, y, half width, half height)."""
    x, y = (
        abs(boxes[:, [i]] - others[:, i]) < boxes[:, [i + 2]] + others[:, i + 2] for i in (0, 1)
    )
    return x & y


class Names(Artist):
    """Moves its annotations whenever it is drawn, as only then are all sizes known.

    `nodes` has the rows (x, y, radius in points) of the named nodes, and `marks` those of the nodes
    that are best left uncovered. Earlier names get the nearer places.
    """

    zorder = 4

    def __init__(self, ax: Axes, texts: Sequence[object], nodes: Floats, marks: Floats) -> None:
        super().__init__()
        self._ax, self._nodes, self._marks = ax, nodes, marks
        style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "small", "zorder": 5}
        style |= {"textcoords": "offset points", "bbox": _BOX, "in_layout": False, "usetex": False}
        self._names = [
            ax.annotate(plain(text), (x, y), (0, 0), arrowprops=_LEADER | {"shrinkB": r}, **style)
            for text, (x, y, r) in zip(texts, nodes, strict=True)
        ]
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        pixels = np.asarray(renderer.points_to_pixels(1.0))
        taken, marks = (
            np.c_[self._ax.transData.transform(rows[:, :2]) / pixels, rows[:, 2], rows[:, 2]]
            for rows in (self._nodes, self._marks)
        )
        low, high = self._ax.bbox.get_points() / pixels
        distances, directions = (grid.ravel() for grid in np.meshgrid(_DISTANCES, _DIRECTIONS))
        ways = np.c_[directions.real, directions.imag]
        for name, node in zip(self._names, taken, strict=True):
            name.set_visible(True)
            half = np.divide(Text.get_window_extent(name, renderer).size, 2 * pixels) + _PADDING
            # The centre of a box whose edge is that far along the way.
            offsets = ways * (node[2] + distances[:, None] + half / np.abs(ways).max(1)[:, None])
            boxes = np.c_[node[:2] + offsets, np.broadcast_to(half, offsets.shape)]
            free = ((boxes[:, :2] - half >= low) & (boxes[:, :2] + half <= high)).all(axis=1)
            free &= ~_overlaps(boxes, taken).any(axis=1)
            covered = np.sqrt(_overlaps(boxes, marks) @ marks[:, 2] ** 2)
            best = np.argmin(np.where(free, distances + 3 * covered, np.inf))
            name.set_visible(bool(free[best]))
            if free[best]:
                name.xyann, taken = tuple(offsets[best]), np.vstack([taken, boxes[best]])
        if not all(name.get_visible() for name in self._names):
            warnings.warn("some labels were left out: use fewer, or a larger figure", stacklevel=1)
