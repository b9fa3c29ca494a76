"""Looking ahead of a closure, to refuse one that is infinite or too large before listing it."""

import heapq
import itertools
import math
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from qnet._core import scalars
from qnet._numerics.compile import kernel
from qnet.fock._algebra.action import BasisState, Products
from qnet.fock._algebra.keys import ModeKey
from qnet.fock._matrices.elements import Acting
from qnet.fock._matrices.moves import Moves, Rows, append_moved
from qnet.fock._matrices.table import Table, spans

_PATIENCE = 100  # States that `climb` tries in vain before it gives up.
_SURE = 1e-9  # It ignores an element this small beside its terms, which may be rounding.
_MEETINGS = 30  # Expected among the walkers of `outnumbers`, at least, if the closure is in bounds.
# Steps of one walker, which takes it from a corner of the closure, and then of all of them.
_STEPS_ALONE, _STEPS_TOGETHER = 4000, 40
_STEPS_PER_LOOK = 10


def refuse_infinite(count: int, mode: ModeKey, held: int) -> NoReturn:
    raise ValueError(
        f"the closure seems to be infinite: it has {count:,} states so far, and one of them holds "
        f"{held:,} particles in {mode!r}; give that family its levels, "
        "as in Boson(name, levels=20)"
    )


def climb(state: BasisState, operators: Sequence[Acting], limit: int) -> None:
    """Follow the fullest states first, and refuse the closure if they pass `limit`.

    Taken in order of distance, the states of many modes would fill the memory before that showed.
    """

    def unbounded(state: BasisState) -> dict[ModeKey, int]:
        return {mode: count for mode, count in state[1] if mode.family.levels is None}

    seen, heap, times = {state}, [(0, 0, state)], Products()
    record, patience = -1, _PATIENCE
    while heap and patience:
        state = heapq.heappop(heap)[2]
        held = unbounded(state)
        if (total := sum(held.values())) > limit:
            refuse_infinite(len(seen), *max(held.items(), key=lambda pair: pair[1]))
        record, patience = max(record, total), _PATIENCE if total > record else patience - 1
        for operator in operators:
            images: dict[BasisState, list[complex]] = {}
            for image, value in operator._action.images(state, 1.0, times):
                images.setdefault(image, []).append(scalars.to_number(value))
            for image, values in images.items():
                if image not in seen and abs(sum(values)) > _SURE * sum(map(abs, values)):
                    seen.add(image)
                    heapq.heappush(heap, (-sum(unbounded(image).values()), len(seen), image))


@kernel
def _append_all(rows: Any, steps: Any, chosen: Any) -> None:
    for source in range(len(chosen)):
        append_moved(rows, len(chosen) + source, source, steps, chosen[source])


def _step(rows: Rows, moves: Moves, generator: np.random.Generator) -> Rows:
    """Return, for each state, a random one that the operator leads to, or itself if none."""
    size, used = len(rows[0]) - 1, len(rows[1])
    chosen, done, top = np.zeros(size, np.int64), 0, int(rows[2].max(initial=0))
    while done < size:
        found = moves.elements(rows, done, size, top)
        bounds = found.sources.searchsorted(np.arange(done, found.stop + 1))
        free = np.flatnonzero(bounds[1:] > bounds[:-1])
        offsets = generator.random(len(free)) * (bounds[free + 1] - bounds[free])
        chosen[done + free] = found.moves[bounds[free] + offsets.astype(np.int64)]
        done = found.stop
    room = used + int((moves.steps[0][chosen + 1] - moves.steps[0][chosen]).sum())
    starts, modes, counts = (
        np.concatenate([array, np.empty(more, array.dtype)])
        for array, more in zip(rows, (size, room, room), strict=True)
    )
    _append_all((starts, modes, counts), moves.steps, chosen)
    return starts[size:] - used, modes[used : starts[-1]], counts[used : starts[-1]]


def outnumbers(table: Table, operators: Sequence[Moves], count: float) -> bool:
    """Tell whether random walks from the last state show more than `count`. False is no proof.

    K independent walkers among N states all differ with a probability below e^(−K(K − 1)/2N),
    whatever their law is. So a True is wrong with a probability below 10⁻¹².
    """
    generator, turns = np.random.default_rng(0), itertools.cycle(operators)
    start = table.take(np.array([len(table) - 1]))
    rows: Rows = start.starts.copy(), start.modes.copy(), start.counts.copy()
    for moves in itertools.islice(turns, _STEPS_ALONE):
        rows = _step(rows, moves, generator)
    walkers = math.ceil(math.sqrt(2 * _MEETINGS * count)) + 1
    starts, items = spans(rows[0], np.zeros(walkers, np.int64))
    rows = starts, rows[1][items], rows[2][items]
    for step, moves in enumerate(itertools.islice(turns, _STEPS_TOGETHER), 1):
        rows = _step(rows, moves, generator)
        if step % _STEPS_PER_LOOK == 0:
            ends = Table(table.keys, *map(np.copy, rows))
            if len(np.unique(ends.fingerprints[:, 0])) == walkers:
                return True
    return False
