"""c(κ) and its means over uniform angles, on a circle or on the infinite line.

Every quadrature here has a `stage`, which is raised until two results agree.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from qnet._core.errors import ConvergenceError
from qnet._core.types import Floats, Integers
from qnet._numerics.quadrature import Rule, gauss_rule, refined, tabulated
from qnet.ensemble._clustering.placed import Clustering, given_two_links, wedge_rule
from qnet.ensemble._clustering.triangles import Wedges, triangle_sums
from qnet.ensemble.hidden import HiddenDegrees
from qnet.ensemble.link_law import line_integral, mean_probabilities, unit_reach

_FEW = 12  # Values of κ up to which each is kept, so that only the angles need quadrature.
_MAX_POINTS = 1000  # In ln κ. The cost goes as their cube.
_NODES_AT_ONCE = 32
# The β above which `cold_triangle_sums` takes over: sooner for many points, where it is faster.
_STEEP, _STEEP_IF_MANY, _MANY = 4.0, 2.4, 80
_WIDEST_PANEL = 6.0  # In ln κ.
_TAIL_SPACING = 8.0  # In ln κ, between the two points that stand for an endless tail.
_POISSON_NODES = 1e12  # Beyond so many, a binomial degree is Poisson to rounding.


def relative_change(coarse: Floats | float, fine: Floats | float) -> float:
    """Return the largest relative difference of values that are not negative."""
    return float(np.max(np.abs(fine - coarse) / np.maximum(fine, 1e-300)))


def _with_own_nodes(rule: Rule, own: Floats) -> tuple[Rule, Integers]:
    """Return the rule with the points `own` sorted in at no weight, and where they are."""
    points, shares = np.append(rule[0], own), np.append(rule[1], np.zeros(len(own)))
    order = np.argsort(points)
    return (points[order], shares[order]), np.argsort(order)[len(rule[0]) :]


@dataclass(frozen=True, eq=False)
class UniformClustering:
    """The quadrature over the hidden degrees of a node's two neighbours.

    The line, with n = ∞, is taken as a circle far longer than the reach of any pair.
    """

    beta: float
    hidden: HiddenDegrees
    n: float
    log_mu: float

    @property
    def _has_triangles(self) -> bool:
        return self.beta > 1 if self.n == math.inf else self.n > 2  # A hot line's links are long.

    @property
    def _few(self) -> bool:
        return len(self.hidden.measure[0]) <= _FEW

    def _far_tail(self, stage: int, highest: float, above: Floats) -> tuple[int, Rule]:
        """Return where the far tail of the hidden degrees starts, and a few points to stand for it.

        For β ≥ 1, a distant hub acts in proportion to its κ, so one point of equal mass and mean
        will do for a tail that holds few links. In the hot phase hubs can dominate.

        On the line a tail may thin out too slowly for that. There a hub closes triangles in
        proportion to κ (a − b κ^(1 − β)). Two points keep both these moments, for which the first
        may need a negative weight.
        """
        points, weights = self.hidden.measure
        thin = int(np.sum(above >= 0.1 ** (5 + stage))) if self.beta >= 1 else len(points)
        far = max(highest, math.log(self.hidden.mean)) + 12 * 1.3**stage
        start = min(thin, int(np.searchsorted(points, far))) if self.n == math.inf else thin
        points, weights = points[start:], weights[start:]
        if not len(points):
            return start, (points, weights)
        if start == thin:
            mass = weights.sum(keepdims=True)
            return start, (np.log(weights @ np.exp(points) / mass), mass)
        biased, rate = weights * np.exp(points), min(self.beta - 1, 1e3)
        gains = -np.expm1(-rate * (points - points[0]))
        if self.hidden.tail_rate is not None and len(points) > 1:
            gains[-1] = gains[-2] + (1 - gains[-2]) * rate / (rate + self.hidden.tail_rate)
        second = biased @ gains / -math.expm1(-rate * _TAIL_SPACING)
        nodes = points[0] + np.array([0, _TAIL_SPACING])
        return start, (nodes, np.array([biased.sum() - second, second]) * np.exp(-nodes))

    def _rule(self, stage: int, highest: float) -> Rule:
        """Return Gauss rules on panels of ln κ, for the neighbours of nodes up to `highest`."""
        if self._few:
            return self.hidden.measure
        points, weights = self.hidden.measure
        biased = weights * np.exp(points)  # Neighbours are met in proportion to κρ(κ).
        # The neighbours from each point on, relative to those from `highest` on.
        above = np.cumsum(biased[::-1])[::-1]
        above /= above[min(int(np.searchsorted(points, highest)), len(points) - 1)]
        end, tail = self._far_tail(stage, highest, above)
        points, biased, below = points[:end], biased[:end], np.cumsum(weights[:end])
        # p turns over within 1/β in ln κ. Averaging smooths a very sharp turn, which is capped.
        sharpness = min(max(1.0, self.beta), 7 * 1.3**stage)
        panels, start = [], int(np.searchsorted(below, 1e-10))
        while start < len(points):
            # Panels widen in the tails, where an error weighs little.
            ahead = np.searchsorted(points, points[start] + _WIDEST_PANEL, side="right") - 1
            importance = np.clip(min(above[start], 4 * below[ahead]), 1e-30, 1)
            width = min(_WIDEST_PANEL, 5 / (sharpness * importance ** (1 / 3)))
            stop = int(np.searchsorted(points, points[start] + width, side="right"))
            panels.append(gauss_rule((points[start:stop], biased[start:stop]), 5 + stage))
            start = stop
        nodes, shares = np.hstack(panels)
        if len(nodes) > _MAX_POINTS:
            raise ConvergenceError("the quadrature for the clustering needs too many points")
        return np.append(nodes, tail[0]), np.append(shares * np.exp(-nodes), tail[1])

    def _mean_probabilities(self, reaches: Floats) -> Floats:
        if self.n == math.inf:
            return np.exp(reaches) * line_integral(self.beta)
        if self.beta == math.inf:
            return np.exp(np.minimum(reaches, 0))
        logs = tabulated(lambda w: np.log(mean_probabilities(self.beta, w)), reaches.ravel(), 1e-9)
        return np.exp(np.minimum(logs, 0)).reshape(reaches.shape)

    def _triangles(self, reaches: Floats, wedges: Wedges, stage: int) -> Floats:
        if self.beta <= (_STEEP if len(reaches) <= _MANY else _STEEP_IF_MANY):
            return triangle_sums(self.beta, reaches, wedges, stage)
        from qnet.ensemble._clustering.cold_triangles import cold_triangle_sums  # It loads Numba.

        means = self._mean_probabilities(reaches)
        return cold_triangle_sums(self.beta, reaches, means, wedges, stage)

    def _at(self, rule: Rule, rows: Integers, stage: int, member: bool) -> Clustering:
        """Return both numbers for the nodes at the points `rows` of the rule."""
        (points, shares), on_line = rule, self.n == math.inf
        long_circle = -(2 * points.max() + 12 + 2 * stage)
        shift = long_circle if on_line else unit_reach(self.beta, self.n, self.log_mu)
        reaches = points[:, None] + points + shift
        if member:
            return self._among_given(reaches, rows, self.n * shares, stage)
        from scipy import special

        # Neighbours that draw their κ independently have c = ⟨p p p⟩ / ⟨p⟩².
        mean = self._mean_probabilities(reaches[rows]) @ shares
        wedges = Wedges(rows, (shares / mean[:, None])[None], np.ones_like(reaches))
        (values,) = self._triangles(reaches, wedges, stage)
        if self.n <= _POISSON_NODES:
            return values, special.betainc(2, self.n - 2, np.minimum(mean, 1))
        if not on_line:
            return values, special.gammainc(2, self.n * mean)
        per_kappa = self.log_mu + math.log(2 * line_integral(self.beta) * self.hidden.mean)
        return values, special.gammainc(2, np.exp(points[rows] + per_kappa))

    def _among_given(
        self, reaches: Floats, rows: Integers, counts: Floats, stage: int
    ) -> Clustering:
        """The neighbours are different nodes. A row's own node is taken out by a count of −1."""
        chances, signed = self._mean_probabilities(reaches[rows]), counts.copy()
        signed[rows] = -1
        distinct = 1 - np.diag(1 / signed)
        others = counts - (np.arange(len(counts)) == rows[:, None])
        points, weights = wedge_rule(chances, others, 16)
        if not self._few:
            rules = [gauss_rule(rule, 2 + stage) for rule in zip(points.T, weights.T, strict=True)]
            points, weights = np.array(rules).transpose(1, 2, 0)
        tilts = others / (1 - points[..., None] * chances)
        closed = self._triangles(reaches, Wedges(rows, tilts, distinct), stage)
        paths = (tilts * chances) @ distinct * (tilts * chances)
        linked = np.sum(weights * paths.sum(axis=-1), axis=0)
        return given_two_links(np.sum(weights * closed, axis=0), linked)

    def _converged(self, estimate: Callable[[int], Floats]) -> Floats:
        stages, tolerance = ((4, 6, 8, 12), 2e-7) if self._few else (range(6), 4e-4)
        what = "the quadrature for the clustering"
        values = refined(what, map(estimate, stages), relative_change, tolerance)
        return np.asarray(np.minimum(values, 1))

    def means(self) -> Floats:
        """Return the mean of c(κ) over the nodes with two links or more, and over all nodes."""
        return self._converged(self._means) if self._has_triangles else np.zeros(2)

    def rough_mean(self) -> float:
        """Return the first of `means` from one coarse stage, to a few parts in 1,000."""
        return float(self._means(2 * self._few)[0])

    def _means(self, stage: int) -> Floats:
        points, shares = rule = self._rule(stage, -math.inf)
        if self.hidden.given is None:
            values, linked = self._at(rule, np.arange(len(points)), stage, False)
        else:
            values, linked = self._at(*_with_own_nodes(rule, points), stage, True)
        return np.array([np.average(values, weights=w) for w in (shares * linked, shares)])

    def local(self, log_kappa: Floats, member: bool) -> Floats:
        """Return c(κ). A `member` of the given nodes is not its own neighbour."""

        def at(own: Floats, stage: int) -> Floats:
            return self._at(*_with_own_nodes(self._rule(stage, own.max()), own), stage, member)[0]

        def logs(points: Floats) -> Floats:
            parts = np.array_split(points, math.ceil(len(points) / _NODES_AT_ONCE))
            return np.concatenate([np.log(self._converged(partial(at, part))) for part in parts])

        if not self._has_triangles:
            return np.zeros_like(log_kappa)
        return np.asarray(np.exp(tabulated(logs, log_kappa, 1e-6 if self._few else 1e-3)))
