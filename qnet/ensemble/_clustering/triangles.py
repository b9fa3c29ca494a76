"""The chance T that three nodes at uniform angles form a triangle, summed over two of them.

Lengths are in units of n/2. With the three distances sorted as a ≤ b ≤ c,

    T = ½ Σ ∫₀¹ db ∫ da p(a) p(b) p(c),     c = min(a + b, 2 − a − b),     a ≤ min(b, 2 − 2b),

where the sum is over the six ways to give the distances to the links. As p is smooth between b and
2b, p(c) is interpolated there. Then a enters through a few moments only, and the sums over nodes
are matrix products. A steep p would need many points; `cold_triangles` takes over.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from qnet._core.progress import chunks
from qnet._core.types import Floats, Integers
from qnet._numerics.quadrature import Rule, even_edges, lagrange_basis, panel_rule, unit_rule
from qnet.ensemble.link_law import occupations

_TABLE_STEP = 0.15  # In the reduced energy, for the spline of the moments.
_BLOCK = 2**18  # Numbers in the arrays of one block.

# The weights of values of b; p(b); and for each term, the weighted p(a) and p(c).
Terms = tuple[Floats, Floats, Floats, Floats]


class Wedges(NamedTuple):
    """The weights of the neighbours j and k of the node `rows[r]`, in several sums s."""

    rows: Integers
    weights: Floats  # By s, r, and j or k.
    pair_weights: Floats  # By j and k.


def _log_rule(low: float, high: float, width: float, order: int) -> Rule:
    """Return a rule for ∫ dx from 0 to e^high, with panels even in ln x from `low` on."""
    logs, weights = panel_rule(even_edges(low, high, width), order)
    first, first_weights = panel_rule(np.array([0, math.exp(low)]), order)
    return np.append(first, np.exp(logs)), np.append(first_weights, weights * np.exp(logs))


def _shortest(beta: float, reach: float, depth: float, power: int) -> float:
    """Return the ln x below which x^(power − 1) p^power is smooth or negligible."""
    saturated = min(reach, 0) / min(1, beta) - depth / 2 if beta else -math.inf
    decay = max(power - 1, 1) - power * beta
    return max(saturated, -depth / decay if decay > 0 else -math.inf)


def _moments(
    beta: float, lowest: float, highest: float, count: int, order: int, depth: float
) -> Callable[[Floats], Floats]:
    """Return the function ∫₀¹ l(t) p(At) dt of the gap at A, for each Lagrange polynomial l.

    It will be asked for `count` gaps between `lowest` and `highest`.
    """
    slope, sharpness = min(1.0, beta), max(1.0, beta)
    low = _shortest(beta, -highest, 1.5 * depth, 1)
    near_one = panel_rule(np.exp(np.linspace(-3, 0, 5)), 10)
    fractions, weights = np.hstack([_log_rule(low - 3, -3, 4 / sharpness, 10), near_one])
    shares: Floats = lagrange_basis(fractions, order) * weights[:, None]
    drops = slope * np.log(fractions)

    def direct(gaps: Floats) -> Floats:
        return occupations(beta, gaps[..., None] + drops) @ shares

    lowest = max(lowest, -40 / sharpness)  # Below it, p is 1.
    grid = even_edges(lowest - 1, max(lowest, highest) + 1, _TABLE_STEP / sharpness)
    if count <= len(grid):
        return direct
    from scipy.interpolate import make_interp_spline

    table = np.vstack([direct(part) for part in np.array_split(grid, 16)])
    spline = make_interp_spline(grid, table, k=5)
    return lambda gaps: spline(np.maximum(gaps, lowest))


def _terms(beta: float, reaches: Floats, stage: int, size: int) -> Iterator[Terms]:
    """Yield the quadrature in blocks. The arrays run over b, then terms, then `reaches`.

    Parts of the integral that are smaller than about e^(−depth) are left out.
    """
    slope, width, depth = min(1.0, beta), 3 / max(1.0, beta), 10.0 + 2 * stage
    order, terms = 4 + stage, 3 + stage + (beta > 2)
    half = math.log(1 / 2)
    # The limit on a has corners at b = 1/2 and 2/3, and p needs panels in ln b and in ln(1 − b).
    near = _log_rule(_shortest(beta, reaches.min(), depth, 3) + half, half, width, order)
    middle = panel_rule(np.array([1 / 2, 2 / 3]), order)
    rests, rest_weights = _log_rule(-depth / 2 - 2, math.log(1 / 3), width, order)
    far, far_weights = np.hstack([middle, (1 - rests, rest_weights)])
    lengths, weights = np.hstack([near, (far, far_weights)])
    spans = np.minimum(lengths, 1 - lengths)
    fractions, shares = unit_rule(terms)

    def gaps(points: Floats) -> Floats:
        return slope * np.log(points)[..., None] - reaches

    def link(points: Floats) -> Floats:
        return occupations(beta, gaps(points))

    ends = gaps(spans[[spans.argmin(), spans.argmax()]])
    moments = _moments(beta, ends.min(), ends.max(), spans.size * reaches.size, terms, depth)
    step = max(1, _BLOCK // (size * terms))
    for start, stop in chunks("triangles", len(lengths), step, "point"):
        b, span = lengths[start:stop], spans[start:stop]
        short, c = moments(gaps(span)).swapaxes(1, 2), b[:, None] + span[:, None] * fractions
        yield weights[start:stop] * span, link(b), short, link(c)
    # The triangles that go round the circle, with a + b + c = 2.
    for start in range(0, len(far), step):
        b = far[start : start + step]
        span = np.minimum(2 * b - 1, 1 - b)
        a = (1 - b)[:, None] + span[:, None] * fractions
        short = link(a) * shares[:, None]
        yield far_weights[start : start + step] * span, link(b), short, link(2 - b[:, None] - a)


def triangle_sums(beta: float, reaches: Floats, wedges: Wedges, stage: int) -> Floats:
    """Return Σ_jk weights[s, r, j] weights[s, r, k] pair_weights[j, k] T(rows[r], j, k).

    `reaches` is the symmetric matrix of the nodes' reaches. Accuracy rises with `stage`.
    """
    count, (rows, weights, pair_weights) = len(reaches), wedges
    upper = np.triu_indices(count)
    index = np.empty((count, count), dtype=np.intp)
    index[upper] = index.T[upper] = np.arange(len(upper[0]))

    def spokes(values: Floats) -> Floats:
        chosen = values.take(index[rows], axis=-1)[..., None, :, :] * weights
        return chosen.reshape(*values.shape[:-1], -1, count)

    def rims(values: Floats) -> Floats:
        return values.take(index, axis=-1) * pair_weights

    total = np.zeros(weights.shape[0] * weights.shape[1])
    size = max(weights.size, reaches.size)
    for measure, middle, short, long in _terms(beta, reaches[upper], stage, size):
        by_middle, by_short, by_long = spokes(middle)[:, None], spokes(short), spokes(long)
        # Each of the three links in turn lies opposite the row's node. Mirror images cancel the ½.
        closed = by_short @ rims(middle)[:, None]
        closed += by_middle @ rims(short)
        closed *= by_long
        closed += (by_middle @ rims(long)) * by_short
        total += measure @ closed.sum(axis=1).sum(axis=-1)
    return total.reshape(weights.shape[:2])
