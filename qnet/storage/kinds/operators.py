"""Operators, as sums of products of one factor for each mode."""

from collections.abc import Hashable, Iterable
from typing import Any

from qnet._core.scalars import as_scalar
from qnet.fock._algebra import functions, polynomials
from qnet.fock._algebra.coverage import Domain
from qnet.fock._algebra.factors import NO_LEVEL, Factor, span
from qnet.fock._algebra.keys import Families, ModeKey, families_of, merge_families
from qnet.fock.families import ModeFamily
from qnet.fock.operators import Mode, Operator
from qnet.quantum.degree import Degree
from qnet.storage.forms import Formula, Numbers, packed, unpacked
from qnet.storage.kind import Fields, Kind, Usage, require

MODES: Fields = {"families": list[ModeFamily], "modes": list[tuple[ModeFamily, list]]}  # type: ignore[type-arg]
_Terms = tuple[list[list[int]], Numbers]  # the factors of each term by number, and the coefficients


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
    own = {"factors": rows, "parts": parts, "domain": domain}
    return mode_parts(operator._families, keys) | own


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


def _mode(family: ModeFamily, labels: tuple) -> Mode:  # type: ignore[type-arg]
    return Mode(family, *labels)


_Parts = list[tuple[list[tuple[Formula, Formula, _Terms]], _Terms]]
_Domain = list[tuple[tuple, list[int]]]  # type: ignore[type-arg]
_FORMS = MODES | {"factors": list[list[int]], "parts": _Parts, "domain": _Domain | None}
KINDS = [Kind("operator", (Operator, Degree), _operator, _parts, _FORMS), Kind("mode", Mode, _mode)]
