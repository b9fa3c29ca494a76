"""A link energy that a user wrote."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from inspect import isfunction, signature
from typing import Any

import numpy as np

from qnet._core.parameters import check_number
from qnet._core.progress import chunks
from qnet._core.scalars import as_scalar, has_floats, has_symbols, is_symbolic, lambdified, to_sympy
from qnet._core.types import Floats, Integers, Scalar
from qnet._core.value import Value
from qnet.growth import formula
from qnet.growth.energies import EnergyDistribution, look_up
from qnet.growth.face_energy import CALL, TABLE, FaceEnergy, ForKernel, KernelEnergy, SummedEnergy
from qnet.growth.formula import link_symbols, on_arrays, reorderings
from qnet.growth.symbolic_energy import SymbolicEnergy

_MAX_TABULATED = 512**2  # entries; with more, the table holds a sample of the levels
_SAMPLED = 64**2  # entries, roughly, in the table of such a sample
_WORTH_COMPILING = 50_000  # nodes from which a formula is compiled
_ROUNDING = 1e-11  # the relative difference that two orders of the same arithmetic may show


class _SymbolicValueError(TypeError):
    """The function gave a value with `symbols`, where a number was needed."""

    def __init__(self, value: Scalar) -> None:
        super().__init__(f"link_energy must be a real number here, not {value}")
        self.symbols = frozenset(value.free_symbols)


def as_face_energy(link_energy: Any, energies: EnergyDistribution, size: int) -> FaceEnergy:
    """Return a name, a function or another model's energy as that of faces of `size` nodes."""
    function = link_energy.name if isinstance(link_energy, SummedEnergy) else link_energy
    if isinstance(function, str):
        return SummedEnergy(function, energies, size)
    if not callable(function):
        raise TypeError(
            f"link_energy must be 'linear', 'quadratic' or a function of {size} energies, "
            f"not {function!r:.60}"
        )
    if isinstance(function, CustomEnergy | SymbolicEnergy):
        if function.size == size and function.energies is energies:
            return function
        function = function.function
    try:
        if isinstance(link_energy, CustomEnergy) and link_energy.size == size:
            return link_energy.with_energies(energies)
        return CustomEnergy(function, energies, size)
    except _SymbolicValueError as found:
        return SymbolicEnergy(function, energies, size, found.symbols)


def _shown(face: Iterable[Scalar]) -> str:
    return f"({', '.join(map(str, face))})"


def _number(value: Any) -> float:
    if has_symbols(value):
        raise _SymbolicValueError(value)
    return float(value)


