"""How a state holds its amplitudes, and what needs no operator and no measurement."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnet._core import scalars
from qnet._core.checks import check_count
from qnet._core.types import Scalar
from qnet._core.value import Value
from qnet.fock import printing
from qnet.fock._algebra import action
from qnet.fock._algebra.action import Amplitudes, BasisState, occupations_of
from qnet.fock._algebra.keys import Families, ModeKey, families_of, substituted
from qnet.fock._matrices.table import Table, in_order
from qnet.fock.operators import Mode, Operator, mode_key, mode_keys

K = TypeVar("K", bound=Hashable)
_ARRAY_RANGE = 1e100  # Amplitudes within this factor of 1 can be squared and added as floats.


def mapped(function: Callable[[Scalar], Scalar], values: dict[K, Scalar]) -> dict[K, Scalar]:
    """Apply `function` once to each object among the values, which exact states mostly share."""
    distinct = {id(value): value for value in values.values()}
    results = {identity: function(value) for identity, value in distinct.items()}
    return {key: result for key, value in values.items() if (result := results[id(value)])}


def _in_array_range(size: Scalar) -> bool:
    return bool(1 / _ARRAY_RANGE < size < _ARRAY_RANGE)


def floats(amplitudes: Amplitudes, scale: Scalar) -> NDArray[Any]:
    """Return the amplitudes times `scale` as an array."""
    values = mapped(lambda x: scalars.to_number(scalars.times(x, scale)), amplitudes)
    return np.array([values.get(state, 0.0) for state in amplitudes])


def as_column(vector: ArrayLike, size: int) -> NDArray[Any]:
    """Check the shape of a user's vector of amplitudes, and return it flat."""
    values = np.asarray(vector)
    if values.shape not in ((size,), (size, 1)):
        raise ValueError(f"vector must have {size} values, not shape {values.shape}")
    return values.ravel()


def listed_amplitudes(table: Table, values: NDArray[Any]) -> Amplitudes:
    """Check a user's amplitudes on a table's states, and list those that are not 0."""
    rows = np.flatnonzero(values != 0)
    pairs = zip(table.take(rows).states(), values[rows].tolist(), strict=True)
    return {state: x for state, value in pairs if (x := scalars.as_scalar(value, "each of vector"))}


def _moved(state: BasisState, moved: Mapping[ModeKey, ModeKey]) -> BasisState:
    """Return a basis state with other oscillators in place of some."""
    oscillators = tuple((moved.get(key, key), count) for key, count in state[1])
    for key, count in oscillators:
        if count >= (key.family.levels or np.inf):
            raise ValueError(f"with these values {key!r} cannot hold the state's {count} particles")
    return state[0], oscillators


def read_occupations(occupations: Mapping[Operator, int]) -> dict[ModeKey, int]:
    """Check a user's occupations, and return them by key."""
    if not isinstance(occupations, Mapping):
        raise TypeError(f"occupations must be a dict such as {{c(0): 1}}, not {occupations!r:.60}")
    counts = {}
    for mode, count in occupations.items():
        key = mode_key(mode, "a key of occupations")
        top = (key.family.levels or np.inf) - 1
        counts[key] = check_count(f"the occupation of {key!r}", count, maximum=top)
    return counts


