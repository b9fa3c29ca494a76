"""An operator laid out in arrays, and its elements on the states of a table.

The terms that change the occupations alike, and have the same functions of them, are a move, and
add up to one element. Each term is filed under a mode that it needs to find occupied, so a state
meets few of the terms that cannot act on it.
"""

import functools
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qnet._core import scalars
from qnet._core.memory import check_memory
from qnet._core.types import Integers, Scalar
from qnet._numerics.compile import inline, kernel
from qnet.fock._algebra.action import needs_particle
from qnet.fock._algebra.factors import Factor, Monomial
from qnet.fock._algebra.functions import NO_FUNCTIONS, Functions, Parts
from qnet.fock._algebra.keys import ModeKey
from qnet.fock._algebra.polynomials import Shifts, odd_modes, reordering_sign, shifts
from qnet.fock._matrices.elements import ScaledFunction, factor_elements
from qnet.fock._matrices.table import distinct_rows, mode_codes, offsets, run_sums, spans

Rows: TypeAlias = tuple[Integers, Integers, Integers]  # A table's starts, modes and counts
# A sum this small beside the sizes of its terms is rounding, and leads to no state.
_CANCELLED = 16 * np.finfo(np.float64).eps
_BATCH = 2**15  # Elements that are worked out at a time. They stay in the processor's cache.
_WORK_PER_BATCH = 2**26  # Terms that are tried between two looks for Ctrl-C.


class Elements(NamedTuple):
    """Elements in the order of the `sources`, which are the states acted on, up to `stop`."""

    stop: int
    sources: Integers
    moves: Integers
    values: NDArray[Any]


@inline
def _product(term: Any, terms: Any, ladders: Any, occupations: Any) -> float:
    starts, factors = terms
    value = 1.0
    for index in range(starts[term], starts[term + np.uint64(1)]):
        value *= ladders[factors[index, 1], occupations[factors[index, 0]]]
        if value == 0:
            break
    return value


@inline
def _place(modes: Any, start: int, stop: int, mode: int) -> int:
    """Return how many modes of a row come before `mode`, by a bisection that does not branch."""
    low, size = start, stop - start
    while size > 1:
        half = size >> 1
        low += half * (modes[np.uint64(low + half - 1)] < mode)
        size -= half
    return low - start + (size > 0 and modes[np.uint64(low)] < mode)


@kernel
def _move_elements(
    state: int, stop: int, rows: Any, filed: Any, steps: Any, ladders: Any, scratch: Any, out: Any
) -> tuple[int, int]:
    """Write each move's element on each state. Return the state reached and the number written.

    `files` says where the terms of each mode start, and then those that need no particle. The
    modes before the number `fermions` are fermionic.
    """
    starts, modes, counts = rows
    files, terms, coefficients, moves, fermions = filed
    bounds, pairs = steps
    occupations, sums, sizes, touched = scratch
    sources, found, values = out
    filled = work = 0
    while state < stop and filled + len(sums) <= len(values) and work < _WORK_PER_BATCH:
        begin, end, active = starts[state], starts[state + 1], 0
        for item in range(np.uint64(begin), np.uint64(end)):
            occupations[np.uint64(modes[item])] = counts[item]
        for place in range(begin, end + 1):
            file = modes[place] if place < end else len(occupations)
            work += 1 + int(files[file + 1]) - int(files[file])
            for term in range(files[file], files[file + 1]):
                value = coefficients[term] * _product(term, terms, ladders, occupations)
                if value != 0:
                    touched[active] = move = moves[term]
                    active += sizes[move] == 0
                    sums[move] += value
                    sizes[move] += abs(value.real) + abs(value.imag)
        for index in range(active):
            move = touched[index]
            value, passed = sums[move], 0
            # Written so that an overflow is kept, for the caller to refuse.
            if not abs(value.real) + abs(value.imag) < _CANCELLED * sizes[move]:
                for step in range(np.uint64(bounds[move]), np.uint64(bounds[move + np.uint64(1)])):
                    if pairs[step, 0] < fermions:
                        passed += _place(modes, begin, end, pairs[step, 0])
                sources[filled], found[filled] = state, move
                values[filled] = value * (1.0 - 2.0 * (passed & 1))
                filled += value != 0
            sums[move] = sizes[move] = 0
        for item in range(np.uint64(begin), np.uint64(end)):
            occupations[np.uint64(modes[item])] = 0
        state += 1
    return state, filled


