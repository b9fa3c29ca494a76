"""Large products and powers, worked out on plain numbers.

Each monomial is packed into an integer. Fractions are scaled to integers and symbols are set aside,
so that every kind of coefficient takes the same fast loop.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from qnet._core import scalars
from qnet._core.memory import no_collection
from qnet._core.progress import each
from qnet._core.types import Scalar
from qnet.fock._algebra.factors import Factor, Monomial, multiply_factors
from qnet.fock._algebra.keys import ModeKey

_Polynomial: TypeAlias = dict[Monomial, Scalar]
_Terms: TypeAlias = tuple[tuple[int, Scalar], ...]
_Layer: TypeAlias = dict[int, Scalar]  # Plain numbers by code
# By (symbolic factor, whether the numbers stand for floats)
_Layers: TypeAlias = dict[tuple[Scalar, bool], _Layer]

_FERMION_CODES = {1: 0b01, -1: 0b11, 0: 0b10}  # By shift. The low bit marks an odd factor.
_OSCILLATOR_BITS = 28  # Room to number more different factors of one mode than memory holds.
_SMALLEST_PRODUCT = 1e-250  # Of float coefficients, which leaves room for the ladder weights.
_PAIRS_PER_LOOK, _FACTORS_PER_LOOK = 2**19, 8  # Between two updates of the progress


class _Memo(dict[Any, Any]):
    """A dict that works out what it lacks."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __missing__(self, key: Any) -> Any:
        value = self[key] = self.function(key)
        return value


class _Group(NamedTuple):
    """Terms of a right-hand side that have the same modes, and the same odd ones."""

    fields: int
    passed: int  # The low bits of the fermions that an odd number of its factors must pass
    changes: _Memo  # By what a left-hand code has in `fields`: what to add to it, with weights


