"""A growth model: a mode family, a dimension, a temperature and the energies."""

import copy
import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.checks import check_count, check_type
from qnet._core.parameters import as_float, check_nonnegative
from qnet._core.randomness import seeded_generator
from qnet._core.scalars import MAX_EXPONENT, as_substitutions, has_floats, has_symbols, substitute
from qnet._core.types import Floats, RandomSource, Scalar
from qnet._core.value import Value, stored_names
from qnet._numerics.distributions import SciPyDistribution
from qnet.fock.families import ModeFamily
from qnet.graph.core import MAX_NODES
from qnet.growth.custom_energy import as_face_energy
from qnet.growth.energies import MAX_LEVELS, EnergyDistribution, as_energies
from qnet.growth.face_energy import FaceEnergy
from qnet.growth.history import History, NodeEnergies, by_node

if TYPE_CHECKING:
    from qnet.growth._sampler.draw import Sampler

MAX_DIMENSION = 16
SHARED_ARGUMENTS = ("beta", "energies", "link_energy")  # with the named networks
_PARTS = ("beta", "dimension", "family", "energies", "link_energy")


Energies = SciPyDistribution | Mapping[Scalar, Scalar] | EnergyDistribution | None
LinkEnergy = str | Callable[..., Scalar]


class GrowthModel(Value):
    """Growth of a simplicial complex, one simplex at a time.

    Each step picks a face with probability Π = e^(−βε) φ(ν) / Z and glues on a simplex with one
    new node. ν is the number of simplices on the face, minus one, and φ(ν) = |⟨ν+1| d† |ν⟩|².

    The named networks only choose the family and the dimension. A subclass of yours can do the
    same, by passing them to this constructor. Models are equal if their five parts are.

    Parameters
    ----------
    family : ModeFamily
        The modes d of the faces, such as an `Oscillator`. For quantum states it must be
        symmetric, and have another name than "b" and "c", the nodes and links.
    dimension : int
        That of the simplices, from 1 to 16. A face has this many nodes.
    beta, energies
        As for `GeometricNetwork`.
    link_energy : "linear", "quadratic" or callable
        ε = S or (S/2)(S/2 + 1), where S is the sum of the energies of a face's nodes, or any
        symmetric function of those `dimension` energies. Its values may be symbolic.

    Attributes
    ----------
    beta : number or SymPy expression
    dimension : int
    family : ModeFamily
    energies : EnergyDistribution
    link_energy : FaceEnergy
        Gives ε when called with the energies of a face's nodes.

    Examples
    --------
    >>> import qnet
    >>> d = qnet.Oscillator("d", ladder=[1, 5], symmetric=True)
    >>> model = qnet.GrowthModel(family=d, dimension=3, beta=0.1, link_energy=max)
    >>> int(model.grow(1000, rng=1).occupations.max())
    2
    """

    beta: Scalar
    dimension: int
    family: ModeFamily
    energies: EnergyDistribution
    link_energy: FaceEnergy

    def __init__(
        self,
        family: ModeFamily,
        dimension: int = 2,
        *,
        beta: Scalar,
        energies: Energies = None,
        link_energy: LinkEnergy = "linear",
    ) -> None:
        if not check_type("family", family, ModeFamily)._rung(0):
            raise ValueError(f"nothing can be glued to a face of {family}, since φ(0) = 0")
        dimension = check_count("dimension", dimension, minimum=1, maximum=MAX_DIMENSION)
        self._set(beta=check_nonnegative("beta", beta, infinite=True))
        self._set(family=family, dimension=dimension, energies=as_energies(energies))
        self._set(link_energy=as_face_energy(link_energy, self.energies, dimension))

    def __init_subclass__(cls) -> None:
        # The sampler and the sums read the parts, so any other definition would contradict them.
        for name in (*_PARTS, "face_energy", "boltzmann_factor"):
            if getattr(cls, name, None) is not getattr(GrowthModel, name, None):
                part = name if name in _PARTS else "link_energy"
                raise TypeError(
                    f"{cls.__name__} must not define {name}: pass {part}= to GrowthModel.__init__"
                )

    def __setattr__(self, name: str, value: object) -> None:  # type: ignore[override]
        """Let a user's subclass store parameters of its own, once each."""
        if type(self).__module__.startswith("qnet.") or name in _PARTS or name in vars(self):
            super().__setattr__(name, value)
        vars(self)[name] = value

    @property
    def _fields(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(_PARTS + stored_names(self)))

    def _identity(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in _PARTS)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GrowthModel):
            return NotImplemented
        return self._identity() == other._identity()

    __hash__ = Value.__hash__

    def grow(
        self,
        n: int,
        *,
        start: History | None = None,
        node_energies: NodeEnergies | None = None,
        rng: RandomSource = None,
    ) -> History:
        """Draw a history from the growth process.

        Parameters
        ----------
        n : int
            The number of nodes in the end, at least dimension + 1.
        start : History, optional
            Go on from this history, which another model may have grown: a quench. This model must
            allow its energies and occupations. Its steps keep the weights that they had.
        node_energies : sequence, or dict or Series keyed by node, optional
            The energies of nodes 0 … n − 1, in place of drawn ones. Those of `start` come first.
        rng : int or numpy.random.Generator, optional

        Returns
        -------
        History

        Examples
        --------
        >>> import qnet
        >>> hot = qnet.FermiDiracNetwork(beta=0).grow(100, rng=1)
        >>> quenched = hot.model.replace(beta=5).grow(200, start=hot, rng=1)
        >>> quenched.until(100) == hot
        True
        """
        n, given, bases = self._check_size(n), np.empty(0), None
        if start is not None:
            self._check_start(check_type("start", start, History), n)
            given, bases = start.energies, start._bases
        if node_energies is not None:
            fixed = self._node_energies(node_energies)
            if len(fixed) < n:
                raise ValueError(f"n = {n} is more than the {len(fixed)} node_energies")
            if not np.array_equal(fixed[: len(given)], given):
                raise ValueError("node_energies must begin with the energies of start")
            given = fixed[:n]
        generator, seed = seeded_generator(rng)
        energies, bases = self._sampler.run(n, generator, start=bases, node_energies=given)
        stages = () if start is None else (*start._stages, (start.model, start.n, start.seed))
        seed = seed if node_energies is None else None
        return History._trusted(
            model=self, energies=energies, _bases=bases, seed=seed, _stages=stages
        )

    def _node_energies(self, node_energies: NodeEnergies) -> Floats:
        """Return the given energies in the order of the nodes, if this model has them."""
        values = by_node("node_energies", node_energies)
        self.energies.require("node_energies", values)
        return values

    def _check_start(self, start: History, n: int) -> None:
        if start.dimension != self.dimension:
            raise ValueError(f"start has dimension {start.dimension}, not {self.dimension}")
        if n < start.n:
            raise ValueError(f"n counts the {start.n} nodes of start too, so it cannot be {n}")
        if start.model.energies is not self.energies:
            self.energies.require("start.energies", start.energies)
        if start.model.family != self.family:
            most = int(start.occupations.max())
            if most > self.family._highest_occupation(most):
                raise ValueError(f"start has a face with ν = {most}, too many for {self.family}")

    def log_probability(self, history: History) -> float:
        """Return ln of the probability that this model alone grows a history, energies included.

        Parameters
        ----------
        history : History
            Of any model. If this one cannot make it, the result is −∞.

        Returns
        -------
        float
        """
        alike = check_type("history", history, History).dimension == self.dimension
        if not (alike and self.energies.contains(history.energies).all()):
            return -math.inf
        return history._under(self, history.n).log_probability()

    def history(self, energies: NodeEnergies, parents: ArrayLike = ()) -> History:
        """Return a history made by hand, after checking that this model can produce it.

        Parameters
        ----------
        energies, parents : array_like
            As for `History`.

        Returns
        -------
        History
        """
        return History(self, energies, parents)

    def face_energy(self, *energies: Scalar) -> Scalar:
        """Return ε for a face whose nodes have these energies; exact where they are."""
        if len(energies) != self.dimension:
            raise ValueError(f"a face has {self.dimension} energies, not {len(energies)}")
        return self.link_energy(*map(self.energies.exact, energies))

    def boltzmann_factor(self, *energies: Scalar) -> Scalar:
        """Return e^(−βε) for a face whose nodes have these energies; exact where they are."""
        return self._exponential(self.face_energy(*energies))

    def _exponential(self, energy: Scalar) -> Scalar:
        if self.beta == 0 or energy == 0:
            return 1
        exponent = -self.beta * energy
        if not has_symbols(exponent) and (has_floats(exponent) or self.beta == math.inf):
            if MAX_EXPONENT < exponent < math.inf:
                raise ValueError(f"e^(−βε) is beyond the range of a float at ε = {energy}")
            return math.exp(exponent)
        import sympy

        return sympy.exp(exponent)

    def energy_entropy(self) -> float:
        """Return H_ω = −Σ g ln g, the differential entropy if the energies are continuous."""
        return self.energies.entropy()

    def truncated(self, levels: int) -> Self:
        """Return this model with at most `levels` energies.

        A discrete distribution keeps its lowest levels, renormalised. A continuous one becomes
        the medians of `levels` equally likely bins.

        Parameters
        ----------
        levels : int

        Returns
        -------
        GrowthModel
        """
        levels = check_count("levels", levels, minimum=1, maximum=MAX_LEVELS)
        table = self.energies.truncated(levels)
        total = Fraction(0) + sum(table.values())
        return self.replace(energies={level: weight / total for level, weight in table.items()})

    def replace(self, *, beta: Scalar = None, energies: Energies = None) -> Self:
        """Return this model with another inverse temperature or energy distribution.

        Parameters
        ----------
        beta, energies : optional
            As for `GeometricNetwork`. The link energy stays the function that it was.

        Returns
        -------
        GrowthModel
        """
        return self._with(beta=beta, energies=energies)

    def _with(self, **changed: Any) -> Self:
        """Return a copy with those of the parts changed that are not given as None."""
        model = copy.copy(self)
        kept = {name: getattr(self, name) for name in _PARTS if changed.get(name) is None}
        GrowthModel.__init__(model, **changed | kept)
        return model

    @cached_property
    def free_symbols(self) -> frozenset[Scalar]:
        """The SymPy symbols in β, g, φ and the link energy."""
        levels = self.energies.items() if self.energies.finite else []
        values = [self.beta, *(g for _, g in levels)]
        symbols = (value.free_symbols for value in values if has_symbols(value))
        return self.family.free_symbols.union(self.link_energy.symbols, *symbols)

    def subs(self, *substitutions: Any) -> Self:
        """Replace symbols, all at once: ``subs(symbol, value)`` or ``subs({symbol: value})``."""
        values, energies = as_substitutions(substitutions), None
        if self.energies.finite:
            energies = {level: substitute(g, values) for level, g in self.energies.items()}
        beta, energy = substitute(self.beta, values), self.link_energy.subs(values)
        family = self._family_with(values)
        return self._with(beta=beta, family=family, energies=energies, link_energy=energy)

    def _family_with(self, values: dict[Any, Any]) -> ModeFamily:
        return self.family.subs(values)

    @property
    def _numeric_beta(self) -> float:
        return as_float("beta", self.beta)

    @cached_property
    def _sampler(self) -> "Sampler":
        from qnet.growth._sampler.draw import Sampler

        beta = self._numeric_beta
        return Sampler(beta, self.dimension, self.family, self.energies, self.link_energy)

    def _check_size(self, n: int) -> int:
        # Faces are numbered in 32 bits.
        largest = MAX_NODES // (self.dimension + 1)
        n = check_count("n", n, minimum=self.dimension + 1)
        if n > largest:
            raise ValueError(f"n = {n} cannot fit in memory: the limit is {largest} nodes")
        return n

    def _arguments(self) -> tuple[str, ...]:
        return ("family", "dimension", *SHARED_ARGUMENTS)

    def _title(self) -> str:
        return f"{self._name()}, β = {self.beta:{'g' * isinstance(self.beta, float)}}"

    def _name(self) -> str:
        return f"Network of dimension {self.dimension} on {self.family}"

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={getattr(self, name)}" for name in self._arguments())
        return f"{type(self).__name__}({listed})"
