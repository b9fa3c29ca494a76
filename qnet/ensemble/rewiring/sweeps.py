"""The compiled sweeps of rewiring, by uniform or by local moves.

Pairs of ends are drawn a batch ahead of their swaps, so that their loads from memory overlap.
"""

from typing import NamedTuple

import numpy as np

from qnet._core.types import Floats, Integers
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import Stream, random_below, random_bits
from qnet.ensemble.rewiring import swaps
from qnet.ensemble.rewiring.plan import OffsetLaw, Plan
from qnet.ensemble.rewiring.swaps import Indices, State, Whole, octave_of, prefetch_end, try_swap

_BATCH = 64
_A, _B, _JOIN, _OCTAVE = range(4)  # The columns of a batch.


class _Stage(NamedTuple):
    """The ends that a stage of local moves draws from, in their order round the circle.

    With a floor they are the first `size` of `members`, and `place` is the inverse of that list.
    With none they are all the ends, and both arrays go unused.
    """

    floor: int
    size: int
    members: Indices
    place: Indices
    law: OffsetLaw


@inline
def _prefetch_mates(state: State, batch: Indices, count: int) -> None:
    for row in range(count):
        prefetch_end(state, state.mate[batch[row, _A]])
        prefetch_end(state, state.mate[batch[row, _B]])


@inline
def _sweep_uniformly(state: State, beta: float, batch: Indices) -> int:
    """Make a sweep of attempts on two ends drawn uniformly, and count those accepted."""
    size, accepted = len(state.ends), 0
    for done in range(0, size, _BATCH):
        count = min(_BATCH, size - done)
        for row in range(count):
            for column in (_A, _B):
                batch[row, column] = end = random_below(state.stream, size)
                prefetch_end(state, end)
        _prefetch_mates(state, batch, count)
        for row in range(count):
            accepted += try_swap(state, batch[row, _A], batch[row, _B], beta, 0.0)
    return accepted


@inline
def _places_apart(first: Whole, second: Whole, size: int) -> Whole:
    """Return the distance between two of `size` places on a ring."""
    gap = abs(np.int64(first) - np.int64(second))
    return min(gap, size - gap)


