"""Arithmetic on coefficients: ints, Fractions, floats, complex numbers and SymPy expressions.

A value is kept as a Python number where it can be, and a SymPy product is distributed over its
sums. A float product that would overflow or underflow becomes a SymPy Float, whose exponent has no
limit. SymPy is loaded only when a result needs it.
"""

import cmath
import functools
import importlib
import math
import numbers
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from typing import Any

from qnet._core.checks import check_real
from qnet._core.progress import each
from qnet._core.scalars.roots import exponents
from qnet._core.types import Scalar

INEXACT = (float, complex)
NATIVE = (int, float, complex, Fraction)
TINY, HUGE = 1e-300, 1e300  # Between these, a float keeps all its digits through a sum.
MAX_EXPONENT = 700  # A float holds e^x with all its digits up to this size of x.
_FACTORS_PER_LOOK = 2**12  # Between two updates of the progress

_remember = functools.lru_cache(maxsize=2**16, typed=True)


@functools.cache
def _expressions() -> Any:
    """Return the module that works on SymPy's expressions, which is loaded only for those."""
    return importlib.import_module("qnet._core.scalars.expressions")


def is_symbolic(value: Any) -> bool:
    """Tell whether `value` is a SymPy expression, without loading SymPy."""
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Expr)


def is_scalar(value: Any) -> bool:
    """Tell whether `value` can be a coefficient."""
    return isinstance(value, numbers.Complex) or (is_symbolic(value) and value.is_commutative)


def has_symbols(value: Any) -> bool:
    """Tell whether `value` is a SymPy expression with free symbols."""
    return type(value) not in NATIVE and is_symbolic(value) and bool(value.free_symbols)


def has_floats(value: Any) -> bool:
    """Tell whether `value` is rounded, or is a SymPy expression that holds a rounded number."""
    if is_symbolic(value):
        return bool(value.has(sys.modules["sympy"].Float))
    return not isinstance(value, numbers.Rational)


def is_float(value: Any) -> bool:
    """Tell whether `value` is a rounded number, of Python's or of SymPy's, with no symbol."""
    return has_floats(value) and not has_symbols(value)


def stays_exact(values: Collection[Scalar]) -> bool:
    """Tell whether a result of these values is exact: one holds a symbol, or none a float."""
    return any(map(has_symbols, values)) or not any(map(has_floats, values))


def simple_fraction(number: float, max_denominator: int) -> Fraction | None:
    """Return the fraction that rounds to `number`, as 1/3 does to 0.333…, if it is this simple."""
    simple = Fraction(number).limit_denominator(max_denominator)
    return simple if float(simple) == number else None


def checked_exp(logarithm: float, what: str, advice: str) -> float:
    """Return e^logarithm, and refuse it where a float would overflow or underflow."""
    if MAX_EXPONENT < abs(logarithm) < math.inf:
        raise ValueError(f"{what} is beyond the range of a float; {advice}")
    return math.exp(logarithm)


def exp(exponent: Scalar) -> Scalar:
    """Return e^exponent: exact if that is, and a SymPy Float beyond the range of a float."""
    if isinstance(exponent, float) and not MAX_EXPONENT < abs(exponent) < math.inf:
        return math.exp(exponent)
    if exponent == 0:
        return 1
    import sympy

    return as_scalar(sympy.exp(exponent))


def log(value: Scalar) -> float:
    """Return ln of a number that is at least 0, and may be beyond the range of a float."""
    if not value:
        return -math.inf
    if isinstance(value, Fraction) and not TINY < value < HUGE:
        return math.log(value.numerator) - math.log(value.denominator)
    if has_symbols(value):
        to_number(value)  # Raises, with the names of the symbols.
    if is_symbolic(value):
        import sympy

        return float(sympy.log(value.evalf(20)))
    return math.log(value)


