"""A state cut in two: reduced density matrices and Schmidt coefficients."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from qnet._core import scalars
from qnet._core.memory import check_memory
from qnet._core.types import Floats, Integers, Scalar
from qnet._numerics.dense import factorise
from qnet.fock._algebra.keys import ModeKey
from qnet.fock._algebra.polynomials import collect
from qnet.fock._matrices.table import Table, distinct_rows

_DENSE_FROM = 1 / 8  # A block with this share of its elements is decomposed as a dense array.


class Cut(NamedTuple):
    """Each basis state as ± one of the states of the `kept` modes × one of those of the rest."""

    kept: Table
    rows: Integers
    columns: Integers
    signs: Integers

    def coefficients(self, amplitudes: NDArray[Any], height: int) -> sparse.csr_array:
        shape = height, self.columns.max() + 1
        return sparse.csr_array((amplitudes * self.signs, (self.rows, self.columns)), shape=shape)


def bipartition(table: Table, kept: Collection[ModeKey]) -> Cut:
    inside = table.restricted(kept)
    firsts, rows = distinct_rows(inside.fingerprints)
    columns = distinct_rows(table.fingerprints - inside.fingerprints)[1]
    return Cut(inside.take(firsts), rows, columns, table.signs(kept))


def exact_density(cut: Cut, amplitudes: Iterable[Scalar], conjugate: Any) -> dict[Any, Scalar]:
    columns = defaultdict(list)
    for row, column, sign, value in zip(*np.array(cut[1:]).tolist(), amplitudes, strict=True):
        columns[column].append((row, value if sign > 0 else -value))
    return collect(
        ((i, j), scalars.times(ket, conjugate(bra)))
        for column in columns.values()
        for i, ket in column
        for j, bra in column
    )


def schmidt_weights(matrix: sparse.csr_array) -> Floats:
    """Return the eigenvalues of the reduced density matrix, given a cut's `coefficients`."""
    # Conserved quantities split the matrix into blocks, which are often many and tiny.
    pattern = matrix != 0
    graph = sparse.block_array([[None, pattern], [pattern.T, None]])
    count, labels = connected_components(graph, directed=False)
    sides = np.split(labels, [matrix.shape[0]])
    heights, widths = (np.bincount(side, minlength=count) for side in sides)
    thin = np.minimum(heights, widths) <= 1
    weights: list[Any] = [np.bincount(sides[0], (abs(matrix) ** 2).sum(axis=1), count)[thin]]
    matrix = matrix[np.argsort(sides[0], kind="stable")][:, np.argsort(sides[1], kind="stable")]
    tops, lefts = heights.cumsum() - heights, widths.cumsum() - widths
    for top, left, height, width in np.column_stack([tops, lefts, heights, widths])[~thin].tolist():
        block = matrix[top : top + height, left : left + width]
        block = block if height <= width else block.T
        check_memory("the entanglement of these modes", 48 * min(height, width) ** 2)
        if block.nnz > _DENSE_FROM * height * width:
            weights.append(factorise(np.linalg.svdvals, block.toarray()) ** 2)
        else:
            weights.append(factorise(np.linalg.eigvalsh, (block @ block.conj().T).toarray()))
    spectrum = np.concatenate(weights)
    return np.sort(spectrum[spectrum > 0])[::-1]
