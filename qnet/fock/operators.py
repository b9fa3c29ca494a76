"""Operators on fermionic, bosonic and deformed modes."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, overload

from qnet._checks import check_count, check_real, check_type
from qnet._types import Scalar
from qnet._value import Value
from qnet.fock import equality, functions, polynomials, printing, scalars
from qnet.fock.action import EMPTY, Action
from qnet.fock.factors import Factor, displace
from qnet.fock.families import ModeFamily
from qnet.fock.functions import NO_FUNCTIONS, Parts
from qnet.fock.keys import Families, ModeKey, families_of, merge_families

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from qnet.fock.states import FockState

Cutoff: TypeAlias = "int | Mapping[ModeFamily | Operator, int] | None"
Particles: TypeAlias = int | Mapping[ModeFamily, int] | None


def _operator(parts: Parts, families: Families) -> "Operator":
    operator = object.__new__(Operator)
    operator.__dict__.update(_parts=parts, _families=families)
    return operator


def _binary(
    method: Callable[["Operator", "Operator"], Any],
) -> Callable[["Operator", Any], "Operator"]:
    """Let the other operand be a scalar, and leave anything else to its own type."""

    @functools.wraps(method)
    def coerced(self: "Operator", other: Any) -> Any:
        if isinstance(other, Operator):
            return method(self, other)
        return method(self, Operator(other)) if scalars.is_scalar(other) else NotImplemented

    return coerced


class Operator(Value):
    """A sum of products of ladder operators and functions of the occupations, in normal order.

    Build one from modes, as in ``c(0).dag() * c(1) + 2``. ``Operator(x)`` is x times the identity.
    Coefficients are ints, Fractions, floats, complex numbers or SymPy expressions. Exact ones stay
    exact, and small ones stay. ``==`` is equality in the algebra; `isclose` is for floats.
    """

    _fields: ClassVar[tuple[str, ...]] = ("_parts", "_families")
    __array_ufunc__ = None  # So that a NumPy scalar leaves the product to this class.
    _parts: Parts
    _families: Families

    def __init__(self, value: "Scalar | Operator" = 0) -> None:
        if isinstance(value, Operator):
            self.__dict__.update(_parts=value._parts, _families=value._families)
        else:
            value = scalars.as_scalar(value)
            self.__dict__.update(_parts={NO_FUNCTIONS: {(): value}} if value else {}, _families={})

    @staticmethod
    def sum(operators: Iterable["Operator | Scalar"]) -> "Operator":
        """Add many operators in linear time, where the built-in `sum` copies at every step."""
        terms = [item if isinstance(item, Operator) else Operator(item) for item in operators]
        families: Families = {}
        for term in terms:
            families = merge_families(families, term._families)
        return _operator(functions.add(p for term in terms for p in term._parts.items()), families)

    @_binary
    def __add__(self, other: "Operator") -> "Operator":
        return Operator.sum((self, other))

    __radd__ = __add__

    @_binary
    def __sub__(self, other: "Operator") -> "Operator":
        return self + -other

    @_binary
    def __rsub__(self, other: "Operator") -> "Operator":
        return other + -self

    def __neg__(self) -> "Operator":
        return self * -1

    def __pos__(self) -> "Operator":
        return self

    @overload
    def __mul__(self, other: "FockState") -> "FockState": ...
    @overload
    def __mul__(self, other: "Operator | Fraction | complex") -> "Operator": ...
    @_binary  # type: ignore[misc]
    def __mul__(self, other: "Operator") -> "Operator":
        families = merge_families(self._families, other._families)
        return _operator(functions.multiply(self._parts, other._parts), families)

    @_binary
    def __rmul__(self, other: "Operator") -> "Operator":
        return other * self

    def __truediv__(self, divisor: Scalar) -> "Operator":
        if not scalars.is_scalar(divisor):
            return NotImplemented
        return self * Operator(scalars.divide(1, scalars.as_scalar(divisor)))

    def __pow__(self, exponent: Scalar) -> "Operator":
        """Return a power. Only a diagonal operator has negative, fractional or symbolic ones."""
        power = scalars.as_scalar(exponent, "the exponent")
        if type(power) is float and power.is_integer():
            power = int(power)
        if type(power) is not int or power < 0:
            return self.apply_function(lambda x: x**power)
        result, factor = Operator(1), self
        while power:
            if len(factor) <= 1 and power % 2 == 0:  # Squaring a long sum would cost more.
                factor, power = factor * factor, power // 2
            else:
                result, power = result * factor, power - 1
        return result

    def dag(self) -> "Operator":
        """Return the adjoint. A symbol is conjugated unless it was declared real."""
        return _operator(functions.adjoint(self._parts), self._families)

    def apply_function(self, function: Callable[[Scalar], Scalar]) -> "Operator":
        """Return a function of a diagonal operator, as in ``(-beta * H).apply_function(exp)``.

        `function` is called once, on a SymPy symbol. Where it has no finite value, the result may
        act only on states that the rest of the product annihilates.
        """
        argument = self._parts.get(NO_FUNCTIONS, {})
        if any(self._parts) or any(map(polynomials.shifts, argument)):
            raise ValueError(
                "only a polynomial in the occupations has functions and negative or fractional "
                f"powers, and {self} is not one"
            )
        part = functions.attach({(): 1}, [functions.trace(function, argument)])
        return _operator(functions.add([part]), self._families)

    def subs(self, *substitutions: Any) -> "Operator":
        """Replace symbols, all at once: ``subs(symbol, value)`` or ``subs({symbol: value})``."""
        values = as_substitutions(substitutions)
        return _operator(functions.substitute(self._parts, values), self._families)

    def chop(self, tolerance: float = 1e-12) -> "Operator":
        """Drop the terms whose coefficient is a number no larger in size than `tolerance`."""
        parts = ((key, chopped(terms, tolerance)) for key, terms in self._parts.items())
        return _operator(functions.add(parts), self._families)

    def vacuum_expectation(self) -> Scalar:
        """Return ⟨0| operator |0⟩."""
        diagonal = equality.by_shifts(self._parts).get((), {})
        return Action(diagonal)({EMPTY: 1}).get(EMPTY, 0)

    @functools.cached_property
    def _keys(self) -> list[ModeKey]:
        keys = {f.mode for terms in self._parts.values() for monomial in terms for f in monomial}
        keys.update(
            f.mode for attached in self._parts for f in functions.function_factors(attached)
        )
        return sorted(keys)

    @functools.cached_property
    def _action(self) -> Action:
        return Action(self._parts)

    @property
    def modes(self) -> tuple["Mode", ...]:
        """The modes that appear, in their canonical order."""
        return tuple(map(Mode._of, self._keys))

    def terms(self) -> list[tuple[Scalar, "Operator"]]:
        """Return the pairs (coefficient, product) that the operator is the sum of, as printed."""
        return [
            (scalars.times(value, sign), _operator({attached: {monomial: sign}}, self._families))
            for attached, monomial, value in printing.ordered_terms(self._parts)
            for sign in [printing.normal_order(monomial)[0]]
        ]

    def __len__(self) -> int:
        return sum(map(len, self._parts.values()))

    def __bool__(self) -> bool:
        return not equality.vanishes(self._parts, scalars.is_zero)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Operator) and not scalars.is_scalar(other):
            return NotImplemented
        try:
            right = Operator(other)
        except ValueError:  # NaN or infinity
            return False
        if self._parts == right._parts:
            return True
        difference = functions.add([*self._parts.items(), *(-right)._parts.items()])
        return equality.vanishes(difference, scalars.is_zero)

    @functools.cached_property
    def _hash(self) -> int:
        """Hash what no rewriting changes: which shifts occur, or else the vacuum expectation."""
        pieces = equality.by_shifts(self._parts).items()
        shifts = [s for s, p in pieces if s and not equality.piece_vanishes(s, p, scalars.is_zero)]
        if shifts:
            return hash(frozenset(shifts))
        try:
            return hash(self.vacuum_expectation())
        except ValueError:
            return 0

    def __hash__(self) -> int:
        return self._hash

    def isclose(
        self, other: "Operator | Scalar", *, rtol: float = 1e-9, atol: float = 1e-12
    ) -> bool:
        """Tell whether all coefficients agree within atol + rtol × the largest of them."""
        sides = (self, Operator(other))
        values = (x for side in sides for terms in side._parts.values() for x in terms.values())
        return equality.vanishes((sides[0] - sides[1])._parts, negligible(values, rtol, atol))

    def to_sparse(
        self, modes: Iterable["Operator"], *, cutoff: Cutoff = None, particles: Particles = None
    ) -> "csr_array":
        """Return the matrix elements between the basis states of `modes`.

        The first mode is the most significant, and a basis state is the product of its creation
        operators in the order of `modes`. `fock_basis` lists the states.

        Parameters
        ----------
        modes : sequence of modes
            They must include every mode of the operator.
        cutoff : int or dict, optional
            The number of levels to keep of each unbounded mode. A dict gives it by family or mode.
        particles : int or dict, optional
            Keep the states with this many particles in all. A dict gives it by family.
        """
        from qnet.fock import basis, matrices

        return matrices.sparse_matrix(self, basis.Basis(modes, cutoff, particles))

    def to_matrix(
        self, modes: Iterable["Operator"], *, cutoff: Cutoff = None, particles: Particles = None
    ) -> Any:
        """Return the matrix of `to_sparse` as a SymPy matrix, exact or symbolic."""
        from qnet.fock import basis, matrices

        return matrices.exact_matrix(self, basis.Basis(modes, cutoff, particles))

    def to_qutip(
        self, modes: Iterable["Operator"], *, cutoff: Cutoff = None, particles: Particles = None
    ) -> Any:
        """Return the matrix of `to_sparse` as a QuTiP operator."""
        from qnet.fock import basis, convert, matrices

        kept = basis.Basis(modes, cutoff, particles)
        return convert.to_qutip(matrices.sparse_matrix(self, kept), kept)

    def to_sympy(self) -> Any:
        """Return an expression in SymPy's FermionOp and BosonOp, named as the modes print."""
        from qnet.fock import convert

        return convert.to_sympy(self)

    @staticmethod
    def from_sympy(expression: Any, modes: Iterable["Operator"] = ()) -> "Operator":
        """Read an expression in SymPy's FermionOp and BosonOp.

        A name stands for the one of `modes` that prints so, or else for a family of its own.
        """
        from qnet.fock import convert

        return convert.from_sympy(expression, mode_keys(modes))

    def to_openfermion(self, modes: Iterable["Operator"] | None = None) -> Any:
        """Return a FermionOperator or BosonOperator, whose indices are positions in `modes`.

        Without `modes`, the operator must have one family, with the indices as its labels.
        """
        from qnet.fock import convert

        return convert.to_openfermion(self, None if modes is None else mode_keys(modes))

    @staticmethod
    def from_openfermion(
        operator: Any, modes: "ModeFamily | Iterable[Operator] | None" = None
    ) -> "Operator":
        """Read a FermionOperator or BosonOperator.

        Index i stands for ``modes[i]``, or for ``modes(i)`` if that is a family. The default family
        is ``Fermion("c")`` or ``Boson("b")``.
        """
        from qnet.fock import convert

        return convert.from_openfermion(operator, modes)

    def __repr__(self) -> str:
        return printing.TEXT.operator(self._parts)

    def _repr_latex_(self) -> str:
        return f"${printing.LATEX.operator(self._parts)}$"


