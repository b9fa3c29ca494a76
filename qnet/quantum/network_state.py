"""Superpositions of histories, and what can be measured on them."""

import functools
from collections.abc import Callable, Iterable, Mapping
from itertools import product, starmap
from typing import Any, Self

from qnet._core import scalars
from qnet._core.checks import check_count, check_type
from qnet._core.memory import no_collection
from qnet._core.progress import each
from qnet._core.types import Floats, RandomSource, Scalar
from qnet.fock._algebra.action import EMPTY, BasisState
from qnet.fock._algebra.coverage import Coverage, Scope
from qnet.fock._algebra.keys import ModeKey
from qnet.fock.families import ModeFamily
from qnet.fock.measurement import cumulative, draw
from qnet.fock.occupations import number, number_products
from qnet.fock.operators import Mode, Operator
from qnet.fock.printing import TEXT
from qnet.fock.states import FockState
from qnet.graph.core import Graph
from qnet.growth.history import History
from qnet.growth.models import GrowthModel
from qnet.quantum import encoding
from qnet.quantum.degree import Degree
from qnet.quantum.encoding import LINKS, NODES
from qnet.quantum.graph_state import GraphState


def is_complex(value: Scalar) -> bool:
    """Tell whether an expression holds anything that is not real, its plain symbols being real."""
    if not scalars.is_symbolic(value):
        return False
    import sympy

    return any(
        (part.is_number or part.is_Symbol) and part.is_extended_real is False
        for part in sympy.preorder_traversal(value)
    )


