"""Large sparse matrices, from the halves of a basis.

Every term is a Kronecker product of what it does to the leading modes and to the trailing ones.
Those two are tabulated on spaces of about the square root of the size, so that an element of the
whole costs one multiplication. A state's index is the start of its leading half's block, plus the
rank of its trailing half among those with the same numbers of particles.
"""

import functools
import math
from collections import defaultdict
from typing import Any

import numpy as np
from scipy import sparse

from qnet._core.memory import check_memory
from qnet._core.progress import chunks
from qnet._core.scalars import to_number
from qnet._core.types import Floats, Integers
from qnet._numerics.compile import kernel
from qnet.fock._algebra.factors import Factor, Monomial
from qnet.fock._algebra.functions import Parts
from qnet.fock._algebra.polynomials import Polynomial, odd_modes, reordering_sign
from qnet.fock._matrices.basis import ADVICE, Basis
from qnet.fock._matrices.elements import ScaledFunction, factor_elements
from qnet.fock._matrices.table import distinct_rows

_WORK_PER_CHUNK = 2**25  # Rows × terms between two looks for Ctrl-C.


@kernel
def _fill(
    first: int, last: int, blocks: Any, terms: Any, coefficients: Any, halves: Any, matrix: Any
) -> None:
    """Write the rows of the blocks from `first` to `last` into the arrays of a CSR matrix.

    A block is a state of the leading half: (its first row, the range of its trailing states). A
    term is (its leading piece, its trailing piece, its group). A group's terms are adjacent, and
    have the same shifts, so that they add up in one column.
    """
    leading, leading_columns, trailing, trailing_columns = halves
    pointers, columns, data = matrix
    factors = np.empty_like(coefficients)
    tails = np.empty(len(terms), np.uint64)
    bases = np.empty(len(terms), np.int64)
    one, zero = np.uint64(1), coefficients[0] * 0
    for block in range(first, last):
        row, begin, end = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        active, group = 0, -1
        for term in range(len(terms)):
            head = terms[term, 0]
            if leading[block, head] != 0:
                if terms[term, 2] == group:
                    bases[active - 1] = -1  # Only the last term of a group writes.
                group = terms[term, 2]
                factors[active] = coefficients[term] * leading[block, head]
                tails[active], bases[active] = terms[term, 1], leading_columns[block, head]
                active += 1
        filled = np.uint64(pointers[row])
        for state in range(begin, end):
            values, ranks, value = trailing[state], trailing_columns[state], zero
            for term in range(active):
                value += factors[term] * values[tails[term]]
                if bases[term] >= 0:
                    # A zero is written and then overwritten, which is cheaper than a branch.
                    data[filled], columns[filled] = value, bases[term] + ranks[tails[term]]
                    filled += one * np.uint64(value != 0)
                    value = zero
            row += 1
            pointers[row] = filled


class _Half:
    """The states of a run of modes, and what monomials do to them."""

    def __init__(self, basis: Basis, start: int, stop: int) -> None:
        self.column_of = {key: column for column, key in enumerate(basis.keys[start:stop])}
        self.levels = basis.levels[start:stop]
        self.strides = [math.prod(self.levels[i + 1 :]) for i in range(stop - start)]
        self.table = basis.occupations(start, stop)
        self.codes = self.table @ np.array(self.strides, dtype=np.int64)
        self.charges = np.zeros((len(self.table), len(basis.sectors) + 1), dtype=np.int64)
        for index, (positions, _) in enumerate(basis.sectors):
            inside = [place - start for place in positions if start <= place < stop]
            self.charges[:, index] = self.table[:, inside].sum(axis=1)
        fermions = self.table * np.array([key.fermionic for key in self.column_of], dtype=np.int64)
        self.strings = 1.0 - 2 * ((fermions.cumsum(axis=1) - fermions) & 1)
        self.parity = 1.0 - 2 * (fermions.sum(axis=1) & 1)

    def _factor(self, factor: Factor) -> Floats:
        """Return ⟨state| factor |state − shift⟩ for every state."""
        column = self.column_of[factor.mode]
        lower = self.table[:, column] - max(factor.shift, 0)
        below_cutoff = lower + abs(factor.shift) < self.levels[column]
        values = factor_elements(factor, np.where(below_cutoff, lower, -1))
        odd = factor.mode.fermionic and factor.shift
        return values * self.strings[:, column] if odd else values

    def tabulate(
        self, pieces: list[tuple[Monomial, bool]], labels: Integers
    ) -> tuple[Floats, Integers]:
        """Return each piece's element in each row, and the label of the column that it is in.

        A piece is a monomial, and whether an odd number of later fermions must pass this half.
        """
        check_memory("this matrix", 32.0 * len(pieces) * len(self.table), ADVICE)
        values = np.ones((len(pieces), len(self.table)))
        moves = np.zeros((len(pieces), 1), dtype=np.int64)
        elements = functools.cache(self._factor)
        for index, (monomial, passed) in enumerate(pieces):
            values[index] = self.parity if passed else 1
            for factor in monomial:
                values[index] *= elements(factor)
                column = self.column_of[factor.mode]
                if abs(factor.shift) < self.levels[column]:
                    moves[index] += factor.shift * self.strides[column]
        sources = np.searchsorted(self.codes, self.codes - moves).clip(max=len(self.codes) - 1)
        values[self.codes[sources] != self.codes - moves] = 0
        return values.T.copy(), labels[sources.T].copy()


