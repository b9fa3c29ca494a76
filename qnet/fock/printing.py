"""Operators and states as text and as LaTeX, cut short when they are large."""

import heapq
from collections.abc import Iterable
from decimal import Context
from fractions import Fraction
from numbers import Rational
from typing import Any

from qnet._core import scalars
from qnet._core.types import Scalar
from qnet.fock._algebra.action import Amplitudes, BasisState, occupations_of
from qnet.fock._algebra.factors import NO_LEVEL, Factor, Monomial
from qnet.fock._algebra.functions import NO_FUNCTIONS, Function, Functions, Parts
from qnet.fock._algebra.keys import Family, ModeKey

MAX_TERMS = 12
MAX_FACTORS = 24
_MAX_DIGITS = 15
_LONGEST_INTEGER = 10**4000

Ladders = list[tuple[ModeKey, int]]


def counts_by_ladders(family: Family) -> bool:
    """Tell whether n = d†d, as it is for fermions and bosons."""
    return family.is_linear and (family.slope == 1 or family.levels == 2)


def normal_order(monomial: Monomial) -> tuple[int, Ladders, list[Factor], Ladders]:
    """Return the monomial as sign × creators × profiles × annihilators.

    Creators ascend and annihilators descend. The profiles are those with no form in d† and d.
    """
    creators, profiles, annihilators = [], [], []
    swaps = passed = 0
    for factor in monomial:
        mode, up, down = factor.mode, max(factor.shift, 0), max(-factor.shift, 0)
        if factor.level == NO_LEVEL and counts_by_ladders(mode.family):
            up, down = up + factor.degree, down + factor.degree
        elif factor.degree or factor.level != NO_LEVEL or factor.rungs:
            profiles.append(factor)
        creators += [(mode, up)] * (up > 0)
        annihilators += [(mode, down)] * (down > 0)
        if mode.fermionic:
            swaps += passed * (up + down)
            passed += down
    return -1 if swaps % 2 else 1, creators, profiles, annihilators[::-1]


def ordered_terms(
    parts: Parts, limit: int | None = None
) -> list[tuple[Functions, Monomial, Scalar]]:
    """Return the first terms, by rising degree."""
    names = {attached: sorted(map(TEXT.function, attached)) for attached in parts}

    def rank(term: tuple[Functions, Monomial, Scalar]) -> Any:
        degree = sum(abs(f.shift) + 2 * f.degree + 2 * (f.level != NO_LEVEL) for f in term[1])
        return names[term[0]], degree, [(f.mode, -f.shift, *f[2:]) for f in term[1]]

    terms = [(attached, *term) for attached, terms in parts.items() for term in terms.items()]
    return heapq.nsmallest(len(terms) if limit is None else limit, terms, key=rank)


def _too_long(value: Scalar) -> bool:
    """Tell whether an exact value holds an integer that Python would refuse to write out."""
    numbers = value.atoms() if scalars.is_symbolic(value) else [value]
    parts = (n for x in numbers if isinstance(x, Rational) for n in (x.numerator, x.denominator))
    return any(abs(int(n)) > _LONGEST_INTEGER for n in parts)


