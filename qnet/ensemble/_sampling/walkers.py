"""The kernel that draws the links of an S¹ graph.

The nodes come in layers of similar κ, lightest first, each in angular order. Every node sends one
*walker* forwards through its own layer, and one each way through every lighter layer, so that
each pair is passed once, the short way round. The link probability with the layer's largest κ at
the last landing bounds that of all the nodes ahead. The walker skips a geometric number of nodes
under this bound, lands, and links with probability p / bound. So every pair links independently
with its own p, and the work is a few landings for each link.

Many walkers advance together, one in each *lane*. Their arithmetic then runs as vector
instructions and their cache misses overlap. Compilers do not vectorise the C library's log and
exp, so this file has its own, good to a few units in the last place.
"""

import math
from functools import partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._core.types import Floats, Integers
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import Stream, prefetch, random_bits
from qnet.ensemble.circle import separation

_LANES = 128  # So few that the table stays in the first-level cache.
_ROW = _LANES + 8  # Rows that were a power of two apart would evict one another.

# The rows of the table of lanes, as offsets: constants prove to the compiler that none overlap.
_rows = count(0, _ROW)
# A walker's state: the node that sent it, the layer that it walks, and how far it has come.
# _POSITION is within the layer, and below 0 or from its size up once the walker has crossed θ = 0.
# _AHEAD counts the nodes that it has not yet passed, and is negative once it has finished.
_SOURCE, _THETA, _KAPPA = islice(_rows, 3)
_LAYER_KAPPA, _LAYER_START, _LAYER_SIZE = islice(_rows, 3)
_DIRECTION, _POSITION, _AHEAD, _TARGET, _BOUND = islice(_rows, 5)
# Values of one round: the node landed on, and the decision.
_TARGET_THETA, _TARGET_KAPPA, _TARGET_NAME = islice(_rows, 3)
_ODDS, _BOUND_ODDS, _UNIFORM, _WAIT, _HAZARD, _LINKED = islice(_rows, 6)
_TABLE_SIZE = next(_rows)

_CERTAIN = 1e300  # Odds, or a β, that no random number can tell from infinity.
# ln 2 in two parts, of which the first has an exact product with any exponent.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ATANH_SERIES = tuple(2 / (2 * power + 1) for power in range(10))
_EXP_TAIL_SERIES = tuple(1 / math.factorial(power) for power in range(3, 13))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest integer in the low bits.

_separation = inline(separation, nan_free=True)

THETA, KAPPA, NAME = range(3)  # The columns of `Layers.nodes`. A name is an index in the graph.
Names = NDArray[np.int32]


class Layers(NamedTuple):
    """The nodes in layers of similar κ, lightest first, each in angular order."""

    nodes: Floats  # With θ as the only column, they share one κ and are named by their row.
    starts: Integers
    largest_kappas: Floats
    # For each node in turn, and each lighter layer, the first row there that lies ahead of it.
    ahead: NDArray[np.int32]


@partial(inline, any_order=True)  # It fuses each product with its sum.
def _polynomial(c: tuple[float, ...], x: float) -> float:
    """Sum ten terms by Estrin's scheme, whose steps do not wait on one another."""
    x2 = x * x
    x4 = x2 * x2
    middle = (c[2] + c[3] * x) + (c[4] + c[5] * x) * x2
    top = (c[6] + c[7] * x) + (c[8] + c[9] * x) * x2
    return c[0] + (c[1] * x + (middle + top * x4) * x2)


@kernel
def log_in_place(values: Floats) -> None:
    """Take the logarithm of each number. That of 0 is a finite stand-in for −∞."""
    for index in range(len(values)):
        bits = np.float64(values[index]).view(np.int64)
        exponent = (bits - _ROOT_HALF_BITS) >> 52
        mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
        ratio = (mantissa - 1) / (mantissa + 1)
        twos = np.float64(np.int32(exponent))
        rest = ratio * _polynomial(_ATANH_SERIES, float(ratio * ratio)) + twos * _LN2_LOW
        values[index] = twos * _LN2_HIGH + rest if bits else -_CERTAIN


@kernel
def exp_in_place(values: Floats, factor: float) -> None:
    """Take exp(factor × value), with the argument held between ±690."""
    for index in range(len(values)):
        x = min(max(values[index] * factor, -690.0), 690.0)
        shifted = x * (1 / math.log(2)) + _ROUNDER
        twos = shifted - _ROUNDER
        scale = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
        rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
        tail = rest * rest * (0.5 + rest * _polynomial(_EXP_TAIL_SERIES, rest))
        values[index] = scale * (1 + (rest + tail))


