"""Operators on fermionic, bosonic and deformed modes."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, cast

from qnet._core import scalars
from qnet._core.checks import check_type
from qnet._core.types import Scalar
from qnet._core.value import Value
from qnet.fock import printing
from qnet.fock._algebra import coverage, equality, functions, polynomials
from qnet.fock._algebra.action import Action
from qnet.fock._algebra.factors import Factor
from qnet.fock._algebra.functions import NO_FUNCTIONS, Parts
from qnet.fock._algebra.keys import Families, ModeKey, merge_families, substituted
from qnet.fock._matrices.basis import Basis
from qnet.fock.families import ModeFamily

if TYPE_CHECKING:
    import openfermion
    import qutip
    import sympy
    from scipy.sparse import csr_array

Cutoff: TypeAlias = "int | Mapping[ModeFamily | Operator, int] | None"
# SymPy's expressions pass too, since they have no annotations.
Operand: TypeAlias = "Operator | Fraction | complex"
Particles: TypeAlias = int | Iterable[int] | Mapping[ModeFamily, int | Iterable[int]] | None


def _operator(parts: Parts, *sources: "Operator") -> "Operator":
    """Return the operator with these terms, which were worked out from `sources`."""
    operator = object.__new__(Operator)
    families: Families = {}
    for source in sources:
        families = merge_families(families, source._families)
    operator.__dict__.update(_parts=parts, _families=families)
    if domains := [source._domain for source in sources if source._domain]:
        operator.__dict__["_domain"] = coverage.Domain.common(domains)
    return operator


def _check_product(left: "Operator", right: "Operator") -> None:
    if left._domain:
        left._domain.check_product(right._parts, 1)
    if right._domain:
        right._domain.check_product(left._parts, -1)  # As the adjoint needs.


def _binary(
    method: Callable[["Operator", "Operator"], Any],
) -> Callable[["Operator", Operand], "Operator"]:
    """Let the other operand be a scalar, and leave anything else to its own type."""

    @functools.wraps(method)
    def coerced(self: "Operator", other: Any) -> Any:
        if isinstance(other, Operator):
            return method(self, other)
        return method(self, Operator(other)) if scalars.is_scalar(other) else NotImplemented

    return coerced


class Operator(Value):
    """A sum of products of ladder operators and functions of the occupations, in normal order.

    Build one from modes. Coefficients are ints, Fractions, floats, complex numbers or SymPy
    expressions. Exact ones stay exact, and small ones stay. ``==`` is equality in the algebra;
    `isclose` is for floats.

    Parameters
    ----------
    value : number, SymPy expression or Operator
        ``Operator(x)`` is x times the identity.

    Examples
    --------
    >>> import qnet
    >>> c = qnet.Fermion("c")
    >>> hopping = c(0).dag() * c(1) / 2
    >>> hopping + hopping.dag()
    1/2 c†(0) c(1) + 1/2 c†(1) c(0)
    >>> (hopping + hopping.dag()).to_matrix([c(0), c(1)], particles=1).tolist()
    [[0, 1/2], [1/2, 0]]
    """

    _fields: ClassVar[tuple[str, ...]] = ("_parts", "_families", "_domain")
    __array_ufunc__ = None  # So that a NumPy scalar leaves the product to this class.
    _parts: Parts
    _families: Families
    _domain: coverage.Domain | None = None

    def __init__(self, value: "Scalar | Operator" = 0) -> None:
        if isinstance(value, Operator):
            self.__dict__.update({name: getattr(value, name) for name in Operator._fields})
        else:
            value = scalars.as_scalar(value)
            self.__dict__.update(_parts={NO_FUNCTIONS: {(): value}} if value else {}, _families={})

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Equal labels that hold different things may sort otherwise in this process.
        rule = polynomials.in_mode_order
        self._set(**state | {"_parts": functions.rewritten(state["_parts"], rule, rule)})

    @staticmethod
    def sum(operators: Iterable["Operator | Scalar"]) -> "Operator":
        """Add many operators in linear time, where the built-in `sum` copies at every step."""
        terms = [item if isinstance(item, Operator) else Operator(item) for item in operators]
        return _operator(functions.add(p for term in terms for p in term._parts.items()), *terms)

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

    @_binary
    def __mul__(self, other: "Operator") -> "Operator":
        _check_product(self, other)
        return _operator(functions.multiply(self._parts, other._parts), self, other)

    @_binary
    def __rmul__(self, other: "Operator") -> "Operator":
        return other * self

    @_binary
    def __truediv__(self, divisor: "Operator") -> "Operator":
        if not divisor._keys and not any(divisor._parts):
            share = scalars.divider(divisor._parts[NO_FUNCTIONS][()] if divisor._parts else 0)
            parts = {f: {m: share(x) for m, x in terms.items()} for f, terms in self._parts.items()}
            return _operator(parts, self, divisor)
        inverse = divisor**-1
        if commutator(self, divisor):
            raise ValueError(
                "A / B is ambiguous where they do not commute; write A * B**-1 or B**-1 * A"
            )
        return self * inverse

    @_binary
    def __rtruediv__(self, numerator: "Operator") -> "Operator":
        return numerator / self

    def __abs__(self) -> "Operator":
        return self._composed(abs)

    def __pow__(self, exponent: Scalar) -> "Operator":
        """Return a power. Only a diagonal operator has negative, fractional or symbolic ones."""
        power = scalars.as_scalar(exponent, "the exponent")
        if type(power) is float and power.is_integer():
            power = int(power)
        if type(power) is not int or power < 0:
            return self._composed(lambda x: x**power)
        _check_product(self, self)
        return _operator(functions.power(self._parts, power), self)

    def __rpow__(self, base: Scalar) -> "Operator":
        base = scalars.to_sympy(scalars.as_scalar(base, "the base"))
        return self._composed(lambda x: base**x)

    def dag(self) -> "Operator":
        """Return the adjoint. A symbol is conjugated unless it was declared real."""
        return _operator(functions.adjoint(self._parts), self)

    def apply_function(self, function: Callable[[Scalar], Scalar]) -> "Operator":
        """Return a function of a diagonal operator, as in ``(-beta * H).apply_function(exp)``.

        Parameters
        ----------
        function : callable
            It must make a SymPy expression of a symbol, with `sympy.Piecewise` for any cases.
            Where it has no finite value, the result may act only on states that the rest of the
            product annihilates.

        Returns
        -------
        Operator
        """
        from qnet.fock._algebra.tracing import expression_of

        return self._composed(functools.partial(expression_of, function))

    def _composed(self, formula: Callable[[Scalar], Scalar]) -> "Operator":
        parts = functions.compose(formula, self._parts)
        if parts is None:
            raise ValueError(
                "only a polynomial in the occupations, or a function of one, has functions and "
                f"negative or fractional powers, and {self} is neither"
            )
        return _operator(parts, self)

    def subs(self, *substitutions: Any) -> "Operator":
        """Replace symbols, all at once: ``subs(symbol, value)`` or ``subs({symbol: value})``."""
        values = scalars.as_substitutions(substitutions)
        families, moved = substituted(self._families, self._keys, values)
        result = _operator(functions.substitute(self._parts, values, moved), self)
        result._set(_families=families)
        return result

    def chop(self, tolerance: float = 1e-12) -> "Operator":
        """Drop the terms whose coefficient is a number no larger in size than `tolerance`."""
        parts = ((key, scalars.chopped(terms, tolerance)) for key, terms in self._parts.items())
        return _operator(functions.add(parts), self)

    def vacuum_expectation(self) -> Scalar:
        """Return ⟨0| operator |0⟩."""
        return equality.vacuum_expectation(self._parts)

    @functools.cached_property
    def _keys(self) -> list[ModeKey]:
        keys = {f.mode for terms in self._parts.values() for monomial in terms for f in monomial}
        return sorted(keys | {f.mode for f in functions.function_factors(*self._parts)})

    @functools.cached_property
    def _is_diagonal(self) -> bool:
        return not any(any(map(polynomials.shifts, terms)) for terms in self._parts.values())

    @functools.cached_property
    def _fits_arrays(self) -> bool:
        """Whether it holds no symbol, and no coefficient beyond the range of a float."""
        inner = [function for attached in self._parts for function in attached]
        values = {x for terms in self._parts.values() for x in terms.values()}
        values.update(x for function in inner for _, x in function.argument)
        if any(f.expression.free_symbols - {f.variable} for f in inner):
            return False
        return not any(map(scalars.has_symbols, values)) and all(
            scalars.TINY < scalars.magnitude(x) < scalars.HUGE for x in values
        )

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
            (scalars.times(value, sign), _operator({attached: {monomial: sign}}, self))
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
        return equality.digest(self._parts)

    def __hash__(self) -> int:
        return self._hash

    def isclose(
        self, other: "Operator | Scalar", *, rtol: float = 1e-9, atol: float = 1e-12
    ) -> bool:
        """Tell whether all coefficients agree within atol + rtol × the largest of them."""
        sides = (self, Operator(other))
        values = (x for side in sides for terms in side._parts.values() for x in terms.values())
        small = scalars.negligible(values, rtol, atol)
        return equality.vanishes((sides[0] - sides[1])._parts, small)

    def _basis(self, modes: Iterable["Operator"], cutoff: Cutoff, particles: Particles) -> Basis:
        basis = finite_basis(modes, cutoff, particles)
        basis.require(self._keys, self._families)
        if self._domain:
            self._domain.check_modes(coverage.by_scope(basis.keys))
        return basis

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
        particles : int, several ints or dict, optional
            Keep the states with this many particles in all, or any of these, as in ``range(4)``
            for at most 3. A dict gives that by family.

        Returns
        -------
        scipy.sparse.csr_array
        """
        from qnet.fock._matrices.assembly import sparse_matrix

        return sparse_matrix(self, self._basis(modes, cutoff, particles))

    def to_matrix(
        self, modes: Iterable["Operator"], *, cutoff: Cutoff = None, particles: Particles = None
    ) -> "sympy.ImmutableSparseMatrix":
        """Return the matrix of `to_sparse` as a SymPy matrix, exact or symbolic."""
        from qnet.fock._matrices.assembly import exact_matrix

        return exact_matrix(self, self._basis(modes, cutoff, particles))

    def to_qutip(
        self, modes: Iterable["Operator"], *, cutoff: Cutoff = None, particles: Particles = None
    ) -> "qutip.Qobj":
        """Return the matrix of `to_sparse` as a QuTiP operator."""
        from qnet.fock._matrices.assembly import sparse_matrix

        basis = self._basis(modes, cutoff, particles)
        return basis.to_qutip(sparse_matrix(self, basis))

    def to_sympy(self) -> "sympy.Expr":
        """Return an expression in SymPy's FermionOp and BosonOp, named as the modes print."""
        from qnet.fock import convert

        return convert.to_sympy(self)

    @staticmethod
    def from_sympy(expression: "sympy.Expr", modes: Iterable["Operator"] = ()) -> "Operator":
        """Read an expression in SymPy's FermionOp and BosonOp.

        A name stands for the one of `modes` that prints so, or else for a family of its own.
        """
        from qnet.fock import convert

        return convert.from_sympy(expression, mode_keys(modes))

    def to_openfermion(
        self, modes: Iterable["Operator"] | None = None
    ) -> "openfermion.SymbolicOperator":
        """Return a FermionOperator or BosonOperator, whose indices are positions in `modes`.

        Without `modes`, the operator must have one family, with the indices as its labels.
        """
        from qnet.fock import convert

        return convert.to_openfermion(self, None if modes is None else mode_keys(modes))

    @staticmethod
    def from_openfermion(
        operator: "openfermion.SymbolicOperator",
        modes: "ModeFamily | Iterable[Operator] | None" = None,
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
    """The annihilation operator of one mode, ``family(*labels)``, which also names the mode.

    Parameters
    ----------
    family : ModeFamily
    *labels : hashable
        Numbers, strings or other values, with no free symbols. Equal labels name one mode.
    """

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
        return cast(ModeFamily, self._key.family)

    @property
    def labels(self) -> tuple[Any, ...]:
        """The mode's labels, sorted if the family is symmetric."""
        return self._key.labels


def as_operator(name: str, value: Any) -> Operator:
    """Return an operator itself, which keeps what it has worked out, or a scalar as one."""
    if isinstance(value, Operator):
        return value
    if not scalars.is_scalar(value):
        raise TypeError(f"{name} must be an Operator, not {type(value).__name__}")
    return Operator(value)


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


def finite_basis(modes: Iterable[Operator], cutoff: Cutoff, particles: Particles) -> Basis:
    """Return the basis that the arguments of `Operator.to_sparse` describe."""
    if not isinstance(cutoff, Mapping):
        return Basis(mode_keys(modes), cutoff, particles)
    limits = {
        which if isinstance(which, ModeFamily) else mode_key(which, "a key of cutoff"): limit
        for which, limit in cutoff.items()
    }
    return Basis(mode_keys(modes), limits, particles)


def commutator(left: Operator | Scalar, right: Operator | Scalar) -> Operator:
    """Return [left, right] = left right − right left.

    Parameters
    ----------
    left, right : Operator or scalar

    Returns
    -------
    Operator

    Examples
    --------
    >>> import qnet
    >>> b = qnet.Boson("b")
    >>> qnet.commutator(b(0), b(0).dag() ** 2)
    2 b†(0)
    """
    first, second = Operator(left), Operator(right)
    _check_product(first, second)
    _check_product(second, first)
    return _operator(functions.commutator(first._parts, second._parts), first, second)


def anticommutator(left: Operator | Scalar, right: Operator | Scalar) -> Operator:
    """Return {left, right} = left right + right left.

    Parameters
    ----------
    left, right : Operator or scalar

    Returns
    -------
    Operator

    Examples
    --------
    >>> import qnet
    >>> c = qnet.Fermion("c")
    >>> qnet.anticommutator(c(0), c(0).dag())
    1
    """
    return Operator(left) * right + Operator(right) * left
