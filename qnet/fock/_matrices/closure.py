"""The matrix of an operator between the states of a table, and the states that it reaches."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from qnet._core.memory import check_memory
from qnet._core.progress import progress
from qnet._core.types import Integers
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import prefetch
from qnet.fock._matrices.elements import Acting
from qnet.fock._matrices.moves import Elements, Moves, Rows, append_moved
from qnet.fock._matrices.scouting import climb, outnumbers, refuse_infinite
from qnet.fock._matrices.table import MAX_OCCUPATION, Table, offsets, run_sums
from qnet.fock.printing import TEXT

# A closure counts as infinite once its unbounded modes hold this many particles, plus so many for
# each particle that its fullest starting state has.
_SPARE_PARTICLES, _GAIN = 1000, 10
_SCOUT_FROM = 10**6  # States. Finding so many takes about as long as `outnumbers` does.
_BYTES_PER_STATE = 200  # Its fingerprint, its slots, and its entries in a few vectors.
_LOOK_AHEAD = 16  # Elements by which the fetching of a slot from memory leads its use.
_REAL = 1e-14  # An imaginary part this small beside the terms of a sum is rounding.
_ADVICE = "use fewer modes or particles"


@inline
def _slot(slots: Any, prints: Any, low: Any, high: Any) -> Any:
    """Return the slot that holds the state with this fingerprint, or the empty one for it."""
    mask = np.uint64(len(slots) - 1)
    slot = _home(low, mask)
    while slots[slot] >= 0:
        state = np.uint64(slots[slot])
        if prints[state, 0] == low and prints[state, 1] == high:
            break
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def _home(word: Any, mask: Any) -> Any:
    # Fingerprints are linear in the occupations, and would fill the slots in runs if not mixed.
    return (word ^ (word >> np.uint64(32))) & mask


@kernel
def _fill_slots(slots: Any, prints: Any, size: int) -> None:
    for state in range(size):
        slots[_slot(slots, prints, prints[state, 0], prints[state, 1])] = state


@kernel
def _locate(
    first: int, elements: Any, operator: Any, rows: Any, index: Any, size: int, grow: bool
) -> tuple[int, int]:
    """Write the state that each element leads to, or −1. With `grow`, add it if it is new.

    Return the element reached, which is short of the end if the table is full, and its size.
    """
    sources, moves, targets = elements
    steps, changes = operator
    slots, prints = index
    starts, modes, _ = rows
    for element in range(first, len(sources)):
        ahead = min(element + _LOOK_AHEAD, len(sources) - 1)
        word = prints[sources[ahead], 0] + changes[moves[ahead], 0]
        prefetch(slots, np.int64(_home(word, np.uint64(len(slots) - 1))))
        source, move = sources[element], moves[element]
        if move == 0:
            targets[element] = source
            continue
        low, high = prints[source, 0] + changes[move, 0], prints[source, 1] + changes[move, 1]
        slot = _slot(slots, prints, low, high)
        if grow and slots[slot] < 0:
            longest = starts[source + 1] - starts[source] + steps[0][move + 1] - steps[0][move]
            if size == len(prints) or starts[size] + longest > len(modes):
                return element, size
            append_moved(rows, size, source, steps, move)
            slots[slot], prints[size, 0], prints[size, 1] = size, low, high
            size += 1
        targets[element] = slots[slot]
    return len(sources), size


def _resized(array: NDArray[Any], length: int, used: int) -> NDArray[Any]:
    larger = np.empty((length, *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


class _Store:
    """A table with room to grow, and a hash table of its states."""

    def __init__(self, table: Table) -> None:
        self.keys, self.size, self.top = table.keys, len(table), int(table.counts.max(initial=0))
        self.rows: Rows = table.starts, table.modes, table.counts
        self.prints = table.fingerprints
        self._reserve(self.size, len(table.modes))

    def _reserve(self, states: int, items: int) -> None:
        starts, modes, counts = self.rows
        used = starts[self.size]
        starts = _resized(starts, states + 1, self.size + 1)
        self.rows = starts, _resized(modes, items, used), _resized(counts, items, used)
        self.prints = _resized(self.prints, states, self.size)
        self.slots = np.full(2 ** (2 * states).bit_length(), -1, np.int32)
        _fill_slots(self.slots, self.prints, self.size)

    def locate(self, found: Elements, moves: Moves, *, grow: bool) -> Integers:
        """Return the state that each element leads to."""
        targets, done = np.empty(len(found.moves), np.int32), 0
        elements, operator = (found.sources, found.moves, targets), (moves.steps, moves.changes)
        before = self.rows[0][self.size]
        while True:
            index = self.slots, self.prints
            done, self.size = _locate(done, elements, operator, self.rows, index, self.size, grow)
            if done == len(targets):
                break
            states, items = 4 * self.size + 1023, 4 * int(self.rows[0][self.size]) + 2**14
            self.check_room(24.0 * states + 2.0 * items)
            self._reserve(states, items + 2 * len(self.keys))
        self.top = int(self.rows[2][before : self.rows[0][self.size]].max(initial=self.top))
        return targets

    def check_room(self, size: float) -> None:
        check_memory(f"a closure of {self.size:,} states so far", size, _ADVICE)

    def table(self) -> Table:
        starts, modes, counts = self.rows
        used = starts[: self.size + 1], modes[: starts[self.size]], counts[: starts[self.size]]
        table = Table(self.keys, *map(np.copy, used))
        table._set(fingerprints=self.prints[: self.size].copy())
        return table


class _Columns:
    """The columns of an operator's matrix, as far as they have been worked out."""

    def __init__(self, operator: Acting, store: _Store) -> None:
        self.moves, self.store = Moves(operator._parts, store.keys), store
        self.done = self.count = 0
        self.pieces = [(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0))]

    def next_batch(self, *, grow: bool) -> tuple[Elements, Integers]:
        """Return the next elements, and the states that they lead to, or −1."""
        found = self.moves.elements(self.store.rows, self.done, self.store.size, self.store.top)
        return found, self.store.locate(found, self.moves, grow=grow)

    def add(self, found: Elements, targets: Integers) -> None:
        """Keep the elements that lead to a state of the table."""
        kept = slice(None) if targets.min(initial=0) >= 0 else targets >= 0
        ends = found.sources[kept].searchsorted(np.arange(self.done, found.stop + 1))
        self.pieces.append((np.diff(ends), targets[kept], found.values[kept].copy()))
        self.done, self.count = found.stop, self.count + int(ends[-1])

    def forecast(self) -> float:
        """Return the bytes still needed for the states found, if the rest are like the first."""
        per_element = self.pieces[-1][2].itemsize + 4
        total = per_element * self.count * self.store.size / max(self.done, 1)
        return 2 * total - per_element * self.count  # The pieces are joined in a copy.

    def matrix(self) -> sparse.csc_array:
        lengths, targets, values = map(np.concatenate, zip(*self.pieces, strict=True))
        self.pieces.clear()
        starts = offsets(lengths).astype(np.int32 if self.count < 2**31 else np.int64)
        values = values if np.isrealobj(values) or values.imag.any() else values.real.copy()
        return sparse.csc_array((values, targets, starts), shape=(self.done, self.done))