class Superposition(Value):
    """Amplitudes on basis states: exact in a dict, or floats in an array beside a `Table`."""

    _fields: ClassVar[tuple[str, ...]] = ("_amplitudes", "_families")
    __array_ufunc__ = None
    _families: Families
    # A state that comes from a float vector keeps it, with the table of its basis states.
    _listed: tuple[Table, NDArray[Any]] | None = None

    def _set(self, **fields: Any) -> None:
        self.__dict__.update(fields)  # There is no array to freeze among the many amplitudes.

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Equal labels that hold different things may sort otherwise in this process.
        self._set(**state | {"_amplitudes": action.in_mode_order(state["_amplitudes"])})

    @classmethod
    def _on(cls, table: Table, vector: NDArray[Any], families: Families) -> Self:
        """Return the state with these float amplitudes on a table's basis states."""
        if not vector.all():
            table, vector = table.take(np.flatnonzero(vector)), vector[vector != 0]
        vector = vector if vector.imag.any() else np.ascontiguousarray(vector.real)
        state = cls._trusted(_listed=(table, vector), _families=families)
        if _in_array_range(abs(vector).max(initial=0)):
            return state
        return state._with(state._amplitudes)

    @functools.cached_property
    def _amplitudes(self) -> Amplitudes:
        """Those of a state from a vector, which are only listed when the arrays will not do."""
        table, vector = self._support()
        return dict(zip(table.states(), vector.tolist(), strict=True))

    @functools.cached_property
    def _table(self) -> Table:
        return self._listed[0] if self._listed else Table.of(self._amplitudes)

    def _held(self) -> dict[str, Any]:
        """Return the attribute that holds the amplitudes, without listing them."""
        return {"_listed": self._listed} if self._listed else {"_amplitudes": self._amplitudes}

    def _support(self) -> tuple[Table, NDArray[Any]]:
        """Return the basis states that the state holds, and their amplitudes as floats."""
        return self._listed or (self._table, floats(self._amplitudes, 1))

    def _with(self, amplitudes: Amplitudes) -> Self:
        """Return a state of the same kind, made of some of the same basis states."""
        return self._trusted(**self.__getstate__() | {"_amplitudes": amplitudes})

    def _conjugate(self, amplitude: Scalar) -> Scalar:
        return scalars.conjugate(amplitude)

    def _checked(self, modes: Iterable[Operator]) -> list[ModeKey]:
        keys = mode_keys(modes)
        families_of(keys, self._families)
        return keys

    def __neg__(self) -> Self:
        return self * -1

    def __pos__(self) -> Self:
        return self

    def __mul__(self, factor: Scalar) -> Self:
        if not scalars.is_scalar(factor):
            return NotImplemented
        factor = scalars.as_scalar(factor)
        if self._listed and type(factor) in scalars.NATIVE and _in_array_range(abs(factor)):
            scaled = self._listed[1] * scalars.to_number(factor)
            others = {name: getattr(self, name) for name in self._fields if name != "_amplitudes"}
            return self._trusted(**others, **Superposition._on(self._table, scaled, {})._held())
        return self._with(mapped(functools.partial(scalars.times, factor), self._amplitudes))

    def __truediv__(self, divisor: Scalar) -> Self:
        if not scalars.is_scalar(divisor):
            return NotImplemented
        return self._with(mapped(scalars.divider(scalars.as_scalar(divisor)), self._amplitudes))

    def __len__(self) -> int:
        return len(self._listed[1] if self._listed else self._amplitudes)

    def __bool__(self) -> bool:
        return bool(self._listed) or not all(map(scalars.is_zero, self._amplitudes.values()))

    def _differences(self, other: "Superposition") -> Iterable[Scalar]:
        mine, theirs = self._amplitudes, other._amplitudes
        pairs = {(mine.get(key, 0), theirs.get(key, 0)) for key in mine.keys() | theirs.keys()}
        return (scalars.total([a, scalars.times(b, -1)]) for a, b in pairs if a != b)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Superposition):
            return all(map(scalars.is_zero, self._differences(other)))
        return not self if scalars.is_scalar(other) and other == 0 else NotImplemented

    def __hash__(self) -> int:
        occupied = mapped(lambda amplitude: not scalars.is_zero(amplitude), self._amplitudes)
        return hash(frozenset(occupied) or 0)

    def subs(self, *substitutions: Any) -> Self:
        """Replace symbols, all at once: ``subs(symbol, value)`` or ``subs({symbol: value})``."""
        values = scalars.as_substitutions(substitutions)
        amplitudes = mapped(lambda x: scalars.substitute(x, values), self._amplitudes)
        families, moved = substituted(self._families, self._keys, values)
        if moved:
            amplitudes = {_moved(state, moved): x for state, x in amplitudes.items()}
        result = self._with(amplitudes)
        result._set(_families=families)
        return result

    def chop(self, tolerance: float = 1e-12) -> Self:
        """Drop the amplitudes that are numbers no larger in size than `tolerance`."""
        return self._with(scalars.chopped(self._amplitudes, tolerance))

    @functools.cached_property
    def _keys(self) -> list[ModeKey]:
        if self._listed:
            return self._table.occupied
        keys: dict[ModeKey, Any] = {}  # A set would lose the order, which makes the sort quick.
        for fermions, oscillators in self._amplitudes:
            keys |= dict.fromkeys(fermions)
            keys |= oscillators
        return sorted(keys)

    @property
    def modes(self) -> tuple[Mode, ...]:
        """The modes that any basis state occupies, in their canonical order."""
        return tuple(map(Mode._of, self._keys))

    def terms(self) -> list[tuple[Scalar, dict[Mode, int]]]:
        """Return the pairs (amplitude, occupations) of the basis states."""
        modes = dict(zip(self._keys, self.modes, strict=True))
        return [
            (self._amplitudes[state], {modes[key]: n for key, n in occupations_of(state).items()})
            for state in in_order(self._amplitudes)
        ]

    def _fits_arrays(self) -> bool:
        """Tell whether the amplitudes are numbers, of a size at which floats can be trusted."""
        if self._listed:
            return True
        distinct = {id(value): value for value in self._amplitudes.values()}.values()
        if any(map(scalars.has_symbols, distinct)):
            return False
        return _in_array_range(max(map(scalars.magnitude, distinct), default=0))

    def __repr__(self) -> str:
        return printing.TEXT.state(self._amplitudes)

    def _repr_latex_(self) -> str:
        return f"${printing.LATEX.state(self._amplitudes)}$"
