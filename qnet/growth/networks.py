"""The named networks. Each only chooses a mode family and a dimension."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

from qnet._core.checks import check_count, check_real
from qnet._core.scalars import has_symbols, substitute
from qnet._core.types import Scalar
from qnet.fock.families import Boson, Fermion, FlavoredOscillator, ModeFamily, occupation_symbol
from qnet.fock.oscillator import Oscillator
from qnet.growth.models import SHARED_ARGUMENTS, Energies, GrowthModel, LinkEnergy

MAX_FLAVOR = 10**6


class GeometricNetwork(GrowthModel):
    """Triangles glued along links, with at most m triangles on a link.

    Parameters
    ----------
    m : int or math.inf
        φ(ν) = 1 + ν for ν < m − 1, and 0 from there on.
    beta : number or SymPy expression
        The inverse temperature, from 0 to ∞ inclusive. At ∞ only the open links of least energy
        are picked, in proportion to φ.
    energies : SciPy distribution or dict, optional
        g(ω), by default Poisson with mean 10. A dict's probabilities may be exact or symbolic.
    link_energy : "linear", "quadratic" or callable
        ε = 2J or J(J + 1) with the spin J = (ω + ω′)/2, or any symmetric function of ω and ω′.
        The model keeps a copy of the function, and of the variables that it reads.

    Examples
    --------
    >>> import qnet
    >>> model = qnet.GeometricNetwork(3, beta=1, link_energy=lambda a, b: -1 if a == b else 0)
    >>> model.face_energy(4, 4), model.face_energy(4, 5)
    (-1, 0)
    >>> int(model.grow(1000, rng=1).occupations.max())
    2
    """

    def __init__(
        self,
        m: float,
        *,
        beta: Scalar,
        energies: Energies = None,
        link_energy: LinkEnergy = "linear",
    ) -> None:
        unlimited = check_real("m", m, minimum=2, infinite=True) == math.inf
        levels = None if unlimited else check_count("m", m)
        boson = Boson("d", levels=levels, symmetric=True)
        family = Fermion("d", symmetric=True) if levels == 2 else boson
        super().__init__(family, 2, beta=beta, energies=energies, link_energy=link_energy)

    @property
    def m(self) -> float:
        """The most triangles that a link can have."""
        return self.family.levels or math.inf

    def _name(self) -> str:
        named = {2: "Fermi-Dirac network", math.inf: "Bose-Einstein network"}
        return named.get(self.m, f"Geometric network with m = {self.m}")

    def _arguments(self) -> tuple[str, ...]:
        return ("m", *SHARED_ARGUMENTS) if type(self) is GeometricNetwork else SHARED_ARGUMENTS


class FermiDiracNetwork(GeometricNetwork):
    """The geometric network with m = 2, whose links are fermions: φ(ν) = 1 − ν.

    Parameters
    ----------
    beta, energies, link_energy
        As for `GeometricNetwork`.

    Examples
    --------
    >>> import qnet
    >>> qnet.FermiDiracNetwork(beta=0.1).grow(100, rng=1).face_counts().tolist()
    [100, 197, 98]
    """

    def __init__(
        self, *, beta: Scalar, energies: Energies = None, link_energy: LinkEnergy = "linear"
    ) -> None:
        super().__init__(2, beta=beta, energies=energies, link_energy=link_energy)


class BoseEinsteinNetwork(GeometricNetwork):
    """The geometric network with m = ∞, whose links are bosons: φ(ν) = 1 + ν.

    Parameters
    ----------
    beta, energies, link_energy
        As for `GeometricNetwork`.

    Examples
    --------
    >>> import qnet
    >>> model = qnet.BoseEinsteinNetwork(beta=0, energies={0: 1})
    >>> model.history([0] * 5, parents=[(0, 1), (0, 1)]).weight()
    Fraction(2, 1)
    """

    def __init__(
        self, *, beta: Scalar, energies: Energies = None, link_energy: LinkEnergy = "linear"
    ) -> None:
        super().__init__(math.inf, beta=beta, energies=energies, link_energy=link_energy)


def flavored_family(flavor: Scalar) -> ModeFamily:
    """Return the modes of faces with φ(ν) = 1 + sν, which are fermions or bosons at s = ∓1."""
    if has_symbols(flavor):
        import sympy

        nu = occupation_symbol()
        return Oscillator("d", sympy.Lambda(nu, 1 + flavor * nu), symmetric=True)
    family = FlavoredOscillator("d", flavor=flavor, symmetric=True)
    if family.flavor and not Fraction(1, MAX_FLAVOR) <= abs(family.flavor) <= MAX_FLAVOR:
        raise ValueError(f"flavor must be 0 or from 1e-6 to 1e6 in size, not {flavor!s:.60}")
    if abs(family.flavor) == 1:
        return (Boson if family.flavor > 0 else Fermion)("d", symmetric=True)
    return family


class FlavorNetwork(GrowthModel):
    """Network geometry with flavor: a face has the weight e^(−βΣω) (1 + sν).

    Parameters
    ----------
    dimension : int
        That of the simplices, from 1 to 16.
    flavor : number or SymPy expression
        s = −1, 0, 1, −1/j for a positive integer j, or any other s > 0. Unless it is 0, its
        size must be from 10⁻⁶ to 10⁶.
    beta, energies
        As for `GeometricNetwork`.

    Examples
    --------
    >>> import qnet
    >>> tetrahedra = qnet.FlavorNetwork(dimension=3, flavor=-1, beta=0).grow(10, rng=1)
    >>> len(tetrahedra.boundary())
    16
    """

    def __init__(
        self, dimension: int, flavor: Scalar, *, beta: Scalar, energies: Energies = None
    ) -> None:
        super().__init__(flavored_family(flavor), dimension, beta=beta, energies=energies)

    @cached_property
    def flavor(self) -> Scalar:
        """The flavor s, a Fraction unless it is symbolic."""
        return self.family.ladder_weight(1) - Fraction(1)

    def _family_with(self, values: dict[Any, Any]) -> ModeFamily:
        return flavored_family(substitute(self.flavor, values))

    def _name(self) -> str:
        return f"Network of dimension {self.dimension} and flavor {self.flavor}"

    def _arguments(self) -> tuple[str, ...]:
        return "dimension", "flavor", "beta", "energies"
