"""e^(−iHt) times a vector, for many times at once."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, sparse
from scipy.sparse.linalg import expm_multiply

from qnet._core.memory import check_memory
from qnet._core.progress import chunks
from qnet._core.types import Floats
from qnet._numerics.compile import kernel
from qnet.fock._matrices.spectral import (
    DENSE_LIMIT,
    Matrix,
    energy_bounds,
    full_spectrum,
    is_hermitian,
)

Vectors = NDArray[np.complex128]  # A row for each time
_BLOCK = 16  # Chebyshev vectors that are added to the results in one matrix product.
# In units of one element of a sparse product: the cost of a call, and of diagonalising over size³.
_CALL_COST, _DENSE_COST = 3000, 0.2
_MAX_PHASE = 1e12  # Beyond this energy × time, rounding leaves a phase under four digits.
_NORM_PER_STEP = 200  # SciPy's exponential is asked for steps of this norm, which cannot overflow.


@kernel
def _chebyshev_step(matrix: Any, shift: float, scale: float, vectors: Any, row: int) -> None:
    """Set a row of `vectors` to scale × (matrix − shift) × the row before, less the one before."""
    starts, columns, values = matrix
    new, last, older = vectors[row], vectors[row - 1], vectors[row - 2]
    for state in range(len(new)):
        total = -shift * last[state]
        for item in range(np.uint64(starts[state]), np.uint64(starts[state + 1])):
            total += values[item] * last[np.uint32(columns[item])]
        new[state] = scale * total - older[state]


def _chebyshev_order(phase: float) -> int:
    """Return the k from which the Bessel functions J_k(phase) are below rounding."""
    return math.ceil(phase + 12 * math.cbrt(phase)) + 5


def _by_chebyshev(
    matrix: Matrix, vector: NDArray[Any], times: Floats, centre: float, radius: float
) -> Vectors:
    """Expand in Chebyshev polynomials of H (Tal-Ezer and Kosloff), which all the times share."""
    order = fft.next_fast_len(_chebyshev_order(radius * abs(times).max()), real=True)
    check_memory(f"evolving to t={abs(times).max():g}", 48.0 * order * len(times), "take less time")
    nodes = radius * np.cos(np.pi * (np.arange(order) + 0.5) / order)
    weights = fft.dct(np.exp(-1j * np.outer(times, nodes))) / order
    weights[:, 0] /= 2
    weights *= np.exp(-1j * centre * times)[:, None]
    # The columns of a Hermitian matrix are its rows, conjugated.
    arrays = matrix.indptr, matrix.indices, matrix.data.conj()
    # The two last rows are those before row 0. With a real H, a real vector stays real.
    vectors = np.zeros((_BLOCK, len(vector)), np.result_type(matrix.dtype, vector.dtype))
    result = np.zeros((len(times), len(vector)), np.complex128)
    vectors[0] = vector
    for start, stop in chunks("evolving", order, _BLOCK, "products"):
        for k in range(max(start, 1), stop):
            _chebyshev_step(arrays, centre, min(k, 2) / radius, vectors, k - start)
        block, factors = vectors[: stop - start], weights[:, start:stop]
        if np.isrealobj(block):
            result.real += factors.real.copy() @ block
            result.imag += factors.imag.copy() @ block
        else:
            result += factors @ block
    return result


def _unitary(matrix: Matrix, vector: NDArray[Any], times: Floats) -> Vectors:
    low, high = energy_bounds(matrix)
    centre, radius, longest = (high + low) / 2, (high - low) / 2, float(abs(times).max())
    if max(-low, high) * longest > _MAX_PHASE:
        raise ValueError(f"t={longest:g} is too long for floats to keep the phases e^(−iEt)")
    if radius == 0:
        return np.outer(np.exp(-1j * centre * times), vector)
    cost = _chebyshev_order(radius * longest) * (matrix.nnz + _CALL_COST)
    if len(vector) > DENSE_LIMIT or cost < _DENSE_COST * len(vector) ** 3:
        return _by_chebyshev(matrix, vector, times, centre, radius)
    energies, states = full_spectrum(matrix)
    phases = np.exp(-1j * np.outer(times, energies))
    result: Vectors = (phases * (vector @ states.conj())) @ states.T
    return result


def _general(matrix: Matrix, vector: NDArray[Any], times: NDArray[Any]) -> Vectors:
    """Use SciPy's exponential. A time goes on from the last if that lies on the way from 0."""
    result = np.empty((len(times), len(vector)), np.complex128)
    norm, now, state = float(abs(matrix).sum(axis=0).max()), 0, vector
    for index in np.lexsort([abs(times), np.angle(times)]):
        if np.angle(times[index]) != np.angle(now):
            now, state = 0, vector
        steps = math.ceil(norm * abs(times[index] - now) / _NORM_PER_STEP)
        exponent = sparse.csr_array(matrix * (-1j * (times[index] - now) / max(steps, 1)))
        for _ in chunks("evolving", steps, 1, "steps") if steps else ():
            with np.errstate(over="ignore", invalid="ignore"):
                state = expm_multiply(exponent, state)
            if not 1e-250 < abs(state).max() < 1e250:
                raise ValueError(
                    f"by t={times[index]:g} the state is beyond the range of a float; evolve in "
                    "shorter steps, and normalise between them"
                )
        now, result[index] = times[index], state
    return result


def propagate(matrix: Matrix, vector: NDArray[Any], times: NDArray[Any]) -> Vectors:
    """Return e^(−i matrix t) vector for each of the times, which may be complex."""
    needed = 16.0 * len(vector) * (2 * len(times) + _BLOCK)
    check_memory(f"{len(times):,} times of {len(vector):,} states", needed, "ask for fewer times")
    if times.imag.any() or not is_hermitian(matrix):
        return _general(matrix, vector, times)
    result = _unitary(matrix, vector, times.real)
    result[times == 0] = vector  # Rounding would put a little of it on every state.
    return result