def _batches(columns: _Columns) -> Iterator[tuple[Elements, Integers]]:
    """Yield the elements on all the states, and the states that they lead to, or −1."""
    with progress("building a matrix", columns.store.size, "states") as bar:
        while columns.done < columns.store.size:
            found, targets = columns.next_batch(grow=False)
            bar.update(found.stop - columns.done)
            yield found, targets
            columns.done = found.stop


def _columns_on(table: Table, operator: Acting) -> _Columns:
    table.check_within(operator._domain)
    return _Columns(operator, _Store(table.widened(operator._keys)))


def matrix_on(table: Table, operator: Acting, *, project: bool) -> sparse.csc_array:
    """Return the matrix between a table's states. Only with `project` may it lead elsewhere."""
    columns, checked = _columns_on(table, operator), 0
    for found, targets in _batches(columns):
        if not project and targets.min(initial=0) < 0:
            source = table.state(found.sources[targets.argmin()])
            raise ValueError(
                f"the operator leads out of the subspace from {TEXT.state({source: 1}):.200}; "
                "add it to closed_under, or pass project=True for the part inside"
            )
        columns.add(found, targets)
        if columns.count > 2 * checked:
            checked = columns.count
            check_memory(f"a matrix on {len(table):,} states", columns.forecast(), _ADVICE)
    return columns.matrix()


def expectation(table: Table, operator: Acting, vector: NDArray[Any]) -> float | complex:
    """Return ⟨vector| operator |vector⟩, without holding the matrix."""
    bras = np.append(vector.conj(), 0)  # The last stands for any state outside the table.
    total, size = 0j, 0.0
    for found, targets in _batches(_columns_on(table, operator)):
        terms = bras[targets] * found.values * vector[found.sources]
        total, size = total + complex(terms.sum()), size + float(abs(terms).sum())
    # The terms of a Hermitian operator come in conjugate pairs, which cancel but for rounding.
    return total if abs(total.imag) > _REAL * size else total.real


def close(
    table: Table, operators: Sequence[Acting], max_states: float
) -> tuple[Table, list[sparse.csc_array]]:
    """Return the table with all that the operators reach after it, and their matrices."""
    store = _Store(table.widened(key for operator in operators for key in operator._keys))
    matrices = [_Columns(operator, store) for operator in operators]
    unbounded = np.array([key.family.levels is None for key in store.keys], dtype=bool)
    particles = run_sums(table.counts.astype(np.int64), table.starts)
    limit = min(_SPARE_PARTICLES + _GAIN * int(particles.max(initial=0)), MAX_OCCUPATION)
    steps = (columns.moves.steps for columns in matrices)
    gains = (run_sums(pairs[:, 1] * unbounded[pairs[:, 0]], starts) for starts, pairs in steps)
    if any(gain.max() > 0 for gain in gains):
        climb(table.state(particles.argmax()), operators, limit)
    checked, scout_at = 0, max(_SCOUT_FROM, max_states / 10)
    with progress("closing a subspace", None, "states") as bar:
        while (columns := min(matrices, key=lambda each: each.done)).done < store.size:
            before = store.size
            columns.add(*columns.next_batch(grow=True))
            bar.update(store.size - before)
            too_many = store.size > max_states
            if not too_many and before <= scout_at < store.size:
                too_many = outnumbers(store.table(), [each.moves for each in matrices], max_states)
            if too_many:
                raise ValueError(
                    f"the closure has {store.size:,} states so far, and in all more than "
                    f"max_states={max_states:,}; raise that, or {_ADVICE}"
                )
            if store.top > limit:
                new = slice(store.rows[0][before], store.rows[0][store.size])
                modes, held = store.rows[1][new], store.rows[2][new]
                for item in np.flatnonzero(unbounded[modes] & (held > limit)):
                    refuse_infinite(store.size, store.keys[modes[item]], held[item])
            if store.size + columns.count > 1.25 * checked:
                checked = store.size + columns.count
                rows = _BYTES_PER_STATE * store.size + 8 * int(store.rows[0][store.size])
                store.check_room(rows + math.fsum(each.forecast() for each in matrices))
    closed = store.table()
    for operator in operators:
        closed.check_within(operator._domain)
    return closed, [each.matrix() for each in matrices]
