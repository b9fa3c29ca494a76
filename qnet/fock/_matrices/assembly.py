"""The matrix of an operator in a finite basis.

A small basis is gone through state by state. A large one is left to compiled code: in `kronecker`
if it splits into halves, which is several times faster, and otherwise in `closure`.
"""

import math
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from qnet._core.memory import check_memory
from qnet._core.progress import each
from qnet._core.scalars import to_number
from qnet._core.types import Scalar
from qnet.fock._algebra.action import Action, Products
from qnet.fock._algebra.polynomials import collect
from qnet.fock._matrices.basis import ADVICE, Basis
from qnet.fock._matrices.elements import Acting

# Below this many states × terms, loading compiled code takes longer than the job.
COMPILE_FROM = 5000
_STATES_PER_LOOK = 2**12  # Between two updates of the progress
_MAX_HALF_BITS = 60  # A state of one half is coded in an int64.
_SMALL_HALF = 2**12  # So few states are cheap to tabulate, however small the whole basis is.


def _by_states(action: Action, basis: Basis, unit: Scalar) -> dict[tuple[int, int], Scalar]:
    """Return the elements by row and column. They are exact if the `unit` is 1, and not 1.0."""
    places, times = basis.places(), Products()
    return collect(
        ((place[0], column), place[1] * value)
        for state, (column, sign) in each("building a matrix", places.items(), _STATES_PER_LOOK)
        for image, value in action.images(state, sign * unit, times)
        if (place := places.get(image))
    )


def _split_point(basis: Basis) -> int | None:
    """Return where to cut the modes in two, or None if that cannot be done or saves nothing."""
    if any(len(allowed) > 1 for _, allowed in basis.sectors):
        return None
    sizes = np.cumsum([0, *map(math.log2, basis.levels)])
    cut = int(np.abs(sizes - sizes[-1] / 2).argmin())
    if max(sizes[cut], sizes[-1] - sizes[cut]) > _MAX_HALF_BITS:
        return None
    for half in (range(cut), range(cut, len(basis.keys))):
        count = basis.count(half)
        if basis.sectors and count > max(basis.dimension // 2, _SMALL_HALF):
            return None
        check_memory(f"a basis of {basis.dimension:,} states", 48 * count * (len(half) + 2), ADVICE)
    return cut


def sparse_matrix(operator: Acting, basis: Basis) -> sparse.csr_array:
    basis.reserve(8)
    terms, shape = sum(map(len, operator._parts.values())), (basis.dimension, basis.dimension)
    if not terms:
        return sparse.csr_array(shape)
    if basis.dimension * terms < COMPILE_FROM:
        elements = _by_states(operator._action, basis, 1.0)
        values = np.array([x if type(x) is float else to_number(x) for x in elements.values()])
        rows, columns = np.fromiter(chain(*elements), np.int64).reshape(-1, 2).T
        matrix = sparse.csr_array((values, (rows, columns)), shape=shape)
        matrix.eliminate_zeros()
    elif (cut := _split_point(basis)) is None:
        from qnet.fock._matrices.closure import matrix_on

        matrix = matrix_on(basis.table(), operator, project=True).tocsr()
    else:
        from qnet.fock._matrices.kronecker import Halves

        matrix = Halves(basis, cut).matrix(operator._parts)
    if not np.isfinite(matrix.data).all():
        raise ValueError("the matrix has elements too large for floats; to_matrix is exact")
    return matrix


def exact_matrix(operator: Acting, basis: Basis) -> Any:
    import sympy

    elements = _by_states(operator._action, basis, 1)
    return sympy.ImmutableSparseMatrix(basis.dimension, basis.dimension, elements)
