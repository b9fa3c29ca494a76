"""A user's link energy whose values hold symbols, such as a coupling."""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations_with_replacement, islice
from typing import Any, NoReturn

from qnet._core.scalars import as_scalar, has_symbols, is_zero
from qnet._core.types import Scalar
from qnet._numerics.formulas import Substituted
from qnet.growth.energies import EnergyDistribution
from qnet.growth.face_energy import FaceEnergy
from qnet.growth.formula import ASYMMETRIC, private_copy, reorderings

_MAX_LISTED = 2000  # kinds of face that are searched for symbols


class SymbolicEnergy(FaceEnergy):
    """A frozen function of a face's energies that serves exact results only, until `subs`."""

    _fields = (*FaceEnergy._fields, "size", "function", "fingerprint", "symbols")
    function: Callable[..., Any]
    fingerprint: str

    def __init__(
        self, function: Any, energies: EnergyDistribution, size: int, symbols: frozenset[Scalar]
    ) -> None:
        self._set(**private_copy(function), energies=energies, size=size)
        values = filter(has_symbols, (self(*face) for face in self.listed_faces))
        self._set(symbols=symbols.union(*(value.free_symbols for value in values)))

    @cached_property
    def listed_faces(self) -> list[tuple[Scalar, ...]]:
        """Rising energies of faces, which for a few levels are all that there are."""
        levels = self.energies.exact_levels(self.energies.probes)
        return list(islice(combinations_with_replacement(levels, self.size), _MAX_LISTED))

    def __call__(self, *energies: Scalar) -> Scalar:
        face = tuple(sorted(energies, key=float))
        value = as_scalar(self.function(*face), "link_energy")
        for order in reorderings(face):
            if (other := as_scalar(self.function(*order))) != value and not is_zero(other - value):
                raise ValueError(ASYMMETRIC.format(face, value, order, other))
        return value

    def subs(self, values: dict[Any, Any]) -> Callable[..., Scalar]:
        return self if self.symbols.isdisjoint(values) else Substituted(self.function, values)

    def of_faces(self, *_: Any, **__: Any) -> NoReturn:
        names = ", ".join(sorted(map(str, self.symbols)))
        raise ValueError(f"this needs a number for link_energy, so give {names} values with subs")

    for_kernel = of_faces

    def _identity(self) -> tuple[Any, ...]:
        return self.size, self.fingerprint
