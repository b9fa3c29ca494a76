"""The sums of `triangles` for a steep link probability, at a cost free of β.

A link exists if its length is below a random range R, with ln R logistic about the reach. Given the
ranges of the two weaker links, the chance of a triangle is ½ [Φ(R + R′) − Φ(|R − R′|)], where Φ is
the third link's p integrated twice. That is smooth in both ranges, so few points average over them.
"""

import math
from functools import lru_cache

import numpy as np

from qnet._core.progress import each
from qnet._core.types import Floats, Integers
from qnet._numerics.compile import inline, kernel
from qnet._numerics.quadrature import unit_rule
from qnet.ensemble._clustering.triangles import Wedges
from qnet.ensemble.link_law import FROZEN_BETA, line_integral, mean_probabilities, occupations

_EDGE, _STEP = 30.0, 0.1  # Of the table of Φ/x², in the reduced energy.
_STRETCH = 7.0  # The logistic noise z of a range is integrated in t = tanh(z / _STRETCH).
_LN_TWO = 0.7  # Rounded up. Two links together span at most twice the longer.

# β; the ratios x/r between which Φ is tabulated; the slope and offset of Φ beyond; and the table.
Phi = tuple[float, float, float, float, float, Floats]
# For each pair of nodes: the reach, the mean probability, and the ranges with their chances.
Links = tuple[Floats, Floats, Floats, Floats]


@lru_cache(maxsize=4)
def _phi(beta: float) -> Phi:
    """The table has rows of Φ/x² and its change over one step, for cubic Hermite interpolation."""
    reduced, ratio = np.arange(-_EDGE, _EDGE + 2 * _STEP, _STEP), math.exp(_EDGE / beta)
    once = mean_probabilities(beta, -reduced / beta)
    twice = once - mean_probabilities(beta / 2, -2 * reduced / beta) / 2
    table = np.column_stack([twice, (once - 2 * twice) * (_STEP / beta)])
    return beta, 1 / ratio, ratio, line_integral(beta), line_integral(beta / 2) / 2, table


@inline
def _twice_integrated(x: float, scale: float, mean: float, phi: Phi) -> float:
    """Return Φ(x) for x up to 2, for a link with range `scale` and mean probability `mean`."""
    beta, low, high, slope, offset, table = phi
    wrapped = 2 * max(x - 1, 0) * mean
    x = min(x, 2 - x)
    if x <= low * scale:
        return wrapped + x * x / 2
    if x >= high * scale:
        return wrapped + scale * (slope * x - offset * scale)
    place = (beta * math.log(x / scale) + _EDGE) / _STEP
    row = int(place)
    t = place - row
    rise, left, right = table[row + 1, 0] - table[row, 0], table[row, 1], table[row + 1, 1]
    bend = (left - rise) * (1 - t) + (rise - right) * t
    return float(wrapped + x * x * (table[row, 0] + t * (rise + (1 - t) * bend)))


@inline
def _triangle(i: int, j: int, k: int, links: Links, phi: Phi, depth: float) -> float:
    """Return T for sorted nodes, so that jk is the strongest link, to about e^(−depth)."""
    reaches, means, ranges, chances = links
    if reaches[j, k] > min(reaches[i, k] + _LN_TWO, 0) + depth / (phi[0] - 1):
        return float(means[i, j] * means[i, k])  # The third link is certain.
    by_mean = min(reaches[i, k], 0) - reaches[i, j] > depth / 4  # As a far weaker link acts.
    scale, mean, total = math.exp(reaches[j, k]), means[j, k], 0.0
    for g in range(1 if by_mean else ranges.shape[2]):
        first, chance = (means[i, j], 1.0) if by_mean else (ranges[i, j, g], chances[i, j, g])
        for h in range(ranges.shape[2]):
            short, long = min(first, ranges[i, k, h]), max(first, ranges[i, k, h])
            widened = max(short, 1e-5 * long)  # The difference is linear here, and would cancel.
            outer = _twice_integrated(long + widened, scale, mean, phi)
            inner = _twice_integrated(long - widened, scale, mean, phi)
            total += chance * chances[i, k, h] * ((outer - inner) / 2 * (short / widened))
    return total


@kernel
def _add_triples(
    i: int, links: Links, phi: Phi, depth: float, row_of: Integers, wedges: Wedges, total: Floats
) -> None:
    """Count each triple i ≤ j ≤ k for each of its nodes. `row_of` is −1 for one not wanted."""
    _, weights, pair_weights = wedges
    for j in range(i, len(row_of)):
        for k in range(j, len(row_of)):
            if row_of[i] < 0 and row_of[j] < 0 and row_of[k] < 0:
                continue
            chance = _triangle(i, j, k, links, phi, depth)
            # A node that stands twice in the triple is counted once.
            second, third = row_of[j] if j > i else -1, row_of[k] if k > j else -1
            for row, a, b in ((row_of[i], j, k), (second, i, k), (third, i, j)):
                if row >= 0:
                    share = chance * (pair_weights[a, b] * (1 if a == b else 2))
                    for s in range(len(total)):
                        total[s, row] += share * weights[s, row, a] * weights[s, row, b]


def _range_rule(beta: float, reaches: Floats, means: Floats, order: int) -> tuple[Floats, Floats]:
    """Return ranges and their probabilities along a new axis. The last is the whole circle."""
    if beta >= FROZEN_BETA:
        return means[..., None].copy(), np.ones((*reaches.shape, 1))
    nodes, weights = unit_rule(order)
    reaches = reaches[..., None]
    span = 1 + np.tanh(np.maximum(-beta * reaches, -40) / _STRETCH)
    t = span * nodes - 1
    noise = _STRETCH * np.arctanh(t)
    ranges = np.exp(np.minimum(reaches + noise / beta, 0))
    chances = span * weights / ((1 - t * t) * np.cosh(noise / 2) ** 2)
    whole = occupations(beta, -reaches)
    # Scaling to the exact mean removes the leading error.
    moment = np.sum(chances * ranges, axis=-1, keepdims=True)
    chances *= np.maximum(means[..., None] - whole, 0) / moment
    return np.dstack([ranges, np.ones_like(whole)]), np.dstack([chances, whole])


def cold_triangle_sums(
    beta: float, reaches: Floats, means: Floats, wedges: Wedges, stage: int
) -> Floats:
    """Return what `triangle_sums` does, for nodes sorted by κ with mean link probabilities."""
    beta, count = min(beta, FROZEN_BETA), len(reaches)
    links = reaches, means, *_range_rule(beta, reaches, means, 8 + stage * max(2, 3 * stage - 7))
    row_of, total = np.full(count, -1), np.zeros(wedges.weights.shape[:2])
    row_of[wedges.rows] = np.arange(len(wedges.rows))
    for i in each("triangles", range(count), 1 if count > 32 else count):
        _add_triples(i, links, _phi(beta), 10.0 + 2 * stage, row_of, wedges, total)
    return total
