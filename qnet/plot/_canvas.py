"""What every picture needs: axes to draw on, and labels that stay text."""

from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes

from qnet._core.checks import check_type

_SHAPES_AT_ONCE = 2500


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.0, 4.2)) -> Axes:
    """Return `ax`, or the axes of a new figure."""
    if ax is None:
        return pyplot.figure(figsize=size, layout="constrained").add_subplot()
    return check_type("ax", ax, Axes)


def thinning_for(count: int) -> float:
    """Return the factor by which marks shrink, so that more than 300 do not fill the picture."""
    return min(1.0, (300 / max(count, 1)) ** 0.5)


def add_shapes(ax: Axes, kind: Any, shapes: Any, each: dict[str, Any], **style: Any) -> None:
    """Add lines or polygons, with settings for `each`, in pieces between which Ctrl-C is seen."""
    for start in range(0, max(len(shapes), 1), _SHAPES_AT_ONCE):
        piece = slice(start, start + _SHAPES_AT_ONCE)
        own = {name: values[piece] for name, values in each.items()}
        ax.add_collection(kind(shapes[piece], **own, **style), autolim=False)


def plain(text: object) -> str:
    """Return a user's text in the form that Matplotlib draws as it is, and not as mathematics."""
    return str(text).replace("$", r"\$")


def legend_label(text: object) -> str:
    """Return a user's text as a label. A space keeps Matplotlib from hiding one like _run1."""
    return " " * str(text).startswith("_") + plain(text)


def add_legend(ax: Axes, **style: Any) -> Axes:
    """Show the labels, if there are any, without the space that `legend_label` may have added."""
    for text in ax.legend(**style).get_texts() if ax.get_legend_handles_labels()[1] else ():
        if text.get_text().startswith(" _"):
            text.set_text(text.get_text()[1:])
    return ax
