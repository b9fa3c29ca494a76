"""Spaces that are spanned by listed basis states, such as all that a Hamiltonian reaches."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnet._core import scalars
from qnet._core.checks import check_beta, check_count, check_type
from qnet._core.types import Floats, Integers
from qnet._core.value import Value
from qnet.fock._algebra.keys import Families, families_of, merge_families
from qnet.fock._matrices.table import Table, in_order, in_table_order
from qnet.fock.operators import Mode, Operand, Operator, as_operator, mode_keys
from qnet.fock.printing import TEXT
from qnet.fock.states import MAX_STATES, FockState, check_max_states
from qnet.fock.superposition import as_column, listed_amplitudes

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array


def _several(name: str, items: Any, kind: type[Any]) -> list[Any]:
    """Return one item, or any number of them, as a list."""
    listed = items if isinstance(items, Iterable) else [items]
    return [check_type(name, item, kind) for item in listed]


class Subspace(Value):
    """The span of the basis states that a state holds, and of all that operators reach from them.

    Its size depends on the states reached and not on the number of modes. The basis states keep
    the signs that they have in a `FockState`. Those of `state` come first, and the rest follow in
    the order in which they are reached; `occupations` lists them. Results are floats.

    Parameters
    ----------
    state : FockState, or several
    closed_under : Operator, or several, optional
        Add the basis states that these lead to, and so on until none is new.
    max_states : int
        Refuse a closure with more states. One that is infinite or cannot fit is refused too.

    Examples
    --------
    >>> import qnet
    >>> c = qnet.Fermion("c")
    >>> hopping = qnet.Operator.sum(c(i).dag() * c((i + 1) % 4) for i in range(4))
    >>> H = -(hopping + hopping.dag())
    >>> space = qnet.Subspace(qnet.FockState({c(0): 1, c(1): 1}), closed_under=H)
    >>> space
    Subspace(6 states of 4 modes)
    >>> energies, states = space.eigenstates(H, count=2)
    >>> energies.round(6).tolist()
    [-2.0, -2.0]
    >>> round(space.thermal_expectation(qnet.number(c(0)), H, beta=1.0), 6)
    0.5
    """

    _fields = ("_table", "_families")
    _table: Table
    _families: Families
    # The operators of the closure, with the matrices that finding it gave.
    _known: Sequence[tuple[Operator, "csc_array"]] = ()

    def __init__(
        self,
        state: FockState | Iterable[FockState],
        *,
        closed_under: Operator | Iterable[Operator] = (),
        max_states: int = MAX_STATES,
    ) -> None:
        states: list[FockState] = _several("state", state, FockState)
        operators = _several("closed_under", () if closed_under is None else closed_under, Operator)
        families: Families = {}
        for each in (*states, *operators):
            families = merge_families(families, each._families)
        if len(states) == 1 and states[0]._listed:
            table = states[0]._table
        else:
            table = Table.of(in_order({basis for each in states for basis in each._amplitudes}))
        if not len(table):
            raise ValueError("state is zero, so it holds no basis state")
        if operators:
            from qnet.fock._matrices.closure import close

            table, matrices = close(table, operators, check_max_states(max_states))
            self._set(_known=list(zip(operators, matrices, strict=True)))
        self._set(_table=table, _families=families)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Equal labels that hold different things may sort otherwise in this process.
        table: Table = state["_table"]
        if table.keys != in_table_order(table.keys):
            rows = table.states()
            table = Table.of([(tuple(sorted(a)), tuple(sorted(b))) for a, b in rows])
        self._set(**state | {"_table": table})

    def _identity(self) -> tuple[Any, ...]:
        return (self._table.fingerprints,)

    def __len__(self) -> int:
        return len(self._table)

    def __contains__(self, state: object) -> bool:
        if not isinstance(state, FockState):
            return False
        return bool((self._table.find(state._table) >= 0).all())

    def __repr__(self) -> str:
        counts = (len(self), "state"), (len(self._table.occupied), "mode")
        return f"Subspace({' of '.join(f'{n:,} {word}' + 's' * (n != 1) for n, word in counts)})"

    @property
    def modes(self) -> tuple[Mode, ...]:
        """The modes that any basis state occupies, in their canonical order."""
        return tuple(map(Mode._of, self._table.occupied))

    def occupations(self, modes: Iterable[Operator] | None = None) -> Integers:
        """Return a row for each basis state, and a column for each of `modes`, or of all modes."""
        keys = self._table.occupied if modes is None else mode_keys(modes)
        families_of(keys, self._families)
        return self._table.occupations(keys)

    def vector(self, state: FockState, *, project: bool = False) -> NDArray[np.inexact]:
        """Return a state's amplitudes on the basis states.

        Parameters
        ----------
        state : FockState
        project : bool
            Whether to drop a part that lies outside the subspace, which is otherwise refused.

        Returns
        -------
        ndarray
        """
        merge_families(self._families, check_type("state", state, FockState)._families)
        table, amplitudes = state._support()
        rows = self._table.find(table)
        if not project and (rows < 0).any():
            outside = table.state(rows.argmin())
            raise ValueError(
                f"the state holds {TEXT.state({outside: 1}):.200}, which is outside the subspace; "
                "pass project=True for the part inside"
            )
        vector = np.zeros(len(self), amplitudes.dtype)
        vector[rows[rows >= 0]] = amplitudes[rows >= 0]
        return vector

    def state(self, vector: ArrayLike) -> FockState:
        """Return the state with these amplitudes on the basis states. Exact ones stay exact."""
        values = as_column(vector, len(self))
        if values.dtype.kind in "fc" and np.isfinite(values).all():
            floats = values.astype(complex if values.dtype.kind == "c" else float)
            return FockState._on(self._table, floats, self._families)
        amplitudes = listed_amplitudes(self._table, values)
        return FockState._trusted(_amplitudes=amplitudes, _families=self._families)

    def _matrix(self, name: str, operand: Operand, project: bool) -> "csc_array":
        from qnet.fock._matrices.closure import matrix_on

        operator = as_operator(name, operand)
        merge_families(self._families, operator._families)
        for known, matrix in self._known:
            if known is operator:
                return matrix
        return matrix_on(self._table, operator, project=check_type("project", project, bool))

    def _hamiltonian(self, operand: Operand, project: bool) -> "csc_array":
        from qnet.fock._matrices.spectral import is_hermitian

        if not is_hermitian(matrix := self._matrix("hamiltonian", operand, project)):
            raise ValueError("hamiltonian is not Hermitian here; is an adjoint missing?")
        return matrix

    def matrix(self, operator: Operand, *, project: bool = False) -> "csr_array":
        """Return an operator's elements between the basis states.

        Parameters
        ----------
        operator : Operator
        project : bool
            Whether to drop the elements that lead out of the subspace, which are otherwise refused.

        Returns
        -------
        scipy.sparse.csr_array
        """
        return self._matrix("operator", operator, project).tocsr()

    def eigenstates(
        self, hamiltonian: Operand, count: int = 1, *, project: bool = False
    ) -> tuple[Floats, list[FockState]]:
        """Return the lowest energies, rising, and their orthonormal states.

        Parameters
        ----------
        hamiltonian : Operator
            It must be Hermitian.
        count : int
            A degenerate level counts once for each of its states. ``len(space)`` gives all.
        project : bool
            As in `matrix`.

        Returns
        -------
        energies : ndarray
        states : list of FockState
            The largest amplitude of each is positive.
        """
        from qnet.fock._matrices.spectral import lowest

        count = check_count("count", count, minimum=1, maximum=len(self))
        energies, vectors = lowest(self._hamiltonian(hamiltonian, project), count)
        return energies, [self.state(v / np.sign(v[abs(v).argmax()])) for v in vectors.T]

    @overload
    def thermal_expectation(
        self, operator: Operand, hamiltonian: Operand, beta: float, *, project: bool = False
    ) -> float | complex: ...
    @overload
    def thermal_expectation(
        self,
        operator: Operand,
        hamiltonian: Operand,
        beta: Iterable[float],
        *,
        project: bool = False,
    ) -> NDArray[np.inexact]: ...
    def thermal_expectation(
        self,
        operator: Operand,
        hamiltonian: Operand,
        beta: float | Iterable[float],
        *,
        project: bool = False,
    ) -> float | complex | NDArray[np.inexact]:
        """Return tr(A e^(−βH)) / tr e^(−βH), with both traces over the subspace.

        It is exact up to rounding. Several β cost as much as the largest of them.

        Parameters
        ----------
        operator : Operator
            The A. It may lead out of the subspace, since that part adds nothing to the trace.
        hamiltonian : Operator
            The H. It must be Hermitian.
        beta : float, or several
            From 0 to ∞, which gives the mean over the ground states.
        project : bool
            As in `matrix`, for H.

        Returns
        -------
        float, or an ndarray for several β
            Complex if A is not Hermitian and the mean is not real.
        """
        from qnet.fock._matrices.thermal import ThermalStates

        betas = np.asarray(list(beta) if np.iterable(beta) else beta, dtype=object)
        checked = np.array([check_beta(each) for each in betas.flat])
        observable = self._matrix("operator", operator, True)
        last = self.__dict__.get("_diagonalised")
        if not (last and last[0] is hamiltonian and last[1] == project):
            last = hamiltonian, project, ThermalStates(self._hamiltonian(hamiltonian, project))
            self._set(_diagonalised=last)
        means = last[2].means(observable, checked).reshape(betas.shape)
        return means if betas.ndim else scalars.to_number(means.item())