@inline
def _draw_offset(stage: _Stage, degree: Whole, stream: Stream) -> tuple[Whole, Whole, Whole, Whole]:
    """Return an offset, its octave and two fair bits, all from one random word.

    Bits 0 to 29 choose the slot, 30 and 31 are the fair bits, and the rest fill out the offset.
    """
    bits = np.int64(random_bits(stream) >> np.uint64(1))
    row, last_octave = np.uint32(octave_of(degree)), np.uint32(octave_of(stage.size // 2))
    slot = ((bits & (2**30 - 1)) * stage.law.slots_through[row, last_octave]) >> 30
    octave = np.int64(stage.law.table[row, np.uint32(slot)])
    offset = (1 << octave) | ((bits >> 32) & ((1 << octave) - 1))
    return offset, octave, (bits >> 30) & 1, (bits >> 31) & 1


@inline
def _propose(state: State, stage: _Stage, here: int, batch: Indices, row: Whole) -> Whole:
    """Write a move of the end at place `here` into a row, and tell whether it is worth trying."""
    size = stage.size
    a = stage.members[np.uint32(here)] if stage.floor else np.uint32(here)
    offset, octave, backwards, join = _draw_offset(stage, state.ends[a].degree, state.stream)
    # This is (here ± offset) mod size. Branches would be guessed wrong half of the time.
    there = here + offset + ((size - 2 * offset) & -backwards) - size
    there += size & (there >> 63)
    # The opposite end is reached forwards only, so that it is no likelier than the rest.
    reachable = 2 * offset + backwards <= size
    there *= reachable
    b = stage.members[np.uint32(there)] if stage.floor else np.uint32(there)
    batch[row, _A], batch[row, _B], batch[row, _JOIN], batch[row, _OCTAVE] = a, b, join, octave
    prefetch_end(state, b)
    on_another_node = np.uint32(b - state.ends[a].first) >= state.ends[a].degree
    return reachable & on_another_node


@inline
def _try_proposal(state: State, stage: _Stage, beta: float, batch: Indices, row: int) -> bool:
    """Join a to b, or let them exchange mates, which is to join a to the mate of b.

    With a floor, both new links must be longer than it too. The stage's set of ends then never
    changes, which keeps detailed balance.
    """
    a, b, join = batch[row, _A], batch[row, _B], batch[row, _JOIN]
    c, d = state.mate[a], state.mate[b]
    b, d = (b, d) if join else (d, b)
    ends = len(state.ends)
    if not stage.floor:
        way_back = _places_apart(a, c, ends)
    elif min(_places_apart(a, b, ends), _places_apart(c, d, ends)) > stage.floor:
        way_back = _places_apart(stage.place[a], stage.place[c], stage.size)
    else:
        return False
    # An exchange is its own reverse, and needs no Hastings factor. A join's is to join a to c.
    chances, law_row = stage.law.log2_chance, np.uint32(octave_of(state.ends[a].degree))
    log2_hastings = chances[law_row, np.uint32(octave_of(way_back))]
    log2_hastings -= chances[law_row, batch[row, _OCTAVE]]
    return try_swap(state, a, b, beta, join * log2_hastings)


@inline
def _run_stage(state: State, stage: _Stage, attempts: int, beta: float, batch: Indices) -> int:
    """Make attempts from ends at even steps round the circle, and count those accepted."""
    size, stride = stage.size, max(1, stage.size // attempts)
    here, accepted = random_below(state.stream, size), 0
    for done in range(0, attempts, _BATCH):
        count: Whole = np.int64(0)  # A literal 0 would compile the helpers twice.
        for _ in range(min(_BATCH, attempts - done)):
            here = here + stride if here + stride < size else here + stride - size
            count += _propose(state, stage, here, batch, count)
        _prefetch_mates(state, batch, count)
        for row in range(count):
            accepted += _try_proposal(state, stage, beta, batch, row)
    return accepted


@inline
def _keep_long(state: State, stage: _Stage, floor: int) -> int:
    """Narrow a stage's ends to those whose links are longer than `floor`, and count them."""
    kept = 0
    for index in range(stage.size):
        end = stage.members[index] if stage.floor else np.uint32(index)
        stage.members[np.uint32(kept)], stage.place[end] = end, kept
        kept += _places_apart(end, state.mate[end], len(state.ends)) > floor
    return kept


@inline
def _sweep_locally(state: State, plan: Plan, beta: float, batch: Indices) -> int:
    """Make a sweep of attempts on two ends that lie near each other, and count those accepted."""
    stage, accepted = _Stage(0, len(state.ends), state.spare[0], state.spare[1], plan.among_all), 0
    for index in range(len(plan.floors)):
        floor = plan.floors[index]
        if floor:
            size = _keep_long(state, stage, floor)
            stage = _Stage(floor, size, stage.members, stage.place, plan.among_long)
        if stage.size < 4:  # With fewer than two links, every attempt that is left would fail.
            break
        accepted += _run_stage(state, stage, plan.attempts[index], beta, batch)
    return accepted


@kernel
def run_sweeps(
    state: State, beta: float, local: bool, plan: Plan, energy: Floats, accepted: Integers
) -> None:
    """Make one sweep for each entry of `energy`, and record ⟨ln Δθ⟩ and the swaps accepted."""
    batch = np.empty((_BATCH, 4), np.uint32)
    for sweep in range(len(energy)):
        if local:
            accepted[sweep] = _sweep_locally(state, plan, beta, batch)
        else:
            accepted[sweep] = _sweep_uniformly(state, beta, batch)
        energy[sweep] = swaps.mean_log_arc(state)
