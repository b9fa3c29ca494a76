"""A first order of the nodes round the circle, found from coarse to fine."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from qnet._core.types import Floats, Integers
from qnet._numerics.intrinsics import new_stream
from qnet.ensemble.embedding._fit.coarsening import Level, coarsen, finest_level
from qnet.ensemble.embedding._fit.shortening import Springs, move_arcs, pull_nodes
from qnet.ensemble.embedding._fit.terms import TICKS_PER_TURN, Indices, Ticks, sort_nodes, to_ticks

_REACH = 0.3  # Nodes of degrees k and k′ link out to about this times kk′/⟨k⟩ places.
# On each level, links are first blurred over so many spacings, or median lengths if that is more.
_FIRST_SPACINGS, _FIRST_LENGTHS, _WIDEST_BLUR = 30, 8, TICKS_PER_TURN / 20
_LAST_SPACINGS = 2
_MOST_HALVINGS = 5  # A wider blur falls faster, so that the passes do not grow with ln n.
_MEASURED_LINKS = 1000  # About so many give the median length.
_ARC_EFFORT = 25  # In one round of `move_arcs`.
_COARSEST_ROUNDS = 5  # The last level is small and decides the most, so it gets more rounds.
_SMALL_COMPONENT = 16  # So few nodes sort themselves out in the chain.
_MARGIN = 0.1  # Of a component's size, left free on either side of it.
_CUT_RANGE = 4  # A component looks for a place among this many times as many nodes as it has.


class Care(NamedTuple):
    """How much work goes into an order. Each unit takes about as long as a sweep of the chain."""

    passes: int  # Over the nodes, for each halving of the blur.
    rounds: int  # Of moves of arcs, on each level.


class Network:
    """A graph with no isolated node, whose components are numbered one after another.

    `sizes` are theirs, largest first. The links are those that have `affinities`.
    """

    def __init__(self, affinities: sparse.csr_array, sizes: Integers) -> None:
        self.affinities, self.sizes = affinities, sizes
        self.components = np.repeat(np.arange(len(sizes)), sizes)
        ends = np.cumsum([0, *sizes[: max(1, np.count_nonzero(sizes > _SMALL_COMPONENT))]])
        self._large = [finest_level(affinities[a:b, a:b]) for a, b in pairwise(ends)]

    def order(
        self, care: Care, generator: np.random.Generator, advance: Callable[[float], None]
    ) -> Integers:
        """Return the nodes in an order that keeps links short. `advance` hears of the work done.

        The largest component takes the whole circle. Each of the others is cut open where the
        fewest links cross, and goes in whole at a random place where few links are stretched.
        """
        stops = np.cumsum(self.sizes)
        ranks, largest = np.arange(stops[-1]), self.sizes[0]
        for finest, start, stop in zip(self._large, stops - self.sizes, stops, strict=False):
            levels = coarsen(finest, generator, lambda: advance(0))
            order = _descend(levels, care, generator, advance, (stop - start) / len(ranks))
            if start:
                order = np.roll(order, -1 - _crossings(finest, ranks_in(order)).argmin())
            ranks[start:stop] = start + ranks_in(order)
        if len(self.sizes) == 1:
            return ranks_in(ranks)
        crossings = np.tile(_crossings(self._large[0], ranks[:largest]), 2)
        places = ranks.copy()
        for size, stop in zip(self.sizes[1:].tolist(), stops[1:].tolist(), strict=True):
            first = generator.integers(largest)
            best = first + crossings[first : first + _CUT_RANGE * size].argmin()
            places[stop - size : stop] = best % largest
        return np.lexsort((ranks, places))

    def spaced(self, order: Integers, spacings: Floats) -> Floats:
        """Return rising angles with these relative spacings, and room between the components.

        Moves of single nodes would take very long to push two large components apart.
        """
        component = self.components[order]
        before = np.roll(component, 1)
        smaller = self.sizes[np.maximum(component, before)]
        ends = np.cumsum(spacings + (component != before) * _MARGIN * smaller)
        return np.asarray(ends * (math.tau / ends[-1]))


def ranks_in(order: Integers | Indices) -> Integers:
    """Return each node's place in an order."""
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    return ranks


