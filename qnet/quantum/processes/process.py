"""Growth by moves that a user writes as operators."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, Self

import numpy as np

from qnet._core import scalars
from qnet._core.checks import check_choice, check_count, check_type
from qnet._core.memory import check_memory, no_collection
from qnet._core.parameters import check_nonnegative
from qnet._core.progress import chunks
from qnet._core.randomness import as_generator, seeded_generator
from qnet._core.types import RandomSource, Scalar
from qnet._core.value import Value
from qnet.fock._algebra.action import basis_state
from qnet.fock._algebra.keys import Families, ModeKey, merge_families
from qnet.fock._algebra.polynomials import collect
from qnet.fock.families import ModeFamily
from qnet.fock.operators import Operator
from qnet.fock.states import FockState
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph
from qnet.growth.energies import EnergyDistribution, as_energies
from qnet.growth.models import Energies
from qnet.quantum.processes._sampler.walk import Walk, births, uniform_source
from qnet.quantum.processes.exact import Enumeration
from qnet.quantum.processes.move import Move
from qnet.quantum.processes.partition import LogPartition, estimate
from qnet.quantum.processes.rules import Rules
from qnet.quantum.processes.run import CHUNK, ProcessRun

_BYTES_PER_STEP = 1400  # Measured for gluing triangles.
_STEPS_OF_A_POPULATION = 4000  # By default, so that short runs come in larger populations.


def _state_of(graph: Graph, links: ModeFamily) -> FockState:
    if not links.symmetric:
        raise ValueError(
            f"a graph's links have no direction, so {links} must be symmetric; for directed links, "
            f"start from a state, such as {links.name}(0, 1).dag() * qnet.vacuum()"
        )
    counts = {ModeKey(links, tuple(pair)): 1 for pair in graph.edges.tolist()}
    return FockState._trusted(_amplitudes={basis_state(counts): 1}, _families={links.name: links})


class Process(Value):
    """A network that changes by local operators.

    Each outcome of each placement of each move has the weight |amplitude|² e^(−βε), and Z is their
    sum. A step picks one in proportion, and measures it. The path weight W of a run is the product
    of its weights, times g(ω) for each node. The measure "growth" gives a run the probability
    W/ΠZ, and "path" gives it W/𝒵, where 𝒵 = Σ W.

    Parameters
    ----------
    initial : FockState or graph
        Where runs start. Its nodes are numbered from 0. It is normalised, and a run first measures
        it. Nodes keep the energies that it records, as the `state` of a run does. A graph gives
        only its links, with its nodes numbered in their order.
    moves : Move or sequence of Move
    links : ModeFamily
        The family whose occupied modes, such as c(i, j), are the links of the graph.
    beta : number or SymPy expression
        The inverse temperature, from 0 to ∞.
    energies : dict or SciPy distribution, optional
        The law g(ω) from which each node draws its energy, for moves that have an `energy`.
    n : int, optional
        The number of initial nodes, if some are in none of the modes that the moves name.

    Examples
    --------
    >>> import qnet
    >>> c, d = qnet.Fermion("c", symmetric=True), qnet.Fermion("d", symmetric=True)
    >>> def glue(i, j, new):
    ...     return c(i, new).dag() * c(j, new).dag() * d(i, j).dag() * qnet.number(c(i, j))
    >>> triangle = c(0, 1).dag() * c(0, 2).dag() * c(1, 2).dag() * qnet.vacuum()
    >>> process = qnet.Process(triangle, [qnet.Move(glue, new_nodes=1)], links=c)
    >>> process.run(100, rng=1)
    ProcessRun(100 steps: 100 × glue; 103 nodes)
    >>> process.partition(3), len(process.graphs(3, measure="growth"))
    (60, 60)
    """

    _fields = ("initial", "moves", "links", "beta", "energies", "n")
    initial: FockState
    moves: tuple[Move, ...]
    links: ModeFamily
    beta: Scalar
    energies: EnergyDistribution | None
    n: int

    def __init__(
        self,
        initial: FockState | GraphLike,
        moves: Move | Iterable[Move],
        *,
        links: ModeFamily,
        beta: Scalar = 0,
        energies: Energies = None,
        n: int | None = None,
    ) -> None:
        check_type("links", links, ModeFamily)
        if isinstance(initial, Operator):
            raise TypeError("initial must be a state: multiply this operator by qnet.vacuum()")
        if not isinstance(initial, FockState):
            graph = as_graph(initial)
            initial = _state_of(graph, links)
            n = check_count("n", graph.n if n is None else n, minimum=graph.n)
        listed = tuple(moves) if isinstance(moves, Iterable) else (moves,)
        if not listed:
            raise ValueError("moves must hold at least one Move")
        families: Families = initial._families
        for move in listed:
            check_type("each of moves", move, Move)
            families = merge_families(families, move.operator._families)
        if links.name not in families:
            raise ValueError(f"neither the initial state nor any move uses the links, {links}")
        merge_families(families, {links.name: links})
        beta = check_nonnegative("beta", beta, infinite=True)
        with_energy = [move.name for move in listed if move.energy is not None]
        if with_energy and energies is None:
            raise ValueError(
                f"the move {with_energy[0]} has an energy, so the process needs energies"
            )
        if beta != 0 and not with_energy:
            raise ValueError("beta would have no effect, since no move has an energy")
        law = None if energies is None else as_energies(energies)
        plain = FockState._trusted(_amplitudes=initial._amplitudes, _families=initial._families)
        self._set(initial=plain, moves=listed, links=links, beta=beta, energies=law, n=n)
        self._set(n=self._rules.n)

    def replace(self, *, beta: Scalar = None, energies: Energies = None) -> Self:
        """Return the same process with another `beta` or other `energies`."""
        given = {"beta": beta, "energies": energies}
        changes = {name: value for name, value in given.items() if value is not None}
        return type(self)(**self.__getstate__() | changes)

    def _new_rules(self) -> Rules:
        return Rules(self.initial, self.n, self.moves, self.links, self.beta, self.energies)

    # Rules keep the ties that their searches need, so each purpose of a walk has its own.
    _rules = functools.cached_property(_new_rules)
    _summing_rules = functools.cached_property(_new_rules)
    _listing_rules = functools.cached_property(_new_rules)

    @property
    def node_family(self) -> ModeFamily:
        """The family in whose mode (i, ω) a state records that node i has the energy ω."""
        return self._rules.node_family

    def _check_path_measure(self) -> None:
        if self.beta == math.inf:
            raise ValueError("weights have no value at beta = inf; only the growth measure has")

    @no_collection()
    def run(self, steps: int, *, rng: RandomSource = None) -> ProcessRun:
        """Draw a run by the Born rule, that is, from the growth measure.

        Parameters
        ----------
        steps : int
            The run stops sooner if no move is left, and is then `ended`.
        rng : seed or Generator, optional

        Returns
        -------
        ProcessRun
        """
        steps, rules = check_count("steps", steps), self._rules
        generator, seed = seeded_generator(rng)
        if any(move.new_nodes for move in self.moves):
            check_memory(f"steps={steps}", _BYTES_PER_STEP * steps)
        start, uniform = rules.draw_starts(1, generator)[0], uniform_source(generator)
        walk = Walk.begin(rules, start, births(rules, generator), "draw")
        for _, stop in chunks("running", steps, CHUNK, "steps"):
            if not walk.advance(stop, uniform):
                break
        return ProcessRun._trusted(
            process=self,
            energies=np.array(walk.energies, dtype=np.float64),
            ended=len(walk.steps) < steps,
            seed=seed,
            _start=start,
            _channels=np.array([number for number, _ in walk.steps], dtype=np.int32),
            _nodes=np.array([node for _, nodes in walk.steps for node in nodes], dtype=np.int32),
        )

    def graphs(
        self, steps: int, *, measure: Literal["growth", "path"]
    ) -> list[tuple[Graph, Scalar]]:
        """Return the law of the graph after a few steps, exact or symbolic if the process is.

        Parameters
        ----------
        steps : int
        measure : "growth" or "path"
            Growth counts a run that has ended with its last graph. The path measure has only the
            runs that make all the steps.

        Returns
        -------
        list of (Graph, probability)
            Graphs differ by their numbered nodes' links or energies. The likeliest come first.
        """
        growth = check_choice("measure", measure, ("growth", "path")) == "growth"
        if not growth:
            self._check_path_measure()
        rules = self._new_rules()
        weights = Enumeration(rules).weights(check_count("steps", steps), growth=growth)
        if not weights:
            raise ValueError(f"every run ends before {steps} steps, so there is no path measure")
        total = 1 if growth else scalars.total(weights.values())
        grouped = defaultdict(list)
        for (energies, occupied), weight in weights.items():
            grouped[energies, rules.links(occupied)].append(weight)
        law = [
            (rules.graph(links, energies), scalars.divide(scalars.total(shares), total))
            for (energies, links), shares in grouped.items()
        ]
        if not any(scalars.has_symbols(chance) for _, chance in law):
            as_float = functools.cache(float)
            law.sort(key=lambda pair: -as_float(pair[1]))
        return law

    def partition(self, steps: int) -> Scalar:
        """Return 𝒵 = Σ W over the runs of a few steps, exact or symbolic if the process is."""
        self._check_path_measure()
        weights = Enumeration(self._new_rules()).weights(check_count("steps", steps), growth=False)
        return scalars.total(weights.values())

    def state(self, steps: int) -> FockState:
        """Return the coherent state (Σ K e^(−βε/2))^steps on the initial state, not normalised.

        The sum is over the moves and their placements, each in its least order. The squared norm
        is 𝒵 if different runs end in different basis states. Otherwise they interfere.
        """
        self._check_path_measure()
        rules = self._new_rules()
        found = Enumeration(rules).amplitudes(check_count("steps", steps), self.initial.norm())
        terms, families = [], self.initial._families
        for (energies, occupied), amplitude in found.items():
            state = rules.state(occupied, energies)
            terms.append((next(iter(state._amplitudes)), amplitude))
            families = merge_families(families, state._families)
        return FockState._trusted(_amplitudes=collect(terms), _families=families)

    def log_partition(
        self, steps: int, *, population: int | None = None, rng: RandomSource = None
    ) -> LogPartition:
        """Estimate ln 𝒵, with its standard error, from resampled populations of runs.

        Parameters
        ----------
        steps : int
        population : int, optional
            The number of runs in each of ten independent populations: by default from 256 for a
            few steps down to 32. The time grows with it, and the error falls as its square root.
        rng : seed or Generator, optional

        Returns
        -------
        LogPartition

        Raises
        ------
        ConvergenceError
            If a few runs carry all the weight, or ones too rare to be met, or most populations
            die out.
        """
        self._check_path_measure()
        steps = check_count("steps", steps)
        if population is None:
            population = min(max(_STEPS_OF_A_POPULATION // (steps + 1), 32), 256)
        size = check_count("population", population, minimum=2)
        check_memory(f"population={size}", _BYTES_PER_STEP * size * (steps + self.n))
        return estimate(self._listing_rules, steps, size, as_generator(rng))

    def __repr__(self) -> str:
        names = ", ".join(move.name for move in self.moves)
        thermal = f", β = {self.beta}, energies {self.energies}" if self.energies else ""
        return f"Process({names}, from {self.n} nodes, links {self.links.name}{thermal})"
