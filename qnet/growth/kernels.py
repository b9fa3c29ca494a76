"""The compiled growth step, in two forms: O(1) by groups of equal weight, and O(log n) by a heap.

Faces are numbered as in `GluedComplex`: face 1 + sd + k is simplex s without node d − 1 − k of its
base. Both forms are exact. `qnet.growth.sampler` prepares their arrays and picks between them.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from qnet._compile import inline, kernel
from qnet._intrinsics import Stream, prefetch, random_below, random_uniform
from qnet._types import Floats, Integers

SUM, TABLE, CALL = 0, 1, 2
BATCH = 64
GUIDE = 1024
FIRST_CHUNK = 16
_HEAVY = 2.0**-7  # The share of the envelope from which a new face is an express one.
_OFFSET = 4 * FIRST_CHUNK
_wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]  # Numba's int() keeps the width.
_NEGLIGIBLE = 2.0**-96  # Even 2³¹ faces of this relative weight are beyond a random number's reach.


class Rule(NamedTuple):
    """How to get a face's energy from its nodes' values."""

    kind: int
    grid: float
    linear: float
    quadratic: float
    table: Floats
    address: int


class Ladder(NamedTuple):
    """A mode family's φ(ν) = (run + rise ν)/run, which is 0 from ν = `top` on."""

    rise: float
    run: float
    top: float


class Growth(NamedTuple):
    """The history so far, and room for the simplex in hand."""

    beta: float
    values: Floats
    bases: Integers
    stream: Stream
    nodes: Integers
    own: Floats


class Groups(NamedTuple):
    """Tickets, grouped by energy. A face holds ⌈φ⌉ of them, each a row of `pool` with its nodes."""

    floors: Floats  # the least energy of each group, then ∞
    decay: Floats  # e^(−β gap) from each group to the next
    origin: float
    scale: float
    cells: Integers  # a group at or below that of energy ε, at (ε − origin) · scale
    counts: Integers
    room: Integers  # tickets allocated to each group; the last entry is their sum
    chunks: Integers
    pool: Integers
    gain: int  # the tickets that a picked face gains, where its ν need not be known
    occupations: Integers  # empty in that case; else `pool` has a last column of face numbers


class Express(NamedTuple):
    """A few open faces far below the groups, each of which would otherwise void their envelope."""

    energies: Floats
    weights: Floats  # φ e^(−β(ε − reference))
    faces: Integers  # rows (nodes, ν)
    size: Integers  # one entry
    start: int  # the first simplex whose faces may enter


class Heap(NamedTuple):
    """The open faces in a min-heap by energy."""

    energies: Floats
    faces: Integers  # rows (face number, ν)
    sums: Floats  # Σ φ e^(−β(ε − ε of the node)) over the subtree of each inner node