def as_scalar(value: Any, name: str = "a coefficient") -> Scalar:
    """Check a value from outside, and put it in the form that the other functions expect."""
    if type(value) is int:
        return value
    if not is_scalar(value):
        raise TypeError(f"{name} must be a number or a SymPy expression, not {value!r:.60}")
    if is_symbolic(value):
        if _expressions().is_finite(value):
            return settled(_expressions().distribute(value))
    elif isinstance(value, numbers.Rational):
        return reduced(Fraction(int(value.numerator), int(value.denominator)))
    elif cmath.isfinite(value):
        return float(value) if isinstance(value, numbers.Real) else complex(value)
    raise ValueError(f"{name} must be finite, not {value}")


def reduced(value: Scalar) -> Scalar:
    """Turn a whole Fraction into an int."""
    return value.numerator if type(value) is Fraction and value.denominator == 1 else value


def to_sympy(value: Scalar) -> Scalar:
    import sympy

    return sympy.sympify(value, strict=True)


def to_number(value: Scalar) -> float | complex:
    """Return a float, or a complex number if it has an imaginary part."""
    if has_symbols(value):
        names = ", ".join(sorted(map(str, value.free_symbols)))
        raise ValueError(f"this needs numbers, so first give values to {names} with subs")
    try:
        number = complex(value)
    except OverflowError:
        number = complex(math.inf)
    if cmath.isinf(number):
        raise ValueError(f"{to_sympy(value).evalf(3)!s} is too large for a float")
    return number if number.imag else number.real


def settled(value: Scalar) -> Scalar:
    """Turn a SymPy expression into a Python number, if that loses nothing."""
    if type(value) in NATIVE:
        return value
    if value.is_Rational:
        return int(value.p) if value.q == 1 else Fraction(int(value.p), int(value.q))
    lead = value.args[0] if value.is_Add or value.is_Mul else value
    if lead.is_Float and lead._prec <= 53 and value.is_number:
        number = complex(value)
        if TINY < abs(number) < HUGE or value.is_zero:
            return number if number.imag else number.real
    return value


@_remember
def _symbolic_product(left: Scalar, right: Scalar) -> Scalar:
    return settled(_expressions().product(to_sympy(left), to_sympy(right))) if left and right else 0


def times(left: Scalar, right: Scalar) -> Scalar:
    """Return the product of two scalars."""
    if type(left) in NATIVE and type(right) in NATIVE:
        if type(left) not in INEXACT and type(right) not in INEXACT:
            return reduced(left * right)
        if abs(left) < HUGE > abs(right) and TINY < abs(result := left * right) < HUGE:
            return result
    return _symbolic_product(left, right)


