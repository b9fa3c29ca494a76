"""The pairs of nodes whose angles and hidden degrees are known, at any μ̂."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qnet._core.progress import chunks
from qnet._core.types import Floats, Integers
from qnet.ensemble._solvers.levels import Levels
from qnet.ensemble.circle import separation
from qnet.ensemble.link_law import level_gaps, occupations
from qnet.fock.gases import fermi_log_partition

if TYPE_CHECKING:
    from qnet.ensemble._solvers.census import Census

MAX_EXACT = 2000  # Nodes up to which every pair is summed.
_PAIRS_AT_ONCE = 2**19


class PlacedPairs:
    """Their gaps, probabilities and levels."""

    def __init__(self, beta: float, kappa: Floats, theta: Floats) -> None:
        self.n, self.beta, self.theta, self.log_kappa = len(kappa), beta, theta, np.log(kappa)

    @cached_property
    def census(self) -> "Census | None":
        """What samples the pairs, if they are too many to list."""
        if self.n <= MAX_EXACT:
            return None
        from qnet.ensemble._solvers.census import Census  # It loads Numba.

        return Census(self.beta, self.log_kappa, self.theta)

    @cached_property
    def coincident(self) -> int:
        """The pairs of nodes at one angle, which link whatever μ̂ is unless β = 0."""
        counts = np.unique(self.theta, return_counts=True)[1]
        return int(counts @ (counts - 1)) // 2 if self.beta else 0

    def _log_lengths(self, first: Integers, second: Integers) -> Floats:
        angles: Floats = separation(self.theta[first], self.theta[second])
        with np.errstate(divide="ignore"):
            return np.log(angles * (self.n / math.tau))

    def gaps(self, first: Integers, second: Integers, log_mu: float) -> Floats:
        scales = self.log_kappa[first] + self.log_kappa[second] + log_mu
        return level_gaps(self.beta, self._log_lengths(first, second), scales)

    def probability_rows(self, log_mu: float) -> Iterator[tuple[Integers, Floats]]:
        """Yield blocks of nodes, with their rows of the matrix of link probabilities."""
        for start, stop in chunks("links", self.n, max(1, _PAIRS_AT_ONCE // self.n), "node"):
            nodes = np.arange(start, stop)
            rows = occupations(self.beta, self.gaps(nodes[:, None], np.arange(self.n), log_mu))
            rows[nodes - start, nodes] = 0
            yield nodes, rows

    def probability_matrix(self, log_mu: float) -> Floats:
        matrix = np.empty((self.n, self.n))
        for nodes, rows in self.probability_rows(log_mu):
            matrix[nodes] = rows
        return matrix

    def levels(self, log_mu: float, links: float | None = None) -> Levels:
        """Return the levels. Those of a census serve only near this μ̂; see `Census.levels`."""
        if self.census:
            return self.census.levels(log_mu, links)
        first, second = np.triu_indices(self.n, 1)
        lengths = self._log_lengths(first, second)
        products = self.log_kappa[first] + self.log_kappa[second]
        gaps = level_gaps(self.beta, lengths, products + log_mu)
        return Levels(self.beta, np.ones(len(gaps)), gaps, lengths, products)

    def log_likelihood(self, log_mu: float, edges: Integers) -> float:
        """Return Σ ln p over the links plus Σ ln(1 − p) over the other pairs.

        It is summed as the ground state's log-probability, less the cost of the links above μ and
        of the holes below it. Unlike −β(H − μN) − ln 𝒵, that does not cancel in the cold.
        """
        levels, gaps = self.levels(log_mu), self.gaps(edges[:, 0], edges[:, 1], log_mu)
        if np.isneginf(gaps).sum() < self.coincident:
            return -math.inf
        ground = -float(levels.weights @ fermi_log_partition(np.abs(levels.reduced)))
        below, filled = (np.isfinite(values) & (values < 0) for values in (levels.gaps, gaps))
        holes = levels.weights[below].sum() > filled.sum()
        if self.beta == math.inf:
            return -math.inf if holes or (gaps >= 0).any() else 0.0
        cost = gaps[gaps > 0].sum()
        if holes:
            cost += gaps[filled].sum() - levels.weights[below] @ levels.gaps[below]
        return ground - max(1.0, self.beta) * float(cost)
