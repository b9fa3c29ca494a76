"""Operators, as sums of products of one factor for each mode."""

from collections.abc import Hashable, Iterable
from typing import Any

from qnet._core.scalars import as_scalar, is_symbolic
from qnet.fock._algebra import functions, polynomials
from qnet.fock._algebra.coverage import Domain
from qnet.fock._algebra.factors import NO_LEVEL, Factor, span
from qnet.fock._algebra.keys import Families, ModeKey, families_of, merge_families
from qnet.fock.families import ModeFamily
from qnet.fock.operators import Mode, Operator
from qnet.quantum.degree import Degree
from qnet.storage.kind import (
    SCALARS,
    Fields,
    Kind,
    Usage,
    each,
    optional,
    packed,
    require,
    row,
    unpacked,
)

MODES = {"families": each(ModeFamily), "modes": each(row(ModeFamily, list))}
_TERMS = row(each(each(int)), SCALARS)  # the factors of each term by number, and the coefficients


def mode_parts(families: Families, keys: Iterable[ModeKey]) -> Fields:
    """Return the fields of `MODES`."""
    modes = [[key.family, list(key.labels)] for key in keys]
    return {"families": list(families.values()), "modes": modes}


def read_modes(families: list[ModeFamily], modes: list[Any]) -> tuple[Families, list[ModeKey]]:
    """Invert `mode_parts`."""
    known: Families = {}
    for family in families:
        known = merge_families(known, {family.name: family})
    keys = [ModeKey(family, tuple(labels)) for family, labels in modes]
    hash(tuple(key.labels for key in keys))  # A label must be hashable.
    require(len(set(keys)) == len(keys), "a mode is listed twice")
    families_of(keys, known)  # A name must mean one family.
    return known, keys


def _parts(operator: Operator, _: Usage) -> Fields:
    keys: dict[ModeKey, int] = {}
    factors: dict[Factor, int] = {}

    def numbered(items: Iterable[Hashable], numbers: dict[Any, int]) -> list[int]:
        return [numbers.setdefault(item, len(numbers)) for item in items]

    def terms(pairs: Any) -> list[Any]:
        return [[numbered(term, factors) for term, _ in pairs], packed([x for _, x in pairs])]

    parts = [
        [[[f.expression, f.variable, terms(f.argument)] for f in attached], terms(sums.items())]
        for attached, sums in operator._parts.items()
    ]
    rows = [[*numbered([f.mode], keys), f.shift, f.degree, f.level, *f.rungs] for f in factors]
    domain = None
    if operator._domain is not None:
        covered = operator._domain.covered
        domain = [[scope, numbered(sorted(modes), keys)] for scope, modes in covered.items()]
    return mode_parts(operator._families, keys) | {
        "factors": rows,
        "parts": parts,
        "domain": domain,
    }


def _factor(keys: dict[int, ModeKey], numbers: list[int]) -> Factor:
    mode, shift, degree, level, *rungs = numbers
    possible = span(keys[mode].family, shift) > 0 and degree >= 0 and level >= NO_LEVEL
    require(possible, "a factor does not fit its mode")
    return Factor(keys[mode], shift, degree, level, tuple(rungs))


def _operator(factors: list[list[int]], parts: list[Any], domain: Any, **modes: Any) -> Operator:
    families, listed = read_modes(**modes)
    keys = dict(enumerate(listed))
    factor = {number: _factor(keys, each) for number, each in enumerate(factors)}

    def polynomial(numbers: list[list[int]], values: Any) -> polynomials.Polynomial:
        terms = [tuple(map(factor.__getitem__, term)) for term in numbers]
        require(all(len({f.mode for f in t}) == len(t) for t in terms), "a term repeats a mode")
        for value in (values := unpacked(values)):
            as_scalar(value)
        return polynomials.in_mode_order(zip(terms, values, strict=True))

    def function(expression: Any, variable: Any, argument: Any) -> functions.Function:
        require(variable.is_Symbol, "a function has no variable")
        return functions.Function(expression, variable, frozenset(polynomial(*argument).items()))

    sums = {frozenset(function(*f) for f in attached): polynomial(*x) for attached, x in parts}
    if domain is not None:
        domain = Domain({scope: {keys[number] for number in numbers} for scope, numbers in domain})
    return Operator._trusted(_parts=sums, _families=families, _domain=domain)


KINDS = [
    Kind(
        "operator",
        (Operator, Degree),
        MODES
        | {
            "factors": each(each(int)),
            "parts": each(row(each(row(is_symbolic, is_symbolic, _TERMS)), _TERMS)),
            "domain": optional(each(row(tuple, each(int)))),
        },
        build=_operator,
        parts=_parts,
    ),
    Kind(
        "mode",
        Mode,
        {"family": ModeFamily, "labels": tuple},
        build=lambda family, labels: Mode(family, *labels),
    ),
]
