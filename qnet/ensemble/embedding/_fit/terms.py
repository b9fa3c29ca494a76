"""Sums of the likelihood's terms over a list of other nodes, in vector instructions.

An angle is an unsigned 32-bit count of *ticks*, so that differences wrap round the circle by
themselves. Logarithms are in base 2, and good to about 10⁻⁵: compilers do not vectorise those of
the C library. A pair's log-odds are ``power · log₂(own · other) − β log₂ ticks``, where
power = max(1, β) and a node's *strength* is its κ times the square root of μ̂.
"""

import math
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from qnet._core.types import Floats
from qnet._numerics.compile import inline

Ticks: TypeAlias = NDArray[np.uint32]
Indices: TypeAlias = NDArray[np.uint32]  # Unsigned, which spares Numba its test for negative ones.
Singles: TypeAlias = NDArray[np.float32]

TICKS_PER_TURN = 2**32
_ZERO, _ONE = np.float32(0), np.float32(1)
_LEAST_EXPONENT = np.float32(-60)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127


vectorised = partial(inline, any_order=True)


def _series(function: Any) -> tuple[np.float32, ...]:
    """Return the six coefficients of a polynomial that follows `function` on [0, 1]."""
    series = Chebyshev.interpolate(function, 5, domain=[0, 1]).convert(kind=Polynomial)
    return tuple(series.coef.astype(np.float32))


_LOG_SERIES = _series(lambda x: np.log1p(x) / (x * math.log(2)))
_EXP_SERIES = _series(np.exp2)


class Law(NamedTuple):
    """The link probability of one node with any other."""

    beta: np.float32
    power: np.float32
    offset: np.float32  # The node's own part of the log-odds.


class Others(NamedTuple):
    """A list of nodes, or of groups that each stand for `counts` nodes."""

    angles: Ticks
    strengths: Singles  # The mean over a group.
    counts: Singles


def to_ticks(theta: Floats) -> Ticks:
    """Convert angles from radians."""
    return (theta * (TICKS_PER_TURN / math.tau)).astype(np.int64).astype(np.uint32)


def sort_nodes(angles: Ticks) -> Indices:
    """Return the nodes by rising angle, and by index in a tie, faster than `argsort` does."""
    keys = angles.astype(np.uint64) << np.uint64(32) | np.arange(len(angles), dtype=np.uint64)
    return np.sort(keys).astype(np.uint32)


@vectorised
def _horner(c: Any, x: Any) -> Any:
    return c[0] + x * (c[1] + x * (c[2] + x * (c[3] + x * (c[4] + x * c[5]))))


@vectorised
def log2(x: Any) -> Any:
    """Return the logarithm of a positive single-precision number."""
    bits = np.float32(x).view(np.int32)
    exponent = np.int32((bits >> _MANTISSA_BITS) - _EXPONENT_BIAS)
    fraction = np.int32(bits - (exponent << _MANTISSA_BITS)).view(np.float32) - _ONE
    return np.float32(exponent) + fraction * _horner(_LOG_SERIES, fraction)


@vectorised
def _lesser_odds(log_odds: Any) -> Any:
    """Return the odds of the less likely outcome."""
    x = max(-abs(log_odds), _LEAST_EXPONENT)
    whole = np.floor(x)
    scale = np.int32((np.int32(whole) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float32)
    return scale * _horner(_EXP_SERIES, x - whole)


@vectorised
def signed_distance(first: Any, second: Any) -> Any:
    """Return the ticks from `second` to `first`, the short way round."""
    return np.float32(np.int32(first - second))


@vectorised
def distance(first: Any, second: Any) -> Any:
    """Return the ticks between two angles, plus one so that there is a logarithm."""
    return abs(signed_distance(first, second)) + _ONE


@vectorised
def _log_odds(law: Law, angle: Any, others: Others, index: int) -> Any:
    length = log2(distance(angle, others.angles[index]))
    return law.offset + law.power * log2(others.strengths[index]) - law.beta * length


@vectorised
def link_cost(law: Law, angle: Any, others: Others, size: int) -> Any:
    """Return −Σ log₂ p over the first `size` of the others."""
    cost = _ZERO
    for index in range(size):
        log_odds = _log_odds(law, angle, others, index)
        odds = _lesser_odds(log_odds)
        cost += max(-log_odds, _ZERO) + odds * _horner(_LOG_SERIES, odds)
    return cost


@vectorised
def absence_cost(law: Law, angle: Any, others: Others, size: int) -> Any:
    """Return −Σ log₂(1 − p) and Σ p over the first `size` of the others, with their counts."""
    cost = links = _ZERO
    for index in range(size):
        log_odds = _log_odds(law, angle, others, index)
        odds = _lesser_odds(log_odds)
        count = others.counts[index]
        cost += count * (max(log_odds, _ZERO) + odds * _horner(_LOG_SERIES, odds))
        links += count * (_ONE if log_odds > _ZERO else odds) / (_ONE + odds)
    return cost, links


@vectorised
def expected_links(law: Law, angle: Any, others: Others, size: int) -> Any:
    """Return Σ p over the first `size` of the others."""
    links = _ZERO
    for index in range(size):
        log_odds = _log_odds(law, angle, others, index)
        odds = _lesser_odds(log_odds)
        links += (_ONE if log_odds > _ZERO else odds) / (_ONE + odds)
    return links


@vectorised
def nearness(angle: Any, others: Others, size: int, core: Any) -> Any:
    """Return Σ 1 / (distance + core) over the first `size` of the others."""
    total = _ZERO
    for index in range(size):
        total += _ONE / (distance(angle, others.angles[index]) + core)
    return total
