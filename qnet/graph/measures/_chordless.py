"""Counting chordless pentagons, each from its last node, the *top*.

An earlier node two hops from the top is *far*, and its *gates* are the earlier nodes between them.
A pentagon is a link between two far nodes, each with a gate that the other lacks, the two gates
unlinked.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qnet._core.types import Floats, Integers
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import Stream, new_stream, random_uniform
from qnet.graph.core import Graph
from qnet.graph.measures import _resumable
from qnet.graph.measures._adjacency import (
    Adjacency,
    Nodes,
    adjacency_by_degree,
    count_below,
    degree_of,
    slots_of,
)

_BISECTION_COST = 8  # In steps of a plain scan.
_NEAR = -1  # The `gate_counts` of the top's own neighbours.
_FORECAST_FRACTION = 1e-5
_WORTH_A_FORECAST = 2**30  # In the sum over links of the square of the lower degree.
_PENTAGONS, _VARIANCE, _STEPS = range(3)  # The entries of `_Sample.estimates`.


class _Scratch(NamedTuple):
    """The far nodes of one top, with their gates, and room to compare two lists of gates."""

    far: Integers
    gate_counts: Integers  # By node.
    gate_starts: Integers  # By far node: where its ascending list begins in `gates`.
    flags: Integers  # By node, and all zero between uses.
    group: Integers
    gates: Nodes


class _Sample(NamedTuple):
    """The far nodes that are looked at, each with a chance of `fraction` times its gates."""

    fraction: float
    planned: float  # The fraction whose steps are estimated.
    stream: Stream
    found: Integers  # One entry: the pentagons seen.
    estimates: Floats  # For all far nodes, by weighting each with the inverse of its chance.


def count_pentagons(graph: Graph) -> int:
    """Return the number of chordless pentagons."""
    advice = "estimate_pentagons is far quicker, and max_length=4 leaves them out"
    return int(_look_at(graph, 1.0, np.random.default_rng(0), advice).found[0])


def sample_pentagons(
    graph: Graph, fraction: float, generator: np.random.Generator
) -> tuple[float, float]:
    """Return an unbiased estimate of that number, and its standard error."""
    estimates = _look_at(graph, fraction, generator, "a smaller fraction is quicker").estimates
    return float(estimates[_PENTAGONS]), math.sqrt(estimates[_VARIANCE])


def _look_at(graph: Graph, fraction: float, generator: np.random.Generator, advice: str) -> _Sample:
    """Look at this fraction of the far nodes, and first at fewer if that may take long."""
    adjacency, stream = adjacency_by_degree(graph), new_stream(generator)
    lower = np.minimum(*graph.degrees[graph.edges.T]).astype(float)
    steps = lower.sum()  # Of listing the far nodes.

    def look(part: float, expected: float) -> _Sample:
        sample = _Sample(part, fraction, stream, np.zeros(1, np.int64), np.zeros(3))
        parts = _parts(adjacency, sample)
        _resumable.run_with_forecast("counting pentagons", parts, expected, advice)
        return sample

    if fraction > _FORECAST_FRACTION and fraction * (lower @ lower) > _WORTH_A_FORECAST:
        steps += look(_FORECAST_FRACTION, 0).estimates[_STEPS]
    return look(fraction, steps)


def _parts(graph: Adjacency, sample: _Sample) -> Iterator[int]:
    """Add the pentagons to `sample`, and yield the steps of each call."""
    n = len(graph.starts) - 1
    scratch = _Scratch._make([*np.zeros((5, n), np.int64), np.empty_like(graph.neighbours)])
    top, place = n - 1, 0  # The hubs, which take longest, come first and so set the pace.
    while top >= 0:
        top, place, work = _count(top, place, _resumable.WORK_PER_CALL, graph, scratch, sample)
        yield work


@kernel
def _count(
    top: int, place: int, budget: int, graph: Adjacency, scratch: _Scratch, sample: _Sample
) -> tuple[int, int, int]:
    """Go down from a top and a place in its far nodes. Return those reached, and the steps."""
    work = 0
    while top >= 0 and work <= budget:
        near = graph.neighbours[slots_of(graph, top)]
        near = near[: count_below(near, top)]
        far_count, steps = _list_far_nodes(graph, top, near, scratch)
        work += steps
        limit = budget + 4 * work  # Resuming lists the far nodes again, so a call does more.
        while place < far_count and work <= limit:
            gates = scratch.gate_counts[scratch.far[place]]
            chance = min(sample.fraction * gates, 1.0)
            if chance == 1 or random_uniform(sample.stream) < chance:
                pentagons, steps = _pentagons_at(graph, scratch.far[place], top, scratch)
                sample.found[0] += pentagons
                sample.estimates[_PENTAGONS] += pentagons / chance
                sample.estimates[_VARIANCE] += (1 - chance) * (pentagons / chance) ** 2
                sample.estimates[_STEPS] += steps * min(sample.planned * gates, 1.0) / chance
                work += steps
            place += 1
        _fill(scratch.gate_counts, scratch.far[:far_count], 0)
        _fill(scratch.gate_counts, near, 0)
        if place == far_count:
            top, place = top - 1, 0
    return top, place, work


@inline
def _fill(array: Integers, nodes: Integers, value: int) -> None:
    for node in nodes:
        array[node] = value


@inline
def _list_far_nodes(graph: Adjacency, top: int, near: Nodes, scratch: _Scratch) -> tuple[int, int]:
    """Enter the far nodes of `top` and their gates. Return their number, and the steps taken."""
    counts, starts = scratch.gate_counts, scratch.gate_starts
    _fill(counts, near, _NEAR)
    far_count, steps = 0, 0
    for gate in near:
        steps += degree_of(graph, gate)
        for node in graph.neighbours[slots_of(graph, gate)]:
            if node >= top:
                break
            if counts[node] == 0:
                scratch.far[far_count] = node
                far_count += 1
            counts[node] += counts[node] != _NEAR
    filled = 0
    for node in scratch.far[:far_count]:
        filled += counts[node]
        starts[node] = filled
    for gate in near[::-1]:  # Each list is filled from its end.
        for node in graph.neighbours[slots_of(graph, gate)]:
            if node >= top:
                break
            if counts[node] > 0:
                starts[node] -= 1
                scratch.gates[starts[node]] = gate
    return far_count, steps


@inline
def _gate_slots(scratch: _Scratch, node: int) -> slice:
    start = scratch.gate_starts[node]
    return slice(start, start + scratch.gate_counts[node])


@inline
def _count_unlinked(graph: Adjacency, node: int, group: Integers, flags: Integers) -> int:
    """Count the nodes of the flagged `group` that have no link to `node`, from the cheaper side."""
    neighbours, linked = graph.neighbours[slots_of(graph, node)], 0
    if len(neighbours) < _BISECTION_COST * len(group):
        for other in neighbours:
            linked += flags[other]
    else:
        for other in group:
            neighbours = neighbours[count_below(neighbours, other) :]
            linked += len(neighbours) > 0 and neighbours[0] == other
    return len(group) - linked


@inline
def _pentagons_at(graph: Adjacency, node: int, top: int, scratch: _Scratch) -> tuple[int, int]:
    """Return the pentagons on the links from a far node to later ones, and the steps taken."""
    neighbours, own = (
        graph.neighbours[slots_of(graph, node)],
        scratch.gates[_gate_slots(scratch, node)],
    )
    pentagons, steps = 0, 0
    for partner in neighbours[count_below(neighbours, node) :]:
        steps += 1
        if partner >= top:
            break
        if scratch.gate_counts[partner] > 0:
            other = scratch.gates[_gate_slots(scratch, partner)]
            few, many = (own, other) if len(own) < len(other) else (other, own)
            pairs, work = _unlinked_pairs(graph, few, many, scratch)
            pentagons, steps = pentagons + pairs, steps + work
    return pentagons, steps


@inline
def _unlinked_pairs(
    graph: Adjacency, few: Nodes, many: Nodes, scratch: _Scratch
) -> tuple[int, int]:
    """Count the unlinked pairs of a node only in `few` and a node only in `many`, and the steps.

    The former are gathered at the back of `group`, and the latter at its front.
    """
    flags, group = scratch.flags, scratch.group
    back = len(group)
    for gate in few:
        place = count_below(many, gate)
        if place == len(many) or many[place] != gate:
            back -= 1
            group[back] = gate
    steps = _BISECTION_COST * len(few)
    if back == len(group):
        return 0, steps
    _fill(flags, many, 1)
    _fill(flags, few, 0)
    front, pairs = 0, 0
    for gate in many:
        if flags[gate]:
            group[front] = gate
            front += 1
    for gate in group[back:]:
        pairs += _count_unlinked(graph, gate, group[:front], flags)
        steps += min(degree_of(graph, gate), _BISECTION_COST * front)
    _fill(flags, many, 0)
    return pairs, steps + len(many)