class Mode(Operator):
    """The annihilation operator of one mode, ``family(*labels)``, which also names the mode."""

    _fields = (*Operator._fields, "_key")
    _key: ModeKey

    def __init__(self, family: ModeFamily, *labels: Hashable) -> None:
        try:
            hash(labels)
        except TypeError:
            raise TypeError(f"a mode's labels must be hashable, not {labels!r:.60}") from None
        self._adopt(ModeKey(check_type("family", family, ModeFamily), labels))

    def _adopt(self, key: ModeKey) -> "Mode":
        parts = {NO_FUNCTIONS: {(Factor(key, -1),): 1}}
        self.__dict__.update(_key=key, _parts=parts, _families={key.family.name: key.family})
        return self

    @classmethod
    def _of(cls, key: ModeKey) -> "Mode":
        return object.__new__(cls)._adopt(key)

    @property
    def family(self) -> ModeFamily:
        """The family that the mode belongs to."""
        return self._key.family

    @property
    def labels(self) -> tuple[Any, ...]:
        """The mode's labels, sorted if the family is symmetric."""
        return self._key.labels


def mode_key(mode: Any, name: str = "mode") -> ModeKey:
    """Return the key of a mode, which is given by its annihilation operator."""
    if isinstance(mode, Mode):
        return mode._key
    if isinstance(mode, Operator) and len(mode._keys) == 1 and mode == mode.modes[0]:
        return mode._keys[0]
    raise TypeError(f"{name} must be an annihilation operator such as c(0), not {mode!r:.60}")


