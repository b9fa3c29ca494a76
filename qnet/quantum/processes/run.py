"""One run of a process."""

import functools
import math
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._core.checks import check_count
from qnet._core.memory import no_collection
from qnet._core.progress import each
from qnet._core.types import Floats
from qnet._core.value import Value, frozen
from qnet.fock.states import FockState
from qnet.graph.core import Graph
from qnet.quantum.processes._sampler.summing import UnsummableError
from qnet.quantum.processes._sampler.walk import Purpose, Walk
from qnet.quantum.processes.amplitudes import logarithm
from qnet.quantum.processes.configuration import Configuration, Numbers
from qnet.quantum.processes.rules import Occupied, Rules

if TYPE_CHECKING:
    from qnet.quantum.processes.process import Process

CHUNK = 1024  # Steps between two updates of a progress bar.


class Step(NamedTuple):
    """One step: ``process.moves[move].outcomes[outcome]`` on `nodes`, the new ones last."""

    move: int
    nodes: tuple[int, ...]
    outcome: int


class ProcessRun(Value):
    """A sequence of measured moves, as `Process.run` draws it.

    Attributes
    ----------
    process : Process
    n : int
        The number of nodes at the end. They are numbered by arrival.
    energies : ndarray
        Of the nodes; zeros if the process has none.
    ended : bool
        Whether the run stopped short of the steps asked for, because no move was left.
    seed : int or None
        The seed that repeats it, unless it was drawn from a generator.
    """

    _fields = ("process", "energies", "ended", "seed", "_start", "_channels", "_nodes")
    process: "Process"
    energies: Floats
    ended: bool
    seed: int | None
    _start: int  # Which basis state of the initial state was measured.
    _channels: NDArray[np.int32]
    _nodes: NDArray[np.int32]  # The old nodes of all steps, end to end.

    def _identity(self) -> tuple[object, ...]:
        return self.process, self.energies, self.ended, self._start, self._channels, self._nodes

    @property
    def n(self) -> int:
        """The number of nodes at the end."""
        return len(self.energies)

    @property
    def steps(self) -> int:
        """The number of steps that were made."""
        return len(self._channels)

    def _replay(self, description: str) -> Iterator[tuple[int, Numbers, Numbers]]:
        """Yield the channel, old nodes and new nodes of each step."""
        rules, nodes = self.process._rules, iter(self._nodes.tolist())
        n = rules.n
        for number in each(description, self._channels.tolist(), CHUNK):
            old, new = rules.sizes[number]
            yield number, tuple(islice(nodes, old)), tuple(range(n, n + new))
            n += new

    @functools.cached_property
    def moves(self) -> tuple[Step, ...]:
        """Each step's `move` (an index into ``process.moves``), `nodes` and `outcome`."""
        numbers = [channel.numbers for channel in self.process._rules.channels]
        steps = self._replay("listing moves")
        return tuple(Step(numbers[k][0], old + new, numbers[k][1]) for k, old, new in steps)

    @functools.cached_property
    def move_counts(self) -> NDArray[np.int64]:
        """How often each of ``process.moves`` was made."""
        moves = np.array([channel.numbers[0] for channel in self.process._rules.channels], np.int64)
        counts = np.bincount(moves[self._channels], minlength=len(self.process.moves))
        return frozen(counts.astype(np.int64))

    @no_collection()
    def _occupied(self) -> Occupied:
        rules = self.process._rules
        steps = ((rules.channels[k], old + new) for k, old, new in self._replay("replaying"))
        return rules.after(rules.starts[self._start].occupied, steps)

    @functools.cached_property
    def graph(self) -> Graph:
        """The network at the end, with ``node_data["energy"]`` if the process has energies."""
        rules = self.process._rules
        return rules.graph(rules.links(self._occupied()), self.energies)

    @functools.cached_property
    @no_collection()
    def state(self) -> FockState:
        """The basis state at the end, with the amplitude 1, as a measurement fixes no phase."""
        law = self.process.energies
        levels = list(map(functools.cache(law.exact), self.energies.tolist())) if law else []
        return self.process._rules.state(self._occupied(), levels)

    def until(self, steps: int) -> "ProcessRun":
        """Return the run as it was after this many steps."""
        steps = check_count("steps", steps, maximum=self.steps)
        rules, kept = self.process._rules, self._channels[:steps]
        old, new = np.array(rules.sizes, np.int64).reshape(-1, 2)[kept].sum(axis=0)
        fields = {"_channels": kept, "_nodes": self._nodes[:old], "ended": False}
        energies = self.energies[: rules.n + new]
        return self._trusted(**self.__getstate__() | fields | {"energies": energies})

    @functools.cached_property
    @no_collection()
    def _log_weight(self) -> float:
        """Return ln W or, at β = ∞, what it is without the energies of the moves."""
        rules, energies = self.process._rules, self.energies.tolist()
        occupied, *_, chance = rules.starts[self._start]
        configuration, logs = Configuration(rules.kinds, self.n, occupied), [logarithm(chance)]
        if rules.law:
            logs += rules.law.log_probability(self.energies[rules.given :]).tolist()
        for number, old, new in self._replay("weighing"):
            channel = rules.channels[number]
            logs.append(channel.weigh(configuration, energies, old)[0])
            logs.append(channel.log_reservoir(configuration))
            for mode_of, by in channel.changes:
                configuration.change(mode_of(old + new + rules.kinds.tail), by)
        return math.fsum(logs)

    def log_weight(self) -> float:
        """Return ln W, with the path weight W = Π_nodes g(ω) · Π_steps |amplitude|² e^(−βε)."""
        self.process._check_path_measure()
        return self._log_weight

    @functools.cached_property
    def _log_normalizations(self) -> Floats:
        try:
            return self._log_totals(self.process._summing_rules, "sum")
        except UnsummableError:
            return self._log_totals(self.process._listing_rules, "list")

    @no_collection()
    def _log_totals(self, rules: Rules, purpose: Purpose) -> Floats:
        energies = self.energies.tolist()
        occupied, births = rules.starts[self._start].occupied, iter(energies[rules.n :])
        walk, logs = Walk(rules, occupied, energies[: rules.n], births, purpose), []
        for number, old, _ in self._replay("summing Z"):
            logs.append(walk.table.log_total())
            walk.step(number, old)
        return frozen(np.array(logs, dtype=np.float64))

    def log_normalization(self) -> Floats:
        """Return ln Z before each step."""
        self.process._check_path_measure()
        return self._log_normalizations

    def log_probability(self) -> float:
        """Return ln(W/ΠZ), the probability of these moves and energies; see `log_normalization`.

        For continuous energies it is a density in them.
        """
        return self._log_weight - math.fsum(self._log_normalizations)

    def __repr__(self) -> str:
        counts = zip(self.process.moves, self.move_counts, strict=True)
        made = ", ".join(f"{count:,} × {move.name}" for move, count in counts)
        ending = "; ended, with no move left" * self.ended
        return f"ProcessRun({self.steps:,} steps: {made}; {self.n:,} nodes{ending})"