@inline
def power_bound(base: float, exponent: float) -> float:
    """Return at least base^exponent, for a negative exponent, held between 2^±995.

    The high word of a float is nearly its log₂. Parabolas that stay on the safe side mend the
    rest, to 1.4% in the base and 0.8% in the result.
    """
    line = np.int32(np.float64(base).view(np.int64) >> 32) * 2.0**-20 - 1023
    part = line - np.floor(line)
    log2 = min(max(exponent * (line + 0.278 * part * (1 - part)), -995.0), 995.0)
    part = log2 - np.floor(log2)
    high_word = np.int32((log2 - 0.306 * part * (1 - part) + 1023) * 2.0**20 + 2)
    return float(np.int64(np.int64(high_word) << 32).view(np.float64))


@inline
def _open_uniform(bits: np.uint64) -> float:
    """Return a uniform number strictly between 0 and 1."""
    one_to_two = np.uint64(bits >> np.uint64(12) | np.uint64(1023 << 52)).view(np.float64)
    return float(one_to_two - (1 - 2.0**-53))


@inline
def _wrapped(position: float, size: float) -> float:
    """Return a position within its layer, for a walker that may have crossed θ = 0."""
    return position + (size * (position < 0) - size * (position >= size))


@inline
def _decide(
    table: Floats, busy: int, beta: float, mu_hat: float, radius: float, equal: bool
) -> None:
    """Decide each walker's link, and find the bound on the odds of the nodes beyond."""
    cold = beta > 1
    for k in range(busy):
        here, there = table[_THETA + k], table[_TARGET_THETA + k]
        angle = _separation(here, there)
        crossed = (table[_POSITION + k] < 0) | (table[_POSITION + k] >= table[_LAYER_SIZE + k])
        within_half = (angle == abs(here - there)) != crossed
        table[_AHEAD + k] = table[_AHEAD + k] if within_half else -1.0
        arc = radius * angle
        reach = mu_hat * (table[_KAPPA + k] * table[_TARGET_KAPPA + k])
        layer_reach = mu_hat * (table[_KAPPA + k] * table[_LAYER_KAPPA + k])
        # The odds p / (1 − p) are (arc / reach)^(−β) when cold, and reach × arc^(−β) when hot.
        table[_ODDS + k] = arc / (reach if cold else 1.0)
        table[_BOUND_ODDS + k] = arc / layer_reach
        table[_TARGET_KAPPA + k] = 1.0 if cold else reach
        table[_HAZARD + k] = 1.0 if cold else layer_reach
        table[_LINKED + k] = within_half & ((beta < np.inf) | (arc < reach))
    odds = table[_ODDS : _ODDS + busy]
    log_in_place(odds)
    exp_in_place(odds, -min(beta, _CERTAIN))
    for k in range(busy):
        power = table[_ODDS + k]
        bound_power = power_bound(table[_BOUND_ODDS + k], -min(beta, _CERTAIN))
        actual = min(power * table[_TARGET_KAPPA + k], _CERTAIN)
        accepted = table[_UNIFORM + k] * table[_BOUND + k] * (1 + actual) <= actual
        table[_LINKED + k] *= accepted
        bound = min((bound_power if cold & (not equal) else power) * table[_HAZARD + k], _CERTAIN)
        table[_BOUND_ODDS + k], table[_HAZARD + k] = bound, 1 + bound


@inline
def _skip(table: Floats, busy: int) -> None:
    """Move each walker past ⌊ln u / ln(1 − bound)⌋ nodes to its next landing."""
    log_in_place(table[_HAZARD : _HAZARD + busy])
    for k in range(busy):
        odds = table[_BOUND_ODDS + k]
        miss = 1 / (1 + odds)
        # The second term restores what rounding 1 + odds lost.
        hazard = table[_HAZARD + k] + (odds - ((1 + odds) - 1)) * miss
        step = np.floor(min(-table[_WAIT + k] / hazard, 2.0**32)) + 1
        position = table[_POSITION + k] + table[_DIRECTION + k] * step
        table[_BOUND + k] = odds * miss
        table[_AHEAD + k] -= step
        table[_POSITION + k] = position
        table[_TARGET + k] = table[_LAYER_START + k] + _wrapped(position, table[_LAYER_SIZE + k])


@inline
def _close_up(table: Floats, busy: int, idle: NDArray[np.uint8]) -> int:
    """Move the last walkers into the idle lanes, and return how many lanes stay busy."""
    for lane in idle[::-1]:
        k, busy = np.int64(lane), busy - 1
        for row in range(_SOURCE, _TARGET_THETA, _ROW):
            table[row + k] = table[row + busy]
    return busy


