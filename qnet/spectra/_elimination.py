"""Factoring a matrix on a history's links as U D Uᵀ, for many shifts λ at once.

Each node hangs from the newest node of its base, which makes a tree. Once a node's descendants are
eliminated, its neighbours are its base alone, so they act through one small matrix on its simplex:
its *front*. Fronts are held as an electric network, with conductances (minus the entries) off the
diagonal and row sums on it. For a Laplacian and λ ≤ 0 nothing is then ever subtracted.

A λ within δ of an eigenvalue gives pivots near δ, which cost the digits of 1/δ. So numbers are
pairs of floats.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from qnet._core.memory import check_memory
from qnet._core.progress import chunks
from qnet._core.types import Floats, Integers
from qnet._core.workers import run_whole
from qnet._numerics.compile import inline, kernel
from qnet.growth.history import History
from qnet.spectra._pairs import Pair, add, multiply, normalized, reciprocal

GraphMatrix = Literal["laplacian", "normalized", "adjacency"]

_TIE = 1e-12  # A relative distance that covers the rounding of a level such as √2.
_BEYOND_ALL = 2.0**33  # No eigenvalue is above twice the largest degree.
_LANES = 64  # The shifts that share a pass. Their fronts fit in the first-level cache.
_ENTRIES_A_CALL = 2**21  # A fraction of a second.
_VISIT = np.dtype(
    [
        ("node", np.int32),
        ("degree", np.int32),
        ("left_out", np.int16),  # The place in the parent's simplex that this node's base lacks.
        ("is_leaf", np.bool_),
        ("is_first", np.bool_),  # Whether it comes before its siblings.
    ]
)


class Matrix(NamedTuple):
    """A matrix M on the links, whose eigenvalues are those of M − λB for a diagonal B."""

    conductance: float  # Minus the entry of a link.
    row_sum_per_degree: float
    mass_is_degree: bool  # B is the diagonal of the degrees, or else the identity.


MATRICES: dict[GraphMatrix, Matrix] = {
    "laplacian": Matrix(1.0, 0.0, False),
    "normalized": Matrix(1.0, 0.0, True),
    "adjacency": Matrix(-1.0, 1.0, False),
}


@kernel
def _plan_visits(bases: Integers, visits: np.ndarray) -> None:
    """List the nodes depth first, children before parents, and the largest subtree first.

    A front is opened when its first child is done, so at most log₂ n are ever open.
    """
    d, n = bases.shape[1], len(visits)
    size, degree = np.ones(n, np.int32), np.full(n, d, np.int32)
    largest = np.zeros(n, np.int32)
    degree[:d] = d - 1
    for node in range(n - 1, 0, -1):
        parent = bases[node - d, d - 1] if node >= d else node - 1
        size[parent] += size[node]
        largest[parent] = max(largest[parent], size[node])
        for place in range(d if node >= d else 0):
            degree[bases[node - d, place]] += 1
    start, free = np.zeros(n, np.int32), largest.copy()  # Of a subtree, and of its next child's.
    for node in range(n):
        parent = bases[node - d, d - 1] if node >= d else node - 1
        is_first = node == 0 or size[node] == largest[parent]
        if node and is_first:
            start[node], largest[parent] = start[parent], 0
        elif node:
            start[node] = free[parent]
            free[parent] += size[node]
        free[node] += start[node]
        # The first d nodes have bases too, filled from the left with nodes that do not exist.
        left_out = 0
        for place in range(d - 1 if node > d and parent >= d else 0):
            left_out += bases[node - d, place] == bases[parent - d, place]
        visit = visits[start[node] + size[node] - 1]
        visit.node, visit.degree, visit.left_out = node, degree[node], left_out
        visit.is_leaf, visit.is_first = size[node] == 1, is_first


@inline
def _read(table: Floats, row: int, lane: int) -> Pair:
    return table[row, 0, lane], table[row, 1, lane]


@inline
def _write(table: Floats, row: int, lane: int, value: Pair) -> None:
    table[row, 0, lane], table[row, 1, lane] = value


@inline
def _entry(row: int, column: int) -> int:
    """Return the place of an entry in a packed lower triangle, for column ≤ row."""
    return row * (row + 1) // 2 + column


@inline
def _load_row(
    node: int,
    degree: int,
    matrix: Matrix,
    shifts: Floats,
    front: Floats,
    row: Floats,
    pivot: Floats,
) -> None:
    """Fill `row` with the node's d conductances and its row sum, and `pivot` with their sum."""
    d, lanes = len(row) - 1, row.shape[2]
    mass = float(degree) if matrix.mass_is_degree else 1.0
    row_sum = matrix.row_sum_per_degree * degree
    for lane in range(lanes):
        own = add(multiply(_read(shifts, 0, lane), (-mass, 0.0)), (row_sum, 0.0))
        value = normalized(add(_read(front, _entry(d, d), lane), own))
        _write(row, d, lane, value)
        _write(pivot, 0, lane, value)
    for i in range(d):
        link = matrix.conductance if i >= d - node else 0.0
        for lane in range(lanes):
            value = normalized(add(_read(front, _entry(d, i), lane), (link, 0.0)))
            _write(row, i, lane, value)
            _write(pivot, 0, lane, normalized(add(_read(pivot, 0, lane), value)))


@inline
def _tally(pivot: Floats, times: int, negatives: Integers, logs: Floats) -> None:
    pivots = pivot[0, 0]
    for lane in range(len(negatives)):
        negatives[lane] += times * (pivots[lane] < 0)
    for lane in range(len(logs)):
        logs[lane] += times * math.log(pivots[lane])


