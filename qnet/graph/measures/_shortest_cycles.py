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
from qnet.graph.measures._adjacency import (
    Adjacency,
    Nodes,
    adjacency_by_degree,
    count_below,
    degree_of,
    slots_of,
)
from qnet.graph.measures._resumable import run_in_parts

_UNWANTED, _UNKNOWN = -1.0, 0.0  # In the array of lengths.
_START, _STOP, _COST = range(3)  # The columns of `_Scratch.fronts`.


class _Scratch(NamedTuple):
    beside: Integers  # By node: the last hub that had it as a neighbour.
    seen: Integers  # By node: 2 × slot + side, of the last search that reached it.
    queues: Nodes  # By side: the nodes reached, in order.
    fronts: Integers  # By side: where its last layer lies in the queue, and that layer's links.


def find_cycle_lengths(graph: Graph, rows: Integers) -> Floats:
    """Return the length of the shortest cycle through each of these rows of ``graph.edges``."""
    lengths = np.full(len(graph.edges), _UNWANTED)
    lengths[rows] = _UNKNOWN
    adjacency = adjacency_by_degree(graph)
    # A search across a bridge would never meet.
    run_whole(len(lengths), _mark_bridges, adjacency, lengths)
    beside, seen = np.full((2, graph.n), -1)
    scratch = _Scratch(beside, seen, np.empty((2, graph.n), np.int32), np.empty((2, 3), np.int64))
    run_in_parts("cycles", graph.edges.size, _close, adjacency, lengths, scratch)
    return lengths[rows]


@kernel
def _mark_bridges(graph: Adjacency, lengths: Floats) -> None:
    """Give ∞ to each link of a depth-first tree that no other link from below it climbs past."""
    n = len(graph.starts) - 1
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
                        lengths[graph.links[onward[path[depth]] - 1]] = np.inf


@kernel
def _close(first: int, budget: int, graph: Adjacency, lengths: Floats, scratch: _Scratch) -> int:
    """Find the unknown lengths of the links from slot `first` on, and return the slot reached."""
    fronts = scratch.fronts
    hub = count_below(graph.starts, first + 1) - 1
    marked_hub, hub_cost, work = -1, 0, 0
    for slot in range(first, len(graph.links)):
        if work > budget:
            return slot
        while graph.starts[hub + 1] <= slot:
            hub += 1
        end = int(graph.neighbours[slot])
        if end > hub or lengths[graph.links[slot]] != _UNKNOWN:
            continue
        if marked_hub != hub:
            marked_hub, hub_cost = hub, 0
            for node in graph.neighbours[slots_of(graph, hub)]:
                scratch.beside[node] = hub
                hub_cost += degree_of(graph, node)
        scratch.seen[end], scratch.queues[0, 0] = 2 * slot, end
        fronts[0, _START], fronts[0, _STOP], fronts[0, _COST] = 0, 1, 0
        fronts[1, _START], fronts[1, _STOP], fronts[1, _COST] = 0, 0, hub_cost
        length, met = 2, False
        while not met:
            cheaper = int(fronts[1, _COST] < fronts[0, _COST])
            met, steps = _add_layer(graph, hub, slot, cheaper, scratch)
            length, work = length + 1, work + steps
        lengths[graph.links[slot]] = length
        _copy_along_chain(graph, end, hub, length, lengths)
        _copy_along_chain(graph, hub, end, length, lengths)
    return len(graph.links)


@inline
def _add_layer(
    graph: Adjacency, hub: int, slot: int, side: int, scratch: _Scratch
) -> tuple[bool, int]:
    """Widen one side by a hop. Return whether it met the other, and the steps taken."""
    queue, front, seen = scratch.queues[side], scratch.fronts[side], scratch.seen
    filled, cost, steps = front[_STOP], 0, 0
    # The hub's side begins with an empty queue, and with the hub's neighbours as its layer.
    for node in queue[front[_START] : filled] if filled else graph.neighbours[slots_of(graph, hub)]:
        if side and node == graph.neighbours[slot]:
            continue
        steps += degree_of(graph, node)
        for other in graph.neighbours[slots_of(graph, node)]:
            if seen[other] >= 2 * slot:
                if seen[other] != 2 * slot + side:
                    return True, steps
            elif scratch.beside[other] == hub:
                if side == 0:
                    return True, steps
            elif other != hub:
                seen[other], queue[filled] = 2 * slot + side, other
                filled += 1
                cost += degree_of(graph, other)
    front[_START], front[_STOP], front[_COST] = front[_STOP], filled, cost
    return False, steps


@inline
def _copy_along_chain(
    graph: Adjacency, node: int, behind: int, length: int, lengths: Floats
) -> None:
    """Pass a length on through nodes of degree 2, whose two links lie on the same cycles."""
    starts, neighbours = graph.starts, graph.neighbours
    while degree_of(graph, node) == 2:
        onward = starts[node] + (neighbours[starts[node]] == behind)
        if lengths[graph.links[onward]] > _UNKNOWN:
            break
        lengths[graph.links[onward]] = length
        node, behind = int(neighbours[onward]), node
