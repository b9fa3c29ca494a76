"""The search that finds Z at the points of a quadrature rule, and each node's share of it.

A set at one depth needs Z of up to three smaller ones, which are taken in turn at the next depth.
A set's *weights* are the rule's, times all that multiplies its Z in the Z of the root.
"""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from qnet._core.types import Floats, Integers
from qnet._numerics.compile import inline, kernel
from qnet.graph.measures._bits import ONE, lowest_one
from qnet.graph.measures._cliques.sets import (
    OTHERS,
    WITH_PIVOT,
    WITHOUT_PIVOT,
    Sets,
    copy_part,
    count_in,
    split,
    start_root,
)
from qnet.graph.measures._triangles import Oriented

# In units of 1/UNIT every share is a whole number, and so exact, for cliques of up to 22 nodes.
EXACT_NODES = 22
UNIT = float(math.lcm(*range(1, EXACT_NODES + 1)))
_SET_OVERHEAD = 32  # The steps that a set costs, however small.
# The others come twice: first for their Z, and last with the weights that need the pivot's piece.
_OTHERS_AGAIN, _DONE = 3, 4
_STAGE, _PIVOT, _FREE, _PAIRS, _SHARED = range(5)  # The columns of `Stack.state`.
_POSITION, _DEPTH = range(2)  # The entries of `Stack.cursor`.


class Stack(NamedTuple):
    """A search that can be paused. The last axis of its floats is over the points."""

    points: Floats
    powers: Floats  # (1 − t)^j and (1 − 2t)^j, by j.
    ratios: Floats  # The part of each of these two factors that holds one node.
    cursor: Integers
    state: Integers  # By depth, like the next three.
    weights: Floats
    outer: Floats  # The product of Z over the pieces but the pivot's.
    values: Floats  # Z of the pivot's piece, and in the end of the whole set.
    shares: Floats  # By place.