def product(values: Sequence[Scalar]) -> Scalar:
    """Return the product of scalars. Taking it by halves keeps long integers few."""
    if len(values) < 2:
        return values[0] if values else 1
    return times(product(values[: len(values) // 2]), product(values[len(values) // 2 :]))


def total(values: Iterable[Scalar]) -> Scalar:
    """Return the sum of scalars. Floats are added with a single rounding."""
    numerators: dict[int, int] = {}
    floats, expressions = [], []
    for value in values:
        if type(value) in INEXACT:
            floats.append(value)
        elif type(value) in NATIVE:
            top, bottom = value.as_integer_ratio()
            numerators[bottom] = numerators.get(bottom, 0) + top
        else:
            expressions.append(value)
    common = math.lcm(*numerators)
    result: Scalar = sum(top * (common // bottom) for bottom, top in numerators.items())
    if common > 1:
        result = reduced(Fraction(result, common))
    if floats:
        if result and not TINY < abs(result) < HUGE:
            expressions.append(to_sympy(result))
            result = 0
        imaginary = math.fsum([value.imag for value in floats])
        result = math.fsum([result, *[value.real for value in floats]])
        result = complex(result, imaginary) if imaginary else result
    if not expressions:
        return result
    return settled(sys.modules["sympy"].Add(result or 0, *expressions))


def divide(numerator: Scalar, denominator: Scalar) -> Scalar:
    """Return the ratio of two scalars."""
    if not denominator:
        raise ZeroDivisionError("division by zero")
    if type(denominator) in INEXACT and TINY < abs(denominator) < HUGE:
        direct = type(numerator) in NATIVE and TINY < abs(numerator) < HUGE
        if direct and TINY < abs(ratio := numerator / denominator) < HUGE:
            return ratio
        return times(numerator, 1 / denominator)
    if type(denominator) in (int, Fraction):
        return times(numerator, reduced(1 / Fraction(denominator)))
    return settled(_expressions().ratio(to_sympy(numerator), to_sympy(denominator)))


def divider(divisor: Scalar) -> Callable[[Scalar], Scalar]:
    """Return the function that divides a coefficient by `divisor`."""
    if type(divisor) in INEXACT and divisor:  # x · (1/x) need not round to 1.
        return lambda value: divide(value, divisor)
    return functools.partial(times, as_scalar(divide(1, divisor)))


@_remember
def square_root(*factors: Scalar) -> Scalar:
    """Return the root of a product of values that are not negative, exactly if they are exact."""
    if not all(type(x) in (int, Fraction) and x > 0 for x in factors):
        value = product(factors)
        if type(value) is float:
            return math.sqrt(value)
        return value and settled(to_sympy(value) ** Fraction(1, 2))
    # √(p/q) = √(pq)/q
    listed = each("taking a square root", factors, _FACTORS_PER_LOOK)
    powers = exponents(part for x in listed for part in x.as_integer_ratio() if part > 1).items()
    outside = product([base ** (count // 2) for base, count in powers])
    inside = product([base for base, count in powers if count % 2])
    factor = Fraction(outside, product([x.denominator for x in factors]))
    return reduced(factor) if inside == 1 else settled(_expressions().surd(factor, inside))


def conjugate(value: Scalar) -> Scalar:
    return value.conjugate() if type(value) in NATIVE else _symbolic_conjugate(value)


@_remember
def _symbolic_conjugate(value: Scalar) -> Scalar:
    real = _expressions().as_surd(value)
    return value if real else settled(_expressions().distribute(value.conjugate()))


def as_substitutions(arguments: tuple[Any, ...]) -> dict[Any, Any]:
    try:
        return dict([arguments]) if len(arguments) != 1 else dict(arguments[0])
    except (TypeError, ValueError):
        raise TypeError("subs takes a symbol and its value, or a dict of them") from None


def substitute(value: Scalar, values: Any) -> Scalar:
    return as_scalar(value.subs(values, simultaneous=True)) if has_symbols(value) else value


def lambdified(variables: Any, expression: Scalar, modules: Any) -> Callable[..., Any]:
    """Return `sympy.lambdify`'s function, with every digit of the expression's floats."""
    return _expressions().lambdified(variables, expression, modules)  # type: ignore[no-any-return]


def is_zero(value: Scalar) -> bool:
    """Tell whether a scalar is zero, even if it takes SymPy's simplification to show it."""
    return not value if type(value) in NATIVE else bool(_expressions().is_zero(value))


def magnitude(value: Scalar) -> Scalar:
    """Return |value| for a number, and the largest |coefficient| of an expression's terms."""
    if not has_symbols(value):
        return abs(value) if type(value) in NATIVE else settled(abs(value.evalf()))
    import sympy

    parts = (term.as_independent(*value.free_symbols)[0] for term in sympy.Add.make_args(value))
    return max(magnitude(settled(part)) for part in parts)


def chopped(terms: dict[Any, Scalar], tolerance: float) -> dict[Any, Scalar]:
    limit = check_real("tolerance", tolerance, minimum=0)
    return {key: x for key, x in terms.items() if has_symbols(x) or magnitude(x) > limit}


def negligible(values: Iterable[Scalar], rtol: float, atol: float) -> Callable[[Scalar], bool]:
    """Return the test for differences that are small beside `values`."""
    largest = max(map(magnitude, values), default=0)
    limit = check_real("atol", atol, minimum=0) + check_real("rtol", rtol, minimum=0) * largest
    return lambda value: bool(magnitude(value) <= limit) or is_zero(value)