class CustomEnergy(FaceEnergy):
    """A user's function f of a face's `size` energies, frozen as it was when the model was built.

    Every value is that of the function itself, called in several orders to check its symmetry. Only
    with continuous energies does the `expression` of a symmetric formula stand in, for speed.

    Attributes
    ----------
    function : callable
        A private copy of f.
    expression : SymPy expression or None
        f in `link_symbols`, if it is a symmetric formula.
    fingerprint : str
        Differs between different functions.
    levels, table : ndarray
        Energies that span their distribution, and f on all faces of them, with an axis a node.
    """

    _fields = (*FaceEnergy._fields, "function", "expression", "fingerprint", "levels", "table")
    function: Callable[..., Any]
    expression: Any
    fingerprint: str
    levels: Floats
    table: Floats

    def __init__(self, function: Any, energies: EnergyDistribution, size: int) -> None:
        try:
            if isfunction(function):
                signature(function, follow_wrapped=False).bind(*range(size))
        except TypeError:
            raise TypeError(f"link_energy must take the {size} energies of a face") from None
        self._set(**formula.private_copy(function), expression=None)
        self._tabulate(energies, size)
        self(*self._spot_checks[0][0])  # Refuses what is not a real number.
        expression = formula.symmetric_formula(self.function, size)
        if expression is not None and self._agrees(expression):
            text = f"lambda {', '.join(map(str, link_symbols(size)))}: {expression}"
            self._set(expression=expression, description=text, fingerprint=text)

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        """The number of nodes in a face."""
        return self.table.ndim

    def with_energies(self, energies: EnergyDistribution) -> "CustomEnergy":
        """Return the same function for another distribution."""
        self._check_unchanged()
        other = self._trusted(**Value.__getstate__(self))
        other._tabulate(energies, self.size)
        if self.expression is None or other._agrees(self.expression):
            return other
        return CustomEnergy(self.function, energies, self.size)

    def _tabulate(self, energies: EnergyDistribution, size: int) -> None:
        levels = probes = energies.probes
        if len(probes) ** size > _MAX_TABULATED:
            count = round(_SAMPLED ** (1 / size))
            levels = probes[:: len(probes) // count][: 2 * count if size <= 2 else count]
        kinds, which = formula.rising_kinds((len(levels),) * size)
        nodes = energies.exact_levels(levels)[kinds].tolist()
        orders = [nodes, *reorderings(nodes)]
        values = np.array([list(map(_number, map(self.function, *order))) for order in orders])
        self._set(energies=energies, levels=levels, table=values.min(axis=0)[which])
        for kind in np.flatnonzero(((values != values[0]) | np.isinf(values)).any(axis=0)):
            self._all_ways(*(row[kind] for row in nodes))

    @cached_property
    def _noise(self) -> float:
        """What is left of terms of the usual size that cancel."""
        return _ROUNDING / 100 * float(np.median(np.abs(self.table)))

    def _close(self, left: float, right: float) -> bool:
        return math.isclose(left, right, rel_tol=_ROUNDING, abs_tol=self._noise)

    def _agrees(self, expression: Any) -> bool:
        """Say whether floats can evaluate the formula, to the function's own digits."""
        try:
            with np.errstate(all="ignore"):
                values = on_arrays(expression, self.size)(*np.ix_(*[self.levels] * self.size))
            return np.allclose(values, self.table, rtol=_ROUNDING, atol=self._noise)
        except (NameError, NotImplementedError, TypeError, ValueError):
            return False

    def _all_ways(self, *energies: Scalar) -> float:
        """Return f, after checking that it is finite and the same in other orders."""
        face = tuple(sorted(energies))
        least = value = _number(self.function(*face))
        for order in reorderings(face) or [face]:
            other = _number(self.function(*order))
            if not math.isfinite(value + other):
                raise ValueError(f"link_energy{_shown(face)} must be finite")
            if not self._close(value, other):
                calls = _shown(face), value, _shown(order), other
                raise ValueError(formula.ASYMMETRIC.format(*calls))
            least = min(least, other)
        return least

    @cached_property
    def _spot_checks(self) -> list[tuple[tuple[Scalar, ...], float]]:
        """A few faces from across the table, with their values."""
        levels, exact = self.levels, self.energies.exact
        rows = range(0, len(levels), 1 + len(levels) // 8)
        places = [(row, *[-1 - row // 2] * (self.size - 1)) for row in rows]
        return [(tuple(exact(levels[i]) for i in place), self.table[place]) for place in places]

    def _check_unchanged(self) -> None:
        """Catch a function that reads what no copy can hold, such as a file or the environment."""
        for face, expected in self._spot_checks:
            if not self._close(value := float(self.function(*sorted(face))), expected):
                raise ValueError(
                    f"link_energy{_shown(face)} has changed to {value} since the model was built; "
                    "it must depend on its arguments alone"
                )

    @property
    def vectorized(self) -> bool:
        """Whether the expression stands in for the function."""
        return self.expression is not None and not self.energies.discrete

    @property
    def _complete(self) -> bool:
        """Whether the table covers every energy that can be drawn."""
        return self.energies.tabulated and np.array_equal(self.levels, self.energies.probes)

    def __call__(self, *energies: Scalar) -> Scalar:
        self._check_unchanged()
        number, value = self._all_ways(*energies), self.function(*sorted(energies))
        value = value.item() if isinstance(value, np.ndarray | np.generic) else value
        if self.expression is not None and has_floats(value):
            # Python turns a * b / 2 into a float, where the formula stays exact.
            ends = dict(zip(link_symbols(self.size), map(to_sympy, energies), strict=True))
            exact = self.expression.xreplace(ends).doit()
            if not has_floats(exact) and self._close(exact, number):
                value = exact
        if is_symbolic(value) or isinstance(value, bool):
            value = as_scalar(value, "link_energy")
        return check_number("link_energy", value)

    def _on_floats(self) -> Callable[..., float]:
        """Return f for energies in floats. It is handed discrete levels as they were given."""
        if self.vectorized:
            return on_arrays(self.expression, self.size)
        self._check_unchanged()
        function, exact = self.function, lru_cache(2**16)(self.energies.exact)

        def both_ways(a: Scalar, b: Scalar) -> float:  # saves most of the time of `_all_ways`
            forth = float(function(a, b))
            return forth if forth - function(b, a) == 0 else self._all_ways(a, b)

        checked: Callable[..., float] = both_ways if self.size == 2 else self._all_ways
        if not self.energies.discrete:
            return checked
        return lru_cache(2**18)(lambda *face: checked(*map(exact, face)))

    @cached_property
    def _compiled(self) -> Any:
        """The function, which is a formula, in machine code, if Numba can compile it."""
        import numba
        from numba.np.unsafe.ndarray import to_fixed_tuple

        size, jit = self.size, numba.njit(error_model="numpy")
        if self.vectorized:
            scalar = jit(lambdified(link_symbols(size), self.expression, ["math"]))
        elif size == 2 and self.energies.law and isfunction(self.function):
            # SymPy reorders the arithmetic, which would break ties between levels.
            jitted = jit(self.function)
            scalar = jit(lambda a, b: min(jitted(a, b), jitted(b, a)))  # as `_all_ways` rounds
        else:
            return None

        def at_address(energies: Any) -> Any:
            return scalar(*to_fixed_tuple(numba.carray(energies, size), size))

        try:
            return numba.cfunc("f8(CPointer(f8))", error_model="numpy")(at_address)
        except (numba.NumbaError, NotImplementedError, TypeError):
            return None

    def of_faces(self, energies: Floats, faces: Integers) -> Floats:
        if not self.energies.discrete:
            return self._of_columns(energies[faces.T])
        positions, found = look_up(self.levels, energies)
        values: Floats = self.table[tuple(positions[column] for column in faces.T)]
        if not found.all():
            missing = ~found[faces].all(axis=1)
            values[missing] = self._of_columns(energies[faces[missing].T])
        return values

    def _of_columns(self, faces: Floats) -> Floats:
        """Return f for each column of energies."""
        function, values = self._on_floats(), np.empty(faces.shape[1])
        if self.vectorized:
            values[:] = function(*faces)
            if not (finite := np.isfinite(values)).all():
                raise ValueError(f"link_energy{_shown(faces[:, finite.argmin()])} must be finite")
        else:
            for start, stop in chunks("link energies", len(values), 2**16):
                values[start:stop] = list(map(function, *faces[:, start:stop].tolist()))
        return values

    @contextlib.contextmanager
    def for_kernel(self, energies: Floats) -> Iterator[ForKernel]:
        if self._complete:
            rows = np.searchsorted(self.levels, energies).astype(np.float64)
            yield KernelEnergy(TABLE, levels=len(self.levels), table=self.table.flatten()), rows
        elif len(energies) >= _WORTH_COMPILING and self.expression is not None and self._compiled:
            address = self._compiled.address
            yield KernelEnergy(CALL, address=address, arguments=np.empty(self.size)), energies
        else:
            from qnet.growth._sampler.callback import calling_python

            checked = self._on_floats()
            plain = self.size == 2 and not (self.energies.discrete or self.vectorized)
            with calling_python(checked, self.size, self.function if plain else None) as form:
                yield form, energies

    def _identity(self) -> tuple[Any, ...]:
        exhaustive = self.energies.finite and self._complete
        return self.levels, self.table, None if exhaustive else self.fingerprint