@inline
def _star_to_mesh(front: Floats, row: Floats, pivot: Floats, mesh: Floats) -> None:
    """Fill `mesh` with the network that is left on the base when the node is taken out."""
    d, lanes = len(row) - 1, row.shape[2]
    for lane in range(lanes):
        _write(pivot, 0, lane, reciprocal(_read(pivot, 0, lane)))
    for i in range(d):
        for j in range(i + 1):
            entry, other = _entry(i, j), j if j < i else d
            for lane in range(lanes):
                share = multiply(_read(row, i, lane), _read(pivot, 0, lane))
                gain = multiply(share, _read(row, other, lane))
                _write(mesh, entry, lane, add(_read(front, entry, lane), gain))


@inline
def _add_mesh(mesh: Floats, d: int, left_out: int, front: Floats) -> None:
    for i in range(d):
        for j in range(i + 1):
            source, entry = _entry(i, j), _entry(i + (i >= left_out), j + (j >= left_out))
            for lane in range(front.shape[2]):
                total = add(_read(front, entry, lane), _read(mesh, source, lane))
                _write(front, entry, lane, normalized(total))


@kernel
def _eliminate(
    visits: np.ndarray,
    d: int,
    matrix: Matrix,
    shifts: Floats,
    fronts: Floats,
    top: int,
    negatives: Integers,
    logs: Floats,
) -> int:
    """Eliminate these nodes, and return the new `top` of the stack of fronts.

    It counts the negative pivots. If `logs` has columns, its first row gains the logarithms of the
    pivots, and its second that of node 0's.
    """
    row, pivot = np.empty((d + 1, *shifts.shape[1:])), np.empty_like(shifts)
    mesh, leaf_mesh = np.empty_like(fronts[0]), np.empty_like(fronts[0])
    # All leaves are alike, and half of the nodes or more may be leaves.
    empty = np.zeros_like(mesh)
    _load_row(d, d, matrix, shifts, empty, row, pivot)
    _tally(pivot, visits["is_leaf"].sum(), negatives, logs[0])
    _star_to_mesh(empty, row, pivot, leaf_mesh)
    for visit in visits:
        if not visit.is_leaf:
            _load_row(visit.node, visit.degree, matrix, shifts, fronts[top], row, pivot)
            _tally(pivot, 1, negatives, logs[int(visit.node == 0)])
            if visit.node == 0:
                break
            _star_to_mesh(fronts[top], row, pivot, mesh)
            top -= 1
        if visit.is_first:
            top += 1
            fronts[top].fill(0)
        _add_mesh(leaf_mesh if visit.is_leaf else mesh, d, visit.left_out, fronts[top])
    return top


class Elimination:
    """The order in which a history's nodes are eliminated, ready for any matrix and shifts."""

    def __init__(self, history: History) -> None:
        check_memory(f"factoring a history of n = {history.n}", 32 * history.n)
        self._dimension, self._visits = history.dimension, np.empty(history.n, _VISIT)
        run_whole(history.n, _plan_visits, history._bases, self._visits)

    def _run(
        self, matrix: Matrix, shifts: Floats, regions: int, with_logs: bool
    ) -> tuple[Integers, Floats]:
        """Return the negative pivots in each region, and the sums of `_eliminate`'s logarithms."""
        d, n, top, lanes = self._dimension, len(self._visits), -1, shifts.shape[1]
        fronts = np.empty((n.bit_length() + 1, math.comb(d + 2, 2), 2, lanes))
        shifts = np.ascontiguousarray(shifts)[None]
        negatives, logs = np.zeros((regions, lanes), np.int64), np.zeros((2, lanes * with_logs))
        for region, counts in zip(np.array_split(self._visits, regions), negatives, strict=True):
            for start, stop in chunks("factoring", len(region), _ENTRIES_A_CALL // d**2, "node"):
                top = _eliminate(region[start:stop], d, matrix, shifts, fronts, top, counts, logs)
        return negatives, logs

    def count_below(self, matrix: GraphMatrix, levels: Floats, regions: int = 1) -> Integers:
        """Return the number of eigenvalues below each level, and not tied with it.

        Each count is split over `regions` rows: equal runs of the depth-first order, so that each
        is a few whole subtrees and the nodes between them.
        """
        levels = levels.clip(-_BEYOND_ALL, _BEYOND_ALL)
        # A Laplacian's small eigenvalues keep their relative accuracy.
        margins = _TIE * np.maximum(np.abs(levels), 1.0 if matrix == "adjacency" else 0.0)
        rounded = levels - margins
        shifts = np.array([rounded, (levels - rounded) - margins])
        counts = np.empty((regions, len(levels)), np.int64)
        for start, stop in chunks("counting eigenvalues", len(levels), _LANES, "level"):
            block = shifts[:, start:stop]
            counts[:, start:stop] = self._run(MATRICES[matrix], block, regions, False)[0]
        return counts

    def log_pivots(self, squared_masses: Floats) -> Floats:
        """Return, for L + m², the sum of ln D over all nodes but node 0, and ln D of node 0."""
        shifts = np.array([-squared_masses, np.zeros_like(squared_masses)])
        logs = np.empty_like(shifts)
        for start, stop in chunks("determinants", len(squared_masses), _LANES):
            logs[:, start:stop] = self._run(MATRICES["laplacian"], shifts[:, start:stop], 1, True)[
                1
            ]
        return logs