def mode_keys(modes: Any) -> list[ModeKey]:
    """Return the keys of a sequence of different modes."""
    if not isinstance(modes, Iterable) or isinstance(modes, set | frozenset):
        raise TypeError(f"modes must be a sequence such as [c(0), c(1)], not {modes!r:.60}")
    keys = [mode_key(mode, "each of modes") for mode in modes]
    if len(set(keys)) < len(keys):
        raise ValueError("modes must not list a mode twice")
    return keys


def as_substitutions(arguments: tuple[Any, ...]) -> dict[Any, Any]:
    if len(arguments) not in (1, 2):
        raise TypeError("subs takes a symbol and its value, or a dict of them")
    return dict([arguments] if len(arguments) == 2 else arguments[0])


def chopped(terms: dict[Any, Scalar], tolerance: float) -> dict[Any, Scalar]:
    limit = check_real("tolerance", tolerance, minimum=0)
    return {
        key: value
        for key, value in terms.items()
        if scalars.has_symbols(value) or scalars.magnitude(value) > limit
    }


def negligible(values: Iterable[Scalar], rtol: float, atol: float) -> Callable[[Scalar], bool]:
    """Return the test for differences that are small beside `values`."""
    largest = max(map(scalars.magnitude, values), default=0)
    limit = check_real("atol", atol, minimum=0) + check_real("rtol", rtol, minimum=0) * largest
    return lambda value: bool(scalars.magnitude(value) <= limit) or scalars.is_zero(value)


