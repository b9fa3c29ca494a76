"""What is found out before the search: how large a root's cliques can be, and how long it takes."""

from qnet._core.types import Floats, Integers
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import Stream, random_uniform
from qnet.graph.measures._bits import bit_of, lowest_one
from qnet.graph.measures._cliques.search import steps_of
from qnet.graph.measures._cliques.sets import OTHERS, Sets, copy_part, count_in, split, start_root
from qnet.graph.measures._triangles import Oriented

_TRIALS = 4


@kernel
def bound_cliques(
    first: int, budget: int, roots: Integers, graph: Oriented, sets: Sets, bounds: Integers
) -> int:
    """Put each root's heads into groups with no link inside. A clique has at most one of each."""
    work, left, allowed = 0, sets.members, sets.others
    for position in range(first, len(roots)):
        if work > budget:
            return position
        work, groups = work + start_root(roots[position], graph, sets), 0
        while count_in(sets, left, 0):
            groups += 1
            for word in range(sets.words):
                allowed[0, word] = left[0, word]
            for word in range(sets.words):
                while allowed[0, word]:
                    place = 64 * word + lowest_one(allowed[0, word])
                    left[0, word] ^= bit_of(place)
                    for other in range(sets.words):
                        allowed[0, other] &= sets.unlinked[place, other]
        bounds[roots[position]] = groups
    return len(roots)


@kernel
def estimate_steps(
    first: int,
    budget: int,
    roots: Integers,
    graph: Oriented,
    sets: Sets,
    with_free: bool,
    stream: Stream,
    alike: Floats,
    steps: Floats,
) -> int:
    """Set the `steps` of each root to an estimate of its search."""
    work = 0
    for position in range(first, len(roots)):
        if work > budget:
            return position
        wedges = start_root(roots[position], graph, sets)
        size, steps[roots[position]] = count_in(sets, sets.members, 0), wedges
        for _ in range(_TRIALS):
            steps[roots[position]] += _estimate(sets, size, with_free, stream, alike) / _TRIALS
        work += wedges + _TRIALS * size * steps_of(size, sets)
    return len(roots)


@inline
def _estimate(sets: Sets, size: int, with_free: bool, stream: Stream, alike: Floats) -> float:
    """Return an estimate of the steps of the search from row 0, whose members stay.

    Row s holds one random set of s nodes, which stands for all ``alike[s]`` of them (Chen,
    "Heuristic sampling: a method for predicting the performance of tree searching programs").
    """
    steps, spare = 0.0, size + 1
    for word in range(sets.words):
        sets.members[size, word] = sets.members[0, word]
    alike[size] = 1
    for row in range(size, 0, -1):
        count, alike[row] = alike[row], 0
        steps += count * steps_of(row, sets)
        pivot = split(sets, row, with_free) if count else -1
        for part in range(3 * (pivot >= 0)):
            copy_part(sets, row, pivot, part, spare)
            smaller = count_in(sets, sets.members, spare)
            visits = count * (1 + (with_free and part == OTHERS))
            alike[smaller] += visits
            if smaller and random_uniform(stream) * alike[smaller] < visits:
                copy_part(sets, row, pivot, part, smaller)
    return steps
