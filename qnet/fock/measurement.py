"""The Born rule: norms, probabilities, measurements and reduced density matrices."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from qnet._core import scalars
from qnet._core.checks import check_count
from qnet._core.memory import check_memory
from qnet._core.progress import each
from qnet._core.randomness import as_generator
from qnet._core.types import Floats, Integers, RandomSource, Scalar
from qnet.fock._algebra.action import BasisState, occupations_of
from qnet.fock._algebra.keys import families_of
from qnet.fock._matrices.table import distinct_rows, in_order
from qnet.fock.operators import Cutoff, Mode, Operator, Particles, finite_basis
from qnet.fock.superposition import K, Superposition, floats, mapped, read_occupations

if TYPE_CHECKING:
    import sympy

_ROWS_PER_LOOK = 2**17  # Between two updates of the progress


def cumulative(probabilities: Iterable[Scalar]) -> Floats:
    """Return the running sums of probabilities, which may be exact, as floats that end in 1."""
    listed = dict(enumerate(probabilities))
    numbers = mapped(scalars.to_number, listed)
    sums = np.cumsum([numbers.get(index, 0.0).real for index in listed])
    return sums / sums[-1]  # type: ignore[no-any-return]


def draw(sums: Floats, size: int, rng: RandomSource) -> Integers:
    """Draw indices from a `cumulative` law."""
    return sums.searchsorted(as_generator(rng).random(size), side="right")


class Measurable(Superposition):
    """A superposition whose occupations can be measured. Results divide by ⟨ψ|ψ⟩."""

    @functools.cached_property
    def _weights(self) -> dict[BasisState, Scalar]:
        def square(amplitude: Scalar) -> Scalar:
            value = scalars.times(self._conjugate(amplitude), amplitude)
            return value.real if type(value) is complex else value

        return mapped(square, self._amplitudes)

    @functools.cached_property
    def _squared_norm(self) -> Scalar:
        if self._listed:
            return float((abs(self._listed[1]) ** 2).sum())
        return scalars.total(self._weights.values())

    def _check_nonzero(self) -> None:
        if not self._squared_norm:
            raise ValueError("the state is zero, so it cannot be normalised")

    def _relative(self, value: Scalar) -> Scalar:
        """Divide by ⟨ψ|ψ⟩."""
        self._check_nonzero()
        return scalars.divide(value, self._squared_norm)

    def norm(self) -> Scalar:
        """Return √⟨ψ|ψ⟩."""
        return scalars.square_root(self._squared_norm)

    def normalized(self) -> Self:
        """Return the state divided by its norm."""
        self._check_nonzero()
        state: Self = self * (1 / self.norm()) if self._listed else self / self.norm()
        if not scalars.is_float(self._squared_norm):
            state._set(_squared_norm=1)  # SymPy could take long to see that the sum is 1.
        return state

    def _unit_floats(self) -> NDArray[Any]:
        """Return the normalised amplitudes, in the order of the table."""
        scale = scalars.square_root(scalars.times(self._relative(1), 1.0))
        return self._listed[1] * scale if self._listed else floats(self._amplitudes, scale)

    def _born(self) -> dict[BasisState, Scalar]:
        self._check_nonzero()
        return mapped(self._relative, self._weights)

    def _weights_by(self, outcome: Callable[[BasisState], K]) -> dict[K, Scalar]:
        weights = defaultdict(list)
        for state, weight in self._weights.items():
            weights[outcome(state)].append(weight)
        return {key: scalars.total(x) for key, x in weights.items()}

    def _distribution(self, outcome: Callable[[BasisState], K]) -> dict[K, Scalar]:
        """Return the Born probability of each value of a function of the basis state."""
        self._check_nonzero()
        return mapped(self._relative, self._weights_by(outcome))

    def probabilities(
        self, modes: Iterable[Operator] | None = None
    ) -> dict[tuple[int, ...], Scalar]:
        """Return the Born probability of each tuple of occupations of `modes`, or of all modes."""
        keys = self._keys if modes is None else self._checked(modes)
        if self._listed:
            part = self._table.restricted(set(keys))
            firsts, which = distinct_rows(part.fingerprints)
            rows = each("listing outcomes", part.take(firsts).occupations(keys), _ROWS_PER_LOOK)
            outcomes = (tuple(row.tolist()) for row in rows)
            shares = np.bincount(which, abs(self._unit_floats()) ** 2).tolist()
            return dict(in_order(pair for pair in zip(outcomes, shares, strict=True) if pair[1]))
        check_memory(f"listing {len(keys)} modes", 8.0 * len(keys) * len(self), "give fewer modes")
        empty = [0] * len(keys)
        law = self._distribution(lambda state: tuple(map(occupations_of(state).get, keys, empty)))
        return {outcome: law[outcome] for outcome in in_order(law)}

    def sample(
        self, size: int, modes: Iterable[Operator] | None = None, *, rng: RandomSource = None
    ) -> Integers:
        """Draw occupations by the Born rule: a row for each draw, and a column for each mode.

        Parameters
        ----------
        size : int
        modes : sequence of modes, optional
            By default all that the state occupies, in the order of `modes`.
        rng : seed or Generator, optional

        Returns
        -------
        ndarray of int
        """
        law = self.probabilities(modes)
        flat = np.fromiter((n for outcome in law for n in outcome), np.int64)
        outcomes = flat.reshape(len(law), -1)
        size = check_count("size", size)
        check_memory(f"size={size}", 8.0 * size * (outcomes.shape[1] + 2))
        return outcomes[draw(cumulative(law.values()), size, rng)]

    def _where(self, condition: Callable[[BasisState], bool]) -> Self:
        return self._with({state: x for state, x in self._amplitudes.items() if condition(state)})

    def project(self, occupations: Mapping[Operator, int]) -> Self:
        """Return the part of the state that has these occupations, without normalising it."""
        counts = read_occupations(occupations)
        families_of(counts, self._families)
        wanted, empty = list(counts.values()), [0] * len(counts)
        return self._where(lambda s: list(map(occupations_of(s).get, counts, empty)) == wanted)

    def measure(
        self, modes: Iterable[Operator], *, rng: RandomSource = None
    ) -> tuple[tuple[int, ...], Self]:
        """Measure the occupations of `modes`; return them and the normalised state that is left.

        Parameters
        ----------
        modes : sequence of modes
        rng : seed or Generator, optional

        Returns
        -------
        occupations : tuple of int
        state : FockState
        """
        listed = list(map(Mode._of, self._checked(modes)))
        outcome = tuple(self.sample(1, listed, rng=rng)[0].tolist())
        return outcome, self.project(dict(zip(listed, outcome, strict=True))).normalized()

    def density_matrix(
        self,
        modes: Iterable[Operator],
        *,
        cutoff: Cutoff = None,
        particles: Particles = None,
        exact: bool = False,
    ) -> "NDArray[np.inexact] | sympy.ImmutableSparseMatrix":
        """Return the reduced density matrix ρ of `modes`, in the basis of `Operator.to_sparse`.

        Its signs make tr(ρ O) the expectation of any operator O on these modes.

        Parameters
        ----------
        modes : sequence of modes
        cutoff : int or dict, optional
            The number of levels to keep of each unbounded mode. A dict gives it by family or mode.
        particles : int, several ints or dict, optional
            The numbers of particles that these modes can hold, which makes the basis smaller.
        exact : bool
            Whether to return a SymPy matrix in place of a NumPy array.

        Returns
        -------
        ndarray or SymPy matrix
        """
        from qnet.fock._matrices import entanglement

        basis = finite_basis(map(Mode._of, self._checked(modes)), cutoff, particles)
        basis.reserve(16 * basis.dimension)
        self._check_nonzero()
        cut = entanglement.bipartition(self._table, basis.position)
        rows, signs = basis.locate(cut.kept)
        cut = cut._replace(rows=rows[cut.rows], signs=cut.signs * signs[cut.rows])
        if not exact:
            matrix = cut.coefficients(self._unit_floats(), basis.dimension)
            return (matrix @ matrix.conj().T).toarray()
        import sympy

        density = entanglement.exact_density(cut, self._amplitudes.values(), self._conjugate)
        elements = mapped(self._relative, density)
        return sympy.ImmutableSparseMatrix(basis.dimension, basis.dimension, elements)

    def entanglement_entropy(self, modes: Iterable[Operator]) -> float:
        """Return −tr ρ ln ρ in nats, where ρ is the reduced density matrix of `modes`."""
        from qnet.fock._matrices import entanglement

        amplitudes = self._unit_floats()
        cut = entanglement.bipartition(self._table, set(self._checked(modes)))
        weights = entanglement.schmidt_weights(cut.coefficients(amplitudes, len(cut.kept)))
        # The largest weight may round to 1, so its logarithm is taken from the others.
        rest = weights[1:]
        return float(-rest @ np.log(rest) - weights[0] * np.log1p(-rest.sum())) + 0.0