@kernel
def _eigenvalues(
    pairs: Any, rows: Any, bounds: Any, terms: Any, weights: Any, ladders: Any, occupations: Any
) -> Any:
    """Return the values of diagonal polynomials, for sorted pairs (state, polynomial)."""
    starts, modes, counts = rows
    values = np.zeros(len(pairs), np.complex128)
    for index in range(len(pairs)):
        state, polynomial = pairs[index, 0], pairs[index, 1]
        if index == 0 or pairs[index - 1, 0] != state:
            for item in range(starts[state], starts[state + 1]):
                occupations[modes[item]] = counts[item]
        for term in range(bounds[polynomial], bounds[polynomial + 1]):
            values[index] += weights[term] * _product(np.uint64(term), terms, ladders, occupations)
        if index + 1 == len(pairs) or pairs[index + 1, 0] != state:
            for item in range(starts[state], starts[state + 1]):
                occupations[modes[item]] = 0
    return values


@inline
def append_moved(rows: Any, size: int, source: int, steps: Any, move: int) -> None:
    """Write what a move makes of the state `source` as the state `size`."""
    starts, modes, counts = rows
    bounds, pairs = steps
    item, stop = np.uint64(starts[source]), np.uint64(starts[source + 1])
    end, one = np.uint64(starts[size]), np.uint64(1)
    for step in range(bounds[move], bounds[move + 1]):
        mode, count = pairs[step, 0], pairs[step, 1]
        while item < stop and modes[item] < mode:
            modes[end], counts[end] = modes[item], counts[item]
            item, end = item + one, end + one
        if item < stop and modes[item] == mode:
            count += counts[item]
            item += one
        if count:
            modes[end], counts[end] = mode, count
            end += one
    while item < stop:
        modes[end], counts[end] = modes[item], counts[item]
        item, end = item + one, end + one
    starts[size + 1] = end


def _floats(values: Iterable[Scalar]) -> NDArray[Any]:
    return np.array(list(map(functools.cache(scalars.to_number), values)))


def _numbered(items: Iterable[Hashable]) -> tuple[list[Any], Integers]:
    """Return the different items, and which of them each item is."""
    numbers: dict[Hashable, int] = {}
    which = [numbers.setdefault(item, len(numbers)) for item in items]
    return list(numbers), np.array(which, np.int64)


