"""The kinds of face: multisets of energy levels, and how gluing turns one kind into another."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from qnet._core.types import Floats, Integers


def count_multisets(levels: int, size: int) -> int:
    """Return the number of multisets of `size` among `levels`."""
    return math.comb(levels + size - 1, size)


class FaceKinds:
    """Faces of `size` nodes over `levels` energies. A ridge is a face without one node.

    `faces` has them as rising rows, ordered by their last entry first.
    """

    def __init__(self, levels: int, size: int) -> None:
        self.levels, self.size, self.faces = levels, size, np.zeros((1, 0), dtype=np.int64)
        for length in range(size):
            counts = [count_multisets(top + 1, length) for top in range(levels)]
            ridges = np.vstack([self.faces[:count] for count in counts])
            self.faces = np.column_stack([ridges, np.repeat(np.arange(levels), counts)])

    def __len__(self) -> int:
        return len(self.faces)

    @cached_property
    def without(self) -> Integers:
        """At [face, i], the ridge that is left without the face's i-th node."""
        ranks, below = np.zeros_like(self.faces), np.arange(self.levels)
        for place in range(1, self.size):
            # Each node of a ridge adds the number of multisets of its `place` among lower levels.
            # The nodes after the lost one have moved down a place.
            ranks[:, :place] += below[self.faces[:, place, None]]
            ranks[:, place:] += below[self.faces[:, place - 1, None]]
            below = below.cumsum()
        return ranks

    @cached_property
    def joined(self) -> Integers:
        """At [ridge, c], the face made with a new node of level c."""
        joined = np.empty((count_multisets(self.levels, self.size - 1), self.levels), np.int64)
        joined[self.without, self.faces] = np.arange(len(self))[:, None]
        return joined

    def probabilities(self, weights: Any) -> Any:
        """Return the chance of each face for independent nodes, in the ring of `weights`."""
        orderings, run = np.ones(len(self), np.int64), np.ones(len(self), np.int64)
        for place in range(1, self.size):
            run = np.where(self.faces[:, place] == self.faces[:, place - 1], run + 1, 1)
            orderings = orderings * (place + 1) // run
        return weights[self.faces].prod(axis=1) * orderings.astype(weights.dtype)

    def gluing(self, weights: Floats) -> tuple[Any, Any]:
        """Return sparse matrices for a new node joining a ridge, and for a face losing a node.

        Both are faces × ridges. One gluing on faces weighted by ν is ``lose.T @ diag(ν) @ join``.
        """
        from scipy import sparse

        ridges = len(self.joined)
        places = self.joined.ravel(), np.repeat(np.arange(ridges), self.levels)
        join = sparse.csr_array((np.tile(weights, ridges), places), (len(self), ridges))
        places = np.repeat(np.arange(len(self)), self.size), self.without.ravel()
        return join, sparse.csr_array((np.ones(self.without.size), places), join.shape)
