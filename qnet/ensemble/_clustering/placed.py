"""The clustering of a node whose possible neighbours are particular nodes."""

import numpy as np

from qnet._core.progress import chunks
from qnet._core.types import Floats
from qnet._numerics.quadrature import unit_rule

_ORDER = 12
_PAIRS_AT_ONCE = 2**19

# For each node: c given that it has two links or more, and the probability that it has.
Clustering = tuple[Floats, Floats]


def wedge_rule(chances: Floats, counts: Floats | float, order: int) -> tuple[Floats, Floats]:
    """Return points s and weights, in a column for each row of link probabilities.

    With independent links, and G(s) = Π (1 − p s) over them, the mean of a_j a_k / (k (k − 1)) is
    ∫₀¹ s G(s) q_j q_k ds, where a_j indicates a link and q_j = p_j / (1 − p_j s).
    """
    nodes, weights = unit_rule(order)
    # G falls as e^(−⟨k⟩s), and is followed over as many e-folds as the rule can resolve.
    span = 1 / np.maximum((np.sum(counts * chances, axis=1) - 2) / (1.5 * order), 1)
    points = nodes[:, None] * span
    logs = np.array([np.sum(counts * np.log1p(-s[:, None] * chances), axis=1) for s in points])
    return points, weights[:, None] * span * points * np.exp(logs)


def given_two_links(closed: Floats, linked: Floats) -> Clustering:
    """Return both numbers, from the mean clustering with nodes of fewer links counted as 0."""
    return np.divide(closed, linked, out=np.zeros_like(closed), where=linked > 0), linked


def placed_clustering(matrix: Floats) -> Clustering:
    """Return both numbers for every node, from a matrix of link probabilities that it may edit."""
    from scipy.linalg.blas import dtrmm

    n = len(matrix)
    matrix[matrix < 1e-100] = 0  # Their products would be subnormal, which is slow.
    closed, linked = np.zeros((2, n))
    for start, stop in chunks("triangles", n, max(1, _PAIRS_AT_ONCE // n), "node"):
        rows = matrix[start:stop]
        for points, weights in zip(*wedge_rule(rows, 1.0, _ORDER), strict=True):
            tilted = rows / (1 - points[:, None] * rows)
            # The matrix is symmetric with a zero diagonal, so its upper half gives half the sum.
            halves = dtrmm(1.0, matrix.T, tilted.T).T
            closed[start:stop] += 2 * weights * np.einsum("ij,ij->i", halves, tilted)
            earlier = np.cumsum(tilted[:, :-1], axis=1)
            linked[start:stop] += 2 * weights * np.einsum("ij,ij->i", earlier, tilted[:, 1:])
    return given_two_links(closed, linked)
