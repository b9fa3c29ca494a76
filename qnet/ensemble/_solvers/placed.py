"""The ensemble of nodes whose angles are given: sums over these very pairs."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from qnet._core.errors import ConvergenceError
from qnet._core.types import Floats
from qnet._core.value import frozen
from qnet.ensemble._clustering.placed import placed_clustering
from qnet.ensemble._solvers.base import Solver
from qnet.ensemble._solvers.levels import Levels, solve_log_mu
from qnet.ensemble._solvers.pairs import PlacedPairs
from qnet.ensemble.link_law import occupations

_MAX_FOR_DEGREES, _MAX_FOR_CLUSTERING = 100_000, 5000  # Nodes, at costs of n² and n³.
_SAME_LEVEL = 1e-9  # Gaps, or values of ln x, that are this close differ by rounding alone.
_MAX_CENSUSES = 4


class GivenAngles(Solver):
    """Sums over the pairs of nodes that have given angles and hidden degrees."""

    @cached_property
    def _pairs(self) -> PlacedPairs:
        assert self.hidden.given is not None
        assert self.theta is not None
        return PlacedPairs(self.beta, self.hidden.given, self.theta)

    def _correction(self, levels: Levels) -> float:
        """Return what must be added to ln μ̂ for these levels to hold the right number of links."""
        if self.beta == math.inf:
            return self._fermi_level(levels)

        def excess(change: float) -> float:
            # Particles above μ less holes below it: exact even where both are few.
            gaps = levels.gaps - change
            excited = levels.weights * occupations(self.beta, np.abs(gaps))
            below = levels.weights @ (gaps < 0)
            return float(below - self.links + np.copysign(excited, gaps).sum()) / self.links

        return solve_log_mu(excess, 0.0)

    def _fermi_level(self, levels: Levels) -> float:
        """Return the point midway between two distinct levels that comes closest to the links."""
        order = np.argsort(levels.gaps)
        gaps, filled = levels.gaps[order], np.cumsum(levels.weights[order])
        # Below the lowest finite level and above the highest, any spacing will do.
        gaps = np.maximum(gaps, gaps[np.isfinite(gaps)][0] - 2)
        spacings = np.diff(gaps, append=gaps[-1] + 2)
        best = np.argmin(np.where(spacings > _SAME_LEVEL, np.abs(filled - self.links), np.inf))
        return float(gaps[best] + spacings[best] / 2)

    @cached_property
    def _solution(self) -> tuple[float, Levels]:
        pairs = self._pairs
        if self.given_log_mu is not None:
            return self.given_log_mu, pairs.levels(self.given_log_mu)
        if pairs.coincident >= self.links:
            raise ValueError(
                f"theta puts {pairs.coincident} pairs of nodes at one angle, where they always "
                f"link, but the mean degree allows only {self.links:g} links"
            )
        log_mu = -math.log(2 * self.hidden.mean)
        if pairs.census:
            log_mu += self._correction(pairs.census.levels(log_mu, self.links, care=0))
        for _ in range(_MAX_CENSUSES):
            levels = pairs.levels(log_mu, self.links)
            change = self._correction(levels)
            log_mu += change
            if not pairs.census or pairs.census.resolves(change):
                break
        else:
            raise ConvergenceError("the sum over the pairs of these angles has not converged")
        levels = replace(levels, gaps=levels.gaps - change)
        if abs(levels.links() - self.links) > max(1, 1e-4 * self.links):
            raise ValueError(
                f"at beta = {self.beta:g} no chemical potential gives this mean degree, as many "
                f"pairs have the same energy; the nearest is {2 * levels.links() / self.n:g}"
            )
        return log_mu, levels

    @property
    def log_mu(self) -> float:
        return self._solution[0] if self.given_log_mu is None else self.given_log_mu

    @property
    def totals(self) -> Levels:
        return self._solution[1]

    @cached_property
    def heat_capacity(self) -> float:
        # As a covariance it is noisier than the other totals, so a census takes more pairs for it.
        census = self._pairs.census
        levels = census.levels(self.log_mu, self.links, care=8) if census else self.totals
        return levels.heat_capacity()

    def _check_request(self, what: str, most_nodes: int, kappa: Floats | None) -> None:
        if kappa is not None:
            raise ValueError("with given angles each node has its own value, so leave out kappa")
        if self.n > most_nodes:
            raise ValueError(
                f"with given angles, {what} needs n <= {most_nodes}, not {self.n}; "
                "measure it on samples, as estimate_clustering does for the mean clustering"
            )

    def expected_degrees(self, kappa: Floats | None = None) -> Floats:
        self._check_request("expected_degree", _MAX_FOR_DEGREES, kappa)
        blocks = self._pairs.probability_rows(self.log_mu)
        return np.concatenate([rows.sum(axis=1) for _, rows in blocks])

    @cached_property
    def _node_clustering(self) -> tuple[Floats, Floats]:
        return frozen(placed_clustering(self._pairs.probability_matrix(self.log_mu)))

    def local_clustering(self, kappa: Floats | None = None) -> Floats:
        self._check_request("the clustering", _MAX_FOR_CLUSTERING, kappa)
        return self._node_clustering[0]

    @property
    def mean_clustering(self) -> Floats:
        values, linked = self.local_clustering(), self._node_clustering[1]
        return np.array([values @ linked / (linked.sum() or 1), values.mean()])

    @cached_property
    def _length_table(self) -> tuple[Floats, Floats]:
        if census := self._pairs.census:
            logs, links = census.link_lengths(self.log_mu, self.links)
        else:
            logs, links = self.totals.log_lengths, self.totals.filled
        order = np.argsort(logs)
        return logs[order], np.append(0, np.cumsum(links[order])) / links.sum()

    def length_cdf(self, lengths: Floats) -> Floats:
        logs, shares = self._length_table
        with np.errstate(divide="ignore"):
            return shares[np.searchsorted(logs, np.log(lengths) + _SAME_LEVEL, side="right")]

    def length_density(self, lengths: Floats) -> Floats:
        raise ValueError("given angles allow only some lengths; use link_length_cdf")
