"""Merging tightly linked nodes, level by level, until a few groups are left."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from qnet._core.progress import chunks
from qnet._core.types import Floats, Integers
from qnet._numerics.compile import kernel
from qnet.ensemble.embedding._fit.terms import Indices, Singles, sort_nodes

COARSEST = 100  # The most groups on the last level.
_LINKS_PER_CALL = 2**18
_SHUFFLED = (
    4096  # Groups are matched in a random order within runs of this many, which fit a cache.
)


class Level(NamedTuple):
    """A graph of groups of nodes, in compressed rows."""

    starts: Indices
    neighbours: Indices
    links: Singles  # How many there are between two groups.
    affinities: Singles
    sizes: Floats  # The nodes in each group.
    parents: Integers  # By group of the level below: its group on this one.


def finest_level(affinities: sparse.csr_array) -> Level:
    """Return the level on which each node is a group."""
    rows = affinities.indptr.astype(np.uint32), affinities.indices.astype(np.uint32)
    links, sizes = np.ones(affinities.nnz, np.float32), np.ones(affinities.shape[0])
    return Level(*rows, links, affinities.data, sizes, np.empty(0, np.int64))


def link_affinities(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Return (1 + 2 × triangles) / √(kk′) for each link, which is large where a link is short."""
    n, degrees = adjacency.shape[0], np.diff(adjacency.indptr)
    half = adjacency.astype(np.float32)
    marks = np.full(n, -1, half.indices.dtype)
    for start, stop in chunks("triangles", n, 1 + _LINKS_PER_CALL * n // adjacency.nnz, "node"):
        _count_triangles(half.indptr, half.indices, start, stop, marks, half.data)
    affinities = half + half.T
    affinities.data /= np.sqrt(np.repeat(1.0 * degrees, degrees) * degrees[affinities.indices])
    return affinities


@kernel
def _count_triangles(
    starts: Integers, neighbours: Integers, first: int, stop: int, marks: Integers, weights: Singles
) -> None:
    """Weigh each link so that its two directions add up to 1 + 2 × its triangles."""
    for node in range(first, stop):
        for slot in range(starts[node], starts[node + 1]):
            marks[neighbours[slot]] = node
        for slot in range(starts[node], starts[node + 1]):
            other, triangles = neighbours[slot], 0
            # Only the shorter of the two lists is read, or hubs would cost their degree squared.
            if (starts[other + 1] - starts[other], other) < (starts[node + 1] - starts[node], node):
                for onward in range(starts[other], starts[other + 1]):
                    triangles += marks[neighbours[onward]] == node
            weights[slot] = 0.5 + 2 * triangles


def coarsen(
    finest: Level, generator: np.random.Generator, pause: Callable[[], None]
) -> list[Level]:
    """Return the levels of a connected graph, from the nodes up. Each at least halves the last."""
    levels = [finest]
    while (count := len((level := levels[-1]).sizes)) > COARSEST:
        visits = np.arange(count)
        for start in range(0, count, _SHUFFLED):
            generator.shuffle(visits[start : start + _SHUFFLED])
        parents = _match(level, level.sizes**-0.5, visits)
        sizes = np.bincount(parents, level.sizes).astype(np.float64)
        starts = np.zeros(len(sizes) + 1, np.uint32)
        room = len(level.neighbours)
        neighbours, weights = np.empty(room, np.uint32), np.empty((2, room), np.float32)
        merged = Level(starts, neighbours, weights[0], weights[1], sizes, parents)
        _merge(level, sort_nodes(parents.astype(np.uint32)), merged)
        links, affinities = weights[:, : starts[-1]]
        levels.append(Level(starts, neighbours[: starts[-1]], links, affinities, sizes, parents))
        pause()
    return levels


@kernel
def _match(level: Level, appeals: Floats, visits: Integers) -> Integers:
    """Join each node to its closest neighbour. One already taken counts half, but stays open.

    Otherwise a hub would take only one of its leaves on each level.
    """
    parents, count = np.full(len(visits), -1), 0
    for node in visits:
        if parents[node] >= 0:
            continue
        best, partner = -1.0, -1
        for slot in range(level.starts[node], level.starts[node + 1]):
            other = level.neighbours[slot]
            score = level.affinities[slot] * appeals[other] * (1.0 if parents[other] < 0 else 0.5)
            if score > best:
                best, partner = score, other
        if parents[partner] < 0:
            parents[partner] = count
            count += 1
        parents[node] = parents[partner]
    return parents


@kernel
def _merge(level: Level, members: Indices, merged: Level) -> None:
    """Fill in the totals between distinct groups. `members` lists the nodes group by group."""
    latest, filled = np.full(len(merged.sizes), -1), 0  # By group: the last slot that leads to it.
    for node in members:
        group = merged.parents[node]
        for slot in range(level.starts[node], level.starts[node + 1]):
            other = merged.parents[level.neighbours[slot]]
            if other == group:
                continue
            if latest[other] < merged.starts[group]:
                latest[other], merged.neighbours[filled] = filled, other
                merged.links[filled] = merged.affinities[filled] = 0
                filled += 1
            merged.links[latest[other]] += level.links[slot]
            merged.affinities[latest[other]] += level.affinities[slot]
        merged.starts[group + 1] = filled
