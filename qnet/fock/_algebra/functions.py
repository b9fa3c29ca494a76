"""Functions of the occupations, such as Z^(−1/2), and the algebra of terms that hold them.

An operator is Σ polynomial × Π functions. The functions stand on the right, so they see the
occupations of the state that is acted on. Moving one there displaces its argument, as in
f(n) d† = d† f(n + 1).
"""

import contextlib
import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from qnet._core import scalars
from qnet._core.progress import each
from qnet._core.types import Scalar
from qnet.fock._algebra import polynomials
from qnet.fock._algebra.factors import Expansion, Factor, Monomial, displace, profile, span
from qnet.fock._algebra.keys import ModeKey
from qnet.fock._algebra.polynomials import Polynomial, Shifts, Terms, collect


class Function(NamedTuple):
    """A SymPy expression whose variable stands for a diagonal polynomial, the argument."""

    expression: Scalar
    variable: Scalar
    argument: frozenset[tuple[Monomial, Scalar]]


Functions: TypeAlias = frozenset[Function]
Parts: TypeAlias = dict[Functions, Polynomial]
Rule: TypeAlias = Callable[[Terms], Polynomial]
NO_FUNCTIONS: Functions = frozenset()
_PARTS_PER_LOOK = 4  # Between two updates of the progress


def _variable_for(argument: Polynomial) -> Scalar:
    """Return a symbol that is declared to be what all the argument's eigenvalues plainly are."""
    import sympy

    values = [scalars.to_sympy(value) for value in set(argument.values())]
    for fact in ("nonnegative", "real"):
        if all(getattr(value, f"is_{fact}") for value in values):
            return sympy.Symbol("_argument", **{fact: True})
    return sympy.Symbol("_argument")


def compose(formula: Callable[[Scalar], Scalar], parts: Parts) -> Parts | None:
    """Return a formula of a diagonal polynomial, or of functions of one. Otherwise return None."""
    inner = [function for attached in parts for function in attached]
    monomials = [monomial for polynomial in parts.values() for monomial in polynomial]
    arguments = {function.argument for function in inner}
    if len(arguments) > 1 or any(monomials if inner else map(polynomials.shifts, monomials)):
        return None
    argument = dict(*arguments) if inner else parts.get(NO_FUNCTIONS, {})
    variable = _variable_for(argument)
    terms = (
        polynomial[()] * math.prod(f.expression.xreplace({f.variable: variable}) for f in attached)
        for attached, polynomial in parts.items()
    )
    expression = formula(sum(terms) if inner else variable)
    return add([attach({(): 1}, [Function(expression, variable, frozenset(argument.items()))])])


@functools.lru_cache(maxsize=2**14, typed=True)
def _value_at(expression: Scalar, variable: Scalar, value: Scalar) -> Scalar | None:
    try:
        return scalars.as_scalar(expression.xreplace({variable: scalars.to_sympy(value)}))
    except (ValueError, ZeroDivisionError):
        return None


@functools.lru_cache(maxsize=2**8)
def _in_floats(expression: Scalar, variable: Scalar) -> Callable[[float], Any]:
    try:
        return scalars.lambdified(variable, expression, "math")
    except NotImplementedError:
        return lambda _: None


def evaluate(function: Function, value: Scalar) -> Scalar:
    """Return the function's value where its argument has the eigenvalue `value`."""
    if type(value) is float:
        # Floats are far quicker than SymPy, which is left with whatever they cannot do.
        with contextlib.suppress(ArithmeticError, NameError, TypeError, ValueError):
            result = _in_floats(function.expression, function.variable)(value)
            if type(result) is float and scalars.TINY < abs(result) < scalars.HUGE:
                return result
    result = _value_at(function.expression, function.variable, value)
    if result is None:
        shown = str(function.expression).replace(function.variable.name, "x")
        raise ValueError(f"the function {shown} of the occupations has no value at x = {value}")
    return result


def add(terms: Iterable[tuple[Functions, Polynomial]]) -> Parts:
    grouped = defaultdict(list)
    for functions, polynomial in terms:
        grouped[functions].append(polynomial)
    parts = {}
    for functions, (first, *others) in grouped.items():
        rest = (term for polynomial in others for term in polynomial.items())
        if polynomial := collect(rest, first) if others else first:
            parts[functions] = polynomial
    return parts


def attach(polynomial: Polynomial, functions: Iterable[Function]) -> tuple[Functions, Polynomial]:
    """Return polynomial × Π functions, with those that are constants or polynomials worked out."""
    merged: dict[Any, Function] = {}
    for function in functions:
        if twin := merged.get(function.argument):
            again = function.expression.xreplace({function.variable: twin.variable})
            function = twin._replace(expression=twin.expression * again)
        merged[function.argument] = function
    kept = []
    for function in merged.values():
        expression, variable, terms = function
        argument = dict(terms)
        if expression.is_polynomial(variable):
            value: Polynomial = {}
            for coefficient in expression.as_poly(variable, domain="EX").all_coeffs():
                constant = [((), scalars.as_scalar(coefficient))]
                value = collect(constant, polynomials.multiply(value, argument))
            polynomial = polynomials.multiply(polynomial, value)
        elif (
            not any(argument)
            and (number := _value_at(expression, variable, argument.get((), 0))) is not None
        ):
            polynomial = polynomials.scale(polynomial, number)
        else:
            kept.append(function)
    return frozenset(kept), polynomial