class NetworkState(FockState):
    """A superposition of histories with n nodes, as a `FockState`.

    Node i with energy ω is the mode ``Fermion("b")(i, ω)``, a link is
    ``Fermion("c", symmetric=True)(i, j)``, and ``model.family(*face)`` counts the simplices glued
    to a face. Get a state from `Evolution.state` or `from_history`. An operator times a state is a
    plain `FockState`, which ``NetworkState(model, state)`` checks and reads as histories again.

    The degree, curvature and energy operators list only the nodes, energies and faces of this
    state. They raise an error on a state that has others which they would have to count.

    Parameters
    ----------
    model : GrowthModel
    state : FockState
        Each of its basis states must be a history of `model`, and all of one size.

    Attributes
    ----------
    model : GrowthModel
    n : int

    Examples
    --------
    >>> import qnet
    >>> model = qnet.FermiDiracNetwork(beta=0, energies={0: 1})
    >>> psi = qnet.Evolution(model, measure="growth").state(4)
    >>> len(psi), psi.expect(psi.degree(0))
    (3, Fraction(8, 3))
    >>> history = model.history([0, 0, 0, 0], [(0, 1)])
    >>> qnet.NetworkState.from_history(history).inner(psi)
    sqrt(3)/3
    """

    _fields = (*FockState._fields, "model", "n")
    model: GrowthModel
    n: int

    def __init__(self, model: GrowthModel, state: FockState) -> None:
        check_type("model", model, GrowthModel)
        states = list(check_type("state", state, FockState)._amplitudes)
        if not states:
            raise ValueError("state is zero, so it holds no history")
        n = sum(key.family.name == NODES.name for key in states[0][0])
        for basis in each("checking histories", states, 1024):
            if not encoding.is_history(model, n, basis):
                shown = TEXT.state({basis: 1})
                raise ValueError(f"state holds {shown}, no history of {n} nodes of this model")
        self._set(**self._reading(model, n, state._amplitudes).__getstate__())

    @classmethod
    def _reading(cls, model: GrowthModel, n: int, amplitudes: dict[BasisState, Scalar]) -> Self:
        families = encoding.families(model)
        return cls._trusted(model=model, n=n, _amplitudes=amplitudes, _families=families)

    @classmethod
    def from_history(cls, history: History) -> Self:
        """Return the basis state of one history, with the sign that `Evolution` gives it."""
        model = check_type("history", history, History).model
        amplitudes = {encoding.encode(model, history): encoding.sign(history)}
        return cls._reading(model, history.n, amplitudes)

    def to_history(self) -> History:
        """Return the history of a state that has only one."""
        if len(self) != 1:
            raise ValueError(f"the state has {len(self)} histories; see histories, sample_history")
        return self._decode(*self._amplitudes)

    @functools.cached_property
    def _places(self) -> list[slice]:
        return encoding.places(next(iter(self._amplitudes), EMPTY))

    def _decode(self, state: BasisState) -> History:
        return encoding.decode(self.model, state, *self._places)

    def _encode(self, history: History) -> BasisState:
        theirs = check_type("history", history, History).model
        if (theirs.dimension, theirs.family) != (self.model.dimension, self.model.family):
            raise ValueError(f"history is of another kind of network, {theirs}")
        return encoding.encode(self.model, history)

    def __add__(self, other: FockState) -> FockState:
        total = super().__add__(other)
        alike = isinstance(other, NetworkState) and (other.n, other.model) == (self.n, self.model)
        return self._with(total._amplitudes) if alike else total

    def _conjugate(self, amplitude: Scalar) -> Scalar:
        """Take β, g and their roots as real, which SymPy may have no way to know."""
        if not scalars.has_symbols(amplitude):
            return scalars.conjugate(amplitude)
        import sympy

        def is_models(value: Scalar) -> bool:
            return value.free_symbols <= self.model.free_symbols and not is_complex(value)

        def conjugated(factor: Scalar) -> Scalar:
            return factor if factor.free_symbols and is_models(factor) else factor.conjugate()

        terms = map(sympy.Mul.make_args, sympy.Add.make_args(amplitude))
        return sympy.Add(*[sympy.Mul(*map(conjugated, factors)) for factors in terms])

    def subs(self, *substitutions: Any) -> Self:
        """Replace symbols in the amplitudes and in the model."""
        values, model = scalars.as_substitutions(substitutions), self.model.subs(*substitutions)
        if model.family == self.model.family:
            return self._reading(model, self.n, super().subs(values)._amplitudes)
        # A flavor of −1 turns the faces into fermions, so each history is written anew.
        amplitudes = {}
        for state, amplitude in self._amplitudes.items():
            if amplitude := scalars.substitute(amplitude, values):
                old = self._decode(state)
                new = model.history(old.energies, old.parents)
                key = encoding.encode(model, new)
                amplitudes[key] = scalars.times(amplitude, encoding.sign(old) * encoding.sign(new))
        return self._reading(model, self.n, amplitudes)

    @functools.cached_property
    def _law(self) -> dict[BasisState, Scalar]:
        return dict(sorted(self._born().items()))

    def histories(self) -> list[tuple[History, Scalar]]:
        """Return the pairs (history, Born probability)."""
        return [(self._decode(state), probability) for state, probability in self._law.items()]

    def probability(self, history: History) -> Scalar:
        """Return the Born probability of a history, which is 0 if the state does not hold it."""
        return self._relative(self._weights.get(self._encode(history), 0))

    def amplitude(self, occupations: History | Mapping[Operator, int]) -> Scalar:
        """Return the overlap with a history's `from_history`, or with these occupations' state."""
        if isinstance(occupations, History):
            amplitude = self._amplitudes.get(self._encode(occupations), 0)
            return scalars.times(amplitude, encoding.sign(occupations))
        return super().amplitude(occupations)

    @functools.cached_property
    def _sampler(self) -> tuple[list[BasisState], Floats]:
        return list(self._law), cumulative(self._law.values())

    def sample_history(self, *, rng: RandomSource = None) -> History:
        """Draw a history by the Born rule."""
        states, sums = self._sampler
        return self._decode(states[draw(sums, 1, rng)[0]])

    @functools.cached_property
    def _as_graphs(self) -> GraphState:
        state = GraphState(self, LINKS, self.n)
        # This class knows that the model's symbols are real.
        state._set(_weights=self._weights, _squared_norm=self._squared_norm)
        return state

    def graphs(self) -> list[tuple[Graph, Scalar]]:
        """Return the pairs (graph, probability) of the numbered graphs, likeliest first."""
        return self._as_graphs.graphs()

    def geometries(self) -> list[tuple[Graph, Scalar]]:
        """Return the pairs (graph, probability) of the unlabelled geometries, likeliest first.

        Histories have one geometry if their graphs are isomorphic, whatever their energies and
        order. The graph decides the complex. Each is numbered as in one of its histories.
        """
        return self._as_graphs.geometries()

    def _nodes(self, name: str, nodes: Iterable[int], size: int | None = None) -> list[int]:
        if not isinstance(nodes, Iterable):
            raise TypeError(f"{name} must be a sequence of nodes, not {nodes!r:.60}")
        listed = [check_count(f"a node of {name}", node, maximum=self.n - 1) for node in nodes]
        if size is not None and not len(listed) == len(set(listed)) == size:
            raise ValueError(f"{name} must be {size} different nodes, not {listed}")
        return listed

    def _node(self, node: int) -> int:
        return check_count("node", node, maximum=self.n - 1)

    @no_collection()
    def _modes(self, family: ModeFamily, nodes: Iterable[int] | None) -> list[Mode]:
        scopes: list[Scope] = [(family.name,)]
        if nodes is not None:
            scopes = [(family.name, node) for node in self._nodes("nodes", nodes)]
        keys = {key for scope in scopes for key in self._scopes.get(scope, ())}
        return list(map(Mode._of, sorted(keys)))

    def node_modes(self, nodes: Iterable[int] | None = None) -> list[Mode]:
        """Return the state's modes b(i, ω) of these nodes, or of all."""
        return self._modes(NODES, nodes)

    def link_modes(self, nodes: Iterable[int] | None = None) -> list[Mode]:
        """Return the state's modes c(i, j) of the links that touch these nodes, or of all."""
        return self._modes(LINKS, nodes)

    def face_modes(self, nodes: Iterable[int] | None = None) -> list[Mode]:
        """Return the state's modes d of the faces that touch these nodes, or of all."""
        return self._modes(self.model.family, nodes)

    def link(self, i: int, j: int) -> Operator:
        """Return c†c of two nodes, which is 1 if they are linked and 0 if not."""
        return number(LINKS(*self._nodes("the link", (i, j), 2)))

    def degree(self, node: int) -> Operator:
        """Return the operator k = Σ_j c†c of a node, summed over the n nodes."""
        return Degree(self._node(node), self.n)

    @no_collection()
    def expect(self, operator: Operator | Scalar) -> Scalar:
        """Return ⟨ψ| operator |ψ⟩ / ⟨ψ|ψ⟩."""
        if not (isinstance(operator, Degree) and operator._n == self.n):
            return super().expect(operator)
        node, (_, links) = operator._node, self._places
        weights = self._weights_by(
            lambda state: sum([node in link.labels for link in state[0][links]])
        )
        return self._relative(scalars.total(starmap(scalars.times, weights.items())))

    def curvature(self, node: int) -> Operator:
        """Return the operator R = 1 − k/2 + T/3 of a node in T triangles. For dimension 2 only.

        On a history it is (4 − k)/6. With up to 64 nodes it holds for every graph on them. With
        more it lists only the links that this state holds, and refuses a state that has others.
        """
        if (d := self.model.dimension) != 2:
            raise ValueError(f"the curvature is defined for triangles, not for dimension {d}")
        return self._as_graphs.curvature(self._node(node), fill="triangles")

    def occupation(self, face: Iterable[int]) -> Operator:
        """Return the operator ν of a face, a link for triangles: the simplices glued to it."""
        return number(self.model.family(*self._nodes("face", face, self.model.dimension)))

    def _covering(self, *scopes: Scope) -> Coverage:
        return {scope: self._scopes.get(scope, frozenset()) for scope in scopes}

    def node_energy(self, node: int) -> Operator:
        """Return the operator Σ ω b†b of a node, over the energies that it has in this state."""
        covered = self._covering(scope := (NODES.name, self._node(node)))
        terms = (([key], scalars.as_scalar(key.labels[1])) for key in sorted(covered[scope]))
        return number_products(terms, covered)

    def _energy_terms(self, face: Iterable[int], others: list[ModeKey]) -> Iterable[Any]:
        for keys in product(*(sorted(self._scopes.get((NODES.name, i), ())) for i in face)):
            energy = self.model.link_energy(*(key.labels[1] for key in keys))
            yield [*keys, *others], scalars.as_scalar(energy)

    def face_energy(self, face: Iterable[int]) -> Operator:
        """Return the operator ε of a face, a link for triangles, which is 0 where it is absent.

        It runs over the energies that the face's nodes have in this state.
        """
        nodes = self._nodes("face", face, self.model.dimension)
        covered = self._covering(*[(NODES.name, node) for node in nodes])
        return number_products(self._energy_terms(nodes, encoding.link_keys(nodes)), covered)

    @no_collection()
    def energy(self) -> Operator:
        """Return the total energy Σ ε ν, over the faces and energies that occur in this state.

        It is the energy in a history's path weight, W ∝ e^(−β Σ ε ν).
        """
        faces = (key for key in self._keys if key.family.name == self.model.family.name)
        terms = (term for key in faces for term in self._energy_terms(key.labels, [key]))
        return number_products(terms, self._covering((NODES.name,), (self.model.family.name,)))

    def _measure(self, outcome: Callable[[BasisState], Any], rng: RandomSource) -> tuple[Any, Self]:
        law = self._distribution(outcome)
        results = sorted(law)
        result = results[draw(cumulative(map(law.get, results)), 1, rng)[0]]
        return result, self._where(lambda state: outcome(state) == result).normalized()

    def measure_energy(self, node: int, *, rng: RandomSource = None) -> tuple[Scalar, Self]:
        """Measure a node's energy; return it and the normalised state that is left."""
        node, (nodes, _) = self._node(node), self._places
        key, state = self._measure(lambda state: state[0][nodes.start + node], rng)
        return key.labels[1], state

    def measure_link(self, i: int, j: int, *, rng: RandomSource = None) -> tuple[bool, Self]:
        """Measure whether two nodes are linked; return that and the normalised state left."""
        (key,) = encoding.link_keys(self._nodes("the link", (i, j), 2))
        return self._measure(lambda state: key in state[0], rng)

    def __repr__(self) -> str:
        count = f"{len(self)} histor{'y' if len(self) == 1 else 'ies'}"
        return f"NetworkState(n={self.n}, {count}, model={self.model})"

    def __str__(self) -> str:
        return FockState.__repr__(self)
