"""Colours for the nodes, from categories or from numbers, with their legend or colour bar."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, to_rgba_array

from qnet._core.labels import in_node_order
from qnet._core.types import Floats
from qnet.graph.core import Graph
from qnet.graph.measures.communities import by_member, louvain_communities
from qnet.plot._canvas import add_legend, legend_label, plain

NEUTRAL = "0.72"
# Matplotlib's ten colours without their grey, and three dark ones that differ from them all.
_PALETTE = [*np.delete(colormaps["tab10"](range(10)), 7, axis=0), "navy", "gold", "darkslategray"]


class Coloring(NamedTuple):
    """RGBA rows for the nodes, and what explains them on the axes."""

    colors: Floats
    explain: Callable[[Axes], object]
    hubs: Sequence[Hashable] = ()  # The labels for which communities are named.


def by_community(graph: Graph) -> Coloring:
    """Colour the Louvain communities, each named for its node of highest degree."""
    community = louvain_communities(graph, rng=0)
    by_degree = np.argsort(-graph.degrees, kind="stable")
    hubs = by_degree[np.unique(community[by_degree], return_index=True)[1]]
    codes = np.where(graph.degrees > 0, community, -1)
    coloring, shown = _by_category(codes, [graph.labels[hub] for hub in hubs], "community of")
    return coloring._replace(hubs=shown)


def by_values(
    graph: Graph, given: Any, title: object, cmap: str | Colormap | None, norm: Any
) -> Coloring:
    """Colour floats on a scale, and anything else as categories, unless a scale is asked for."""
    if isinstance(given, list | tuple):
        given = by_member("the groups in color", given)
    ordered = in_node_order("color", given, graph.labels)
    listed = ordered if pandas.api.types.is_list_like(ordered) else []
    values = pandas.Series(listed).infer_objects()
    if len(values) != graph.n:
        raise ValueError(f"color must have one value for each of the {graph.n} nodes")
    floats = values.dtype.kind == "f" and str(getattr(given, "dtype", "")) != "category"
    if not floats and cmap is None and norm is None:
        codes, categories = pandas.factorize(values)
        return _by_category(codes, categories.tolist(), title)[0]
    if values.dtype.kind not in "biuf":
        raise ValueError("cmap and norm are for numbers, and color holds other values")
    numbers = np.ma.masked_invalid(values.to_numpy(float, na_value=np.nan))
    scale = ScalarMappable(norm, cmap)
    scale.set_cmap(scale.get_cmap().with_extremes(bad=NEUTRAL))
    bar: dict[str, Any] = {"label": plain(title), "shrink": 0.6}
    return Coloring(scale.to_rgba(numbers), lambda ax: ax.figure.colorbar(scale, ax=ax, **bar))


def _by_category(codes: Any, names: list[Any], title: object) -> tuple[Coloring, list[Any]]:
    """Colour the largest categories, and return their names too. The rest, and −1, are grey."""
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))
    largest = np.argsort(-sizes, kind="stable")[: min(len(_PALETTE), np.count_nonzero(sizes))]
    palette = to_rgba_array([NEUTRAL]).repeat(len(names) + 1, axis=0)
    palette[largest] = to_rgba_array(_PALETTE)[: len(largest)]
    entries = [(names[code], sizes[code], palette[code]) for code in largest]
    if rest := len(codes) - sizes[largest].sum():
        entries.append(("other", rest, palette[-1]))

    def explain(ax: Axes) -> None:
        for name, size, color in entries:
            ax.plot([], [], "o", color=color, label=legend_label(f"{name} ({size:,})"))
        place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "alignment": "left"}
        add_legend(ax, title=plain(title), frameon=False, fontsize="small", **place)
        ax.set_anchor("E")  # Or the layout leaves too little room for long names.

    return Coloring(palette[codes], explain), [names[code] for code in largest]