def _rewrite(terms: Terms, mode: ModeKey, rule: Callable[[Factor], Expansion]) -> Polynomial:
    """Replace each factor of one mode by what `rule` makes of it."""
    replaced = []
    for monomial, value in terms:
        for index, factor in enumerate(monomial):
            if factor.mode == mode:
                before, after = monomial[:index], monomial[index + 1 :]
                replaced += [(before + m + after, scalars.times(value, x)) for m, x in rule(factor)]
                break
        else:
            replaced.append((monomial, value))
    return collect(replaced)


def pin(terms: Terms, mode: ModeKey, lower: Scalar) -> Polynomial:
    """Replace each factor of one mode by the value of its profile."""
    return _rewrite(terms, mode, lambda f: [((), scalars.as_scalar(profile(f, lower)))])


def _displaced(function: Function, shifts: Shifts) -> Function:
    """Return g, where f × monomial = monomial × g for a monomial with these shifts."""
    terms: Terms = function.argument
    for mode, shift in shifts:
        if span(mode.family, shift) == 1:
            terms = pin(terms, mode, max(shift, 0)).items()
        else:
            terms = _rewrite(terms, mode, functools.partial(displace, by=shift)).items()
    return function._replace(argument=frozenset(terms))


def function_factors(*groups: Functions) -> list[Factor]:
    """Return the factors in the arguments of these functions."""
    return [f for group in groups for item in group for term, _ in item.argument for f in term]


def _moved_right(
    functions: Functions, polynomial: Polynomial
) -> Iterator[tuple[list[Function], Polynomial]]:
    """Move functions from the left of a polynomial to the right of its pieces."""
    if not functions:
        yield [], polynomial
        return
    modes = {factor.mode for factor in function_factors(functions)}
    pieces: dict[Shifts, Polynomial] = defaultdict(dict)
    for monomial, value in polynomial.items():
        felt = tuple(shift for shift in polynomials.shifts(monomial) if shift[0] in modes)
        pieces[felt][monomial] = value
    for felt, piece in pieces.items():
        yield [_displaced(function, felt) for function in functions], piece


def multiply(left: Parts, right: Parts) -> Parts:
    return add(
        attach(polynomials.multiply(first, piece), [*moved, *right_functions])
        for left_functions, first in each("multiplying", left.items(), _PARTS_PER_LOOK)
        for right_functions, second in right.items()
        for moved, piece in _moved_right(left_functions, second)
    )


def power(parts: Parts, exponent: int) -> Parts:
    if exponent < 2:
        return parts if exponent else {NO_FUNCTIONS: {(): 1}}
    if sum(map(len, parts.values())) <= 1:  # Squaring a long sum would cost more.
        return multiply(power(multiply(parts, parts), exponent // 2), power(parts, exponent % 2))
    if any(parts):
        return functools.reduce(
            multiply, each("taking a power", [parts] * exponent, _PARTS_PER_LOOK)
        )
    base = parts[NO_FUNCTIONS]
    return add([(NO_FUNCTIONS, polynomials.multiply(base, base, exponent - 1))])


def commutator(left: Parts, right: Parts) -> Parts:
    if any(left) or any(right):
        negated = ((key, polynomials.scale(x, -1)) for key, x in multiply(right, left).items())
        return add([*multiply(left, right).items(), *negated])
    terms = polynomials.commutator(left.get(NO_FUNCTIONS, {}), right.get(NO_FUNCTIONS, {}))
    return add([(NO_FUNCTIONS, terms)])


def adjoint(parts: Parts) -> Parts:
    return add(
        attach(piece, moved)
        for functions, polynomial in parts.items()
        for moved, piece in _moved_right(
            frozenset(f._replace(expression=f.expression.conjugate()) for f in functions),
            polynomials.adjoint(polynomial),
        )
    )


def rewritten(
    parts: Parts, outer: Rule, inner: Rule, formula: Callable[[Scalar], Scalar] = lambda x: x
) -> Parts:
    """Apply a rule to each polynomial, one to the functions' arguments and one to the functions."""

    def inside(f: Function) -> Function:
        return Function(formula(f.expression), f.variable, frozenset(inner(f.argument).items()))

    return add(attach(outer(terms.items()), map(inside, key)) for key, terms in parts.items())


def substitute(parts: Parts, values: Any, moved: Mapping[ModeKey, ModeKey]) -> Parts:
    """Replace symbols, and the modes in `moved` by their like in the family that results."""

    value_of = functools.lru_cache(None, typed=True)(lambda x: scalars.substitute(x, values))

    def move(factor: Factor) -> Expansion:
        return displace(factor._replace(mode=moved[factor.mode]), 0)

    def rule(terms: Terms) -> Polynomial:
        polynomial = collect((key, value_of(value)) for key, value in terms)
        for mode in moved.keys() & {factor.mode for key in polynomial for factor in key}:
            polynomial = _rewrite(polynomial.items(), mode, move)
        return polynomial

    return rewritten(parts, rule, rule, lambda x: x.subs(values, simultaneous=True))
