"""Work on SymPy expressions, by routes that avoid SymPy's slow ones. Importing this loads SymPy."""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy
from sympy import Add, Expr, Mul, Rational


def distribute(value: Expr) -> Expr:
    """Multiply out sums. Unlike `sympy.expand`, leave denominators and roots as they are."""
    if value.is_Add:
        return Add(*map(distribute, value.args))
    factors = Mul.make_args(value)
    sums = [factor for factor in factors if _is_power_of_sum(factor)]
    if not sums:
        return value
    result = Mul(*[factor for factor in factors if factor not in sums])
    for factor in sums:
        base, exponent = factor.as_base_exp()
        for _ in range(exponent):
            result = _multiply_out(result, distribute(base))
    return result


def _is_power_of_sum(factor: Expr) -> bool:
    if factor.is_Pow:
        return bool(factor.base.is_Add and factor.exp.is_Integer and factor.exp.p > 0)
    return bool(factor.is_Add)


def _multiply_out(left: Expr, right: Expr) -> Expr:
    return Add(*[distribute(a * b) for a in Add.make_args(left) for b in Add.make_args(right)])


def as_surd(value: Expr) -> tuple[Fraction, int] | None:
    """Return (q, k) if the value is q √k, for a rational q and a whole k."""
    factor, root = value.as_coeff_Mul(rational=True)
    if root is sympy.S.One or (root.is_Pow and root.base.is_Integer and root.exp is sympy.S.Half):
        return Fraction(int(factor.p), int(factor.q)), int(root.as_base_exp()[0])
    return None


def surd(factor: Fraction, radicand: int) -> Expr:
    """Return factor × √radicand, without the search for factors that SymPy would make."""
    if (root := math.isqrt(radicand)) ** 2 == radicand:
        return sympy.sympify(factor * root)
    return _scaled(sympy.Pow(radicand, sympy.S.Half, evaluate=False), sympy.sympify(factor))


def _scaled(product: Expr, factor: Rational) -> Expr:
    """Put a rational factor before a product that has none, which leaves nothing to simplify."""
    return product if factor == 1 else Mul(factor, *Mul.make_args(product), evaluate=False)


@functools.lru_cache(maxsize=2**16, typed=True)
def _set_aside(value: Expr) -> tuple[Expr, list[Expr]]:
    """Split a product into the rest, and its roots and reciprocals of sums."""
    factors = Mul.make_args(value)
    roots = [factor for factor in factors if factor.is_Pow and factor.base.is_Add]
    return Mul(*[x for x in factors if x not in roots], evaluate=False) if roots else value, roots


@functools.lru_cache(maxsize=2**16, typed=True)
def product(left: Expr, right: Expr) -> Expr:
    """Return the product of two expressions that are not 0, multiplied out."""
    if left.is_Rational:
        left, right = right, left
    if right.is_Rational and not left.is_Add:
        factor, rest = left.as_coeff_Mul()
        if factor.is_Rational and not rest.is_Number:
            return _scaled(rest, right * factor)
    if (first := as_surd(left)) and (second := as_surd(right)):
        common = math.gcd(first[1], second[1])
        return surd(first[0] * second[0] * common, first[1] * second[1] // common**2)
    (left_core, left_roots), (right_core, right_roots) = _set_aside(left), _set_aside(right)
    roots = left_roots + right_roots
    if roots and len({root.base for root in roots}) == len(roots):
        # These combine with nothing, and SymPy would examine every term of each again.
        core = product(left_core, right_core)
        if not (core.is_Add or core.has(sympy.Float)):
            factors = [*roots, *(Mul.make_args(core) if core != 1 else ())]
            factors.sort(key=functools.cmp_to_key(sympy.Basic.compare))
            return Mul(*factors, evaluate=False)
    return _multiply_out(left, right)


def ratio(numerator: Expr, denominator: Expr) -> Expr:
    """Return the ratio. One of sums is left as a single fraction, which reads better."""
    if numerator and as_surd(numerator) and (below := as_surd(denominator)):
        return product(numerator, surd(1 / (below[0] * below[1]), below[1]))
    return numerator / denominator


def is_finite(value: Expr) -> bool:
    # SymPy moves infinities to the top, and its own test is slow on a long expression.
    factors = (factor for term in Add.make_args(value) for factor in Mul.make_args(term))
    return {sympy.oo, -sympy.oo, sympy.zoo, sympy.nan}.isdisjoint(factors)


def is_zero(value: Expr) -> bool:
    # One point at which it is not zero settles the usual case, far sooner than simplify.
    point = {}
    for index, symbol in enumerate(sorted(value.free_symbols, key=sympy.default_sort_key)):
        size = sympy.Integer(index + 2) if symbol.is_integer else Rational(7, 11 + 2 * index)
        point[symbol] = -size if symbol.is_nonpositive else size
    terms = [term.xreplace(point).evalf(30) for term in Add.make_args(value)]
    finite = all(term.is_number and term.is_finite for term in terms)
    if finite and abs(sum(terms)) > 1e-20 * sum(map(abs, terms)):
        return False
    if value.is_number:
        return bool(value.equals(0))
    return bool(value.expand() == 0 or sympy.simplify(value) == 0)


def lambdified(variables: Any, expression: Expr, modules: Any) -> Callable[..., Any]:
    # SymPy prints a float with 15 digits, which would change it.
    longer = {number: sympy.Float(number, 20) for number in expression.atoms(sympy.Float)}
    # It also writes the names of other symbols into source code, and a name may come from a file.
    others = expression.free_symbols.difference(sympy.flatten([variables]))
    safe = expression.xreplace(longer | {symbol: sympy.Dummy() for symbol in others})
    function: Callable[..., Any] = sympy.lambdify(variables, safe, modules)
    return function
