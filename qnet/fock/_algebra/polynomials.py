"""Sums of monomials in the modes' factors, and their products."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

from qnet._core import scalars
from qnet._core.progress import each
from qnet._core.types import Scalar
from qnet.fock._algebra import packing
from qnet.fock._algebra.factors import Expansion, Factor, Monomial, multiply_factors
from qnet.fock._algebra.keys import ModeKey

K = TypeVar("K", bound=Hashable)
Polynomial: TypeAlias = dict[Monomial, Scalar]
Terms: TypeAlias = Iterable[tuple[Monomial, Scalar]]
Shifts: TypeAlias = tuple[tuple[ModeKey, int], ...]

# Packing pays from this many pairs of terms. With more modes the packed integers' hashes collide.
_PACK_FROM_PAIRS = 48
_PACK_UP_TO_MODES = 128
_PIECEWISE_COST = 8  # Of a pair of terms in a commutator taken term by term, against one in bulk.
_PAIRS_PER_LOOK, _TERMS_PER_LOOK = 2**15, 2**10  # Between two updates of the progress


def collect(
    terms: Iterable[tuple[K, Scalar]], start: dict[K, Scalar] | None = None
) -> dict[K, Scalar]:
    """Add up the values of equal keys, on top of a copy of `start`, and leave out zeros."""
    result = start.copy() if start else {}
    repeated: dict[K, list[Scalar]] = {}
    for key, value in terms:
        if value:
            size = len(result)
            first = result.setdefault(key, value)
            if len(result) == size:
                repeated.setdefault(key, [first]).append(value)
    for key, values in repeated.items():
        result[key] = scalars.total(values)
        if not result[key]:
            del result[key]
    return result


def scale(terms: dict[K, Scalar], factor: Scalar) -> dict[K, Scalar]:
    if type(factor) is int and factor == 1:
        return terms
    return {key: scalars.times(value, factor) for key, value in terms.items()} if factor else {}


def shifts(monomial: Monomial) -> Shifts:
    """Return what the monomial does to the occupations."""
    return tuple([factor[:2] for factor in monomial if factor.shift])


def odd_modes(monomial: Monomial) -> list[ModeKey]:
    """Return the modes whose factors anticommute."""
    return [factor.mode for factor in monomial if factor.shift and factor.mode.fermionic]


def reordering_sign(items: Sequence[Any]) -> int:
    """Return the sign of the permutation that sorts `items`."""
    order = sorted(range(len(items)), key=items.__getitem__)
    swaps = 0
    for place in range(len(order)):
        while (target := order[place]) != place:
            order[place], order[target] = order[target], target
            swaps += 1
    return -1 if swaps % 2 else 1


def in_mode_order(terms: Terms) -> Polynomial:
    """Sort the factors of monomials that were written for another order of the modes."""
    return {tuple(sorted(m)): scalars.times(x, reordering_sign(odd_modes(m))) for m, x in terms}


def adjoint(polynomial: Polynomial) -> Polynomial:
    result = {}
    for monomial, value in polynomial.items():
        reversal = len(odd_modes(monomial)) % 4 >= 2
        mirrored = tuple([Factor(f.mode, -f.shift, *f[2:]) for f in monomial])
        result[mirrored] = scalars.times(scalars.conjugate(value), -1 if reversal else 1)
    return result


def _pairs(left: Polynomial, right: Polynomial) -> Iterator[tuple[Monomial, Scalar]]:
    """Yield the terms of a product, at a cost that does not grow with the number of modes."""
    firsts = [({f.mode: f for f in first}, odd_modes(first), x) for first, x in left.items()]
    for second, y in each("multiplying", right.items(), _PAIRS_PER_LOOK // len(left)):
        later = odd_modes(second)
        for factors, earlier, x in firsts:
            swaps = sum([a > b for a in earlier for b in later]) if earlier and later else 0
            alone = factors.copy()
            expansion: Expansion = [((), -1 if swaps & 1 else 1)]
            for factor in second:
                if partner := alone.pop(factor.mode, None):
                    product = multiply_factors(partner, factor, id(partner.mode))
                    expansion = [(a + b, v * w) for a, v in expansion for b, w in product]
                else:
                    alone[factor.mode] = factor
            for part, weight in expansion:
                value = scalars.times(x, y)
                value = value if weight == 1 else scalars.times(value, scalars.reduced(weight))
                yield tuple(sorted((*alone.values(), *part))), value


def multiply(left: Polynomial, right: Polynomial, repeats: int = 1) -> Polynomial:
    """Return left × right^repeats."""
    for constant, other in ((left, right), (right, left)):
        if repeats == 1 and len(constant) == 1 and () in constant:
            return scale(other, constant[()])
    if len(left) * len(right) ** min(repeats, _PACK_FROM_PAIRS) >= _PACK_FROM_PAIRS:
        modes = {factor.mode for side in (left, right) for monomial in side for factor in monomial}
        if len(modes) <= _PACK_UP_TO_MODES:
            return packing.multiply(packing.Codes(modes), left, right, repeats)
    for _ in range(repeats):
        left = left and collect(_pairs(left, right))
    return left


def commutator(left: Polynomial, right: Polynomial) -> Polynomial:
    """Return [left, right]. Terms on different modes commute, unless both are odd."""

    def contacts(monomial: Monomial) -> list[str]:
        return [factor.mode for factor in monomial] + ["odd"] * (len(odd_modes(monomial)) % 2)

    touching: dict[str, Polynomial] = defaultdict(dict)
    for monomial, value in right.items():
        for contact in contacts(monomial):
            touching[contact][monomial] = value
    pieces: Iterable[tuple[Polynomial, Polynomial]] = [(left, right)]
    pairs = sum(len(touching[contact]) + 2 for monomial in left for contact in contacts(monomial))
    if _PIECEWISE_COST * pairs < len(left) * len(right):
        pieces = (
            ({monomial: value}, {m: x for c in contacts(monomial) for m, x in touching[c].items()})
            for monomial, value in each("commuting", left.items(), _TERMS_PER_LOOK)
        )
    return collect(
        term
        for first, second in pieces
        for product in (multiply(first, second), multiply(second, scale(first, -1)))
        for term in product.items()
    )
