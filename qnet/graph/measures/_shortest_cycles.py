"""The shortest cycle through a link, by a breadth-first search from both of its ends.

A link is taken at its end of higher degree, the *hub*, whose neighbours are marked once for all its
links. Side 0 of the search grows from the other end, and side 1 from those neighbours.
"""

from typing import NamedTuple

import numpy as np

from qnet._core.types import Floats, Integers
from qnet._core.workers import run_whole
from qnet._numerics.compile import inline, kernel
from qnet.graph.core import Graph
from qnet.graph.measures import _resumable
from qnet.graph.measures._adjacency import Adjacency, Nodes, adjacency_of, degree_of, slots_of

_START, _STOP, _COST = range(3)  # The columns of `_Scratch.fronts`.


class _Scratch(NamedTuple):
    beside: Nodes  # By node: the last hub that had it as a neighbour.
    bridged: Nodes  # By node: a neighbour to which its link is known to be a bridge.
    seen: Integers  # By node: 2 × link + side, of the last search that reached it.
    through: Floats  # By node of degree 2: the length of its shortest cycle, or 0 if unknown.
    queues: Nodes  # By side: the nodes reached, in order.
    fronts: Integers  # By side: where its last layer lies in the queue, and that layer's links.


def find_cycle_lengths(graph: Graph, rows: Integers) -> Floats:
    """Return the length of the shortest cycle through each of these rows of ``graph.edges``."""
    n, adjacency = graph.n, adjacency_of(graph.edges, graph.n)
    pairs = graph.edges.take(rows, axis=0)
    degrees = np.diff(adjacency.starts).take(pairs)
    hubs = np.where(degrees[:, 0] > degrees[:, 1], pairs[:, 0], pairs[:, 1])
    order = run_whole(len(rows), np.sort, hubs.astype(np.int64) << 32 | np.arange(len(rows)))
    marks = *np.full((2, n), -1, np.int32), np.full(n, -1), np.zeros(n)
    scratch = _Scratch._make([*marks, np.empty((2, n), np.int32), np.empty((2, 3), np.int64)])
    lengths = np.zeros(len(rows))
    given = adjacency, pairs, order, lengths, scratch
    # A search across a bridge reads all of one side. Finding the bridges first reads the whole
    # graph, which pays only when the searches have cost as much.
    if _close(0, min(graph.edges.size, _resumable.WORK_PER_CALL), *given) < len(rows):
        run_whole(len(graph.edges), _mark_bridges, adjacency, scratch.bridged)
        _resumable.run_in_parts("cycles", len(rows), _close, *given)
    return lengths


@kernel
def _mark_bridges(graph: Adjacency, bridged: Nodes) -> None:
    """Mark each link of a depth-first tree that no other link from below it climbs past."""
    n = len(bridged)
    depths, onward = np.full(n, -1, np.int32), graph.starts.copy()
    path, reach = np.empty(n, np.int32), np.empty(n, np.int32)  # By depth.
    for root in range(n):
        if depths[root] >= 0:
            continue
        depth = depths[root] = reach[0] = 0
        path[0] = root
        while depth >= 0:
            node = path[depth]
            for slot in range(onward[node], graph.starts[node + 1]):
                other = graph.neighbours[slot]
                if depths[other] < 0:
                    onward[node], depth = slot + 1, depth + 1
                    path[depth], depths[other], reach[depth] = other, depth, depth
                    break
                if depths[other] != depth - 1:
                    reach[depth] = min(reach[depth], depths[other])
            else:
                depth -= 1
                if depth >= 0:
                    reach[depth] = min(reach[depth], reach[depth + 1])
                    if reach[depth + 1] > depth:
                        bridged[node] = path[depth]


@kernel
def _close(
    first: int,
    budget: int,
    graph: Adjacency,
    pairs: Nodes,
    order: Integers,
    lengths: Floats,
    scratch: _Scratch,
) -> int:
    """Find the lengths that are still 0, from `first` on, and return the place reached.

    The `order` holds the hub of a pair in its upper 32 bits, and its row in the lower.
    """
    fronts, marked_hub, hub_cost, work = scratch.fronts, -1, 0, 0
    for link in range(first, len(order)):
        if work > budget:
            return link
        hub, row = order[link] >> 32, order[link] & 0xFFFFFFFF
        end = pairs[row, 0] ^ pairs[row, 1] ^ hub
        is_bridge = scratch.bridged[end] == hub or scratch.bridged[hub] == end
        lengths[row] = np.inf if is_bridge else max(lengths[row], scratch.through[end])
        if lengths[row]:
            continue
        if marked_hub != hub:
            marked_hub, hub_cost = hub, 0
            for node in graph.neighbours[slots_of(graph, hub)]:
                scratch.beside[node] = hub
                hub_cost += degree_of(graph, node)
        scratch.seen[end], scratch.queues[0, 0] = 2 * link, end
        fronts[0, _START], fronts[0, _STOP], fronts[0, _COST] = 0, 1, 0
        fronts[1, _START], fronts[1, _STOP], fronts[1, _COST] = 0, 0, hub_cost
        length, met = 2.0, False
        while not met and length < np.inf:
            side = int(fronts[1, _COST] < fronts[0, _COST])
            met, steps = _add_layer(graph, hub, link, side, scratch)
            length, work = length + 1 if met or fronts[side, _COST] else np.inf, work + steps
        lengths[row] = length
        _copy_along_chain(graph, end, hub, length, scratch.through)
        _copy_along_chain(graph, hub, end, length, scratch.through)
    return len(order)


@inline
def _add_layer(
    graph: Adjacency, hub: int, link: int, side: int, scratch: _Scratch
) -> tuple[bool, int]:
    """Widen one side by a hop. Return whether it met the other, and the steps taken."""
    queue, front, seen = scratch.queues[side], scratch.fronts[side], scratch.seen
    filled, cost, steps = front[_STOP], 0, 0
    # The hub's side begins with an empty queue, and with the hub's neighbours as its layer.
    for node in queue[front[_START] : filled] if filled else graph.neighbours[slots_of(graph, hub)]:
        if side and node == scratch.queues[0, 0]:
            continue
        for other in graph.neighbours[slots_of(graph, node)]:
            steps += 1  # Not a whole degree at once: the sides may meet at a hub's first link.
            if seen[other] >= 2 * link:
                if seen[other] != 2 * link + side:
                    return True, steps
            elif scratch.beside[other] == hub:
                if side == 0:
                    return True, steps
            elif other != hub:
                seen[other], queue[filled] = 2 * link + side, other
                filled += 1
                cost += degree_of(graph, other)
    front[_START], front[_STOP], front[_COST] = front[_STOP], filled, cost
    return False, steps


@inline
def _copy_along_chain(
    graph: Adjacency, node: int, behind: int, length: float, through: Floats
) -> None:
    """Pass a length on through nodes of degree 2, whose two links lie on the same cycles."""
    while degree_of(graph, node) == 2 and not through[node]:
        through[node], first = length, graph.starts[node]
        node, behind = graph.neighbours[first] ^ graph.neighbours[first + 1] ^ behind, node