class Codes:
    """Monomials as integers, in which each mode has a field of bits that numbers its factor."""

    def __init__(self, modes: set[ModeKey]) -> None:
        self.units: dict[ModeKey, int] = {}
        self.field_at: list[int] = []  # For each bit, the field that holds it
        for mode in sorted(modes):
            width, start = 2 if mode.fermionic else _OSCILLATOR_BITS, len(self.field_at)
            self.units[mode] = 1 << start
            self.field_at += [(1 << width) - 1 << start] * width
        self.odd_bits = sum(unit for mode, unit in self.units.items() if mode.fermionic)
        self.issued = dict.fromkeys(modes, 0)
        self.factors, self.monomials = _Memo(self._encode), _Memo(self._decode)
        self.monomials[0] = ()
        self.products = _Memo(self._product)

    def _encode(self, factor: Factor) -> int:
        self.issued[mode := factor.mode] += 1
        number = _FERMION_CODES[factor.shift] if mode.fermionic else self.issued[mode]
        self.monomials[code := number * self.units[mode]] = (factor,)
        return code

    def _decode(self, code: int) -> Any:
        last = code & self.field_at[code.bit_length() - 1]
        return self.monomials[code ^ last] + self.monomials[last]

    def _product(self, codes: tuple[int, int]) -> _Terms:
        """Multiply two factors of one mode. Each term is a change to the sum of their codes."""
        (left,), (right,) = self.monomials[codes[0]], self.monomials[codes[1]]
        terms = multiply_factors(left, right, id(left.mode))
        return tuple([(self.pack(monomial) - sum(codes), x) for monomial, x in terms])

    def _changes(self, terms: list[tuple[int, Scalar, list[tuple[int, int]]]], left: int) -> _Terms:
        changes = []
        for code, value, factors in terms:
            expansion = [(code, value)]
            for right, field in factors:
                if shared := left & field:
                    product = self.products[shared, right]
                    expansion = [(a + b, x * y) for a, x in expansion for b, y in product]
            changes += expansion
        return tuple(changes)

    def pack(self, monomial: Monomial) -> int:
        return sum(map(self.factors.__getitem__, monomial))

    def unpack(self, terms: Iterable[tuple[int, Scalar]]) -> _Polynomial:
        # Codes are many, but their halves are few.
        middle = self.field_at[len(self.field_at) // 2]
        known, low, high = self.monomials, (middle & -middle) - 1, -(middle & -middle)
        return {known[code & low] + known[code & high]: x for code, x in terms if x}

    def groups(self, layer: _Layer) -> list[_Group]:
        grouped = defaultdict(list)
        for code, value in layer.items():
            factors, fields, passed = [], 0, 0
            for factor in self.monomials[code]:
                unit = self.units[factor.mode]
                field = self.field_at[unit.bit_length() - 1]
                factors.append((code & field, field))
                fields |= field
                if code & unit & self.odd_bits:
                    passed ^= self.odd_bits & -2 * unit
            grouped[fields, passed].append((code, value, factors))
        return [
            _Group(*key, _Memo(functools.partial(self._changes, grouped[key]))) for key in grouped
        ]


def _accumulate(left: _Layer, group: _Group, out: _Layer) -> None:
    fields, passed, changes = group
    for first, value in left.items():
        if passed and (first & passed).bit_count() & 1:
            value = -value
        for change, weight in changes[first & fields]:
            code, term = first + change, value if weight == 1 else weight * value
            out[code] = out[code] + term if code in out else term


@functools.lru_cache(maxsize=2**14, typed=True)
def _split(value: Scalar, exactly: bool) -> list[tuple[Scalar, bool, Scalar]]:
    """Return a value's terms as (symbolic factor, whether a float was made exact, number)."""
    terms: list[tuple[Scalar, bool, Scalar]] = []
    for term in value.args if getattr(value, "is_Add", False) else [value]:
        factor, rest = (term, 1) if type(term) in scalars.NATIVE else term.as_coeff_Mul()
        number, symbol = scalars.settled(factor), scalars.settled(rest)
        if type(number) not in scalars.NATIVE:
            terms.append((term, False, 1))
        elif exactly and type(number) in scalars.INEXACT:
            import sympy

            terms.append((symbol, True, Fraction(number.real)))
            terms.append((symbol * sympy.I, True, Fraction(number.imag)))
        else:
            terms.append((symbol, False, number))
    return [term for term in terms if term[2]]


def _layers(codes: Codes, terms: _Polynomial, exactly: bool) -> tuple[_Layers, int]:
    """Write a polynomial as Σ symbol × layer / denominator, with plain numbers in the layers."""
    if not exactly and {int, *scalars.INEXACT}.issuperset(map(type, terms.values())):
        return {(1, False): {codes.pack(m): x for m, x in terms.items()}}, 1
    layers: _Layers = defaultdict(dict)
    for monomial, value in terms.items():
        for symbol, rounded, number in _split(value, exactly):
            layers[symbol, rounded][codes.pack(monomial)] = number
    if _has_floats(layers):
        return layers, 1
    common = math.lcm(*{x.denominator for layer in layers.values() for x in layer.values()})
    for layer in layers.values():
        layer |= {code: x.numerator * (common // x.denominator) for code, x in layer.items()}
    return layers, common


def _has_floats(layers: _Layers) -> bool:
    return any(type(x) in scalars.INEXACT for layer in layers.values() for x in layer.values())


def _sizes(layers: _Layers) -> Iterator[Scalar]:
    return map(abs, itertools.chain(*map(dict.values, layers.values())))


def _step(left: _Layers, right: list[tuple[Scalar, bool, _Group]], exactly: bool) -> _Layers:
    products: _Layers = defaultdict(dict)
    size = sum(map(len, left.values())) + 1
    for symbol, rounded, group in each("multiplying", right, _PAIRS_PER_LOOK // size):
        for (first, was_rounded), terms in left.items():
            # Symbols can give a number, as √2 √2 does.
            for product, is_rounded, number in _split(scalars.times(first, symbol), exactly):
                scaled = terms if number == 1 else {code: x * number for code, x in terms.items()}
                _accumulate(scaled, group, products[product, rounded or was_rounded or is_rounded])
    for key, layer in products.items():
        if not all(layer.values()):
            products[key] = {code: x for code, x in layer.items() if x}
    return products


def _polynomial(codes: Codes, layers: _Layers, denominator: int) -> _Polynomial:
    """Invert `_layers`."""
    if denominator == 1 and list(layers) == [(1, False)]:
        return codes.unpack(layers[1, False].items())
    sums, unit = defaultdict(list), scalars.divide(1, denominator)
    for (symbol, rounded), terms in layers.items():
        scaled = _Memo(functools.partial(scalars.times, scalars.times(symbol, unit)))
        for code, number in terms.items():
            value = scaled[number] if type(number) is int else scaled.function(number)
            sums[code].append(scalars.times(value, 1.0) if rounded else value)
    return codes.unpack((c, x[0] if len(x) == 1 else scalars.total(x)) for c, x in sums.items())


@no_collection()
def multiply(
    codes: Codes, left: _Polynomial, right: _Polynomial, repeats: int, exactly: bool = False
) -> _Polynomial:
    """Return left × right^repeats.

    From the step at which floats would leave their range, it goes on `exactly`, and rounds last.
    """
    (result, denominator), (factor, divisor) = (_layers(codes, x, exactly) for x in (left, right))
    groups = [(*key, group) for key, terms in factor.items() for group in codes.groups(terms)]
    inexact = _has_floats(result) or _has_floats(factor)
    for done in each("taking a power", range(repeats), _FACTORS_PER_LOOK):
        try:
            product = _step(result, groups, exactly)
            if inexact and not (
                min(_sizes(result), default=1) * min(_sizes(factor)) > _SMALLEST_PRODUCT
                and sum(_sizes(product)) < scalars.HUGE
            ):
                raise OverflowError
        except OverflowError:
            left = _polynomial(codes, result, denominator)
            return multiply(codes, left, right, repeats - done, exactly=True)
        result, denominator = product, denominator * divisor
    return _polynomial(codes, result, denominator)