class _Text:
    dots, bracket, ket, remark = "…", "({})", "|{}⟩", "({} terms)"
    number, projector, weight = "n", "P{}", "φ"

    def expression(self, value: Scalar) -> str:
        return str(value)

    def mode(self, mode: ModeKey, *, dagger: bool = False) -> str:
        return f"{mode.family.name}{'†' * dagger}{mode.arguments}"

    def power(self, base: str, exponent: int) -> str:
        return base if exponent == 1 else f"{base}^{exponent}"

    def profile(self, factor: Factor) -> list[str]:
        mode = self.mode(factor.mode)
        number = f"{self.number}[{mode}]"

        def plus(offset: int) -> str:
            sign = "-" if offset < 0 else "+"
            return self.bracket.format(f"{number} {sign} {abs(offset)}" if offset else number)

        words = [plus(-step) if step else number for step in range(factor.degree)]
        words += [f"{self.projector.format(factor.level)}[{mode}]"] * (factor.level != NO_LEVEL)
        return words + [self.weight + plus(rung) for rung in factor.rungs]

    def scalar(self, value: Scalar) -> str:
        if type(value) in scalars.INEXACT:
            return f"{value:.6g}" if type(value) is float else self.bracket.format(f"{value:.6g}")
        if _too_long(value):
            value = scalars.to_sympy(value).evalf(6)
        if type(value) in (int, Fraction):
            top, bottom = value.as_integer_ratio()
            if max(abs(top), bottom) >= 10**_MAX_DIGITS:
                digits, mark, exponent = f"{Context(prec=6).divide(top, bottom):g}".partition("e")
                return digits + self.dots + mark + exponent
        if not getattr(value, "is_Add", False):
            return self.expression(value)
        if len(value.args) <= MAX_FACTORS:
            return self.bracket.format(self.expression(value))
        first = self.expression(value.func(*value.args[:MAX_TERMS]))
        return self.bracket.format(f"{first} + {self.dots}")

    def function(self, function: Function) -> str:
        import sympy

        placeholder = sympy.Symbol("ARGUMENT")
        shown = function.expression.xreplace({function.variable: placeholder})
        argument = self.bracket.format(self.operator({NO_FUNCTIONS: dict(function.argument)}))
        text = self.scalar(shown).replace(self.bracket.format("ARGUMENT"), "ARGUMENT")
        return text.replace("ARGUMENT", argument)

    def _product(self, words: list[str]) -> str:
        if len(words) > MAX_FACTORS:
            words = [*words[: MAX_FACTORS - 4], self.dots, *words[-3:]]
        return " ".join(words)

    def _sum(self, terms: Iterable[tuple[Scalar, str]], count: int) -> str:
        text = ""
        for value, product in terms:
            coefficient = self.scalar(value)
            sign = "-" if coefficient.startswith("-") else "+"
            coefficient = coefficient.removeprefix("-").lstrip()
            words = [coefficient] * (coefficient != "1" or not product)
            text += f" {sign} {' '.join([*words, product]).rstrip()}"
        if count > MAX_TERMS:
            text += f" + {self.dots} {self.remark.format(count)}"
        return text[3:] if text.startswith(" +") else f"-{text[3:]}" if text else "0"

    def _term(self, attached: Functions, monomial: Monomial, value: Scalar) -> tuple[Scalar, str]:
        sign, creators, profiles, annihilators = normal_order(monomial)
        words = [self.power(self.mode(mode, dagger=True), count) for mode, count in creators]
        words += [word for factor in profiles for word in self.profile(factor)]
        words += [self.power(self.mode(mode), count) for mode, count in annihilators]
        return scalars.times(value, sign), self._product(
            words + sorted(map(self.function, attached))
        )

    def operator(self, parts: Parts) -> str:
        if len(parts) == 1 and any(parts):
            ((attached, polynomial),) = parts.items()
            if len(polynomial) > 1:
                common = self._term(attached, (), 1)[1]
                return f"{self.bracket.format(self.operator({NO_FUNCTIONS: polynomial}))} {common}"
        terms = [self._term(*term) for term in ordered_terms(parts, MAX_TERMS)]
        return self._sum(terms, sum(map(len, parts.values())))

    def _ket(self, state: BasisState) -> str:
        occupied = sorted(occupations_of(state).items())
        del occupied[MAX_FACTORS:-MAX_FACTORS]
        words = [self.power(self.mode(mode), count) for mode, count in occupied]
        return self.ket.format(self._product(words) or "0")

    def state(self, amplitudes: Amplitudes) -> str:
        shown = heapq.nsmallest(MAX_TERMS, amplitudes)
        return self._sum(
            [(amplitudes[state], self._ket(state)) for state in shown], len(amplitudes)
        )


_ESCAPES = str.maketrans(
    {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", " ": r"\ "}
    | {mark: f"\\{mark}" for mark in "#$%&_{}"}
)


class _Latex(_Text):
    dots, bracket, ket = r"\dots ", r"\left({}\right)", r"\left|{}\right\rangle"
    remark = r"\;({}\ \mathrm{{terms}})"
    number, projector, weight = r"\hat{n}", "P_{{{}}}", r"\varphi"

    def expression(self, value: Scalar) -> str:
        import sympy

        return str(sympy.latex(scalars.to_sympy(value)))

    def mode(self, mode: ModeKey, *, dagger: bool = False) -> str:
        name = mode.family.name.translate(_ESCAPES)
        labels = ",".join(map(str, mode.labels)).translate(_ESCAPES)
        name = name if len(name) == 1 else rf"\mathrm{{{name}}}"
        return name + r"^\dagger" * dagger + (labels and f"_{{{labels}}}")

    def power(self, base: str, exponent: int) -> str:
        return base if exponent == 1 else f"{{{base}}}^{{{exponent}}}"


TEXT, LATEX = _Text(), _Latex()
