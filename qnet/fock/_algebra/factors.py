"""The algebra of one mode of any family, worked out from the family's ladder weights.

A factor changes the occupation by `shift`, and is d†^shift f(n) or f(n) d^(−shift), so that its
profile f always sees the lower of the two occupations. The profile is a falling factorial
n (n − 1) … (n − degree + 1), or the projector on one level. For fermions and bosons the falling
factorial is d†^degree d^degree, so this is the usual normal order. The projectors hold what has no
finite normal order, such as the vacuum term in [d, d†] = s + (1 − s) P₀ of a deformed oscillator.

A product that climbs a rung of the ladder and descends it again gains that rung's weight φ, as in
d d† = φ(n). The profile keeps such weights as they are, so the algebra holds for any φ. Only a
linear φ is multiplied out, which makes the form unique.
"""

import functools
import math
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from qnet._core.scalars import product, reduced, times
from qnet._core.types import Scalar
from qnet.fock._algebra.keys import Family, ModeKey

NO_LEVEL = -1
# With at most this many levels, projectors are rewritten as falling factorials, which makes the
# form unique. On a longer ladder those would be huge terms that cancel, and ruin floats.
SHORT_LADDER = 8


class Factor(NamedTuple):
    mode: ModeKey
    shift: int
    degree: int = 0
    level: int = NO_LEVEL
    rungs: tuple[int, ...] = ()  # The profile is multiplied by φ(n + rung) for each, in order.


Monomial: TypeAlias = tuple[Factor, ...]  # Its factors are multiplied in the order of their modes.
Expansion: TypeAlias = list[tuple[Monomial, Scalar]]
_Shape: TypeAlias = tuple[int, int, int, tuple[int, ...]]  # A factor without its mode.
_Shapes: TypeAlias = list[tuple[_Shape, Scalar]]
_IDENTITY: _Shape = (0, 0, NO_LEVEL, ())


def bare_profile(degree: int, level: int, lower: Scalar) -> Scalar:
    """Return f(lower) without its rungs. `lower` may be an array, or a symbol above `level`."""
    if level != NO_LEVEL:
        return 1 * (lower == level)
    return math.prod(lower - step for step in range(degree))


def profile(factor: Factor, lower: Scalar) -> Scalar:
    """Return f(lower)."""
    value = bare_profile(factor.degree, factor.level, lower)
    for rung in factor.rungs if value else ():
        value = times(value, factor.mode.family._rung(lower + rung))
    return value


def span(family: Family, shift: int) -> float:
    """Return how many occupations a factor with this shift does not annihilate."""
    return math.inf if family.levels is None else family.levels - abs(shift)


def ladder_element(factor: Factor, occupation: int) -> tuple[Scalar, list[Scalar]]:
    """Return f and the φ of the rungs passed: ⟨occupation + shift| factor |occupation⟩ = ±f √Πφ."""
    family, shift = factor.mode.family, factor.shift
    lower = occupation + min(shift, 0)
    if not 0 <= lower < span(family, shift):
        return 0, []
    return profile(factor, lower), list(map(family._rung, range(lower, lower + abs(shift))))


def element(factor: Factor, occupation: int) -> tuple[Scalar, Scalar]:
    """Return (f, w), where ⟨occupation + shift| factor |occupation⟩ = ±f √w."""
    value, weights = ladder_element(factor, occupation)
    return value, product(weights)


def is_redundant(factor: Factor) -> bool:
    """Tell whether the factor could also be written as a sum of others."""
    bounded = factor.mode.family.levels is not None
    return bool(factor.rungs) or (bounded and factor.level != NO_LEVEL)


def _times_falling(terms: dict[int, Scalar], offset: Scalar, length: int) -> dict[int, Scalar]:
    """Multiply a sum of falling factorials of n, given by degree, by one of n + offset.

    This is Vandermonde's identity, with n + offset = (n − degree) + (degree + offset).
    """
    result: dict[int, Scalar] = {}
    for degree, value in terms.items():
        binomial = 1
        for step in range(length + 1):
            if not value:
                break
            reached = degree + length - step
            result[reached] = result.get(reached, 0) + binomial * value
            binomial = binomial * (length - step) // (step + 1)
            value *= degree + offset - step
    return result


def _expand(
    family: Family, shift: int, sides: list[tuple[_Shape, int]], retraced: range
) -> _Shapes:
    """Return the product of profiles, each at n + its offset, and of φ(n + each `retraced`)."""
    size = span(family, shift)
    rungs = [rung + offset for shape, offset in sides for rung in shape[3]]
    terms: dict[int, Scalar] = {0: 1}
    off_ladder: list[int] = []  # Where φ is 0, though the line 1 + sν is not
    if not family.is_linear:
        rungs += retraced
    elif retraced:
        if slope := reduced(family.slope):
            top = reduced(Fraction(slope.denominator, slope.numerator)) + retraced[-1]
            terms = _times_falling({0: slope ** len(retraced)}, top, len(retraced))
        off_ladder += range(-retraced.start)
        if family.levels is not None:
            off_ladder += range(max(family.levels - retraced.stop, 0), int(size))
    for shape, offset in sides:
        terms = _times_falling(terms, offset, shape[1]) if shape[1] else terms

    def polynomial(lower: int) -> Scalar:
        return sum([value * math.perm(lower, degree) for degree, value in terms.items()])

    if levels := {shape[2] - offset for shape, offset in sides if shape[2] != NO_LEVEL}:
        kept = [n for n in levels if len(levels) == 1 and 0 <= n < size and n not in off_ladder]
        projectors, terms = {n: polynomial(n) for n in kept}, {}
    else:
        projectors = {n: -polynomial(n) for n in off_ladder if n < size}
    while projectors and span(family, 0) <= SHORT_LADDER:
        level, value = projectors.popitem()
        for degree in range(level, int(size)):
            weight = Fraction((-1) ** (degree - level), math.factorial(degree))
            terms[degree] = terms.get(degree, 0) + value * math.comb(degree, level) * weight
    listed = tuple(sorted(rungs))
    shapes = [((shift, k, NO_LEVEL, listed), x) for k, x in terms.items() if k < size]
    shapes += [((shift, 0, level, listed), x) for level, x in projectors.items()]
    return [(shape, reduced(value)) for shape, value in shapes if value]


def _on(mode: ModeKey, shapes: _Shapes) -> Expansion:
    return [((Factor(mode, *shape),) * (shape != _IDENTITY), weight) for shape, weight in shapes]


@functools.lru_cache(maxsize=2**12)
def _multiply_shapes(family: Family, left: _Shape, right: _Shape) -> _Shapes:
    shift = left[0] + right[0]
    # The occupation goes from start to turn to end. All are counted from the lower end.
    start, end = max(-shift, 0), max(shift, 0)
    turn = start + right[0]
    sides = [(left, min(turn, end)), (right, min(start, turn))]
    return _expand(family, shift, sides, range(turn, 0) if turn < 0 else range(abs(shift), turn))


@functools.lru_cache(maxsize=2**14)
def multiply_factors(left: Factor, right: Factor, mode_id: int) -> Expansion:
    """Return the product of two factors of one mode.

    `mode_id` is ``id(left.mode)``. Without it the cache would answer for c(1) with c(1.0).
    """
    return _on(left.mode, _multiply_shapes(left.mode.family, left[1:], right[1:]))


def displace(factor: Factor, by: int) -> Expansion:
    """Return the factor with the profile f(n + by), on as much of the ladder as its mode has."""
    family = factor.mode.family
    return _on(factor.mode, _expand(family, factor.shift, [(factor[1:], by)], range(0)))
