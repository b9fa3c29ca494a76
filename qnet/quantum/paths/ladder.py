"""All that grows on a face, from what grows on one simplex glued to it.

If u is the generating function of one such branch, the face's is

    Φ(u) = Σ_j φ(0) ⋯ φ(j − 1) u^j / j!,

since j branches climb j rungs of the ladder, in whatever order they come.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from qnet._core.scalars import HUGE, TINY, has_symbols, is_symbolic, to_number
from qnet._core.types import Floats, Scalar
from qnet.fock.families import ModeFamily
from qnet.quantum.paths.arithmetic import Scaled, Table
from qnet.quantum.paths.series import Recursion, Series, convolve, splits, weighted_sum

Pick = Callable[[Floats], int]


def read_ladder(family: ModeFamily, rungs: int) -> list[Scalar]:
    """Return φ on the first `rungs` rungs, or as far as its first zero, which no face passes."""
    ladder = [family._rung(0)]
    try:
        while len(ladder) < rungs and ladder[-1] != 0:
            ladder.append(family._rung(len(ladder)))
    except OverflowError:
        raise ValueError(
            f"φ({len(ladder)}) is beyond the range of a float; return it as an int or a Fraction"
        ) from None
    return ladder


def numeric_ladder(family: ModeFamily, rungs: int) -> Table:
    """Return `read_ladder` in floats, or in Fractions if floats cannot hold it."""
    if family.is_linear:
        return family.ladder_weights(np.arange(min(max(rungs, 1), family.levels or rungs + 1)))
    ladder = read_ladder(family, rungs)
    if all(has_symbols(weight) or not weight or TINY < weight < HUGE for weight in ladder):
        return np.array([to_number(weight) for weight in ladder], float)
    return np.array([Fraction(str(w.evalf(20)) if is_symbolic(w) else w) for w in ladder], object)


def _is_linear(ladder: Table) -> bool:
    """Say whether φ(ν) = a + bν on all these rungs. In floats b < 0 would cancel digits."""
    if len(ladder) < 3:
        return False
    if ladder.dtype == object:
        return not any(np.diff(ladder, 2))
    line = np.linspace(ladder[0], ladder[-1], len(ladder))
    return bool(ladder[-1] >= ladder[0] and (abs(ladder - line) <= 2e-15 * line).all())


def _stride(ladder: Table) -> int:
    """Return the number of powers of u that makes `AnyLadder` cheapest."""
    return 1 + math.isqrt(len(ladder) // 3)


def count_tables(ladder: Table) -> int:
    """Return how many series `climb` keeps."""
    return 1 if _is_linear(ladder) else _stride(ladder) + len(ladder) // _stride(ladder) + 1


def _one(recursion: Recursion, like: Series) -> Scaled:
    values = np.zeros_like(like.values[0])
    values[..., 0] = 1
    return recursion.arithmetic.scaled(values)


class LinearLadder:
    """Φ(u) for φ = a + bν, by one product: (1 − bu) Φ(u)′ = a Φ(u) u′."""

    def __init__(self, recursion: Recursion, ladder: Table, branch: Series) -> None:
        arithmetic, self.branch = recursion.arithmetic, branch
        ends, unit = arithmetic.scaled(ladder[[0, -1]])
        rises = len(ladder) - 1
        line = np.append(rises * ends[:1], np.diff(ends))  # a and b, times the number of rises.
        self._multiples = np.multiply.outer(line, np.arange(recursion.steps + 1, dtype=line.dtype))

        def coefficient(k: int) -> Scaled:
            if k == 0:
                return _one(recursion, branch)
            values, own_unit = convolve(branch, self.series, k, self._weights(k))
            term = Scaled(values, arithmetic.unit_product(own_unit, unit))
            return arithmetic.divided(term, k * rises)

        self.series: Series = recursion.define(coefficient)

    def _weights(self, k: int) -> Table:
        """Return aj + b(k − j) for each j."""
        return self._multiples[0, : k + 1] + self._multiples[1, k::-1]

    def draw_branches(self, kind: int, steps: int, pick: Pick) -> list[int]:
        """Share a face's steps among its branches.

        The recursion holds for each multiset of sizes by itself, so following it draws one.
        """
        sizes = []
        while steps:
            terms = _terms(self.branch, self.series, kind, steps) * self._weights(steps)
            sizes.append(pick(terms))
            steps -= sizes[-1]
        return sizes


class AnyLadder:
    """Φ(u) for any φ, by Horner's rule in u^B over blocks of B terms.

    J rungs take about 2√J products (Paterson and Stockmeyer), and no term is negative.
    """

    def __init__(self, recursion: Recursion, ladder: Table, branch: Series) -> None:
        self.arithmetic = arithmetic = recursion.arithmetic
        rungs = int(np.count_nonzero(ladder))
        self.terms = terms = Series(arithmetic, rungs)  # The coefficients of Φ.
        terms[0] = arithmetic.scaled(np.ones(1, arithmetic.dtype))
        for nu in range(rungs):
            climbed = arithmetic.times(terms[nu], arithmetic.scaled(ladder[nu : nu + 1]))
            terms[nu + 1] = arithmetic.reduced(arithmetic.divided(climbed, nu + 1))

        self.stride = _stride(ladder)
        self.powers = [recursion.define(lambda _: _one(recursion, branch), last=0), branch]
        for _ in range(self.stride - 1):
            self.powers.append(recursion.product(branch, self.powers[-1]))
        # The tail from rung j on is Σ_(i≥j) φ(0) ⋯ φ(i − 1) u^(i−j) / i!.
        self.tails: dict[int, Series] = {}
        for rung in reversed(range(0, max(rungs, 1), self.stride)):
            self._define_tail(recursion, rung)
        self.series = self.tails[0]

    def _block(self, rung: int, k: int) -> Scaled:
        """Return the factor of each power's coefficient k, in the block that starts at `rung`."""
        # The last block has the term in u^B too, which saves a product.
        block = slice(rung, rung + self.stride if rung + self.stride in self.tails else None)
        values, units = self.terms.values[block, 0], self.terms.units[block]
        own = np.array([power.units[k] for power in self.powers[: len(units)]], units.dtype)
        factors, unit = self.arithmetic.common(self.arithmetic.unit_product(units, own))
        return Scaled(factors * values, unit)

    def _define_tail(self, recursion: Recursion, rung: int) -> None:
        def coefficient(k: int) -> Scaled:
            factors, unit = self._block(rung, k)
            powers = np.array([power.values[k] for power in self.powers[: len(factors)]])
            block = Scaled(weighted_sum(factors, powers), unit)
            if (rest := self.tails.get(rung + self.stride)) is None:
                return block
            return self.arithmetic.total(block, convolve(self.powers[-1], rest, k))

        self.tails[rung] = recursion.define(coefficient, last=max(recursion.steps - rung, 0))

    def draw_branches(self, kind: int, steps: int, pick: Pick) -> list[int]:
        """Share a face's steps among its branches."""
        sizes, rung = list[int](), 0
        while True:
            factors, unit = self._block(rung, steps)
            powers = self.powers[: len(factors)]
            terms = factors * [power.values[steps, kind, 0] for power in powers]
            if (rest := self.tails.get(rung + self.stride)) is not None:
                units = np.array([unit, splits(self.powers[-1], rest, steps).unit])
                own, further = self.arithmetic.common(units).values
                terms = np.append(own * terms, further * _terms(self.powers[-1], rest, kind, steps))
            choice = pick(terms)
            if choice < len(factors):
                return sizes + self._draw_power(choice, kind, steps, pick)
            share = choice - len(factors)
            sizes += self._draw_power(self.stride, kind, share, pick)
            steps, rung = steps - share, rung + self.stride

    def _draw_power(self, count: int, kind: int, steps: int, pick: Pick) -> list[int]:
        sizes = []
        for others in range(count - 1, 0, -1):
            sizes.append(pick(_terms(self.powers[1], self.powers[others], kind, steps)))
            steps -= sizes[-1]
        return [*sizes, steps] if count else []


def _terms(left: Series, right: Series, kind: int, k: int) -> Floats:
    """Return the terms of a product's coefficient k, for one kind of face."""
    products = left.values[: k + 1, kind, 0] * right.values[k::-1, kind, 0]
    return np.asarray(products * splits(left, right, k).values)


def climb(recursion: Recursion, ladder: Table, branch: Series) -> LinearLadder | AnyLadder:
    """Add Φ(`branch`) to a recursion. `ladder` holds φ on every rung that can be reached."""
    linear = ladder.dtype == recursion.arithmetic.dtype and _is_linear(ladder)
    return (LinearLadder if linear else AnyLadder)(recursion, ladder, branch)
