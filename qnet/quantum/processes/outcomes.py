"""What a move's operator can do, what each outcome requires, and its squared amplitude."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import permutations
from typing import NamedTuple, TypeAlias

from qnet._core import scalars
from qnet.fock._algebra import functions, polynomials
from qnet.fock._algebra.factors import element
from qnet.fock._algebra.keys import ModeKey
from qnet.fock.operators import Operator
from qnet.quantum.processes.tracing import Node, agree, placed, placed_key, positions_in, with_parts

Order: TypeAlias = tuple[int, ...]  # A permutation of the old nodes' positions.
Pattern: TypeAlias = frozenset[ModeKey]  # Modes that must all be occupied.


class Outcome(NamedTuple):
    """The terms of a move that change the occupations in one way.

    They vanish unless one of the `patterns` is there, and are the same under the `symmetries`.
    """

    operator: Operator
    changes: polynomials.Shifts
    patterns: list[Pattern]
    symmetries: list[Order]


def permuted(nodes: Sequence[Node], order: Order) -> list[Node]:
    return [*(nodes[position] for position in order), *nodes[len(order) :]]


def symmetries(operator: Operator, nodes: Sequence[Node], old: int) -> list[Order]:
    """Return the permutations of the old nodes that change at most the operator's sign."""
    keys, found = set(operator._keys), []
    for order in permutations(range(old)):
        renamed = permuted(nodes, order)
        if all(placed_key(key, renamed) in keys for key in keys):
            image = placed(operator, renamed)
            if agree(image, operator) or agree(image, -operator):
                found.append(order)
    return found


def groups(positions: Iterable[int], pattern: Pattern) -> list[set[int]]:
    """Split these nodes into the groups that the pattern's modes tie together."""
    found = [{position} for position in positions]
    for tied in map(positions_in, sorted(pattern)):
        if joined := [group for group in found if group & tied]:
            found = [group for group in found if not group & tied] + [set().union(*joined)]
    return sorted(found, key=min)


def _vanishes_without(operator: Operator, keys: Collection[ModeKey]) -> bool:
    """Tell whether the terms of one outcome are zero wherever all these modes are empty."""

    def emptied(terms: polynomials.Terms) -> polynomials.Polynomial:
        return polynomials.collect(
            (tuple(f for f in monomial if f.mode not in keys), scalars.product([value, *at_zero]))
            for monomial, value in terms
            for at_zero in [[element(f, 0)[0] for f in monomial if f.mode in keys]]
        )

    return not functions.rewritten(operator._parts, emptied, emptied)


def _patterns(operator: Operator) -> list[Pattern]:
    """Return the least sets of modes that some term requires."""
    common = {key for key in operator._keys if _vanishes_without(operator, [key])}
    needs = {
        frozenset(common.union(f.mode for f in monomial if not element(f, 0)[0]))
        for terms in operator._parts.values()
        for monomial in terms
    }
    return sorted((need for need in needs if not any(each < need for each in needs)), key=sorted)


def outcomes_of(
    name: str, operator: Operator, nodes: Sequence[Node], old: int, orders: list[Order]
) -> list[Outcome]:
    """Return the outcomes. Of those that a symmetry turns into each other, one stands for all."""
    by_changes: dict[polynomials.Shifts, functions.Parts] = defaultdict(dict)
    for attached, terms in operator._parts.items():
        for monomial, value in terms.items():
            by_changes[polynomials.shifts(monomial)].setdefault(attached, {})[monomial] = value
    if old == 1 and operator._keys and not any(0 in positions_in(key) for key in operator._keys):
        raise ValueError(
            f"the move {name} has no mode of {nodes[0]}, so all its placements are one operator; "
            "leave that argument out"
        )
    found, seen = [], set()
    for changes in sorted(by_changes):
        if changes in seen:
            continue
        images = [
            tuple(sorted((placed_key(key, permuted(nodes, order)), by) for key, by in changes))
            for order in orders
        ]
        seen.update(images)
        terms_here = with_parts(operator, by_changes[changes])
        unborn = {key for key in terms_here._keys if max(positions_in(key), default=-1) >= old}
        if _vanishes_without(terms_here, unborn):
            raise ValueError(
                f"in the move {name}, {terms_here} can never act, since every mode of a new node "
                "is empty. The new nodes are the last arguments, and a removal is a move of its own"
            )
        patterns = [pattern for pattern in _patterns(terms_here) if pattern.isdisjoint(unborn)]
        for pattern in patterns:
            _check_tied(name, nodes, old, pattern)
        kept = [order for order, image in zip(orders, images, strict=True) if image == changes]
        found.append(Outcome(terms_here, changes, patterns, kept))
    return found


def _check_tied(name: str, nodes: Sequence[Node], old: int, pattern: Pattern) -> None:
    if len(apart := groups(range(old), pattern)) > 1:
        first, second = (nodes[min(group)] for group in apart[-2:])
        required = ", ".join(map(repr, sorted(pattern))) or "no mode"
        raise ValueError(
            f"the move {name} is not local: a term of it requires {required} to be occupied, and "
            f"so nothing ties {second} to {first}. Multiply it by the number operators of links "
            "that join its old nodes or, if its last arguments are new nodes, give new_nodes"
        )
