"""Thermal means, tr(A e^(−βH)) / tr e^(−βH), for a sparse Hermitian H."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from qnet._core.progress import chunks
from qnet._core.types import Floats
from qnet.fock._matrices.spectral import (
    DENSE_LIMIT,
    Matrix,
    energy_bounds,
    energy_scales,
    is_hermitian,
    lowest,
)

_NEGLIGIBLE = 36  # A weight of e^−36 beside 1 is rounding.
_FIRST_LEVELS = 4  # Eigenstates of a large matrix that are found at first.
_COLDEST_EXPANSION = 10**4  # Of β × the width of the spectrum. It takes 600 polynomials.
_BLOCK = 32  # Basis states whose terms of a trace are worked out together.
# Of the elements that act in a state: a gap below the first is rounding, one above the second real.
_ROUNDING, _RESOLVED = 1e-14, 1e-12
_DOUBT = 1e-4  # The most by which a gap that is not resolved may change an exponent


class ThermalStates:
    """The Gibbs states of a matrix, from all its eigenstates or, if it is large, from a few."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self.size = matrix, matrix.shape[0]
        self.high = energy_bounds(matrix)[1]
        self._find(self.size if self.size <= DENSE_LIMIT else _FIRST_LEVELS)

    def _find(self, count: int) -> None:
        self.vectors = lowest(self.matrix, count)[1]
        # Unlike the solver's own energies, these are as good as the elements that act in a state.
        rows = np.ascontiguousarray(self.vectors.T)
        products = rows.conj() * np.ascontiguousarray((self.matrix @ self.vectors).T)
        energies = products.real.sum(axis=1) / (abs(rows) ** 2).sum(axis=1)
        scales = energy_scales(self.matrix, self.vectors)
        self.low, self.scales = energies.min(), np.maximum(scales, scales[0])
        self.gaps = np.where(energies - self.low > _ROUNDING * self.scales, energies - self.low, 0)

    def _exponents(self, betas: Floats) -> Floats:
        """Return β (E − E₀) for each β and each known eigenstate."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.where(self.gaps > 0, np.outer(betas, self.gaps), 0)

    def _check_resolved(self, beta: float) -> None:
        """Refuse a β at which it matters if the lowest levels differ, where floats cannot tell."""
        close = self.gaps <= _RESOLVED * self.scales
        least = 0 if beta == math.inf else _ROUNDING * self.scales[0]
        doubt = float(self.gaps[close].max(initial=least))
        if close.sum() > 1 and doubt and beta * doubt > _DOUBT:
            raise ValueError(
                f"at beta={beta:g} it matters if the lowest levels differ, but they lie within "
                f"{doubt:.1g}, which may be rounding; take any large constant off the hamiltonian"
                + ", or use beta=inf for the mean over one level"
                * (beta < math.inf)
            )

    def _need_more(self, betas: Floats) -> NDArray[np.bool_]:
        """Tell for each β whether the eigenstates that are not known may have any weight."""
        unknown = self.size - len(self.gaps)
        return self._exponents(betas)[:, -1] < (unknown and _NEGLIGIBLE + math.log(unknown))

    def means(self, observable: Matrix, betas: Floats) -> NDArray[Any]:
        width = max(self.high - self.low, _ROUNDING * self.scales[0]) or 1
        while self._need_more(betas[betas > _COLDEST_EXPANSION / width]).any():
            self._find(min(2 * len(self.gaps), self.size))
        for beta in betas.tolist():
            self._check_resolved(beta)
        weights = np.exp(-self._exponents(betas))
        each = np.einsum("ij,ij->j", self.vectors.conj(), observable @ self.vectors)
        result: NDArray[Any] = weights @ each / weights.sum(axis=1)
        if (warm := self._need_more(betas)).any():
            result[warm] = self._by_traces(observable, betas[warm])
        return result.real if is_hermitian(observable) else result

    def _by_traces(self, observable: Matrix, betas: Floats) -> NDArray[Any]:
        """Expand e^(−βH) in Chebyshev polynomials, and take their traces state by state."""
        low = self.low - _RESOLVED * self.scales[0]
        radius = (self.high - low) / 2 or 1.0
        # The coefficient of order k is about e^(−k²/2z), for z = β × radius.
        order = math.ceil(math.sqrt(2 * _NEGLIGIBLE * betas.max() * radius)) + 12
        shifted = self.matrix - (low + radius) * sparse.eye_array(self.size)
        doubled, rows = sparse.csr_array(shifted * (2 / radius)), observable.tocsr()
        traces = np.zeros((2, order), np.result_type(doubled.dtype, rows.dtype))
        for start, stop in chunks("taking a thermal trace", self.size, _BLOCK, "states"):
            part = rows[start:stop].tocoo()
            last = np.eye(self.size, stop - start, -start, doubled.dtype)
            older = doubled @ last / 2  # T₋₁ is T₁.
            for k in range(order):
                traces[:, k] += part.data @ last[part.col, part.row], last[start:stop].trace()
                older, last = last, np.subtract(doubled @ last, older, out=older)
        weights = special.ive(np.arange(order), -radius * betas[:, None])
        weights[:, 0] /= 2
        result: NDArray[Any] = weights @ traces[0] / (weights @ traces[1])
        return result
