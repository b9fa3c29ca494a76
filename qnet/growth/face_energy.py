"""The energy ε of a face, as a symmetric function of the energies of its nodes."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.checks import check_choice
from qnet._core.pickling import Portable
from qnet._core.scalars import simple_fraction
from qnet._core.types import Floats, Integers, Scalar
from qnet.growth.energies import EnergyDistribution

# ε = c₁S + c₂S², where S is the sum of the nodes' energies; for a link, S = 2J.
NAMED: dict[str, tuple[Scalar, Scalar]] = {
    "linear": (1, 0),
    "quadratic": (Fraction(1, 2), Fraction(1, 4)),
}
SUM, TABLE, CALL = 0, 1, 2


class KernelEnergy(NamedTuple):
    """How a kernel gets ε from the values of a face's nodes.

    By `kind`: SUM is S (`linear` + `quadratic` S), where S is their sum over `grid`; TABLE is the
    entry of `table` whose digits in base `levels` they are; CALL puts them in `arguments`, and
    hands those to the C function at `address`, which is NaN on failure.
    """

    kind: int
    grid: float = 1.0
    linear: float = 0.0
    quadratic: float = 0.0
    levels: int = 0
    table: Floats = np.empty(0)
    address: int = 0
    arguments: Floats = np.empty(0)


# The energy as a kernel reads it, and the value to use for each node.
ForKernel = tuple[KernelEnergy, Floats]


class FaceEnergy(Portable, ABC):
    """A symmetric function of the energies of a face's `size` nodes, drawn from `energies`.

    `summed` says that it is a named polynomial of their sum, and so smooth. `symbols` are the SymPy
    symbols in its values.
    """

    _fields: ClassVar[tuple[str, ...]] = ("description", "energies")
    description: str
    energies: EnergyDistribution
    size: int
    symbols: frozenset[Scalar] = frozenset()
    summed: ClassVar[bool] = False

    @abstractmethod
    def __call__(self, *energies: Scalar) -> Scalar:
        """Return ε for one face, exact where its energies are."""

    @abstractmethod
    def of_faces(self, energies: Floats, faces: Integers) -> Floats:
        """Return ε in floats for each row of `faces`, whose entries index `energies`."""

    def of_nodes(self, *nodes: ArrayLike) -> Floats:
        """Return ε for the nodes' energies, broadcast, and cut or filled up with the last one."""
        given = list(np.broadcast_arrays(*nodes))
        columns = np.ravel((given + given[-1:] * self.size)[: self.size])
        faces = np.arange(len(columns)).reshape(self.size, -1).T
        return self.of_faces(columns, faces).reshape(given[0].shape)

    @abstractmethod
    def for_kernel(self, energies: Floats) -> contextlib.AbstractContextManager[ForKernel]:
        """Lend a kernel this function, for nodes of these energies."""

    def subs(self, values: dict[Any, Any]) -> Callable[..., Scalar]:
        """Return a link energy with these values in place of its symbols."""
        return self

    def rises_from(self, lowest: float) -> bool:
        """Say whether ε is known never to fall as a node's energy rises from `lowest`."""
        return False

    def __repr__(self) -> str:
        return self.description


class SummedEnergy(FaceEnergy):
    """The linear or quadratic energy of a face of `size` nodes.

    Discrete levels are added as whole multiples of 1/`grid`, so that faces of equal energy tie in
    floats too, as they must at β = ∞. A `grid` of 0 adds the floats as they are.
    """

    _fields = (*FaceEnergy._fields, "name", "size", "grid")
    summed = True
    name: str
    grid: float

    def __init__(self, name: str, energies: EnergyDistribution, size: int) -> None:
        self._set(name=check_choice("link_energy", name, list(NAMED)), description=repr(name))
        self._set(energies=energies, size=size, grid=_common_grid(energies, size))

    def __call__(self, *energies: Scalar) -> Scalar:
        total, (linear, quadratic) = sum(energies), NAMED[self.name]
        return total * (linear + quadratic * total)

    def rises_from(self, lowest: float) -> bool:
        linear, quadratic = NAMED[self.name]
        return not quadratic or bool(linear + 2 * quadratic * self.size * lowest >= 0)

    def _encode(self, energies: Floats) -> Floats:
        """Return the numbers that are added for each node."""
        return np.rint(energies * self.grid) if self.grid else energies

    def of_faces(self, energies: Floats, faces: Integers) -> Floats:
        values = self._encode(energies)
        if self.grid:
            # An energy that is not a level, such as a point of a quadrature, stays off the grid.
            scaled = energies * self.grid
            rounding = 2**-49 * self.grid * self.size * np.abs(self.energies.probes).max()
            values = np.where(np.abs(values - scaled) <= rounding, values, scaled)
        total = sum((values[column] for column in faces.T), np.zeros(len(faces))) / (self.grid or 1)
        linear, quadratic = map(float, NAMED[self.name])
        return total * (linear + quadratic * total) if quadratic else total

    @contextlib.contextmanager
    def for_kernel(self, energies: Floats) -> Iterator[ForKernel]:
        linear, quadratic = map(float, NAMED[self.name])
        yield KernelEnergy(SUM, self.grid or 1.0, linear, quadratic), self._encode(energies)

    def _identity(self) -> tuple[Any, ...]:
        return (self.name,)


def _common_grid(energies: EnergyDistribution, size: int) -> float:
    """Return the levels' common denominator, if floats can add `size` of its multiples exactly."""
    levels = energies.probes
    if not energies.tabulated or (levels == np.rint(levels)).all():
        return 0.0
    reach, grid = np.abs(levels).max() * size, 1
    for level in levels.tolist():
        simple = simple_fraction(level, 10**6)
        if simple is None or (grid := math.lcm(grid, simple.denominator)) * reach > 2**50:
            # A sum of two floats does not depend on their order, but a longer one does. So the
            # levels are rounded to the finest power of two on which it is exact.
            return 0.0 if size <= 2 else 2.0 ** min(1000, 52 - math.ceil(math.log2(reach)))
    return float(grid)
