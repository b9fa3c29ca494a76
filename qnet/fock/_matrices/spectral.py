"""Eigenstates of a sparse Hermitian matrix."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from qnet._core.errors import ConvergenceError
from qnet._core.memory import check_memory
from qnet._core.progress import progress
from qnet._core.types import Floats
from qnet._numerics.dense import factorise

Matrix: TypeAlias = sparse.csc_array
Spectrum: TypeAlias = tuple[Floats, NDArray[Any]]  # Rising energies, and a column for each

DENSE_LIMIT = 3000  # More states are diagonalised in full only where nothing else will do.
_ASYMMETRY = 1e-12  # Of a row's size. So little is rounding.
# How many times the spectrum may be wider than the energies that matter in the states sought
_LANCZOS_RANGE = 1e6
_LANCZOS_ERROR = 1e-14  # Of the spectrum's width
_ZOOM = 1e-4  # Each pass of `full_spectrum` looks at this part of the last one's range.
_NOISE = 1e-14  # An amplitude from LAPACK that is this small is rounding.
_DENSE_UP_TO = 500  # States that are diagonalised in full sooner than by Lanczos's method.
_DENSE_SHARE = 1 / 20  # The same goes for this share of all the eigenstates.
_LANCZOS_VECTORS = 32


def _absolute_sums(matrix: Matrix) -> Floats:
    """Return Σ |element| of each column."""
    sizes = sparse.csr_array((abs(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)
    sums: Floats = sizes @ np.ones(matrix.shape[0])
    return sums


def is_hermitian(matrix: Matrix) -> bool:
    """Compare the matrix with its adjoint on a random vector, which is sooner than transposing.

    Each row is held to its own size, so a large penalty on some states hides only what is
    below its last digits.
    """
    probe = np.random.default_rng(0).uniform(1, 2, matrix.shape[0])
    difference = abs(matrix @ probe - (probe @ matrix).conj())
    sizes = _absolute_sums(matrix)
    return bool((difference <= _ASYMMETRY * sizes + np.spacing(4 * sizes.max())).all())


def energy_bounds(matrix: Matrix) -> tuple[float, float]:
    """Return an interval that holds a Hermitian matrix's eigenvalues, by Gershgorin's circles."""
    centres = matrix.diagonal().real
    radii = _absolute_sums(matrix) - abs(centres)
    return float((centres - radii).min()), float((centres + radii).max())


def energy_scales(matrix: Matrix, vectors: NDArray[Any]) -> Floats:
    """Return the size of the elements that act in each state, or of the least row that is not 0."""
    sums = _absolute_sums(matrix)
    scales: Floats = np.maximum(sums @ abs(vectors) ** 2, sums[sums > 0].min(initial=sums.max()))
    return scales


def _from_lowest_diagonal(matrix: Matrix) -> tuple[Matrix, float]:
    """Take off the least diagonal element, since a large common energy would drown the rest."""
    floor = matrix.diagonal().real.min()
    return matrix - floor * sparse.eye_array(matrix.shape[0], format="csc"), floor


def _rayleigh_ritz(matrix: Matrix, span: NDArray[Any]) -> Spectrum:
    energies, mixtures = factorise(np.linalg.eigh, span.conj().T @ (matrix @ span))
    return energies, span @ mixtures


def full_spectrum(matrix: Matrix) -> Spectrum:
    """Return all eigenstates.

    LAPACK's error is a share of the largest energy, so beside a large penalty it mixes the low
    states. They still span the right space, in which the matrix is diagonalised again.
    """
    size = matrix.shape[0]
    needed = 5.0 * matrix.dtype.itemsize * size**2
    advice = "ask for a few eigenstates, and forbid states by a projector, not by a large penalty"
    check_memory(f"diagonalising {size:,} states in full", needed, advice)
    matrix, floor = _from_lowest_diagonal(matrix)
    energies, vectors = factorise(np.linalg.eigh, matrix.toarray())
    reach = abs(energies).max()
    while (low := abs(energies) < (reach := _ZOOM * reach)).any():
        span = np.where(abs(vectors[:, low]) > _NOISE, vectors[:, low], 0)
        if energy_scales(matrix, span).min() > reach:
            break
        energies[low], vectors[:, low] = _rayleigh_ritz(matrix, span)
    order = np.argsort(energies, kind="stable")
    return energies[order] + floor, vectors[:, order]


def _lanczos(matrix: Matrix, count: int, known: NDArray[Any], start: Floats) -> Spectrum:
    """Return low eigenstates that are orthogonal to the `known` ones."""
    low, high = energy_bounds(matrix)
    # ARPACK can overlook an eigenvalue of 0, so all are moved below it, and the known ones to it.
    top = high + ((high - low) or abs(high) or 1.0)
    adjoint = known.conj().T
    with progress("finding eigenstates", None, "products") as bar:

        def product(vector: NDArray[Any]) -> NDArray[Any]:
            bar.update()
            image: NDArray[Any] = (matrix @ vector - top * vector) / (top - low)
            return image - known @ (adjoint @ image) if len(adjoint) else image

        shifted = LinearOperator(matrix.shape, product, dtype=matrix.dtype)
        room = max(2 * count + 1, _LANCZOS_VECTORS)
        try:
            values, vectors = eigsh(
                shifted, count, which="SA", v0=start, ncv=room, tol=_LANCZOS_ERROR
            )
        except ArpackNoConvergence as error:
            raise ConvergenceError(f"the lowest eigenstates were not found: {error}") from None
    return values * (top - low) + top, vectors


def _all_copies(matrix: Matrix, count: int) -> Spectrum:
    """Return the lowest eigenstates by Lanczos's method, which can miss copies of a level.

    So it is run again from a new vector, on what is orthogonal to the states found, until the
    lowest energy there is none lower.
    """
    size = matrix.shape[0]
    needed = matrix.dtype.itemsize * size * (6.0 * count + 2 * _LANCZOS_VECTORS)
    check_memory(f"count={count} among {size:,} states", needed)
    rounding = 10 * _LANCZOS_ERROR * np.ptp(energy_bounds(matrix))
    starts = np.random.default_rng(0)
    energies, vectors = np.empty(0), np.empty((size, 0), matrix.dtype)
    while count > 1 or not len(energies):
        wanted = max(count - len(energies), 1)
        values, found = _lanczos(matrix, wanted, vectors, starts.standard_normal(size))
        if len(energies) == count and values.min() >= energies[-1] - rounding:
            break
        # ARPACK's complex vectors of one level are not orthogonal, and may nearly coincide.
        span = linalg.orth(np.hstack([vectors, found]), rcond=1e-3)
        energies, vectors = (part[..., :count] for part in _rayleigh_ritz(matrix, span))
    return energies, vectors


def lowest(matrix: Matrix, count: int) -> Spectrum:
    """Return the lowest eigenstates, with each level as often as it is degenerate."""
    if matrix.shape[0] > max(_DENSE_UP_TO, count / _DENSE_SHARE):
        shifted, floor = _from_lowest_diagonal(matrix)
        sums = _absolute_sums(shifted)
        finest = sums.max() / _LANCZOS_RANGE  # The least scale of energy that it can resolve
        if matrix.shape[0] > DENSE_LIMIT or (sums[sums > 0] >= finest).all():
            energies, vectors = _all_copies(shifted, count)
            if energy_scales(shifted, vectors).min() >= finest:
                return energies + floor, vectors
    energies, vectors = full_spectrum(matrix)
    return energies[:count], vectors[:, :count]