class Halves:
    """A basis with one total in each sector, which is cut in two after `cut` modes."""

    def __init__(self, basis: Basis, cut: int) -> None:
        self.basis, self.cut = basis, cut
        self.leading, self.trailing = _Half(basis, 0, cut), _Half(basis, cut, len(basis.keys))
        wanted = [*(count for _, (count,) in basis.sectors), 0] - self.leading.charges
        charges = np.concatenate([wanted, self.trailing.charges])
        sectors = distinct_rows(charges)[1]
        self.block_sectors, trailing_sectors = sectors[: len(wanted)], sectors[len(wanted) :]
        self.order = np.argsort(trailing_sectors, kind="stable")
        self.bounds = np.concatenate([[0], np.bincount(trailing_sectors).cumsum()])
        self.ranks = np.argsort(self.order) - self.bounds[trailing_sectors]
        begins, ends = self.bounds[self.block_sectors], self.bounds[self.block_sectors + 1]
        self.blocks = np.column_stack([(ends - begins).cumsum() - (ends - begins), begins, ends])

    def _count(self, terms: Integers, leading: Floats, trailing: Floats) -> float:
        """Return a bound on the number of elements, which is usually the number itself."""
        starts = np.flatnonzero(np.diff(terms[:, 2], prepend=-1))
        heads = np.logical_or.reduceat((leading != 0)[:, terms[:, 0]], starts, axis=1)
        tails = np.logical_or.reduceat((trailing != 0)[:, terms[:, 1]], starts, axis=1)
        per_sector = np.add.reduceat(tails, self.bounds[:-1], axis=0, dtype=np.float64)
        return float((heads * per_sector[self.block_sectors]).sum())

    @np.errstate(over="ignore", invalid="ignore")
    def matrix(self, parts: Parts) -> sparse.csr_array:
        matrices = []
        for functions, polynomial in parts.items():
            matrix = self._matrix(polynomial)
            for function in map(ScaledFunction, functions):
                eigenvalues = self._matrix(function.argument).diagonal()[matrix.indices]
                distinct, which = np.unique(eigenvalues, return_inverse=True)
                matrix.data = matrix.data * np.array(list(map(function, distinct.tolist())))[which]
                matrix.eliminate_zeros()
            matrices.append(matrix)
        return sum(matrices[1:], matrices[0])

    def _matrix(self, polynomial: Polynomial) -> sparse.csr_array:
        position, size = self.basis.position, self.basis.dimension
        groups = defaultdict(list)  # By the column's occupations less the row's
        for monomial, value in polynomial.items():
            offsets = [0] * len(position)
            for factor in monomial:
                offsets[position[factor.mode]] = -factor.shift
            groups[tuple(offsets)].append((monomial, to_number(value)))
        heads: dict[tuple[Monomial, bool], int] = {}
        tails: dict[tuple[Monomial, bool], int] = {}
        rows, weights = [], []
        for group, change in enumerate(sorted(groups)):
            if any(sum([change[place] for place in places]) for places, _ in self.basis.sectors):
                continue
            for monomial, value in groups[change]:
                head = tuple(factor for factor in monomial if position[factor.mode] < self.cut)
                tail = tuple(factor for factor in monomial if position[factor.mode] >= self.cut)
                # The strings are read off the row's state, where the terms have already acted.
                odd = [position[mode] for mode in odd_modes(monomial)]
                weights.append(reordering_sign(odd[::-1]) * value)
                first = heads.setdefault((head, len(odd_modes(tail)) % 2 == 1), len(heads))
                rows.append((first, tails.setdefault((tail, False), len(tails)), group))
        if not rows:
            return sparse.csr_array((size, size))
        terms, coefficients = np.array(rows, dtype=np.int64), np.array(weights)
        leading = self.leading.tabulate(list(heads), self.blocks[:, 0])
        values, ranks = self.trailing.tabulate(list(tails), self.ranks)
        trailing = values[self.order], ranks[self.order]
        count = int(self._count(terms, leading[0], trailing[0])) + 1
        index = np.dtype(np.int32 if max(count, size) < 2**31 else np.int64)
        needed = count * (coefficients.itemsize + index.itemsize) + size * index.itemsize
        check_memory(f"a matrix on {size:,} states with {count - 1:,} elements", needed, ADVICE)
        pointers, columns = np.zeros(size + 1, index), np.empty(count, index)
        data = np.empty(count, coefficients.dtype)
        step = max(1, _WORK_PER_CHUNK * len(self.blocks) // (size * len(terms)))
        for first, last in chunks("building a matrix", len(self.blocks), step):
            arrays = (*leading, *trailing), (pointers, columns, data)
            _fill(first, last, self.blocks, terms, coefficients, *arrays)
        filled = pointers[-1]
        return sparse.csr_array((data[:filled], columns[:filled], pointers), shape=(size, size))