@lru_cache(maxsize=16)
def _rule(size: int, largest_clique: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the weights, points, powers and ratios of a rule.

    It is Gauss's from 0 to 1, which is exact below the degree 2 × `size`, or else t = 1 alone.
    """
    places, weights = np.polynomial.legendre.leggauss(size)
    points = (1 + places) / 2 if size > 1 else np.ones(1)
    factors = np.array([1 - points, 1 - 2 * points])
    powers = factors[:, None] ** np.arange(largest_clique + 1)[:, None]
    ratios = np.divide(-points, factors, out=np.zeros_like(factors), where=factors != 0)
    return weights / 2, points, powers, ratios


def new_stack(points: int, most_heads: int, largest_clique: int) -> Stack:
    """Return the start of a search at so many points."""
    weights, *tables = _rule(points, largest_clique)
    rows = np.zeros((3, most_heads + 2, points))
    rows[0, 0] = weights
    state, shares = np.zeros((most_heads + 2, 5), np.int64), np.zeros(most_heads)
    return Stack._make([*tables, np.array([0, -1]), state, rows[0], rows[1], rows[2], shares])


@inline
def steps_of(size: int, sets: Sets) -> int:
    """Return the work on one set."""
    return size * sets.words + _SET_OVERHEAD


@kernel
def search(
    budget: int,
    roots: Integers,
    bounds: Integers,
    graph: Oriented,
    sets: Sets,
    stack: Stack,
    with_free: bool,
    totals: Floats,
) -> int:
    """Go on adding to the nodes' `totals`, and return the steps taken, which are 0 at the end.

    Without `with_free` the only point is t = 1, and only the roots gain.
    """
    position, depth, work = stack.cursor[_POSITION], stack.cursor[_DEPTH], 0
    while position < len(roots) and work < budget:
        root = roots[position]
        if depth < 0:
            work += start_root(root, graph, sets)
            stack.state[0, _SHARED] = with_free
        elif not _prepare_next(sets, stack, np.uint64(depth)):
            _leave(sets, stack, np.uint64(depth))
            if not with_free and abs(stack.values[depth, 0]) >= 2.0**53:
                totals[root] = np.inf  # It may have been rounded.
            depth -= 1
            if depth < 0:
                _finish_root(root, bounds[root] < EXACT_NODES, graph, stack, with_free, totals)
                position += 1
            continue
        size = count_in(sets, sets.members, depth + 1)
        work += steps_of(size, sets)
        if size or depth < 0:
            depth += 1
            _enter(sets, stack, np.uint64(depth), with_free)
        else:
            for k in range(len(stack.points)):
                stack.values[depth + 1, k] = 1
    stack.cursor[_POSITION], stack.cursor[_DEPTH] = position, depth
    return work


@inline
def _enter(sets: Sets, stack: Stack, depth: np.uint64, with_free: bool) -> None:
    state = stack.state
    pivot = state[depth, _PIVOT] = split(sets, depth, with_free)
    free = state[depth, _FREE] = count_in(sets, sets.free, depth)
    pairs = state[depth, _PAIRS] = count_in(sets, sets.paired, depth) >> 1
    state[depth, _STAGE] = _DONE if pivot < 0 else OTHERS
    for k in range(len(stack.points)):
        stack.outer[depth, k] = stack.powers[0, free, k] * stack.powers[1, pairs, k]
        stack.values[depth, k] = 1


@partial(inline, any_order=True)
def _prepare_next(sets: Sets, stack: Stack, depth: np.uint64) -> bool:
    """Take in Z of the last smaller set. If another is needed, put it at the next depth."""
    state, weights, outer, values = stack.state, stack.weights, stack.outer, stack.values
    stage, pivot, shared = state[depth, _STAGE], state[depth, _PIVOT], state[depth, _SHARED]
    if stage == _DONE:
        return False
    below, points, has_others = (
        depth + ONE,
        len(stack.points),
        count_in(sets, sets.others, depth) > 0,
    )
    stage += stage == OTHERS and not has_others
    if stage == WITH_PIVOT:
        for k in range(points * has_others):
            outer[depth, k] *= values[below, k]
        for k in range(points):
            weights[below, k] = -stack.points[k] * weights[depth, k] * outer[depth, k]
    elif stage == WITHOUT_PIVOT:
        share = 0.0
        for k in range(points):
            share += weights[below, k] * values[below, k]
        stack.shares[pivot] += share if shared else 0.0
        for k in range(points):
            values[depth, k] = -stack.points[k] * values[below, k]
        for k in range(points):
            weights[below, k] = weights[depth, k] * outer[depth, k]
    elif stage == _OTHERS_AGAIN:
        for k in range(points):
            values[depth, k] += values[below, k]
        if not (shared and has_others):
            return False
        free, pairs = state[depth, _FREE], state[depth, _PAIRS]
        for k in range(points):
            simple = stack.powers[0, free, k] * stack.powers[1, pairs, k]
            weights[below, k] = weights[depth, k] * simple * values[depth, k]
    copy_part(sets, depth, pivot, OTHERS if stage == _OTHERS_AGAIN else stage, below)
    state[depth, _STAGE], state[below, _SHARED] = stage + 1, shared and stage != OTHERS
    return True


@partial(inline, any_order=True)
def _leave(sets: Sets, stack: Stack, depth: np.uint64) -> None:
    """Complete the set's Z, and give its free and paired nodes their shares."""
    free_share = pair_share = 0.0
    for k in range(len(stack.points)):
        stack.values[depth, k] *= stack.outer[depth, k]
        term = stack.weights[depth, k] * stack.values[depth, k]
        free_share += term * stack.ratios[0, k]
        pair_share += term * stack.ratios[1, k]
    for word in range(sets.words * stack.state[depth, _SHARED]):
        _give(stack.shares, word, sets.free[depth, word], free_share)
        _give(stack.shares, word, sets.paired[depth, word], pair_share)


@inline
def _give(shares: Floats, word: int, nodes: np.uint64, share: float) -> None:
    while nodes:
        shares[64 * word + lowest_one(nodes)] += share
        nodes &= nodes - ONE


@inline
def _finish_root(
    root: int, exact: bool, graph: Oriented, stack: Stack, with_free: bool, totals: Floats
) -> None:
    """Add the shares to the totals: in units of 1/UNIT, or without `with_free` as they are."""
    own, first = 0.0, np.int64(graph.starts[root])
    for k in range(len(stack.points)):
        own += stack.weights[0, k] * stack.values[0, k] * (UNIT if with_free else 1.0)
    totals[root] += np.rint(own) if exact else own
    for place in range((np.int64(graph.starts[root + 1]) - first) * with_free):
        share, stack.shares[place] = stack.shares[place] * UNIT, 0
        totals[graph.heads[first + place]] += np.rint(share) if exact else share
