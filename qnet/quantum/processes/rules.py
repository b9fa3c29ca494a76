"""A process laid out for stepping, and the way back to graphs and states."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from qnet._core.checks import check_count
from qnet._core.parameters import as_float
from qnet._core.types import Floats, Scalar
from qnet.fock._algebra.action import BasisState, basis_state, occupations_of
from qnet.fock._algebra.keys import ModeKey, families_of
from qnet.fock.families import Boson, ModeFamily
from qnet.fock.measurement import cumulative, draw
from qnet.fock.states import FockState
from qnet.graph.core import MAX_NODES, Graph
from qnet.growth.energies import EnergyDistribution
from qnet.quantum.processes import arms
from qnet.quantum.processes._stars.star import Star
from qnet.quantum.processes.channels import Channel
from qnet.quantum.processes.configuration import Kinds, Numbers
from qnet.quantum.processes.move import Move
from qnet.quantum.processes.tracing import Node, positions_in

Occupied: TypeAlias = frozenset[tuple[Numbers, int]]


class Start(NamedTuple):
    """A basis state of the initial state. `energies` is empty unless it holds its nodes' own."""

    occupied: Occupied
    energies: tuple[Scalar, ...]
    amplitude: Scalar
    chance: Scalar


def _node_family(
    templates: list[ModeKey], initial: FockState, law: EnergyDistribution | None
) -> ModeFamily:
    """Return the family that holds the nodes' energies, by a name that is not otherwise used.

    They are bosons, since fermions would change the signs with which runs interfere.
    """
    families = initial._families.values()
    others = {each.name for each in families if not (law and each == Boson(each.name))}
    name, taken = "energy", others | {key.family.name for key in templates}
    while name in taken:
        name += "_"
    return Boson(name)


class Rules:
    """The channels of a process, and the basis states that it starts from with their chances."""

    def __init__(
        self,
        initial: FockState,
        n: int | None,
        moves: Sequence[Move],
        links: ModeFamily,
        beta: Scalar,
        law: EnergyDistribution | None,
    ) -> None:
        templates = [key for move in moves for key in move.operator._keys]
        for key in templates:
            if key.family == links and len(positions_in(key)) != 2:
                raise ValueError(f"a link joins two of a move's nodes, and {key!r} does not")
        self.kinds = kinds = Kinds([ModeKey(links, (Node(0, "i"), Node(1, "j"))), *templates])
        self.law, self.beta = law, beta
        self._mode = functools.lru_cache(2**12)(kinds.mode)
        self._key = functools.lru_cache(2**12)(kinds.key)
        self.channels = [
            Channel(kinds, move, (index, outcome), beta, law)
            for index, move in enumerate(moves)
            for outcome in range(len(move._outcomes))
        ]
        self.sizes = [(each.move.old_nodes, each.move.new_nodes) for each in self.channels]
        self.node_family = _node_family(templates, initial, law)
        self.starts = [
            Start(self.occupied(state), self._energies(state), initial._amplitudes[state], chance)
            for state, chance in sorted(initial._born().items())
        ]
        self.link_kinds = kinds.pairs(links.name)
        for key in initial._keys:
            if key.family == links and kinds.mode(key)[0] not in self.link_kinds:
                raise ValueError(
                    f"a link joins two nodes, and {key!r} in the initial state does not"
                )
        self.n = self._count_nodes(n)
        self.given = max(len(start.energies) for start in self.starts)  # Nodes that draw none.
        if any(len(start.energies) != self.given for start in self.starts):
            raise ValueError("each term of the initial state must give energies to the same nodes")

    def _energies(self, state: BasisState) -> tuple[Scalar, ...]:
        """Return the energies that a basis state gives to the nodes 0, 1, 2, …."""
        name = self.node_family.name
        held = [(key, x) for key, x in occupations_of(state).items() if key.family.name == name]
        levels = {key.labels[0]: key.labels[1] for key, x in held if (len(key.labels), x) == (2, 1)}
        if set(levels) != set(range(len(held))):
            raise ValueError(
                f"{name}(i, ω) in the initial state says that node i has the "
                "energy ω, so the nodes 0, 1, 2, … must each be in one such mode, once"
            )
        if not held:
            return ()
        assert self.law is not None
        energies = np.array([as_float("an energy", levels[node]) for node in range(len(held))])
        if len(outside := energies[self.law.log_probability(energies) == -np.inf]):
            raise ValueError(
                f"the initial state holds the energy {outside[0]:g}, which {self.law} does not give"
            )
        return tuple(map(functools.cache(self.law.exact), energies.tolist()))

    def _count_nodes(self, n: int | None) -> int:
        nodes = {node for start in self.starts for mode, _ in start.occupied for node in mode[1:]}
        nodes.update(*(range(len(start.energies)) for start in self.starts))
        if n is not None:
            return check_count("n", n, minimum=max(nodes, default=-1) + 1, maximum=MAX_NODES)
        if missing := set(range(len(nodes))) - nodes:
            raise ValueError(
                f"nodes are numbered 0, 1, 2, …, but the initial state has a node {max(nodes)} and "
                f"no node {min(missing)}; if that one is isolated, give n"
            )
        return len(nodes)

    @functools.cached_property
    def stars(self) -> list[Star | None]:
        """The split of each channel into arms, if it has one."""
        splits = ((channel, arms.split(channel.local)) for channel in self.channels)
        return [split and Star(channel, split, self.channels) for channel, split in splits]

    def links(self, occupied: Occupied) -> frozenset[Numbers]:
        """Return the pairs of nodes that any occupied mode links, in either direction."""
        pairs = (mode for mode, _ in occupied if mode[0] in self.link_kinds)
        return frozenset([(i, j) if i < j else (j, i) for _, i, j in pairs])

    def graph(self, links: Iterable[Numbers], energies: Sequence[Scalar] | Floats) -> Graph:
        edges = np.array(sorted(links), dtype=np.int32).reshape(-1, 2)
        data = {"energy": np.array(energies, dtype=np.float64)} if self.law else {}
        return Graph._unchecked(edges, len(energies), node_data=data)

    def occupied(self, state: BasisState) -> Occupied:
        """Return the occupations of a basis state, but for those that hold energies."""
        counts, name = occupations_of(state).items(), self.node_family.name
        return frozenset([(self._mode(key), x) for key, x in counts if key.family.name != name])

    def state(
        self, occupied: Iterable[tuple[Numbers, int]], energies: Sequence[Scalar] = ()
    ) -> FockState:
        """Return the basis state with these occupations and, if the process has them, energies."""
        counts = {self._key(mode): count for mode, count in occupied}
        counts |= {ModeKey(self.node_family, pair): 1 for pair in enumerate(energies) if self.law}
        families = families_of(counts, {})
        return FockState._trusted(_amplitudes={basis_state(counts): 1}, _families=families)

    def draw_starts(self, size: int, generator: np.random.Generator) -> list[int]:
        """Measure the initial state so many times, and return the indices in `starts`."""
        return list(draw(cumulative(each.chance for each in self.starts), size, generator).tolist())

    def after(self, occupied: Occupied, steps: Iterable[tuple[Channel, Numbers]]) -> Occupied:
        """Return the occupations after these steps, each on its old and new nodes."""
        counts, kinds = dict(occupied), self.kinds
        for channel, nodes in steps:
            for mode_of, by in channel.changes:
                mode = kinds.least(mode_of(nodes + kinds.tail))
                counts[mode] = counts.get(mode, 0) + by
        return frozenset([item for item in counts.items() if item[1]])
