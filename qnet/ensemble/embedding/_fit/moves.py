"""The Metropolis kernel, which moves one node at a time."""

import math
from typing import Any, NamedTuple

import numpy as np

from qnet._core.types import Floats
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import Stream, random_below, random_uniform
from qnet.ensemble.embedding._fit import terms
from qnet.ensemble.embedding._fit.rings import Moved, Rings, list_others, put
from qnet.ensemble.embedding._fit.terms import TICKS_PER_TURN, Indices, Law, Others, Ticks

_HALF_TURN = TICKS_PER_TURN / 2
_NEAREST = 0.02  # Of the mean spacing. A jump lands at a log-uniform distance from here up.
_LEAST_STEP = 0.002  # Of the mean spacing.
_WIDEN, _NARROW = 1.25, 0.85  # A step settles where about four tenths of its moves are accepted.
_STEP_TAIL = 0.1  # A step is u / (v + this) times the typical one, for uniform u and v.


class Nodes(NamedTuple):
    """The graph, and what a sweep writes for each node."""

    starts: Indices
    neighbours: Indices
    details: Indices  # For `list_others`.
    angles: Ticks
    strengths: Floats
    steps: Floats  # The typical length of a step, in ticks.
    expected_degrees: Floats  # Before the node moved.


class Sweep(NamedTuple):
    """The settings of one sweep."""

    beta: float
    temperature: float  # Of the likelihood: 1 draws from the posterior, and 0 only climbs.
    proposals: int  # For each node. The last is a step, and the others jump beside a neighbour.
    tune: bool  # Whether steps adapt their lengths, which they must not while the chain draws.
    offers: Floats  # By node: a strength that it may take in place of its own.
    offer_biases: Floats  # log₂ of the factor by which the offer was favoured over its own.


class Workspace(NamedTuple):
    """What one thread keeps to itself."""

    moved: Moved
    linked: Others  # The neighbours of the node in hand.
    unlinked: Others
    stream: Stream


@kernel
def move_nodes(visits: Indices, nodes: Nodes, rings: Rings, sweep: Sweep, space: Workspace) -> None:
    """Move each of `visits` in turn. All the other nodes stay where `rings` has them."""
    for node in visits:
        neighbours = nodes.neighbours[nodes.starts[node] : nodes.starts[node + 1]]
        # The rings hold the node and its neighbours too, so these head the list with a count of −1.
        # For that to cancel, the neighbours go back for now to where the rings' groups have them.
        for index, other in enumerate(neighbours):
            slot = rings.slots[other, 0]
            put(space.linked, index, space.moved.angles[slot], space.moved.strengths[slot], 1.0)
            put(space.unlinked, index, rings.angles[slot], rings.strengths[slot], -1.0)
            _place(rings, space.moved, other, rings.angles[slot], rings.strengths[slot])
        slot = rings.slots[node, 0]
        put(space.unlinked, len(neighbours), rings.angles[slot], rings.strengths[slot], -1.0)
        _move(node, len(neighbours), nodes, rings, sweep, space)
        _place(rings, space.moved, node, nodes.angles[node], nodes.strengths[node])
        for index, other in enumerate(neighbours):
            _place(
                rings, space.moved, other, space.linked.angles[index], space.linked.strengths[index]
            )


@inline
def _place(rings: Rings, moved: Moved, node: int, angle: int, strength: Any) -> None:
    first, second = rings.slots[node, 0], rings.slots[node, 1]
    moved.angles[first] = moved.angles[second] = angle
    moved.strengths[first] = moved.strengths[second] = strength


@inline
def _law(beta: float, strength: float, spacing: float) -> Law:
    power = max(1.0, beta)
    offset = power * terms.log2(strength) + beta * math.log2(spacing)
    return Law(np.float32(beta), np.float32(power), np.float32(offset))


@inline
def _allowance(sweep: Sweep, stream: Stream, hastings: Any) -> Any:
    """Return the greatest rise in cost that is accepted this time."""
    return sweep.temperature * terms.log2(hastings / (1 - random_uniform(stream)))


@inline
def _either_way(stream: Stream, origin: int, length: Any) -> np.uint32:
    return np.uint32(origin + (2 * random_below(stream, 2) - 1) * np.int64(length))


@inline
def _move(
    node: int, degree: int, nodes: Nodes, rings: Rings, sweep: Sweep, space: Workspace
) -> None:
    moved, linked, unlinked, stream = space
    spacing = TICKS_PER_TURN / len(nodes.angles)
    law = _law(sweep.beta, nodes.strengths[node], spacing)
    nearest, detail = np.float32(_NEAREST * spacing), np.int64(nodes.details[node])

    angle = nodes.angles[node]
    size = list_others(rings, moved, angle, detail, unlinked, degree + 1)
    cost, expected = terms.absence_cost(law, angle, unlinked, size)
    cost += terms.link_cost(law, angle, linked, degree)
    nodes.expected_degrees[node] = expected + terms.expected_links(law, angle, linked, degree)
    if sweep.offers[node] != nodes.strengths[node]:
        offered = _law(sweep.beta, sweep.offers[node], spacing)
        trial_cost = terms.absence_cost(offered, angle, unlinked, size)[0]
        trial_cost += terms.link_cost(offered, angle, linked, degree)
        if trial_cost + sweep.offer_biases[node] < cost + _allowance(sweep, stream, 1):
            law, cost, nodes.strengths[node] = offered, trial_cost, sweep.offers[node]
    for left in range(sweep.proposals - 1, -1, -1):
        if left:
            length = nearest * ((1 + _HALF_TURN / nearest) ** random_uniform(stream) - 1)
            trial = _either_way(stream, linked.angles[random_below(stream, degree)], length)
            back = terms.nearness(angle, linked, degree, nearest)
            hastings = back / terms.nearness(trial, linked, degree, nearest)
        else:
            stretch = random_uniform(stream) / (random_uniform(stream) + _STEP_TAIL)
            trial, hastings = _either_way(stream, angle, stretch * nodes.steps[node]), np.float32(1)
        limit = cost + _allowance(sweep, stream, hastings)
        trial_cost = terms.link_cost(law, trial, linked, degree)
        if trial_cost < limit:  # Otherwise the rest, which is positive, need not be summed.
            size = list_others(rings, moved, trial, detail, unlinked, degree + 1)
            trial_cost += terms.absence_cost(law, trial, unlinked, size)[0]
        accepted = trial_cost < limit
        if accepted:
            angle, cost = trial, trial_cost
        if sweep.tune and not left:
            step = nodes.steps[node] * (_WIDEN if accepted else _NARROW)
            nodes.steps[node] = min(max(step, _LEAST_STEP * spacing), _HALF_TURN)
    nodes.angles[node] = angle
