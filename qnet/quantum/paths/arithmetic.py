"""Arrays that carry a common unit, in floats, fractions or polynomials.

In floats the unit is a power of two, so that nothing overflows. In fractions it is one over a
common denominator, so that the arrays hold integers, which are far faster.
"""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from qnet._core.scalars import is_symbolic
from qnet._core.types import Scalar

Table = Any  # An array of floats, integers or polynomials.


class Scaled(NamedTuple):
    """An array, and the unit that it is given in."""

    values: Table
    unit: Any

    def at(self, index: Any) -> "Scaled":
        return Scaled(self.values[index], self.unit)


class Arithmetic:
    """How units multiply and add: here for floats, whose unit is held as its binary exponent."""

    dtype: type = float
    ZERO = -math.inf  # The unit that marks an array of zeros.
    unit_product = staticmethod(operator.add)  # Of units, or arrays of them.

    def scaled(self, numbers: Table) -> Scaled:
        """Give an array a unit."""
        shift = 0
        if numbers.dtype == object:  # Fractions that floats cannot hold.
            top = numbers.max()
            shift = top.numerator.bit_length() - top.denominator.bit_length()
            numbers = (numbers / Fraction(2) ** shift).astype(float)
        return self.reduced(Scaled(numbers, float(shift)))

    def common(self, units: Table) -> Scaled:
        """Return the factors that bring arrays in these units to one unit."""
        top = units[units.argmax()]  # On short arrays this is several times as fast as max.
        return Scaled(np.exp2(units - top if top > self.ZERO else units), top)

    def reduced(self, term: Scaled) -> Scaled:
        """Move into the unit whatever it can take."""
        values, unit = term
        mantissa, shift = math.frexp(values.item(values.argmax()))
        return Scaled(np.ldexp(values, -shift), unit + shift if mantissa else self.ZERO)

    def divided(self, term: Scaled, divisor: int) -> Scaled:
        """Divide by a positive integer."""
        return Scaled(term.values / divisor, term.unit)

    def numbers(self, term: Scaled) -> Table:
        """Return a flat array of the user's kind of number."""
        return term.values.ravel() * np.exp2(term.unit)

    def ratios(self, term: Scaled, divisor: Scaled) -> Table:
        """Divide by a single number, and return the `numbers`."""
        return self.numbers(Scaled(term.values / divisor.values, term.unit - divisor.unit))

    def zeros(self, *shape: int) -> Scaled:
        return Scaled(np.zeros(shape, self.dtype), self.ZERO)

    def times(self, left: Scaled, right: Scaled) -> Scaled:
        return Scaled(left.values * right.values, self.unit_product(left.unit, right.unit))

    def total(self, *terms: Scaled) -> Scaled:
        factors, unit = self.common(np.array([term.unit for term in terms], self.dtype))
        parts = [term.values * factor for term, factor in zip(terms, factors, strict=True)]
        return Scaled(sum(parts[1:], parts[0]), unit)


class Rational(Arithmetic):
    """A unit is held as its denominator. `express(value, unit)` gives the user's kind of number."""

    dtype, ZERO = object, 0
    unit_product = staticmethod(operator.mul)

    def __init__(self, express: Callable[[Any, int], Scalar]) -> None:
        self.express = express

    def scaled(self, numbers: Table) -> Scaled:
        unit = math.lcm(*(number.denominator for number in numbers.flat))
        return Scaled(np.frompyfunc(int, 1, 1)(numbers * unit), unit)

    def common(self, units: Table) -> Scaled:
        unit = math.lcm(*filter(None, units))
        return Scaled(np.array([each and unit // each for each in units], object), unit)

    def reduced(self, term: Scaled) -> Scaled:
        if not any(term.values.flat):
            return Scaled(term.values, self.ZERO)
        divisor = math.gcd(term.unit, *term.values.flat)
        return Scaled(term.values // divisor, term.unit // divisor)

    def divided(self, term: Scaled, divisor: int) -> Scaled:
        return Scaled(term.values, term.unit * divisor)

    def numbers(self, term: Scaled) -> Table:
        return np.array([self.express(value, term.unit or 1) for value in term.values.flat], object)

    def ratios(self, term: Scaled, divisor: Scaled) -> Table:
        return self.numbers(term) / self.numbers(divisor)


class Polynomial(Rational):
    """Elements of a SymPy ring, which hold their own denominators once they are reduced."""

    def __init__(self, ring: Any) -> None:
        super().__init__(lambda value, unit: (value * (ring.one / unit)).as_expr())
        self.ring = ring

    def scaled(self, numbers: Table) -> Scaled:
        return Scaled(numbers, 1)

    def reduced(self, term: Scaled) -> Scaled:
        if not any(term.values.flat):
            return Scaled(term.values, self.ZERO)
        return Scaled(term.values * np.fromiter([self.ring.one / term.unit], object), 1)


def exact_arithmetic(numbers: Sequence[Scalar]) -> tuple[Rational, Table]:
    """Return the fastest arithmetic that holds `numbers`, and them as its elements."""
    if not any(map(is_symbolic, numbers)):
        return Rational(Fraction), np.array([Fraction(number) for number in numbers], object)
    import sympy

    ring, elements = sympy.sring([sympy.sympify(number) for number in numbers], field=True)
    if not ring.gens and ring.domain == sympy.QQ:
        fractions = [Fraction(str(element)) for element in elements]
        return Rational(sympy.Rational), np.array(fractions, object)
    return Polynomial(ring), np.fromiter(elements, object)
