"""The weights of one outcome of one move."""

import functools
import gc
import math
from collections.abc import Sequence

from qnet._core.parameters import as_float
from qnet._core.types import Scalar
from qnet.growth.energies import EnergyDistribution
from qnet.quantum.processes import arms
from qnet.quantum.processes.configuration import Configuration, Kinds, Numbers, picker
from qnet.quantum.processes.matching import REMEMBERED, Matcher
from qnet.quantum.processes.move import Move

_MAX_EXPONENT = 1e9  # Of e^(−βε). Beyond it, rounding would swallow the amplitude.
# Walks pause the garbage collector, but a user's energy may leave cycles. They are looked for after
# so many new objects, and so many times less often whenever none are found.
_UNCOLLECTED, _BACKOFF = 10**4, 30


class Channel:
    """One outcome of one move.

    `matcher` weighs all of it. It is the product of `local` and of a `reservoir`, which reads the
    modes that have no node, if it has such a factor.
    """

    def __init__(
        self,
        kinds: Kinds,
        move: Move,
        numbers: tuple[int, int],
        beta: Scalar,
        law: EnergyDistribution | None,
    ) -> None:
        self.kinds, self.move, self.numbers, self.beta, self.law = kinds, move, numbers, beta, law
        self.outcome = outcome = move._outcomes[numbers[1]]
        self.changes = [(picker(kinds.slots[key]), by) for key, by in outcome.changes]
        old, patterns, orders = range(move.old_nodes), outcome.patterns, outcome.symmetries
        self.matcher = self.local = Matcher(kinds, outcome.operator, old, patterns, orders)
        self.reservoir: Matcher | None = None
        if old and (factors := arms.without_reservoir(outcome.operator)):
            patterns = list(dict.fromkeys(arms.within(pattern, old) for pattern in patterns))
            self.local = Matcher(kinds, factors[1], old, patterns, orders)
            self.reservoir = Matcher(kinds, factors[0], (), [frozenset()], [()])
        self.feels_energies = move.energy is not None and beta != 0
        self.boltzmann = functools.lru_cache(REMEMBERED)(self._boltzmann)
        self._uncollected = _UNCOLLECTED

    def _boltzmann(self, energies: tuple[float, ...]) -> tuple[float, float]:
        """Return −βε and the tier 0 or, at β = ∞, 0 and the tier −ε."""
        assert self.law is not None
        if gc.get_count()[0] > self._uncollected and not gc.collect(0):
            self._uncollected *= _BACKOFF
        levels = tuple(map(self.law.exact, energies)) if self.law.discrete else energies
        energy = as_float("the energy", self.move._energy_of(levels))
        beta = as_float("beta", self.beta)
        if beta == math.inf:
            return 0.0, -energy
        if abs(beta * energy) > _MAX_EXPONENT:
            raise ValueError(f"beta × ε must be at most {_MAX_EXPONENT:g} in size, or beta = inf")
        return -beta * energy, 0.0

    def log_reservoir(self, configuration: Configuration) -> float:
        """Return the logarithm of the reservoir's factor."""
        if (reservoir := self.reservoir) is None:
            return 0.0
        return reservoir.log_weight(reservoir.counts(configuration, ()))

    def weigh(
        self, configuration: Configuration, energies: Sequence[float], nodes: Numbers
    ) -> tuple[float, float]:
        """Return the logarithm of a placement's weight without the reservoir, and its tier."""
        log_weight = self.local.log_weight(self.local.counts(configuration, nodes))
        return self.with_energy(log_weight, energies, nodes)

    def with_energy(
        self, log_weight: float, energies: Sequence[float], nodes: Numbers
    ) -> tuple[float, float]:
        """Return the same, given the logarithm of |amplitude|²."""
        if not self.feels_energies or log_weight == -math.inf:
            return log_weight, 0.0
        exponent, tier = self.boltzmann(tuple([energies[node] for node in nodes]))
        return log_weight + exponent, tier
