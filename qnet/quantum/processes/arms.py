"""Splitting an outcome into factors that meet at a centre, so that no hub's pairs are listed.

Closing i–j–k has the centre j and the arms i–j and j–k. A node of degree k has about k² such
placements, but only k arms. The weight is often a product of one factor for each arm and of a
remainder, which reads what lies between the arms, such as the link i–k.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from qnet._core import scalars
from qnet._core.types import Scalar
from qnet.fock._algebra import functions
from qnet.fock._algebra.factors import Factor
from qnet.fock.operators import Operator
from qnet.quantum.processes.matching import Matcher
from qnet.quantum.processes.move import Move
from qnet.quantum.processes.outcomes import Pattern, groups
from qnet.quantum.processes.tracing import agree, positions_in, with_parts


class Split(NamedTuple):
    """An outcome as a product. The first arm is the centre alone.

    The `coupling` reads the modes of several arms. Its ladder weights do not count, as the arms'
    `factors` have them.
    """

    centre: list[int]
    ends: list[list[int]]  # The positions that each arm has besides the centre's.
    factors: list[Operator]
    coupling: Operator
    remainder: Operator


def within(pattern: Pattern, positions: Sequence[int]) -> Pattern:
    """Return the modes of a pattern that have nodes, all of them at these positions."""
    return frozenset(key for key in pattern if set() < positions_in(key) <= set(positions))


def _centres(old: int, pattern: Pattern) -> Iterator[tuple[list[int], list[list[int]]]]:
    """Yield each centre that is tied together and whose removal leaves several arms."""
    for size in range(1, old - 1):
        for centre in combinations(range(old), size):
            ends = groups(set(range(old)) - set(centre), pattern)
            if len(ends) > 1 and len(groups(centre, within(pattern, centre))) == 1:
                yield list(centre), [[], *map(sorted, ends)]


def _factorised(
    operator: Operator, count: int, owner_of: Callable[[list[set[int]]], int]
) -> list[Operator] | None:
    """Return so many factors, if the operator is their product. The last has its size.

    `owner_of` says which takes a mode or a function, given the positions in each of its modes.
    """

    def owner(*factors: Factor) -> int:
        return owner_of([positions_in(factor.mode) for factor in factors])

    owners = range(count)
    table: dict[tuple[Any, ...], Scalar] = {}
    for attached, terms in operator._parts.items():
        homes = {f: owner(*functions.function_factors(frozenset([f]))) for f in attached}
        for monomial, value in terms.items():
            own = (frozenset(f for f in attached if homes[f] == index) for index in owners)
            factors = (tuple(f for f in monomial if owner(f) == index) for index in owners)
            table[tuple(zip(own, factors, strict=True))] = value
    # A product's coefficients are fixed by those that differ from the largest in one piece only.
    pivot = max(table, key=lambda pieces: scalars.magnitude(table[pieces]))
    rows: list[dict[Any, Scalar]] = [{} for _ in owners]
    for pieces, value in table.items():
        for index in owners:
            if (*pieces[:index], pivot[index], *pieces[index + 1 :]) == pivot:
                last = index == count - 1
                rows[index][pieces[index]] = value if last else scalars.divide(value, table[pivot])
    if math.prod(map(len, rows)) != len(table):
        return None
    for pieces, value in table.items():
        shares = [row.get(piece, 0) for row, piece in zip(rows, pieces, strict=True)]
        if not agree(Operator(value), Operator(scalars.product(shares))):
            return None
    parts = (functions.add((f, {monomial: x}) for (f, monomial), x in row.items()) for row in rows)
    return [with_parts(operator, each) for each in parts]


def _reads_reservoir(operator: Operator) -> bool:
    return not all(map(positions_in, operator._keys))


def without_reservoir(operator: Operator) -> list[Operator] | None:
    """Return the factor that reads modes with no node and the rest, if that reads none."""
    factors = _factorised(operator, 2, any) if _reads_reservoir(operator) else None
    return factors if factors and not _reads_reservoir(factors[1]) else None


def _split_at(operator: Operator, centre: list[int], ends: list[list[int]]) -> Split | None:
    arms = [{*centre, *end} for end in ends]

    def arm_of(held: list[set[int]]) -> int:
        holding = (index for index, arm in enumerate(arms) if all(x <= arm for x in held))
        return next(holding, len(arms))

    def lies_between(held: list[set[int]]) -> bool:
        return any(arm_of([each]) == len(arms) for each in held)

    if not (parts := _factorised(operator, 2, lies_between)):
        return None
    inner, remainder = parts
    if factors := _factorised(inner, len(arms) + 1, arm_of):
        coupling = factors.pop()
        if not coupling._keys:
            coupling, remainder = Operator(1), remainder * coupling
        return Split(centre, ends, factors, coupling, remainder)
    # All terms climb the same rungs, so the weights of the ladders are a product in any case.
    monomial = next(iter(next(iter(inner._parts.values()))))
    shifts = [Factor(f.mode, f.shift) for f in monomial if f.shift]
    bare = with_parts(inner, {functions.NO_FUNCTIONS: {tuple(shifts): 1}})
    factors = _factorised(bare, len(arms) + 1, arm_of)
    assert factors is not None
    return Split(centre, ends, factors[:-1], inner, remainder)


def split(matcher: Matcher) -> Split | None:
    """Return the split with the shortest arms, if there is any."""
    operator, (pattern, *others) = matcher.operator, matcher.patterns
    if others or _reads_reservoir(operator):
        return None
    choices = sorted(_centres(matcher.size, pattern), key=lambda x: len(x[0]) + max(map(len, x[1])))
    return next(filter(None, (_split_at(operator, *choice) for choice in choices)), None)


def adds_over_arms(move: Move, ends: list[list[int]]) -> bool:
    """Tell whether the energy is plainly a sum of terms that each read at most one arm."""
    import sympy

    symbols, formula = move._formula
    if formula is None:
        return False
    arms_of = defaultdict(set, {symbols[p]: {arm} for arm, end in enumerate(ends) for p in end})
    return all(
        len(set().union(*(arms_of[symbol] for symbol in term.free_symbols))) < 2
        for term in sympy.Add.make_args(formula.expand())
    )
