"""The generating functions of all that can grow on a face, over floats or any exact ring.

They are exponential in the number of steps. F is that of a face, M that of the new faces of a
simplex glued to it, and u that of the simplex with all that grows on it, a branch:

    F_α = Φ(u_α),        u′_α = w_α M_α,        M_α = Σ_c g_c Π_i F_(α−i+c).

With w e^(δε) in place of w, the orders in δ give the energy's moments.
"""

from itertools import accumulate

import numpy as np

from qnet._core.memory import check_memory
from qnet.growth.statistics.multisets import FaceKinds, count_multisets
from qnet.quantum.paths.arithmetic import Arithmetic, Scaled, Table
from qnet.quantum.paths.ladder import climb
from qnet.quantum.paths.series import Recursion, Rule, Series, as_matrices, collected, convolve


def check_tables(
    d: int, levels: int, steps: int, tables: int, size: int = 1, pointed: bool = False
) -> None:
    """Refuse tables that cannot fit in memory.

    The ladder needs `tables` of them, and an entry takes the room of `size` floats. If `pointed`,
    they tell a face's nodes apart.
    """
    kinds, by_ridge = count_multisets(levels, d), count_multisets(levels, d - 1) * levels
    rows = by_ridge if pointed else kinds
    entries = rows * (tables + 3) + by_ridge + rows * levels * (2 * d - 2) * (d > 2) * (1 + pointed)
    check_memory(
        f"the path integral at n = {steps + d + 1}, with tables for {kinds} kinds of face,",
        8 * (size * (steps + 1) * entries + 4 * d * kinds),
        "use fewer energy levels or a smaller n",
    )


def gluing(recursion: Recursion, weights: Scaled, faces: list[Series]) -> list[Series]:
    """Add Σ_c g_c Π faces, for series that have the new node's level c on their second axis.

    It is returned last, after the products of the first one, two, … faces.
    """
    partial = list(accumulate(faces[:-1], recursion.product))

    def coefficient(k: int) -> Scaled:
        values, unit = convolve(partial[-1], faces[-1], k) if partial else faces[0][k]
        summed = values.transpose(0, *range(2, values.ndim), 1) @ weights.values
        return Scaled(summed, recursion.arithmetic.unit_product(unit, weights.unit))

    return [*partial, recursion.define(coefficient)]


class GeneratingFunctions:
    """F, u and M up to x^steps, for each of `kinds`.

    `ladder` holds φ, `weights` g, and `factors` the series of w in δ for each kind.
    """

    def __init__(
        self,
        arithmetic: Arithmetic,
        kinds: FaceKinds,
        ladder: Table,
        weights: Table,
        factors: Table,
        steps: int,
    ) -> None:
        self.arithmetic, self.kinds, self.ladder, self.steps = arithmetic, kinds, ladder, steps
        self.weights, self.factors = arithmetic.scaled(weights), arithmetic.scaled(factors)
        self.probabilities = arithmetic.scaled(kinds.probabilities(weights))
        self.level_probabilities = weights
        self._as_matrices = as_matrices(self.weights.values)

        recursion = Recursion(arithmetic, steps)
        self.branch = recursion.define(self._branch)
        self.climb = climb(recursion, ladder, self.branch)
        self.face = self.climb.series
        self.by_ridge = recursion.indexed(self.face, kinds.joined)
        if kinds.size == 2:
            self.glued = recursion.define(self._link_gluing())
        else:
            faces = [recursion.indexed(self.by_ridge, ridges) for ridges in kinds.without.T]
            *self.partial, self.glued = gluing(recursion, self.weights, faces)
        recursion.solve("path integral")

    def _branch(self, k: int) -> Scaled:
        if k == 0:
            return self.arithmetic.zeros(*self.factors.values.shape)
        pairs = self.factors.values[..., None] * self.glued.values[k - 1, :, None]
        unit = self.arithmetic.unit_product(self.factors.unit, self.glued.units[k - 1])
        return self.arithmetic.divided(Scaled(collected(pairs), unit), k)

    def matrix_product(
        self, left: Series, right: Series, k: int, weights: Table | None = None
    ) -> Scaled:
        """Return the coefficient k of Σ_c g_c left[c, a] right[c, b], at [b, a]."""
        values, unit = convolve(left, right, k, weights, self._as_matrices)
        return Scaled(values, self.arithmetic.unit_product(unit, self.weights.unit))

    def _link_gluing(self) -> Rule:
        """For links, M = Σ_j F_j diag(g) F_(k−j), and the terms pair up as transposes."""
        side, faces = self.kinds.levels, self.by_ridge
        both_ways = [[side, 1], [1, side]] @ self.kinds.faces.T  # Where [a, b] and [b, a] lie.
        twos: Table = np.full((2, self.steps + 1), 2, self.arithmetic.dtype)
        twos[0, -1] = 1  # For an even k, the middle term has no other to pair with.

        def coefficient(k: int) -> Scaled:
            matrix, unit = self.matrix_product(faces, faces, k, twos[k % 2, -1 - k // 2 :])
            pairs = matrix.reshape(side**2, -1).take(both_ways, axis=0)
            return self.arithmetic.divided(Scaled(pairs[0] + pairs[1], unit), 2)

        return coefficient

    def total(self, k: int) -> Scaled:
        """Return the series in δ of 𝒵 / k! after k steps."""
        whole = convolve(self.face, self.glued, k)
        values, unit = self.arithmetic.times(whole, self.probabilities.at(np.s_[:, None]))
        return Scaled(values.sum(axis=0), unit)
