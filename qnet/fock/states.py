"""Sparse states of any number of modes, and what operators do to them."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnet._core import scalars
from qnet._core.checks import check_real, check_type
from qnet._core.types import Scalar
from qnet.fock._algebra import action, coverage
from qnet.fock._algebra.keys import families_of, merge_families
from qnet.fock._algebra.polynomials import collect
from qnet.fock.measurement import Measurable
from qnet.fock.operators import Cutoff, Operand, Operator, Particles, as_operator, finite_basis
from qnet.fock.superposition import as_column, listed_amplitudes, mapped, read_occupations

if TYPE_CHECKING:
    import qutip

MAX_STATES = 10_000_000  # Of a closure, by default. So many take gigabytes, and seconds to find.


def check_max_states(value: Any) -> int:
    """Return a limit on a closure's size, no higher than its int32 indices can count with room."""
    return int(min(check_real("max_states", value, minimum=1, infinite=True), 2**30))


class FockState(Measurable):
    """A superposition of basis states, each of which lists only the modes that it occupies.

    Build one by acting on `vacuum`, or from occupations. A state need not be normalised:
    expectations, probabilities and entropies divide by ⟨ψ|ψ⟩.

    Parameters
    ----------
    occupations : dict from modes to int
        They give one normalised basis state, with its fermions created in the canonical order of
        the modes.

    Examples
    --------
    >>> import qnet
    >>> c, b = qnet.Fermion("c"), qnet.Boson("b")
    >>> psi = (1 + 2 * c(0).dag()) * qnet.FockState({b(0): 2})
    >>> psi
    |b(0)^2⟩ + 2 |b(0)^2 c(0)⟩
    >>> psi.probabilities([c(0)])
    {(0,): Fraction(1, 5), (1,): Fraction(4, 5)}
    """

    def __init__(self, occupations: Mapping[Operator, int]) -> None:
        counts = read_occupations(occupations)
        self._set(_amplitudes={action.basis_state(counts): 1}, _families=families_of(counts, {}))

    def __add__(self, other: "FockState") -> "FockState":
        if not isinstance(other, FockState):
            # The built-in sum starts from 0.
            return self if isinstance(other, int) and other == 0 else NotImplemented
        return FockState._trusted(
            _amplitudes=collect(other._amplitudes.items(), self._amplitudes),
            _families=merge_families(self._families, other._families),
        )

    __radd__ = __add__

    def __sub__(self, other: "FockState") -> "FockState":
        return self + -other if isinstance(other, FockState) else NotImplemented

    def __rmul__(self, left: Operator | Scalar) -> "FockState":
        if not isinstance(left, Operator):
            return self.__mul__(left)
        families = merge_families(self._families, left._families)
        amplitudes = self._action_of(left)(self._amplitudes)
        return FockState._trusted(_amplitudes=amplitudes, _families=families)

    def _action_of(self, operator: Operator) -> action.Action:
        """Return the operator, ready to act on this state, or refuse if it would be wrong there."""
        merge_families(self._families, operator._families)
        if domain := operator._domain:
            domain.check_modes(self._scopes_among(domain.covered))
        return operator._action

    def _scopes_among(self, wanted: coverage.Coverage) -> coverage.Coverage:
        """Return `_scopes`, or a part with the wanted ones if that is found sooner."""
        if "_scopes" in self.__dict__ or any(len(scope) == 1 for scope in wanted):
            return self._scopes
        elsewhere = {scope[1] for scope in wanted}.isdisjoint
        return coverage.by_scope(key for key in self._keys if not elsewhere(key.labels))

    def isclose(self, other: "FockState", *, rtol: float = 1e-9, atol: float = 1e-12) -> bool:
        """Tell whether all amplitudes agree within atol + rtol × the largest of them."""
        check_type("other", other, FockState)
        values = {*self._amplitudes.values(), *other._amplitudes.values()}
        return all(map(scalars.negligible(values, rtol, atol), self._differences(other)))

    @functools.cached_property
    def _scopes(self) -> coverage.Coverage:
        return coverage.by_scope(self._keys)

    def amplitude(self, occupations: Mapping[Operator, int]) -> Scalar:
        """Return the amplitude of the basis state with these occupations and no others."""
        return FockState(occupations).inner(self)

    def inner(self, other: "FockState") -> Scalar:
        """Return ⟨self|other⟩."""
        merge_families(self._families, check_type("other", other, FockState)._families)
        if (self._listed or other._listed) and self._fits_arrays() and other._fits_arrays():
            (table, bra), (theirs, ket) = self._support(), other._support()
            rows = table.find(theirs)
            return scalars.to_number(np.vdot(bra[rows[rows >= 0]], ket[rows >= 0]).item())
        bras, kets, times = self._amplitudes, other._amplitudes, action.Products()
        shared = {key: bras[key] for key in min(bras, kets, key=len) if key in bras and key in kets}
        bras = mapped(self._conjugate, shared)
        return scalars.total([times(bra, kets[state]) for state, bra in bras.items()])

    def expect(self, operator: Operator | Scalar) -> Scalar:
        """Return ⟨ψ| operator |ψ⟩ / ⟨ψ|ψ⟩."""
        observable = as_operator("operator", operator)
        if self._listed and observable._fits_arrays:
            from qnet.fock._matrices.closure import expectation

            merge_families(self._families, observable._families)
            return expectation(self._table, observable, self._unit_floats())
        if len(observable) < len(self) and observable._is_diagonal:
            # Basis states that agree on the operator's modes have one eigenvalue.
            kept = set(observable._keys).__contains__
            weights = self._weights_by(
                lambda s: (tuple(filter(kept, s[0])), tuple([x for x in s[1] if kept(x[0])]))
            )
            return self._relative(scalars.total(self._action_of(observable)(weights).values()))
        return self._relative(self.inner(self.__rmul__(observable)))

    @overload
    def evolve(self, hamiltonian: Operand, t: complex, *, max_states: int = ...) -> "FockState": ...
    @overload
    def evolve(
        self, hamiltonian: Operand, t: Iterable[complex], *, max_states: int = ...
    ) -> list["FockState"]: ...
    def evolve(
        self, hamiltonian: Operand, t: complex | Iterable[complex], *, max_states: int = MAX_STATES
    ) -> "FockState | list[FockState]":
        """Return e^(−iHt) times the state, in floats, among the basis states that H reaches.

        Parameters
        ----------
        hamiltonian : Operator
            The H. The norm is kept if it is Hermitian and t is real.
        t : number, or several
            Times in any order, which cost far less in one call than apart. ``-1j * tau`` gives
            e^(−τH).
        max_states : int
            Refuse to go on if H reaches more states, as `Subspace` does.

        Returns
        -------
        FockState, or a list of them for several times

        Examples
        --------
        >>> import math, qnet
        >>> c = qnet.Fermion("c")
        >>> H = c(0).dag() * c(1) + c(1).dag() * c(0)
        >>> states = qnet.FockState({c(0): 1}).evolve(H, [0, math.pi / 4, math.pi / 2])
        >>> [round(psi.expect(qnet.number(c(1))), 6) for psi in states]
        [0.0, 0.5, 1.0]
        """
        from qnet.fock._matrices.closure import close
        from qnet.fock._matrices.propagation import propagate

        operator = as_operator("hamiltonian", hamiltonian)
        families = merge_families(self._families, operator._families)
        given: Sequence[Any] = list(t) if np.iterable(t) else [np.asarray(t).item()]
        times = np.array([scalars.to_number(scalars.as_scalar(each, "t")) for each in given])
        if len(self) and len(times):
            fits = self._fits_arrays()
            start = self._support()[1] if fits else self._unit_floats()
            table, (matrix,) = close(self._table, [operator], check_max_states(max_states))
            vectors = propagate(matrix, np.pad(start, (0, len(table) - len(start))), times)
            states = [FockState._on(table, vector, families) for vector in vectors]
            states = states if fits else [state * self.norm() for state in states]
        else:
            states = [self] * len(times)
        return states if np.iterable(t) else states[0]

    def to_vector(
        self, modes: Iterable[Operator], *, cutoff: Cutoff = None, particles: Particles = None
    ) -> NDArray[np.inexact]:
        """Return the amplitudes as an array, in the basis of `Operator.to_sparse`."""
        basis = finite_basis(modes, cutoff, particles)
        basis.require(self._keys, self._families)
        basis.reserve(16)
        table, amplitudes = self._support()
        rows, signs = basis.locate(table)
        vector = np.zeros(basis.dimension, amplitudes.dtype)
        vector[rows] = signs * amplitudes
        return vector

    @staticmethod
    def from_vector(
        vector: ArrayLike,
        modes: Iterable[Operator],
        *,
        cutoff: Cutoff = None,
        particles: Particles = None,
    ) -> "FockState":
        """Return the state with these amplitudes in the basis of `Operator.to_sparse`."""
        basis = finite_basis(modes, cutoff, particles)
        values = as_column(vector, basis.dimension)
        amplitudes = action.in_mode_order(listed_amplitudes(basis.table(), values))
        return FockState._trusted(_amplitudes=amplitudes, _families=basis.families)

    def to_qutip(
        self, modes: Iterable[Operator], *, cutoff: Cutoff = None, particles: Particles = None
    ) -> "qutip.Qobj":
        """Return the array of `to_vector` as a QuTiP ket."""
        listed = list(modes)
        vector = self.to_vector(listed, cutoff=cutoff, particles=particles)
        return finite_basis(listed, cutoff, particles).to_qutip(vector)


def vacuum() -> FockState:
    """Return |0⟩, the state in which every mode of every family is empty.

    Examples
    --------
    >>> import qnet
    >>> qnet.Boson("b")(0).dag() ** 2 * qnet.vacuum()
    sqrt(2) |b(0)^2⟩
    """
    return FockState._trusted(_amplitudes={action.EMPTY: 1}, _families={})
