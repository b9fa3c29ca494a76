"""The curve of clustering against β, which either method inverts.

Clustering c is handled as its level, arcsin √c, whose spread changes little with β.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

CONFIDENCE = 0.95
# The values of β at which a whole curve is traced, outwards from the transition.
_HOT_LADDER = (0.9, 0.8, 0.7, 0.6, 0.45, 0.25)
_COLD_LADDER = (1.0, 1.2, 1.5, 1.9, 2.4, 3.1, 4.2, 6.0, 10.0, 20.0, 50.0)
_GRID_POINTS = 65  # From one known β to the next.


def ladders(beta_max: float) -> tuple[list[float], list[float]]:
    """Return the values of β to trace from 1 up, and those to trace downwards."""
    return [beta for beta in _COLD_LADDER if beta < beta_max] + [beta_max], list(_HOT_LADDER)


def to_level(clustering: Any) -> Any:
    """Return arcsin √c."""
    return np.arcsin(np.sqrt(np.minimum(clustering, 1.0)))


def to_clustering(level: float) -> float:
    """Invert `to_level`."""
    return math.sin(min(max(level, 0), math.pi / 2)) ** 2


class Curve:
    """A rising cubic through levels at some values of β from 0, shifted to meet `anchor`.

    The anchor is a β and a level that is better known. The level at β = 0 takes no shift. The
    cubic is one in `axis` of β.
    """

    def __init__(
        self,
        levels: Mapping[float, float],
        anchor: tuple[float, float] | None,
        axis: Callable[[Any], Any] = np.asarray,
    ) -> None:
        from scipy.interpolate import PchipInterpolator
        from scipy.optimize import isotonic_regression

        betas, known = np.array(sorted(levels.items())).T
        cubic = PchipInterpolator(axis(betas), isotonic_regression(known).x)
        self._betas = np.linspace(betas[:-1], betas[1:], _GRID_POINTS, axis=1).ravel()
        heights = cubic(axis(self._betas))
        if anchor is not None:
            beta, level = anchor
            shift = level - cubic(axis(beta))
            heights += shift * np.interp(self._betas, [0, beta], [0, 1])
        self._levels = np.maximum.accumulate(heights)

    def level(self, beta: float) -> float:
        """Return the level at a β in the curve's range."""
        return float(np.interp(beta, self._betas, self._levels))

    def beta(self, level: float) -> float:
        """Return the β of a level, or ∞ if it is above the curve."""
        return float(np.interp(level, self._levels, self._betas, right=math.inf))
