"""The compiled state of a rewiring chain, and the one swap that every move ends in.

The 2E ends of the links are laid out in the angular order of their nodes, and a graph is the array
`mate` that pairs them. A swap gives an end a new mate, and pairs the two ends that are left.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import LANES, Stream, lanes_within, prefetch, random_uniform
from qnet.ensemble.circle import separation

# For each end: its node's angle, and the run of ends that its node owns.
END = np.dtype([("angle", np.float64), ("first", np.uint32), ("degree", np.uint32)])
Indices: TypeAlias = NDArray[np.uint32]
# An integer of any width. Indices stay unsigned, which spares Numba its test for negative ones.
Whole: TypeAlias = Any

SHORTEST_ARC = 1e-150  # Arcs count as at least this, so that a product of two cannot underflow.
_LOG2_ERROR = 0.0861  # The most by which `_rough_log2` falls short.
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023  # The layout of a float64.

_separation = inline(separation, nan_free=True)


class State(NamedTuple):
    """A graph on fixed angles, and the random stream that rewires it.

    A hub is a node with at least 2^`hub_bits` ends. No two hubs then have the same
    ``first >> hub_bits``, and that number is the hub's row and column in the bit matrix
    `hub_links`, which says at once whether two hubs are linked. It is empty if there is no hub.
    """

    ends: Any  # An array of END.
    mate: Indices
    hub_bits: int
    hub_links: NDArray[np.uint8]
    stream: Stream
    spare: Indices  # Working space: two rows, with an entry for each end.


@inline
def octave_of(number: Whole) -> Whole:
    """Return ⌊log₂ number⌋."""
    return (np.float64(number).view(np.int64) >> _FRACTION_BITS) - _EXPONENT_BIAS


@inline
def _rough_log2(value: float) -> float:
    """Return log₂ exactly at the powers of two, and a straight line between them."""
    return np.float64(value).view(np.int64) * 2.0**-_FRACTION_BITS - _EXPONENT_BIAS


@inline
def _arc(state: State, a: Whole, b: Whole) -> Any:
    return max(_separation(state.ends[a].angle, state.ends[b].angle), SHORTEST_ARC)


@inline
def prefetch_end(state: State, end: Whole) -> None:
    """Start loading what a swap reads of this end."""
    prefetch(state.ends, np.int64(end))
    prefetch(state.mate, np.int64(end))


@inline
def _hub_bit(state: State, a: Whole, b: Whole) -> tuple[Whole, Whole, Whole]:
    """Return the row, the byte and the mask of the bit for the hubs that own these two ends."""
    one, other = state.ends[a].first >> state.hub_bits, state.ends[b].first >> state.hub_bits
    row, column = min(one, other), max(one, other)
    return row, column >> 3, 1 << (column & 7)


@inline
def _toggle_if_hubs(state: State, a: Whole, b: Whole) -> None:
    """Record that a link between the nodes of two ends has been made or broken."""
    if min(state.ends[a].degree, state.ends[b].degree) >> state.hub_bits:
        row, byte, mask = _hub_bit(state, a, b)
        state.hub_links[row, byte] ^= mask


@inline
def _cannot_link(state: State, a: Whole, b: Whole) -> Whole:
    """Tell whether the nodes of two ends are the same or already linked."""
    ends = state.ends
    few, many = (a, b) if ends[a].degree <= ends[b].degree else (b, a)
    start, left = np.int64(ends[few].first), np.int64(ends[few].degree)
    low, width = ends[many].first, ends[many].degree
    found = np.int64(start == low)
    # Look among the mates of the smaller node for an end of the larger, unless both are hubs.
    while left > LANES:
        if left >> state.hub_bits:
            row, byte, mask = _hub_bit(state, a, b)
            return found | state.hub_links[row, byte] & mask != 0
        found |= lanes_within(state.mate, start, low, width)
        start, left = start + LANES, left - LANES
    return found | lanes_within(state.mate, start, low, width) & ((1 << left) - 1) != 0


@inline
def try_swap(state: State, a: Whole, b: Whole, beta: float, log2_hastings: float) -> bool:
    """Link a to b, and their mates to each other, if Metropolis and Hastings allow."""
    ends, mate = state.ends, state.mate
    c, d = mate[a], mate[b]
    old, new = _arc(state, a, c) * _arc(state, b, d), _arc(state, a, b) * _arc(state, c, d)
    chance = 1.0 - random_uniform(state.stream)
    # Bounds on the logarithms settle most attempts, and the rest take the true ones.
    rough = beta * (_rough_log2(old) - _rough_log2(new)) + log2_hastings - _rough_log2(chance)
    error = _LOG2_ERROR * (beta + 1)
    if rough < -error or _cannot_link(state, a, b) | _cannot_link(state, c, d):
        return False
    if not (rough > error or beta * math.log2(old / new) + log2_hastings >= math.log2(chance)):
        return False
    mate[a], mate[b], mate[c], mate[d] = b, a, d, c
    # Each of the four links joins a or d to b or c.
    if len(state.hub_links) and (
        min(ends[a].degree | ends[d].degree, ends[b].degree | ends[c].degree) >> state.hub_bits
    ):
        for one, other in ((a, c), (b, d), (a, b), (c, d)):
            _toggle_if_hubs(state, one, other)
    return True


@inline
def mean_log_arc(state: State) -> float:
    """Return ⟨ln Δθ⟩ over the links, as the logarithm of one product that is kept in range."""
    exponent, product = np.int64(0), 1.0
    for end in range(len(state.ends)):
        prefetch(state.ends, np.int64(state.mate[end + LANES]))
        product *= _arc(state, end, state.mate[end])
        if end & 1:
            excess = octave_of(product)
            exponent += excess
            bits = np.float64(product).view(np.int64)
            product = np.int64(bits - (excess << _FRACTION_BITS)).view(np.float64)
    return (exponent * math.log(2) + math.log(product)) / len(state.ends)


@kernel
def pair_ends(state: State, nodes: Indices, free: Indices) -> None:
    """Enter the links, given as their nodes in turn. `free` holds each node's first end."""
    for index in range(0, len(nodes), 2):
        a, b = free[nodes[index]], free[nodes[index + 1]]
        state.mate[a], state.mate[b] = b, a
        free[nodes[index]] += 1
        free[nodes[index + 1]] += 1
    for end in range(len(state.ends)):
        if state.ends[end].degree >> state.hub_bits and end < state.mate[end]:
            _toggle_if_hubs(state, end, state.mate[end])


@kernel
def list_links(mate: Indices, owner: NDArray[np.int32], edges: NDArray[np.int32]) -> None:
    """Fill `edges` with the owners of each pair of ends. It needs one spare row."""
    link = 0
    for end in range(len(owner)):
        edges[link, 0], edges[link, 1] = owner[end], owner[mate[end]]
        link += end < mate[end]
