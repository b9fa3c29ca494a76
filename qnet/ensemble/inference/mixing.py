"""How slowly a random walk forgets its start, which tells a few large blocks from a circle."""

import numpy as np

from qnet._core.types import Floats
from qnet._numerics.compile import kernel
from qnet.graph.core import Graph
from qnet.graph.measures._triangles import Unsigned

_LANCZOS_STEPS = 24


def second_eigenvalue(graph: Graph) -> float:
    """Return that of a walk which jumps to any linked node with the weight of a mean degree.

    The jumps keep it from lingering in a dangling chain. A fixed number of Lanczos steps give a
    value a little below the eigenvalue, and alike for a network and its samples.
    """
    linked = graph.degrees > 0
    if (nodes := np.count_nonzero(linked)) < 3:
        return np.nan
    jumps, vectors = graph.edges.size / nodes, np.zeros((3, graph.n))
    weights, matrix = linked * (graph.degrees + jumps), np.zeros((_LANCZOS_STEPS, _LANCZOS_STEPS))
    vectors[0, linked] = np.random.default_rng(0).random(nodes) - 0.5
    vectors[0] -= np.average(vectors[0], weights=weights)
    ends = graph.edges.reshape(-1).view(np.uint32)
    steps = _lanczos(ends, weights, weights.sum(), jumps / nodes, vectors, matrix)
    return float(np.linalg.eigvalsh(matrix[:steps, :steps])[-1])


@kernel
def _lanczos(
    ends: Unsigned, weights: Floats, total: float, jump: float, vectors: Floats, matrix: Floats
) -> int:
    """Fill the lower triangle of the walk on the vectors that it reaches, and return their number.

    It starts from ``vectors[0]`` and leaves out the constant vector. The walk is symmetric in the
    inner product with these weights, which are 0 at isolated nodes and sum to `total`.
    """
    vector, before, sums, n, mean = vectors[0], vectors[1], vectors[2], len(weights), 0.0
    for step in range(_LANCZOS_STEPS):
        square = spread = diagonal = 0.0
        for node in range(n):
            vector[node] = (vector[node] - mean) * (weights[node] > 0)
            square += weights[node] * vector[node] ** 2
            spread += vector[node]
        if square < 1e-16:  # A small or very symmetric graph has no more directions.
            return step
        norm = np.sqrt(square)
        for node in range(n):
            vector[node] *= 1 / norm
            sums[node] = jump * spread / norm
        for link in range(len(ends) // 2):
            a, b = ends[2 * link], ends[2 * link + 1]
            sums[a] += vector[b]
            sums[b] += vector[a]
        for node in range(n):
            diagonal += vector[node] * sums[node]
        matrix[step, step] = diagonal
        if step:
            matrix[step, step - 1] = norm
        mean = 0.0  # But for rounding, which would grow.
        for node in range(n):
            walked = sums[node] / max(weights[node], 1)
            onward = walked - diagonal * vector[node] - norm * before[node]
            before[node], vector[node] = vector[node], onward
            mean += weights[node] * onward
        mean /= total
    return _LANCZOS_STEPS
