"""Bounds on an outcome's amplitude, while its modes' occupations stay within intervals."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from qnet._core.types import Floats, Scalar
from qnet.fock._algebra.factors import Factor, element
from qnet.fock._algebra.keys import ModeKey
from qnet.fock._algebra.polynomials import Terms
from qnet.fock.operators import Operator
from qnet.quantum.processes._stars.intervals import Interval, size_of, span
from qnet.quantum.processes.matching import Matcher

_BITS = 3
_TINY = 1e-150  # A smaller amplitude may have underflowed.


@functools.lru_cache(2**8)
def occupations_near(count: int) -> Interval:
    """Return the interval of the occupations that share this one's leading bits."""
    spare = max(count.bit_length() - _BITS, 0)
    low = count >> spare << spare
    return low, low + (1 << spare) - 1


@functools.lru_cache(2**12)
def _extremes(factor: Factor, low: int, high: int) -> tuple[float, float, float]:
    """Return a factor's least and greatest profile, and its greatest ladder weight, or NaN."""
    try:
        elements = [element(factor, count) for count in range(low, high + 1)]
        profiles = [float(profile) for profile, _ in elements]
        return min(profiles), max(profiles), max(float(x) if f else 0.0 for f, x in elements)
    except (OverflowError, TypeError, ValueError):  # Perhaps at an occupation that never comes.
        return math.nan, math.nan, math.nan


class Profile:
    """The amplitude of one outcome without its ladder weights, as a formula in its factors."""

    def __init__(self, operator: Operator) -> None:
        import sympy

        def formula(terms: Terms) -> Scalar:
            products = (sympy.Mul(value, *(self.symbols[f] for f in each)) for each, value in terms)
            return sympy.Add(*products)

        self.symbols: dict[Factor, Scalar] = defaultdict(sympy.Dummy)
        self.formula = sum(
            formula(terms.items())
            * math.prod(f.expression.xreplace({f.variable: formula(f.argument)}) for f in attached)
            for attached, terms in operator._parts.items()
        )

    def log_bound(self, occupations: Callable[[ModeKey], Sequence[Interval]]) -> Floats:
        """Return ln of a bound on the square, or NaN. Each mode has one interval, or many."""
        intervals = {
            symbol: tuple(np.transpose([_extremes(f, *x)[:2] for x in occupations(f.mode)]))
            for f, symbol in self.symbols.items()
        }
        with np.errstate(all="ignore"):
            most = size_of(span(self.formula, intervals))[1]
        return np.asarray(2 * np.log(np.maximum(most, _TINY)))


_profile_of = functools.lru_cache(2**4)(lambda matcher: Profile(matcher.operator))


@functools.lru_cache(2**12)
def log_weight_bound(matcher: Matcher, intervals: tuple[Interval, ...]) -> float:
    """Return ln of a bound on |amplitude|², or NaN, given an interval for each watched mode."""
    profile, given = _profile_of(matcher), dict(zip(matcher.watched, intervals, strict=True))

    def occupations(key: ModeKey) -> list[Interval]:
        return [given.get(key, (0, 0))]  # A new node's modes are empty.

    steps = dict.fromkeys(Factor(f.mode, f.shift) for f in profile.symbols if f.shift)
    ladder = [_extremes(f, *occupations(f.mode)[0])[2] for f in steps]
    if not (all(ladder) and any(all(given[key][1] for key in keys) for keys in matcher.patterns)):
        return -math.inf
    return math.fsum(map(math.log, ladder)) + float(profile.log_bound(occupations).item())