def _crossings(level: Level, ranks: Integers) -> Floats:
    """Return, but for a constant, how many links pass between each rank and the next."""
    angles = (ranks * TICKS_PER_TURN // len(ranks)).astype(np.uint32)
    turns = angles[level.neighbours] - np.repeat(angles, np.diff(level.starts))
    leaving = np.add.reduceat(np.sign(turns.view(np.int32)), level.starts[:-1], dtype=np.int32)
    return np.cumsum(np.bincount(ranks, leaving))


def _descend(
    levels: list[Level],
    care: Care,
    generator: np.random.Generator,
    advance: Callable[[float], None],
    share: float,
) -> Indices:
    """Order the coarsest level, then pass the order down, improving it on each level.

    The component is `share` of all the work.
    """
    angles, stream = _spectral_angles(levels[-1]), new_stream(generator)
    share_of_group = share / sum(len(level.sizes) for level in levels)
    for level in reversed(levels):
        radii = (level.sizes * (TICKS_PER_TURN / 2 / level.sizes.sum())).astype(np.int64)
        order = _space_evenly(angles, radii)
        if len(order) > 3:  # Three have only one order on a circle.
            springs = _springs(level, finest=level is levels[0])
            blurs = _blurs(springs, angles, care.passes)
            rounds = care.rounds * (_COARSEST_ROUNDS if level is levels[-1] else 1)
            work = sum(care) * share_of_group * len(order) / (len(blurs) + rounds)
            for blur in blurs:
                pull_nodes(springs, angles, order, blur, stream)
                order = _space_evenly(angles, radii)
                advance(work)
            for _ in range(rounds):
                move_arcs(springs, angles, order, radii, _ARC_EFFORT, stream)
                advance(work)
        angles = angles[level.parents]
    return order


def _spectral_angles(level: Level) -> Ticks:
    """Return angles from the first two non-trivial eigenvectors of the normalised affinities."""
    count = len(level.sizes)
    if count <= 3:
        return np.arange(count, dtype=np.uint32)
    matrix = sparse.csr_array((level.affinities, level.neighbours, level.starts)).toarray()
    scales = matrix.sum(axis=1) ** -0.5
    vectors = np.linalg.eigh(matrix * scales * scales[:, None])[1]
    return to_ticks(np.arctan2(vectors[:, -3], vectors[:, -2]))


def _space_evenly(angles: Ticks, radii: Integers) -> Indices:
    """Set the groups side by side in their present order, and return that."""
    order = sort_nodes(angles)
    angles[order] = np.cumsum(2 * radii[order]) - radii[order]
    return order


def _springs(level: Level, *, finest: bool) -> Springs:
    scale = math.sqrt(_REACH * TICKS_PER_TURN / len(level.links)) if finest else 0
    reaches = (np.diff(level.starts) * scale).astype(np.float32)
    return Springs(level.starts, level.neighbours, level.links, reaches)


def _blurs(springs: Springs, angles: Ticks, passes: int) -> list[float]:
    """Return falling blurs. The first is wide enough for the typical link to pull freely."""
    spacing, ends = TICKS_PER_TURN / len(angles), len(springs.neighbours)
    slots = np.arange(0, ends, 1 + ends // _MEASURED_LINKS, dtype=np.uint32)
    turns = (
        angles[springs.neighbours[slots]] - angles[springs.starts[1:].searchsorted(slots, "right")]
    )
    typical = float(np.median(np.abs(turns.view(np.int32).astype(np.float32))))
    first = min(max(_FIRST_SPACINGS * spacing, _FIRST_LENGTHS * typical), _WIDEST_BLUR)
    halvings = max(math.log2(first / (_LAST_SPACINGS * spacing)), 0)
    count = math.ceil(passes * min(halvings, _MOST_HALVINGS))
    return [first * 2 ** (-halvings * step / count) for step in range(count)]
