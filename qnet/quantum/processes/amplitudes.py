"""The squared amplitude of one outcome at given occupations: exactly, or its logarithm quickly."""

import contextlib
import functools
import math
from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from operator import call

from qnet._core import scalars
from qnet._core.types import Scalar
from qnet.fock._algebra import functions
from qnet.fock._algebra.factors import Factor, element
from qnet.fock._algebra.keys import ModeKey
from qnet.fock._algebra.polynomials import Terms
from qnet.fock.operators import Operator
from qnet.quantum.processes.configuration import Numbers

_OCCUPATIONS = 2**8  # Of one mode, for which a factor's value is kept.
_CLEAR = 1e4  # A value within this factor of 1 is no rounded zero or pole.
_LARGEST = 2**53  # Of the arguments that a float holds.


def logarithm(weight: Scalar) -> float:
    """Return the logarithm of a weight, which may lie beyond the range of a float."""
    if type(weight) in (int, float) and weight:
        return math.log(weight)
    if scalars.has_symbols(weight):
        raise ValueError(f"a run needs numbers, but a move has the symbolic weight {weight}")
    if not weight:
        return -math.inf
    if scalars.is_symbolic(weight):
        import sympy

        return float(sympy.log(abs(weight.evalf(chop=False))))
    top, bottom = weight.as_integer_ratio()
    return math.log(top) - math.log(bottom)


def _mode_log(factor: Factor | None, required: bool) -> Callable[[int], float]:
    """Return ln |element|² of one mode's factor, as a function of its occupation."""

    @functools.lru_cache(_OCCUPATIONS)
    def log(count: int) -> float:
        if required and not count:
            return -math.inf
        profile, rungs = element(factor, count) if factor else (1, 1)
        return logarithm(rungs) if profile == 1 else 2 * logarithm(abs(profile)) + logarithm(rungs)

    return log


def _polynomial(terms: Terms, watched: Sequence[ModeKey]) -> Callable[[Numbers], Scalar]:
    """Return the sum of the terms' profiles, as a function of the watched modes' occupations."""
    # Whole numbers are far quicker than fractions.
    rational = all(type(value) in (int, Fraction) for _, value in terms)
    denominator = math.lcm(*(value.denominator for _, value in terms)) if rational else 1
    cached, rows = functools.lru_cache(_OCCUPATIONS), []
    for monomial, value in terms:
        unborn = [element(f, 0)[0] for f in monomial if f.mode not in watched]
        varying = [f for f in monomial if f.mode in watched and f != Factor(f.mode, f.shift)]
        profiles = [(watched.index(f.mode), cached(functools.partial(element, f))) for f in varying]
        rows.append((functools.reduce(scalars.times, [*unborn, denominator], value), profiles))

    def total(counts: Numbers) -> Scalar:
        values = []
        for value, profiles in rows:
            for index, element_at in profiles:
                value = scalars.times(value, element_at(counts[index])[0])
            values.append(value)
        value = values[0] if len(values) == 1 else scalars.total(values)
        return value if denominator == 1 else scalars.divide(value, denominator)

    return total


@functools.lru_cache(2**8)
def _smoothness(function: functions.Function) -> tuple[bool, bool]:
    """Tell whether a function has no jumps and no periods, and whether it keeps x > 0 positive."""
    import sympy

    inner = {type(part).__name__ for part in function.expression.atoms(sympy.Function)}
    positive = function.expression.xreplace({function.variable: sympy.Dummy(positive=True)})
    return inner <= {"exp", "log", "tanh", "Abs"}, bool(positive.is_positive)


def _evaluate_quickly(function: functions.Function, argument: Scalar) -> Scalar:
    """Return a function's value as a float, unless rounding could hide a zero or a pole."""
    smooth, positive = _smoothness(function)
    if smooth and type(argument) in (int, Fraction) and 0 < argument < _LARGEST:
        with contextlib.suppress(ValueError):
            value = functions.evaluate(function, float(argument))
            if type(value) is float and (positive or 1 / _CLEAR < abs(value) < _CLEAR):
                return value
    return functions.evaluate(function, argument)


class Amplitude:
    """The terms of one outcome, which share their sign and their ladder weights.

    It is a function of the occupations of the `watched` modes, and 0 if a `required` one is empty.
    Any other mode is on a new node. What all terms share is worked out mode by mode, since a hub
    meets a new occupation of one mode at almost every step.
    """

    def __init__(
        self, operator: Operator, watched: Sequence[ModeKey], required: Collection[ModeKey]
    ) -> None:
        monomials = [monomial for terms in operator._parts.values() for monomial in terms]
        shared = set(monomials[0]).intersection(*monomials)
        self.factors = {f.mode: Factor(f.mode, f.shift) for f in monomials[0] if f.shift}
        self.factors |= {f.mode: f for f in monomials[0] if f in shared}
        self.watched = watched
        self._logs = [_mode_log(self.factors.get(key), key in required) for key in watched]
        self._parts = []
        for attached, terms in operator._parts.items():
            own = [(tuple(f for f in m if f not in shared), x) for m, x in terms.items()]
            arguments = [(each, _polynomial(each.argument, watched)) for each in attached]
            self._parts.append((_polynomial(own, watched), arguments))
        self._varies = len(monomials) > 1 or any(operator._parts)

    def _rest(self, counts: Numbers, evaluate: Callable[..., Scalar]) -> Scalar:
        """Return the amplitude without the shared `factors`."""
        values = []
        for polynomial, attached in self._parts:
            value = polynomial(counts)
            # A function need have no value on a state that the rest of its term annihilates.
            for function, argument in attached if value else ():
                value = scalars.times(value, evaluate(function, argument(counts)))
            values.append(value)
        return values[0] if len(values) == 1 else scalars.total(values)

    def squared(self, counts: Numbers) -> Scalar:
        """Return |amplitude|², exact or symbolic if the operator is."""
        occupations = dict(zip(self.watched, counts, strict=True))
        elements = [element(f, occupations.get(key, 0)) for key, f in self.factors.items()]
        if not all(profile and rungs for profile, rungs in elements):
            return 0
        rest = self._rest(counts, functions.evaluate)
        amplitude = functools.reduce(scalars.times, (profile for profile, _ in elements), rest)
        square = scalars.times(scalars.conjugate(amplitude), amplitude)
        square = square.real if type(square) is complex else square
        return functools.reduce(scalars.times, (rungs for _, rungs in elements), square)

    def log_squared(self, counts: Numbers) -> float:
        """Return ln |amplitude|²."""
        if (total := sum(map(call, self._logs, counts), 0.0)) == -math.inf:
            return total
        if self._varies:
            # Terms with different functions may cancel, so they stay exact.
            evaluate = functions.evaluate if len(self._parts) > 1 else _evaluate_quickly
            total += 2 * logarithm(abs(self._rest(counts, evaluate)))
        return total + self._log_constant

    @functools.cached_property
    def _log_constant(self) -> float:
        """The share of the modes of new nodes, and of a single product's coefficient."""
        unborn = [f for f in self.factors.values() if f.mode not in self.watched]
        coefficient = 1 if self._varies else self._rest((), functions.evaluate)
        return sum((_mode_log(f, False)(0) for f in unborn), 2 * logarithm(abs(coefficient)))