@inline
def _draw_numbers(table: Floats, busy: int, streams: NDArray[np.uint64]) -> None:
    """Give each walker a uniform number for its link, and the logarithm of one for its skip."""
    for k in range(busy):
        table[_UNIFORM + k] = _open_uniform(random_bits(streams[:, k]))
        table[_WAIT + k] = _open_uniform(random_bits(streams[:, k]))
    log_in_place(table[_WAIT : _WAIT + busy])


@kernel
def walk(
    layers: Layers, beta: float, mu_hat: float, block: Integers, stream: Stream, links: Names
) -> Names:
    """Return the names at the ends of the links made by the nodes between the two rows of `block`.

    `links` is working space, which is replaced if it proves too small.
    """
    source, stop = block
    nodes, starts, layer_kappas, ahead = layers
    table, equal = np.zeros(_TABLE_SIZE), nodes.shape[1] == 1
    streams = np.empty((4, _ROW), np.uint64)
    for word in range(4):
        for k in range(_LANES):
            streams[word, k] = random_bits(stream)
    idle = np.empty(_LANES, np.uint8)
    for k in range(_LANES):
        idle[k] = k
    busy = idlers = _LANES
    # `own` is the source's layer, and its walkers set out in turn: two for each lighter layer.
    filled = own = turn = 0
    entry = 0  # The next in `ahead`.
    for lighter in range(len(layer_kappas)):  # Earlier nodes have one for each lighter layer.
        entry += lighter * max(min(source, starts[lighter + 1]) - starts[lighter], 0)
    while True:
        # Give the idle lanes new walkers, or close them up when there are none left.
        for rank in range(idlers):
            if source == stop:
                busy = _close_up(table, busy, idle[rank:idlers])
                break
            while source >= starts[np.uint64(own + 1)]:
                own += 1
            k, layer, backwards = int(np.int64(idle[rank])), np.uint32(turn >> 1), turn & 1
            start, size, row = starts[layer], starts[layer + 1] - starts[layer], np.uint64(source)
            first = source + 1 if layer == own else ahead[np.uint64(entry)]
            position = first - start - backwards
            entry += backwards
            table[_SOURCE + k] = source if equal else nodes[row, NAME]
            table[_KAPPA + k] = layer_kappas[0] if equal else nodes[row, KAPPA]
            table[_THETA + k], table[_LAYER_KAPPA + k] = nodes[row, THETA], layer_kappas[layer]
            table[_LAYER_START + k], table[_LAYER_SIZE + k] = start, size
            table[_DIRECTION + k], table[_POSITION + k] = 1 - 2 * backwards, position
            table[_AHEAD + k], table[_BOUND + k] = size - 1 - (layer == own), 1.0
            table[_TARGET + k] = start + _wrapped(position, size)
            prefetch(nodes, nodes.shape[1] * (first + 2))
            turn += 1
            if layer == own:
                source, turn = source + 1, 0
        if busy == 0:
            break

        # Every walker lands, decides its link, and skips on.
        lanes = (busy + 7) & -8  # Whole vectors are quicker than a remainder.
        _draw_numbers(table, lanes, streams)
        if filled + 2 * busy > len(links):
            larger = np.empty(2 * (filled + 2 * busy), np.int32)
            for end in range(filled):
                larger[end] = links[end]
            links = larger
        for k in range(busy):
            row = np.uint64(np.int64(table[_TARGET + k]))
            table[_TARGET_THETA + k] = nodes[row, THETA]
            table[_TARGET_KAPPA + k] = table[_LAYER_KAPPA + k] if equal else nodes[row, KAPPA]
            table[_TARGET_NAME + k] = table[_TARGET + k] if equal else nodes[row, NAME]
        _decide(table, lanes, beta, mu_hat, len(nodes) / math.tau, equal)
        _skip(table, lanes)

        # Record the links and the finished walkers. Each write is kept only if its count advances.
        idlers = 0
        for k in range(busy):
            links[np.uint64(filled)] = np.int32(table[_SOURCE + k])
            links[np.uint64(filled + 1)] = np.int32(table[_TARGET_NAME + k])
            filled += 2 * int(table[_LINKED + k])
            finished = table[_AHEAD + k] < 0
            idle[np.uint64(idlers)] = k
            idlers += finished
            landing = np.int64(table[_TARGET + k]) * (not finished) * nodes.shape[1]
            prefetch(nodes, landing)
            prefetch(nodes, landing + NAME)  # A row may span two lines of the cache.
    return links[:filled]
