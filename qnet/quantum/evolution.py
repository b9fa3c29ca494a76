"""The operators that grow a network state, one node at a time."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, compress, product
from typing import Literal

import numpy as np

from qnet._core import scalars
from qnet._core.checks import check_choice, check_count, check_type
from qnet._core.memory import check_memory
from qnet._core.progress import each
from qnet._core.types import Scalar
from qnet._core.value import Value
from qnet.fock._algebra.keys import ModeKey
from qnet.fock.occupations import number_products
from qnet.fock.operators import Operator
from qnet.fock.states import FockState, vacuum
from qnet.growth.models import GrowthModel
from qnet.quantum.counting import count_histories
from qnet.quantum.encoding import LINKS, NODES, families, link_keys
from qnet.quantum.network_state import NetworkState, is_complex

Energies = tuple[Scalar, ...]
Weight = Callable[[Energies], Scalar]

_MAX_EXACT_EXPONENT = 10**5
_TERMS_AT_ONCE = 2048
_ADVICE = "PathIntegral sums and samples the histories without listing them"


def _creators(modes: Iterable[Operator]) -> Operator:
    return math.prod((mode.dag() for mode in modes), start=Operator(1))


def _check_real_beta(model: GrowthModel) -> None:
    if is_complex(model.beta):
        raise ValueError(f"Z and the growth measure need a real beta, not {model.beta}")


class Evolution(Value):
    """The growth of a model as a sequence of operators on Fock space.

    The operator A of `attachment` glues a new node to every face, in superposition. Applied again
    and again it gives each history the amplitude √W, where W is its path weight.

    Parameters
    ----------
    model : GrowthModel
        It needs finitely many energy levels, unless `node_energies` is given. Amplitudes are exact
        or symbolic if its β and g are.
    measure : "path" or "growth"
        With "path" a step is A, the state is normalised as a whole, and a history has the
        probability W/𝒵. With "growth" a step is the isometry A Z^(−1/2), and a history has the
        probability W/ΠZ with which `model.grow` draws it. They differ if Z depends on the history.
    node_energies : sequence, or dict or Series keyed by node, optional
        Fixes the energy of each node, so that only the geometry is in superposition. The factors
        g(ω) then drop out of W.

    Examples
    --------
    >>> from fractions import Fraction
    >>> import sympy, qnet
    >>> half = Fraction(1, 2)
    >>> model = qnet.FermiDiracNetwork(beta=sympy.log(2), energies={0: half, 1: half})
    >>> for measure in "growth", "path":
    ...     psi = qnet.Evolution(model, measure=measure).state(4)
    ...     print(measure, len(psi), psi.expect(psi.node_energy(0)))
    growth 48 1/2
    path 48 7/18
    """

    _fields = ("model", "measure", "node_energies")
    model: GrowthModel
    measure: str
    node_energies: Energies | None

    def __init__(
        self,
        model: GrowthModel,
        *,
        measure: Literal["path", "growth"],
        node_energies: Sequence[Scalar] | Mapping[int, Scalar] | None = None,
    ) -> None:
        families(check_type("model", model, GrowthModel))
        check_choice("measure", measure, ("path", "growth"))
        if measure == "path" and model.beta == math.inf:
            raise ValueError("the path measure needs a finite beta; the growth measure does not")
        if measure == "growth":
            _check_real_beta(model)
        fixed = None
        if node_energies is not None:
            values = model._node_energies(node_energies)
            if len(values) <= model.dimension:
                raise ValueError(f"node_energies must cover the first {model.dimension + 1} nodes")
            fixed = tuple(map(model.energies.exact, values.tolist()))
        elif not model.energies.finite:
            raise ValueError(
                f"the model's energies, {model.energies}, have too many levels to superpose: give "
                "node_energies, or a model with finitely many levels such as model.truncated(3)"
            )
        self._set(model=model, measure=measure, node_energies=fixed)

    def __repr__(self) -> str:
        fixed = self.node_energies
        shown = f", {len(fixed)} fixed node energies" if fixed else ""
        return f"Evolution({self.model}, measure={self.measure!r}{shown})"

    def _levels(self, node: int) -> dict[Scalar, Scalar]:
        """Return g(ω) for the energies that a node may have."""
        if self.node_energies is not None:
            return {self.node_energies[node]: 1}
        return dict(self.model.energies.items())

    def _node_keys(self, node: int) -> list[ModeKey]:
        return [ModeKey(NODES, (node, energy)) for energy in self._levels(node)]

    def _check_size(self, n: int, steps: int) -> int:
        n = check_count("n", n, minimum=self.model.dimension + 1 + steps)
        if self.node_energies is not None and n > len(self.node_energies):
            raise ValueError(f"n = {n} is more than the {len(self.node_energies)} node_energies")
        return n

    def _reserve_operator(self, n: int) -> None:
        """Refuse an operator on the faces of n nodes and one more node, if it cannot fit."""
        d = self.model.dimension
        terms = min(math.comb(n, d) * len(self._levels(0)) ** (d + 1), 10**200)
        bytes_per_term = 2000 + 100 * d**2  # Measured; a term has about d² factors.
        check_memory(f"an operator with {terms:.3g} terms", terms * bytes_per_term, _ADVICE)

    def _birth(self, node: int) -> Operator:
        """Return Σ √g(ω) b†(node, ω)."""
        return Operator.sum(
            NODES(node, energy).dag() * scalars.square_root(scalars.as_scalar(g))
            for energy, g in self._levels(node).items()
        )

    def _boltzmann(self, energies: Energies, power: Scalar) -> Scalar:
        """Return e^(−βε × power)."""
        beta, energy = self.model.beta, self.model.face_energy(*energies)
        if beta == math.inf:
            raise ValueError("at beta = inf only the step A Z^(−1/2) has a limit, not A or Z")
        exponent = scalars.times(scalars.as_scalar(-beta * power), scalars.as_scalar(energy))
        return scalars.exp(exponent or (0.0 if scalars.is_float(beta) else 0))

    def _over_faces(
        self, n: int, weight: Weight, action: Callable[[tuple[int, ...]], Operator]
    ) -> Operator:
        """Return Σ action(face) × weight(its energies) × [it exists], over the faces of n nodes."""
        d, weight = self.model.dimension, functools.cache(weight)
        self._reserve_operator(n)
        levels = list(map(self._node_keys, range(n)))

        def term(face: tuple[int, ...]) -> Operator:
            links = link_keys(face)
            diagonal = number_products(
                ([*keys, *links], weight(tuple(key.labels[1] for key in keys)))
                for keys in product(*(levels[node] for node in face))
            )
            return action(face) * diagonal if len(diagonal) else diagonal

        faces = list(combinations(range(n), d))
        size = _TERMS_AT_ONCE // len(levels[0]) ** (d + 1)
        return Operator.sum(map(term, each("writing the operator", faces, size)))

    def _attachment(self, n: int, weight: Weight) -> Operator:
        birth = self._birth(n - 1)

        def glue(face: tuple[int, ...]) -> Operator:
            return birth * _creators([*(LINKS(i, n - 1) for i in face), self.model.family(*face)])

        return self._over_faces(n - 1, weight, glue)

    def _normalization(self, n: int, weight: Weight) -> Operator:
        d = self.model.family
        return self._over_faces(n, weight, lambda face: d(*face) * d(*face).dag())

    @functools.cached_property
    def initial_operator(self) -> Operator:
        """The operator Π_i (Σ_ω √g b†(i, ω)) Π c†(i, j) that creates the first simplex."""
        nodes = range(self.model.dimension + 1)
        self._reserve_operator(self.model.dimension)
        links = _creators(LINKS(i, j) for i, j in combinations(nodes, 2))
        return math.prod(map(self._birth, nodes), start=Operator(1)) * links

    @functools.cached_property
    def initial_state(self) -> NetworkState:
        """The first simplex, `initial_operator` on the vacuum."""
        amplitudes = (self.initial_operator * vacuum())._amplitudes
        return NetworkState._reading(self.model, self.model.dimension + 1, amplitudes)

    def attachment(self, n: int) -> Operator:
        """Return A, which adds the node r = n − 1 to a state of n − 1 nodes.

        A = Σ_ω √g(ω) b†(r, ω) Σ_faces Π_i c†(i, r) d†(face) Π_ij c†(i, j) c(i, j) e^(−βε/2), where
        i and j run over the face, and ε is written in the number operators of its nodes.
        """
        weight = functools.partial(self._boltzmann, power=Fraction(1, 2))
        return self._attachment(self._check_size(n, 1), weight)

    def normalization(self, n: int) -> Operator:
        """Return the diagonal operator Z = Σ_faces e^(−βε) d d† on states of n nodes.

        It equals A†A on them, with the A that adds the next node. It refuses a state with further
        nodes or other energies, whose faces it would overlook.
        """
        _check_real_beta(self.model)
        total = self._normalization(self._check_size(n, 0), self._summable_boltzmann)
        listed = {key for node in range(int(n)) for key in self._node_keys(node)}
        return total + number_products([], {(NODES.name,): listed})

    def _summable_boltzmann(self, energies: Energies) -> Scalar:
        """Return e^(−βε), as a Fraction if Z would be spoilt by rounding.

        d d† of a saturated face is a sum that cancels. What rounding left of it could outweigh all
        the open faces of higher energy.
        """
        weight, levels = self._boltzmann(energies, 1), self.model.family.levels
        if levels is None or not scalars.is_float(weight):
            return weight
        if self.model.beta * abs(self.model.face_energy(*energies)) > _MAX_EXACT_EXPONENT:
            raise ValueError(f"beta × ε must be at most {_MAX_EXACT_EXPONENT}, or beta = inf")
        if type(weight) is float and levels == 2:
            return weight  # w − w is exact, and so is the sum of floats.
        import sympy

        return scalars.as_scalar(sympy.Rational(weight))

    def step(self, n: int) -> Operator:
        """Return the operator that takes n − 1 nodes to n: A, or A Z^(−1/2) for "growth"."""
        n = self._check_size(n, 1)
        if self.model.beta == math.inf:
            return self._coldest_step(n)
        if self.measure == "path":
            return self.attachment(n)
        attachment = self.attachment(n)
        values = (value for terms in attachment._parts.values() for value in terms.values())
        power = -0.5 if any(map(scalars.is_float, values)) else Fraction(-1, 2)
        return attachment * self._normalization(n - 1, self._summable_boltzmann) ** power

    def _coldest_step(self, n: int) -> Operator:
        """Return Σ_ε A_ε Z_ε^(−1/2) [no face below ε is open], the limit of A Z^(−1/2)."""
        import sympy

        d = self.model.dimension
        self._reserve_operator(n - 1)
        faces = combinations(map(self._levels, range(n - 1)), d)
        kinds = list({energies for face in faces for energies in product(*face)})
        values = np.array(kinds, dtype=np.float64).ravel()
        # The sampler's own sums, so that the same faces tie.
        sums = self.model.link_energy.of_faces(values, np.arange(values.size).reshape(-1, d))
        steps, below = [], Operator(0)
        for energy in np.unique(sums):
            tied = dict.fromkeys(compress(kinds, sums == energy), 1).get
            count = self._normalization(n - 1, tied)
            closed = below.apply_function(lambda z: sympy.KroneckerDelta(z, 0))
            steps.append(self._attachment(n, tied) * count ** Fraction(-1, 2) * closed)
            below += count
        return Operator.sum(steps)

    def _reserve_state(self, n: int, count: float, words: str) -> None:
        # Measured: a history's entry in a dict, and its modes in this state and the one before.
        size = count * (700 + 16 * n * (self.model.dimension + 2))
        check_memory(f"the state at n = {n}, with {words} histories,", size, _ADVICE)

    def state(self, n: int) -> NetworkState:
        """Return the normalised state of n nodes, by applying the steps to the initial state."""
        n, d, choices = self._check_size(n, 0), self.model.dimension, len(self._levels(0))
        coldest = self.model.beta == math.inf
        if not coldest:
            self._reserve_state(n, *count_histories(self.model, n, choices))
        elif self.node_energies is None:
            # Every choice of energies has a history, and equal energies have them all.
            count, words = count_histories(self.model, n, 1)
            self._reserve_state(n, count, f"{words} or more")
            count = 10 ** min(n * math.log10(choices), 200)
            self._reserve_state(n, count, f"{choices}^{n} or more")
        state: FockState = self.initial_state
        for size in range(d + 2, n + 1):
            if coldest:  # How many faces tie is known only as the state grows.
                bound = len(state) * choices * (1 + d * (size - d - 1))
                self._reserve_state(size, bound, f"up to {bound:,}")
            state = self.step(size) * state
        result = NetworkState._reading(self.model, n, state._amplitudes)
        exact = not scalars.is_float(next(iter(state._amplitudes.values())))
        if self.measure == "growth" and exact:
            # Each step is an isometry up to Σ g, which SymPy would take very long to find out.
            total = scalars.total(map(scalars.as_scalar, self._levels(0).values()))
            result._set(_squared_norm=scalars.as_scalar(total**n))
        return result.normalized()