@intrinsic  # type: ignore[untyped-decorator]
def _call(_context: Any, address: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.float64(types.int64, types.float64, types.float64), emit


@inline
def _phi(ladder: Ladder, nu: int) -> float:
    return (ladder.run + ladder.rise * nu) / ladder.run if nu < ladder.top else 0.0


@inline
def _energy_without(rule: Rule, own: Floats, left_out: int) -> float:
    if rule.kind == SUM:
        total = 0.0
        for position in range(len(own)):
            total += own[position] if position != left_out else 0.0
        total /= rule.grid
        return total * (rule.linear + rule.quadratic * total)
    a, b = own[1 if left_out == 0 else 0], own[1 if left_out == 2 else 2]
    return rule.table[int(a), int(b)] if rule.kind == TABLE else _call(rule.address, a, b)  # type: ignore[no-any-return]


@inline
def _fill_guide(cumulative: Floats, low: int, high: int, guide: Integers, size: int) -> None:
    entry, stride = low, cumulative[high - 1] / size
    for cell in range(size):
        while cumulative[entry] <= cell * stride:
            entry += 1
        guide[cell] = entry


@inline
def _draw(cumulative: Floats, high: int, guide: Integers, size: int, stream: Stream) -> int:
    fraction = random_uniform(stream)
    entry, target = _wide(guide[int(fraction * size)]), fraction * cumulative[high - 1]
    while cumulative[entry] <= target:
        entry += 1
    return entry


@kernel
def draw_levels(levels: Floats, cumulative: Floats, stream: Stream, drawn: Floats) -> None:
    """Fill `drawn` with levels, by inverting their cumulative weights."""
    guide = np.empty(max(GUIDE, 4 * len(levels)) if len(drawn) > 64 else 1, np.int32)
    _fill_guide(cumulative, 0, len(levels), guide, len(guide))
    for index in range(len(drawn)):
        drawn[index] = levels[_draw(cumulative, len(levels), guide, len(guide), stream)]


@inline
def _chunk_of(ticket: int) -> int:
    # A group's storage grows in four chunks an octave: the exponent and two bits of a float.
    return _wide(np.float64(ticket + _OFFSET).view(np.int64) >> 50) - 4 * (1023 + 6)


@inline
def _new_ticket(groups: Groups, group: int) -> int:
    ticket = groups.counts[group]
    chunk = _chunk_of(ticket)
    if ticket == groups.room[group]:
        groups.chunks[group, chunk] = groups.room[-1] - ticket
        groups.room[group] += FIRST_CHUNK << (chunk >> 2)
        groups.room[-1] += FIRST_CHUNK << (chunk >> 2)
    groups.counts[group] = ticket + 1
    return groups.chunks[group, chunk] + ticket  # type: ignore[no-any-return]


@inline
def _copy_row(table: Integers, source: int, target: int) -> None:
    for column in range(table.shape[1]):
        table[target, column] = table[source, column]


@inline
def _drop_ticket(groups: Groups, group: int, row: int) -> None:
    last = groups.counts[group] - 1
    groups.counts[group] = last
    _copy_row(groups.pool, groups.chunks[group, _chunk_of(last)] + last, row)


@inline
def _enter_face(growth: Growth, groups: Groups, energy: float, face: int, left_out: int) -> int:
    """Give a face of the simplex in hand its first ticket, and return its group."""
    floors, d = groups.floors, len(growth.nodes) - 1
    cell = min(max((energy - groups.origin) * groups.scale, 0.0), len(groups.cells) - 1.0)
    group = _wide(groups.cells[int(cell)])
    group += energy >= floors[group + 1]
    while energy >= floors[group + 1]:
        group += 1
    row = _new_ticket(groups, group)
    for column in range(d):
        groups.pool[row, column] = growth.nodes[column + (column >= left_out)]
    if len(groups.occupations):
        groups.pool[row, d] = face
    if energy < floors[0]:
        floors[0] = energy
        groups.decay[0] = math.exp(-growth.beta * (floors[1] - energy)) if growth.beta else 1.0
        return -1
    return group  # type: ignore[no-any-return]


@inline
def _build_envelope(groups: Groups, low: int, caps: Integers, cumulative: Floats) -> int:
    """Bound each group's tickets from `low` up, with a little to spare; return the end."""
    high, weight, total = low, 1.0, 0.0
    while high < len(caps) and weight > _NEGLIGIBLE:
        cumulative[high] = weight
        total += weight * groups.counts[high]
        weight *= groups.decay[high]
        high += 1
    spare, total = total / (64 * (high - low)), 0.0
    for group in range(low, high):
        count, weight = groups.counts[group], cumulative[group]
        caps[group] = count + (count >> 6) + int(min(spare / weight, 2.0**40))
        total += weight * caps[group]
        cumulative[group] = total
    return high


@inline
def _weigh_express(beta: float, express: Express, ladder: Ladder, floor: float) -> float:
    """Weigh the express faces against the least of their energies and `floor`; return that."""
    for entry in range(express.size[0]):
        floor = min(floor, express.energies[entry])
    for entry in range(express.size[0]):
        factor = math.exp(beta * (floor - express.energies[entry]))
        express.weights[entry] = factor * _phi(ladder, express.faces[entry, -1])
    return floor


@inline
def _take_express(growth: Growth, express: Express, ladder: Ladder, target: float) -> None:
    """Glue to the express face at which the running sum of the weights passes `target`."""
    energies, weights, faces, size, _ = express
    entry, total, d = 0, weights[0], faces.shape[1] - 1
    while total <= target:
        entry += 1
        total += weights[entry]
    for column in range(d):
        growth.nodes[column] = faces[entry, column]
        growth.own[column] = growth.values[faces[entry, column]]
    faces[entry, d] += 1
    following = _phi(ladder, faces[entry, d])
    if following > 0:
        weights[entry] *= following / _phi(ladder, faces[entry, d] - 1)
    else:
        size[0] -= 1
        energies[entry], weights[entry] = energies[size[0]], weights[size[0]]
        _copy_row(faces, size[0], entry)


@inline
def _enter_express(
    growth: Growth, express: Express, energy: float, weight: float, left_out: int
) -> None:
    entry, d = express.size[0], len(growth.nodes) - 1
    express.energies[entry], express.weights[entry], express.faces[entry, d] = energy, weight, 0
    for column in range(d):
        express.faces[entry, column] = growth.nodes[column + (column >= left_out)]
    express.size[0] += 1


@kernel
def grow_by_groups(
    growth: Growth,
    rule: Rule,
    groups: Groups,
    express: Express,
    ladder: Ladder,
    simplex: int,
    stop: int,
) -> int:
    """Add simplices up to `stop`, and return how far it got.

    Candidates come from a fixed envelope over the groups, so they do not depend on the steps in
    between and their memory is fetched a batch ahead. A candidate is rejected if its ticket does
    not exist or by the face's energy above its group's floor. Express faces compete with the
    envelope by their exact weights. The kernel stops early where too many candidates are rejected,
    and returns −1 for an energy that is not finite.
    """
    beta, values, bases, stream, nodes, own = growth
    counts, chunks, pool, occupations = (
        groups.counts,
        groups.chunks,
        groups.pool,
        groups.occupations,
    )
    d, width = bases.shape[1], pool.shape[1]
    caps, cumulative = np.empty(len(counts), np.int64), np.empty(len(counts))
    guide, batch = np.empty(GUIDE, np.int32), np.empty((BATCH, 3), np.int64)
    low = high = lowest = steps = misses = taken = drawn = cells = last_steps = 0
    credit, stale, room = 200_000, True, len(express.weights)
    reference, envelope, heavy = 0.0, 1.0, -math.inf
    while simplex < stop and credit > 0:
        if simplex and stale:
            while counts[lowest] == 0:
                lowest += 1
            low, last_steps = lowest, steps
            high = _build_envelope(groups, low, caps, cumulative)
            cells = min(steps + 1, GUIDE)
            _fill_guide(cumulative, low, high, guide, cells)
            credit -= high - low
            steps = misses = taken = drawn = 0
            stale = False
            if room:
                floor = groups.floors[low]
                reference = _weigh_express(beta, express, ladder, floor)
                envelope = cumulative[high - 1] * math.exp(beta * (reference - floor))
                heavy = floor - math.log(cumulative[high - 1] * _HEAVY) / beta
        waiting = target = 0.0
        if express.size[0]:
            for entry in range(express.size[0]):
                waiting += express.weights[entry]
            if not 1e-100 < waiting + envelope < 1e100:
                stale = True
                continue
            target = random_uniform(stream) * (waiting + envelope)
        if target < waiting:
            _take_express(growth, express, ladder, target)
        elif simplex:
            if taken == drawn:
                taken, drawn = 0, min(1 + max(steps, last_steps) // 4, BATCH)
                for index in range(drawn):
                    group = _draw(cumulative, high, guide, cells, stream)
                    ticket = random_below(stream, caps[group])
                    row = chunks[group, _chunk_of(ticket)] + ticket if ticket < counts[group] else 0
                    batch[index, 0], batch[index, 1], batch[index, 2] = group, ticket, row
                    prefetch(pool, row * width)
                    prefetch(pool, row * width + width - 1)
                for index in range(drawn):
                    for column in range(d):
                        prefetch(values, pool[batch[index, 2], column])
                    if len(occupations):
                        prefetch(occupations, pool[batch[index, 2], d])
            group, ticket, row = batch[taken, 0], batch[taken, 1], batch[taken, 2]
            taken += 1
            credit -= 8
            if ticket >= counts[group]:
                misses += 1
                stale = misses > 2 + steps // 8
                continue
            if row == 0:
                row = chunks[group, _chunk_of(ticket)] + ticket
            for column in range(d):
                nodes[column] = pool[row, column]
                own[column] = values[nodes[column]]
            excess = _energy_without(rule, own, d) - groups.floors[group]
            chance = random_uniform(stream)
            # 1 − x ≤ e^(−x) spares nearly every exponential.
            if chance > 1 - beta * excess and chance >= math.exp(-beta * excess):
                continue
            gain = groups.gain
            if len(occupations):
                face = pool[row, d]
                weight = _phi(ladder, occupations[face])
                following = _phi(ladder, occupations[face] + 1)
                if weight == 0:
                    _drop_ticket(groups, group, row)
                if random_uniform(stream) * math.ceil(weight) >= weight:
                    continue
                occupations[face] += 1
                gain = math.ceil(following) - math.ceil(weight)
            if gain > 0:
                _copy_row(pool, row, _new_ticket(groups, group))
                stale = counts[group] > caps[group]
            elif gain < 0:
                _drop_ticket(groups, group, row)
                stale = counts[low] == 0
        else:
            for column in range(d):
                nodes[column], own[column] = column, values[column]
        nodes[d], own[d] = simplex + d, values[simplex + d]
        for column in range(d):
            bases[simplex, column] = nodes[column]
        for left_out in range(d if simplex else d + 1):
            energy = _energy_without(rule, own, left_out)
            if not math.isfinite(energy):
                return -1
            # There are more than `simplex` open faces, so the groups always keep one.
            if energy < heavy and simplex >= express.start and express.size[0] < min(room, simplex):
                weight = math.exp(beta * (reference - energy))
                _enter_express(growth, express, energy, weight, left_out)
                continue
            group = _enter_face(growth, groups, energy, simplex * d + d - left_out, left_out)
            stale |= (group < low) | ((group < high) & (counts[group] > caps[group]))
            lowest = max(min(lowest, group), 0)
        simplex += 1
        steps += 1
        credit += 400
    return simplex


@inline
def _subtree(beta: float, heap: Heap, ladder: Ladder, size: int, parent: int, child: int) -> float:
    """Return the weight of a child's subtree, relative to its parent's energy."""
    if child >= size:
        return 0.0
    total = heap.sums[child] if 2 * child + 1 < size else _phi(ladder, heap.faces[child, 1])
    gap = heap.energies[child] - heap.energies[parent]
    if gap > 0:
        total = total * math.exp(-beta * gap) if beta * gap < 70 else 0.0
    return total


@inline
def _branches(
    beta: float, heap: Heap, ladder: Ladder, size: int, node: int
) -> tuple[float, float, float]:
    """Return the running sums of a node's own weight and those of its two subtrees."""
    own = _phi(ladder, heap.faces[node, 1])
    left = own + _subtree(beta, heap, ladder, size, node, 2 * node + 1)
    return own, left, left + _subtree(beta, heap, ladder, size, node, 2 * node + 2)


@inline
def _place(
    beta: float, heap: Heap, ladder: Ladder, size: int, hole: int, energy: float, face: int, nu: int
) -> None:
    """Put a face into a hole of the heap, restore the order, and sum again from there up."""
    energies, faces = heap.energies, heap.faces
    start = hole
    while True:
        other = (hole - 1) >> 1
        if hole == 0 or energies[other] <= energy:
            other = 2 * hole + 1
            if other + 1 < size and energies[other + 1] < energies[other]:
                other += 1
            if other >= size or energies[other] >= energy:
                break
        energies[hole] = energies[other]
        _copy_row(faces, other, hole)
        hole = other
    energies[hole], faces[hole, 0], faces[hole, 1] = energy, face, nu
    node, top = max(start, hole), min(start, hole)
    while node >= 0:
        if 2 * node + 1 < size:
            total = _branches(beta, heap, ladder, size, node)[2]
            if node < (top - 1) >> 1 and total == heap.sums[node]:
                break
            heap.sums[node] = total
        node = (node - 1) >> 1


@inline
def _load_face(growth: Growth, face: int) -> None:
    d = len(growth.nodes) - 1
    simplex = max(face - 1, 0) // d
    left_out = simplex * d + d - face
    for column in range(d):
        position = column + (column >= left_out)
        node = growth.bases[simplex, position] if position < d else simplex + d
        growth.nodes[column], growth.own[column] = node, growth.values[node]


@kernel
def fill_heap(growth: Growth, rule: Rule, heap: Heap, ladder: Ladder, occupations: Integers) -> int:
    """Put the open faces into the empty heap; return its size, or −1 as above."""
    size = 0
    for face in range(len(occupations)):
        if _phi(ladder, occupations[face]) > 0:
            _load_face(growth, face)
            energy = _energy_without(rule, growth.own, len(growth.own) - 1)
            if not math.isfinite(energy):
                return -1
            nu = _wide(occupations[face])
            _place(growth.beta, heap, ladder, size + 1, size, energy, face, nu)
            size += 1
    return size


@kernel
def grow_by_heap(
    growth: Growth, rule: Rule, heap: Heap, ladder: Ladder, size: int, start: int, stop: int
) -> int:
    """Add the simplices from `start` to `stop`; return the heap's size, or −1 as above."""
    beta, d = growth.beta, len(growth.nodes) - 1
    fresh = np.empty(d)
    for simplex in range(start, stop):
        node = 0
        while True:
            own, left, total = _branches(beta, heap, ladder, size, node)
            target = random_uniform(growth.stream) * total
            if target < own:
                break
            node = 2 * node + (1 if target < left else 2)
        face, nu = _wide(heap.faces[node, 0]), _wide(heap.faces[node, 1]) + 1
        _load_face(growth, face)
        growth.own[d], lowest = growth.values[simplex + d], 0
        for column in range(d):
            growth.bases[simplex, column] = growth.nodes[column]
            fresh[column] = _energy_without(rule, growth.own, column)
            if not math.isfinite(fresh[column]):
                return -1
            lowest = column if fresh[column] < fresh[lowest] else lowest
        energy, last, placed = heap.energies[node], simplex * d + d, -1
        if _phi(ladder, nu) == 0:
            # The lowest new face takes the closed one's place, since it has least far to sink.
            energy, face, nu, placed = fresh[lowest], last - lowest, 0, lowest
        _place(beta, heap, ladder, size, node, energy, face, nu)
        for column in range(d):
            if column != placed:
                _place(beta, heap, ladder, size + 1, size, fresh[column], last - column, 0)
                size += 1
    return size
