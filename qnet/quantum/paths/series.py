"""Power series in x that are defined by each other, and found one order at a time.

A coefficient is an array with its own unit. Its last axis is a truncated series in a second
variable, which marks the energy or a node's links; it has the length 1 if nothing is marked.
"""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from qnet._core.progress import progress
from qnet._core.types import Integers
from qnet.quantum.paths.arithmetic import Arithmetic, Scaled, Table

Rule = Callable[[int], Scaled]
Total = Callable[[Table, Table, Table], Table]  # A sum over j, of factors and two tables.
_BLOCK = 2**16  # Entries of a table that stay in the cache together.


class Series:
    """The coefficients of x^0 to x^steps. Those not yet set are zero."""

    values: Table

    def __init__(self, arithmetic: Arithmetic, steps: int) -> None:
        self.arithmetic = arithmetic
        self.units: Table = np.full(steps + 1, arithmetic.ZERO, arithmetic.dtype)

    def __getitem__(self, k: int) -> Scaled:
        return Scaled(self.values[k], self.units[k])

    def __setitem__(self, k: int, term: Scaled) -> None:
        if k == 0:
            self.values = np.zeros((len(self.units), *term.values.shape), self.arithmetic.dtype)
        self.values[k], self.units[k] = term


class Recursion:
    """Series whose coefficients follow from lower ones, and from the series defined before."""

    def __init__(self, arithmetic: Arithmetic, steps: int) -> None:
        self.arithmetic, self.steps = arithmetic, steps
        self._rules: list[tuple[Series, Rule, float]] = []

    def define(self, rule: Rule, last: float = math.inf) -> Series:
        """Add the series whose coefficient k is `rule(k)`, and is needed up to k = `last`."""
        reduced = self.arithmetic.reduced
        return self._add(lambda k: reduced(rule(k)), last)

    def _add(self, rule: Rule, last: float = math.inf) -> Series:
        series = Series(self.arithmetic, self.steps)
        self._rules.append((series, rule, last))
        return series

    def product(self, left: Series, right: Series) -> Series:
        return self.define(lambda k: convolve(left, right, k))

    def indexed(self, series: Series, index: Integers, axis: int = 0) -> Series:
        """Add the series whose coefficients are those of another, taken at `index`."""
        return self._add(lambda k: Scaled(series.values[k].take(index, axis), series.units[k]))

    def solve(self, description: str) -> None:
        # Rules refer to their recursion, and would keep its tables until a garbage collection.
        rules, self._rules = self._rules, []
        with progress(description, (self.steps + 1) ** 2) as bar:
            for k in range(self.steps + 1):
                for series, rule, last in rules:
                    if k <= last:
                        series[k] = rule(k)
                bar.update(2 * k + 1)


def splits(left: Series, right: Series, k: int, count: int | None = None) -> Scaled:
    """Return the factors that bring left[j] right[k − j] to one unit, for j below `count`."""
    arithmetic, j = left.arithmetic, slice(count or k + 1)
    return arithmetic.common(arithmetic.unit_product(left.units[j], right.units[k::-1][j]))


def collected(pairs: Table) -> Table:
    """Turn the products of two marks' orders, on the last two axes, into one truncated series."""
    rows, columns = pairs.shape[-2:]
    if rows == 1 or columns == 1:
        return pairs.reshape(*pairs.shape[:-2], -1)
    series = pairs[..., 0, :].copy()
    for order in range(1, rows):
        series[..., order:] += pairs[..., order, : columns - order]
    return series


def _in_blocks(total: Total, factors: Table, left: Table, right: Table) -> Table:
    """Return a sum over j, in blocks that stay in the cache."""
    size = 1 + _BLOCK * len(factors) // max(left.size, right.size)
    if size >= len(factors):
        return total(factors, left, right)
    blocks = (slice(start, start + size) for start in range(0, len(factors), size))
    return reduce(np.add, (total(factors[j], left[j], right[j]) for j in blocks))


def weighted_sum(factors: Table, terms: Table) -> Table:
    """Return Σ_j factors[j] terms[j], with less overhead than `np.tensordot`."""
    return factors.dot(terms.reshape(len(factors), -1)).reshape(terms.shape[1:])


def _entry_by_entry(factors: Table, left: Table, right: Table) -> Table:
    """Return Σ_j factors[j] left[j] right[j]."""
    if left.shape[-1] == 1 or right.shape[-1] == 1:
        return _in_blocks(lambda f, a, b: weighted_sum(f, a * b), factors, left, right)
    # With marks on both sides, each entry's sum is a matrix product over their orders.
    shape, count, orders = left.shape[1:], len(factors), left.shape[-1]
    left, right = left.reshape(count, -1, orders), right.reshape(count, -1, orders)
    size, factors = 1 + _BLOCK // (count * orders), factors[:, None, None]
    pairs = [
        left[:, part].transpose(1, 2, 0) @ (right[:, part] * factors).swapaxes(0, 1)
        for part in (slice(start, start + size) for start in range(0, left.shape[1], size))
    ]
    return collected(np.concatenate(pairs)).reshape(shape)


def as_matrices(weights: Table) -> Total:
    """Return the sum at [b, a] of factors[j] weights[c] left[j, c, a] right[j, c, b]."""
    side = len(weights)

    def product(factors: Table, left: Table, right: Table) -> Table:
        rows = len(factors) * side
        scaled = right * (factors[:, None] * weights)[..., None, None]
        return scaled.reshape(rows, -1).T.dot(left.reshape(rows, -1))

    def total(factors: Table, left: Table, right: Table) -> Table:
        matrix = _in_blocks(product, factors, left, right)
        return collected(matrix.reshape(side, right.shape[-1], side, -1).swapaxes(1, 2))

    return total


def convolve(
    left: Series,
    right: Series,
    k: int,
    weights: Table | None = None,
    total: Total = _entry_by_entry,
) -> Scaled:
    """Return Σ_j weights[j] left[j] right[k − j], the coefficient k of a product.

    The sum ends where the weights do.
    """
    factors, unit = splits(left, right, k, None if weights is None else len(weights))
    if weights is not None:
        factors *= weights
    (present,) = factors.nonzero()
    j = slice(present[0], present[-1] + 1) if len(present) else slice(1)
    return Scaled(total(factors[j], left.values[j], right.values[k::-1][j]), unit)
