"""What stands for a user's distribution or function after loading: the values that were saved."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.scalars import as_scalar, exp, is_float, to_sympy
from qnet._core.types import Floats, Scalar
from qnet._numerics.formulas import KnowsFormula, formula_of
from qnet.fock.families import occupation_symbol
from qnet.growth.energies import EnergyDistribution, look_up
from qnet.growth.formula import link_symbols, on_arrays
from qnet.storage.expressions import storable


def _not_recorded(what: str) -> ValueError:
    return ValueError(
        f"{what} came from a file, which keeps only the values that were used; "
        "build the model again to go beyond them"
    )


class RecordedEnergies(EnergyDistribution):
    """A distribution of which ln g is `known_logs` at the sorted energies `known`."""

    _fields = (*EnergyDistribution._fields, "known", "known_logs", "known_entropy")
    known: Floats
    known_logs: Floats
    known_entropy: float

    def log_probability(self, energies: ArrayLike) -> Floats:
        energies = np.asarray(energies, dtype=np.float64)
        positions, found = look_up(self.known, energies)
        unknown = energies[~found]
        if self.tabulated:  # Its levels are whole steps apart, and only its tails can be missing.
            (low, high), (first, last) = self.support, self.probes[[0, -1]]
            tails = ((low <= unknown) & (unknown < first)) | ((last < unknown) & (unknown <= high))
            unknown = unknown[tails & (np.modf(unknown - first)[0] == 0)]
        if len(unknown):
            raise _not_recorded(f"the energies {self}")
        return np.where(found, self.known_logs[positions], -np.inf)

    def candidate_levels(self) -> Floats:
        if not self.tabulated:
            raise _not_recorded(f"the energies {self}")
        return self.known

    def entropy(self) -> float:
        return self.known_entropy

    @cached_property
    def _cumulative(self) -> Floats:
        if not self.tabulated:
            raise _not_recorded(f"the energies {self}")
        return super()._cumulative


@dataclass(eq=False)
class RecordedFunction(KnowsFormula):
    """A function of some nodes' energies: its `values` on the rows of `faces`, then its formula.

    The `expression` is in `link_symbols`. A `symmetric` function has only rising rows. One that
    is not `exact` gives the formula's value as a float.
    """

    description: str
    expression: Any
    faces: Floats
    values: list[Scalar]
    symmetric: bool = True
    exact: bool = True

    @cached_property
    def _known(self) -> dict[tuple[float, ...], Scalar]:
        return dict(zip(map(tuple, self.faces.tolist()), self.values, strict=True))

    def __call__(self, *energies: Scalar) -> Scalar:
        face = tuple(sorted(map(float, energies)) if self.symmetric else map(float, energies))
        if (value := self._known.get(face)) is not None:
            return value
        if self.expression is None:
            raise _not_recorded(self.description)
        if self._is_numeric and (not self.exact or any(map(is_float, energies))):
            return float(on_arrays(self.expression, len(face))(*face))
        return as_scalar(self.on_symbols(*map(to_sympy, energies)).doit())

    @cached_property
    def _is_numeric(self) -> bool:
        return bool(self.expression.free_symbols <= set(link_symbols(self.faces.shape[1])))

    def on_symbols(self, *symbols: Scalar) -> Scalar:
        if self.expression is None:
            raise TypeError("not a formula")
        ends = zip(link_symbols(self.faces.shape[1]), symbols, strict=True)
        return self.expression.xreplace(dict(ends))


def storable_formula(function: Callable[..., Scalar], size: int) -> Any:
    """Return the `expression` for a `RecordedFunction`, or None. It may hold the user's symbols."""
    import sympy

    own = sympy.symbols(f"energy:{size}", real=True, cls=sympy.Dummy)
    expression = formula_of(function, lambda: own)
    if expression is None or expression.has(*link_symbols(size)):
        return None
    return storable(expression.xreplace(dict(zip(own, link_symbols(size), strict=True))))


@dataclass(eq=False)
class RecordedLadder(KnowsFormula):
    """A φ(ν): its first `values` as they were given, then its formula, or else its `logs`."""

    values: list[Scalar]
    expression: Any
    logs: Floats

    def __call__(self, occupation: int) -> Scalar:
        if occupation < len(self.values):
            return self.values[occupation]
        if self.expression is not None:
            return self.on_symbols(to_sympy(occupation)).doit()
        if occupation < len(self.logs):
            return exp(float(self.logs[occupation]))
        if -np.inf in self.logs[-1:]:
            return 0
        raise _not_recorded("the ladder")

    def on_symbols(self, *symbols: Scalar) -> Scalar:
        if self.expression is None:
            raise TypeError("not a formula")
        return self.expression.xreplace({occupation_symbol(): symbols[0]})
