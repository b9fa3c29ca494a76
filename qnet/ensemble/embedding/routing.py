"""Greedy routing: each node passes a message to its neighbour nearest the target."""

import math

import numpy as np

from qnet._core.progress import chunks
from qnet._core.types import Floats, Integers
from qnet._core.value import Value
from qnet._numerics.compile import inline, kernel
from qnet.ensemble.embedding.placement import Neighbours, Placement, degree, gap, slots
from qnet.graph.core import Graph
from qnet.graph.measures.connectivity import components

_LINKS_PER_CALL = 2**26  # On a ring with no hub, one message may read nearly all the links.


class Routing(Value):
    """What became of the messages that `Embedding.greedy_routing` sent.

    Attributes
    ----------
    pairs : ndarray of shape (m, 2)
        The indices of each message's source and target.
    hops : ndarray
        The links that each message crossed, or ∞ if it did not arrive.
    stretches : ndarray
        Its hops over those of a shortest path, or NaN if it did not arrive.
    """

    _fields = ("pairs", "hops", "stretches")
    pairs: Integers
    hops: Floats
    stretches: Floats

    @property
    def success_rate(self) -> float:
        """The share of the messages that arrived."""
        return float(np.isfinite(self.hops).mean())

    @property
    def stretch(self) -> float:
        """The mean stretch of the messages that arrived, or NaN if none did."""
        return float(np.nanmean(self.stretches)) if self.success_rate else math.nan

    def __repr__(self) -> str:
        return (
            f"Routing(pairs={len(self.pairs)}, success_rate={self.success_rate:.4g}, "
            f"stretch={self.stretch:.4g})"
        )


def connected_pairs(graph: Graph, count: int, generator: np.random.Generator) -> Integers:
    """Draw from the ordered pairs of distinct nodes that a path joins, all equally likely."""
    if len(graph.edges) == 0:
        raise ValueError("routing needs a graph with at least one link")
    component = components(graph)
    sizes = np.bincount(component)
    weights = sizes * (sizes - 1.0)
    chosen = generator.choice(len(sizes), count, p=weights / weights.sum())
    source = generator.integers(sizes[chosen])
    target = (source + generator.integers(1, sizes[chosen])) % sizes[chosen]
    firsts = np.cumsum(sizes) - sizes
    places: Integers = firsts[chosen, None] + np.c_[source, target]
    return np.argsort(component, kind="stable")[places]


@inline
def _next_hop(placed: Placement, links: Neighbours, node: int, target: int) -> int:
    """Return the neighbour nearest `target`, the lowest if they tie, or −1 if there is none."""
    best, least = -1, math.inf
    for neighbour in links.nodes[slots(links, node)]:
        if neighbour == target:
            return target
        distance = gap(placed, neighbour, target, 0)
        if distance < least:
            best, least = neighbour, distance
    return best


@inline
def _greedy_hops(placed: Placement, links: Neighbours, source: int, target: int) -> float:
    """Return the hops to `target`, or ∞. A walk that does not arrive ends in a step back."""
    previous, node, hops = -1, source, 0.0
    while node != target:
        following = _next_hop(placed, links, node, target)
        if following < 0 or following == previous:
            return math.inf
        previous, node, hops = node, following, hops + 1
    return hops


@kernel
def _shortest_hops(
    links: Neighbours, pair: Integers, bound: float, stamp: int, seen: Integers, queues: Integers
) -> float:
    """Return the distance of a pair that is at most `bound` apart, by a search from both ends.

    The side whose rim has fewer links goes next. Its nodes get `stamp` or `stamp` + 1 in `seen`.
    """
    heads, tails, work = [0, 0], [1, 1], [degree(links, pair[0]), degree(links, pair[1])]
    for side in range(2):
        queues[side, 0], seen[pair[side]] = pair[side], stamp + side
    for hops in range(1, int(bound)):
        side = int(work[1] < work[0])
        rim = queues[side, heads[side] : tails[side]]
        heads[side], work[side] = tails[side], 0
        for node in rim:
            for neighbour in links.nodes[slots(links, node)]:
                if seen[neighbour] == stamp + 1 - side:
                    return float(hops)
                if seen[neighbour] < stamp:
                    seen[neighbour], queues[side, tails[side]] = stamp + side, neighbour
                    tails[side] += 1
                    work[side] += degree(links, neighbour)
    return bound


@kernel
def _send(
    placed: Placement,
    links: Neighbours,
    pairs: Integers,
    start: int,
    stop: int,
    work: Integers,
    out: Floats,
) -> None:
    """Write the hops and stretch of some pairs. `work` holds the marks and queues of the search."""
    for row in range(start, stop):
        out[0, row] = hops = _greedy_hops(placed, links, pairs[row, 0], pairs[row, 1])
        if hops < math.inf:
            out[1, row] = hops / _shortest_hops(links, pairs[row], hops, 2 * row, work[0], work[1:])


def route(placed: Placement, links: Neighbours, pairs: Integers) -> Routing:
    """Send a message between each of `pairs`, on the first draw of `placed`."""
    out, work = np.full((2, len(pairs)), math.nan), np.full((3, len(placed.angles)), -1, np.int32)
    size = 1 + _LINKS_PER_CALL // (1 + len(links.nodes))
    for start, stop in chunks("routing", len(pairs), size, "pair"):
        _send(placed, links, pairs, start, stop, work, out)
    return Routing._trusted(pairs=pairs, hops=out[0], stretches=out[1])
