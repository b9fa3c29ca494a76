"""The curvature and the Euler characteristic of the clique complex."""

from collections.abc import Iterator

import numpy as np

from qnet._core.types import Floats
from qnet._numerics.intrinsics import new_stream
from qnet.graph.core import Graph
from qnet.graph.measures import _resumable
from qnet.graph.measures._cliques.search import EXACT_NODES, UNIT, new_stack, search
from qnet.graph.measures._cliques.sets import new_sets
from qnet.graph.measures._cliques.survey import bound_cliques, estimate_steps
from qnet.graph.measures._triangles import orient

_QUICK_HEADS = 48  # A root with no more than these takes milliseconds at the very worst,
_STEPS_PER_PAIR = 10  # and usually about so many steps for each pair of them.


def clique_curvature(graph: Graph) -> Floats:
    """Return the curvature of each node."""
    advice = 'fill="triangles" is quick, and euler_characteristic is far quicker than curvature'
    return _sum_over_cliques(graph, True, advice) / UNIT


def clique_euler_characteristic(graph: Graph) -> int:
    """Return χ. A set with a free node adds 0 to it, and is not searched."""
    parts = _sum_over_cliques(graph, False, 'fill="triangles" is quick')
    if not np.abs(parts).sum() < 2**53:
        raise OverflowError("the terms of the Euler characteristic pass 2⁵³, so it is not exact")
    return int(parts.sum())


def _sum_over_cliques(graph: Graph, with_free: bool, advice: str) -> Floats:
    oriented, totals = orient(graph), np.zeros(graph.n)
    heads = np.subtract(oriented.starts[1:-1], oriented.starts[:-2], dtype=np.int64)
    bounds, steps = heads.copy(), _STEPS_PER_PAIR * heads**2.0  # By root.
    if len(roots := (heads >= EXACT_NODES).nonzero()[0]):
        sets = new_sets(graph.n, int(heads.max()))
        _resumable.run_in_parts("cliques", len(roots), bound_cliques, roots, oriented, sets, bounds)
        if len(roots := roots[heads[roots] > _QUICK_HEADS]):
            sampling = new_stream(np.random.default_rng(0)), np.zeros(heads.max() + 1)
            survey = roots, oriented, sets, with_free, *sampling, steps
            _resumable.run_in_parts("forecast", len(roots), estimate_steps, *survey)

    def parts() -> Iterator[int]:
        """Search from the roots in groups that share a rule. The hardest set the pace."""
        doublings = np.frexp(np.maximum(bounds // 2, 2))[1] * with_free
        groups = 2 * doublings + (heads >= 64)  # The others' sets are a single word.
        for group in np.bincount(groups).nonzero()[0][::-1].tolist():
            roots = (groups == group).nonzero()[0]
            most_heads = int(heads[roots].max())
            stack = new_stack(2 ** (group // 2), most_heads, int(bounds[roots].max()))
            given = roots, bounds, oriented, new_sets(graph.n, most_heads), stack, with_free, totals
            while work := search(_resumable.WORK_PER_CALL, *given):
                yield work

    _resumable.run_with_forecast("the sum over cliques", parts(), steps.sum(), advice)
    return totals
