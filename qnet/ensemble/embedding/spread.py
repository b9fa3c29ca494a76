"""How far each node lies from its place in other maps, once these are aligned locally."""

from math import pi, tau

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.types import Floats
from qnet.ensemble.circle import angular_order

ALIGNED_NODES = 101  # A node and the 50 on either side of it.


def _signed(angles: Floats) -> Floats:
    return (angles + pi) % tau - pi


def local_offsets(theta: Floats, others: ArrayLike) -> Floats:
    """Return how far each node is turned in another map, less the median turn of those around it.

    Links tie a node only to its own part of the circle, so whole arcs slide at almost no cost.
    That says nothing about any one node, and is taken out. The maps must run the same way round.
    """
    from scipy.ndimage import rank_filter

    order = angular_order(theta)
    turns = (np.asarray(others, np.float64) - theta)[order]
    turns = _signed(turns - np.arctan2(np.sin(turns).sum(), np.cos(turns).sum()))
    # The two values beside the median stand for it, or the node that has it would seem exact.
    size = min(ALIGNED_NODES, len(theta))
    beside = size // 2 - 1, min(size // 2 + 1, size - 1)
    offsets = np.empty(len(theta))
    offsets[order] = turns - sum(rank_filter(turns, rank, size, mode="wrap") for rank in beside) / 2
    return _signed(offsets)


def angular_spread(theta: Floats, draws: Floats) -> Floats:
    """Return the root mean square of each node's `local_offsets` over the draws, in radians."""
    return np.sqrt(sum(local_offsets(theta, row) ** 2 for row in draws) / len(draws))


def angular_margin(theta: Floats, draws: Floats, level: float) -> Floats:
    """Return the size of `local_offsets` that one more draw stays within, with this chance.

    It is as likely to fall in any of the gaps that the others leave, whatever their law.
    """
    offsets = np.abs([local_offsets(theta, row) for row in draws])
    return np.asarray(np.quantile(offsets, level, axis=0, method="weibull"))