class Moves:
    """An operator, ready to act on the rows of a table with these `keys`.

    Attributes
    ----------
    steps : (starts, pairs)
        The pairs (mode, shift) of each move. Move 0 changes nothing.
    changes : ndarray
        What each move adds to a fingerprint.
    """

    def __init__(self, parts: Parts, keys: Sequence[ModeKey]) -> None:
        self.position = {key: place for place, key in enumerate(keys)}
        self.shapes: dict[Any, tuple[int, Factor]] = {}  # Factors, apart from their modes' labels
        self.ladders = np.empty((0, 0))  # The element of each shape at each occupation
        moves: dict[tuple[Shifts, Functions], int] = {((), NO_FUNCTIONS): 0}
        terms = []
        for functions, polynomial in parts.items():
            for monomial, value in polynomial.items():
                move = moves.setdefault((shifts(monomial), functions), len(moves))
                sign = reordering_sign([self.position[mode] for mode in odd_modes(monomial)])
                terms.append((monomial, value if sign > 0 else -value, move))
        files, factors, coefficients, owners = self._file(terms)
        self.filed = files, factors, coefficients, owners, sum(key.fermionic for key in keys)
        steps = [sorted([(self.position[mode], by) for mode, by in move]) for move, _ in moves]
        pairs = np.array([pair for step in steps for pair in step], np.int64).reshape(-1, 2)
        self.steps = offsets(list(map(len, steps))), pairs
        codes = mode_codes(keys)[pairs[:, 0]]
        self.changes = run_sums(codes * pairs[:, 1:].astype(np.uint64), self.steps[0])
        self.alike = _numbered(change for change, _ in moves)[1]  # Moves to one state share this.
        self._list_functions([functions for _, functions in moves])
        size, kind = len(moves), coefficients.dtype
        self.occupations = np.zeros(len(keys), np.uint32)
        self.scratch = np.zeros(size, kind), np.zeros(size), np.zeros(size + 1, np.uint64)
        self.out = tuple(np.empty(size + _BATCH, each) for each in (np.int64, np.int64, kind))

    def _lay_out(self, monomials: Sequence[Sequence[Factor]]) -> tuple[Any, Any]:
        """Return where each monomial's factors start, and their pairs (mode, shape)."""
        shapes = self.shapes
        pairs = [
            (self.position[f.mode], shapes.setdefault(shape, (len(shapes), f))[0])
            for monomial in monomials
            for f in monomial
            for shape in [(f.mode.family.name, f[1:])]
        ]
        starts = offsets(list(map(len, monomials))).astype(np.uint64)
        return starts, np.array(pairs, np.uint32).reshape(-1, 2)

    def _file(self, terms: list[tuple[Monomial, Scalar, int]]) -> tuple[Any, ...]:
        """Return where each file starts, and the factors, coefficients and moves of its terms."""
        uses = Counter(f.mode for term in terms for f in term[0] if needs_particle(f))

        def rarity(factor: Factor) -> tuple[bool, int]:
            return not needs_particle(factor), uses[factor.mode]

        products, last = [sorted(term[0], key=rarity) for term in terms], len(self.position)
        files = [self.position[p[0].mode] if p and needs_particle(p[0]) else last for p in products]
        order = sorted(range(len(terms)), key=files.__getitem__)
        return (
            np.sort(files).searchsorted(np.arange(last + 2)).astype(np.uint64),
            self._lay_out([products[index] for index in order]),
            _floats(terms[index][1] for index in order),
            np.array([terms[index][2] for index in order], np.uint64),
        )

    def _list_functions(self, by_move: list[Functions]) -> None:
        functions, listed = _numbered(f for attached in by_move for f in attached)
        self.attached = offsets(list(map(len, by_move))), listed
        self.functions = list(map(ScaledFunction, functions))
        self.forms = _numbered(function.form for function in self.functions)[1]
        terms = [term for function in self.functions for term in function.argument.items()]
        self.arguments = (
            offsets([len(function.argument) for function in self.functions]),
            self._lay_out([monomial for monomial, _ in terms]),
            _floats(value for _, value in terms).astype(np.complex128),
        )

    @np.errstate(over="ignore", invalid="ignore")
    def elements(self, rows: Rows, start: int, stop: int, top: int) -> Elements:
        """Return the elements that are not 0, on a batch of the states from `start` to `stop`.

        None of their occupations is above `top`.
        """
        if top >= self.ladders.shape[1]:
            size = max(top + 1, 2 * self.ladders.shape[1])
            check_memory(f"an occupation of {top:,}", 8.0 * size * (len(self.shapes) + 6))
            self.ladders = np.empty((len(self.shapes), size))
            for row, factor in self.shapes.values():
                self.ladders[row] = factor_elements(factor, np.arange(size) + min(factor.shift, 0))
        arrays = self.filed, self.steps, self.ladders, (self.occupations, *self.scratch), self.out
        stop, filled = _move_elements(start, stop, rows, *arrays)
        sources, moves, values = (array[:filled] for array in self.out)
        if self.functions and filled:
            values = values * self._function_values(rows, sources, moves)
            # Elements between the same two states are added, and left out if they cancel.
            firsts, which = distinct_rows(np.column_stack([sources, self.alike[moves]]))
            sums = np.zeros(len(firsts), values.dtype)
            np.add.at(sums, which, values)
            kept = ~(abs(sums) < _CANCELLED * np.bincount(which, abs(values))) & (sums != 0)
            sources, moves, values = sources[firsts[kept]], moves[firsts[kept]], sums[kept]
        if not np.isfinite(values).all():
            raise ValueError("the matrix has elements too large for floats")
        return Elements(stop, sources, moves, values)

    def _function_values(self, rows: Rows, sources: Integers, moves: Integers) -> NDArray[Any]:
        """Return the product of each move's functions, which need have no value elsewhere."""
        bounds, items = spans(self.attached[0], moves)
        owners = np.repeat(np.arange(len(moves)), np.diff(bounds))
        pairs = np.column_stack([sources[owners], self.attached[1][items]])
        firsts, pair_of = distinct_rows(pairs)
        functions = pairs[firsts, 1]
        points = _eigenvalues(pairs[firsts], rows, *self.arguments, self.ladders, self.occupations)
        cases = np.column_stack([self.forms[functions], points.real, points.imag])
        firsts, case_of = distinct_rows(cases)
        calls = zip(functions[firsts].tolist(), points[firsts].tolist(), strict=True)
        values = np.array([self.functions[function](point) for function, point in calls])
        products = np.ones(len(moves), values.dtype)
        np.multiply.at(products, owners, values[case_of[pair_of]])
        return products