def commutator(left: Operator | Scalar, right: Operator | Scalar) -> Operator:
    """Return [left, right] = left right − right left."""
    first, second = Operator(left), Operator(right)
    if any(first._parts) or any(second._parts):
        return first * second - second * first
    terms = polynomials.commutator(*(side._parts.get(NO_FUNCTIONS, {}) for side in (first, second)))
    families = merge_families(first._families, second._families)
    return _operator(functions.add([(NO_FUNCTIONS, terms)]), families)


def anticommutator(left: Operator | Scalar, right: Operator | Scalar) -> Operator:
    """Return {left, right} = left right + right left."""
    return Operator(left) * right + Operator(right) * left


def number(mode: Operator) -> Operator:
    """Return the occupation of a mode. It is d†d for fermions and bosons, but not for a flavor."""
    return number_products([([mode_key(mode)], 1)])


def number_products(terms: Iterable[tuple[Iterable[ModeKey], Scalar]]) -> Operator:
    """Return Σ coefficient × Π n, given the pairs (different modes, coefficient)."""
    polynomial = polynomials.collect(
        (tuple([Factor(key, 0, 1) for key in sorted(keys)]), value) for keys, value in terms
    )
    families = families_of((factor.mode for monomial in polynomial for factor in monomial), {})
    return _operator(functions.add([(NO_FUNCTIONS, polynomial)]), families)


def projector(mode: Operator, occupation: int) -> Operator:
    """Return |ν⟩⟨ν|, the projector on one occupation of a mode."""
    key = mode_key(mode)
    terms = displace(Factor(key, 0, 0, check_count("occupation", occupation)), 0)
    return _operator(functions.add([(NO_FUNCTIONS, dict(terms))]), mode._families)
